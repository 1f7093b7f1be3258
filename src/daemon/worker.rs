//! The inference thread. Questions come before encoding, and are answered between its layers.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow};
use crossbeam_channel::{Receiver, Sender, bounded, select_biased};

use crate::capture::Ring;
use crate::config::Config;
use crate::engine::{Engine, Scene};
use crate::kernel::threads::compute;
use crate::narrator::Sight;
use crate::question::{Question, Reply};

pub type SharedScene = Arc<dyn Scene>;

pub enum Report {
    /// The engine is ready for frames with this short side.
    Loaded {
        side: u32,
        device: &'static str,
    },
    Looked(Option<Sight<SharedScene>>),
    Replied(Reply),
}

/// Each queue has room for all that the narrator can have under way, so nothing waits or is dropped.
pub struct Worker {
    /// Each asks for the newest window to be encoded.
    pub looks: Sender<()>,
    pub questions: Sender<(SharedScene, Question)>,
    /// An error is the last report.
    pub reports: Receiver<Result<Report>>,
}

impl Worker {
    pub fn start(config: Config, ring: Ring) -> Self {
        let (looks, look_queue) = bounded(1);
        let (questions, question_queue) = bounded(1);
        let (reporter, reports) = bounded(2);
        thread::spawn(move || {
            if let Err(error) =
                compute(|| work(&config, &ring, &look_queue, &question_queue, &reporter))
            {
                // If nobody is listening, the daemon is already ending.
                reporter.send(Err(error)).ok();
            }
        });
        Self { looks, questions, reports }
    }
}

fn work(
    config: &Config,
    ring: &Ring,
    looks: &Receiver<()>,
    questions: &Receiver<(SharedScene, Question)>,
    reporter: &Sender<Result<Report>>,
) -> Result<()> {
    let report = |report| reporter.send(Ok(report)).map_err(|_| anyhow!("the daemon has ended"));
    let answer =
        |(scene, question): (SharedScene, Question)| report(Report::Replied(scene.ask(&question)?));
    let budget = Duration::from_secs_f64(config.narration.budget_seconds);
    let mut engine = Engine::load(config)?;
    report(Report::Loaded { side: engine.encoder.side(), device: engine.device })?;
    loop {
        select_biased! {
            recv(questions) -> question => answer(question?)?,
            recv(looks) -> look => {
                look?;
                let Some(window) = ring.window() else {
                    report(Report::Looked(None))?;
                    continue;
                };
                let mut pause = || questions.try_iter().try_for_each(answer).map_err(candle_core::Error::msg);
                let scene = engine.look(&window, budget, &mut pause)?;
                let encoded = scene.encoded();
                log::debug!("looked at {encoded} of {} frames", window.frames().len());
                report(Report::Looked(Some(Sight::new(scene, encoded, &window))))?;
            }
        }
    }
}
