//! A taught picture as it is kept, and whether a view shows it.
//!
//! Keypoints alone would take two paintings in like frames for each other. So the view is also laid
//! over a small copy of the picture, and the two must agree across its middle.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::homography::Homography;
use super::scale_space::{Grey, ScaleSpace};
use super::sift::{Features, Keypoint};
use crate::capture::Picture;

/// The long side at which keypoints are found, and the most that are kept.
const TAUGHT: (u32, usize) = (900, 600);
const VIEW: (u32, usize) = (1280, 1800);
/// The sides of the small copy, and of the blocks in which it is compared.
const SKETCH: usize = 48;
const BLOCK: usize = 6;
/// A block whose shades deviate by less than this is plain, and says nothing.
const PLAIN_BELOW: f32 = 2.0;
/// The correlation from which a block agrees.
const AGREES_FROM: f32 = 0.6;
/// Either of these is enough: so many inliers, and such a share of the blocks agreeing.
const ENOUGH: [(usize, f32); 2] = [(8, 0.5), (20, 0.3)];
/// So is this, of the blocks among the inliers alone. It finds a work of which only a part is in view.
const ENOUGH_IN_PART: (usize, f32) = (15, 0.6);
/// That part comes within this share of the picture's middle, or it could be a neighbour.
const NEAR_THE_MIDDLE: f32 = 0.2;
/// With fewer keypoints than this, a picture is seldom found again.
const FEW_KEYPOINTS: usize = 60;
/// Two taught pictures show the same face of a thing if so many keypoints match, or so many blocks agree.
const OVERLAYS_FROM: (usize, f32) = (50, 0.7);

#[derive(Serialize, Deserialize)]
pub struct Template {
    /// That at which `features` were found.
    size: [f32; 2],
    pub features: Features,
    /// The small copy, by rows.
    sketch: Vec<u8>,
}

pub struct View {
    size: [f32; 2],
    pub features: Features,
    space: ScaleSpace,
}

/// Where a view shows a template.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    pub inliers: usize,
    /// The share of its blocks that agree.
    agreement: f32,
    /// Left, top, right and bottom, as shares of the view.
    pub bounds: [f32; 4],
}

impl View {
    pub fn of(picture: &Picture) -> Result<Self> {
        Self::with(picture, VIEW)
    }

    fn with(picture: &Picture, (long_side, most): (u32, usize)) -> Result<Self> {
        let (width, height) = picture.size();
        let size = [width, height].map(|side| (side * long_side / width.max(height)).max(1));
        let (features, space) =
            Features::of(&Grey::of(&picture.stretched_to(size[0], size[1])?), most);
        Ok(Self { size: size.map(|side| side as f32), features, space })
    }

    /// The shades at the points of a sketch of something of `size`, wherever `place` puts them in the
    /// view, where lengths are `scale` times as long.
    fn sketch(
        &self,
        size: [f32; 2],
        scale: f32,
        place: impl Fn(f32, f32) -> Option<[f32; 2]>,
    ) -> Vec<Option<f32>> {
        let level = self.space.level_for(scale * (size[0] * size[1]).sqrt() / SKETCH as f32);
        let shade = |at: usize| {
            let (level, pixel) = level?;
            let [x, y] = shares(at, SKETCH);
            let [x, y] = place(x * size[0], y * size[1])?.map(|at| at / pixel);
            level.holds(x, y).then(|| level.at(x, y))
        };
        (0..SKETCH * SKETCH).map(shade).collect()
    }
}

impl Template {
    pub fn of(picture: &Picture) -> Result<Self> {
        let view = View::with(picture, TAUGHT)?;
        let shades = view.sketch(view.size, 1.0, |x, y| Some([x, y]));
        let sketch = shades.into_iter().map(|shade| shade.unwrap_or(0.0).round() as u8).collect();
        Ok(Self { size: view.size, features: view.features, sketch })
    }

    pub fn is_plain(&self) -> bool {
        self.features.keypoints.len() < FEW_KEYPOINTS
    }

    pub fn overlays(&self, other: &Picture) -> Result<bool> {
        let place = self.find_in(&View::with(other, TAUGHT)?);
        Ok(place.is_some_and(|place| {
            place.inliers >= OVERLAYS_FROM.0 || place.agreement >= OVERLAYS_FROM.1
        }))
    }

    pub fn find_in(&self, view: &View) -> Option<Placement> {
        let (homography, matched) = Homography::between(&self.features, &view.features)?;
        let inliers = matched.len();
        let scale = homography.scale_at(self.size[0] / 2.0, self.size[1] / 2.0)?;
        let seen = view.sketch(self.size, scale, |x, y| homography.apply(x, y));
        let (mut agreeing, mut all, mut bounds) = (0.0, 1e-6, [1.0f32, 1.0, 0.0, 0.0]);
        for block in 0..(SKETCH / BLOCK).pow(2) {
            let Some(agrees) = self.agrees(block, &seen) else { continue };
            // The edges of a photograph hold the frame, the wall and the neighbours.
            let [x, y] = shares(block, SKETCH / BLOCK);
            let weight = (-((x - 0.5).powi(2) + (y - 0.5).powi(2)) / 0.08).exp();
            all += weight;
            if !agrees {
                continue;
            }
            agreeing += weight;
            for half in [-0.5, 0.5].map(|half| half * BLOCK as f32 / SKETCH as f32) {
                let corner = homography.apply((x + half) * self.size[0], (y + half) * self.size[1]);
                for (axis, at) in corner.into_iter().flatten().enumerate() {
                    let share = (at / view.size[axis]).clamp(0.0, 1.0);
                    (bounds[axis], bounds[axis + 2]) =
                        (bounds[axis].min(share), bounds[axis + 2].max(share));
                }
            }
        }
        let agreement = agreeing / all;
        let in_part = self.agreement_among(&matched, &seen);
        log::trace!("{inliers} inliers, and {agreement:.2} agrees, or {in_part:.2} among them");
        let is_shown = ENOUGH.iter().any(|&(least, share)| inliers >= least && agreement >= share)
            || (inliers >= ENOUGH_IN_PART.0 && in_part >= ENOUGH_IN_PART.1);
        is_shown.then_some(Placement { inliers, agreement, bounds })
    }

    /// The share of the blocks well inside the bounds of `matched` that agree. If only a frame has
    /// matched, those hold the painting.
    fn agreement_among(&self, matched: &[Keypoint], seen: &[Option<f32>]) -> f32 {
        let spans = [0, 1].map(|axis| {
            let places = matched.iter().map(|point| [point.x, point.y][axis] / self.size[axis]);
            let (low, high) =
                places.fold((1.0f32, 0.0f32), |(low, high), at| (low.min(at), high.max(at)));
            low + 0.15 * (high - low)..high - 0.15 * (high - low)
        });
        let is_central = spans
            .iter()
            .all(|span| span.start < 0.5 + NEAR_THE_MIDDLE && span.end > 0.5 - NEAR_THE_MIDDLE);
        let is_inside = |&block: &usize| {
            spans.iter().zip(shares(block, SKETCH / BLOCK)).all(|(span, at)| span.contains(&at))
        };
        let blocks = (0..(SKETCH / BLOCK).pow(2)).filter(is_inside);
        let verdicts: Vec<bool> = blocks.filter_map(|block| self.agrees(block, seen)).collect();
        let agreeing = verdicts.iter().filter(|&&agrees| agrees && is_central).count();
        agreeing as f32 / verdicts.len().max(2) as f32
    }

    /// Whether a block's shades rise and fall with those `seen`. `None` if it is plain.
    fn agrees(&self, block: usize, seen: &[Option<f32>]) -> Option<bool> {
        let corner = block / (SKETCH / BLOCK) * BLOCK * SKETCH + block % (SKETCH / BLOCK) * BLOCK;
        let points: [usize; BLOCK * BLOCK] =
            std::array::from_fn(|at| corner + at / BLOCK * SKETCH + at % BLOCK);
        let centred = |shades: Vec<f32>| {
            let mean = shades.iter().sum::<f32>() / shades.len() as f32;
            shades.into_iter().map(|shade| shade - mean).collect::<Vec<_>>()
        };
        let product = |a: &[f32], b: &[f32]| {
            a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>() / a.len() as f32
        };
        let own = centred(points.iter().map(|&at| self.sketch[at].into()).collect());
        let deviation = product(&own, &own).sqrt();
        let seen = points.iter().map(|&at| seen[at]).collect::<Option<_>>().map(centred);
        let correlates = |seen: Vec<f32>| {
            product(&own, &seen) > AGREES_FROM * deviation * product(&seen, &seen).sqrt()
        };
        (deviation >= PLAIN_BELOW).then(|| seen.is_some_and(correlates))
    }
}

/// The middle of a numbered cell of a square grid, as shares of its sides.
fn shares(cell: usize, side: usize) -> [f32; 2] {
    [cell % side, cell / side].map(|at| (at as f32 + 0.5) / side as f32)
}
