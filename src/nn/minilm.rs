//! all-MiniLM-L6-v2 (Wang et al., 2020; Reimers and Gurevych, 2019): a small BERT whose mean output
//! stands for a sentence's meaning.

use candle_core::{Result, Tensor};

use super::transformer::{Attention, FeedForward};
use docent_kernel::{Gelu, Norm, Table, WeightSource};

const LAYERS: usize = 6;
const VOCABULARY: usize = 30522;
const POSITIONS: usize = 512;

pub struct MiniLm {
    words: Table,
    /// (POSITIONS, WIDTH), with the embedding of the first token type added.
    positions: Tensor,
    norm: Norm,
    layers: Vec<(Attention, FeedForward)>,
}

impl MiniLm {
    pub const WIDTH: usize = 384;

    pub fn load(source: &WeightSource) -> Result<Self> {
        let norm = |source: WeightSource| Norm::load(&source.pp("LayerNorm"), Self::WIDTH, 1e-12);
        let layer = |index| {
            let layer = source.pp("encoder.layer").pp(index);
            let projections = ["self.query", "self.key", "self.value", "output.dense"];
            let (dense, gelu) =
                (["intermediate.dense", "output.dense"], |x: &Tensor| Gelu::Erf.of(x));
            Ok((
                Attention::load(
                    &layer.pp("attention"),
                    projections,
                    norm(layer.pp("attention.output"))?,
                )?,
                FeedForward::load(&layer, dense, 4 * Self::WIDTH, gelu, norm(layer.pp("output"))?)?,
            ))
        };
        let embeddings = source.pp("embeddings");
        let token_type =
            embeddings.get((2, Self::WIDTH), "token_type_embeddings.weight")?.get(0)?;
        let positions = embeddings.get((POSITIONS, Self::WIDTH), "position_embeddings.weight")?;
        Ok(Self {
            words: embeddings.table("word_embeddings", (VOCABULARY, Self::WIDTH))?,
            positions: positions.broadcast_add(&token_type)?,
            norm: norm(embeddings)?,
            layers: (0..LAYERS).map(layer).collect::<Result<_>>()?,
        })
    }

    /// Sentences of `length` tokens each, end to end, to (sentences, WIDTH) with rows of length 1.
    pub fn forward(&self, tokens: &[u32], length: usize) -> Result<Tensor> {
        let words = self.words.rows(tokens, Self::WIDTH)?.reshape(((), length, Self::WIDTH))?;
        let mut x =
            self.norm.forward(&words.broadcast_add(&self.positions.narrow(0, 0, length)?)?)?;
        for (attention, feed_forward) in &self.layers {
            x = feed_forward.forward(&attention.forward(&x, [&x; 3])?)?;
        }
        let mean = x.mean(1)?;
        mean.broadcast_div(&mean.sqr()?.sum_keepdim(1)?.sqrt()?)
    }
}
