//! AdamW with gradient clipping. candle's own keeps its moments private, so it cannot be resumed.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use candle_core::{Tensor, Var};

use docent_kernel::GRADIENT_SCALE;

const BETA1: f64 = 0.9;
const BETA2: f64 = 0.98;
const EPSILON: f64 = 1e-8;
/// Applied to matrices only.
const WEIGHT_DECAY: f64 = 0.1;
const MAX_GRADIENT_NORM: f64 = 1.0;

pub struct Optimizer(Vec<Slot>);

struct Slot {
    name: String,
    parameter: Var,
    mean: Tensor,
    square: Tensor,
}

impl Optimizer {
    pub fn new(parameters: Vec<(String, Var)>) -> Result<Self> {
        let slot = |(name, parameter): (String, Var)| {
            let zeros = parameter.zeros_like()?;
            Ok(Slot { name, parameter, mean: zeros.clone(), square: zeros })
        };
        parameters.into_iter().map(slot).collect::<Result<_>>().map(Self)
    }

    /// Takes step number `step`, counted from 0.
    pub fn step(&mut self, loss: &Tensor, step: usize, rate: f64) -> Result<()> {
        let gradients = (loss * GRADIENT_SCALE)?.backward()?;
        let gradient = |slot: &Slot| {
            let found = gradients.get(&slot.parameter).map(Tensor::detach);
            found.with_context(|| format!("no gradient reaches {}", slot.name))
        };
        let mut squares = 0.0;
        for slot in &self.0 {
            squares += f64::from(gradient(slot)?.sqr()?.sum_all()?.to_scalar::<f32>()?);
        }
        ensure!(squares.is_finite(), "training diverged; lower --learning-rate");
        let clip = (MAX_GRADIENT_NORM / squares.sqrt()).min(GRADIENT_SCALE.recip());
        let unbias = |beta: f64| 1.0 - beta.powf(step as f64 + 1.0);
        let root = unbias(BETA2).sqrt();
        for slot in &mut self.0 {
            let gradient = gradient(slot)?;
            slot.mean = ((&slot.mean * BETA1)? + (&gradient * ((1.0 - BETA1) * clip))?)?;
            slot.square =
                ((&slot.square * BETA2)? + (gradient.sqr()? * ((1.0 - BETA2) * clip * clip))?)?;
            let gain = unbias(BETA1) / rate;
            let change = (&slot.mean / slot.square.sqrt()?.affine(gain / root, gain * EPSILON)?)?;
            let decay = if slot.parameter.rank() == 2 { WEIGHT_DECAY } else { 0.0 };
            let decayed = (slot.parameter.as_detached_tensor() * (1.0 - rate * decay))?;
            slot.parameter.set(&(decayed - change)?)?;
        }
        Ok(())
    }

    /// The parameters by name, and their moments if there are steps still to take.
    pub fn state(&self, with_moments: bool) -> Vec<(String, Tensor)> {
        let mut state = Vec::new();
        for Slot { name, parameter, mean, square } in &self.0 {
            state.push((name.clone(), parameter.as_detached_tensor()));
            if with_moments {
                state.push((format!("{name}:mean"), mean.clone()));
                state.push((format!("{name}:square"), square.clone()));
            }
        }
        state
    }

    /// Whether `state` was this optimizer's. If not, nothing changes.
    pub fn restore(&mut self, state: &HashMap<String, Tensor>) -> Result<bool> {
        let fits = |slot: &Slot| {
            state.get(&slot.name).is_some_and(|t| t.shape() == slot.parameter.shape())
        };
        if !self.0.iter().all(fits) {
            return Ok(false);
        }
        for slot in &mut self.0 {
            let device = slot.parameter.device().clone();
            slot.parameter.set(&state[&slot.name].to_device(&device)?)?;
            for (moment, suffix) in [(&mut slot.mean, "mean"), (&mut slot.square, "square")] {
                if let Some(saved) = state.get(&format!("{}:{suffix}", slot.name)) {
                    *moment = saved.to_device(&device)?;
                }
            }
        }
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use candle_nn::{AdamW, Optimizer as _, ParamsAdamW};

    use super::*;
    use crate::testing::{largest_difference, noise};

    #[test]
    fn matches_candles_adamw_below_the_clipping_norm() -> Result<()> {
        let [ours, theirs] = [(); 2].map(|()| Var::from_tensor(&noise(1, &[3, 4])).unwrap());
        let mut optimizer = Optimizer::new(vec![("w".into(), ours.clone())])?;
        let settings = ParamsAdamW {
            lr: 0.05,
            beta1: BETA1,
            beta2: BETA2,
            eps: EPSILON,
            weight_decay: WEIGHT_DECAY,
        };
        let mut reference = AdamW::new(vec![theirs.clone()], settings)?;
        for step in 0..10 {
            optimizer.step(&ours.sqr()?.mean_all()?, step, 0.05)?;
            reference.backward_step(&theirs.sqr()?.mean_all()?)?;
        }
        assert!(largest_difference(&ours, &theirs) < 1e-5);
        assert!(largest_difference(&ours, &noise(1, &[3, 4])) > 0.1);
        Ok(())
    }
}
