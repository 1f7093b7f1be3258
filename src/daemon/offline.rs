//! The narrator on views that do not change, with each job run at once and no threads: `docent caption`,
//! `docent ask` and the library.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Error, Result};

use super::models::LoadedModels;
use super::still_view::StillView;
use super::work::{Interpreter, perform};
use crate::api::config::{Config, SpeechOutput, VenueConfig};
use crate::api::detail::Detail;
use crate::api::event::{ErrorCode, Event};
use crate::api::request::Request;
use crate::api::statement::Statement;
use crate::capture::{Footage, read_footage, read_full_size};
use crate::language::Languages;
use crate::models::on_demand::Patience;
use crate::narrator::{Input, Narrator, Output, Update, Work};
use crate::skills::{Observation, exhibit_statement};
use crate::venue::{Agreement, Recognised};

/// The frames of a video in which exhibits are looked for.
const EXHIBIT_FRAMES: usize = 8;

pub struct FileSession {
    config: Config,
    models: LoadedModels,
    interpreter: Interpreter,
    narrator: Narrator,
    lists_exhibits: bool,
}

impl FileSession {
    pub fn load(mut config: Config) -> Result<Self> {
        (config.speech.output, config.memory.minutes) = (SpeechOutput::Off, 0.0);
        let languages = Languages::load(&config)?;
        let (models, mut narrator) = (
            LoadedModels::load(&config, Patience::Wait, None)?,
            Narrator::new(&config, &languages, false),
        );
        narrator.handle(
            Input::Loaded { device: models.engine.device, help: models.help() },
            Instant::now(),
        );
        Ok(Self {
            models,
            interpreter: Interpreter::new(&config, &languages, Patience::Wait),
            narrator,
            config,
            lists_exhibits: false,
        })
    }

    /// All of a file's exhibits then come first, and no exhibit stands in place of its caption.
    pub fn listing_exhibits(mut self) -> Self {
        self.config.venue = VenueConfig::default();
        Self { lists_exhibits: true, ..self }
    }

    /// Gives `print` the events that `requests` cause, at each of `levels`. Returns the one event that
    /// stands for them all if the file is bad or blank. An `Err` is a fault of the engine's, or of `print`.
    pub fn answer(
        &mut self,
        path: &Path,
        levels: &[Detail],
        requests: &dyn Fn(Instant) -> Vec<Request>,
        print: &mut dyn FnMut(Event) -> Result<()>,
    ) -> Result<Option<Event>> {
        let (opened, engine) = (Instant::now(), &self.models.engine);
        let footage =
            match read_footage(path, engine.encoder.side(), self.config.window, engine.frames) {
                Ok(Footage::Frames(footage)) => footage,
                Ok(Footage::Blank(state)) => {
                    return Ok(Some(self.narrator.event(Statement::status(state))));
                }
                Err(error) => {
                    return Ok(Some(Event::error(ErrorCode::BadInput, format!("{error:#}"))));
                }
            };
        let file = StillView::of_file(path.to_owned(), footage);
        let exhibits = self.exhibits_in(path)?;
        for &level in levels {
            self.narrator.open_file(&self.config, level);
            for seen in &exhibits {
                let mut statement = exhibit_statement(seen, level);
                self.narrator.number(&mut statement);
                print(self.narrator.event(statement))?;
            }
            self.handle(Input::Frame(Arc::clone(&file.frame.thumbnail)), &file, print)?;
            for request in requests(opened) {
                self.handle(Input::Command(request), &file, print)?;
            }
        }
        Ok(None)
    }

    /// Each once, in the order in which they appear.
    fn exhibits_in(&self, path: &Path) -> Result<Vec<Recognised>> {
        let (mut found, mut agreement) = (Vec::<Recognised>::new(), Agreement::default());
        if let Some(venue) = self.models.venue.as_ref().filter(|_| self.lists_exhibits)
            && let Footage::Frames(footage) = read_full_size(path, EXHIBIT_FRAMES)?
        {
            for picture in &footage.pictures {
                let mut seen = agreement.confirmed(venue.recognise(picture, &mut || Ok(()))?);
                seen.retain(|new| found.iter().all(|known| known.exhibit.name != new.exhibit.name));
                found.extend(seen);
            }
        }
        Ok(found)
    }

    /// Gives the narrator `input`, and then the results of all the jobs that follow from it.
    pub fn handle(
        &mut self,
        input: Input,
        view: &StillView,
        print: &mut dyn FnMut(Event) -> Result<()>,
    ) -> Result<()> {
        let models = (&self.interpreter, Some(&self.models));
        let mut run = |work, hand_over: &mut dyn FnMut(Observation)| {
            perform(work, models, view, hand_over, &mut || Ok(()))
        };
        drive(&mut self.narrator, input, &mut run, print)
    }

    /// Forgets the last view, and turns to `view`.
    pub fn show(&mut self, view: &StillView) -> Result<()> {
        self.narrator.open_file(&self.config, self.config.detail.level(true));
        self.handle(Input::Frame(Arc::clone(&view.frame.thumbnail)), view, &mut |_| Ok(()))
    }

    pub fn set_level(&mut self, detail: Detail) {
        self.narrator.restore(true, Some(detail.into()));
    }

    /// The short side of the keyframes that its engine wants.
    pub fn side(&self) -> u32 {
        self.models.engine.encoder.side()
    }
}

/// Gives `narrator` the `input`, and then what `run` makes of each job that follows from it.
pub fn drive(
    narrator: &mut Narrator,
    input: Input,
    run: &mut impl FnMut(Work, &mut dyn FnMut(Observation)) -> (Update, Option<Error>),
    print: &mut dyn FnMut(Event) -> Result<()>,
) -> Result<()> {
    let mut inputs = VecDeque::from([input]);
    while let Some(input) = inputs.pop_front() {
        for output in narrator.handle(input, Instant::now()) {
            match output {
                Output::Event(event, _) => print(event)?,
                Output::Start { id, work, .. } => {
                    match run(work, &mut |observation| {
                        inputs.push_back(Input::Job(id, Update::Looked(observation)))
                    }) {
                        (update, None) => inputs.push_back(Input::Job(id, update)),
                        (_, Some(fault)) => return Err(fault),
                    }
                }
                Output::Answer(..) | Output::Cancel(_) | Output::Speak(_) | Output::Listen => {}
            }
        }
    }
    Ok(())
}
