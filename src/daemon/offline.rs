//! The narrator on whole files, with each job run at once and no threads: `docent caption` and `docent ask`.

use std::cell::OnceCell;
use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::skills::{Skills, View};
use crate::api::config::{Config, SpeechOutput, VenueConfig};
use crate::api::detail::Detail;
use crate::api::event::{ErrorCode, Event, Kind};
use crate::api::request::Request;
use crate::capture::{Footage, Frame, Frames, Picture, Window, read_footage, read_full_size};
use crate::engine::{Engine, SharedScene};
use crate::narrator::{Input, JobUpdate, Narrator, Observation, Output};
use crate::nn::{Clip, Yield};
use crate::venue::Recognised;

/// The frames of a video in which exhibits are looked for.
const EXHIBIT_FRAMES: usize = 8;

pub struct FileSession {
    config: Config,
    skills: Skills,
    narrator: Narrator<SharedScene>,
    lists_exhibits: bool,
}

/// A file, encoded and read at full size only if a job needs that.
struct OpenFile<'a> {
    path: &'a Path,
    footage: Frames,
    /// The middle one, which stands for the view.
    frame: Frame,
    observation: OnceCell<Observation<SharedScene>>,
    full_size: OnceCell<Option<Arc<Picture>>>,
}

impl FileSession {
    pub fn load(mut config: Config) -> Result<Self> {
        config.speech.output = SpeechOutput::Off;
        Ok(Self {
            skills: Skills::load(&config)?,
            narrator: Narrator::new(&config, false),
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
    ) -> Result<Option<Kind>> {
        let (opened, engine) = (Instant::now(), &self.skills.engine);
        let footage =
            match read_footage(path, engine.encoder.side(), self.config.window, engine.frames) {
                Ok(Footage::Frames(footage)) => footage,
                Ok(Footage::Blank(state)) => return Ok(Some(Kind::status(state))),
                Err(error) => {
                    return Ok(Some(Kind::error(ErrorCode::BadInput, format!("{error:#}"))));
                }
            };
        let middle = Picture::clone(&footage.pictures[footage.pictures.len() / 2]);
        let frame = Frame::new(middle, footage.taken, None);
        let file = OpenFile {
            path,
            footage,
            frame,
            observation: OnceCell::new(),
            full_size: OnceCell::new(),
        };
        let exhibits = self.exhibits_in(path)?;
        for &level in levels {
            self.narrator.open_file(&self.config, level);
            for seen in &exhibits {
                print(Kind::Exhibit(self.narrator.exhibit_event(seen, level)).into())?;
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
        let mut found = Vec::<Recognised>::new();
        if let Some(venue) = self.skills.venue.as_ref().filter(|_| self.lists_exhibits)
            && let Footage::Frames(footage) = read_full_size(path, EXHIBIT_FRAMES)?
        {
            for picture in &footage.pictures {
                let mut seen = venue.recognise(picture, &mut || Ok(()))?;
                seen.retain(|new| found.iter().all(|known| known.exhibit.name != new.exhibit.name));
                found.extend(seen);
            }
        }
        Ok(found)
    }

    /// Gives the narrator `input`, and then the results of all the jobs that follow from it.
    fn handle(
        &mut self,
        input: Input<SharedScene>,
        file: &OpenFile,
        print: &mut dyn FnMut(Event) -> Result<()>,
    ) -> Result<()> {
        let mut inputs = VecDeque::from([input]);
        while let Some(input) = inputs.pop_front() {
            for output in self.narrator.handle(input, Instant::now()) {
                match output {
                    Output::Event(event) => print(event)?,
                    Output::Start { id, job, .. } => {
                        let update =
                            |result, is_final| Input::Job(JobUpdate { id, result, is_final });
                        let mut hand_over = |part| inputs.push_back(update(part, false));
                        let result = self.skills.run(job, file, &mut hand_over, &mut || Ok(()))?;
                        inputs.push_back(update(result, true));
                    }
                    Output::Answer(..) | Output::Cancel(_) | Output::Speak(_) | Output::Listen => {}
                }
            }
        }
        Ok(())
    }
}

impl View for OpenFile<'_> {
    fn observe(
        &self,
        engine: &Engine,
        _: Duration,
        yield_now: Yield,
    ) -> Result<Option<Observation<SharedScene>>> {
        if self.observation.get().is_none() {
            let clip = Clip::evenly(engine.encoder.features_of_all(&self.footage.pictures)?)?;
            let scene = engine.scene(clip, yield_now)?;
            let encoded = scene.encoded();
            let mut observation =
                Observation::new(scene, encoded, &Window::of_one(self.frame.clone()));
            observation.frames = self.footage.frames;
            self.observation.get_or_init(|| observation);
        }
        Ok(self.observation.get().cloned())
    }

    fn newest(&self) -> Result<Option<Arc<Picture>>> {
        if self.full_size.get().is_none() {
            let picture = match read_full_size(self.path, 1)? {
                Footage::Frames(mut footage) => footage.pictures.pop(),
                Footage::Blank(_) => None,
            };
            self.full_size.get_or_init(|| picture);
        }
        Ok(self.full_size.get().cloned().flatten())
    }

    fn sharpest(&self) -> Result<Option<Arc<Picture>>> {
        self.newest()
    }
}
