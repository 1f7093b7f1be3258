//! all-MiniLM-L6-v2 (Wang et al., 2020; Reimers and Gurevych, 2019): a small BERT whose mean output
//! stands for a sentence's meaning.

use candle_core::{Result, Tensor};

use super::bert::Bert;
use docent_kernel::WeightSource;

const LAYERS: usize = 6;

pub struct MiniLm(Bert);

impl MiniLm {
    pub const WIDTH: usize = 384;

    pub fn load(source: &WeightSource) -> Result<Self> {
        Bert::load(LAYERS, Self::WIDTH, source).map(Self)
    }

    /// Sentences of `length` tokens each, end to end, to (sentences, WIDTH) with rows of length 1.
    pub fn forward(&self, tokens: &[u32], length: usize) -> Result<Tensor> {
        let mean = self.0.forward(tokens, &vec![0; length])?.mean(1)?;
        mean.broadcast_div(&mean.sqr()?.sum_keepdim(1)?.sqrt()?)
    }
}
