//! How a flat thing's points move between two pictures of it, found among matches of which most may be wrong.

use std::f32::consts::{PI, TAU};

use rayon::prelude::*;

use super::sift::{Descriptor, Features, Keypoint, distance};
use docent_kernel::vectorised;

/// A match's distance is at most this share of the next best's.
const RATIO: f32 = 0.85;
/// The most that two right matches differ in how they turn, in radians, and in how they scale.
const TURN_WITHIN: f32 = 0.6;
const SCALE_WITHIN: f32 = 1.8;
const ROUNDS: usize = 300;

/// The same point in the taught picture and in the view.
type Match = (Keypoint, Keypoint);

/// The first eight numbers of its matrix, by rows. The last is 1.
#[derive(Clone, Copy)]
pub struct Homography([f32; 8]);

impl Homography {
    /// With the taught keypoints whose matches agree with it.
    pub fn between(taught: &Features, view: &Features) -> Option<(Self, Vec<Keypoint>)> {
        let matches = matches(taught, view);
        let (group, mut rng) = (largest_group(&matches), fastrand::Rng::with_seed(0));
        let sampled =
            (0..ROUNDS).filter_map(|_| Self::fit(&rng.choose_multiple(group.iter().copied(), 4)));
        let mut best = sampled.max_by_key(|one| one.inliers(&group).len())?;
        for _ in 0..3 {
            best = Self::fit(&best.inliers(&matches))?;
        }
        Some((best, best.inliers(&matches).into_iter().map(|(from, _)| from).collect()))
    }

    /// `None` for a point that would be behind the camera.
    pub fn apply(&self, x: f32, y: f32) -> Option<[f32; 2]> {
        let [a, b, c, d, e, f, g, h] = self.0;
        let depth = g * x + h * y + 1.0;
        (depth > 0.1).then(|| [(a * x + b * y + c) / depth, (d * x + e * y + f) / depth])
    }

    /// How many times longer things are near this point. `None` if they are mirrored.
    pub fn scale_at(&self, x: f32, y: f32) -> Option<f32> {
        let (at, right, below) =
            (self.apply(x, y)?, self.apply(x + 1.0, y)?, self.apply(x, y + 1.0)?);
        let area =
            (right[0] - at[0]) * (below[1] - at[1]) - (right[1] - at[1]) * (below[0] - at[0]);
        (area > 0.0).then(|| area.sqrt())
    }

    fn inliers(&self, matches: &[Match]) -> Vec<Match> {
        let agrees = |(from, to): &&Match| {
            let is_near = |[x, y]: [f32; 2]| {
                (x - to.x).powi(2) + (y - to.y).powi(2) < (4.0 + 0.4 * to.size).powi(2)
            };
            self.apply(from.x, from.y).is_some_and(is_near)
                && self
                    .scale_at(from.x, from.y)
                    .is_some_and(|scale| is_alike(scale, to.size / from.size))
        };
        matches.iter().filter(agrees).copied().collect()
    }

    /// By least squares, through the normal equations.
    fn fit(matches: &[Match]) -> Option<Self> {
        // Lengths near 1 keep the equations well conditioned.
        const UNIT: f64 = 500.0;
        if matches.len() < 4 {
            return None;
        }
        let mut system = [[0.0; 9]; 8];
        for (from, to) in matches {
            let [x, y, u, v] = [from.x, from.y, to.x, to.y].map(|at| f64::from(at) / UNIT);
            for equation in [
                [x, y, 1.0, 0.0, 0.0, 0.0, -u * x, -u * y, u],
                [0.0, 0.0, 0.0, x, y, 1.0, -v * x, -v * y, v],
            ] {
                for (row, factor) in system.iter_mut().zip(equation) {
                    row.iter_mut().zip(equation).for_each(|(sum, term)| *sum += factor * term);
                }
            }
        }
        // The system is symmetric and positive, so elimination needs no exchange of rows.
        for at in 0..8 {
            if system[at][at] < 1e-12 {
                return None;
            }
            let pivot = system[at].map(|term| term / system[at][at]);
            for row in &mut system {
                let factor = row[at];
                row.iter_mut().zip(pivot).for_each(|(term, pivot)| *term -= factor * pivot);
            }
            system[at] = pivot;
        }
        let units = [1.0, 1.0, UNIT, 1.0, 1.0, UNIT, 1.0 / UNIT, 1.0 / UNIT];
        Some(Self(std::array::from_fn(|at| (system[at][8] * units[at]) as f32)))
    }
}

fn is_alike(scale: f32, other: f32) -> bool {
    scale < SCALE_WITHIN * other && other < SCALE_WITHIN * scale
}

/// The clear ones, and at most one for each place in the view.
fn matches(taught: &Features, view: &Features) -> Vec<Match> {
    let clear = |(descriptor, from): (&Descriptor, &Keypoint)| {
        let (mut best, mut second) = ((u32::MAX, 0), u32::MAX);
        vectorised(
            #[inline(always)]
            || {
                for (at, other) in view.descriptors.iter().enumerate() {
                    let next = distance(descriptor, other);
                    if next < second {
                        (second, best) = (next.max(best.0), best.min((next, at)));
                    }
                }
            },
        );
        ((best.0 as f32) < RATIO * RATIO * second as f32)
            .then(|| (best.0, *from, view.keypoints[best.1]))
    };
    let mut found: Vec<_> =
        taught.descriptors.par_iter().zip(&taught.keypoints).filter_map(clear).collect();
    found.sort_by_key(|(distance, _, to)| (to.x as u32, to.y as u32, *distance));
    found.dedup_by_key(|(_, _, to)| (to.x as u32, to.y as u32));
    found.into_iter().map(|(_, from, to)| (from, to)).collect()
}

/// One match says roughly how the whole is moved, turned and scaled. These are the most that say the same.
fn largest_group(matches: &[Match]) -> Vec<Match> {
    let group = |&(from, to): &Match| {
        let (scale, turn) = (to.size / from.size, to.angle - from.angle);
        let (sin, cos) = (scale * turn.sin(), scale * turn.cos());
        matches.iter().copied().filter(move |(a, b)| {
            let (dx, dy) = (a.x - from.x, a.y - from.y);
            let (u, v) = (dx * cos - dy * sin, dx * sin + dy * cos);
            let miss = (to.x + u - b.x).powi(2) + (to.y + v - b.y).powi(2);
            is_alike(scale, b.size / a.size)
                && miss < 100.0 + 0.2 * (u * u + v * v)
                && ((b.angle - a.angle - turn + PI).rem_euclid(TAU) - PI).abs() < TURN_WITHIN
        })
    };
    matches
        .iter()
        .max_by_key(|seed| group(seed).count())
        .map_or_else(Vec::new, |seed| group(seed).collect())
}
