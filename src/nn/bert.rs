//! BERT's encoder (Devlin et al., 2019), which MiniLM and ELECTRA share.

use candle_core::{Result, Tensor};

use super::transformer::{Activation, Attention, FeedForward};
use docent_kernel::{Gelu, Norm, Table, WeightSource};

const POSITIONS: usize = 512;
const HEADS: usize = 12;

pub struct Bert {
    words: Table,
    positions: Tensor,   // (POSITIONS, width)
    token_types: Tensor, // (2, width)
    norm: Norm,
    layers: Vec<(Attention, FeedForward)>,
}

impl Bert {
    pub const ENGLISH_TOKENS: usize = 30522;

    pub fn load(layers: usize, width: usize, tokens: usize, source: &WeightSource) -> Result<Self> {
        let norm = |source: WeightSource| Norm::load(&source.pp("LayerNorm"), width, 1e-12);
        let layer = |index| {
            let layer = source.pp("encoder.layer").pp(index);
            let projections = ["self.query", "self.key", "self.value", "output.dense"];
            let dense = ["intermediate.dense", "output.dense"];
            let gelu: Activation = |x, arithmetic| Gelu::Erf.of(x, arithmetic);
            Ok((
                Attention::load(
                    &layer.pp("attention"),
                    projections,
                    HEADS,
                    norm(layer.pp("attention.output"))?,
                )?,
                FeedForward::load(&layer, dense, 4 * width, gelu, norm(layer.pp("output"))?)?,
            ))
        };
        let embeddings = source.pp("embeddings");
        Ok(Self {
            words: embeddings.table("word_embeddings", (tokens, width))?,
            positions: embeddings.get((POSITIONS, width), "position_embeddings.weight")?,
            token_types: embeddings.get((2, width), "token_type_embeddings.weight")?,
            norm: norm(embeddings)?,
            layers: (0..layers).map(layer).collect::<Result<_>>()?,
        })
    }

    /// Texts of one length, end to end, to (texts, length, width). `types` has a number for each
    /// position: 0 in the first sentence of a pair, and 1 in the second.
    pub fn forward(&self, tokens: &[u32], types: &[u32]) -> Result<Tensor> {
        let (length, width) = (types.len(), self.positions.dim(1)?);
        let types =
            self.token_types.index_select(&Tensor::new(types, self.positions.device())?, 0)?;
        let words = self.words.rows(tokens, width)?.reshape(((), length, width))?;
        let mut x = self
            .norm
            .forward(&words.broadcast_add(&(self.positions.narrow(0, 0, length)? + types)?)?)?;
        for (attention, feed_forward) in &self.layers {
            x = feed_forward.forward(&attention.forward(&x, [&x; 3])?)?;
        }
        Ok(x)
    }
}
