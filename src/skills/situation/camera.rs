//! What the narrator believes about the camera, from the frames that it has been shown.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::MUCH_CHANGED;
use crate::api::config::Config;
use crate::api::event::State;
use crate::capture::{MotionTracker, Thumbnail, frame_lifetime};

/// A view must be blank, or no longer blank, for this long before it is said to be.
const CONFIRM: Duration = Duration::from_millis(500);
/// One kind of blank must follow another for this long before it is announced.
const CONFIRM_ANOTHER: Duration = Duration::from_secs(3);
/// A turn blurs the view for a moment, so it is said to be blurred only after this long.
const CONFIRM_BLUR: Duration = Duration::from_secs(3);
/// A frame has left the view once less than this share of it is still shown.
const LEFT_BELOW: f32 = 0.5;
/// The same, for one that has turned by about half of a side.
const TURNED_BELOW: f32 = 0.8;
/// The camera travels if its view has changed much twice within the first time, and has moved within the second.
const TRAVELS_WITHIN: Duration = Duration::from_secs(8);
const RESTS_AFTER: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct CameraMonitor {
    /// The least gap between frames, for a live source.
    period: Option<Duration>,
    is_overdue: bool,
    /// What the listener has been told is wrong.
    fault: Option<State>,
    view: Option<View>,
    motion: MotionTracker,
    /// The view after the last large change, and when the last two such changes were, the later first.
    waypoint: Option<Arc<Thumbnail>>,
    changes: [Option<Instant>; 2],
}

struct View {
    thumbnail: Arc<Thumbnail>,
    at: Instant,
    /// How long after the frame before it this one came.
    gap: Duration,
    blurred_since: Option<Instant>,
    /// Why it cannot be described.
    blank: Option<State>,
    /// Since when it has been blank, or has not been.
    since: Instant,
    /// Since when `blank` has had this very value.
    same_since: Instant,
    /// The frame since which nothing has moved, and its time.
    anchor: (Arc<Thumbnail>, Instant),
}

impl CameraMonitor {
    pub fn configure(&mut self, config: &Config, is_live: bool) {
        self.period = is_live.then(|| Duration::from_secs_f64(1.0 / config.window.fps));
    }

    /// The source is another, or has been opened again on purpose.
    pub fn forget(&mut self) {
        self.view = None;
    }

    pub fn age(&mut self, now: Instant) {
        let is_late =
            |(view, period): (&View, Duration)| now > view.at + frame_lifetime(view.gap, period);
        self.is_overdue = self.view.as_ref().zip(self.period).is_some_and(is_late);
    }

    pub fn fault(&self) -> Option<State> {
        self.fault
    }

    /// The newest frame, if it can be described.
    pub fn view(&self) -> Option<&Arc<Thumbnail>> {
        let view = self.view.as_ref().filter(|view| view.blank.is_none())?;
        (self.fault.is_none() && !self.is_overdue).then_some(&view.thumbnail)
    }

    /// Whether most of what `earlier` showed is gone, by a cut or by the camera's own motion.
    pub fn has_left(&self, earlier: &Thumbnail) -> bool {
        self.view().is_none_or(|view| {
            view.is_cut_from(earlier) && self.motion.overlap_with(earlier) < LEFT_BELOW
        })
    }

    /// Whether what `earlier` showed on one side may now be on another.
    pub fn has_turned_from(&self, earlier: &Thumbnail) -> bool {
        self.motion.overlap_with(earlier) < TURNED_BELOW
    }

    /// Whether the camera is on its way, and has not only cut to another view.
    pub fn is_travelling(&self, now: Instant) -> bool {
        let is_moving = self.still_since().is_some_and(|since| now < since + RESTS_AFTER);
        is_moving && self.changes[1].is_some_and(|at| now < at + TRAVELS_WITHIN)
    }

    pub fn still_since(&self) -> Option<Instant> {
        self.view.as_ref().map(|view| view.anchor.1)
    }

    /// Whether it was after `time` that the view completed `span` without moving.
    pub fn has_settled_since(&self, time: Instant, span: Duration) -> bool {
        self.view.as_ref().is_some_and(|view| (time..view.at).contains(&(view.anchor.1 + span)))
    }

    /// This, `lost` and `judge` return the status to announce, if there is one.
    pub fn saw(&mut self, thumbnail: Arc<Thumbnail>, now: Instant) -> Option<State> {
        self.motion.push(&thumbnail);
        if thumbnail.blank().is_some() {
            (self.waypoint, self.changes) = Default::default();
        } else if self
            .waypoint
            .as_ref()
            .is_none_or(|last| thumbnail.change_from(last) >= MUCH_CHANGED)
        {
            self.changes =
                [self.waypoint.replace(Arc::clone(&thumbnail)).map(|_| now), self.changes[0]];
        }
        let gap = self.view.as_ref().map_or(Duration::ZERO, |before| now - before.at);
        let was_blurred = self.view.as_ref().and_then(|before| before.blurred_since);
        let blurred_since = thumbnail.is_blurred().then(|| was_blurred.unwrap_or(now));
        let is_blurred = blurred_since.is_some_and(|since| now >= since + CONFIRM_BLUR);
        let blank = thumbnail.blank().or(is_blurred.then_some(State::Blurred));
        let mut view = View {
            anchor: (Arc::clone(&thumbnail), now),
            thumbnail,
            at: now,
            gap,
            blurred_since,
            blank,
            since: now,
            same_since: now,
        };
        if let Some(before) = self.view.take() {
            if before.blank.is_some() == blank.is_some() {
                view.since = before.since;
            }
            if before.blank == blank {
                view.same_since = before.same_since;
            }
            if !view.thumbnail.has_moved_from(&before.anchor.0) {
                view.anchor = before.anchor;
            }
        }
        (self.view, self.is_overdue) = (Some(view), false);
        self.fault.take_if(|fault| *fault == State::CameraLost).map(|_| State::CameraBack)
    }

    pub fn lost(&mut self) -> Option<State> {
        self.view = None;
        let before = self.fault.replace(State::CameraLost);
        (before != self.fault).then_some(State::CameraLost)
    }

    /// With `is_final`, no later frame can change the verdict, so it need not wait for one.
    pub fn judge(&mut self, now: Instant, is_final: bool) -> Option<State> {
        let view = self.view.as_ref().filter(|view| view.blank != self.fault)?;
        let is_confirmed = match (self.fault, view.blank) {
            (_, Some(State::Frozen)) => true,
            (Some(_), Some(_)) => now >= view.same_since + CONFIRM_ANOTHER,
            _ => is_final || now >= view.since + CONFIRM,
        };
        is_confirmed.then(|| {
            self.fault = view.blank;
            view.blank.unwrap_or(State::Ready)
        })
    }
}
