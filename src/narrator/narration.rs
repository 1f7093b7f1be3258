//! What is said unasked.

use std::time::{Duration, Instant};

use super::history::MUCH_CHANGED;
use super::{Job, Narration, Narrator, Observation, Priority};
use crate::api::detail::Detail;
use crate::api::event::Kind;
use crate::api::task::Task;
use crate::engine::things::Draft;

/// For `auto` detail, a view holds still once nothing has moved for this long.
const HOLDS_STILL: Duration = Duration::from_secs(2);
/// While the view moves, the same thing is not said twice within this time.
const NOT_AGAIN_WITHIN: Duration = Duration::from_secs(15);
/// A thing at the very edge of the view is mistaken for another, so it gets this long to come in.
const TO_COME_IN: Duration = Duration::from_millis(700);

impl<S: Clone> Narrator<S> {
    pub(super) fn level(&self, now: Instant) -> Detail {
        self.mode.level(self.camera.still_since().is_some_and(|since| now >= since + HOLDS_STILL))
    }

    pub(super) fn continue_narration(&mut self, now: Instant) {
        if self.is_stopped || !self.waiting.is_empty() || self.narrating.is_some() {
            return;
        }
        if self.tour.is_at_an_exhibit(now) {
            self.unread = None;
            return;
        }
        if !self.speech.is_free(self.has_ended, now) {
            self.was_held = true;
            return;
        }
        let detail = self.level(now);
        let has_rested =
            self.has_ended || self.last_active.is_none_or(|last| now >= last + self.interval);
        if let Some(observation) = self.take_unread() {
            self.ask_to_narrate(observation, detail, now);
        } else if has_rested && self.looking.is_none() {
            match self.current().cloned() {
                None if self.is_something_entering(now) || self.is_blurred() => {}
                None => {
                    // It goes first, so that an exhibit never gets a caption.
                    self.check_exhibits(Priority::Narration, now);
                    self.look(now);
                }
                // `auto` has more to say of a view that now holds still.
                Some((observation, level)) if detail as u8 > level as u8 => {
                    self.ask_to_narrate(observation, detail, now)
                }
                Some(_) => {}
            }
        }
    }

    /// The last observation that was described, unless another look could show something else.
    pub(super) fn current(&self) -> Option<&(Observation<S>, Detail)> {
        let described = self.described.as_ref()?;
        let observation = &described.0;
        // Whatever moved in that window has since left the newest one, and must leave the caption.
        let has_settled = observation.has_movement()
            && self.camera.has_settled_since(observation.taken.instant, self.span);
        (!has_settled && !self.camera.view()?.has_moved_from(&observation.thumbnail))
            .then_some(described)
    }

    pub(super) fn narrate(&mut self, narration: Narration<S>, mut draft: Draft, now: Instant) {
        let Narration { observation, detail, mut known, was_preempted } = narration;
        // It is asked for again at its turn, if it still holds, and the scene then remembers it.
        if was_preempted || !self.speech.is_free(self.has_ended, now) {
            (self.unread, self.was_held) = (self.unread.take().or(Some(observation)), true);
            return;
        }
        let is_travelling = self.is_travelling(&observation);
        let is_first = self.described.replace((observation.clone(), detail)).is_none();
        if !is_travelling {
            (draft.news, known) = Default::default();
        }
        let mut unconfirmed = self.mentions.unconfirmed(&draft, now);
        if is_travelling && draft.is_guess(&unconfirmed) {
            return;
        }
        // The first caption is always said, but one that opens a walk is kept as short as the rest.
        let is_walk = is_travelling || (is_first && self.has_set_off(&observation));
        if !is_walk {
            unconfirmed.clear();
        }
        let has_turned = self.camera.has_turned_from(&observation.thumbnail);
        let text = draft.told(&unconfirmed, has_turned);
        let is_repeat = self.history.confirm(&text, &observation)
            || (observation.has_movement()
                && self.history.said_within(&text, NOT_AGAIN_WITHIN, now))
            || (is_travelling && !self.mentions.is_news(&text, now));
        if is_first || !is_repeat {
            let since = observation.taken.instant;
            let entry = self.caption(observation, detail, text, since, now);
            self.task = Some(Task::Narration { detail, unconfirmed, known, has_turned });
            self.say(Kind::Caption(entry.caption.clone()));
            self.history.push(entry);
        }
    }

    /// Whether the view has changed much, in its window or since the last one that was described, and still moves.
    /// It then gets another look, so whatever is left out of this caption is only put off.
    fn is_travelling(&self, observation: &Observation<S>) -> bool {
        let is_moving = (self.has_ended && observation.has_movement())
            || self.camera.view().is_some_and(|view| view.has_moved_from(&observation.thumbnail));
        self.described.as_ref().is_some_and(|(before, _)| {
            let change = observation.thumbnail.change_from(&before.thumbnail);
            is_moving && change.max(observation.change) >= MUCH_CHANGED
        })
    }

    /// Whether the view has changed much while `observation` was being described.
    fn has_set_off(&self, observation: &Observation<S>) -> bool {
        let view = self.camera.view();
        view.is_some_and(|view| view.change_from(&observation.thumbnail) >= MUCH_CHANGED)
    }

    /// A file's last frame gets no better, so it is described as it is.
    fn is_blurred(&self) -> bool {
        !self.has_ended && self.camera.view().is_some_and(|view| view.is_blurred())
    }

    fn is_something_entering(&self, now: Instant) -> bool {
        let (Some(entry), Some(view)) = (self.history.last(), self.camera.view()) else {
            return false;
        };
        let has_just_moved = entry.moved_at.is_some_and(|moved| now < moved + TO_COME_IN);
        has_just_moved && !self.has_ended && !view.is_cut_from(&entry.observation.thumbnail)
    }

    fn ask_to_narrate(&mut self, observation: Observation<S>, detail: Detail, now: Instant) {
        let known =
            if self.is_travelling(&observation) { self.mentions.known(now) } else { Vec::new() };
        let job = Job::Narrate { scene: observation.scene.clone(), detail, known: known.clone() };
        let id = self.start(Priority::Narration, job);
        self.narrating = Some((id, Narration { observation, detail, known, was_preempted: false }));
    }
}
