//! Which language docent speaks: that of the last command, until its visitor has gone.

use std::time::{Duration, Instant};

use super::Narrator;
use crate::api::intent::Intent;
use crate::api::request::{Command, Request};
use crate::language::{Identified, Language};

/// A visitor who has asked nothing for this long is taken to have gone.
const GONE_AFTER: Duration = Duration::from_secs(60);

/// The languages of one command.
#[derive(Clone, Default)]
pub(super) struct Spoken {
    pub read_in: Identified,
    pub answered_in: Language,
}

impl Narrator {
    pub(super) fn languages_of(&self, request: &Request) -> Spoken {
        let (languages, present) = (&self.situation.languages, &self.situation.language);
        let wanted = request.language.as_deref().and_then(|code| languages.get(code));
        let read_in = languages.identify(&request.command, wanted.unwrap_or(present));
        let own = languages.get(read_in.language.code()).filter(|_| !read_in.is_lacking);
        Spoken { answered_in: wanted.or(own).unwrap_or(present).clone(), read_in }
    }

    /// The intent of a command that asks for a language that is in force. `is_likely` if it has been understood as
    /// being about languages, and so needs only to name one.
    pub(super) fn request_for_a_language(
        &self,
        command: &Command,
        spoken: &mut Spoken,
        is_likely: bool,
    ) -> Option<Intent> {
        let Command::Words(typed) = command else { return None };
        let (named, is_all) = self.situation.languages.named_in(typed, &spoken.read_in.language)?;
        (is_all || is_likely).then(|| {
            spoken.answered_in = named.clone();
            Intent::named("switch")
        })
    }

    /// Takes up the language of the waiting command at `at`, if it has words. "Stop" is much the same in all.
    pub(super) fn follow(&mut self, at: usize, intent: &Intent, now: Instant) {
        let pending = &mut self.waiting[at];
        if intent.is("stop") {
            pending.spoken.answered_in = self.situation.language.clone();
        } else if matches!(pending.request.command, Command::Words(_) | Command::Prompt(_)) {
            self.situation.language = pending.spoken.answered_in.clone();
            self.last_addressed = Some(now);
        }
    }

    pub(super) fn forget_the_visitor(&mut self, now: Instant) {
        let is_idle = self.waiting.is_empty() && self.situation.speech.is_silent();
        if self.last_addressed.take_if(|at| is_idle && now >= *at + GONE_AFTER).is_some() {
            self.situation.language = self.situation.languages.first().clone();
        }
    }
}
