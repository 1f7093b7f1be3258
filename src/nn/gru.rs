//! A gated recurrent unit (Cho et al., 2014), over sequences of unequal length.

use candle_core::{Result, Tensor};
use candle_nn::VarBuilder;
use candle_nn::ops::sigmoid;

use super::layers::{Dense, Matrix, uniform};

pub struct Gru {
    input: Dense,
    recurrent: Matrix, // (width, 3 * width): reset, update, candidate
    width: usize,
}

impl Gru {
    pub fn load(inputs: usize, width: usize, vb: VarBuilder) -> Result<Self> {
        let init = uniform(1.0 / (width as f64).sqrt());
        Ok(Self {
            input: Dense::load(inputs, 3 * width, vb.pp("input"))?,
            recurrent: Matrix::new(vb.get_with_hints((width, 3 * width), "recurrent", init)?),
            width,
        })
    }

    pub fn matrices(&mut self) -> [&mut Matrix; 2] {
        [&mut self.input.weight, &mut self.recurrent]
    }

    /// (rows, inputs) and (rows, width) to the next state.
    pub fn step(&self, input: &Tensor, state: &Tensor) -> Result<Tensor> {
        self.cell(&self.input.forward(input)?, state)
    }

    /// Reads (tokens, inputs), in which step `t` takes up the next `counts[t]` rows and `counts`
    /// never rises. Returns each token's state, (tokens, width).
    pub fn run(&self, inputs: &Tensor, counts: &[usize]) -> Result<Tensor> {
        let projected = self.input.forward(inputs)?;
        let rows = counts.first().copied().unwrap_or_default();
        let mut state = Tensor::zeros((rows, self.width), inputs.dtype(), inputs.device())?;
        let (mut states, mut start) = (Vec::new(), 0);
        for &count in counts {
            state = self.cell(&projected.narrow(0, start, count)?, &state.narrow(0, 0, count)?)?;
            states.push(state.clone());
            start += count;
        }
        Tensor::cat(&states, 0)
    }

    fn cell(&self, projected: &Tensor, state: &Tensor) -> Result<Tensor> {
        let width = self.width;
        let recurrent = self.recurrent.forward(state)?;
        let gates =
            sigmoid(&(projected.narrow(1, 0, 2 * width)? + recurrent.narrow(1, 0, 2 * width)?)?)?;
        let (reset, update) = (gates.narrow(1, 0, width)?, gates.narrow(1, width, width)?);
        let recalled = (reset * recurrent.narrow(1, 2 * width, width)?)?;
        let candidate = (projected.narrow(1, 2 * width, width)? + recalled)?.tanh()?;
        &candidate + (update * (state - &candidate)?)?
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use candle_core::{DType, Device};
    use candle_nn::RNN;

    use super::*;
    use crate::testing::{largest_difference, noise};

    #[test]
    fn matches_candles_gru_on_unequal_sequences() -> Result<()> {
        let (input, recurrent, bias) = (noise(1, &[3, 12]), noise(2, &[4, 12]), noise(3, &[12]));
        let tensors = [
            ("weight_ih_l0", input.t()?),
            ("weight_hh_l0", recurrent.t()?),
            ("bias_ih_l0", bias.clone()),
            ("bias_hh_l0", bias.zeros_like()?),
            ("input.weight", input),
            ("input.bias", bias),
            ("recurrent", recurrent),
        ];
        let tensors = HashMap::from(tensors.map(|(name, tensor)| (name.to_owned(), tensor)));
        let vb = VarBuilder::from_tensors(tensors, DType::F32, &Device::Cpu);
        let theirs = candle_nn::gru(3, 4, Default::default(), vb.clone())?;
        let inputs = noise(4, &[5, 3]);
        let ours = Gru::load(3, 4, vb)?.run(&inputs, &[2, 2, 1])?;
        for sequence in [&[0u32, 2, 4][..], &[1, 3]] {
            let rows = Tensor::new(sequence, &Device::Cpu)?;
            let states = theirs.seq(&inputs.index_select(&rows, 0)?.unsqueeze(0)?)?;
            let states: Vec<_> = states.iter().map(|state| state.h()).collect();
            assert!(
                largest_difference(&ours.index_select(&rows, 0)?, &Tensor::cat(&states, 0)?) < 1e-5
            );
        }
        Ok(())
    }
}
