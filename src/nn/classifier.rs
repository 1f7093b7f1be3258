//! SCVC's specificity classifier (Liu et al., section 3.4): a GRU and a linear layer.

use candle_core::{Result, Tensor};
use candle_nn::VarBuilder;

use super::gru::Gru;
use super::layers::{Dense, uniform};
use super::{Dimensions, Dropout, Sentences};
use crate::api::detail::Detail;

pub struct Classifier {
    embedding: Tensor, // (words, width)
    reader: Gru,
    output: Dense,
}

impl Classifier {
    pub fn load(Dimensions { words, width, .. }: Dimensions, vb: VarBuilder) -> Result<Self> {
        Ok(Self {
            embedding: vb.get_with_hints((words, width), "embedding", uniform(0.05))?,
            reader: Gru::load(width, width, vb.pp("reader"))?,
            output: Dense::load(width, Detail::ALL.len(), vb.pp("output"))?,
        })
    }

    /// The logits of each sentence's level: (sentences, levels).
    pub fn forward(&self, sentences: &Sentences, dropout: &mut Dropout) -> Result<Tensor> {
        let words = self.embedding.index_select(&sentences.targets, 0)?;
        self.read(&dropout.apply(&words)?, sentences)
    }

    /// The same for words given as distributions, (tokens, words), so that a gradient reaches them.
    pub fn forward_soft(&self, words: &Tensor, sentences: &Sentences) -> Result<Tensor> {
        self.read(&words.matmul(&self.embedding)?, sentences)
    }

    fn read(&self, words: &Tensor, sentences: &Sentences) -> Result<Tensor> {
        let states = self.reader.run(words, &sentences.counts)?;
        self.output.forward(&states.index_select(&sentences.ends, 0)?)
    }
}
