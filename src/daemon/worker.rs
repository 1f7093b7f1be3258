//! The inference thread. Answers come first, then speech recognition, then narration and encoding,
//! and each gives way to those before it between its layers or its words.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use crossbeam_channel::{Receiver, Sender, bounded, select_biased};

use crate::capture::Ring;
use crate::config::Config;
use crate::engine::{Engine, Scene};
use crate::heartbeat::{self, Heart};
use crate::kernel::threads::compute;
use crate::narrator::Sight;
use crate::question::{Question, Reply};
use crate::voice::{Job, Recogniser, Transcript};

pub type SharedScene = Arc<dyn Scene>;

pub struct Asked {
    pub scene: SharedScene,
    pub question: Question,
    /// Whether someone is waiting for it.
    pub is_answer: bool,
}

/// It is replied to with the time that it took.
type Recognition = (Arc<Recogniser>, Job, Sender<Result<(Transcript, Duration)>>);

pub enum Report {
    /// The engine is ready for frames with this short side.
    Loaded {
        side: u32,
        device: &'static str,
    },
    Looked(Option<Sight<SharedScene>>),
    Replied(Reply),
}

/// Each queue has room for all that can be under way, so nothing waits or is dropped.
pub struct Worker {
    /// Each asks for the newest window to be encoded.
    pub looks: Sender<()>,
    pub questions: Sender<Asked>,
    recognitions: (Sender<Recognition>, Receiver<Recognition>),
    /// An error is the last report.
    pub reports: Receiver<Result<Report>>,
}

struct Queues {
    looks: Receiver<()>,
    questions: Receiver<Asked>,
    recognitions: Receiver<Recognition>,
    reporter: Sender<Result<Report>>,
    heart: Heart,
}

impl Worker {
    pub fn start(config: Config, ring: Ring) -> Self {
        Self::start_with(config, ring, bounded(1))
    }

    /// Another, which the listening thread can go on with once this one has been dropped.
    pub fn successor(&self, config: Config, ring: Ring) -> Self {
        Self::start_with(config, ring, self.recognitions.clone())
    }

    fn start_with(
        config: Config,
        ring: Ring,
        recognitions: (Sender<Recognition>, Receiver<Recognition>),
    ) -> Self {
        let (looks, look_queue) = bounded(1);
        let (questions, question_queue) = bounded(1);
        let (reporter, reports) = bounded(2);
        let recognition_queue = recognitions.1.clone();
        heartbeat::spawn("inference", move |heart| {
            let queues = Queues {
                looks: look_queue,
                questions: question_queue,
                recognitions: recognition_queue,
                reporter,
                heart,
            };
            if let Err(error) = queues.work(&config, &ring) {
                // If nobody is listening, the daemon is already ending.
                queues.reporter.send(Err(error)).ok();
            }
        });
        Self { looks, questions, recognitions, reports }
    }

    /// For the listening thread, which waits for each result.
    pub fn recognising(
        &self,
    ) -> impl FnMut(&Arc<Recogniser>, Job) -> Result<(Transcript, Duration)> + use<> {
        let recognitions = self.recognitions.0.clone();
        move |recogniser, job| {
            let (replier, reply) = bounded(1);
            recognitions.send((Arc::clone(recogniser), job, replier)).ok();
            reply.recv().map_err(|_| anyhow!("the inference thread has ended"))?
        }
    }
}

impl Queues {
    fn work(&self, config: &Config, ring: &Ring) -> Result<()> {
        let budget = Duration::from_secs_f64(config.narration.budget_seconds);
        let mut engine = self.heart.loading(|| Engine::load(config))?;
        self.report(Report::Loaded { side: engine.encoder.side(), device: engine.device })?;
        loop {
            self.heart.beat();
            select_biased! {
                recv(self.questions) -> asked => compute(|| self.answer(asked?))?,
                recv(self.recognitions) -> recognition => compute(|| recognition.map(|one| self.recognise(one, true)))?,
                recv(self.looks) -> look => compute(|| look.map(|()| self.look(&mut engine, ring, budget)))??,
                default(heartbeat::PERIOD) => {}
            }
        }
    }

    fn look(&self, engine: &mut Engine, ring: &Ring, budget: Duration) -> Result<()> {
        let Some(window) = ring.window() else { return self.report(Report::Looked(None)) };
        let scene = engine.look(&window, budget, &mut || {
            self.heart.beat();
            self.answer_any()?;
            self.recognitions.try_iter().for_each(|one| self.recognise(one, true));
            Ok(())
        })?;
        let encoded = scene.encoded();
        log::debug!("looked at {encoded} of {} frames", window.frames().len());
        self.report(Report::Looked(Some(Sight::new(scene, encoded, &window))))
    }

    fn answer(&self, Asked { scene, question, is_answer }: Asked) -> Result<()> {
        let reply = scene.ask(&question, &mut || {
            self.heart.beat();
            if !is_answer {
                self.recognitions.try_iter().for_each(|one| self.recognise(one, false));
            }
            Ok(())
        })?;
        self.report(Report::Replied(reply))
    }

    fn answer_any(&self) -> candle_core::Result<()> {
        self.questions
            .try_iter()
            .try_for_each(|asked| self.answer(asked))
            .map_err(candle_core::Error::msg)
    }

    fn recognise(&self, (recogniser, job, replier): Recognition, may_answer: bool) {
        let (began, mut aside) = (Instant::now(), Duration::ZERO);
        let transcript = recogniser.recognise(&job, &mut || {
            self.heart.beat();
            let paused = Instant::now();
            let answered = if may_answer { self.answer_any() } else { Ok(()) };
            aside += paused.elapsed();
            answered
        });
        // The listening thread may have ended meanwhile.
        replier.send(transcript.map(|transcript| (transcript, began.elapsed() - aside))).ok();
    }

    fn report(&self, report: Report) -> Result<()> {
        self.reporter.send(Ok(report)).map_err(|_| anyhow!("the daemon has ended"))
    }
}
