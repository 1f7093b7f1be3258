//! Training SCVC's specificity classifier, which needs only the captions.

use anyhow::Result;
use candle_core::{DType, Device, Tensor};
use candle_nn::loss::cross_entropy;
use fastrand::Rng;

use super::batches::{self, Batch, Sample, validate};
use super::fit::Stage;
use super::{Corpus, Measure, Parameters, Recipe, Workspace};
use crate::nn::{Classifier, Dropout};

pub fn train(corpus: &Corpus, recipe: Recipe, workspace: &Workspace) -> Result<Classifier> {
    let (device, dimensions) = (&corpus.device, corpus.dimensions(recipe)?);
    let parameters = Parameters::new(recipe.schedule.seed, []);
    let network = Classifier::load(dimensions, parameters.builder(DType::F32, device))?;
    let frozen = Classifier::load(dimensions, parameters.frozen().builder(DType::F32, device))?;
    let loss = |samples: &[Sample], rng: &mut Rng| {
        let batch = Batch::new(samples, 1, None, device)?;
        let logits =
            network.forward(&batch.sentences, &mut Dropout::new(recipe.dropout, rng.fork()))?;
        Ok(cross_entropy(&logits, &batch.levels)?)
    };
    let stage = Stage {
        name: "classifier",
        inputs: &corpus.inputs(recipe),
        schedule: recipe.schedule,

        workspace,
    };
    stage.fit(
        &parameters,
        batches::steps(&corpus.train, stage.schedule),
        loss,
        "accuracy",
        || validate(&corpus.validation, |samples| correct(&frozen, samples, device)),
    )?;
    Ok(frozen)
}

/// On the validation split.
pub fn accuracy(network: &Classifier, corpus: &Corpus) -> Result<Measure> {
    let mut rows = Vec::new();
    for (index, example) in corpus.validation.iter().enumerate() {
        let (right, count) = correct(network, &[Sample::whole(index, example)], &corpus.device)?;
        rows.push([100.0 * f64::from(right.to_scalar::<f32>()?), count as f64]);
    }
    Ok(Measure::ratio("validation accuracy, %", rows))
}

/// How many captions it gives the right level, and of how many.
fn correct(network: &Classifier, samples: &[Sample], device: &Device) -> Result<(Tensor, usize)> {
    let batch = Batch::new(samples, 1, None, device)?;
    let guesses = network.forward(&batch.sentences, &mut Dropout::off())?.argmax(1)?;
    Ok((guesses.eq(&batch.levels)?.to_dtype(DType::F32)?.sum_all()?, batch.sentences.len()))
}
