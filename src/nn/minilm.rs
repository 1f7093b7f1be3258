//! all-MiniLM-L6-v2 (Wang et al., 2020; Reimers and Gurevych, 2019): a small BERT whose mean output
//! stands for a sentence's meaning.

use candle_core::{Result, Tensor};

use super::bert::Bert;
use docent_kernel::WeightSource;

pub struct MiniLm(Bert);

impl MiniLm {
    pub const WIDTH: usize = 384;

    pub fn load(source: &WeightSource) -> Result<Self> {
        Bert::load(6, Self::WIDTH, Bert::ENGLISH_TOKENS, source).map(Self)
    }

    /// paraphrase-multilingual-MiniLM-L12-v2, in which a sentence lies near its translations.
    pub fn multilingual(source: &WeightSource) -> Result<Self> {
        Bert::load(12, Self::WIDTH, 250_037, source).map(Self)
    }

    /// The tokens of one sentence to their states: (tokens, WIDTH).
    pub fn forward(&self, tokens: &[u32]) -> Result<Tensor> {
        self.0.forward(tokens, &vec![0; tokens.len()])?.squeeze(0)
    }
}
