//! The two kinds of layer that ViCap's decoders and reconstruction networks are made of.

use candle_core::{Result, Tensor};
use candle_nn::VarBuilder;
use candle_nn::ops::sigmoid;

use crate::nn::layers::{Dense, Matrix, uniform};

/// A gated convolution of two taps, as one matrix over the taps side by side.
pub struct Gated {
    pub taps: Dense,
    pub dilation: usize,
    pub is_narrow: bool,
}

/// A GRU whose reset gate chooses between its state and a guide.
pub struct GuidedGru {
    input: Dense,
    gates: Matrix,     // (width, 2 * width): reset, update
    candidate: Matrix, // (width, width)
}

impl Gated {
    /// One for each dilation, and whether it is half as wide as the others.
    pub fn stack(shapes: &[(usize, bool)], width: usize, vb: VarBuilder) -> Result<Vec<Self>> {
        let (mut layers, mut inputs) = (Vec::new(), width);
        for (index, &(dilation, is_narrow)) in shapes.iter().enumerate() {
            let outputs = if is_narrow { width / 2 } else { width };
            layers.push(Self {
                taps: Dense::load(2 * inputs, 2 * outputs, vb.pp(index))?,
                dilation,
                is_narrow,
            });
            inputs = outputs;
        }
        Ok(layers)
    }

    /// Equation 2, and with no bypass equation 8.
    pub fn forward(
        &self,
        now: &Tensor,
        earlier: &Tensor,
        bypass: Option<&Tensor>,
    ) -> Result<Tensor> {
        let halves = self.taps.forward(&Tensor::cat(&[now, earlier], 1)?)?.chunk(2, 1)?;
        blend(&sigmoid(&halves[1])?, &halves[0].tanh()?, bypass)
    }
}

impl GuidedGru {
    /// Its input is two things side by side, each `width` wide.
    pub fn load(width: usize, vb: VarBuilder) -> Result<Self> {
        let matrix = |outputs, name| {
            vb.get_with_hints((width, outputs), name, uniform(1.0 / (width as f64).sqrt()))
                .map(Matrix::new)
        };
        Ok(Self {
            input: Dense::load(2 * width, 3 * width, vb.pp("input"))?,
            gates: matrix(2 * width, "gates")?,
            candidate: matrix(width, "candidate")?,
        })
    }

    pub fn matrices(&mut self) -> [&mut Matrix; 3] {
        [&mut self.input.weight, &mut self.gates, &mut self.candidate]
    }

    /// Equation 11, and with no guide equation 12.
    pub fn step(
        &self,
        inputs: [&Tensor; 2],
        state: &Tensor,
        guide: Option<&Tensor>,
    ) -> Result<Tensor> {
        let (width, projected) = (state.dim(1)?, self.input.forward(&Tensor::cat(&inputs, 1)?)?);
        let gates = sigmoid(&(projected.narrow(1, 0, 2 * width)? + self.gates.forward(state)?)?)?
            .chunk(2, 1)?;
        let recalled = self.candidate.forward(&blend(&gates[0], state, guide)?)?;
        blend(&gates[1], &(projected.narrow(1, 2 * width, width)? + recalled)?.tanh()?, Some(state))
    }
}

/// `gate` of the first, and the rest of the second.
fn blend(gate: &Tensor, first: &Tensor, second: Option<&Tensor>) -> Result<Tensor> {
    match second {
        Some(second) => ((first - second)? * gate)? + second,
        None => first * gate,
    }
}
