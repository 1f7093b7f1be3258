//! The last few captions that the listener was told, each with the scene that it came from.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::MUCH_CHANGED;
use crate::api::answer::Side;
use crate::api::detail::Detail;
use crate::api::intent::Prompt;
use crate::api::statement::Statement;
use crate::capture::Thumbnail;
use crate::language::english::phrase::{self, is_rewording};
use crate::skills::Observation;

const KEPT: usize = 8;
/// A scene that has been out of date for longer than this is not described again.
const TOO_OLD: Duration = Duration::from_secs(15);

#[derive(Default)]
pub struct Captions {
    told: VecDeque<Told>,
    /// The newest observation that was captioned, aloud or not, and the level.
    pub described: Option<(Observation, Detail)>,
}

#[derive(Clone)]
pub struct Told {
    pub observation: Observation,
    pub caption: Statement,
    /// Those of `caption`.
    pub id: u64,
    pub text: String,
    pub detail: Detail,
    pub refinement: Option<(Prompt, Statement)>,
    pub at: Instant,
    /// Commands that wait behind another are about its answer, though they began before it.
    pub was_asked_for: bool,
    /// Since when the view has differed from the scene.
    pub moved_at: Option<Instant>,
}

impl Told {
    /// A small movement does not outdate a scene until it has lasted for `span`.
    pub(super) fn is_stale(&self, view: Option<&Thumbnail>, span: Duration, now: Instant) -> bool {
        view.is_none_or(|view| view.change_from(&self.observation.thumbnail) >= MUCH_CHANGED)
            || self.moved_at.is_some_and(|moved| now > moved + span)
    }

    pub fn last_statement(&self) -> &Statement {
        self.refinement.as_ref().map_or(&self.caption, |(_, refined)| refined)
    }
}

impl Captions {
    pub fn push(&mut self, told: Told) {
        if self.told.len() == KEPT {
            self.told.pop_front();
        }
        self.told.push_back(told);
    }

    /// From here on, `more` means something other than these captions.
    pub fn set_aside(&mut self) {
        (self.told, self.described) = Default::default();
    }

    pub fn last(&self) -> Option<&Told> {
        self.told.back()
    }

    /// What a listener who began to speak at `began` was replying to.
    pub fn meant_at(&self, began: Instant) -> Option<&Told> {
        self.told.iter().rev().find(|told| told.at <= began || told.was_asked_for)
    }

    /// The same, unless its scene is too old to be described again.
    pub fn recent_meant_at(&self, began: Instant, now: Instant) -> Option<&Told> {
        self.meant_at(began).filter(|told| told.moved_at.is_none_or(|moved| now <= moved + TOO_OLD))
    }

    /// The caption that was last made of `observation`.
    pub fn of(&self, observation: &Observation) -> Option<&Told> {
        self.told
            .iter()
            .rev()
            .find(|told| told.observation.taken.instant == observation.taken.instant)
    }

    pub fn said_within(&self, text: &str, period: Duration, now: Instant) -> bool {
        self.told.iter().any(|told| is_rewording(text, &told.text) && now < told.at + period)
    }

    /// Whether the last caption already says `text`. If so it holds for `observation` too, and what is asked
    /// of it is answered from there.
    pub fn confirm(&mut self, text: &str, observation: &Observation) -> bool {
        let Some(last) = self.told.back_mut().filter(|last| is_rewording(text, &last.text)) else {
            return false;
        };
        // A side holds only for the view that it was said of.
        let has_side = Side::ALL.iter().any(|&side| last.text.contains(phrase::side(side)));
        if last.refinement.is_none() && !has_side {
            (last.observation, last.moved_at) = (observation.clone(), None);
        }
        true
    }

    pub fn compare_with(&mut self, view: &Thumbnail, now: Instant) {
        for told in &mut self.told {
            let has_moved = view.has_moved_from(&told.observation.thumbnail);
            told.moved_at = has_moved.then_some(told.moved_at.unwrap_or(now));
        }
    }
}
