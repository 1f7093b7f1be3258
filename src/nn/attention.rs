//! Additive attention over a clip's states (Bahdanau et al., 2015).

use candle_core::{Result, Tensor};
use candle_nn::VarBuilder;
use candle_nn::ops::softmax;

use super::layers::{Dense, uniform};

pub struct Attention {
    key: Dense,
    pub query: Dense,
    score: Tensor, // (width / 2, 1)
}

pub struct Attended {
    pub values: Tensor, // (clips, steps, width)
    keys: Tensor,       // (clips, steps, width / 2)
}

impl Attention {
    pub fn load(width: usize, vb: VarBuilder) -> Result<Self> {
        let half = width / 2;
        Ok(Self {
            key: Dense::load(width, half, vb.pp("key"))?,
            query: Dense::load(width, half, vb.pp("query"))?,
            score: vb.get_with_hints((half, 1), "score", uniform(1.0 / (half as f64).sqrt()))?,
        })
    }

    /// `states` is (steps * clips, width), by step.
    pub fn over(&self, states: &Tensor, clips: usize) -> Result<Attended> {
        let by_clip = |x: &Tensor| x.reshape(((), clips, x.dim(1)?))?.transpose(0, 1)?.contiguous();
        Ok(Attended { values: by_clip(states)?, keys: by_clip(&self.key.forward(states)?)? })
    }

    /// Each row of `state` to its mix of its own clip's values: (rows, width).
    pub fn forward(&self, attended: &Attended, state: &Tensor) -> Result<Tensor> {
        let (rows, steps, _) = attended.keys.dims3()?;
        let query = self.query.forward(state)?.unsqueeze(1)?;
        let scores =
            attended.keys.broadcast_add(&query)?.tanh()?.flatten(0, 1)?.matmul(&self.score)?;
        softmax(&scores.reshape((rows, 1, steps))?, 2)?.matmul(&attended.values)?.squeeze(1)
    }
}

impl Attended {
    pub fn map(&self, f: impl Fn(&Tensor) -> Result<Tensor>) -> Result<Self> {
        Ok(Self { values: f(&self.values)?, keys: f(&self.keys)? })
    }
}
