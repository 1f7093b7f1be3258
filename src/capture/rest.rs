//! Taking fewer frames while nothing moves, which saves a robot's battery.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Thumbnail;

/// A view is at rest once it has been still for this long.
const AFTER: Duration = Duration::from_secs(5);
/// The time between the frames that are then taken. Movement is noticed at most this much later.
const GAP: Duration = Duration::from_millis(200);

/// The view when it last moved, and when that was.
#[derive(Default)]
pub struct Rest(Option<(Arc<Thumbnail>, Instant)>);

impl Rest {
    /// Takes the next frame. A slow drift adds up, since each is compared with the first of the still ones.
    pub fn is_resting(&mut self, view: &Arc<Thumbnail>, now: Instant) -> bool {
        self.0.take_if(|(before, _)| view.has_moved_from(before));
        let (_, since) = self.0.get_or_insert_with(|| (Arc::clone(view), now));
        now >= *since + AFTER
    }
}

/// Which of a source's frames may be passed over while the view is at rest.
pub struct Skipper {
    /// The time between the frames that are asked for.
    period: Duration,
    /// When the last frame came, taken or not.
    last: Option<Instant>,
    until: Option<Instant>,
}

impl Skipper {
    pub fn new(period: Duration) -> Self {
        Self { period, last: None, until: None }
    }

    pub fn on_taken(&mut self, now: Instant) {
        // A slow source's next frame may be the only one for a long while, so none of its are skipped.
        let is_fast = self.last.replace(now).is_some_and(|last| now - last < GAP / 2);
        self.until = is_fast.then(|| now + GAP.saturating_sub(self.period));
    }

    pub fn on_skipped(&mut self, now: Instant) {
        self.last = Some(now);
    }

    /// Whether the next frame may be skipped, when the wait for it starts `now`.
    pub fn may_skip(&self, now: Instant) -> bool {
        self.until.is_some_and(|until| now < until)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::view;

    #[test]
    fn it_rests_after_a_while_and_wakes_at_the_first_frame_that_moves() {
        let (mut rest, start) = (Rest::default(), Instant::now());
        let found = [(0, 0), (4, 0), (6, 0), (7, 1), (11, 1), (12, 1)].map(|(seconds, spot)| {
            rest.is_resting(
                &Thumbnail::of(&view(1, spot)).into(),
                start + Duration::from_secs(seconds),
            )
        });
        assert_eq!(found, [false, false, true, false, false, true]);
    }

    #[test]
    fn five_frames_a_second_are_taken_of_a_fast_source_and_all_of_a_slow_one() {
        for (milliseconds, expected) in
            [(50, &[0, 1, 5, 9][..]), (150, &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9])]
        {
            let (period, start) = (Duration::from_millis(milliseconds), Instant::now());
            let (mut skipper, mut taken) = (Skipper::new(Duration::from_millis(50)), Vec::new());
            for frame in 0..10 {
                let comes = start + period * (frame + 1);
                if skipper.may_skip(comes - period) {
                    skipper.on_skipped(comes);
                } else {
                    skipper.on_taken(comes);
                    taken.push(frame);
                }
            }
            assert_eq!(taken, expected);
        }
    }
}
