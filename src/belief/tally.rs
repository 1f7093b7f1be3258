//! Counting the detector's boxes.

use super::Support;
use crate::api::answer::Detection;
use crate::engine::area;

/// Boxes are counted from this probability.
const COUNTED_FROM: f32 = 0.65;
/// Those with less than this share of the picture are too often wrong to be counted beside larger ones.
const TINY_BELOW: f32 = 0.005;

pub struct Tally {
    pub things: Vec<Detection>,
    /// Whether tiny things were left out.
    pub has_more_further_off: bool,
    /// For the claim that there are just as many as `things`.
    pub support: Support,
}

impl Tally {
    pub fn counts(thing: &Detection) -> bool {
        thing.probability >= COUNTED_FROM
    }

    /// `None` if no box is likely enough to be counted.
    pub fn of(boxes: Vec<Detection>) -> Option<Self> {
        let is_likely = Self::counts;
        let is_large = |thing: &Detection| area(thing.bounds) >= TINY_BELOW;
        let has_large = boxes.iter().any(|thing| is_likely(thing) && is_large(thing));
        let (things, rest): (Vec<_>, Vec<_>) = boxes
            .into_iter()
            .partition(|thing| is_likely(thing) && (is_large(thing) || !has_large));
        let support = Support::Boxes {
            count: things.len(),
            least: things.iter().map(|thing| thing.probability).reduce(f32::min)?,
            uncounted: rest.iter().map(|thing| thing.probability).fold(0.0, f32::max),
        };
        Some(Self { things, has_more_further_off: rest.iter().any(is_likely), support })
    }
}
