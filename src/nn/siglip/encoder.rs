//! SigLIP's transformer, which its picture and text towers share.

use candle_core::{Result, Tensor};

use crate::nn::Yield;
use docent_kernel::{Arithmetic, FusedMlp, Gelu, Norm, WeightSource};

const LAYERS: usize = 12;
pub const WIDTH: usize = 768;
pub const HEADS: usize = 12;

/// `self_attention`, or its form in 8 bits.
type Attention = fn(&Tensor, usize, Arithmetic) -> Result<Tensor>;

pub struct Encoder {
    layers: Vec<Layer>,
    norm: Norm,
    attention: Attention,
    arithmetic: Arithmetic,
}

struct Layer {
    qkv: FusedMlp,
    out: FusedMlp,
    mlp: FusedMlp,
}

impl Encoder {
    /// `last_norm` is the name of the norm after its layers.
    pub fn load(tower: &WeightSource, last_norm: &str, attention: Attention) -> Result<Self> {
        let layer = |index| Layer::load(&tower.pp("encoder.layers").pp(index));
        Ok(Self {
            layers: (0..LAYERS).map(layer).collect::<Result<_>>()?,
            norm: norm(&tower.pp(last_norm))?,
            attention,
            arithmetic: tower.arithmetic,
        })
    }

    /// (batch * tokens, WIDTH) to the same.
    pub fn forward(&self, mut x: Tensor, batch: usize, yield_now: Yield) -> Result<Tensor> {
        for layer in &self.layers {
            yield_now()?;
            let qkv = layer.qkv.forward(&x, None)?.reshape((batch, (), 3 * WIDTH))?;
            yield_now()?;
            let mixed = (self.attention)(&qkv, HEADS, self.arithmetic)?.reshape(((), WIDTH))?;
            drop(qkv);
            yield_now()?;
            x = layer.out.forward(&mixed, Some(&x))?;
            yield_now()?;
            x = layer.mlp.forward(&x, Some(&x))?;
        }
        self.norm.forward(&x)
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
            mlp: mlp(source, "layer_norm2")?,
        })
    }
}

/// The feed-forward part of `layer`, after its norm of that name.
pub fn mlp(layer: &WeightSource, norm_name: &str) -> Result<FusedMlp> {
    Ok(FusedMlp {
        norm: Some(norm(&layer.pp(norm_name))?),
        first: layer.linear(&[("mlp.fc1", 4 * WIDTH)], WIDTH, true)?,
        second: Some((Gelu::Tanh, layer.linear(&[("mlp.fc2", WIDTH)], 4 * WIDTH, true)?)),
    })
}

fn norm(source: &WeightSource) -> Result<Norm> {
    Norm::load(source, WIDTH, 1e-6)
}
