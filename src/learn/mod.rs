//! Training the networks, and running them over a data set to be scored.

mod batches;
mod corpus;
pub mod dataset;
pub mod evaluate;
mod features;
pub mod film;
mod fit;
#[cfg(test)]
mod network_tests;
mod optimizer;
mod parameters;
pub mod scvc;
mod specificity;
pub mod vicap;

use std::path::PathBuf;
use std::time::Duration;

pub use corpus::Corpus;
pub use parameters::Parameters;

/// The choices that shape SCVC or ViCap.
#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    pub width: usize,
    pub segments: usize,
    pub dropout: f32,
    pub schedule: Schedule,
}

#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    pub steps: usize,
    /// Clips in a step, each with up to three of its captions.
    pub batch: usize,
    pub learning_rate: f64,
    pub seed: u64,
}

/// Where training keeps what it can resume from.
pub struct Workspace {
    pub cache: PathBuf,
    pub checkpoint_every: Duration,
}
