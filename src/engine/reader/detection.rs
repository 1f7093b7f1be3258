//! Finding text with PP-OCR's detector, which gives each pixel the probability that it is in the core of a line.

use std::ops::Range;

use anyhow::Result;
use rten_tensor::Tensor;
use rten_tensor::prelude::*;

use super::Region;
use crate::capture::Picture;
use crate::nn::{Onnx, Yield};

/// The network's stride.
const STRIDE: f32 = 32.0;
/// PP-OCR's own settings: for a pixel, for the mean of a core, and for how far a core is grown.
const PIXEL_FROM: f32 = 0.3;
const CORE_FROM: f32 = 0.5;
const UNCLIP: f32 = 1.6;
/// A thinner core, in the network's pixels, is noise.
const THINNEST: f32 = 3.0;
/// The network takes 220 bytes a pixel, so a picture with more pixels than this is shown to it in tiles.
const MOST_PIXELS: usize = 500_000;
/// The longest side of a tile's own part. It also sees one stride round that.
const TILE_SIDE: usize = 608;

/// The regions of `picture`, which the network is shown at `scale` times its size. Each is wider than it is high.
pub fn detect(
    network: &Onnx,
    picture: &Picture,
    scale: f32,
    yield_now: Yield,
) -> Result<Vec<Region>> {
    let size = [picture.size().0 as f32, picture.size().1 as f32];
    let [width, height] =
        size.map(|side| ((side * scale / STRIDE).round().max(1.0) * STRIDE) as usize);
    let map =
        probabilities(network, &picture.stretched_to(width as u32, height as u32)?, yield_now)?;

    let stretch = [size[0] / width as f32, size[1] / height as f32];
    let region = |core: Vec<usize>| {
        let mean = core.iter().map(|&at| map[at]).sum::<f32>() / core.len() as f32;
        let is_edge = |&&at: &&usize| {
            [at.wrapping_sub(1), at + 1]
                .iter()
                .any(|&next| map.get(next).is_none_or(|&other| other <= PIXEL_FROM))
                || at % width == 0
                || (at + 1) % width == 0
        };
        let point = |&at: &usize| {
            [((at % width) as f32 + 0.5) * stretch[0], ((at / width) as f32 + 0.5) * stretch[1]]
        };
        let core = (mean >= CORE_FROM)
            .then(|| Region::around(&Vec::from_iter(core.iter().filter(is_edge).map(point))))?;
        let (across, down) = (core.width + stretch[0], core.height + stretch[1]);
        let growth = UNCLIP * across * down / (across + down);
        (down >= THINNEST * stretch[0]).then_some(Region {
            width: across + growth,
            height: down + growth,
            ..core
        })
    };
    Ok(components(map.iter().map(|&one| one > PIXEL_FROM).collect(), width)
        .into_iter()
        .filter_map(region)
        .collect())
}

/// One for each pixel, by rows. The sides of `picture` are multiples of the stride.
fn probabilities(network: &Onnx, picture: &Picture, yield_now: Yield) -> Result<Vec<f32>> {
    let (width, height) = (picture.size().0 as usize, picture.size().1 as usize);
    let longest = if width * height > MOST_PIXELS { TILE_SIDE } else { width.max(height) };
    let mut map = vec![0.0; width * height];
    for (own_rows, rows) in tiles(height, longest) {
        for (own_columns, columns) in tiles(width, longest) {
            let mut values = Vec::with_capacity(3 * rows.len() * columns.len());
            // The network takes blue first.
            for (colour, row) in
                [2, 1, 0].into_iter().flat_map(|c| rows.clone().map(move |row| (c, row)))
            {
                let pixels = &picture.rgb().as_chunks::<3>().0[row * width..][columns.clone()];
                values.extend(pixels.iter().map(|pixel| f32::from(pixel[colour]) / 127.5 - 1.0));
            }
            let input = Tensor::from_data(&[1, 3, rows.len(), columns.len()], values);
            let tile = network.forward(vec![input.into()], yield_now)?.to_vec();
            for row in own_rows.clone() {
                let from = (row - rows.start) * columns.len() + own_columns.start - columns.start;
                map[row * width..][own_columns.clone()]
                    .copy_from_slice(&tile[from..][..own_columns.len()]);
            }
        }
    }
    Ok(map)
}

/// Nearly equal parts of a side, each alone and with its margins.
fn tiles(length: usize, longest: usize) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
    let stride = STRIDE as usize;
    let step = length.div_ceil(length.div_ceil(longest)).next_multiple_of(stride);
    (0..length).step_by(step).map(move |start| {
        let end = (start + step).min(length);
        (start..end, start.saturating_sub(stride)..(end + stride).min(length))
    })
}

/// The places in `mask` of each of its connected parts.
pub fn components(mut mask: Vec<bool>, width: usize) -> Vec<Vec<usize>> {
    let mut all = Vec::new();
    for seed in 0..mask.len() {
        if !std::mem::take(&mut mask[seed]) {
            continue;
        }
        let (mut part, mut done) = (vec![seed], 0);
        while let Some(&at) = part.get(done) {
            let beside = [
                (at % width > 0).then(|| at - 1),
                (at % width + 1 < width).then_some(at + 1),
                at.checked_sub(width),
                Some(at + width),
            ];
            part.extend(
                beside
                    .into_iter()
                    .flatten()
                    .filter(|&next| mask.get_mut(next).is_some_and(std::mem::take)),
            );
            done += 1;
        }
        all.push(part);
    }
    all
}
