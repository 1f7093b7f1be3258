//! The training loop. A stage that is interrupted and resumed ends with the very same numbers.

use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use candle_core::{Device, Tensor};
use fastrand::Rng;

use super::batches::{Draw, steps};
use super::corpus::Example;
use super::optimizer::Optimizer;
use super::parameters::Parameters;
use super::{Schedule, Workspace};
use crate::files;
use crate::progress::Progress;

/// Raised whenever a change to the code makes old checkpoints wrong to resume from.
const REVISION: u32 = 1;
const STEP_KEY: &str = ":steps_done";
const REPORTS: usize = 5;

pub struct Stage<'a> {
    pub name: &'a str,
    /// Whatever shapes the result besides the name and the schedule.
    pub inputs: &'a str,
    pub schedule: Schedule,
    pub examples: &'a [Example],
    pub workspace: &'a Workspace,
}

impl Stage<'_> {
    /// Lowers `loss`, and from time to time logs `validate` as `measure`.
    pub fn fit(
        &self,
        parameters: &Parameters,
        mut loss: impl FnMut(&[Draw], &mut Rng) -> Result<Tensor>,
        measure: &str,
        mut validate: impl FnMut() -> Result<Option<f32>>,
    ) -> Result<()> {
        let Self { name, inputs, schedule, examples, workspace } = *self;
        let key = files::sha256(format!("{REVISION} {name} {inputs} {schedule:?}"));
        let checkpoint = workspace.cache.join(format!("checkpoints/{key}.safetensors"));
        let mut optimizer = Optimizer::new(parameters.learning())?;
        let done = resume(&checkpoint, &mut optimizer)?;
        if done > 0 {
            log::info!("{name}: resuming after step {done} of {}", schedule.steps);
        }
        let mut progress = Progress::steps(name, done, schedule.steps);
        let (mut saved, mut recent) = (Instant::now(), None);
        for (step, draws) in steps(examples, schedule).enumerate().take(schedule.steps).skip(done) {
            let mut rng =
                Rng::with_seed(Rng::with_seed(schedule.seed).u64(..) ^ step as u64).fork();
            let loss = loss(&draws, &mut rng)?;
            optimizer.step(&loss, step, rate(schedule, step))?;
            let loss = loss.to_scalar::<f32>()?;
            let recent = recent.insert(0.95 * recent.unwrap_or(loss) + 0.05 * loss);
            progress.note(format!("loss {recent:.3}"));
            progress.advance(1);

            let (done, is_last) = (step + 1, step + 1 == schedule.steps);
            if is_last || saved.elapsed() >= workspace.checkpoint_every {
                let mut state = optimizer.state(!is_last);
                state.push((STEP_KEY.into(), Tensor::new(done as u32, &Device::Cpu)?));
                files::write_whole(&checkpoint, &safetensors::serialize(state, None)?)?;
                saved = Instant::now();
            }
            if is_last || done % schedule.steps.div_ceil(REPORTS) == 0 {
                let figure = validate()?.map(|value| format!(", validation {measure} {value:.3}"));
                let figure = figure.unwrap_or_default();
                progress.aside(|| log::info!("{name}: step {done}, loss {recent:.3}{figure}"));
            }
        }
        Ok(())
    }
}

/// The number of steps that `checkpoint` holds: none if it is absent or unreadable.
fn resume(checkpoint: &Path, optimizer: &mut Optimizer) -> Result<usize> {
    let state = candle_core::safetensors::load(checkpoint, &Device::Cpu).unwrap_or_default();
    match state.get(STEP_KEY) {
        Some(done) if optimizer.restore(&state)? => Ok(done.to_scalar::<u32>()? as usize),
        _ => Ok(0),
    }
}

/// Rises over the first twentieth of the steps, then falls in a straight line to nothing.
fn rate(schedule: Schedule, step: usize) -> f64 {
    let rising = (step + 1) as f64 / schedule.steps.div_ceil(20) as f64;
    schedule.learning_rate * rising.min(1.0 - step as f64 / schedule.steps as f64)
}
