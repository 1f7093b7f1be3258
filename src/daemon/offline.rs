//! The narrator on whole files, with each job run at once and no threads: `docent caption`.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;

use super::skills::{SharedScene, Skills};
use crate::api::command::Command;
use crate::api::config::{Config, SpeechOutput};
use crate::api::detail::Detail;
use crate::api::event::{ErrorCode, Kind};
use crate::api::request::Request;
use crate::capture::{Footage, Frame, Ring, Window, read_footage};
use crate::narrator::{Input, Job, JobResult, JobUpdate, Narrator, Observation, Output};
use crate::nn::Clip;

pub struct FileSession {
    config: Config,
    skills: Skills,
    narrator: Narrator<SharedScene>,
}

/// A file, encoded.
struct OpenFile {
    observation: Observation<SharedScene>,
    /// Holds one of its frames, which stands for the view.
    ring: Ring,
    opened: Instant,
}

impl FileSession {
    pub fn load(mut config: Config) -> Result<Self> {
        config.speech.output = SpeechOutput::Off;
        Ok(Self { skills: Skills::load(&config)?, narrator: Narrator::new(&config, false), config })
    }

    /// The answers to `commands`, at each of `levels`. A bad file gives an error event; an `Err` is a
    /// fault of the engine's.
    pub fn answers(
        &mut self,
        path: &Path,
        levels: &[Detail],
        commands: &[Command],
    ) -> Result<Vec<Kind>> {
        let (opened, engine) = (Instant::now(), &self.skills.engine);
        let footage =
            match read_footage(path, engine.encoder.side(), self.config.window, engine.frames) {
                Ok(Footage::Frames(footage)) => footage,
                Ok(Footage::Blank(state)) => return Ok(vec![Kind::status(state)]),
                Err(error) => {
                    return Ok(vec![Kind::error(ErrorCode::BadInput, format!("{error:#}"))]);
                }
            };
        let clip = Clip::evenly(engine.encoder.features_of_all(&footage.pictures)?)?;
        let scene = engine.scene(clip, &mut || Ok(()))?;
        let middle = Arc::clone(&footage.pictures[footage.pictures.len() / 2]);
        let frame = Frame::new(Arc::unwrap_or_clone(middle), footage.taken, None);
        let ring = Ring::new(self.config.window, 1);
        ring.push(frame.clone());
        let encoded = scene.encoded();
        let mut observation = Observation::new(scene, encoded, &Window::of_one(frame.clone()));
        observation.frames = footage.frames;

        let (file, mut events) = (OpenFile { observation, ring, opened }, Vec::new());
        for &level in levels {
            self.narrator.open_file(&self.config, level);
            self.handle(Input::Frame(Arc::clone(&frame.thumbnail)), &file, &mut events)?;
            for command in commands {
                let request = Request::new(Ok(command.clone()), file.opened);
                self.handle(Input::Command(request), &file, &mut events)?;
            }
        }
        Ok(events)
    }

    /// Gives the narrator `input`, and then the results of all the jobs that follow from it.
    fn handle(
        &mut self,
        input: Input<SharedScene>,
        file: &OpenFile,
        events: &mut Vec<Kind>,
    ) -> Result<()> {
        let mut inputs = VecDeque::from([input]);
        while let Some(input) = inputs.pop_front() {
            for output in self.narrator.handle(input, Instant::now()) {
                match output {
                    Output::Event(event) => events.push(event.kind),
                    Output::Start { id, job, .. } => {
                        let update =
                            |result, is_final| Input::Job(JobUpdate { id, result, is_final });
                        let mut hand_over = |part| inputs.push_back(update(part, false));
                        let result = match job {
                            Job::Look => JobResult::Looked(Some(file.observation.clone())),
                            job => {
                                self.skills.run(job, &file.ring, &mut hand_over, &mut || Ok(()))?
                            }
                        };
                        inputs.push_back(update(result, true));
                    }
                    Output::Answer(..) | Output::Cancel(_) | Output::Speak(_) | Output::Listen => {}
                }
            }
        }
        Ok(())
    }
}
