//! What each kind of job does.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::api::answer::{Detection, Reason};
use crate::api::command::Query;
use crate::api::config::Config;
use crate::api::detail::Detail;
use crate::capture::{Picture, Ring, Window};
use crate::engine::question::{Outcome, Question, Reply};
use crate::engine::things::{self, Detector, Draft, Evidence};
use crate::engine::{Engine, Scene, SharedScene, open, reading};
use crate::language::wording::Wording;
use crate::language::{self, Interpreter};
use crate::models::catalogue::ModelName;
use crate::models::on_demand::OnDemand;
use crate::narrator::{Job, JobResult, Observation};
use crate::nn::Yield;
use crate::venue::{Recognised, Venue};

/// The models that jobs use.
pub struct Skills {
    pub engine: Engine,
    pub venue: Option<Venue>,
    /// For replaying an event that was made before the detector had been fetched.
    pub is_detector_withheld: bool,
    interpreter: OnDemand<Interpreter>,
    detector: OnDemand<Detector>,
    wording: Wording,
    budget: Duration,
}

/// What jobs look at: a camera's ring, or a file. Each gives `None` if there are no frames.
pub trait View {
    fn observe(
        &self,
        engine: &Engine,
        budget: Duration,
        yield_now: Yield,
    ) -> Result<Option<Observation<SharedScene>>>;

    /// At full size, as is the next.
    fn newest(&self) -> Result<Option<Arc<Picture>>>;

    fn sharpest(&self) -> Result<Option<Arc<Picture>>>;
}

/// Takes a part of a job's result that is ready before the rest.
pub type HandOver<'a> = &'a mut dyn FnMut(JobResult<SharedScene>);

/// What one job knows of the view.
struct JobContext<'a> {
    skills: &'a Skills,
    /// What the detector is shown: the frame of a scene that is being asked about, or else the newest.
    picture: Option<Arc<Picture>>,
    view: &'a dyn View,
    scene: Option<SharedScene>,
    hand_over: HandOver<'a>,
}

impl Skills {
    pub fn load(config: &Config) -> Result<Self> {
        Ok(Self {
            venue: Venue::load(config)?,
            engine: Engine::load(config)?,
            is_detector_withheld: false,
            interpreter: OnDemand::new(ModelName::MiniLm, config, Interpreter::load),
            detector: OnDemand::new(ModelName::Detr, config, Detector::load),
            wording: Wording::new(&config.wording),
            budget: Duration::from_secs_f64(config.narration.budget_seconds),
        })
    }

    /// Narration uses the detector once it is there, and never waits for its download.
    pub fn prepare_to_narrate(&self) {
        if self.engine.has_dialogue {
            self.detector.fetch_in_background();
        }
    }

    /// Whether it can be used without a download.
    pub fn has_detector(&self) -> bool {
        !self.is_detector_withheld && self.detector.is_present()
    }

    /// The exhibits in the newest frame.
    pub fn recognise(&self, view: &dyn View, yield_now: Yield) -> Result<Vec<Recognised>> {
        let seen = self.venue.as_ref().zip(view.newest()?);
        seen.map_or(Ok(Vec::new()), |(venue, picture)| venue.recognise(&picture, yield_now))
    }

    pub fn run(
        &self,
        job: Job<SharedScene>,
        view: &dyn View,
        hand_over: HandOver,
        yield_now: Yield,
    ) -> Result<JobResult<SharedScene>> {
        let mut context = JobContext {
            skills: self,
            picture: None,
            view,
            scene: job.scene().cloned(),
            hand_over,
        };
        Ok(match job {
            Job::Look => JobResult::Looked(view.observe(&self.engine, self.budget, yield_now)?),
            Job::Ask { scene, question } => {
                JobResult::Replied(context.ask(&scene, &question, yield_now)?)
            }
            Job::Narrate { scene, detail, known } => {
                JobResult::Drafted(context.narrate(&scene, detail, &known, yield_now)?)
            }
            Job::Interpret { words, topic } => {
                JobResult::Interpreted(match self.interpreter.get(yield_now)? {
                    Some(interpreter) => interpreter.interpret(&words, topic.as_ref())?,
                    None => language::without_model(&words),
                })
            }
            Job::LookUp { question, command, exhibit } => {
                JobResult::Interpreted(match &self.venue {
                    Some(venue) => {
                        venue.look_up(&question, command, exhibit.as_ref(), yield_now)?
                    }
                    None => command,
                })
            }
            Job::Recognise => JobResult::Recognised(self.recognise(view, yield_now)?),
            Job::Query { query, .. } => JobResult::Answered(context.query(&query, yield_now)?),
            Job::Watch { subjects, .. } => {
                let sightings =
                    subjects.iter().map(|subject| things::sight(subject, &mut context, yield_now));
                JobResult::Watched(sightings.collect::<Result<_>>()?)
            }
        })
    }
}

impl JobContext<'_> {
    fn ask(&mut self, scene: &SharedScene, question: &Question, yield_now: Yield) -> Result<Reply> {
        self.picture = Some(Arc::clone(&scene.picture));
        match (question, scene.dialogue()) {
            (Question::Refine { prompt, detail, .. }, Some(dialogue)) => {
                things::refine(prompt, (dialogue, *detail), self, yield_now)
            }
            _ => scene.ask(question, yield_now),
        }
    }

    fn narrate(
        &mut self,
        scene: &SharedScene,
        detail: Detail,
        known: &[String],
        yield_now: Yield,
    ) -> Result<Draft> {
        let reply = self.ask(scene, &Question::Caption(detail), yield_now)?;
        let text = reply.into_sentence().context("the engine gave no caption")?;
        match scene.dialogue() {
            Some(dialogue) => {
                let wording = &self.skills.wording;
                things::for_narration(text, (dialogue, detail), (known, wording), self, yield_now)
            }
            None => Ok(Draft { text, ..Draft::default() }),
        }
    }

    fn query(&mut self, query: &Query, yield_now: Yield) -> Result<Outcome> {
        let Skills { engine, wording, .. } = self.skills;
        match query {
            Query::Open(_) | Query::Read if !engine.has_dialogue => Ok(Reason::Unsupported.into()),
            Query::Open(question) => {
                match self.scene(yield_now)?.as_ref().and_then(|scene| scene.dialogue()) {
                    Some(dialogue) => open::answer(dialogue, question, wording, yield_now),
                    None => Ok(Reason::Unsure.into()),
                }
            }
            Query::Read => match self.view.sharpest()? {
                Some(picture) => reading::read(
                    engine,
                    &picture,
                    &mut |text| (self.hand_over)(JobResult::Part(text)),
                    yield_now,
                ),
                None => Ok(Reason::Unsure.into()),
            },
            Query::Where(subject) => things::find(subject, self, yield_now),
            Query::Side(side) => things::on_side(*side, self, wording, yield_now),
            Query::Count { subject, subset } => {
                things::count(subject, subset.as_deref(), self, yield_now)
            }
        }
    }
}

impl Evidence for JobContext<'_> {
    fn has_detector(&self) -> bool {
        self.skills.has_detector()
    }

    fn detections(&mut self, yield_now: Yield) -> Result<Option<Vec<Detection>>> {
        if self.skills.is_detector_withheld {
            return Ok(None);
        }
        let Some(detector) = self.skills.detector.get(yield_now)? else { return Ok(None) };
        if self.picture.is_none() {
            self.picture = self.view.newest()?;
        }
        self.picture.as_ref().map(|picture| detector.detect(picture, yield_now)).transpose()
    }

    fn scene(&mut self, yield_now: Yield) -> Result<Option<SharedScene>> {
        let engine = &self.skills.engine;
        if self.scene.is_none() && engine.has_dialogue {
            let observation = self.view.observe(engine, Duration::ZERO, yield_now)?;
            self.scene = observation.as_ref().map(|observation| observation.scene.clone());
            (self.hand_over)(JobResult::Looked(observation));
        }
        Ok(self.scene.clone())
    }

    fn closer_look(&mut self, yield_now: Yield) -> Result<Option<Arc<dyn Scene>>> {
        let scene = self.scene(yield_now)?;
        scene.map_or(Ok(None), |scene| self.skills.engine.look_closer(&scene, yield_now))
    }
}

impl View for Ring {
    fn observe(
        &self,
        engine: &Engine,
        budget: Duration,
        yield_now: Yield,
    ) -> Result<Option<Observation<SharedScene>>> {
        let Some(window) = self.window().map(Window::ending_sharp) else { return Ok(None) };
        let scene = engine.look(&window, budget, yield_now)?;
        let encoded = scene.encoded();
        log::debug!("looked at {encoded} of {} frames", window.frames().len());
        Ok(Some(Observation::new(scene, encoded, &window)))
    }

    fn newest(&self) -> Result<Option<Arc<Picture>>> {
        Ok(self.newest_full_size())
    }

    fn sharpest(&self) -> Result<Option<Arc<Picture>>> {
        Ok(self.sharpest_full_size())
    }
}
