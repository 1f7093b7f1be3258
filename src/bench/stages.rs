//! The stages from one frame to its caption, and the answers after it.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{Times, timed};
use crate::api::answer::Reason;
use crate::api::config::Config;
use crate::api::detail::Detail;
use crate::api::intent::Prompt;
use crate::api::statement::Statement;
use crate::belief::{CaptionRules, Detect, Still, Verifier};
use crate::capture::{Frame, Picture, Ring, Timestamp};
use crate::daemon::models::LoadedModels;
use crate::daemon::queue::JobQueue;
use crate::daemon::work::Interpreter;
use crate::daemon::worker::Worker;
use crate::engine::{CaptionRequest, Detector, Encoder, Engine};
use crate::language::{Languages, Pack};
use crate::models::on_demand::Patience;
use crate::narrator::{JobId, Priority, Update, Work};
use crate::nn::{Clip, Yield};
use crate::skills::describe::Caption;
use crate::skills::refine::Continuation;
use crate::skills::{AnyJob, Job, Observation, World};
use crate::sys::text;
use docent_kernel::threads::compute;

const LOOK: JobId = 0;
const ANSWER: JobId = 1;

/// Encodes the present view, and no more.
#[derive(Clone, Serialize, Deserialize)]
struct Look {}

#[derive(Serialize)]
pub struct Stage {
    pub stage: String,
    #[serde(flatten)]
    pub times: Times,
    /// What was said, by a stage that says something.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

/// Each stage's timings so far.
#[derive(Default)]
pub struct Stages(Vec<(String, Vec<Duration>, Option<String>)>);

impl Stages {
    pub fn finish(self) -> impl Iterator<Item = Stage> {
        self.0.into_iter().map(|(stage, times, text)| Stage {
            stage,
            times: Times::of(times),
            text,
        })
    }

    pub fn time<R>(&mut self, stage: &str, work: impl FnOnce() -> Result<R>) -> Result<R> {
        let (result, time) = timed(work)?;
        self.add(stage, time, None);
        Ok(result)
    }

    pub(super) fn add(&mut self, stage: &str, time: Duration, text: Option<String>) {
        match self.0.iter_mut().find(|(name, ..)| name == stage) {
            Some((_, times, _)) => times.push(time),
            None => self.0.push((stage.into(), vec![time], text)),
        }
    }

    /// A first run, which is not counted, brings the weights and buffers into memory.
    pub fn of_encoder(
        &mut self,
        encoder: &dyn Encoder,
        picture: &Picture,
        runs: usize,
    ) -> Result<()> {
        let encode = || encoder.features(&[picture], &mut || Ok(()));
        encode()?;
        (0..runs).try_for_each(|_| self.time("encode", encode).map(drop))
    }

    /// Returns the caption, and the time of one encoding.
    pub fn of_engine(
        &mut self,
        (engine, config): (&Engine, &Config),
        picture: &Picture,
        runs: usize,
    ) -> Result<(String, Duration)> {
        let (rules, verifier) = (&CaptionRules::new(config), &Verifier::load(config)?);
        let detector = engine.has_vlm.then(|| Detector::load(config)).transpose()?;
        let detect: Detect = &|picture, resolution, yield_now| {
            detector
                .as_ref()
                .map(|one| one.detect(picture, resolution, None, yield_now))
                .transpose()
        };
        // Each run has a picture of its own, so that no detection is remembered.
        let evidence =
            || Still { verifier, scene: None, detector: Some((detect, Arc::new(picture.clone()))) };
        let mut last = Self::default().once(engine, rules, evidence(), picture)?;
        for _ in 0..runs {
            last = self.once(engine, rules, evidence(), picture)?;
        }
        Ok(last)
    }

    fn once(
        &mut self,
        engine: &Engine,
        rules: &CaptionRules,
        mut evidence: Still,
        picture: &Picture,
    ) -> Result<(String, Duration)> {
        let (features, encode) = timed(|| engine.encoder.features(&[picture], &mut || Ok(())))?;
        let (scene, read) = timed(|| engine.scene(Clip::evenly(features)?, &mut || Ok(())))?;
        let (caption, write) = timed(|| {
            let request = CaptionRequest::plain(Detail::Medium);
            Ok(rules
                .write(&*scene, request, &mut evidence, &mut || Ok(()))?
                .unwrap_or_default()
                .text)
        })?;
        self.add("encode", encode, None);
        self.add("scene", read, None);
        self.add("caption", write, Some(caption.clone()));
        self.add("frame to caption", encode + read + write, None);
        Ok((caption, encode))
    }

    /// Answers from the thread of `docent run`: first while it is idle, and then part of the way through an encoding.
    fn of_answers(
        &mut self,
        config: &Config,
        picture: &Picture,
        (caption, encode): (String, Duration),
        runs: usize,
    ) -> Result<()> {
        let ring = Ring::new(config.window, 1);
        let mut worker = Worker::new(
            JobQueue::start(),
            Interpreter::new(config, &Languages::default(), Patience::Wait),
            ring.clone(),
        );
        worker.models = Some(Arc::new(LoadedModels::load(config, Patience::Wait, None)?));
        let look = |worker: &mut Worker| {
            ring.clear();
            ring.push(Frame::new(picture.clone(), Timestamp::now(), None));
            worker.start(LOOK, Priority::Chore, Work::Job(Box::new(Look {}), None));
        };
        let mut seen = None;
        look(&mut worker);
        for (is_encoding, suffix) in [(false, ""), (true, " while encoding")] {
            for run in 0..runs {
                for (name, question) in questions(&caption)? {
                    let scene = seen.take().map_or_else(|| wait_for_scene(&worker), Ok)?;
                    ask(&mut worker, &scene, at_level(Detail::Medium), &mut seen)?;
                    look(&mut worker);
                    if is_encoding {
                        std::thread::sleep(encode.mul_f64((run as f64 + 0.5) / runs as f64));
                    } else {
                        seen = Some(wait_for_scene(&worker)?);
                    }
                    let (reply, time) = timed(|| ask(&mut worker, &scene, question, &mut seen))?;
                    self.add(&format!("{name}{suffix}"), time, Some(reply));
                }
            }
        }
        Ok(())
    }
}

/// Every stage, for a picture of the size that `picture` is given.
pub fn all(
    config: &Config,
    picture: impl FnOnce(u32) -> Result<Picture> + Send,
    runs: usize,
) -> Result<Stages> {
    let mut stages = Stages::default();
    let (picture, last) = compute(|| -> Result<_> {
        let engine = stages.time("load", || Engine::load(config))?;
        let picture = picture(engine.encoder.side())?;
        let last = stages.of_engine((&engine, config), &picture, runs)?;
        Ok((picture, last))
    })?;
    stages.of_answers(config, &picture, last, runs)?;
    Ok(stages)
}

/// The stages up to a caption, and then the writing of a first draft alone.
pub fn of_caption(
    config: &Config,
    picture: impl FnOnce(u32) -> Result<Picture>,
    runs: usize,
) -> Result<Stages> {
    let (mut stages, engine, rules) =
        (Stages::default(), Engine::load(config)?, CaptionRules::new(config));
    let picture = picture(engine.encoder.side())?;
    stages.of_engine((&engine, config), &picture, runs)?;
    let features = engine.encoder.features(&[&picture], &mut || Ok(()))?;
    let scene = engine.scene(Clip::evenly(features)?, &mut || Ok(()))?;
    for _ in 0..runs {
        let (draft, time) =
            timed(|| rules.draft(&*scene, CaptionRequest::plain(Detail::Medium), &mut || Ok(())))?;
        stages.add("writing", time, Some(draft));
    }
    Ok(stages)
}

/// The prompt is the start of the caption, so that it is in view and is answered in full.
fn questions(caption: &str) -> Result<[(&'static str, Box<dyn AnyJob>); 3]> {
    let prompt = Prompt::new(text::words(caption).into_iter().take(2).collect())
        .context("the caption is empty")?;
    let continuation =
        Continuation { prompt, caption: Some(caption.into()), detail: Detail::Medium };
    Ok([
        ("more", at_level(Detail::High)),
        ("less", at_level(Detail::Low)),
        ("prompt", Box::new(continuation)),
    ])
}

fn at_level(detail: Detail) -> Box<dyn AnyJob> {
    Box::new(Caption { detail, is_rewording: true })
}

/// A look that ends meanwhile leaves its scene in `seen`.
fn ask(
    worker: &mut Worker,
    scene: &Observation,
    job: Box<dyn AnyJob>,
    seen: &mut Option<Observation>,
) -> Result<String> {
    worker.start(ANSWER, Priority::Answer, Work::Job(job, Some(scene.clone())));
    loop {
        match worker.reports.recv()? {
            (.., Some(fault)) => return Err(fault),
            (_, Update::Looked(observation), _) => *seen = Some(observation),
            (ANSWER, Update::Finished(finished, _), _) => {
                return Ok(Pack::english().text(finished.tell().context("the job failed")?.message));
            }
            _ => {}
        }
    }
}

fn wait_for_scene(worker: &Worker) -> Result<Observation> {
    loop {
        match worker.reports.recv()? {
            (.., Some(fault)) => return Err(fault),
            (_, Update::Looked(observation), _) => return Ok(observation),
            _ => {}
        }
    }
}

impl Job for Look {
    type Result = ();
    const KIND: &'static str = "encode";

    fn run(&self, world: &mut World, yield_now: Yield) -> Result<()> {
        world.look(yield_now)?.map(drop).context("the picture is blank")
    }

    fn tell(&self, (): ()) -> Statement {
        Statement::cannot_tell(Reason::Unsure)
    }
}
