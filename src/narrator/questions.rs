//! Questions in the listener's own words: having them interpreted, and answering them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::history::MUCH_CHANGED;
use super::{HistoryEntry, Job, Narrator, Purpose};
use crate::api::answer::{Answer, AnswerKind, Reason};
use crate::api::command::Query;
use crate::api::event::Kind;
use crate::api::task::Task;
use crate::capture::Thumbnail;
use crate::engine::question::Outcome;
use crate::language::{phrase, subject};

/// For this long, "it" is what the listener last asked after, whatever has been narrated since.
const TOPIC_LASTS: Duration = Duration::from_secs(20);
/// A scene in which something has moved stands for the present for this long.
const SCENE_LASTS: Duration = Duration::from_millis(1500);

pub struct PendingQuery {
    query: Query,
    kind: AnswerKind,
    view: Arc<Thumbnail>,
    /// Whether its answer is being spoken in parts.
    pub is_spoken: bool,
}

impl<S: Clone> Narrator<S> {
    pub(super) fn interpret(&mut self, words: Vec<String>, began: Instant) {
        if !self.is_loaded {
            return;
        }
        let caption = self.history.meant_at(began);
        let asked = self
            .topic
            .clone()
            .filter(|(_, at)| caption.is_none_or(|caption| caption.at < *at + TOPIC_LASTS));
        let narrated = || subject::first_named(&phrase::words(&caption?.caption.text));
        let topic = asked.map(|(subject, _)| subject).or_else(narrated);
        self.start_answer(Job::Interpret { words, topic }, Purpose::Interpret);
    }

    /// The answer if there is a fault, and otherwise `None`, after starting the job once there is a view.
    pub(super) fn query(&mut self, query: Query, now: Instant) -> Option<Kind> {
        if let Some(fault) = self.camera.fault() {
            return Some(Kind::status(fault));
        }
        let view = Arc::clone(self.camera.view()?);
        let (kind, topic) = match &query {
            Query::Open(words) => {
                (AnswerKind::Open, subject::presupposed(words).into_iter().next())
            }
            Query::Where(subject) => (AnswerKind::Where, Some(subject.clone())),
            Query::Side(_) => (AnswerKind::Where, None),
            Query::Count { subject, .. } => (AnswerKind::Count, Some(subject.clone())),
            Query::Read => (AnswerKind::Read, None),
        };
        self.topic = topic.map(|topic| (topic, now)).or(self.topic.take());
        let is_recent = |taken: Instant, seen: &Thumbnail| {
            now < taken + SCENE_LASTS && view.change_from(seen) < MUCH_CHANGED
        };
        let recent = self
            .latest
            .as_ref()
            .filter(|latest| is_recent(latest.taken.instant, &latest.thumbnail));
        let scene = recent.map(|latest| latest.scene.clone()).or_else(|| self.unchanged_scene());
        self.start_answer(
            Job::Query { query: query.clone(), scene },
            Purpose::Query(PendingQuery { query, kind, view, is_spoken: false }),
        );
        None
    }

    /// The newest scene, if nothing has moved since.
    pub(super) fn unchanged_scene(&self) -> Option<S> {
        let latest = self.latest.as_ref()?;
        (!self.camera.view()?.has_moved_from(&latest.thumbnail)).then(|| latest.scene.clone())
    }

    pub(super) fn answer_query(&mut self, pending: PendingQuery, outcome: Outcome, now: Instant) {
        let Some(request) = self.waiting.pop_front() else { return };
        let (question, stale) = (request.question.clone(), self.camera.has_left(&pending.view));
        let kind = match outcome {
            Outcome::Answer(content) => {
                if let (AnswerKind::Where, Some(thing)) = (pending.kind, content.things.first())
                    && self.topic.as_ref().is_none_or(|(_, at)| *at < request.began)
                {
                    self.topic =
                        subject::first_named(&phrase::words(thing.name)).map(|topic| (topic, now));
                }
                let latency = now.saturating_duration_since(request.began);
                Kind::Answer(Answer {
                    id: self.next_id(),
                    kind: pending.kind,
                    question,
                    content,
                    stale,
                    latency,
                })
            }
            Outcome::NotSeen(prompt) => Kind::NotSeen {
                text: format!("I don't see {prompt}."),
                prompt,
                question: Some(question),
                stale,
            },
            Outcome::CannotTell(reason, text) => Kind::CannotTell { question, reason, text },
        };
        (self.last_answer, self.last_active) = (Some((kind.clone(), pending.view, now)), Some(now));
        self.task = Some(Task::Question { query: pending.query });
        match pending.is_spoken {
            true => self.reply_silently(kind, Some(request)),
            false => self.reply(kind, Some(request)),
        }
    }

    /// The last answer to a question, unless `caption` was said after it.
    pub(super) fn repeated_answer(&self, caption: Option<&HistoryEntry<S>>) -> Option<Kind> {
        let (mut kind, view, _) = self
            .last_answer
            .clone()
            .filter(|(.., at)| caption.is_none_or(|caption| caption.at <= *at))?;
        match &mut kind {
            Kind::Answer(Answer { kind: AnswerKind::Fact, .. }) => {}
            Kind::Answer(Answer { stale, .. }) | Kind::NotSeen { stale, .. } => {
                *stale = self
                    .camera
                    .view()
                    .is_none_or(|present| present.change_from(&view) >= MUCH_CHANGED);
            }
            Kind::Exhibit(told) => told.stale = self.tour.sight_of(&told.exhibit).is_none(),
            _ => {}
        }
        Some(kind)
    }

    /// For the first waiting command.
    pub(super) fn cannot_tell(&self, reason: Reason, text: &str) -> Kind {
        let question =
            self.waiting.front().map(|request| request.question.clone()).unwrap_or_default();
        Kind::CannotTell { question, reason, text: text.into() }
    }
}
