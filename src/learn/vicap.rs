//! Training ViCap, on whole captions or on their first two words alone.

use std::path::Path;

use anyhow::{Result, ensure};
use candle_core::{DType, Device, Tensor};
use fastrand::Rng;

use super::batches::{self, Batch, Sample, validate};
use super::corpus::Example;
use super::fit::Stage;
use super::parameters::Parameters;
use super::{Corpus, Recipe, Schedule, Workspace, scvc};
use crate::api::detail::Detail;
use crate::engine::scvc::{Header, WordGrammar};
use crate::engine::search::Search;
use crate::language::wording::Wording;
use crate::models::weights::{NetworkKind, Weights};
use crate::nn::{
    BOUNDARY, Clip, Clips, Decoding, Design, Dropout, Objective, Reconstruction, Scvc, Sentences,
    Supervision, Vicap, feature_statistics,
};
use crate::sys::files;

/// The layers that only the loss reads are named with this, and are not saved.
const HEADS: &str = "heads";
const CLIPS_CAPTIONED_AT_ONCE: usize = 64;
/// Prompts never teach the decoder to end, so in training it writes a typical caption's length.
const FREE_WORDS: usize = 9;

/// One clip's initial caption at each level.
type Initial = Vec<Vec<u32>>;

/// `captioner` is the folder of the one that writes the initial captions.
pub fn train(
    corpus: &Corpus,
    recipe: Recipe,
    objective: Objective,
    captioner: Option<&Path>,
    workspace: &Workspace,
) -> Result<Weights<Header>> {
    let (initial, validation_initial) = match captioner {
        Some(folder) => given_initial_captions(corpus, recipe, folder)?,
        None => initial_captions(corpus, recipe, workspace)?,
    };
    let (device, dimensions) = (&corpus.device, corpus.dimensions(recipe)?);
    let statistics = feature_statistics(corpus.train.iter().map(|example| &example.features))?;
    let parameters = Parameters::new(recipe.schedule.seed, statistics);
    let network = Vicap::load(dimensions, parameters.builder(DType::F32, device))?;
    let heads = network.load_heads(objective, parameters.builder(DType::F32, device).pp(HEADS))?;
    let frozen = Vicap::load(dimensions, parameters.frozen().builder(DType::F32, device))?;

    let loss = |samples: &[Sample], rng: &mut Rng| {
        let Batch { clips, mut sentences, owners, levels } =
            Batch::new(samples, recipe.segments, Some(rng), device)?;
        let heard: Vec<_> = samples
            .iter()
            .map(|sample| &initial[sample.index][rng.usize(..Detail::ALL.len())])
            .collect();
        let (heard, dropout) =
            (Sentences::new(&heard, device)?, &mut Dropout::new(recipe.dropout, rng.fork()));
        if objective.supervision == Supervision::Prompts {
            let captions = samples.iter().flat_map(|sample| &sample.captions);
            let mut prompts: Vec<Vec<u32>> = captions
                .map(|caption| {
                    caption
                        .words
                        .iter()
                        .copied()
                        .chain([BOUNDARY])
                        .take(Objective::PROMPT_WORDS)
                        .collect()
                })
                .collect();
            if objective.reconstruction != Reconstruction::None {
                // Feeding the decoder its own words repeats the free-running pass, with a gradient.
                let context =
                    frozen.context(&clips, &heard, &owners, &levels, &mut Dropout::off())?;
                go_on(frozen.decoding(context), &mut prompts, device)?;
            }
            sentences = Sentences::new(&prompts, device)?;
        }
        let context = network.context(&clips, &heard, &owners, &levels, dropout)?;
        Ok(network.loss(&heads, &context, (&clips, &owners), &sentences, dropout)?)
    };
    let caption_loss = |samples: &[Sample]| {
        let Batch { clips, sentences, owners, levels } =
            Batch::new(samples, recipe.segments, None, device)?;
        let heard: Vec<_> = samples
            .iter()
            .map(|sample| &validation_initial[sample.index][Detail::Medium as usize])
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
        inputs: &format!(
            "{} {objective:?} {}",
            corpus.inputs(recipe),
            files::sha256(format!("{initial:?}"))
        ),
        schedule: recipe.schedule,

        workspace,
    };
    stage.fit(
        &parameters,
        batches::steps(&corpus.train, stage.schedule),
        loss,
        "caption loss",
        || validate(&corpus.validation, caption_loss),
    )?;

    let mut tensors = parameters.tensors();
    tensors.retain(|name, _| !name.starts_with(HEADS));
    Ok(Weights { network: NetworkKind::Vicap, header: corpus.header(recipe)?, tensors })
}

/// Lengthens each sentence with the likeliest words.
fn go_on(mut decoding: impl Decoding, sentences: &mut [Vec<u32>], device: &Device) -> Result<()> {
    let mut last = vec![BOUNDARY; sentences.len()];
    for step in 0..FREE_WORDS {
        let likeliest =
            decoding.step(&Tensor::new(&last[..], device)?)?.argmax(1)?.to_vec1::<u32>()?;
        for ((sentence, last), word) in sentences.iter_mut().zip(&mut last).zip(likeliest) {
            sentence.extend((sentence.len() == step).then_some(word));
            *last = sentence[step];
        }
    }
    Ok(())
}

fn given_initial_captions(
    corpus: &Corpus,
    recipe: Recipe,
    folder: &Path,
) -> Result<(Vec<Initial>, Vec<Initial>)> {
    let weights =
        Weights::<Header>::read(&folder.join(NetworkKind::Scvc.file_name()), NetworkKind::Scvc)?;
    let (Header { backbone, dimensions, vocabulary }, own) =
        (&weights.header, corpus.header(recipe)?);
    ensure!(
        (backbone, dimensions.features) == (&own.backbone, own.dimensions.features),
        "the captioner in {} was trained on other features than these",
        folder.display()
    );
    let captioner = Scvc::load(*dimensions, weights.builder(&corpus.device))?;
    let grammar = WordGrammar::new(vocabulary.clone(), Wording::default());
    let search = Search { grammar: &grammar, beams: 1, margin: None, device: &corpus.device };
    let caption = |examples| -> Result<Vec<Initial>> {
        let translate = |ids: &Vec<u32>| {
            corpus
                .vocabulary
                .encode(&ids.iter().map(|&id| vocabulary.word(id).into()).collect::<Vec<_>>())
        };
        let written = caption_all(&captioner, dimensions.segments, examples, &search)?;
        Ok(written.iter().map(|levels| levels.iter().map(translate).collect()).collect())
    };
    Ok((caption(&corpus.train)?, caption(&corpus.validation)?))
}

fn caption_all(
    captioner: &Scvc,
    segments: usize,
    examples: &[Example],
    search: &Search,
) -> Result<Vec<Initial>> {
    let mut captions = Vec::new();
    for examples in examples.chunks(CLIPS_CAPTIONED_AT_ONCE) {
        let clips: Result<Vec<_>, _> =
            examples.iter().map(|example| Clip::evenly(example.features.clone())).collect();
        let written = scvc::caption_freely(
            captioner,
            &Clips::new(&clips?, segments, search.device)?,
            search,
        )?;
        captions.extend(written.chunks(Detail::ALL.len()).map(<[_]>::to_vec));
    }
    Ok(captions)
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
    let recipe = Recipe { width: recipe.width.min(128), design: Design::USUAL, schedule, ..recipe };
    let halves: [Vec<Example>; 2] =
        [0, 1].map(|half| corpus.train.iter().skip(half).step_by(2).cloned().collect());
    let train = |half: usize| {
        let name = format!("initial captioner {}", half + 1);
        let parameters = scvc::train_captioner(corpus, &halves[half], &name, recipe, workspace)?;
        scvc::load(corpus, &parameters.frozen(), recipe)
    };
    let captioners = [train(0)?, train(1)?];
    let search =
        Search { grammar: &corpus.grammar(), beams: 1, margin: None, device: &corpus.device };
    let caption = |captioner, examples| caption_all(captioner, recipe.segments, examples, &search);
    let by_half = [caption(&captioners[1], &halves[0])?, caption(&captioners[0], &halves[1])?];
    let train = (0..corpus.train.len()).map(|index| by_half[index % 2][index / 2].clone());
    Ok((train.collect(), caption(&captioners[0], &corpus.validation)?))
}
