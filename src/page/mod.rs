//! A text that has been read: its lines in reading order, what can be found in them, and how to aim better.

mod aim;
mod fields;
mod label;
mod layout;
mod products;
#[cfg(test)]
mod tests;
mod total;

use crate::engine::reader::{Scan, Span, Word, union};
use crate::sys::text;
pub use aim::{Edge, Hint, hint, runs_off};
pub use fields::Kind;
pub use label::label;
pub use products::Products;

/// A longer page is cut, and the listener is told.
pub const MAX_LINES: usize = 200;
/// A word below the first probability is not made out, and one below the second is doubtful. A number must be exact.
const ILLEGIBLE_BELOW: f32 = 0.4;
const DOUBTFUL_BELOW: f32 = 0.65;
const NUMBER_DOUBTFUL_BELOW: f32 = 0.8;
/// A run of words whose mean probability is lower is taken for a pattern. A lone character needs the second.
const TEXT_FROM: f32 = 0.5;
const LONE_CHARACTER_FROM: f32 = 0.9;

#[derive(Clone, Debug, Default)]
pub struct Page {
    pub lines: Vec<Line>,
    /// Whether there was more text than these.
    pub is_cut_short: bool,
}

/// A line of prose, or a whole row of a table.
#[derive(Clone, Debug, Default)]
pub struct Line {
    pub words: Vec<Word>,
    /// Left, top, right and bottom, as shares of the picture.
    pub bounds: [f32; 4],
}

/// A value on a page.
#[derive(Clone, Debug, PartialEq)]
pub struct Found {
    pub value: String,
    /// The places of the lines to quote.
    pub lines: Vec<usize>,
    pub is_sure: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Legibility {
    Illegible,
    Doubtful,
    Sure,
}

pub fn legibility(word: &Word) -> Legibility {
    let sure_from = if word.text.contains(|c: char| c.is_ascii_digit()) {
        NUMBER_DOUBTFUL_BELOW
    } else {
        DOUBTFUL_BELOW
    };
    match word.probability {
        ..ILLEGIBLE_BELOW => Legibility::Illegible,
        probability if probability < sure_from => Legibility::Doubtful,
        _ => Legibility::Sure,
    }
}

/// Whether `span` is text at all.
fn is_text(span: &Span) -> bool {
    let length = |word: &Word| word.text.chars().filter(|c| c.is_alphanumeric()).count() as f32;
    let count: f32 = span.words.iter().map(length).sum();
    let mean = span.words.iter().map(|word| word.probability * length(word)).sum::<f32>() / count;
    mean >= if count < 2.0 { LONE_CHARACTER_FROM } else { TEXT_FROM }
}

impl Page {
    /// `size` is that of the picture.
    pub fn of(scan: &Scan, size: (u32, u32)) -> Self {
        let spans: Vec<&Span> = scan.spans.iter().filter(|span| is_text(span)).collect();
        let line = |row: Vec<&Span>| {
            let bounds =
                row.iter().map(|span| span.region.bounds(0.0)).reduce(union).unwrap_or_default();
            let share =
                |edge: usize| (bounds[edge] / [size.0, size.1][edge % 2] as f32).clamp(0.0, 1.0);
            Line {
                words: row.iter().flat_map(|span| span.words.clone()).collect(),
                bounds: std::array::from_fn(share),
            }
        };
        let mut lines: Vec<Line> =
            layout::in_reading_order(&spans, scan.angle).into_iter().map(line).collect();
        // With nothing sure, and next to nothing at all, it is more likely an ornament than a text.
        let words = || lines.iter().flat_map(|line| &line.words);
        if words().map(|word| word.text.chars().count()).sum::<usize>() < 2
            || !words()
                .any(|word| legibility(word) == Legibility::Sure || word.text.chars().count() > 2)
        {
            lines.clear();
        }
        let is_cut_short = scan.is_cut_short || lines.len() > MAX_LINES;
        lines.truncate(MAX_LINES);
        Self { lines, is_cut_short }
    }

    pub fn words(&self) -> impl Iterator<Item = &Word> {
        self.lines.iter().flat_map(|line| &line.words)
    }
}

impl Line {
    /// Without the words that were not made out.
    pub fn text(&self) -> String {
        let legible = self.words.iter().filter(|word| legibility(word) > Legibility::Illegible);
        Vec::from_iter(legible.map(|word| word.text.as_str())).join(" ")
    }

    /// As an utterance's words are, for comparing the two.
    fn plain_words(&self) -> Vec<String> {
        text::words(&self.text().replace(|c: char| c.is_ascii_digit(), " "))
    }
}

/// The text of `lines`, with a space between them.
pub fn text_of(lines: &[Line]) -> String {
    Vec::from_iter(lines.iter().map(Line::text).filter(|text| !text.is_empty())).join(" ")
}
