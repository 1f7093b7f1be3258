//! The last few things that the listener was told, each with the scene that it came from.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::Observation;
use crate::api::answer::Side;
use crate::api::command::Prompt;
use crate::api::event::{Caption, Refined};
use crate::capture::Thumbnail;
use crate::language::phrase::is_rewording;

const KEPT: usize = 8;
/// A scene that has been out of date for longer than this is not asked about.
const TOO_OLD: Duration = Duration::from_secs(15);
/// The share of the view whose change makes an answer stale at once.
pub const MUCH_CHANGED: f32 = 0.25;

#[derive(Clone)]
pub struct HistoryEntry<S> {
    pub observation: Observation<S>,
    pub caption: Caption,
    pub refinement: Option<(Prompt, Refined)>,
    pub at: Instant,
    /// Commands that wait behind another are about its answer, though they began before it.
    pub was_asked_for: bool,
    /// Since when the view has differed from the scene.
    pub moved_at: Option<Instant>,
}

pub struct History<S>(VecDeque<HistoryEntry<S>>);

impl<S> HistoryEntry<S> {
    /// A small movement does not outdate a scene until it has lasted for `span`.
    pub fn is_stale(&self, view: Option<&Thumbnail>, span: Duration, now: Instant) -> bool {
        view.is_none_or(|view| view.change_from(&self.observation.thumbnail) >= MUCH_CHANGED)
            || self.moved_at.is_some_and(|moved| now > moved + span)
    }

    pub fn is_too_old(&self, now: Instant) -> bool {
        self.moved_at.is_some_and(|moved| now > moved + TOO_OLD)
    }
}

impl<S> History<S> {
    pub fn new() -> Self {
        Self(VecDeque::new())
    }

    pub fn push(&mut self, entry: HistoryEntry<S>) {
        if self.0.len() == KEPT {
            self.0.pop_front();
        }
        self.0.push_back(entry);
    }

    pub fn last(&self) -> Option<&HistoryEntry<S>> {
        self.0.back()
    }

    /// What a listener who began to speak at `began` was replying to.
    pub fn meant_at(&self, began: Instant) -> Option<&HistoryEntry<S>> {
        self.0.iter().rev().find(|entry| entry.at <= began || entry.was_asked_for)
    }

    pub fn said_within(&self, text: &str, period: Duration, now: Instant) -> bool {
        self.0
            .iter()
            .any(|entry| is_rewording(text, &entry.caption.text) && now < entry.at + period)
    }

    /// Whether the last caption already says `text`. If so it holds for `observation` too, and what is asked
    /// of it is answered from there.
    pub fn confirm(&mut self, text: &str, observation: &Observation<S>) -> bool
    where
        S: Clone,
    {
        let Some(last) = self.0.back_mut().filter(|last| is_rewording(text, &last.caption.text))
        else {
            return false;
        };
        // A side holds only for the view that it was said of.
        let has_side = Side::ALL.iter().any(|side| last.caption.text.contains(side.phrase()));
        if last.refinement.is_none() && !has_side {
            (last.observation, last.moved_at) = (observation.clone(), None);
        }
        true
    }

    pub fn compare_with(&mut self, view: &Thumbnail, now: Instant) {
        for entry in &mut self.0 {
            let has_moved = view.has_moved_from(&entry.observation.thumbnail);
            entry.moved_at = has_moved.then_some(entry.moved_at.unwrap_or(now));
        }
    }
}
