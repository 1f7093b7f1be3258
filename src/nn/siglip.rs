//! SmolVLM2's vision side: a SigLIP tower, a pixel shuffle, and one layer into the language model.

use candle_core::{Module, Result, Tensor};
use candle_nn::{LayerNorm, VarBuilder};

use super::Pause;
use crate::kernel::{Arithmetic, Linear, self_attention};

const LAYERS: usize = 12;
const WIDTH: usize = 768;
const HEADS: usize = 12;
const PATCH: usize = 16;
/// Patches along a side, and those along a side of one token.
const GRID: usize = Siglip::SIDE / PATCH;
const SHUFFLE: usize = 4;

pub struct Siglip {
    patch: Linear,
    positions: Tensor, // (patches, WIDTH)
    layers: Vec<Layer>,
    norm: LayerNorm,
    connector: Linear,
}

struct Layer {
    attention_norm: LayerNorm,
    qkv: Linear,
    out: Linear,
    mlp_norm: LayerNorm,
    up: Linear,
    down: Linear,
}

impl Siglip {
    pub const SIDE: usize = 512;
    /// The language model's tokens for one picture.
    pub const TOKENS: usize = (GRID / SHUFFLE).pow(2);

    pub fn load(token_width: usize, arithmetic: Arithmetic, vb: VarBuilder) -> Result<Self> {
        let connector = vb.get(
            (token_width, WIDTH * SHUFFLE * SHUFFLE),
            "model.connector.modality_projection.proj.weight",
        )?;
        let vb = vb.pp("model.vision_model");
        let patch = vb.pp("embeddings.patch_embedding");
        let filters = patch.get((WIDTH, 3, PATCH, PATCH), "weight")?;
        let filters = filters.permute((0, 2, 3, 1))?.flatten_from(1)?;
        let layer = |index| Layer::load(arithmetic, vb.pp("encoder.layers").pp(index));
        Ok(Self {
            patch: Linear::new(filters, Some(patch.get(WIDTH, "bias")?), Arithmetic::Plain)?,
            positions: vb.get((GRID * GRID, WIDTH), "embeddings.position_embedding.weight")?,
            layers: (0..LAYERS).map(layer).collect::<Result<_>>()?,
            norm: norm(vb.pp("post_layernorm"))?,
            connector: Linear::new(connector, None, arithmetic)?,
        })
    }

    /// (SIDE, SIDE, 3), from -1 to 1, to (TOKENS, token width).
    pub fn forward(&self, image: &Tensor, pause: Pause) -> Result<Tensor> {
        let mut x = (self.patch.forward(&squares(image, GRID, PATCH)?)? + &self.positions)?;
        for layer in &self.layers {
            pause()?;
            let qkv = layer.qkv.forward(&layer.attention_norm.forward(&x)?)?;
            x = (layer.out.forward(&self_attention(&qkv, HEADS)?)? + x)?;
            x = (layer.down.forward(&layer.up.forward_gelu(&layer.mlp_norm.forward(&x)?)?)? + x)?;
        }
        self.connector.forward(&squares(&self.norm.forward(&x)?, GRID / SHUFFLE, SHUFFLE)?)
    }
}

impl Layer {
    fn load(arithmetic: Arithmetic, vb: VarBuilder) -> Result<Self> {
        let linear = |names: &[&str], outputs: usize, inputs: usize| {
            let weights = names.iter().map(|name| vb.pp(name).get((outputs, inputs), "weight"));
            let biases = names.iter().map(|name| vb.pp(name).get(outputs, "bias"));
            let weight = Tensor::cat(&weights.collect::<Result<Vec<_>>>()?, 0)?;
            let bias = Tensor::cat(&biases.collect::<Result<Vec<_>>>()?, 0)?;
            Linear::new(weight, Some(bias), arithmetic)
        };
        let qkv = ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"];
        Ok(Self {
            attention_norm: norm(vb.pp("layer_norm1"))?,
            qkv: linear(&qkv, WIDTH, WIDTH)?,
            out: linear(&["self_attn.out_proj"], WIDTH, WIDTH)?,
            mlp_norm: norm(vb.pp("layer_norm2"))?,
            up: linear(&["mlp.fc1"], 4 * WIDTH, WIDTH)?,
            down: linear(&["mlp.fc2"], WIDTH, 4 * WIDTH)?,
        })
    }
}

fn norm(vb: VarBuilder) -> Result<LayerNorm> {
    candle_nn::layer_norm(WIDTH, 1e-6, vb)
}

/// Cuts a square of cells, given row by row, into `count` by `count` squares of `side` cells a side.
fn squares(cells: &Tensor, count: usize, side: usize) -> Result<Tensor> {
    cells.reshape((count, side, count, ()))?.transpose(1, 2)?.reshape((count * count, ()))
}
