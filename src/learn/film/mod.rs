//! Training the `vlm` engine's adapter. The pretrained weights stay as they are.

mod probes;
mod questions;
mod tables;
mod targets;

use anyhow::{Result, anyhow, ensure};
use candle_core::{DType, Tensor};
use fastrand::Rng;

use super::batches::{self, Sample, some_frames, validate};
use super::corpus::Example;
use super::dataset::{Item, Question, Split};
use super::fit::Stage;
use super::parameters::Parameters;
use super::{Schedule, Workspace, features};
use crate::api::config::Config;
use crate::api::detail::Detail;
use crate::engine::vlm::{Adapter, Base, Chat, USUAL_SIDE};
use crate::models::device;
use crate::nn::Film;
use crate::sys::files;
use docent_kernel::RowOp;
use probes::Probes;
pub use questions::{train_on_questions, usual_question_steps};
use tables::Tables;

/// The check's loss for a question, against the captions' for a token.
const CHECK_WEIGHT: f64 = 0.5;
/// With fewer files, a fresh adapter would only learn them by heart.
const FRESH_FILES: usize = 50;

/// The most files that a new adapter is calibrated on.
const MOST_CALIBRATED: usize = 200;

/// About three passes over the captions. Many more, and it says them whatever it sees.
pub fn usual_steps(items: &[Item]) -> usize {
    let training = items.iter().filter(|item| item.split == Split::Train);
    training.map(|item| item.captions.len()).sum::<usize>().max(40)
}

/// Prompts about the files of the validate split, on which a new adapter is calibrated.
pub fn questions(items: &[Item]) -> Vec<Question> {
    let held_out: Vec<&Item> = items.iter().filter(|item| item.split == Split::Validate).collect();
    let texts: Vec<&[String]> = held_out.iter().map(|item| item.captions.as_slice()).collect();
    let (Some(probes), mut rng) = (Probes::of(&texts), Rng::with_seed(0)) else {
        return Vec::new();
    };
    let of_file = |(at, item): (usize, &&Item)| {
        let path = item.path.clone();
        probes.sample(at, &mut rng).into_iter().map(move |(words, is_present)| {
            let answers = vec![if is_present { "present" } else { "absent" }.to_owned()];
            Question { path: path.clone(), words, answers, split: Split::Validate }
        })
    };
    held_out.iter().enumerate().take(MOST_CALIBRATED).flat_map(of_file).collect()
}

/// Unless it is `fresh`, training goes on from the adapter in force, so that a few captions can
/// change its manner. A level that has no captions is left as it was.
pub fn train(
    mut items: Vec<Item>,
    schedule: Schedule,
    fresh: bool,
    config: &Config,
    workspace: &Workspace,
) -> Result<Adapter> {
    items.retain(|item| item.split != Split::Test);
    let training = items.iter().filter(|item| item.split == Split::Train).count();
    ensure!(training > 0, "no file is in the training split");
    let too_few = || {
        anyhow!(
            "--fresh needs captions at every level, and {FRESH_FILES} files; leave it out to go on from the built-in adapter"
        )
    };
    ensure!(!fresh || training >= FRESH_FILES, too_few());
    let start = (!fresh).then(|| Adapter::load(config)).transpose()?;
    let device = device::open(config.device)?;
    let base = Base::open(config, &device)?;
    start.iter().try_for_each(|start| start.check(&base.id))?;
    let side = start.as_ref().map(|start| start.side(config));
    let side = side.or(config.vlm.side()).unwrap_or(USUAL_SIDE);
    let extracted = features::extract(
        items,
        &base.tower(side)?,
        config.vlm.frames,
        config.window,
        &workspace.cache,
    )?;
    let chat = Base::open_for_training(config, &device)?.chat()?;

    let (mut train, mut validation, mut texts) = (Vec::new(), Vec::new(), Vec::new());
    let mut inputs = start.as_ref().map(Adapter::checksum).unwrap_or_default();
    for one in &extracted {
        let captions = targets::of(&one.item, &chat)?;
        let example = Example { features: one.features.clone(), captions };
        if example.captions.is_empty() {
            continue;
        } else if one.item.split == Split::Train {
            inputs = files::sha256(format!("{inputs} {} {:?}", one.key, one.item.captions));
            texts.push(one.item.captions.as_slice());
            train.push(example);
        } else {
            validation.push(example);
        }
    }
    let counts = targets::report(&train, validation.len())?;
    let probes = Probes::of(&texts);
    ensure!(!fresh || (train.len() >= FRESH_FILES && !counts.contains(&0)), too_few());
    let start = start.map(|start| start.tensors).unwrap_or_default();
    let tables = Tables::new(&chat, start, counts.iter().map(|&count| count > 0))?;
    let parameters = Parameters::new(schedule.seed, []);
    tables.film(&parameters)?;

    let loss = |samples: &[Sample], rng: &mut Rng| {
        let film = tables.film(&parameters)?;
        let mut losses = Vec::new();
        for sample in samples {
            let frames = some_frames(sample.features, rng)?.features;
            let asked =
                probes.as_ref().map(|probes| probes.sample(sample.index, rng)).unwrap_or_default();
            losses.push(loss(&chat, &film, &frames, sample, &asked)?);
        }
        Ok(Tensor::stack(&losses, 0)?.mean_all()?)
    };
    let caption_loss = |samples: &[Sample]| {
        let film = tables.film(&parameters.frozen())?;
        let losses =
            samples.iter().map(|sample| self::loss(&chat, &film, sample.features, sample, &[]));
        Ok((Tensor::stack(&losses.collect::<Result<Vec<_>>>()?, 0)?.sum_all()?, samples.len()))
    };
    let stage = Stage { name: "film", inputs: &inputs, schedule, workspace };
    stage.fit(&parameters, batches::steps(&train, stage.schedule), loss, "caption loss", || {
        validate(&validation, caption_loss)
    })?;

    Ok(Adapter::of(base.id, side, tables.trained(&parameters)?))
}

/// The mean cross entropy of the draw's tokens, plus that of the answers to `asked`.
fn loss(
    chat: &Chat,
    film: &Film,
    frames: &Tensor,
    sample: &Sample,
    asked: &[(String, bool)],
) -> Result<Tensor> {
    let captions: Vec<(Detail, &[u32])> =
        sample.captions.iter().map(|caption| (caption.level, caption.words.as_slice())).collect();
    let (subjects, truths): (Vec<String>, Vec<bool>) = asked.iter().cloned().unzip();
    let prefix = chat.prefill(frames, &mut || Ok(()))?;
    let (logits, odds) = chat.answer(&prefix, film, &captions, &subjects)?;
    let mut total = Tensor::zeros((), DType::F32, &chat.device)?;
    if let Some(logits) = logits {
        let tokens = sample.captions.iter().flat_map(|caption| {
            let tokens = caption.words.iter().copied().chain([chat.closing]).enumerate();
            tokens.map(|(at, token)| (at >= caption.given).then_some(token))
        });
        let (rows, targets): (Vec<u32>, Vec<u32>) =
            (0..).zip(tokens).filter_map(|(row, token)| Some((row, token?))).unzip();
        let logits = logits.index_select(&Tensor::new(rows, &chat.device)?, 0)?;
        total = (total + surprise(chat, &logits, targets.into_iter())?)?;
    }
    if let Some(odds) = odds {
        total = (total + (check_loss(chat, odds, truths)? * CHECK_WEIGHT)?)?;
    }
    Ok(total)
}

/// The mean cross entropy of the presence check's `log_odds`.
fn check_loss(chat: &Chat, log_odds: Tensor, truths: Vec<bool>) -> Result<Tensor> {
    let logits = Tensor::stack(&[log_odds.zeros_like()?, log_odds], 1)?;
    surprise(chat, &logits, truths.into_iter().map(u32::from))
}

fn surprise(chat: &Chat, logits: &Tensor, targets: impl Iterator<Item = u32>) -> Result<Tensor> {
    let targets = Tensor::from_iter(targets, logits.device())?.unsqueeze(1)?;
    let shares = RowOp::Softmax.of(logits, chat.arithmetic)?;
    Ok((shares.gather(&targets, 1)? + 1e-30)?.log()?.mean_all()?.neg()?)
}
