//! Training SCVC: its classifier, then the captioner, then both losses of equation 4 together.

use anyhow::Result;
use candle_core::{D, DType, Device, Tensor};
use candle_nn::loss::cross_entropy;
use candle_nn::ops::softmax;
use fastrand::Rng;

use super::batches::{self, Batch, Sample, validate};
use super::corpus::Example;
use super::fit::Stage;
use super::parameters::Parameters;
use super::{Corpus, Recipe, Schedule, Workspace, classifier};
use crate::api::detail::Detail;
use crate::engine::scvc::Header;
use crate::engine::search::Search;
use crate::models::weights::{NetworkKind, Weights};
use crate::nn::{Classifier, Clips, Dropout, Scvc, Sentences, feature_statistics};

/// Clips of each batch that are captioned freely, at every level, for the specificity loss.
const FREE_CLIPS: usize = 8;

/// `specificity_weight` is α of equation 4; at 0, or with no FiLM, the classifier is not needed.
pub fn train(
    corpus: &Corpus,
    recipe: Recipe,
    specificity_weight: f64,
    workspace: &Workspace,
) -> Result<Weights<Header>> {
    let parameters = train_captioner(corpus, &corpus.train, "scvc", recipe, workspace)?;
    if specificity_weight > 0.0 && recipe.design.film {
        let schedule = Schedule { steps: recipe.schedule.steps.div_ceil(3), ..recipe.schedule };
        let classifier = classifier::train(corpus, Recipe { schedule, ..recipe }, workspace)?;
        tune_specificity(corpus, &parameters, &classifier, recipe, specificity_weight, workspace)?;
    }
    Ok(Weights {
        network: NetworkKind::Scvc,
        header: corpus.header(recipe)?,
        tensors: parameters.tensors(),
    })
}

/// Trains on the caption loss alone.
pub(super) fn train_captioner(
    corpus: &Corpus,
    examples: &[Example],
    name: &str,
    recipe: Recipe,
    workspace: &Workspace,
) -> Result<Parameters> {
    let statistics = feature_statistics(examples.iter().map(|example| &example.features))?;
    let parameters = Parameters::new(recipe.schedule.seed, statistics);
    let network = load(corpus, &parameters, recipe)?;
    let frozen = load(corpus, &parameters.frozen(), recipe)?;
    let loss = |samples: &[Sample], rng: &mut Rng| {
        training_loss(&network, samples, recipe, rng, &corpus.device)
    };
    let stage =
        Stage { name, inputs: &corpus.inputs(recipe), schedule: recipe.schedule, workspace };
    stage.fit(
        &parameters,
        batches::steps(examples, stage.schedule),
        loss,
        "caption loss",
        || validation_loss(&frozen, corpus, recipe),
    )?;
    Ok(parameters)
}

/// Only FiLM learns here, so the levels part and the captioner keeps what it knows.
fn tune_specificity(
    corpus: &Corpus,
    parameters: &Parameters,
    classifier: &Classifier,
    recipe: Recipe,
    weight: f64,
    workspace: &Workspace,
) -> Result<()> {
    let inputs = format!("{} {weight}", corpus.inputs(recipe));
    let Schedule { steps, seed, .. } = recipe.schedule;
    let schedule = Schedule { steps: steps.div_ceil(20), seed: !seed, ..recipe.schedule };
    let device = &corpus.device;
    let parameters = parameters.only(Scvc::FILM);
    let network = load(corpus, &parameters, recipe)?;
    let frozen = load(corpus, &parameters.frozen(), recipe)?;
    let search = Search { grammar: &corpus.grammar(), beams: 1, margin: None, device };
    let loss = |samples: &[Sample], rng: &mut Rng| {
        let clips = Batch::new(
            &samples[..samples.len().min(FREE_CLIPS)],
            recipe.segments,
            Some(rng),
            device,
        )?
        .clips;
        let (owners, levels) = every_level(clips.len(), device)?;
        // Feeding the decoder its own captions repeats the free-running pass, with a gradient.
        let written = Sentences::new(&caption_freely(&frozen, &clips, &search)?, device)?;
        let memory = network.encode(&clips, &mut Dropout::off())?;
        let logits = network.forward(&memory, &owners, &levels, &written, &mut Dropout::off())?;
        let words = straight_through(&softmax(&logits, D::Minus1)?, &written.targets)?;
        let specificity = cross_entropy(&classifier.forward_soft(&words, &written)?, &levels)?;
        Ok((training_loss(&network, samples, recipe, rng, device)? + (specificity * weight)?)?)
    };
    let stage = Stage { name: "specificity", inputs: &inputs, schedule, workspace };
    stage.fit(
        &parameters,
        batches::steps(&corpus.train, stage.schedule),
        loss,
        "caption loss",
        || validation_loss(&frozen, corpus, recipe),
    )
}

pub(super) fn load(corpus: &Corpus, parameters: &Parameters, recipe: Recipe) -> Result<Scvc> {
    Ok(Scvc::load(corpus.dimensions(recipe)?, parameters.builder(DType::F32, &corpus.device))?)
}

/// Each clip's caption at each level, clip by clip.
pub(super) fn caption_freely(
    network: &Scvc,
    clips: &Clips,
    search: &Search,
) -> Result<Vec<Vec<u32>>> {
    let (owners, levels) = every_level(clips.len(), search.device)?;
    let memory = network.encode(clips, &mut Dropout::off())?;
    search.run(network.decoding(&memory, &owners, &levels)?, owners.elem_count(), &[])
}

/// The cross entropy of the batch's captions, summed over their words.
pub(super) fn caption_loss(network: &Scvc, batch: &Batch, dropout: &mut Dropout) -> Result<Tensor> {
    let memory = network.encode(&batch.clips, dropout)?;
    let logits =
        network.forward(&memory, &batch.owners, &batch.levels, &batch.sentences, dropout)?;
    Ok(batch.sentences.cross_entropy(&logits)?)
}

/// Has the value of the `chosen` words, one-hot, and the gradient of `probabilities`.
pub(super) fn straight_through(probabilities: &Tensor, chosen: &Tensor) -> Result<Tensor> {
    let ids = Tensor::arange(0, probabilities.dim(1)? as u32, chosen.device())?;
    let one_hot =
        chosen.unsqueeze(1)?.broadcast_eq(&ids.unsqueeze(0)?)?.to_dtype(probabilities.dtype())?;
    Ok(((one_hot - probabilities.detach())? + probabilities)?)
}

/// L_cap, for a caption.
fn training_loss(
    network: &Scvc,
    samples: &[Sample],
    recipe: Recipe,
    rng: &mut Rng,
    device: &Device,
) -> Result<Tensor> {
    let batch = Batch::new(samples, recipe.segments, Some(rng), device)?;
    let loss = caption_loss(network, &batch, &mut Dropout::new(recipe.dropout, rng.fork()))?;
    Ok((loss / batch.sentences.len() as f64)?)
}

fn validation_loss(network: &Scvc, corpus: &Corpus, recipe: Recipe) -> Result<Option<f32>> {
    validate(&corpus.validation, |samples| {
        let batch = Batch::new(samples, recipe.segments, None, &corpus.device)?;
        Ok((caption_loss(network, &batch, &mut Dropout::off())?, batch.sentences.len()))
    })
}

/// The owners and levels of one sentence for each clip at each level.
fn every_level(clips: usize, device: &Device) -> Result<(Tensor, Tensor)> {
    let levels = Detail::ALL.len() as u32;
    let sentences = 0..clips as u32 * levels;
    Ok((
        Tensor::from_iter(sentences.clone().map(|index| index / levels), device)?,
        Tensor::from_iter(sentences.map(|index| index % levels), device)?,
    ))
}
