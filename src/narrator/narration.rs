//! What is said unasked.

use std::time::{Duration, Instant};

use super::{Narrator, Purpose, Sight};
use crate::detail::Detail;
use crate::event::Kind;
use crate::question::{Question, Reply};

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
        if self.is_stopped || !self.waiting.is_empty() || self.asking.is_some() {
            return;
        }
        if !self.floor.is_free(self.has_ended, now) {
            self.was_held = true;
            return;
        }
        let detail = self.level(now);
        let has_rested =
            self.has_ended || self.last_active.is_none_or(|last| now >= last + self.interval);
        if let Some(sight) = self.take_unread() {
            self.ask_to_narrate(sight, detail);
        } else if has_rested && self.looking == super::Looking::No {
            match self.current().cloned() {
                None if self.is_something_entering(now) => {}
                None => self.look(now),
                // `auto` has more to say of a view that now holds still.
                Some((sight, level)) if detail as u8 > level as u8 => {
                    self.ask_to_narrate(sight, detail)
                }
                Some(_) => {}
            }
        }
    }

    /// The last sight that was described, unless another look could show something else.
    pub(super) fn current(&self) -> Option<&(Sight<S>, Detail)> {
        let described = self.described.as_ref()?;
        let sight = &described.0;
        // Whatever moved in that window has since left the newest one, and must leave the caption.
        let has_settled =
            sight.has_movement && self.camera.has_settled_since(sight.taken.instant, self.span);
        (!has_settled && !self.camera.view()?.has_moved_from(&sight.thumbnail)).then_some(described)
    }

    pub(super) fn narrate(&mut self, sight: Sight<S>, detail: Detail, reply: Reply, now: Instant) {
        let Reply::Sentence { text, .. } = reply else { return };
        if !self.floor.is_free(self.has_ended, now) {
            (self.unread, self.was_held) = (self.unread.take().or(Some(sight)), true);
            return;
        }
        let is_first = self.described.replace((sight.clone(), detail)).is_none();
        let is_repeat = self.history.confirm(&text, &sight)
            || (sight.has_movement && self.history.said_within(&text, NOT_AGAIN_WITHIN, now));
        if is_first || !is_repeat {
            let since = sight.taken.instant;
            let told = self.caption(sight, detail, text, since, now);
            self.say(Kind::Caption(told.caption.clone()));
            self.history.push(told);
        }
    }

    fn is_something_entering(&self, now: Instant) -> bool {
        let (Some(told), Some(view)) = (self.history.last(), self.camera.view()) else {
            return false;
        };
        let has_just_moved = told.moved_at.is_some_and(|moved| now < moved + TO_COME_IN);
        has_just_moved && !self.has_ended && !view.is_cut_from(&told.sight.thumbnail)
    }

    fn ask_to_narrate(&mut self, sight: Sight<S>, detail: Detail) {
        self.ask(sight.scene.clone(), Question::Caption(detail), Purpose::Narrate(sight, detail));
    }
}
