//! SmolVLM2's vision side: a SigLIP tower, a pixel shuffle, and one layer into the language model.

use candle_core::{Result, Tensor};

use super::encoder::{Encoder, WIDTH};
use crate::nn::Yield;
use crate::nn::patches::{PatchEmbedding, resampled, squares};
use docent_kernel::{Linear, WeightSource, self_attention_int8};

const PATCH: usize = 16;
/// Patches along a side, and those along a side of one token.
const GRID: usize = Siglip::SIDE / PATCH;
const SHUFFLE: usize = 4;

pub struct Siglip {
    patches: PatchEmbedding,
    encoder: Encoder,
    connector: Linear,
}

impl Siglip {
    /// That of the pictures that it was trained on.
    pub const SIDE: usize = 512;
    /// The language model's tokens for one picture.
    pub const TOKENS: usize = (GRID / SHUFFLE).pow(2);

    pub fn load(token_width: usize, source: &WeightSource) -> Result<Self> {
        let connector = [("model.connector.modality_projection.proj", token_width)];
        let vision = source.pp("model.vision_model");
        let positions = vision.get((GRID * GRID, WIDTH), "embeddings.position_embedding.weight")?;
        Ok(Self {
            patches: PatchEmbedding::load(
                &vision.pp("embeddings.patch_embedding"),
                PATCH,
                positions,
            )?,
            encoder: Encoder::load(&vision, "post_layernorm", self_attention_int8)?,
            connector: source.linear(&connector, WIDTH * SHUFFLE * SHUFFLE, false)?,
        })
    }

    /// (batch, side, side, 3), from -1 to 1, to (batch, TOKENS * token width). A side below `SIDE`
    /// costs less, and its patches' features are stretched to the usual grid at the end.
    pub fn forward(&self, images: Tensor, yield_now: Yield) -> Result<Tensor> {
        let batch = images.dim(0)?;
        let x = self.encoder.forward(self.patches.forward(images)?, batch, yield_now)?;
        let patches = resampled(&x, batch, GRID)?;
        let tokens = squares(&patches, batch, GRID / SHUFFLE, SHUFFLE)?;
        self.connector.forward(&tokens)?.reshape((batch, ()))
    }
}
