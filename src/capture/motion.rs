//! Following the camera's own motion, so that a pan or a walk is not taken for a cut.

use std::collections::VecDeque;
use std::sync::Arc;

use super::Thumbnail;
use super::thumbnail::GRID;

/// The most cells that the picture moves between two frames.
const REACH: i32 = 6;
/// Two frames are of one shot if they correlate so well at their best shift.
const SAME_SHOT_FROM: f32 = 0.6;
/// Frames are compared with a reference frame, since a slow pan moves less than a cell from each to
/// the next. The newest becomes the reference once it correlates less than this, or has moved this far.
const RENEWED_BELOW: f32 = 0.85;
const RENEWED_FROM: i32 = 2;
/// Different frames. A walk leaves things behind with no shift at all, so older ones are not followed.
const FOLLOWED: usize = 160;

#[derive(Default)]
pub struct MotionTracker {
    /// Those since the last cut, oldest first, each with how many cells the picture had moved by then.
    track: VecDeque<(Arc<Thumbnail>, [i32; 2])>,
    reference: Option<(Arc<Thumbnail>, [i32; 2])>,
}

impl MotionTracker {
    pub fn push(&mut self, frame: &Arc<Thumbnail>) {
        if self.track.back().is_some_and(|(last, _)| Arc::ptr_eq(last, frame)) {
            return;
        }
        let from = |(earlier, [x, y]): &(Arc<Thumbnail>, [i32; 2])| {
            let (fit, [across, down]) = shift(earlier, frame);
            let is_near = fit >= RENEWED_BELOW && across.abs().max(down.abs()) < RENEWED_FROM;
            (fit >= SAME_SHOT_FROM).then_some(([x + across, y + down], is_near))
        };
        let found = self.reference.as_ref().and_then(from);
        let found = found.or_else(|| Some((from(self.track.back()?)?.0, false)));
        let (place, is_near) = found.unwrap_or_else(|| {
            self.track.clear();
            ([0, 0], false)
        });
        if !is_near {
            self.reference = Some((Arc::clone(frame), place));
        }
        if self.track.len() == FOLLOWED {
            self.track.pop_front();
        }
        self.track.push_back((Arc::clone(frame), place));
    }

    /// The share of `earlier` that the newest frame still shows. It is 0 across a cut.
    pub fn overlap_with(&self, earlier: &Thumbnail) -> f32 {
        let then = self.track.iter().rfind(|(frame, _)| std::ptr::eq(frame.as_ref(), earlier));
        let Some(((_, then), (_, now))) = then.zip(self.track.back()) else { return 0.0 };
        let kept =
            |axis: usize| (1.0 - then[axis].abs_diff(now[axis]) as f32 / GRID as f32).max(0.0);
        kept(0) * kept(1)
    }
}

/// The best correlation of the two, after the cells that the picture has moved across and down.
fn shift(earlier: &Thumbnail, later: &Thumbnail) -> (f32, [i32; 2]) {
    if !later.has_moved_from(earlier) {
        return (1.0, [0, 0]);
    }
    let (earlier, later, side) = (earlier.lumas(), later.lumas(), GRID as i32);
    let correlation = |[across, down]: [i32; 2]| {
        let mut sums = [0.0f32; 6];
        for y in 0.max(-down)..side.min(side - down) {
            for x in 0.max(-across)..side.min(side - across) {
                let (a, b) = (
                    earlier[(y * side + x) as usize],
                    later[((y + down) * side + x + across) as usize],
                );
                let terms = [1.0, a, b, a * a, b * b, a * b];
                sums = std::array::from_fn(|at| sums[at] + terms[at]);
            }
        }
        let [_, a, b, aa, bb, ab] = sums.map(|sum| sum / sums[0]);
        (ab - a * b) / ((aa - a * a) * (bb - b * b)).max(1.0).sqrt()
    };
    let shifts = (-REACH..=REACH)
        .flat_map(|across| (-REACH / 2..=REACH / 2).map(move |down| [across, down]));
    // Along a plain wall every shift fits alike, and the smallest is taken.
    let fit = |shift: [i32; 2]| {
        (correlation(shift) - 0.002 * (shift[0].abs() + shift[1].abs()) as f32, shift)
    };
    shifts.map(fit).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::picture;

    /// A view of an endless wall of tiles, from so many pixels along it.
    fn wall(place: u64, along: u32) -> Arc<Thumbnail> {
        let tile = |x, y| {
            fastrand::Rng::with_seed(place << 32 | u64::from((x + along) / 25 * 10 + y / 25))
                .u8(20..230)
        };
        Arc::new(Thumbnail::of(&picture((320, 160), tile)))
    }

    #[test]
    fn a_pan_of_any_speed_is_followed_and_a_cut_is_not() {
        for step in [2, 8, 40] {
            let (mut tracker, first) = (MotionTracker::default(), wall(1, 0));
            tracker.push(&first);
            (step..=120).step_by(step as usize).for_each(|along| tracker.push(&wall(1, along)));
            let overlap = tracker.overlap_with(&first);
            assert!((overlap - 0.625).abs() < 0.1, "{step}: {overlap}");
            tracker.push(&wall(2, 120));
            assert_eq!(tracker.overlap_with(&first), 0.0);
        }
    }
}
