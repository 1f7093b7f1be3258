//! From a picture to a vector that is much the same for one thing seen from different sides.

use anyhow::Result;
use candle_core::{Device, Tensor};
use serde::{Deserialize, Serialize};

use crate::api::config::Config;
use crate::capture::Picture;
use crate::models::catalogue::{Model, ModelName};
use crate::models::store::Store;
use crate::models::{device, packing};
use crate::nn::{Dinov2, Yield};

const SIDE: u32 = Dinov2::SIDE as u32;
/// A picture that is this many times as long as it is broad takes three squares to cover.
const OBLONG_FROM: f32 = 1.2;

#[derive(Clone, Serialize, Deserialize)]
pub struct Embedding(Vec<f32>);

pub struct PictureEmbedder {
    network: Dinov2,
    device: Device,
}

impl Embedding {
    /// The cosine, which is 1 for the same picture.
    pub fn likeness(&self, other: &Self) -> f32 {
        self.0.iter().zip(&other.0).map(|(a, b)| a * b).sum()
    }
}

impl PictureEmbedder {
    pub fn load(config: &Config) -> Result<Self> {
        let (store, device) = (Store::new(&config.models)?, device::find(config.device)?);
        let arithmetic = device::arithmetic(config.vlm.precision, &device);
        let source = packing::source(&store, &Model::of(ModelName::Dinov2), arithmetic, &device)?;
        Ok(Self { network: Dinov2::load(&source)?, device })
    }

    /// The square that `embed` takes.
    pub fn middle_of(picture: &Picture) -> Result<Picture> {
        picture.cropped_to(SIDE, SIDE)
    }

    /// With the bounds of what the network attends to.
    pub fn embed(&self, square: &Picture, yield_now: Yield) -> Result<(Embedding, [f32; 4])> {
        let shape = (1, Dinov2::SIDE, Dinov2::SIDE, 3);
        let image = Tensor::from_vec(square.standardised(Picture::IMAGENET), shape, &self.device)?;
        let (embedding, attention) = self.network.forward(image, yield_now)?;
        Ok((Embedding(embedding.to_vec1()?), attended(&attention.to_vec1()?)))
    }

    /// The same for squares that cover `picture`, with bounds as shares of the whole.
    pub fn embed_parts(
        &self,
        picture: &Picture,
        yield_now: Yield,
    ) -> Result<Vec<(Embedding, [f32; 4])>> {
        let (width, height) = picture.size();
        let size = [width, height].map(|side| width.min(height) as f32 / side as f32);
        let places: &[f32] =
            if size[0] * size[1] * OBLONG_FROM > 1.0 { &[0.5] } else { &[0.0, 0.5, 1.0] };
        let part = |&place: &f32| {
            let in_whole = |bounds: [f32; 4]| -> [f32; 4] {
                std::array::from_fn(|at| place * (1.0 - size[at % 2]) + bounds[at] * size[at % 2])
            };
            let square = picture.part(in_whole([0.0, 0.0, 1.0, 1.0]), SIDE, SIDE)?;
            let (embedding, bounds) = self.embed(&square, yield_now)?;
            Ok((embedding, in_whole(bounds)))
        };
        places.iter().map(part).collect()
    }
}

/// The box that has the mean and the spread of `attention`.
fn attended(attention: &[f32]) -> [f32; 4] {
    let [(x, across), (y, down)] = [1, Dinov2::GRID].map(|stride| {
        let place =
            |patch: usize| ((patch / stride % Dinov2::GRID) as f32 + 0.5) / Dinov2::GRID as f32;
        let moment = |power| -> f32 {
            attention
                .iter()
                .enumerate()
                .map(|(patch, share)| share * place(patch).powi(power))
                .sum()
        };
        (moment(1), (3.0 * (moment(2) - moment(1).powi(2))).max(0.0).sqrt())
    });
    [x - across, y - down, x + across, y + down].map(|share| share.clamp(0.0, 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{fixture, picture, uniform};

    /// `scripts/fixtures/make_question_fixtures.py` made the expected values.
    #[test]
    fn embeddings_match_transformers() -> Result<()> {
        let expected: Embedding = serde_json::from_slice(&std::fs::read(fixture("dinov2.json"))?)?;
        let tiles: Vec<f32> = uniform(0, 49).collect();
        let square =
            picture((SIDE, SIDE), |x, y| (256.0 * tiles[(y / 32 * 7 + x / 32) as usize]) as u8);
        for (precision, least) in [("f32", 0.9999), ("f16", 0.999), ("int8", 0.97)] {
            let config = Config::load(None, &[format!("vlm.precision={precision}")])?;
            let (embedding, _) = PictureEmbedder::load(&config)?.embed(&square, &mut || Ok(()))?;
            assert!(
                embedding.likeness(&expected) > least,
                "{precision}: {}",
                embedding.likeness(&expected)
            );
        }
        Ok(())
    }
}
