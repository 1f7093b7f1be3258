//! The listening thread: it keeps the microphone open, and passes what it hears through the listener.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};
use crossbeam_channel::{Receiver, Sender, TryRecvError, bounded};
use parking_lot::Mutex;

use super::echo::EchoCanceller;
use super::microphone::Microphone;
use super::{EchoReference, Listener, Recogniser, Recording, Transcript};
use crate::api::config::Config;
use crate::models::device;
use crate::sys::backoff::Backoff;
use crate::sys::heartbeat::{self, Heartbeat};
use crate::voice::VoiceEvent;

/// Frames that may wait for the sound server's copy of what was played.
const MOST_HELD_BACK: usize = 14;
/// The share of the time that may go on talk that has not addressed docent, and how many seconds
/// of that can be saved up.
const BYSTANDERS_SHARE: f64 = 0.25;
const MOST_SAVED: f64 = 2.0;

/// Has a job done by the thread that computes, and says how long that thread spent on it.
pub trait Compute:
    FnMut(&Arc<Recogniser>, Recording) -> Result<(Transcript, Duration)> + Send + 'static
{
}
impl<F: FnMut(&Arc<Recogniser>, Recording) -> Result<(Transcript, Duration)> + Send + 'static>
    Compute for F
{
}

/// Dropping it ends the thread.
pub struct VoiceInput {
    pushes: Sender<()>,
    is_covered: Arc<AtomicBool>,
    expected: Arc<Mutex<String>>,
    pub events: Receiver<VoiceEvent>,
}

struct InputThread<C> {
    config: Config,
    own: EchoReference,
    compute: C,
    pushes: Receiver<()>,
    is_covered: Arc<AtomicBool>,
    expected: Arc<Mutex<String>>,
    events: Sender<VoiceEvent>,
    budget: TimeBudget,
    heartbeat: Heartbeat,
}

/// The time that is left for bystanders.
struct TimeBudget {
    seconds: f64,
    at: Instant,
}

impl VoiceInput {
    pub fn start(config: Config, own: EchoReference, compute: impl Compute) -> Self {
        let ((pusher, pushes), (teller, events)) = (bounded(1), bounded(16));
        let budget = TimeBudget { seconds: MOST_SAVED, at: Instant::now() };
        let is_covered = Arc::<AtomicBool>::default();
        let expected = Arc::<Mutex<String>>::default();
        let input = Self {
            pushes: pusher,
            is_covered: Arc::clone(&is_covered),
            expected: Arc::clone(&expected),
            events,
        };
        heartbeat::spawn("listening", move |heartbeat| {
            let mut listening = InputThread {
                config,
                own,
                compute,
                pushes,
                is_covered,
                expected,
                events: teller,
                budget,
                heartbeat,
            };
            if let Err(error) = listening.run()
                && listening.pushes.try_recv() != Err(TryRecvError::Disconnected)
                && listening.tell(VoiceEvent::Deaf).is_ok()
            {
                log::error!("cannot listen: {error:#}");
            }
        });
        input
    }

    /// While it is covered, it hears silence.
    pub fn cover(&self, is_covered: bool) {
        self.is_covered.store(is_covered, Ordering::Relaxed);
    }

    /// The language with this code is the likeliest to be spoken next.
    pub fn expect(&self, code: &str) {
        code.clone_into(&mut self.expected.lock());
    }

    /// Ends the thread, and gives it a moment to let go of the microphone.
    pub fn close(self) {
        drop(self.pushes);
        let deadline = Instant::now() + Duration::from_millis(500);
        while self.events.recv_deadline(deadline).is_ok() {}
    }

    /// Makes the next utterance count.
    pub fn push_to_talk(&self) {
        // If the queue is full, one push is already on its way.
        self.pushes.try_send(()).ok();
    }
}

impl<C: Compute> InputThread<C> {
    fn run(&mut self) -> Result<()> {
        let (mut loaded, mut is_lost, mut backoff) = (None, false, Backoff::default());
        loop {
            let began = Instant::now();
            let reason = match Microphone::open(&self.config.listening.microphone) {
                // Whisper is fetched only on a machine that can use it. What was said meanwhile is old.
                Ok(_) if loaded.is_none() => {
                    let load =
                        || Recogniser::load(&self.config, &device::find(self.config.device)?);
                    loaded = Some(Arc::new(self.heartbeat.loading(load)?));
                    continue;
                }
                Ok(microphone) => {
                    log::info!("listening, in {} mode", self.config.listening.mode);
                    if std::mem::take(&mut is_lost) {
                        self.tell(VoiceEvent::Microphone { is_working: true })?;
                    }
                    let reason = self
                        .listen(microphone, loaded.as_ref().ok_or_else(|| anyhow!("no model"))?)?;
                    self.tell(VoiceEvent::Addressed(false))?;
                    reason
                }
                Err(error) => error,
            };
            if !std::mem::replace(&mut is_lost, true) {
                log::warn!("cannot use the microphone: {reason:#}; trying again until it is there");
                self.tell(VoiceEvent::Microphone { is_working: false })?;
            }
            let retry = Some(Instant::now() + backoff.after(began.elapsed()));
            if self
                .heartbeat
                .receive_by(&self.pushes, retry)
                .is_err_and(|error| error.is_disconnected())
            {
                return Ok(());
            }
        }
    }

    /// Returns how the microphone failed. An `Err` is any other fault.
    fn listen(
        &mut self,
        mut microphone: Microphone,
        recogniser: &Arc<Recogniser>,
    ) -> Result<anyhow::Error> {
        let mut listener = Listener::new(&self.config.listening, self.own.clone());
        let mut canceller = EchoCanceller::new();
        loop {
            if let Err(error) = microphone.wait() {
                return Ok(error);
            }
            self.heartbeat.beat();
            match self.pushes.try_recv() {
                Ok(()) => listener.wake(Instant::now()),
                Err(TryRecvError::Empty) => {}
                Err(TryRecvError::Disconnected) => bail!("nobody is listening"),
            }
            while (!self.own.is_behind() || microphone.backlog() > MOST_HELD_BACK)
                && let Some((mut heard, time)) = microphone.next_frame()
            {
                if self.is_covered.load(Ordering::Relaxed) {
                    heard.fill(0.0);
                }
                let (played, is_new) = self.own.played(time);
                if is_new {
                    canceller.restart();
                }
                for (frame, echo) in canceller.cancel(&heard, &played)? {
                    let mut recognise =
                        |recording, is_urgent| self.recognise(recogniser, recording, is_urgent);
                    for event in listener.hear(&frame, echo, time, &mut recognise)? {
                        self.tell(event)?;
                    }
                }
            }
        }
    }

    fn recognise(
        &mut self,
        recogniser: &Arc<Recogniser>,
        recording: Recording,
        is_urgent: bool,
    ) -> Result<Option<Transcript>> {
        if !is_urgent && !self.budget.has_any(Instant::now()) {
            log::debug!("passed over an utterance, for want of time");
            return Ok(None);
        }
        let recording =
            Recording { expected_language: Some(self.expected.lock().clone()), ..recording };
        let (transcript, took) =
            self.heartbeat.excused(|| (self.compute)(recogniser, recording))?;
        if !is_urgent && transcript.after_wake.is_none() {
            self.budget.seconds -= took.as_secs_f64();
        }
        Ok(Some(transcript))
    }

    fn tell(&self, events: VoiceEvent) -> Result<()> {
        self.events.send(events).map_err(|_| anyhow!("the daemon has ended"))
    }
}

impl TimeBudget {
    fn has_any(&mut self, now: Instant) -> bool {
        let passed = now - std::mem::replace(&mut self.at, now);
        self.seconds = MOST_SAVED.min(self.seconds + BYSTANDERS_SHARE * passed.as_secs_f64());
        self.seconds > 0.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn endless_talk_gets_a_quarter_of_the_time() {
        let start = Instant::now();
        let (mut budget, mut spent) = (TimeBudget { seconds: MOST_SAVED, at: start }, 0.0);
        for second in 0..1000 {
            if budget.has_any(start + Duration::from_secs(second)) {
                budget.seconds -= 0.9;
                spent += 0.9;
            }
        }
        assert!((245.0..254.0).contains(&spent), "{spent}");
    }
}
