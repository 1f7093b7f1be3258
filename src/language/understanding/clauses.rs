//! Finding the requests in an utterance that also has a preamble, a correction, or a second request.

use anyhow::Result;

use super::model::Reading;
use super::{NOT_UNDERSTOOD, Understander};
use crate::api::intent::Intent;
use crate::language::english::phrase;

/// These ask for nothing that docent can do. Beside a request they are dropped, and alone the first two are not understood.
const IDLE: &[&str] = &[
    "statement",
    NOT_UNDERSTOOD,
    "language",
    "greeting",
    "goodbye",
    "thanks",
    "here",
    "acknowledge",
];
/// An utterance that is this likely to be for another assistant is not searched for a request.
const OTHER_FROM: f32 = 0.8;
/// Beside another request, a clause that is no question needs this probability to be one too.
const SECOND_FROM: f32 = 0.8;
/// The fewest words of a preamble with no punctuation after it, and of the request that follows it.
const SHORTEST_CLAUSE: usize = 3;
/// The intents that can be asked of two things at once: "where are the door and the window".
const TAKE_LISTS: &[&str] = &["prompt", "presence", "find", "count", "recall", "watch", "unwatch"];
/// The intents that can be asked for in another voice: "say that again more slowly".
const TAKE_MANNERS: &[&str] = &["repeat", "read", "describe", "more"];

impl Understander<'_> {
    /// `whole` is the model's reading of all of `typed`.
    pub(super) fn requests_in(
        self,
        typed: &str,
        whole: &Reading,
        previous: Option<&Intent>,
    ) -> Result<Vec<Intent>> {
        let words = self.pack.plain_words(typed);
        let correction = self.pack.words.corrections.find_all(&words).pop();
        if let Some(place) = correction.filter(|place| place.end < words.len()) {
            let withdrawn =
                (place.start > 0).then(|| self.intent_of(&words[..place.start])).transpose()?;
            let leaned_on = withdrawn.as_ref().map(|(intent, _)| intent).or(previous);
            return self
                .requests_of_clause(&self.completed(&words[place.end..], leaned_on)?)
                .map(intents_of);
        }
        let is_follow_up = self.pack.words.follow_ups.after(&words).is_some() && previous.is_some();
        if whole.probability(&["other"]) >= OTHER_FROM && !is_follow_up {
            return Ok(vec![self.intent_of(&words)?.0]);
        }
        let (mut requests, mut idle) = (Vec::<(Intent, f32)>::new(), Vec::new());
        for clause in self.clauses(typed) {
            let leaned_on = requests.last().map(|(intent, _)| intent).or(previous);
            let clause =
                match self.pack.words.follow_ups.after(&clause).filter(|rest| !rest.is_empty()) {
                    Some(rest) if leaned_on.is_some() => self.completed(rest, leaned_on)?,
                    _ => clause,
                };
            for (intent, probability) in self.requests_of_clause(&clause)? {
                // After a preamble, "it" is what the preamble spoke of.
                let refers_back =
                    intent.refers_back && !idle.iter().any(|one: &Intent| one.is("statement"));
                match IDLE.contains(&intent.name.as_str()) {
                    true => idle.push(intent),
                    false => requests.push((Intent { refers_back, ..intent }, probability)),
                }
            }
        }
        let is_clear = |(intent, probability): &(Intent, f32)| {
            let is_guarded = intent.is("safety") || intent.is_alert();
            is_guarded
                || self.pack.is_question(&intent.words)
                || (*probability >= SECOND_FROM && intent.words.len() > 1)
                || *probability == 1.0
        };
        if requests.iter().any(is_clear) {
            requests.retain(is_clear);
        }
        // Beside a request of docent's own, what seems to be for another assistant is a preamble.
        if requests
            .iter()
            .any(|(intent, _)| !intent.is("other") && self.pack.is_question(&intent.words))
        {
            requests.retain(|(intent, _)| !intent.is("other"));
        }
        if requests.is_empty() {
            let small_talk =
                idle.into_iter().find(|intent| IDLE[2..].contains(&intent.name.as_str()));
            return Ok(vec![
                small_talk.unwrap_or(Intent { words, ..Intent::named(NOT_UNDERSTOOD) }),
            ]);
        }
        Ok(intents_of(requests))
    }

    /// The sentences of `typed`, cut again where a conjunction is followed by another request.
    fn clauses(self, typed: &str) -> Vec<Vec<String>> {
        let sentences = sentencex::segment(&self.pack.code, typed);
        let mut clauses = Vec::new();
        for sentence in sentences.iter().flat_map(|sentence| sentence.split(['?', '!', ';'])) {
            let (words, mut start) = (self.pack.plain_words(sentence), 0);
            for place in self.pack.words.conjunctions.find_all(&words) {
                let rest = &words[place.end..];
                // "Is it open or is it shut" is one question.
                let is_alternative = self.pack.words.alternatives.contains(&words[place.clone()])
                    && self.pack.asked_after(rest).is_none();
                let is_request = self.pack.is_question(rest) && !is_alternative;
                if place.start > start && (is_request || self.pack.is_command(rest)) {
                    clauses.push(words[start..place.start].to_vec());
                    // "And when" is a follow-up, and keeps its "and".
                    start = if self.pack.words.question_words.contains(rest) {
                        place.start
                    } else {
                        place.end
                    };
                }
            }
            clauses.push(words[start..].to_vec());
        }
        clauses.retain(|clause| !clause.is_empty());
        clauses
    }

    /// One request, or two if it has a manner or a second subject.
    fn requests_of_clause(self, words: &[String]) -> Result<Vec<(Intent, f32)>> {
        for (name, manners) in &self.pack.manners {
            if let Some(rest) = manners.before(words).filter(|rest| rest.len() > 1)
                && let request = self.intent_of(rest)?
                && TAKE_MANNERS.contains(&request.0.name.as_str())
                && request.1 >= SECOND_FROM
            {
                return Ok(vec![(Intent::named(name), 1.0), request]);
            }
        }
        let whole = self.intent_of(words)?;
        if whole.0.is("safety") || whole.0.is("prompt") || IDLE.contains(&whole.0.name.as_str()) {
            return Ok(vec![whole]);
        }
        if let Some(pair) = self.for_each_thing(words)? {
            return Ok(pair);
        }
        Ok(vec![self.after_preamble(words)?.unwrap_or(whole)])
    }

    /// "Is there a dog or a chair" asks after each.
    fn for_each_thing(self, words: &[String]) -> Result<Option<Vec<(Intent, f32)>>> {
        let Some(place) =
            self.pack.words.conjunctions.find_all(words).pop().filter(|place| place.start > 0)
        else {
            return Ok(None);
        };
        let (first, _) = self.intent_of(&words[..place.start])?;
        let ends_in_subject = first.subject.as_ref().is_some_and(|subject| {
            words[..place.start].ends_with(&subject.0) && phrase::can_be_a_noun(subject.noun())
        });
        if !ends_in_subject
            || !TAKE_LISTS.contains(&first.name.as_str())
            || place.end == words.len()
        {
            return Ok(None);
        }
        let (second, _) = self.intent_of(&self.with_subject(&first, &words[place.end..]))?;
        let is_alike =
            second.subject.is_some() && (second.name == first.name || second.is("safety"));
        Ok(is_alike.then(|| vec![(first, 1.0), (second, 1.0)]))
    }

    /// Speech has no punctuation, so a preamble ends where the rest reads as a request and it does not.
    fn after_preamble(self, words: &[String]) -> Result<Option<(Intent, f32)>> {
        if self.pack.is_question(words) {
            return Ok(None);
        }
        for start in SHORTEST_CLAUSE..=words.len().saturating_sub(SHORTEST_CLAUSE) {
            if self.pack.is_question(&words[start..])
                && IDLE.contains(&self.intent_of(&words[..start])?.0.name.as_str())
                && let (request, probability @ SECOND_FROM..) = self.intent_of(&words[start..])?
                && !IDLE.contains(&request.name.as_str())
            {
                return Ok(Some((Intent { refers_back: false, ..request }, probability)));
            }
        }
        Ok(None)
    }
}

fn intents_of(requests: Vec<(Intent, f32)>) -> Vec<Intent> {
    requests.into_iter().map(|(intent, _)| intent).collect()
}
