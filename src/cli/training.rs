//! What the `train` subcommands share: their common flags, their workspace and the saving of weights.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::builder::RangedU64ValueParser;
use docent_kernel::threads::compute;

use super::data::Data;
use crate::api::config;
use crate::learn::{Schedule, Workspace};
use crate::models::weights::{Header, Weights};
use crate::sys::files;

/// What training any network takes.
#[derive(clap::Args)]
pub struct CommonArgs {
    #[command(flatten)]
    pub data: Data,
    /// The folder for the weights, to be named in vlm.weights or scvc.weights
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// Training steps [default: 1200, for scvc 1800, and for film one for each caption and at least 40, or one pass over the questions]
    #[arg(long, value_parser = count(100_000_000))]
    steps: Option<usize>,
    /// Files in a step, each with up to three captions
    #[arg(long, default_value = "24", value_parser = count(1024))]
    batch: usize,
    /// The peak learning rate
    #[arg(long, default_value = "0.001", value_parser = between(1e-9, 1.0))]
    learning_rate: f64,
    /// The same seed, data and machine give the same weights
    #[arg(long, default_value = "0")]
    seed: u64,
    /// Time between checkpoints; the same command resumes from the last one
    #[arg(long, default_value = "60", value_name = "SECONDS")]
    checkpoint_every: u64,
}

impl CommonArgs {
    pub fn schedule(&self, usual_steps: usize) -> Schedule {
        let Self { steps, batch, learning_rate, seed, .. } = *self;
        Schedule { steps: steps.unwrap_or(usual_steps), batch, learning_rate, seed }
    }

    /// Trains, and plots the losses in the folder for the weights.
    pub fn run<T: Send>(
        &self,
        name: &str,
        train: impl FnOnce(&Workspace) -> Result<T> + Send,
    ) -> Result<T> {
        let workspace =
            Workspace::new(config::cache_dir()?, Duration::from_secs(self.checkpoint_every));
        std::fs::create_dir_all(&self.out)
            .with_context(|| format!("cannot create {}", self.out.display()))?;
        let trained = compute(|| train(&workspace))?;
        files::write_atomically(
            &self.out.join(format!("{name}-loss.svg")),
            workspace.loss_curves().as_bytes(),
        )?;
        Ok(trained)
    }

    /// `flags` are those that use the weights, ending in the key for their folder.
    pub fn save(&self, weights: &Weights<impl Header>, flags: &str) -> Result<()> {
        let path = self.out.join(weights.network.file_name());
        weights.write(&path)?;
        log::info!("wrote {}; use it with {flags}={}", path.display(), self.out.display());
        Ok(())
    }
}

pub fn count(most: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=most)
}

pub fn between(least: f64, most: f64) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |typed| {
        let number = typed.parse().ok().filter(|number| (least..=most).contains(number));
        number.ok_or(format!("expected a number from {least} to {most}"))
    }
}
