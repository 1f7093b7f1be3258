//! What is said of a text. Its own words are always a message's variables, and never its pattern.

use std::ops::Range;

use serde::Serialize;

use crate::api::answer::{Answer, AnswerKind, Detection, Side};
use crate::api::event::Kind;
use crate::api::intent::Subject;
use crate::api::message::Message;
use crate::api::statement::Statement;
use crate::engine::reader::Word;
use crate::language::Field;
use crate::page::{self, Edge, Found, Hint, Legibility, Line, Page, legibility};

/// A text with more lines or words than these is long, and is read in parts of at most the next two.
const SHORT_LINES: usize = 10;
const SHORT_WORDS: usize = 60;
const PART_LINES: usize = 6;
const PART_WORDS: usize = 45;

#[derive(Serialize, strum::EnumIter)]
#[serde(rename_all = "kebab-case")]
pub enum Says {
    TextRead { text: Message },
    LongText { kind: page::Kind, count: usize },
    SayNext,
    EndOfText,
    MoreToRead,
    NoTextInHand,
    UnclearWord,
    DoubtfulWord { word: String },
    Spelt { word: String, letters: String },
    WordNotInText,
    Quoted { text: Message },
    QuotedWithCaveat { text: Message },
    FieldNotFound { field: Field },
    TopicNotFound,
    CodeRead { shape: String, text: String },
    ProductNamed { name: String },
    PackageNamed { thing: Subject, text: Message },
    NoReader,
    RunsOff { edge: Edge },
    Aim { hint: Hint },
}

pub fn is_long(page: &Page) -> bool {
    page.lines.len() > SHORT_LINES || page.words().count() > SHORT_WORDS
}

/// How many of `lines` make one part.
pub fn part_length<'a>(lines: impl Iterator<Item = &'a Line>) -> usize {
    let mut words = 0;
    let fits = |line: &&Line| {
        let before = words;
        words += line.words.len();
        before == 0 || words <= PART_WORDS
    };
    lines.take(PART_LINES).take_while(fits).count()
}

/// Whether most of the words of `lines` are in doubt. They are then marked as a whole, and not one by one.
pub fn is_doubtful(lines: &[Line]) -> bool {
    let words = || lines.iter().flat_map(|line| &line.words);
    2 * words().filter(|word| legibility(word) < Legibility::Sure).count() >= words().count().max(1)
}

/// `lines` as one sentence, with a pause after each that does not run on. `marks_doubt` is false if the whole
/// answer is marked.
pub fn quotation(lines: &[Line], marks_doubt: bool) -> Message {
    let mut parts = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        let is_a_gap = |word: &Word| legibility(word) == Legibility::Illegible;
        let said = |run: &[Word]| match legibility(&run[0]) {
            Legibility::Illegible => Says::UnclearWord.into(),
            Legibility::Doubtful if marks_doubt => {
                Says::DoubtfulWord { word: run[0].text.clone() }.into()
            }
            _ => Message::verbatim(&run[0].text),
        };
        let (text, next) = (line.text(), lines.get(at + 1).map(Line::text));
        let is_prose = matches!(&line.words[..], [_, _, .., last] if last.text.starts_with(char::is_lowercase));
        let end = match next {
            None if !text.ends_with(['.', '!', '?']) => ".",
            Some(next)
                if text.ends_with(char::is_alphanumeric)
                    && !is_prose
                    && !next.starts_with(char::is_lowercase) =>
            {
                ","
            }
            _ => "",
        };
        parts.push(Message::joined(
            line.words.chunk_by(|a, b| is_a_gap(a) && is_a_gap(b)).map(said),
            end,
        ));
    }
    Message::joined(parts.into_iter(), "")
}

/// The sentences `parts` as an answer. It has a box for each of `lines`.
pub fn answer(
    kind: AnswerKind,
    short: String,
    parts: Vec<Message>,
    lines: &[Line],
    unsure: bool,
) -> Statement {
    let bounded = |line: &Line| {
        let bounds = line.bounds.map(|share| (share * 1000.0).round() / 1000.0);
        Detection {
            name: "text",
            side: Side::at((bounds[0] + bounds[2]) / 2.0),
            bounds,
            probability: 1.0,
        }
    };
    let answer = Answer {
        kind,
        short,
        unsure,
        things: lines.iter().map(bounded).collect(),
        ..Answer::default()
    };
    Statement::new(Kind::Answer(answer), Message::joined(parts.into_iter(), ""))
}

/// What follows the lines `said`, if they are the last.
pub fn ending(page: &Page, said: &Range<usize>) -> Option<Message> {
    (said.end == page.lines.len())
        .then(|| if page.is_cut_short { Says::MoreToRead } else { Says::EndOfText }.into())
}

/// The answer that quotes the lines of `found`.
pub fn quoted(page: &Page, found: &Found, field: Option<Field>) -> Statement {
    let lines: Vec<Line> = found.lines.iter().map(|&at| page.lines[at].clone()).collect();
    let text = quotation(&lines, found.is_sure);
    let is_about_safety = matches!(field, Some(Field::Allergens | Field::Dose));
    let says =
        if is_about_safety { Says::QuotedWithCaveat { text } } else { Says::Quoted { text } };
    answer(AnswerKind::Text, found.value.clone(), vec![says.into()], &lines, !found.is_sure)
}
