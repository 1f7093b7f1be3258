//! Training the adapter's settings for the presence check and for answers, on questions whose answers are known.
//! Its settings for captions stay as they are.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use candle_core::{DType, Tensor};
use fastrand::Rng;

use super::tables::Tables;
use super::{check_loss, surprise};
use crate::api::config::Config;
use crate::engine::prompts;
use crate::engine::vlm::{Adapter, Base, Chat};
use crate::learn::dataset::{Item, Question, Split};
use crate::learn::fit::Stage;
use crate::learn::{Parameters, Schedule, Workspace, features};
use crate::models::device;
use crate::nn::Film;
use crate::sys::{files, text};

/// The most questions of one sample. They share one pass, whose memory grows with their number.
const QUESTIONS_PER_SAMPLE: usize = 18;

/// A picture with some of its questions.
struct Sample<'a> {
    features: &'a Tensor,
    questions: Vec<&'a Question>,
}

/// One pass over the questions.
pub fn usual_question_steps(questions: &[Question]) -> usize {
    by_file(questions).values().map(|asked| asked.len().div_ceil(QUESTIONS_PER_SAMPLE)).sum()
}

/// Goes on from the adapter in force.
pub fn train_on_questions(
    questions: &[Question],
    schedule: Schedule,
    config: &Config,
    workspace: &Workspace,
) -> Result<Adapter> {
    let (start, device) = (Adapter::load(config)?, device::open(config.device)?);
    let (base, side, by_file) =
        (Base::open(config, &device)?, start.side(config), by_file(questions));
    start.check(&base.id)?;
    let item =
        |path: &&Path| Item { path: path.to_path_buf(), split: Split::Train, captions: Vec::new() };
    let items = by_file.keys().map(item).collect();
    let extracted = features::extract(
        items,
        &base.tower(side)?,
        config.vlm.frames,
        config.window,
        &workspace.cache,
    )?;
    log::info!(
        "{} about {}",
        text::counted(questions.len(), "question"),
        text::counted(extracted.len(), "file")
    );

    let mut inputs = start.checksum();
    for one in &extracted {
        let asked = by_file[one.item.path.as_path()].iter().map(|one| (&one.words, &one.answers));
        inputs = files::sha256(format!("{inputs} {} {:?}", one.key, Vec::from_iter(asked)));
    }
    let mut rng = Rng::with_seed(schedule.seed);
    let epoch = || {
        let mut samples = Vec::new();
        for one in &extracted {
            let mut asked = by_file[one.item.path.as_path()].clone();
            rng.shuffle(&mut asked);
            let size = asked.len().div_ceil(asked.len().div_ceil(QUESTIONS_PER_SAMPLE));
            samples.extend(
                asked
                    .chunks(size)
                    .map(|part| Sample { features: &one.features, questions: part.into() }),
            );
        }
        rng.shuffle(&mut samples);
        samples
    };
    let mut samples = std::iter::repeat_with(epoch).flatten();
    let batches = std::iter::repeat_with(|| samples.by_ref().take(schedule.batch).collect());

    let chat = Base::open_for_training(config, &device)?.chat()?;
    let (tables, parameters) = (
        Tables::new(&chat, start.tensors, std::iter::empty())?,
        Parameters::new(schedule.seed, []),
    );
    tables.film(&parameters)?;
    let loss = |samples: &[Sample], _: &mut Rng| {
        let film = tables.film(&parameters)?;
        let losses = samples.iter().map(|sample| loss(&chat, &film, sample));
        Ok(Tensor::stack(&losses.collect::<Result<Vec<_>>>()?, 0)?.mean_all()?)
    };
    Stage { name: "questions", inputs: &inputs, schedule, workspace }.fit(
        &parameters,
        batches,
        loss,
        "",
        || Ok(None),
    )?;
    Ok(Adapter::of(base.id, side, tables.trained(&parameters)?))
}

fn by_file(questions: &[Question]) -> BTreeMap<&Path, Vec<&Question>> {
    let mut by_file = BTreeMap::<&Path, Vec<_>>::new();
    questions.iter().for_each(|question| by_file.entry(&question.path).or_default().push(question));
    by_file
}

/// The cross entropy of the checks, plus that of the tokens of each other question's first answer.
fn loss(chat: &Chat, film: &Film, sample: &Sample) -> Result<Tensor> {
    let (mut claims, mut truths, mut replies) = (Vec::new(), Vec::new(), Vec::new());
    for question in &sample.questions {
        let words = text::words(&question.words);
        if let Some(is_present) = question.is_present() {
            claims.push(words.join(" "));
            truths.push(is_present);
        } else {
            let answer = text::capitalised(question.answers[0].trim().trim_end_matches('.'));
            replies.push((prompts::brief_answer(&words), chat.encode(&format!(" {answer}."))?));
        }
    }
    let prefix = chat.prefill(sample.features, &mut || Ok(()))?;
    let mut total = Tensor::zeros((), DType::F32, &chat.device)?;
    if !claims.is_empty()
        && let (_, Some(log_odds)) = chat.answer(&prefix, film, &[], &claims)?
    {
        total = (total + check_loss(chat, log_odds, truths)?)?;
    }
    if !replies.is_empty() {
        let replies =
            Vec::from_iter(replies.iter().map(|(request, reply)| (&request[..], &reply[..])));
        let targets = replies.iter().flat_map(|(_, reply)| reply.iter().copied());
        total = (total + surprise(chat, &chat.reply_logits(&prefix, film, &replies)?, targets)?)?;
    }
    Ok(total)
}
