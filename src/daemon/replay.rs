//! Making a recorded event again: the narrator is given the command that would ask for it, and a view of
//! the recorded frames.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};

use super::offline::drive;
use super::skills::{HandOver, Skills, View};
use super::still_view::StillView;
use crate::api::command::{Command, Prompt};
use crate::api::config::{Config, SpeechOutput, VenueConfig};
use crate::api::detail::Detail;
use crate::api::event::{Event, Kind};
use crate::api::request::Request;
use crate::api::task::Task;
use crate::capture::{Ring, evenly_spaced};
use crate::engine::question::{Question, Reply};
use crate::engine::{ClipPictures, SharedScene};
use crate::history::JobInputs;
use crate::link::wire;
use crate::narrator::{Input, Job, JobResult, Narrator};

/// `question` is the listener's own words, if there were any.
pub fn replay(task: &Task, question: &str, inputs: JobInputs, mut config: Config) -> Result<Kind> {
    config.speech.output = SpeechOutput::Off;
    match task {
        Task::Exhibit { .. } | Task::Fact { .. } => {
            drop(config.venue.dir().context("it came from a venue; set venue.dir")?);
        }
        // Or an exhibit that was missed then would stand in place of the caption.
        _ => config.venue = VenueConfig::default(),
    }
    let (mut skills, mut narrator) = (Skills::load(&config)?, Narrator::new(&config, false));
    skills.is_detector_withheld = inputs.lacked_detector;
    let (request, detail) = request_for(task, question)?;
    narrator.open_file(&config, detail.unwrap_or(config.detail.level(true)));
    let view = view_of(&inputs, &config, skills.engine.encoder.side())?;
    let empty = Ring::new(config.window, 1);

    let mut run = |job, hand_over: HandOver| {
        let view = view.as_ref().map_or(&empty as &dyn View, |view| view);
        let result = skills.run(as_recorded(job, task), view, hand_over, &mut || Ok(()))?;
        Ok(narrowed(result, task, &inputs))
    };
    let mut last = None;
    let mut keep = |event: Event| {
        last = Some(event.kind);
        Ok(())
    };
    let first = view.as_ref().map(|view| Input::Frame(Arc::clone(&view.frame.thumbnail)));
    for input in [Input::Loaded(skills.engine.device), first.unwrap_or(Input::CameraLost)] {
        drive(&mut narrator, input, &mut run, &mut |_| Ok(()))?;
    }
    drive(&mut narrator, Input::Command(request), &mut run, &mut keep)?;
    Ok(match (last.context("it gave no event")?, task) {
        // The watch was taken up, and nothing was spotted.
        (Kind::Status { .. }, Task::Watch { subject }) => {
            let prompt = crate::language::subject::indefinite(subject);
            let text = format!("I am not sure that I see {prompt}.");
            Kind::NotSeen { prompt, question: None, text, stale: false }
        }
        (kind, _) => kind,
    })
}

/// With the level at which it was served, if that matters.
fn request_for(task: &Task, question: &str) -> Result<(Request, Option<Detail>)> {
    let now = Instant::now();
    let (command, detail) = match task.clone() {
        Task::Narration { detail, .. }
        | Task::Caption { detail }
        | Task::Exhibit { detail, .. } => (Command::Describe, Some(detail)),
        Task::Prompt { prompt, detail, .. } => {
            let words = prompt.split(' ').map(str::to_owned).collect();
            (Command::Prompt(Prompt::exactly(words)?), Some(detail))
        }
        Task::Question { query } => (Command::Ask(query), None),
        Task::Watch { subject } => (Command::Watch(subject), None),
        Task::Fact { .. } => return Ok((wire::words(question, now), None)),
    };
    let request = Request { question: question.into(), ..Request::new(Ok(command), now) };
    Ok((request, detail))
}

/// Another model may want a frame that the recorded one did not read, so each kind stands in for the other.
/// `None` if there are no frames, as for a fact that was asked in the dark.
fn view_of(inputs: &JobInputs, config: &Config, side: u32) -> Result<Option<StillView>> {
    let ClipPictures { pictures, positions, len } = &inputs.keyframes;
    let full_size = [inputs.sharpest.as_ref(), inputs.newest.as_ref(), pictures.last()];
    let Some(full_size) = full_size.into_iter().flatten().next() else { return Ok(None) };
    let chosen = || evenly_spaced(pictures.len(), config.most_keyframes());
    let keyframes = match pictures.is_empty() {
        true => ClipPictures::evenly(vec![Arc::new(full_size.scaled(side)?)]),
        false => ClipPictures {
            pictures: chosen().map(|at| Arc::clone(&pictures[at])).collect(),
            positions: chosen().map(|at| positions[at]).collect(),
            len: *len,
        },
    };
    Ok(Some(StillView::in_memory(keyframes, Arc::clone(full_size))))
}

/// `describe` stands in for narration, which no command asks for, and a prompt refines the caption that was heard.
fn as_recorded(job: Job<SharedScene>, task: &Task) -> Job<SharedScene> {
    match (job, task) {
        (Job::Ask { scene, .. }, Task::Narration { detail, known, .. }) => {
            Job::Narrate { scene, detail: *detail, known: known.clone() }
        }
        (
            Job::Ask { scene, question: Question::Refine { prompt, detail, .. } },
            Task::Prompt { caption, .. },
        ) => {
            let question = Question::Refine { caption: caption.clone(), prompt, detail };
            Job::Ask { scene, question }
        }
        (job, _) => job,
    }
}

/// Applies what the narrator remembered from before these frames.
fn narrowed(
    result: JobResult<SharedScene>,
    task: &Task,
    inputs: &JobInputs,
) -> JobResult<SharedScene> {
    match (result, task) {
        (JobResult::Looked(Some(observation)), _) => {
            let banned: Vec<&str> = inputs.banned.iter().map(String::as_str).collect();
            observation.scene.dialogue().inspect(|dialogue| dialogue.ban(&banned));
            JobResult::Looked(Some(observation))
        }
        (JobResult::Drafted(draft), Task::Narration { unconfirmed, has_turned, .. }) => {
            JobResult::Replied(Reply::Sentence {
                text: draft.told(unconfirmed, *has_turned),
                unsure: false,
            })
        }
        (
            JobResult::Recognised(mut in_view),
            Task::Exhibit { exhibit, .. } | Task::Fact { exhibit: Some(exhibit) },
        ) => {
            in_view.sort_by_key(|seen| seen.exhibit.name != *exhibit);
            JobResult::Recognised(in_view)
        }
        (result, _) => result,
    }
}
