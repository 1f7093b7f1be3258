//! DINOv2-small (Oquab et al., 2023): a vision transformer whose class token stays much the same
//! for one thing seen from different sides.

use candle_core::{IndexOp, Result, Tensor};

use super::Yield;
use super::patches::PatchEmbedding;
use docent_kernel::{Arithmetic, FusedMlp, Gelu, Norm, WeightSource, self_attention};

const LAYERS: usize = 12;
const HEADS: usize = 6;
const PATCH: usize = 14;
const WIDTH: usize = Dinov2::WIDTH;
/// Patches along a side of the pictures that it was trained on.
const TRAINED_GRID: usize = 37;

pub struct Dinov2 {
    patches: PatchEmbedding,
    class: Tensor, // (1, WIDTH)
    layers: Vec<Layer>,
    norm: Norm,
    arithmetic: Arithmetic,
}

struct Layer {
    qkv: FusedMlp,
    out: FusedMlp,
    mlp: FusedMlp,
    /// For what the attention adds, and for what the MLP adds.
    gains: [Tensor; 2],
}

impl Dinov2 {
    pub const WIDTH: usize = 384;
    pub const GRID: usize = 16;
    pub const SIDE: usize = Self::GRID * PATCH;

    pub fn load(source: &WeightSource) -> Result<Self> {
        let embeddings = source.pp("embeddings");
        let shape = (1, 1 + TRAINED_GRID * TRAINED_GRID, WIDTH);
        let positions = embeddings.get(shape, "position_embeddings")?.get(0)?;
        let projection = embeddings.pp("patch_embeddings.projection");
        let layer = |index| Layer::load(&source.pp("encoder.layer").pp(index));
        Ok(Self {
            patches: PatchEmbedding::load(&projection, PATCH, resampled(&positions.i(1..)?)?)?,
            class: (embeddings.get((1, 1, WIDTH), "cls_token")?.get(0)? + positions.i(..1)?)?,
            layers: (0..LAYERS).map(layer).collect::<Result<_>>()?,
            norm: norm(&source.pp("layernorm"))?,
            arithmetic: source.arithmetic,
        })
    }

    /// (1, SIDE, SIDE, 3), standardised, to the class token and then the patches' (1 + GRID², WIDTH),
    /// each of length 1, and the share of the class token's last attention that each patch gets (GRID²).
    pub fn forward(&self, image: Tensor, yield_now: Yield) -> Result<(Tensor, Tensor)> {
        let mut x = Tensor::cat(&[&self.class, &self.patches.forward(image)?], 0)?;
        let mut qkv = x.clone();
        for Layer { qkv: project, out, mlp, gains } in &self.layers {
            yield_now()?;
            qkv = project.forward(&x, None)?;
            let mixed = self_attention(&qkv.unsqueeze(0)?, HEADS, self.arithmetic)?.get(0)?;
            x = (out.forward(&mixed, None)?.broadcast_mul(&gains[0])? + x)?;
            x = (mlp.forward(&x, None)?.broadcast_mul(&gains[1])? + x)?;
        }
        let x = self.norm.forward(&x)?;
        let qkv = qkv.to_dtype(x.dtype())?.reshape(((), 3, HEADS, WIDTH / HEADS))?;
        let scores = qkv.i((1.., 1))?.broadcast_mul(&qkv.i((0, 0))?)?.sum(2)?;
        let attention = candle_nn::ops::softmax(&(scores / ((WIDTH / HEADS) as f64).sqrt())?, 0)?;
        Ok((x.broadcast_div(&x.sqr()?.sum_keepdim(1)?.sqrt()?)?, attention.mean(1)?))
    }
}

impl Layer {
    fn load(source: &WeightSource) -> Result<Self> {
        let qkv = ["query", "key", "value"].map(|name| (name, WIDTH));
        let gain = |name| source.pp(name).get(WIDTH, "lambda1");
        Ok(Self {
            qkv: FusedMlp {
                norm: Some(norm(&source.pp("norm1"))?),
                first: source.pp("attention.attention").linear(&qkv, WIDTH, true)?,
                second: None,
            },
            out: FusedMlp {
                norm: None,
                first: source.linear(&[("attention.output.dense", WIDTH)], WIDTH, true)?,
                second: None,
            },
            mlp: FusedMlp {
                norm: Some(norm(&source.pp("norm2"))?),
                first: source.linear(&[("mlp.fc1", 4 * WIDTH)], WIDTH, true)?,
                second: Some((Gelu::Erf, source.linear(&[("mlp.fc2", WIDTH)], 4 * WIDTH, true)?)),
            },
            gains: [gain("layer_scale1")?, gain("layer_scale2")?],
        })
    }
}

fn norm(source: &WeightSource) -> Result<Norm> {
    Norm::load(source, WIDTH, 1e-6)
}

/// The trained positions (TRAINED_GRID², WIDTH) to (GRID², WIDTH), by PyTorch's bicubic interpolation.
fn resampled(positions: &Tensor) -> Result<Tensor> {
    let cubic = |away: f32| match away.abs() {
        t if t <= 1.0 => (1.25 * t - 2.25) * t * t + 1.0,
        t if t < 2.0 => -0.75 * (((t - 5.0) * t + 8.0) * t - 4.0),
        _ => 0.0,
    };
    let mut weights = vec![0.0; Dinov2::GRID * TRAINED_GRID];
    for (to, row) in weights.chunks_mut(TRAINED_GRID).enumerate() {
        let at = (to as f32 + 0.5) * TRAINED_GRID as f32 / Dinov2::GRID as f32 - 0.5;
        for from in (-1..=2).map(|offset| at.floor() + offset as f32) {
            row[(from as usize).min(TRAINED_GRID - 1)] += cubic(at - from);
        }
    }
    let weights = Tensor::from_vec(weights, ((), TRAINED_GRID), positions.device())?;
    let rows = weights.matmul(&positions.reshape((TRAINED_GRID, ()))?)?;
    weights.broadcast_matmul(&rows.reshape(((), TRAINED_GRID, WIDTH))?)?.reshape(((), WIDTH))
}
