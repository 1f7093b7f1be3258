//! Moving through the text in hand, and spelling its words. It needs no frame.

use std::ops::Range;

use super::wording::{self, Says};
use crate::api::answer::{AnswerKind, Reason};
use crate::api::event::Kind;
use crate::api::intent::Intent;
use crate::api::statement::Statement;
use crate::language::Pack;
use crate::page::{Legibility, legibility, text_of};
use crate::skills::situation::{LastAnswer, TextInHand};
use crate::skills::{NoJob, Silent, Skill, Step, Turn};
use crate::sys::text;

/// How many parts "skip ahead" passes over.
const SKIPPED: usize = 2;
/// The most words that "spell that" spells. They are the last ones said.
const MOST_SPELT: usize = 4;
/// A word of the text that is this like the one asked for is taken for it, since a name is often misheard.
const ALIKE_FROM: f64 = 0.55;

pub struct Navigate;

impl Skill for Navigate {
    type Job = NoJob;
    type Says = Silent;

    fn serve(&mut self, intent: &Intent, turn: &mut Turn) -> Step<NoJob> {
        let (now, pack, name) = (turn.now, turn.pack.clone(), intent.name.as_str());
        // Narration since then has not changed the subject, but another answer has.
        let was_last = turn.last_answer.as_ref().is_some_and(|last| matches!(&last.statement.kind, Kind::Answer(answer) if matches!(answer.kind, AnswerKind::Read | AnswerKind::Text)));
        let is_own = ["next", "back", "skip", "restart", "spell"].contains(&name);
        let is_stopped = turn.is_stopped;
        let Some(text) =
            turn.text.as_mut().filter(|text| is_own || (was_last && text.is_in_use(now)))
        else {
            return if is_own {
                Statement::cannot_tell_with(Reason::NoText, Says::NoTextInHand).into()
            } else {
                Step::Pass
            };
        };
        let has_more = text.said.end < text.page.lines.len();
        let statement = match name {
            "next" => text.part_from(text.said.end),
            "more" | "start" if has_more && !(is_stopped && name == "start") => {
                text.part_from(text.said.end)
            }
            "skip" => text
                .part_from((0..SKIPPED).fold(text.said.end, |start, _| text.skipping_from(start))),
            "restart" => text.part_from(0),
            "back" => text.part_before(text.said.start),
            "repeat" if text.value.is_none() && wording::is_long(&text.page) => {
                text.part(text.said.clone())
            }
            "spell" => text.spelling(&intent.words, &pack),
            "find" if pack.reading.find.after(&intent.words).is_some() => {
                let sought = pack.reading.find.after(&intent.words).unwrap_or_default();
                let Some(found) = text.page.search(sought, text.said.end) else {
                    return Step::Pass;
                };
                (text.said, text.value) =
                    (found.lines[0]..found.lines[found.lines.len() - 1] + 1, None);
                wording::quoted(&text.page, &found, None)
            }
            _ => return Step::Pass,
        };
        text.used_at = now;
        without_a_frame(statement, turn).into()
    }
}

/// `statement` as the last answer, and with no boxes, since its frame is no longer kept.
pub fn without_a_frame(mut statement: Statement, turn: &mut Turn) -> Statement {
    if let Kind::Answer(answer) = &mut statement.kind {
        answer.things.clear();
    }
    turn.stamp(&mut statement);
    let (view, at) = (turn.text.as_ref().and_then(|text| text.view.clone()), turn.now);
    (turn.last_answer, turn.last_active) =
        (Some(LastAnswer { statement: statement.clone(), view, at }), Some(at));
    statement
}

impl TextInHand {
    fn part_from(&mut self, start: usize) -> Statement {
        self.part(start..start + wording::part_length(self.page.lines[start..].iter()))
    }

    /// The start of the next part, unless that from `start` is the last.
    fn skipping_from(&self, start: usize) -> usize {
        Some(start + wording::part_length(self.page.lines[start..].iter()))
            .filter(|&end| end < self.page.lines.len())
            .unwrap_or(start)
    }

    fn part_before(&mut self, end: usize) -> Statement {
        match end - wording::part_length(self.page.lines[..end].iter().rev()) {
            0 => self.part_from(0),
            start => self.part(start..end),
        }
    }

    fn part(&mut self, said: Range<usize>) -> Statement {
        let lines = &self.page.lines[said.clone()];
        let parts = (!lines.is_empty())
            .then(|| wording::quotation(lines, true))
            .into_iter()
            .chain(wording::ending(&self.page, &said));
        let statement =
            wording::answer(AnswerKind::Read, text_of(lines), parts.collect(), &[], false);
        (self.said, self.value) = (said, None);
        statement
    }

    /// Of the word that `request` names, or else of what was last said.
    fn spelling(&self, request: &[String], pack: &Pack) -> Statement {
        let named = pack.reading.spell.after(request).unwrap_or_default();
        let named = pack.words.definite.removed_from(&pack.words.it.removed_from(named)).concat();
        let likeness =
            |word: &str| strsim::normalized_levenshtein(&text::words(word).concat(), &named);
        let legible = || self.page.words().filter(|word| legibility(word) > Legibility::Illegible);
        let words: Vec<String> = if named.is_empty() {
            let said =
                self.value.clone().unwrap_or_else(|| text_of(&self.page.lines[self.said.clone()]));
            let all: Vec<&str> = said.split_whitespace().collect();
            all[all.len().saturating_sub(MOST_SPELT)..].iter().map(|&word| word.into()).collect()
        } else {
            let best =
                legible().map(|word| &word.text).max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
            best.filter(|word| likeness(word) >= ALIKE_FROM).cloned().into_iter().collect()
        };
        if words.is_empty() {
            return Statement::cannot_tell_with(Reason::NoText, Says::WordNotInText);
        }
        let unsure =
            legible().any(|word| words.contains(&word.text) && legibility(word) < Legibility::Sure);
        let words = Vec::from_iter(
            words.iter().map(|word| word.trim_matches(|c: char| !c.is_alphanumeric())),
        );
        let spelt = |word: &&str| {
            Says::Spelt { word: word.to_string(), letters: pack.spelt_out(word) }.into()
        };
        wording::answer(
            AnswerKind::Text,
            words.join(" "),
            words.iter().map(spelt).collect(),
            &[],
            unsure,
        )
    }
}
