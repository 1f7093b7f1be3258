//! SmolVLM2's vision side: a SigLIP tower, a pixel shuffle, and one layer into the language model.

use candle_core::{Result, Tensor};

use super::Yield;
use super::patches::{PatchEmbedding, resampled, squares};
use docent_kernel::{Arithmetic, FusedMlp, Gelu, Linear, Norm, WeightSource, self_attention};

const LAYERS: usize = 12;
const WIDTH: usize = 768;
const HEADS: usize = 12;
const PATCH: usize = 16;
/// Patches along a side, and those along a side of one token.
const GRID: usize = Siglip::SIDE / PATCH;
const SHUFFLE: usize = 4;

pub struct Siglip {
    patches: PatchEmbedding,
    layers: Vec<Layer>,
    norm: Norm,
    connector: Linear,
    arithmetic: Arithmetic,
}

struct Layer {
    qkv: FusedMlp,
    out: FusedMlp,
    mlp: FusedMlp,
}

impl Siglip {
    /// That of the pictures that it was trained on.
    pub const SIDE: usize = 512;
    /// The language model's tokens for one picture.
    pub const TOKENS: usize = (GRID / SHUFFLE).pow(2);

    pub fn load(token_width: usize, source: &WeightSource) -> Result<Self> {
        let connector = [("model.connector.modality_projection.proj", token_width)];
        let (vision, arithmetic) = (source.pp("model.vision_model"), source.arithmetic);
        let positions = vision.get((GRID * GRID, WIDTH), "embeddings.position_embedding.weight")?;
        let layer = |index| Layer::load(&vision.pp("encoder.layers").pp(index));
        Ok(Self {
            patches: PatchEmbedding::load(
                &vision.pp("embeddings.patch_embedding"),
                PATCH,
                positions,
            )?,
            layers: (0..LAYERS).map(layer).collect::<Result<_>>()?,
            norm: norm(&vision.pp("post_layernorm"))?,
            connector: source.linear(&connector, WIDTH * SHUFFLE * SHUFFLE, false)?,
            arithmetic,
        })
    }

    /// (batch, side, side, 3), from -1 to 1, to (batch, TOKENS * token width). A side below `SIDE`
    /// costs less, and its patches' features are stretched to the usual grid at the end.
    pub fn forward(&self, images: Tensor, yield_now: Yield) -> Result<Tensor> {
        let batch = images.dim(0)?;
        let mut x = self.patches.forward(images)?;
        for layer in &self.layers {
            yield_now()?;
            let qkv = layer.qkv.forward(&x, None)?.reshape((batch, (), 3 * WIDTH))?;
            yield_now()?;
            let mixed = self_attention(&qkv, HEADS, self.arithmetic)?.reshape(((), WIDTH))?;
            drop(qkv);
            yield_now()?;
            x = layer.out.forward(&mixed, Some(&x))?;
            yield_now()?;
            x = layer.mlp.forward(&x, Some(&x))?;
        }
        let patches = resampled(&self.norm.forward(&x)?, batch, GRID)?;
        let tokens = squares(&patches, batch, GRID / SHUFFLE, SHUFFLE)?;
        self.connector.forward(&tokens)?.reshape((batch, ()))
    }
}

impl Layer {
    fn load(source: &WeightSource) -> Result<Self> {
        let attention = source.pp("self_attn");
        let qkv = ["q_proj", "k_proj", "v_proj"].map(|name| (name, WIDTH));
        Ok(Self {
            qkv: FusedMlp {
                norm: Some(norm(&source.pp("layer_norm1"))?),
                first: attention.linear(&qkv, WIDTH, true)?,
                second: None,
            },
            out: FusedMlp {
                norm: None,
                first: attention.linear(&[("out_proj", WIDTH)], WIDTH, true)?,
                second: None,
            },
            mlp: FusedMlp {
                norm: Some(norm(&source.pp("layer_norm2"))?),
                first: source.linear(&[("mlp.fc1", 4 * WIDTH)], WIDTH, true)?,
                second: Some((Gelu::Tanh, source.linear(&[("mlp.fc2", WIDTH)], 4 * WIDTH, true)?)),
            },
        })
    }
}

fn norm(source: &WeightSource) -> Result<Norm> {
    Norm::load(source, WIDTH, 1e-6)
}
