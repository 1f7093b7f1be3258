//! ELECTRA-base (Clark et al., 2020) as a cross-encoder: it reads a pair of sentences, and gives one score.

use candle_core::{IndexOp, Module, Result, Tensor};

use super::bert::Bert;
use docent_kernel::{Linear, WeightSource};

const LAYERS: usize = 12;
const WIDTH: usize = 768;

pub struct Electra {
    encoder: Bert,
    dense: Linear,
    output: candle_nn::Linear,
}

impl Electra {
    pub fn load(source: &WeightSource) -> Result<Self> {
        let output = source.pp("classifier.out_proj");
        Ok(Self {
            encoder: Bert::load(LAYERS, WIDTH, Bert::ENGLISH_TOKENS, &source.pp("electra"))?,
            dense: source.linear(&[("classifier.dense", WIDTH)], WIDTH, true)?,
            output: candle_nn::Linear::new(
                output.get((1, WIDTH), "weight")?,
                Some(output.get(1, "bias")?),
            ),
        })
    }

    /// The logit of one pair. `types` is 0 for each token of the first sentence, and 1 for the second.
    pub fn forward(&self, tokens: &[u32], types: &[u32]) -> Result<f32> {
        self.output.forward(&self.features(tokens, types)?)?.sum_all()?.to_scalar()
    }

    /// What that logit is a weighted sum of.
    pub fn features(&self, tokens: &[u32], types: &[u32]) -> Result<Tensor> {
        let first = self.encoder.forward(tokens, types)?.i((.., 0))?.contiguous()?;
        self.dense.forward(&first)?.gelu_erf()
    }
}
