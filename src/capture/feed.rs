//! The capture thread: it fills the ring in real time, and reopens a live source that fails.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded, select};

use super::freeze::FreezeDetector;
use super::pace::{Pace, frame_lifetime};
use super::rest::{Rest, Skipper};
use super::{Address, Frame, FrameMetadata, Picture, Ring, Source, Timestamp};
use crate::api::config::{CaptureConfig, Config};
use crate::sys::backoff::Backoff;
use crate::sys::heartbeat::{self, Heartbeat};

const LETTING_GO: Duration = Duration::from_secs(1);
/// The daemon's loop never blocks, so this only smooths bursts.
const QUEUED: usize = 16;

pub type Opener = Arc<dyn Fn() -> Result<Box<dyn Source>> + Send + Sync>;

pub enum CaptureEvent {
    /// A frame has gone into the ring.
    Frame(Frame),
    /// One has not, for this reason.
    Dropped(&'static str),
    /// A live source has failed for this reason, and will be tried again.
    Lost(String),
    /// A file has run out, or could not be read.
    Ended(Result<()>),
}

/// Dropping it stops the thread and ends any child process.
pub struct Feed {
    pub events: Receiver<CaptureEvent>,
    stopper: Option<Sender<()>>,
    thread: Option<JoinHandle<()>>,
}

struct Capture {
    address: Address,
    open: Opener,
    config: CaptureConfig,
    fps: f64,
    /// The short side of the ring's frames.
    side: u32,
    ring: Ring,
    events: Sender<CaptureEvent>,
    /// Disconnects when it is time to stop.
    stop: Receiver<()>,
    heartbeat: Heartbeat,
}

enum ReaderMessage {
    Opened(Box<dyn Fn() + Send>),
    /// Scaled, and at full size.
    Picture((Picture, Arc<Picture>), FrameMetadata),
    /// One was passed over, since the view is at rest.
    Skipped(FrameMetadata),
    Ended(Result<()>),
}

impl Feed {
    pub fn start(address: Address, open: Opener, side: u32, config: &Config, ring: Ring) -> Self {
        let ((stopper, stop), (teller, events)) = (bounded(0), bounded(QUEUED));
        let (fps, config) = (config.window.fps, config.capture.clone());
        let thread = heartbeat::spawn("capture", move |heartbeat| {
            Capture { address, open, config, fps, side, ring, events: teller, stop, heartbeat }
                .run()
        });
        Self { events, stopper: Some(stopper), thread: Some(thread) }
    }

    /// Does not wait for the thread to end.
    pub fn stop(&mut self) {
        self.stopper = None;
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        self.stop();
        // A panic there is reported by its heartbeat.
        self.thread.take().map(JoinHandle::join);
    }
}

impl Capture {
    fn run(&self) {
        let mut backoff = Backoff::default();
        loop {
            let mut first_shown = None;
            let result = self
                .play(&mut first_shown)
                .with_context(|| format!("cannot read {}", self.address));
            if !self.address.is_live() {
                self.tell(CaptureEvent::Ended(result));
                return;
            }
            self.ring.clear();
            let reason = result.map_or_else(
                |error| format!("{error:#}"),
                |()| format!("{} has ended", self.address),
            );
            let lasted = first_shown.map(|first| first.elapsed()).unwrap_or_default();
            let retry = Instant::now() + backoff.after(lasted);
            if !(self.wait_until(Instant::now())
                && self.tell(CaptureEvent::Lost(reason))
                && self.wait_until(retry))
            {
                return;
            }
        }
    }

    /// Opens the source once, and delivers its frames until they end or it is time to stop.
    fn play(&self, first_shown: &mut Option<Instant>) -> Result<()> {
        let mut interrupt: Box<dyn Fn() + Send> = Box::new(|| {});
        let is_resting = Arc::default();
        let (reader, deliveries) = self.spawn_reader(Arc::clone(&is_resting));
        let result = self.deliver(deliveries, &is_resting, &mut interrupt, first_shown);
        // Whoever opens the camera next would find it busy.
        let deadline = Instant::now() + LETTING_GO;
        interrupt();
        while !reader.is_finished() && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(5));
        }
        result
    }

    fn deliver(
        &self,
        deliveries: Receiver<ReaderMessage>,
        is_resting: &AtomicBool,
        interrupt: &mut Box<dyn Fn() + Send>,
        first_shown: &mut Option<Instant>,
    ) -> Result<()> {
        let CaptureConfig { first_frame_seconds, stall_seconds, late_seconds, .. } = self.config;
        let (mut pace, mut rest, mut previous) =
            (Pace::new(self.fps), Rest::default(), None::<Frame>);
        let mut freeze = (self.address.is_live() && self.config.frozen_seconds > 0.0)
            .then(|| FreezeDetector::new(Duration::from_secs_f64(self.config.frozen_seconds)));
        // Since when there has been no good frame, how long that may last, and what came in its place.
        let (mut since, mut patience, mut fault) =
            (Instant::now(), first_frame_seconds, "no frame");
        loop {
            let ((picture, full_size), metadata) =
                match self.receive(&deliveries, since + Duration::from_secs_f64(patience)) {
                    None => bail!("it sent {fault} for {patience} s"),
                    Some(ReaderMessage::Ended(result)) => return result,
                    Some(ReaderMessage::Picture(pictures, metadata)) => (pictures, metadata),
                    Some(ReaderMessage::Skipped(metadata)) => {
                        self.wait_until(pace.next(&metadata.clock, Instant::now()).0);
                        continue;
                    }
                    Some(ReaderMessage::Opened(interrupter)) => {
                        *interrupt = interrupter;
                        continue;
                    }
                };
            if self.address.is_live() && patience != stall_seconds {
                (since, patience) = (Instant::now(), stall_seconds);
            }
            let (due, behind) = pace.next(&metadata.clock, Instant::now());
            if !self.wait_until(due) {
                return Ok(());
            }
            if metadata.is_damaged {
                fault = "only corrupt frames";
                self.tell(CaptureEvent::Dropped("corrupt"));
            } else if late_seconds > 0.0 && behind.as_secs_f64() > late_seconds {
                fault = "only old frames (the network or this machine is too slow for it)";
                self.tell(CaptureEvent::Dropped("late"));
            } else {
                let taken = Timestamp { source: metadata.time, ..Timestamp::now() };
                let is_frozen = freeze
                    .as_mut()
                    .is_some_and(|freeze| freeze.is_frozen(&picture, &full_size, taken.instant));
                let frame = Frame::new(picture, taken, previous.as_ref());
                is_resting.store(rest.is_resting(&frame.thumbnail, taken.instant), Relaxed);
                let gap =
                    previous.map_or(Duration::ZERO, |last| taken.instant - last.taken.instant);
                self.show(
                    if is_frozen { frame.clone().frozen() } else { frame.clone() },
                    full_size,
                    gap,
                );
                (previous, since, fault) = (Some(frame), Instant::now(), "no frame");
                first_shown.get_or_insert(since);
            }
        }
    }

    /// Puts a frame in the ring and tells the daemon. It came `gap` after the one before it.
    fn show(&self, frame: Frame, full_size: Arc<Picture>, gap: Duration) {
        self.ring.push(frame.clone());
        self.ring.offer_full_size(&frame, full_size);
        if self.address.is_live() {
            let lifetime = frame_lifetime(gap, Duration::from_secs_f64(1.0 / self.fps));
            self.ring.expire_full_size_at(frame.taken.instant + lifetime);
        }
        self.tell(CaptureEvent::Frame(frame));
    }

    /// Opening and reading can block or panic, so they get a thread that can be left behind.
    fn spawn_reader(
        &self,
        is_resting: Arc<AtomicBool>,
    ) -> (JoinHandle<()>, Receiver<ReaderMessage>) {
        let (sender, deliveries) = bounded(1);
        let (open, side, period) =
            (Arc::clone(&self.open), self.side, Duration::from_secs_f64(1.0 / self.fps));
        let CaptureConfig { crop, rotation, .. } = self.config;
        let reader = thread::spawn(move || {
            let send = |delivery| sender.send(delivery).is_ok();
            let result = open().and_then(|mut source| {
                let mut is_wanted = send(ReaderMessage::Opened(source.interrupter()));
                let mut last: Option<(Picture, Arc<Picture>)> = None;
                let mut skipper = Skipper::new(period);
                while is_wanted && let Some(picture) = source.next_picture()? {
                    heartbeat::drill("reader");
                    let full_size = picture.half(crop)?.rotated(rotation);
                    // A frame that repeats the one before it is not scaled again.
                    let pictures = match last.take().filter(|(_, last)| **last == full_size) {
                        Some(same) => same,
                        None => (full_size.scaled(side)?, Arc::new(full_size)),
                    };
                    last = Some(pictures.clone());
                    skipper.on_taken(Instant::now());
                    is_wanted = send(ReaderMessage::Picture(pictures, source.metadata()));
                    while is_wanted && is_resting.load(Relaxed) && skipper.may_skip(Instant::now())
                    {
                        is_wanted = source.skip_picture()?
                            && send(ReaderMessage::Skipped(source.metadata()));
                        skipper.on_skipped(Instant::now());
                    }
                }
                Ok(())
            });
            send(ReaderMessage::Ended(result));
        });
        (reader, deliveries)
    }

    /// `None` at the deadline.
    fn receive(
        &self,
        deliveries: &Receiver<ReaderMessage>,
        deadline: Instant,
    ) -> Option<ReaderMessage> {
        loop {
            self.heartbeat.beat();
            let left = deadline.checked_duration_since(Instant::now())?;
            select! {
                recv(deliveries) -> delivery => {
                    return Some(delivery.unwrap_or_else(|_| ReaderMessage::Ended(Err(anyhow!("its reader crashed")))));
                }
                recv(self.stop) -> _ => return Some(ReaderMessage::Ended(Ok(()))),
                default(left.min(heartbeat::PERIOD)) => {}
            }
        }
    }

    /// This and `tell` return false if it is time to stop.
    fn wait_until(&self, deadline: Instant) -> bool {
        self.heartbeat.receive_by(&self.stop, Some(deadline)) == Err(RecvTimeoutError::Timeout)
    }

    fn tell(&self, events: CaptureEvent) -> bool {
        select! {
            send(self.events, events) -> sent => sent.is_ok(),
            recv(self.stop) -> _ => false,
        }
    }
}
