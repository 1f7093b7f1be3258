//! The one way in: from an utterance to its intents and their slots.
//!
//! ```text
//! words ─▶ a fixed command? ─▶ calls for a person? ─▶ clauses ─▶ intent and slots ─▶ about safety?
//!          fixed.rs            gate.rs                clauses.rs  slots.rs            gate.rs
//! ```

mod clauses;
mod embedder;
mod fixed;
mod follow_up;
mod gate;
mod model;
mod slots;
#[cfg(test)]
pub mod tests;
mod translated;

use anyhow::Result;

use super::Pack;
use crate::api::intent::Intent;
use crate::api::request::Command;
pub use embedder::Embedder;
pub use fixed::Says;
pub use model::{Classifiers, SentenceModel};
pub use translated::{UNKNOWN_THING, UNTRANSLATABLE};

/// The intent of words that mean nothing to docent.
pub const NOT_UNDERSTOOD: &str = "not_understood";

/// A pack with its sentence model.
#[derive(Clone, Copy)]
pub struct Understander<'a> {
    pub pack: &'a Pack,
    pub model: &'a SentenceModel,
}

impl Understander<'_> {
    /// The requests in `command`, in the order in which they are to be served. There is at least one.
    /// `previous` is the listener's last question, which a follow-up leans on.
    pub fn understand(self, command: &Command, previous: Option<&Intent>) -> Result<Vec<Intent>> {
        let typed = match (self.pack.understand_at_once(command), command) {
            (Some(Ok(intent)), _) => return Ok(vec![intent]),
            (None, Command::Words(typed) | Command::Prompt(typed)) => typed,
            _ => return Ok(vec![Intent::named(NOT_UNDERSTOOD)]),
        };
        let words = self.pack.plain_words(typed);
        let reading = self.model.read(&words)?;
        log::debug!("intents: {:.2?}", &reading.intents[..3]);
        let intents = match (gate::alert(&reading), command) {
            (Some(alert), _) => vec![alert],
            (None, _) if self.pack.is_a_plain_prompt(&words) => {
                return Ok(vec![self.plain_prompt(&words)?]);
            }
            (None, Command::Prompt(_)) => vec![self.with_slots("prompt", &words, &reading)?],
            (None, _) => self.requests_in(typed, &reading, previous)?,
        };
        // The words of a follow-up mean little until they are completed, and then they have passed the gate.
        let is_follow_up = previous.is_some() && self.pack.words.follow_ups.after(&words).is_some();
        let chance = if is_follow_up { 0.0 } else { reading.probability(&["safety"]) };
        Ok(gate::screened(self.pack, intents, &words, chance))
    }
}

impl Pack {
    /// Without the sentence model, only a prompt can be told from the rest, and only by the pack's lists.
    pub fn understand_without_model(&self, command: &Command) -> Option<Intent> {
        let (Command::Words(typed) | Command::Prompt(typed)) = command else { return None };
        let words = self.plain_words(typed);
        let intent = self.prompt_intent(&words)?;
        let phrase = intent.prompt.as_ref()?.words();
        let is_plain = match self.asked_after(&words) {
            Some(rest) => self.opens_a_noun_phrase(rest) || self.words.any.are_in(&words),
            None => {
                !self.is_question(&words)
                    && (self.opens_a_noun_phrase(&words) || self.names_a_thing(phrase))
            }
        };
        let is_hazardous = self.names_a_hazard(phrase);
        (is_plain || matches!(command, Command::Prompt(_)))
            .then(|| gate::checked(self, Intent { is_hazardous, ..intent }, 0.0))
    }
}
