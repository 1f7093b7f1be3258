//! Taking fewer frames while nothing moves, which saves a robot's battery.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Thumbnail;

/// A view is at rest once it has been still for this long.
const AFTER: Duration = Duration::from_secs(5);
/// The time between the frames that are then taken. Movement is noticed at most this much later.
pub const GAP: Duration = Duration::from_millis(200);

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
}
