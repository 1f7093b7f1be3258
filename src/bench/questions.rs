//! The time from each kind of question to its answer, for a view that has been captioned.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};

use super::stages::Stages;
use crate::api::config::{Config, SpeechOutput};
use crate::api::request::{Command, Request};
use crate::capture::{Frame, Picture, Ring, Timestamp};
use crate::daemon::models::LoadedModels;
use crate::daemon::offline::drive;
use crate::daemon::work::{Interpreter, perform};
use crate::language::Languages;
use crate::language::english::phrase;
use crate::models::on_demand::Patience;
use crate::narrator::{Input, Narrator};
use crate::skills::Observation;

/// `THING` is the first that the caption names.
const QUESTIONS: [(&str, &str); 4] = [
    ("open", "what colour is the THING"),
    ("where", "where is the THING"),
    ("count", "how many people are there"),
    ("read, first line", "what does the sign say"),
];

/// A first run, which is not counted, loads the models.
pub fn time(stages: &mut Stages, config: &Config, full_size: &Picture, runs: usize) -> Result<()> {
    let mut config = config.clone();
    (config.speech.output, config.memory.minutes) = (SpeechOutput::Off, 0.0);
    let (models, interpreter) = (
        LoadedModels::load(&config, Patience::Wait, None)?,
        Interpreter::new(&config, &Languages::default(), Patience::Wait),
    );
    let (small, ring) =
        (full_size.scaled(models.engine.encoder.side())?, Ring::new(config.window, 1));
    // Gives the answer and its time. Each is of a new frame, so that no detection is remembered.
    let ask = |narrator: &mut Narrator, words: &str| {
        let frame = Frame::new(small.clone(), Timestamp::now(), None);
        ring.clear();
        ring.offer_full_size(&frame, full_size.clone().into());
        ring.push(frame.clone());
        let (began, mut answer) = (Instant::now(), None);
        let request = Request::new(Command::Words(words.into()), began);
        let mut run = |work, hand_over: &mut dyn FnMut(Observation)| {
            perform(work, (&interpreter, Some(&models)), &ring, hand_over, &mut || Ok(()))
        };
        for input in [Input::Frame(Arc::clone(&frame.thumbnail)), Input::Command(request)] {
            drive(narrator, input, &mut run, &mut |event| {
                answer = Some(event.text);
                Ok(())
            })?;
        }
        anyhow::Ok((answer.context("the picture is blank")?, began.elapsed()))
    };
    for is_counted in (0..=runs).map(|run| run > 0) {
        let mut narrator = Narrator::new(&config, &Languages::default(), false);
        narrator.restore(true, None);
        let (caption, _) = ask(&mut narrator, "describe")?;
        let thing = phrase::first_named(&phrase::words(&caption))
            .map_or("wall".into(), |thing| thing.to_string());
        for (stage, question) in QUESTIONS {
            let (said, took) = ask(&mut narrator, &question.replace("THING", &thing))?;
            if is_counted {
                stages.add(stage, took, Some(said));
            }
        }
    }
    Ok(())
}
