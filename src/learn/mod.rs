//! Training the networks, and running them over a data set to be scored.

mod batches;
pub mod calibration;
mod chart;
pub mod classifier;
mod corpus;
pub mod dataset;
pub mod evaluate;
mod features;
pub mod film;
mod fit;
pub mod language;
mod logistic;
mod measure;
mod metrics;
#[cfg(test)]
mod network_tests;
mod npy;
mod optimizer;
mod parameters;
mod regression;
pub mod scvc;
mod specificity;
mod themes;
pub mod translation;
pub mod vicap;

use std::path::PathBuf;
use std::time::Duration;

use crate::nn::Design;
pub use corpus::{Corpus, FeatureSource};
pub use measure::Measure;
pub use parameters::Parameters;
use parking_lot::Mutex;

/// The choices that shape SCVC or ViCap.
#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    pub width: usize,
    pub segments: usize,
    pub dropout: f32,
    pub design: Design,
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
    /// Of each stage that has ended.
    curves: Mutex<Vec<chart::Chart>>,
}

impl Workspace {
    pub fn new(cache: PathBuf, checkpoint_every: Duration) -> Self {
        Self { cache, checkpoint_every, curves: Mutex::default() }
    }

    /// As SVG.
    pub fn loss_curves(self) -> String {
        chart::sheet(&self.curves.into_inner())
    }
}
