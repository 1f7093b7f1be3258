//! Doing one piece of the narrator's work, on the thread that calls it.

use std::sync::Arc;

use anyhow::{Context, Error, Result};

use super::models::LoadedModels;
use crate::api::config::Config;
use crate::api::intent::Intent;
use crate::api::request::Command;
use crate::engine::server::ServerFault;
use crate::language::understanding::{Embedder, SentenceModel, Understander};
use crate::language::{Identified, Language, Languages};
use crate::models::catalogue::ModelName;
use crate::models::on_demand::{Downloading, OnDemand, Patience};
use crate::narrator::{Misunderstanding, Update, Work};
use crate::nn::Yield;
use crate::skills::{Failure, Observation, View, World};

/// The sentence models. They are apart from the other models, so that a call for help is understood while those load.
#[derive(Clone)]
pub struct Interpreter {
    english: OnDemand<SentenceModel>,
    multilingual: OnDemand<Arc<Embedder>>,
    patience: Patience,
}

impl Interpreter {
    pub fn new(config: &Config, languages: &Languages, patience: Patience) -> Self {
        let (pack, name) = (languages.english(), ModelName::MultilingualMiniLm);
        let english = OnDemand::new(pack.sentence_model, config, move |config| {
            SentenceModel::load(config, &pack)
        });
        let multilingual =
            OnDemand::new(name, config, move |config| Embedder::shared(config, name));
        if patience == Patience::GoOn {
            english.fetch_in_background();
            if languages.have_classifiers() {
                multilingual.fetch_in_background();
            }
        }
        Self { english, multilingual, patience }
    }

    /// `None` if the model for that cannot be had.
    pub fn understand(
        &self,
        command: &Command,
        read_in: &Identified,
        previous: Option<&Intent>,
        yield_now: Yield,
    ) -> Result<Option<Vec<Intent>>> {
        let intents = match &read_in.language {
            Language::English(pack) => {
                // A follow-up borrows the last question's words, which in another language were never said.
                let previous = previous.filter(|previous| previous.original.is_none());
                let model = self.english.get(self.patience, yield_now)?;
                model.map(|model| Understander { pack, model }.understand(command, previous))
            }
            Language::Translated(pack) if pack.classifiers.is_none() => {
                Some(pack.understand(None, command, previous))
            }
            Language::Translated(pack) => {
                let embedder = self.multilingual.get(self.patience, yield_now)?;
                embedder.map(|embedder| pack.understand(Some(embedder), command, previous))
            }
        };
        Ok(intents.transpose()?.map(|intents| read_in.vetted(command, intents)))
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
        Work::Understand { command, read_in, previous } => Update::Understood(
            match interpreter.understand(&command, &read_in, previous.as_ref(), yield_now) {
                Ok(intents) => intents.ok_or(Misunderstanding::NoModel),
                Err(error) => Err(Misunderstanding::Failed(failure_of(error))),
            },
        ),
        Work::Consult(job, observation) => {
            let mut consult = || {
                let (models, server) = models
                    .and_then(|all| Some((all, all.server.as_ref()?)))
                    .context("there is no server")?;
                job.run(
                    &mut World::new(models, view, observation.clone(), hand_over)
                        .on_a_server(server)?,
                    yield_now,
                )
            };
            let opinion = consult();
            // A cancelled request is no fault of the server's.
            if let (Err(error), Ok(())) = (&opinion, yield_now()) {
                log::warn!("{error:#}; the local answer is given");
            }
            Update::Consulted(opinion.map_err(|error| ServerFault::of(&error)))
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
