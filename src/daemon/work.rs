//! Doing one piece of the narrator's work, on the thread that calls it.

use anyhow::{Context, Error};

use super::models::LoadedModels;
use crate::api::config::Config;
use crate::language::Pack;
use crate::language::understanding::{SentenceModel, Understander};
use crate::models::on_demand::{Downloading, OnDemand, Patience};
use crate::narrator::{Misunderstanding, Update, Work};
use crate::nn::Yield;
use crate::skills::{Failure, Observation, View, World};

/// The sentence model. It is apart from the other models, so that a call for help is understood while they load.
#[derive(Clone)]
pub struct Interpreter {
    model: OnDemand<SentenceModel>,
    patience: Patience,
}

impl Interpreter {
    pub fn new(config: &Config, patience: Patience) -> Self {
        let load = |config: &Config| SentenceModel::load(config, Pack::english());
        let model = OnDemand::new(Pack::english().sentence_model, config, load);
        if patience == Patience::GoOn {
            model.fetch_in_background();
        }
        Self { model, patience }
    }
}

/// Its last update, and the error behind that if it is a `Failure::Fault`.
pub fn perform(
    work: Work,
    (interpreter, models): (&Interpreter, Option<&LoadedModels>),
    view: &dyn View,
    hand_over: &mut dyn FnMut(Observation),
    yield_now: Yield,
) -> (Update, Option<Error>) {
    let mut fault = None;
    let mut failure_of = |error: Error| match error.is::<Downloading>() {
        true => Failure::Downloading,
        false => {
            fault = Some(error);
            Failure::Fault
        }
    };
    let update = match work {
        Work::Understand { command, previous } => {
            let understand = |model| {
                Understander { pack: Pack::english(), model }
                    .understand(&command, previous.as_ref())
            };
            let model = interpreter.model.get(interpreter.patience, yield_now);
            Update::Understood(match model.and_then(|model| model.map(understand).transpose()) {
                Ok(intents) => intents.ok_or(Misunderstanding::NoModel),
                Err(error) => Err(Misunderstanding::Failed(failure_of(error))),
            })
        }
        Work::Job(job, observation) => {
            let run = |models: &LoadedModels| {
                let mut world = World::new(models, view, observation, hand_over);
                Ok(Update::Finished(job.run(&mut world, yield_now)?, world.into_inputs()))
            };
            let finished = models.context("the models have not loaded").and_then(run);
            finished.unwrap_or_else(|error| {
                Update::Finished(job.failed(failure_of(error)), Default::default())
            })
        }
    };
    (update, fault)
}
