//! Training ViCap with full supervision.

use anyhow::{Result, ensure};
use candle_core::DType;
use fastrand::Rng;

use super::batches::{Batch, Draw, validate};
use super::corpus::Example;
use super::fit::Stage;
use super::parameters::Parameters;
use super::{Corpus, Recipe, Schedule, Workspace, scvc};
use crate::detail::Detail;
use crate::engine::scvc::Header;
use crate::engine::search::Search;
use crate::engine::weights::{NetworkKind, Weights};
use crate::nn::{Clip, Clips, Dropout, Sentences, Vicap, feature_statistics};

/// The layers that only the loss reads are named with this, and are not saved.
const HEADS: &str = "heads";
const CLIPS_CAPTIONED_AT_ONCE: usize = 64;

/// One clip's initial caption at each level.
type Initial = Vec<Vec<u32>>;

pub fn train(corpus: &Corpus, recipe: Recipe, workspace: &Workspace) -> Result<Weights<Header>> {
    let (initial, validation_initial) = initial_captions(corpus, recipe, workspace)?;
    let (device, dimensions) = (&corpus.device, corpus.dimensions(recipe)?);
    let statistics = feature_statistics(corpus.train.iter().map(|example| &example.features))?;
    let parameters = Parameters::new(recipe.schedule.seed, statistics);
    let network = Vicap::load(dimensions, parameters.builder(DType::F32, device))?;
    let heads = network.load_heads(parameters.builder(DType::F32, device).pp(HEADS))?;
    let frozen = Vicap::load(dimensions, parameters.frozen().builder(DType::F32, device))?;

    let loss = |draws: &[Draw], rng: &mut Rng| {
        let Batch { clips, sentences, owners, levels } =
            Batch::new(draws, recipe.segments, Some(rng), device)?;
        let heard: Vec<_> =
            draws.iter().map(|draw| &initial[draw.index][rng.usize(..Detail::ALL.len())]).collect();
        let dropout = &mut Dropout::new(recipe.dropout, rng.fork());
        let context =
            network.context(&clips, &Sentences::new(&heard, device)?, &owners, &levels, dropout)?;
        Ok(network.loss(&heads, &context, (&clips, &owners), &sentences, dropout)?)
    };
    let caption_loss = |draws: &[Draw]| {
        let Batch { clips, sentences, owners, levels } =
            Batch::new(draws, recipe.segments, None, device)?;
        let heard: Vec<_> = draws
            .iter()
            .map(|draw| &validation_initial[draw.index][Detail::Medium as usize])
            .collect();
        let context = frozen.context(
            &clips,
            &Sentences::new(&heard, device)?,
            &owners,
            &levels,
            &mut Dropout::off(),
        )?;
        Ok((sentences.cross_entropy(&frozen.logits(&context, &sentences)?)?, sentences.len()))
    };
    let stage = Stage {
        name: "vicap",
        inputs: &corpus.inputs(recipe),
        schedule: recipe.schedule,
        examples: &corpus.train,
        workspace,
    };
    stage.fit(&parameters, loss, "caption loss", || validate(&corpus.validation, caption_loss))?;

    let mut tensors = parameters.tensors();
    tensors.retain(|name, _| !name.starts_with(HEADS));
    Ok(Weights { network: NetworkKind::Vicap, header: corpus.header(recipe)?, tensors })
}

/// Initial captions for the training and the validation examples.
///
/// A captioner is far better on its own training clips than it will be in use, so two small ones
/// each learn half of the clips and caption the other half.
fn initial_captions(
    corpus: &Corpus,
    recipe: Recipe,
    workspace: &Workspace,
) -> Result<(Vec<Initial>, Vec<Initial>)> {
    ensure!(corpus.train.len() >= 2, "ViCap needs at least two files to train on");
    let schedule = Schedule {
        steps: recipe.schedule.steps.div_ceil(2),
        learning_rate: 3.0 * recipe.schedule.learning_rate,
        ..recipe.schedule
    };
    let recipe = Recipe { width: recipe.width.min(128), schedule, ..recipe };
    let halves: [Vec<Example>; 2] =
        [0, 1].map(|half| corpus.train.iter().skip(half).step_by(2).cloned().collect());
    let train = |half: usize| {
        let name = format!("initial captioner {}", half + 1);
        let parameters = scvc::train_captioner(corpus, &halves[half], &name, recipe, workspace)?;
        scvc::load(corpus, &parameters.frozen(), recipe)
    };
    let captioners = [train(0)?, train(1)?];
    let search = Search { grammar: &corpus.grammar(), beams: 1, device: &corpus.device };
    let caption = |captioner, examples: &[Example]| -> Result<Vec<Initial>> {
        let mut captions = Vec::new();
        for examples in examples.chunks(CLIPS_CAPTIONED_AT_ONCE) {
            let clips: Result<Vec<_>, _> =
                examples.iter().map(|e| Clip::evenly(e.features.clone())).collect();
            let clips = Clips::new(&clips?, recipe.segments, &corpus.device)?;
            let written = scvc::caption_freely(captioner, &clips, &search)?;
            captions.extend(written.chunks(Detail::ALL.len()).map(<[_]>::to_vec));
        }
        Ok(captions)
    };
    let by_half = [caption(&captioners[1], &halves[0])?, caption(&captioners[0], &halves[1])?];
    let train = (0..corpus.train.len()).map(|index| by_half[index % 2][index / 2].clone());
    Ok((train.collect(), caption(&captioners[0], &corpus.validation)?))
}
