//! From a picture to vectors that are much the same for one thing seen from different sides.
//!
//! The vector of a whole picture is nearly as close for two busts, or for one lawn under two things.
//! So the thing is cropped, and the patches that the network attends to most are compared one by one.

use anyhow::Result;
use candle_core::{Device, Tensor};
use serde::{Deserialize, Serialize};

use super::solidity;
use crate::api::config::Config;
use crate::capture::Picture;
use crate::engine::area;
use crate::models::catalogue::ModelName;
use crate::models::packing;
use crate::nn::{Dinov2, Yield};

const SIDE: u32 = Dinov2::SIDE as u32;
/// A picture that is this many times as long as it is broad takes three squares to cover.
const OBLONG_FROM: f32 = 1.2;

/// The patches that are kept.
const PATCHES: usize = 32;
/// A unit vector's numbers are kept as so many parts of 1.
const SCALE: f32 = 256.0;
/// A crop is this many times as wide as what is attended to, and at least this share of its square.
const CROP_MARGIN: f32 = 1.1;
const SMALLEST_CROP: f32 = 0.33;

#[derive(Clone, Serialize, Deserialize)]
pub struct Embedding {
    whole: Vec<i8>,
    patches: Vec<Vec<i8>>,
}

/// A square of a picture. Bounds are left, top, right and bottom, as shares of the whole picture.
pub struct Region {
    pub embedding: Embedding,
    /// What the network attends to, and the square around that.
    pub attended: [f32; 4],
    crop: [f32; 4],
    /// Whether it seems to show a solid thing against a background, and not a flat work.
    pub seems_solid: bool,
}

pub struct PictureEmbedder {
    network: Dinov2,
    device: Device,
}

impl Embedding {
    /// The cosine of the two wholes, which is quick and rough.
    pub fn nearness(&self, other: &Self) -> f32 {
        cosine(&self.whole, &other.whole)
    }

    /// The mean cosine of each patch with its likest in the other, over the better half of them. The
    /// rest may be of a side that the other does not show. It is 1 for the same picture.
    pub fn likeness(&self, other: &Self) -> f32 {
        let likest = |patch: &Vec<i8>, among: &Self| {
            among.patches.iter().map(|one| cosine(patch, one)).fold(0.0, f32::max)
        };
        let there = self.patches.iter().map(|patch| likest(patch, other));
        let mut all: Vec<f32> =
            there.chain(other.patches.iter().map(|patch| likest(patch, self))).collect();
        all.sort_by(|a, b| b.total_cmp(a));
        all.iter().take(PATCHES).sum::<f32>() / PATCHES as f32
    }
}

fn cosine(a: &[i8], b: &[i8]) -> f32 {
    a.iter().zip(b).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum::<i32>() as f32
        / (SCALE * SCALE)
}

impl PictureEmbedder {
    pub fn load(config: &Config) -> Result<Self> {
        let source = packing::load(config, ModelName::Dinov2)?;
        Ok(Self { network: Dinov2::load(&source)?, device: source.device().clone() })
    }

    /// The square in the middle of a taught picture.
    pub fn middle(&self, picture: &Picture) -> Result<Region> {
        self.embed(picture, square(picture, 0.5), &mut || Ok(()))
    }

    /// Squares that cover `picture`.
    pub fn regions(&self, picture: &Picture, yield_now: Yield) -> Result<Vec<Region>> {
        let is_oblong = area(square(picture, 0.5)) * OBLONG_FROM <= 1.0;
        let places: &[f32] = if is_oblong { &[0.0, 0.5, 1.0] } else { &[0.5] };
        places.iter().map(|&place| self.embed(picture, square(picture, place), yield_now)).collect()
    }

    /// Of the thing in `region` alone.
    pub fn closer(
        &self,
        picture: &Picture,
        region: &Region,
        yield_now: Yield,
    ) -> Result<Embedding> {
        Ok(self.embed(picture, region.crop, yield_now)?.embedding)
    }

    fn embed(&self, picture: &Picture, bounds: [f32; 4], yield_now: Yield) -> Result<Region> {
        let values = picture.part(bounds, SIDE, SIDE)?.standardised(Picture::IMAGENET);
        let image = Tensor::from_vec(values, (1, Dinov2::SIDE, Dinov2::SIDE, 3), &self.device)?;
        let (tokens, attention) = self.network.forward(image, yield_now)?;
        let (tokens, attention) = (tokens.to_vec2::<f32>()?, attention.to_vec1::<f32>()?);
        let rounded =
            |token: usize| tokens[token].iter().map(|x| (x * SCALE).round() as i8).collect();
        let mut patches: Vec<usize> = (0..attention.len()).collect();
        patches.sort_by(|&a, &b| attention[b].total_cmp(&attention[a]));
        let seems_solid = solidity::log_odds(&tokens, &patches[..PATCHES]) > 0.0;
        let patches = patches[..PATCHES].iter().map(|patch| rounded(1 + patch)).collect();

        let [(x, across), (y, down)] = spread(&attention);
        let half = (CROP_MARGIN * across.max(down)).clamp(SMALLEST_CROP / 2.0, 0.5);
        let [middle_x, middle_y] = [x, y].map(|at| at.clamp(half, 1.0 - half));
        let in_whole = |part: [f32; 4]| -> [f32; 4] {
            std::array::from_fn(|at| {
                bounds[at % 2] + part[at].clamp(0.0, 1.0) * (bounds[at % 2 + 2] - bounds[at % 2])
            })
        };
        Ok(Region {
            embedding: Embedding { whole: rounded(0), patches },
            attended: in_whole([x - across, y - down, x + across, y + down]),
            crop: in_whole([middle_x - half, middle_y - half, middle_x + half, middle_y + half]),
            seems_solid,
        })
    }
}

/// The largest, from 0 at the start of the picture's long side to 1 at its end.
fn square(picture: &Picture, place: f32) -> [f32; 4] {
    let (width, height) = picture.size();
    let size = [width, height].map(|side| width.min(height) as f32 / side as f32);
    std::array::from_fn(|at| place * (1.0 - size[at % 2]) + (at / 2) as f32 * size[at % 2])
}

/// Across and down, the middle and half the extent of the patches with more than their share of `attention`.
fn spread(attention: &[f32]) -> [(f32, f32); 2] {
    let weight = |share: &f32| (share - 1.0 / attention.len() as f32).max(1e-12).sqrt();
    [1, Dinov2::GRID].map(|stride| {
        let place =
            |patch: usize| ((patch / stride % Dinov2::GRID) as f32 + 0.5) / Dinov2::GRID as f32;
        let moment = |power| -> f32 {
            attention
                .iter()
                .enumerate()
                .map(|(patch, share)| weight(share) * place(patch).powi(power))
                .sum()
        };
        let mean = moment(1) / moment(0);
        (mean, (3.0 * (moment(2) / moment(0) - mean * mean)).max(0.0).sqrt())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{fixture, picture, uniform};

    /// `scripts/fixtures/make_question_fixtures.py` made the expected values.
    #[test]
    fn embeddings_match_transformers() -> Result<()> {
        let expected: Vec<f32> = serde_json::from_slice(&std::fs::read(fixture("dinov2.json"))?)?;
        let tiles: Vec<f32> = uniform(0, 49).collect();
        let square =
            picture((SIDE, SIDE), |x, y| (256.0 * tiles[(y / 32 * 7 + x / 32) as usize]) as u8);
        for (precision, least) in [("f32", 0.995), ("f16", 0.995), ("int8", 0.97)] {
            let config = Config::load(None, &[format!("vlm.precision={precision}")])?;
            let found = PictureEmbedder::load(&config)?.regions(&square, &mut || Ok(()))?;
            let products =
                found[0].embedding.whole.iter().zip(&expected).map(|(&a, b)| f32::from(a) * b);
            let cosine = products.sum::<f32>() / SCALE;
            assert!((least..1.005).contains(&cosine), "{precision}: {cosine}");
        }
        Ok(())
    }
}
