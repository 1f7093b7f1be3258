//! What is done to a convolution's sums while they are in the cache.

use super::{Group, STRIP};

#[derive(Clone, Copy)]
pub struct Finish<'a> {
    /// Empty if there is none.
    pub residual: &'a [Group],
    /// 0 for a ReLU.
    pub floor: f32,
}

impl Finish<'_> {
    /// What is added to the group of outputs with this number.
    #[inline(always)]
    pub fn residual(&self, group: usize) -> &Group {
        self.residual.get(group).unwrap_or(&[0.0; STRIP])
    }

    #[inline(always)]
    pub fn floored(&self, sum: f32) -> f32 {
        if sum < self.floor { self.floor } else { sum }
    }
}
