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
use crate::engine::things::{self, Detector, Draft, Evidence, Quantity};
use crate::engine::{Engine, SharedScene, open, reading};
use crate::language::wording::Wording;
use crate::language::{self, Interpreter};
use crate::models::catalogue::ModelName;
use crate::models::on_demand::OnDemand;
use crate::narrator::{Job, JobResult, Observation};
use crate::nn::Yield;
use crate::venue::Venue;

/// The models that jobs use.
pub struct Skills {
    pub engine: Engine,
    pub venue: Option<Venue>,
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
        self.detector.is_present()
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
            Job::Narrate { scene, detail } => {
                JobResult::Drafted(context.narrate(&scene, detail, yield_now)?)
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
            Job::Recognise => {
                JobResult::Recognised(match self.venue.as_ref().zip(view.newest()?) {
                    Some((venue, picture)) => venue.recognise(&picture, yield_now)?,
                    None => Vec::new(),
                })
            }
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
        let quantity = match question {
            Question::Refine { prompt, .. } => things::check_quantity(prompt, self, yield_now)?,
            Question::Caption(_) => Quantity::Holds,
        };
        if let Quantity::Settled(reply) = quantity {
            return Ok(reply);
        }
        Ok(match (scene.ask(question, yield_now)?, question) {
            (Reply::NotSeen(claim), Question::Refine { prompt, .. }) => {
                things::second_opinion(prompt, claim, self, yield_now)?
            }
            (Reply::Sentence { text, unsure }, _) => {
                Reply::Sentence { text, unsure: unsure || matches!(quantity, Quantity::Doubtful) }
            }
            (other, _) => other,
        })
    }

    fn narrate(&mut self, scene: &SharedScene, detail: Detail, yield_now: Yield) -> Result<Draft> {
        let reply = scene.ask(&Question::Caption(detail), yield_now)?;
        let text = reply.into_sentence().context("the engine gave no caption")?;
        match scene.dialogue() {
            Some(dialogue) => things::for_narration(text, (dialogue, detail), self, yield_now),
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
