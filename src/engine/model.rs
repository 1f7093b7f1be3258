//! A vision-language model that has been shown a scene: requests in, tokens and their probabilities out.
//!
//! What is to be believed of its words is not decided here, but in `belief`.

use std::ops::ControlFlow;

use anyhow::Result;

use crate::nn::Yield;

/// A token of a reply.
#[derive(Clone, Copy)]
pub struct Piece<'a> {
    pub text: &'a str,
    pub probability: f32,
    /// The same, together with that of the same word in another letter case.
    pub in_any_case: f32,
    /// The same again, for the likeliest other word.
    pub runner_up: f32,
}

pub trait Vlm {
    /// The log-odds that each of `subjects`, such as "a dog", is in view.
    fn log_odds(&self, subjects: &[String], yield_now: Yield) -> Result<Vec<f32>>;

    /// The same in the left, middle and right of the view. `None` from a model that cannot mask a side.
    fn log_odds_by_side(
        &self,
        _subjects: &[String],
        _yield_now: Yield,
    ) -> Result<Option<Vec<[f32; 3]>>> {
        Ok(None)
    }

    /// Gives `take` each token of the reply, until it breaks.
    /// Returns whether the reply came to its own end.
    fn reply(
        &self,
        request: &str,
        most_tokens: usize,
        take: &mut dyn FnMut(Piece) -> ControlFlow<()>,
        yield_now: Yield,
    ) -> Result<bool>;
}
