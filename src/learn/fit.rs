//! The training loop. A stage that is interrupted and resumed ends with the very same numbers.

use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use candle_core::{Device, Tensor};
use fastrand::Rng;

use super::chart::Chart;
use super::optimizer::Optimizer;
use super::parameters::Parameters;
use super::{Schedule, Workspace};
use crate::sys::files;
use crate::sys::progress::Progress;

/// Raised whenever a change to the code makes old checkpoints wrong to resume from.
const REVISION: u32 = 2;
const CURVE_KEY: &str = ":curve";
const REPORTS: usize = 10;
/// Points on the curve of the training loss, each a mean.
const POINTS: usize = 100;

/// Each step's loss, and the validation figure if one was taken then, or else NaN.
type Curve = Vec<[f32; 2]>;

pub struct Stage<'a> {
    pub name: &'a str,
    /// Whatever shapes the result besides the name and the schedule.
    pub inputs: &'a str,
    pub schedule: Schedule,
    pub workspace: &'a Workspace,
}

impl Stage<'_> {
    /// Lowers `loss` on one of `batches` a step, and from time to time logs `validate` as `measure`.
    pub fn fit<S>(
        &self,
        parameters: &Parameters,
        batches: impl Iterator<Item = Vec<S>>,
        mut loss: impl FnMut(&[S], &mut Rng) -> Result<Tensor>,
        measure: &str,
        mut validate: impl FnMut() -> Result<Option<f32>>,
    ) -> Result<()> {
        let Self { name, inputs, schedule, workspace } = *self;
        let key = files::sha256(format!("{REVISION} {name} {inputs} {schedule:?}"));
        let checkpoint = workspace.cache.join(format!("checkpoints/{key}.safetensors"));
        let mut optimizer = Optimizer::new(parameters.learning())?;
        let mut curve = resume(&checkpoint, &mut optimizer)?;
        let done = curve.len();
        if done > 0 {
            log::info!("{name}: resuming after step {done} of {}", schedule.steps);
        }
        let mut progress = Progress::steps(name, done, schedule.steps);
        let (mut saved, mut recent) = (Instant::now(), None);
        for (step, samples) in batches.enumerate().take(schedule.steps).skip(done) {
            let mut rng =
                Rng::with_seed(Rng::with_seed(schedule.seed).u64(..) ^ step as u64).fork();
            let loss = loss(&samples, &mut rng)?;
            optimizer.step(&loss, step, rate(schedule, step))?;
            let loss = loss.to_scalar::<f32>()?;
            let recent = recent.insert(0.95 * recent.unwrap_or(loss) + 0.05 * loss);
            progress.note(format!("loss {recent:.3}"));
            progress.advance(1);

            let (done, is_last) = (step + 1, step + 1 == schedule.steps);
            let is_report = is_last || done % schedule.steps.div_ceil(REPORTS) == 0;
            let figure = if is_report { validate()? } else { None };
            curve.push([loss, figure.unwrap_or(f32::NAN)]);
            if is_report {
                let figure = figure
                    .map(|value| format!(", validation {measure} {value:.3}"))
                    .unwrap_or_default();
                progress.aside(|| log::info!("{name}: step {done}, loss {recent:.3}{figure}"));
            }
            if is_last || saved.elapsed() >= workspace.checkpoint_every {
                let mut state = optimizer.state(!is_last);
                state.push((CURVE_KEY.into(), Tensor::new(curve.as_flattened(), &Device::Cpu)?));
                files::write_atomically(&checkpoint, &safetensors::serialize(state, None)?)?;
                saved = Instant::now();
            }
        }
        workspace.curves.lock().extend(charts(name, measure, &curve));
        Ok(())
    }
}

fn charts(name: &str, measure: &str, curve: &Curve) -> impl Iterator<Item = Chart> {
    let steps: Vec<[f64; 3]> = curve
        .iter()
        .zip(1u32..)
        .map(|([loss, figure], step)| [step.into(), (*loss).into(), (*figure).into()])
        .collect();
    let mean = |part: &[[f64; 3]]| {
        [0, 1].map(|at| part.iter().map(|step| step[at]).sum::<f64>() / part.len() as f64)
    };
    let training = steps.chunks(steps.len().div_ceil(POINTS).max(1)).map(mean).collect();
    let validation = steps
        .iter()
        .filter(|[.., figure]| figure.is_finite())
        .map(|&[step, _, figure]| [step, figure])
        .collect();
    let chart = |what: &str, line: (_, Vec<_>)| {
        (!line.1.is_empty()).then(|| Chart {
            title: format!("{name}: {what}"),
            across: "step",
            lines: vec![line],
        })
    };
    [chart("loss", ("training", training)), chart(measure, ("validation", validation))]
        .into_iter()
        .flatten()
}

/// The steps that `checkpoint` holds: none if it is absent or unreadable.
fn resume(checkpoint: &Path, optimizer: &mut Optimizer) -> Result<Curve> {
    let state = candle_core::safetensors::load(checkpoint, &Device::Cpu).unwrap_or_default();
    match state.get(CURVE_KEY) {
        Some(curve) if optimizer.restore(&state)? => Ok(curve.to_vec1()?.as_chunks().0.to_vec()),
        _ => Ok(Curve::new()),
    }
}

/// Rises over the first twentieth of the steps, then falls in a straight line to nothing.
fn rate(schedule: Schedule, step: usize) -> f64 {
    let rising = (step + 1) as f64 / schedule.steps.div_ceil(20) as f64;
    schedule.learning_rate * rising.min(1.0 - step as f64 / schedule.steps as f64)
}
