//! Keypoints that are found again at another size, angle and brightness: SIFT (Lowe, 2004), with
//! square-rooted descriptors (Arandjelović and Zisserman, 2012).

use std::f32::consts::TAU;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::scale_space::{Blob, Grey, ScaleSpace};

/// Gradients along each side of a keypoint's patch, and the cells and directions that they are summed in.
const SAMPLES: usize = 16;
const CELLS: usize = 4;
const DIRECTIONS: usize = 8;
const ORIENTATIONS: usize = 36;
/// Keypoints are spread over a grid of this many cells a side, so that a busy frame or a label does not take all.
const SPREAD: usize = 6;

pub type Descriptor = [u8; CELLS * CELLS * DIRECTIONS];

/// In the picture's pixels, and in radians.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Keypoint {
    pub x: f32,
    pub y: f32,
    pub size: f32,
    pub angle: f32,
}

#[derive(Serialize, Deserialize)]
pub struct Features {
    pub keypoints: Vec<Keypoint>,
    #[serde(with = "as_bytes")]
    pub descriptors: Vec<Descriptor>,
}

/// serde takes no array that is as long as a descriptor.
mod as_bytes {
    use serde::{Deserializer, Serializer};

    use super::Descriptor;

    pub fn serialize<S: Serializer>(all: &[Descriptor], to: S) -> Result<S::Ok, S::Error> {
        to.serialize_bytes(all.as_flattened())
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Vec<Descriptor>, D::Error> {
        serde_bytes::deserialize(from).map(|bytes: &[u8]| bytes.as_chunks().0.to_vec())
    }
}

impl Features {
    /// At most `most`, with the scale space that they were found in.
    pub fn of(image: &Grey, most: usize) -> (Self, ScaleSpace) {
        let (space, blobs) = ScaleSpace::with_blobs(image);
        let describe = |blob: Blob| {
            let (level, scale) = (space.level_of(&blob), (1 << blob.octave) as f32);
            let [x, y, size] = [blob.x, blob.y, blob.size].map(|length| length * scale);
            orientations(level, &blob)
                .into_iter()
                .map(move |angle| (Keypoint { x, y, size, angle }, descriptor(level, &blob, angle)))
        };
        let mut found: Vec<_> =
            best(blobs, image, most).into_par_iter().flat_map_iter(describe).collect();
        found.truncate(most);
        let (keypoints, descriptors) = found.into_iter().unzip();
        (Self { keypoints, descriptors }, space)
    }
}

/// The square of the distance. Call it within `vectorised`.
#[inline(always)]
pub fn distance(a: &Descriptor, b: &Descriptor) -> u32 {
    let square = |(&a, &b): (&u8, &u8)| i32::from(i16::from(a) - i16::from(b)).pow(2);
    a.iter().zip(b).map(square).sum::<i32>() as u32
}

/// Large blobs are preferred, since they last through blur and distance.
fn best(blobs: Vec<Blob>, image: &Grey, most: usize) -> Vec<Blob> {
    let worth = |blob: Blob| (blob.strength * (blob.size * (1 << blob.octave) as f32).sqrt(), blob);
    let mut ranked: Vec<(f32, Blob)> = blobs.into_iter().map(worth).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut taken = [[0.0f32; SPREAD]; SPREAD];
    let fair_share = most as f32 / (SPREAD * SPREAD) as f32;
    for (worth, blob) in &mut ranked {
        let cell = |at: f32, length: usize| {
            (((at as usize) << blob.octave) * SPREAD / length).min(SPREAD - 1)
        };
        let taken = &mut taken[cell(blob.y, image.height)][cell(blob.x, image.width)];
        *worth /= 1.0 + *taken / fair_share;
        *taken += 1.0;
    }
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked.into_iter().take(most).map(|(_, blob)| blob).collect()
}

/// Calls `add` with the column, row, weight and direction (0 to 1) of each gradient of a patch that is
/// turned by `angle`. `spacing` is in blob sizes, and the weights' `deviation` in samples.
fn gradients(
    level: &Grey,
    blob: &Blob,
    [angle, spacing, deviation]: [f32; 3],
    mut add: impl FnMut(usize, usize, f32, f32),
) {
    let (sin, cos) = (angle.sin() * spacing * blob.size, angle.cos() * spacing * blob.size);
    let offsets: [f32; SAMPLES + 2] =
        std::array::from_fn(|at| at as f32 - (SAMPLES + 1) as f32 / 2.0);
    let bell = offsets.map(|offset| (-0.5 * (offset / deviation).powi(2)).exp());
    let patch = offsets
        .map(|v| offsets.map(|u| level.at(blob.x + u * cos - v * sin, blob.y + u * sin + v * cos)));
    for y in 1..=SAMPLES {
        for x in 1..=SAMPLES {
            let (dx, dy) = (patch[y][x + 1] - patch[y][x - 1], patch[y + 1][x] - patch[y - 1][x]);
            let turn = dy.atan2(dx) / TAU;
            let weight = (dx * dx + dy * dy).sqrt() * bell[x] * bell[y];
            add(x - 1, y - 1, weight, if turn < 0.0 { turn + 1.0 } else { turn });
        }
    }
}

/// The directions in which the shades around a blob mostly rise.
fn orientations(level: &Grey, blob: &Blob) -> Vec<f32> {
    let mut sums = [0.0; ORIENTATIONS];
    gradients(level, blob, [0.0, 0.55, 2.8], |_, _, weight, direction| {
        sums[(direction * ORIENTATIONS as f32 + 0.5) as usize % ORIENTATIONS] += weight;
    });
    let around = |sums: &[f32; ORIENTATIONS], at: usize| {
        [ORIENTATIONS - 1, 0, 1].map(|offset| sums[(at + offset) % ORIENTATIONS])
    };
    for _ in 0..3 {
        sums = std::array::from_fn(|at| around(&sums, at).iter().sum());
    }
    let highest = sums.into_iter().fold(0.0, f32::max);
    let peak = |at: usize| {
        let [before, sum, after] = around(&sums, at);
        let top = at as f32 + 0.5 * (before - after) / (before + after - 2.0 * sum);
        (sum > before && sum > after && sum >= 0.8 * highest)
            .then(|| top * TAU / ORIENTATIONS as f32)
    };
    (0..ORIENTATIONS).filter_map(peak).collect()
}

fn descriptor(level: &Grey, blob: &Blob, angle: f32) -> Descriptor {
    // Each gradient is shared between the two nearest bins on each axis. A margin takes what falls outside.
    let mut sums = [[[0.0f32; DIRECTIONS]; CELLS + 2]; CELLS + 2];
    let shared = |at: f32| [(at as usize, 1.0 - at.fract()), (at as usize + 1, at.fract())];
    let cells: [_; SAMPLES] = std::array::from_fn(|sample| {
        shared((sample as f32 + 0.5) * CELLS as f32 / SAMPLES as f32 + 0.5)
    });
    gradients(level, blob, [angle, 0.85, 8.0], |x, y, weight, direction| {
        for (bin, share) in shared(direction * DIRECTIONS as f32) {
            for (row, down) in cells[y] {
                for (column, across) in cells[x] {
                    sums[row][column][bin % DIRECTIONS] += weight * share * down * across;
                }
            }
        }
    });
    let mut values: [f32; size_of::<Descriptor>()] = std::array::from_fn(|at| {
        sums[1 + at / DIRECTIONS / CELLS][1 + at / DIRECTIONS % CELLS][at % DIRECTIONS]
    });
    // One glaring edge must not outweigh the rest.
    let most = 0.2 * values.iter().map(|value| value * value).sum::<f32>().sqrt();
    values = values.map(|value| value.min(most));
    let total: f32 = values.iter().sum();
    values.map(|value| (512.0 * (value / total).sqrt()) as u8)
}
