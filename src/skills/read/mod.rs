//! Reading the text in view, and answering questions from it.

mod guess;
pub mod identify;
pub mod navigate;
pub mod signs;
mod wording;

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::situation::TextInHand;
use super::{Job, Skill, Step, Turn, World};
use crate::api::answer::{AnswerKind, Reason};
use crate::api::intent::Intent;
use crate::api::message::Message;
use crate::api::statement::Statement;
use crate::engine::reader::Extent;
use crate::engine::reader::codes::{self, Code};
use crate::language::{Field, Pack};
use crate::nn::Yield;
use crate::page::{self, Found, Page, text_of};
use wording::Says;

/// A view with fewer lines than this has only stray text, and does not take the place of the page in hand.
const A_PAGE_FROM: usize = 3;

#[derive(Default)]
pub struct Read {
    /// Whether the listener has been told that the reader's model is missing.
    is_told_of_guessing: bool,
}

/// With no field set, it reads the text out.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Reading {
    /// Whether a long text is read to its end.
    is_whole: bool,
    /// The words of a question that wants one line, and the field that they ask for.
    question: Vec<String>,
    field: Option<Field>,
    /// Whether the question is one of safety, which the next skill refuses unless a label answers it.
    is_for_the_gate: bool,
    /// Whether it says that it can only guess, if so.
    explains_a_guess: bool,
}

#[derive(Default)]
pub struct Text {
    page: Arc<Page>,
    /// Each with its product's name, if the user's table has it.
    codes: Vec<(Code, Option<String>)>,
    /// How to aim better.
    advice: Option<Message>,
    /// The language model's reading, for want of the reader.
    guess: Option<String>,
}

impl Reading {
    /// `None` for an intent that no text could answer.
    fn of(intent: &Intent, pack: &Pack) -> Option<Self> {
        let (words, question) = (&pack.reading, intent.words.clone());
        let field = words.field_asked(&question);
        match field {
            // What a label says may be read out, though nothing is concluded from it.
            Some(Field::Allergens | Field::Dose) if intent.is("safety") => {
                Some(Self { question, field, is_for_the_gate: true, ..Self::default() })
            }
            _ if !intent.is("read") => None,
            None | Some(Field::Number) if words.wants_it_aloud(&question) => {
                Some(Self { is_whole: words.whole.are_in(&question), ..Self::default() })
            }
            _ => Some(Self { question, field, ..Self::default() }),
        }
    }

    fn is_about_safety(&self) -> bool {
        matches!(self.field, Some(Field::Allergens | Field::Dose))
    }

    fn find(&self, page: &Page) -> Option<Found> {
        let (words, question) = (&Pack::english().reading, &self.question);
        match self.field {
            Some(Field::Number) => {
                page.search(question, 0).or_else(|| page.find(Field::Number, question, words))
            }
            Some(field) => page.find(field, question, words),
            None => page.search(&words.aloud.removed_from(question), 0),
        }
    }

    /// The lines that the answer says.
    fn said(&self, page: &Page) -> Range<usize> {
        match self.find(page) {
            Some(Found { lines, .. }) => lines[0]..lines[lines.len() - 1] + 1,
            None if !self.question.is_empty() => 0..0,
            None if self.is_whole || !wording::is_long(page) => 0..page.lines.len(),
            None => 0..wording::part_length(page.lines.iter()),
        }
    }

    fn read_out(&self, Text { page, codes, advice, .. }: Text) -> Statement {
        let (said, mut parts) = (self.said(&page), Vec::<Message>::new());
        let (lines, is_long) = (&page.lines[said.clone()], wording::is_long(&page));
        let unsure = !is_long && wording::is_doubtful(lines);
        if is_long {
            parts.push(
                Says::LongText {
                    kind: page.kind(&Pack::english().reading),
                    count: page.lines.len(),
                }
                .into(),
            );
        }
        parts.extend(
            (!lines.is_empty())
                .then(|| Says::TextRead { text: wording::quotation(lines, !unsure) }.into()),
        );
        parts.extend(
            (is_long || page.is_cut_short)
                .then(|| wording::ending(&page, &said).unwrap_or(Says::SayNext.into())),
        );
        parts.extend(codes.iter().map(code_message).chain(advice));
        let short =
            if page.lines.is_empty() { codes[0].0.text.clone() } else { text_of(&page.lines) };
        wording::answer(AnswerKind::Read, short, parts, lines, unsure)
    }
}

fn code_message((code, product): &(Code, Option<String>)) -> Message {
    let (shape, text) = (
        if code.is_square { "square" } else { "bars" }.into(),
        crate::sys::text::printable(&code.text),
    );
    product
        .clone()
        .map_or(Says::CodeRead { shape, text }, |name| Says::ProductNamed { name })
        .into()
}

impl Skill for Read {
    type Job = Reading;
    type Says = Says;

    fn serve(&mut self, intent: &Intent, turn: &mut Turn) -> Step<Reading> {
        let Some(job) = Reading::of(intent, &turn.pack) else { return Step::Pass };
        let is_current = |text: &&TextInHand| {
            turn.camera
                .view()
                .zip(text.view.as_ref())
                .is_some_and(|(now, then)| !now.has_moved_from(then))
        };
        let is_in_view = turn.text.as_ref().filter(is_current).is_some();
        if (is_in_view || turn.camera.fault().is_some())
            && let Some(step) = from_the_text_in_hand(&job, !is_in_view, turn)
        {
            return step;
        }
        if job.is_about_safety() && turn.camera.view().is_none() {
            return Statement::cannot_tell(Reason::Safety).into();
        }
        turn.with_a_view(|_| {
            Step::Run(Reading { explains_a_guess: !self.is_told_of_guessing, ..job }, None)
        })
    }

    fn finish(&mut self, job: Reading, text: Text, turn: &mut Turn) -> Step<Reading> {
        self.is_told_of_guessing |= text.guess.is_some();
        let (page, found) = (Arc::clone(&text.page), job.find(&text.page));
        let is_stray =
            !job.question.is_empty() && found.is_none() && page.lines.len() < A_PAGE_FROM;
        if is_stray && let Some(step) = from_the_text_in_hand(&job, true, turn) {
            return step;
        }
        if job.is_for_the_gate && found.is_none() {
            return Step::Pass;
        }
        if !page.lines.is_empty() && !is_stray {
            let (said, value, view) =
                (job.said(&page), found.map(|found| found.value), turn.view_then.clone());
            turn.text = Some(TextInHand { page, said, value, view, used_at: turn.now });
        }
        Step::Answer(turn.answer(&job, job.tell(text)))
    }
}

/// `None` unless the text that was last read answers the question. `is_stale` if its page has left the view.
fn from_the_text_in_hand(job: &Reading, is_stale: bool, turn: &mut Turn) -> Option<Step<Reading>> {
    let now = turn.now;
    // An allergen of the last label must never pass for one of the thing that is now in hand.
    let text = turn.text.as_mut().filter(|_| !(is_stale && job.is_about_safety()))?;
    let found = job.find(&text.page)?;
    let mut statement = wording::quoted(&text.page, &found, job.field);
    (text.said, text.value, text.used_at) = (job.said(&text.page), Some(found.value), now);
    statement.kind.set_stale(is_stale);
    Some(navigate::without_a_frame(statement, turn).into())
}

impl Job for Reading {
    type Result = Text;
    const KIND: &'static str = "read";

    fn run(&self, world: &mut World, yield_now: Yield) -> Result<Text> {
        let Some(picture) = world.sharpest()? else { return Ok(Text::default()) };
        let models = world.models;
        let codes = |is_thorough| {
            let named = |code: Code| {
                (code.clone(), models.products().name_of(&code.text).map(str::to_owned))
            };
            codes::read(&picture, is_thorough).into_iter().map(named).collect()
        };
        if self.field == Some(Field::Code) {
            return Ok(Text { codes: codes(true), ..Text::default() });
        }
        // A refusal never waits for a download, and a guess is never quoted as a dose.
        if self.is_about_safety() && !models.has_reader() {
            return Ok(Text::default());
        }
        let Some(reader) = models.reader(yield_now)? else {
            return Ok(Text {
                guess: Some(guess::transcript(&picture, world, yield_now)?),
                ..Text::default()
            });
        };
        let scan = reader.read(&picture, Extent::All, yield_now)?;
        let page = Page::of(&scan, picture.size());
        let advice = page::runs_off(&page)
            .map(|edge| Says::RunsOff { edge })
            .or_else(|| page::hint(&scan, &picture).map(|hint| Says::Aim { hint }));
        let codes =
            if self.question.is_empty() { codes(page.lines.is_empty()) } else { Vec::new() };
        Ok(Text { page: page.into(), codes, advice: advice.map(Message::from), guess: None })
    }

    fn tell(&self, text: Text) -> Statement {
        if let Some(guess) = text.guess {
            return guess::statement(guess, self.explains_a_guess);
        }
        if let Some(found) = self.find(&text.page) {
            return wording::quoted(&text.page, &found, self.field);
        }
        let is_blank = text.page.lines.is_empty() && text.codes.is_empty();
        let (reason, why): (Reason, Message) = match (self.field, text.codes.first()) {
            (Some(Field::Code), Some((code, product))) => {
                let parts = text.codes.iter().map(code_message).collect();
                return wording::answer(
                    AnswerKind::Text,
                    product.clone().unwrap_or(code.text.clone()),
                    parts,
                    &[],
                    false,
                );
            }
            _ if self.is_about_safety() => return Statement::cannot_tell(Reason::Safety),
            (Some(field), _) if !is_blank || field == Field::Code => {
                (Reason::NoText, Says::FieldNotFound { field }.into())
            }
            _ if is_blank => (Reason::NoText, Statement::cannot_tell(Reason::NoText).message),
            _ if self.question.is_empty() => return self.read_out(text),
            _ if wording::is_long(&text.page) => (Reason::Unsure, Says::TopicNotFound.into()),
            // A short text may well be the answer, though it has none of the question's words.
            _ => return Self::default().read_out(text),
        };
        Statement::cannot_tell_with(
            reason,
            Message::joined([why].into_iter().chain(text.advice), ""),
        )
    }
}
