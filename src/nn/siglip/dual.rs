//! siglip-base-patch16-224: a picture tower and a text tower, whose vectors are near if the text fits the picture.

use candle_core::{IndexOp, Result, Tensor};

use super::encoder::{Encoder, HEADS, WIDTH, mlp};
use crate::nn::Yield;
use crate::nn::patches::PatchEmbedding;
use docent_kernel::{FusedMlp, Linear, Table, WeightSource, self_attention};

const PATCH: usize = 16;
const VOCABULARY: usize = 32_000;
const HEAD_WIDTH: usize = WIDTH / HEADS;

pub struct SiglipImage {
    patches: PatchEmbedding,
    encoder: Encoder,
    /// The attention that pools the patches has one learnt query. This is its product with the keys' weights, so
    /// that no keys are computed: (HEADS, WIDTH).
    query: Tensor,
    value_weights: Tensor, // (HEADS, HEAD_WIDTH, WIDTH)
    value_bias: Tensor,    // (1, WIDTH)
    out: Linear,
    mlp: FusedMlp,
}

pub struct SiglipText {
    tokens: Table,
    positions: Tensor, // (LENGTH, WIDTH)
    encoder: Encoder,
    head: Linear,
}

impl SiglipImage {
    pub const SIDE: usize = 224;

    pub fn load(source: &WeightSource) -> Result<Self> {
        let tower = source.pp("vision_model");
        let (head, embeddings) = (tower.pp("head"), tower.pp("embeddings"));
        let positions =
            embeddings.get(((Self::SIDE / PATCH).pow(2), WIDTH), "position_embedding.weight")?;
        // The weights and the biases of the query, the keys and the values.
        let weights = head.get((3 * WIDTH, WIDTH), "attention.in_proj_weight")?.chunk(3, 0)?;
        let biases = head.get(3 * WIDTH, "attention.in_proj_bias")?.unsqueeze(0)?.chunk(3, 1)?;
        let probe = head.get((1, 1, WIDTH), "probe")?.get(0)?;
        let query = ((probe.matmul(&weights[0].t()?)? + &biases[0])? / (HEAD_WIDTH as f64).sqrt())?;
        let by_head = |weights: &Tensor| weights.reshape((HEADS, HEAD_WIDTH, WIDTH));
        Ok(Self {
            patches: PatchEmbedding::load(&embeddings.pp("patch_embedding"), PATCH, positions)?,
            encoder: Encoder::load(&tower, "post_layernorm", self_attention)?,
            query: query.reshape((HEADS, 1, ()))?.matmul(&by_head(&weights[1])?)?.squeeze(1)?,
            value_weights: by_head(&weights[2])?.force_contiguous()?,
            value_bias: biases[2].clone(),
            out: head.linear(&[("attention.out_proj", WIDTH)], WIDTH, true)?,
            mlp: mlp(&head, "layernorm")?,
        })
    }

    /// (1, SIDE, SIDE, 3), from -1 to 1, to a vector of length 1.
    pub fn forward(&self, image: Tensor, yield_now: Yield) -> Result<Tensor> {
        let x = self.encoder.forward(self.patches.forward(image)?, 1, yield_now)?;
        let attention = candle_nn::ops::softmax_last_dim(&self.query.matmul(&x.t()?)?)?;
        let values = self.value_weights.matmul(&attention.matmul(&x)?.unsqueeze(2)?)?;
        let pooled = self.out.forward(&(values.reshape((1, WIDTH))? + &self.value_bias)?)?;
        normalised(&self.mlp.forward(&pooled, Some(&pooled))?)
    }
}

impl SiglipText {
    /// Every text is padded to this many tokens, as it was in training.
    pub const LENGTH: usize = 64;

    pub fn load(source: &WeightSource) -> Result<Self> {
        let tower = source.pp("text_model");
        Ok(Self {
            tokens: tower.table("embeddings.token_embedding", (VOCABULARY, WIDTH))?,
            positions: tower.get((Self::LENGTH, WIDTH), "embeddings.position_embedding.weight")?,
            encoder: Encoder::load(&tower, "final_layer_norm", self_attention)?,
            head: tower.linear(&[("head", WIDTH)], WIDTH, true)?,
        })
    }

    /// `LENGTH` tokens to a vector of length 1.
    pub fn forward(&self, tokens: &[u32], yield_now: Yield) -> Result<Tensor> {
        let x = (self.tokens.rows(tokens, WIDTH)? + &self.positions)?;
        let last = self.encoder.forward(x, 1, yield_now)?.i(Self::LENGTH - 1..)?;
        normalised(&self.head.forward(&last.force_contiguous()?)?)
    }
}

/// (1, WIDTH) to (WIDTH).
fn normalised(row: &Tensor) -> Result<Tensor> {
    row.broadcast_div(&row.sqr()?.sum_all()?.sqrt()?)?.squeeze(0)
}
