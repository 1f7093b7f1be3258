//! Questions that a venue's facts may answer.

use std::sync::Arc;
use std::time::Instant;

use super::{Job, Narrator, Purpose};
use crate::api::answer::{Answer, AnswerContent, AnswerKind, Reason};
use crate::api::command::Command;
use crate::api::event::Kind;
use crate::api::request::Request;
use crate::api::task::Task;
use crate::venue::may_want_a_fact;

impl<S: Clone> Narrator<S> {
    pub(super) fn wants_a_fact(&self, request: &Request) -> bool {
        let may_want = |command| may_want_a_fact(&request.question, command);
        self.tour.is_on && !request.was_looked_up && request.command.as_ref().is_ok_and(may_want)
    }

    /// For the first waiting command. It starts the job once it is known which exhibit "it" is.
    pub(super) fn look_up(&mut self, command: Command, now: Instant) {
        let Some(Request { question, began, .. }) = self.waiting.front().cloned() else { return };
        if self.is_loaded && self.knows_exhibits(began, now) {
            let exhibit = self.tour.this().map(|seen| Arc::clone(&seen.exhibit));
            self.start_answer(Job::LookUp { question, command, exhibit }, Purpose::LookUp);
        }
    }

    /// The answer to the first waiting command.
    pub(super) fn fact(&mut self, text: String, now: Instant) -> Option<Kind> {
        let Request { question, began, .. } = self.waiting.front()?.clone();
        let kind = Kind::Answer(Answer {
            id: self.next_id(),
            kind: AnswerKind::Fact,
            question,
            content: AnswerContent { short: text.clone(), text, ..AnswerContent::default() },
            stale: false,
            latency: now.saturating_duration_since(began),
        });
        self.remember(&kind, now);
        self.note_look_up();
        Some(kind)
    }

    fn note_look_up(&mut self) {
        let exhibit = self.tour.this().map(|seen| seen.exhibit.name.clone());
        self.task = Some(Task::Fact { exhibit });
    }

    pub(super) fn no_fact(&mut self) -> Kind {
        self.note_look_up();
        self.cannot_tell(Reason::NotVisual, "I don't have that information.")
    }

    /// Keeps an answer for `repeat`.
    pub(super) fn remember(&mut self, kind: &Kind, now: Instant) {
        self.last_answer = self.camera.view().map(|view| (kind.clone(), Arc::clone(view), now));
    }
}
