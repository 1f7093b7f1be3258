//! From the words of one request to its intent and its slots.

use std::ops::Range;

use anyhow::Result;

use super::model::Reading;
use super::{NOT_UNDERSTOOD, Understander, gate};
use crate::api::answer::Side;
use crate::api::intent::{Intent, Prompt, Subject};
use crate::language::english::phrase;
use crate::language::pack::{NounKind, Pack, WordClasses};
use crate::sys::text;

/// The intents that are about the view. Their probabilities count together against any other.
const VISUAL: &[&str] =
    &["prompt", "describe", "ask", "find", "side", "count", "read", "recall", "recap"];
/// To turn a question away costs more than to try one in vain, so these must be this many times likelier.
pub(super) const DISMISSING: &[&str] = &["other", "statement", "nonsense", "language"];
pub(super) const DISMISSAL_COST: f32 = 2.0;
/// These change how docent goes on, so they need `CHANGE_FROM`.
const CHANGING: &[&str] = &[
    "stop", "start", "more", "less", "slower", "faster", "louder", "quieter", "watch", "unwatch",
    "forget",
];
const CHANGE_FROM: f32 = 0.5;
/// A few words that start with an article are a prompt, unless another intent is this likely.
const NOT_A_PROMPT_FROM: f32 = 0.8;
/// The log-odds from which some words are the subject of a request that needs one, and of any other.
const NEEDED_SUBJECT_FROM: f32 = -2.0;
const SUBJECT_FROM: f32 = 0.0;

/// Whether the intent would change how docent goes on, and is not likely enough for that.
pub(super) fn is_too_bold(name: &str, probability: f32) -> bool {
    CHANGING.contains(&name) && probability < CHANGE_FROM
}

impl Understander<'_> {
    /// With the probability of its name.
    pub(super) fn intent_of(self, words: &[String]) -> Result<(Intent, f32)> {
        if let Some(intent) = self.pack.fixed_command(words) {
            return Ok((intent, 1.0));
        }
        let reading = self.model.read(words)?;
        if let Some(alert) = gate::alert(&reading) {
            return Ok((alert, 1.0));
        }
        let (likeliest, probability) = reading.intents[0];
        let could_be_a_prompt =
            words.len() <= Prompt::MAX_WORDS && self.pack.opens_a_noun_phrase(words);
        let cost = if DISMISSING.contains(&likeliest) { DISMISSAL_COST } else { 1.0 };
        let name = match likeliest {
            "safety" => likeliest,
            // It is refused either way, and this refusal says why.
            "other" if reading.probability(&["safety"]) >= gate::SAFETY_FROM => "safety",
            _ if could_be_a_prompt && probability < NOT_A_PROMPT_FROM => "prompt",
            "ask" if self.pack.asks_only_after_a_thing(words) => "prompt",
            _ if cost * reading.probability(VISUAL) >= probability => reading.likeliest_of(VISUAL),
            _ if is_too_bold(likeliest, probability) => NOT_UNDERSTOOD,
            "nonsense" | "distress" | "staff" => NOT_UNDERSTOOD,
            _ => likeliest,
        };
        let asks_what_it_is = self.pack.words.identity_questions.after(words).is_some();
        let name = if name == "prompt" && asks_what_it_is { "ask" } else { name };
        let probability =
            if VISUAL.contains(&name) { reading.probability(VISUAL) } else { probability };
        Ok((self.with_slots(name, words, &reading)?, probability))
    }

    /// The intent `name` with the slots that `words` fill, unless they or the gate make it another.
    pub(super) fn with_slots(
        self,
        name: &str,
        words: &[String],
        reading: &Reading,
    ) -> Result<Intent> {
        let mut intent = Intent { words: words.to_vec(), refers_back: true, ..Intent::named(name) };
        let least = match name {
            "find" | "count" | "watch" | "recall" => NEEDED_SUBJECT_FROM,
            "prompt" | "ask" | "unwatch" | "safety" | "recap" => SUBJECT_FROM,
            _ => f32::INFINITY,
        };
        let place = reading
            .subject
            .clone()
            .filter(|&(_, log_odds)| log_odds >= least)
            .map(|(place, _)| place);
        let mut names_nothing = false;
        if let Some(place) = &place {
            let subject = self.pack.subject_at(words, place);
            let kind = self.noun_kind(&subject.0)?;
            (names_nothing, intent.is_hazardous) =
                (kind == NounKind::Nothing, kind == NounKind::Hazards);
            intent.subject = (!names_nothing).then_some(subject);
            intent.is_qualified = self.pack.says_more(&words[place.end..]);
        }
        intent.side = self.pack.side_in(words);
        let intent = match name {
            "prompt" => self.as_prompt(intent)?,
            "find" | "count" | "watch" | "recall" if names_nothing => Intent::named(NOT_UNDERSTOOD),
            "ask" => intent,
            _ => return Ok(gate::checked(self.pack, intent, reading.probability(&["safety"]))),
        };
        let mut intent = gate::checked(self.pack, intent, reading.probability(&["safety"]));
        if intent.is("ask") {
            intent.subject = self.pack.presupposed(words, place.zip(intent.subject));
        }
        Ok(intent)
    }

    /// The papers' two-word prompt, which no classifier of intents may take for anything else.
    pub(super) fn plain_prompt(self, words: &[String]) -> Result<Intent> {
        let intent = Intent { words: words.to_vec(), ..Intent::named("prompt") };
        Ok(gate::checked(self.pack, self.as_prompt(intent)?, 0.0))
    }

    /// Words that ask after a thing are a prompt if they are few, and otherwise a question.
    fn as_prompt(self, intent: Intent) -> Result<Intent> {
        let Intent { words, subject, is_qualified, is_hazardous, side, .. } = intent.clone();
        let is_a_request = self.pack.is_question(&words)
            && self.pack.asked_after(&words).is_none()
            && self.pack.listed_kind(&words).is_none();
        if let Some(prompt) =
            self.pack.prompt_intent(&words).filter(|_| !is_a_request && side.is_none())
        {
            let phrase = prompt.prompt.as_ref().map_or(&[][..], Prompt::words);
            let noun = phrase::noun_phrases(phrase).first().map(|noun| &phrase[noun.clone()]);
            let kind = noun
                .filter(|noun| phrase::can_be_a_noun(&noun[noun.len() - 1]))
                .map(|noun| self.noun_kind(noun));
            return Ok(match kind.transpose()? {
                Some(NounKind::Nothing) if subject.is_none() => Intent::named(NOT_UNDERSTOOD),
                kind => Intent {
                    subject,
                    is_hazardous: is_hazardous || kind == Some(NounKind::Hazards),
                    ..prompt
                },
            });
        }
        Ok(match subject.filter(|_| !is_qualified) {
            // "Is there a door on the left" is best answered by where the door is.
            Some(_) if side.is_some() => Intent { name: "find".into(), ..intent },
            Some(subject) => {
                let prompt = Prompt::new(text::words(&phrase::with_article(&subject.0)));
                Intent { name: "presence".into(), prompt, ..intent }
            }
            None if self.pack.words.indefinite.after(&words).is_some() => {
                let words = [text::words(&self.pack.words.is_there), words].concat();
                Intent { name: "ask".into(), words, ..intent }
            }
            None => Intent { name: "ask".into(), ..intent },
        })
    }

    fn noun_kind(self, words: &[String]) -> Result<NounKind> {
        self.pack.noun_kind(words).map_or_else(|| self.model.noun_kind(words), Ok)
    }
}

impl Pack {
    /// `prompt` for a bare noun phrase, which is about the last caption, and `presence` for a question.
    pub(super) fn prompt_intent(&self, words: &[String]) -> Option<Intent> {
        let is_question =
            self.asked_after(words).is_some() || self.words.any.after(words).is_some();
        let phrase = self.words.any.after(words).filter(|rest| !rest.is_empty()).unwrap_or(words);
        let name = if is_question { "presence" } else { "prompt" };
        Some(Intent {
            prompt: Some(self.prompt_in(phrase)?),
            words: words.to_vec(),
            ..Intent::named(name)
        })
    }

    /// An indefinite article or a number, and one more word.
    pub(super) fn is_a_plain_prompt(&self, words: &[String]) -> bool {
        let is_article =
            self.words.indefinite.after(words).is_some() && !self.words.any.are_in(words);
        words.len() == 2 && (is_article || phrase::number(&words[0]).is_some())
    }

    /// Such a prompt, if the pack lists its noun as a harmless thing. It then needs no model.
    pub(super) fn listed_prompt(&self, words: &[String]) -> Option<Intent> {
        let is_listed = self.is_a_plain_prompt(words)
            && self.listed_kind(&words[1..]) == Some(NounKind::Things);
        self.prompt_intent(words).filter(|_| is_listed)
    }

    /// "Is there a brown dog in the room", and not "is there a dog on the bed".
    fn asks_only_after_a_thing(&self, words: &[String]) -> bool {
        let rest = self.asked_after(words).unwrap_or_default();
        let noun = self.words.indefinite.after(rest).unwrap_or_default();
        !noun.is_empty() && phrase::noun_phrases(rest).first() == Some(&(1..rest.len()))
    }

    pub(super) fn opens_a_noun_phrase(&self, words: &[String]) -> bool {
        let is_number = |word: &String| phrase::number(word).is_some();
        [&self.words.indefinite, &self.words.definite]
            .iter()
            .any(|list| list.after(words).is_some())
            || words.first().is_some_and(is_number)
    }

    fn subject_at(&self, words: &[String], place: &Range<usize>) -> Subject {
        let plain = |word: &String| match self.words.somebody.has_word(word) {
            true => self.words.person.clone(),
            false => word.trim_end_matches("'s").to_owned(),
        };
        Subject(words[place.clone()].iter().map(plain).collect())
    }

    /// The thing that an open question takes for granted. "Is there a cat on the bed" has none.
    fn presupposed(
        &self,
        words: &[String],
        named: Option<(Range<usize>, Subject)>,
    ) -> Option<Subject> {
        match named {
            Some((place, subject)) => {
                self.words.definite.before(&words[..place.start]).map(|_| subject)
            }
            None => {
                self.words.he_or_she.are_in(words).then(|| Subject(vec![self.words.person.clone()]))
            }
        }
    }

    /// Whether the words after a subject narrow it down, by more than its side.
    fn says_more(&self, after: &[String]) -> bool {
        let WordClasses { left, right, anywhere, asides, .. } = &self.words;
        let lists = [left, right, anywhere, asides];
        !lists.iter().fold(after.to_vec(), |rest, list| list.removed_from(&rest)).is_empty()
    }

    pub(super) fn side_in(&self, words: &[String]) -> Option<Side> {
        match (self.words.left.are_in(words), self.words.right.are_in(words)) {
            (true, false) => Some(Side::Left),
            (false, true) => Some(Side::Right),
            _ => None,
        }
    }
}
