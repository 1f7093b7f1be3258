//! The capture thread: it fills the ring in real time, and reopens a live source that fails.

use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded, select};

use super::ffmpeg::Ffmpeg;
use super::{Address, Frame, Picture, Ring, Sampling, Source, Stamp, Thumbnail, camera, file};
use crate::config::CaptureConfig;

const FIRST_RETRY: Duration = Duration::from_millis(500);
const SLOWEST_RETRY: Duration = Duration::from_secs(8);
/// A stream may run this far and this much faster than the clock, so that a live one is never held
/// back, while a file behind a URL still plays in real time.
const STREAM_LEAD: Duration = Duration::from_secs(3);
const STREAM_SPEED: f64 = 1.02;

pub enum News {
    /// A frame has gone into the ring.
    Frame(Arc<Thumbnail>),
    /// A live source has failed, and will be tried again.
    Lost,
    /// A file has run out, or could not be read.
    Ended(Result<()>),
}

/// Dropping it stops the thread and ends any child process.
pub struct Feed {
    running: Option<(Sender<()>, JoinHandle<()>)>,
}

struct Capture {
    address: Address,
    config: CaptureConfig,
    sampling: Sampling,
    ring: Ring,
    news: Sender<News>,
    /// Disconnects when it is time to stop.
    stop: Receiver<()>,
}

enum Delivery {
    Opened(Box<dyn Fn() + Send>),
    Picture(Picture),
    Ended(Result<()>),
}

impl Feed {
    pub fn start(
        address: Address,
        config: CaptureConfig,
        sampling: Sampling,
        ring: Ring,
        news: Sender<News>,
    ) -> Self {
        let (stopper, stop) = bounded(0);
        let capture = Capture { address, config, sampling, ring, news, stop };
        Self { running: Some((stopper, thread::spawn(move || capture.run()))) }
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        if let Some((stopper, thread)) = self.running.take() {
            drop(stopper);
            // A panic there has already been printed, and noticed by its channel closing.
            thread.join().ok();
        }
    }
}

impl Capture {
    fn run(&self) {
        let (mut delay, mut last_reason) = (FIRST_RETRY, String::new());
        loop {
            let mut delivered = 0;
            let result =
                self.play(&mut delivered).with_context(|| format!("cannot read {}", self.address));
            if !self.address.is_live() {
                self.tell(News::Ended(result));
                return;
            }
            self.ring.clear();
            if !self.wait_until(Instant::now()) || !self.tell(News::Lost) {
                return;
            }
            if delivered > 0 {
                (delay, last_reason) = (FIRST_RETRY, String::new());
            }
            let reason = result.map_or_else(
                |error| format!("{error:#}"),
                |()| format!("{} has ended", self.address),
            );
            if reason != last_reason {
                log::warn!("{reason}; trying again until it is back");
            }
            if !self.wait_until(Instant::now() + delay) {
                return;
            }
            (delay, last_reason) = (SLOWEST_RETRY.min(2 * delay), reason);
        }
    }

    /// Opens the source once, and delivers its frames until they end or it is time to stop.
    fn play(&self, delivered: &mut u32) -> Result<()> {
        let deliveries = self.spawn_reader();
        let mut interrupt: Box<dyn Fn() + Send> = Box::new(|| {});
        let (mut start, mut previous) = (None, None);
        let result = loop {
            let picture = match self.receive(&deliveries, *delivered == 0) {
                Delivery::Opened(interrupter) => {
                    interrupt = interrupter;
                    continue;
                }
                Delivery::Picture(picture) => picture,
                Delivery::Ended(result) => break result,
            };
            if !self.wait_until(*start.get_or_insert_with(Instant::now) + self.due(*delivered)) {
                break Ok(());
            }
            let frame = Frame::new(picture, Stamp::now(), previous.as_ref());
            self.ring.push(frame.clone());
            self.tell(News::Frame(Arc::clone(&frame.thumbnail)));
            (previous, *delivered) = (Some(frame), delivered.saturating_add(1));
        };
        interrupt();
        result
    }

    /// Opening and reading can block for ever, so they get a thread that can be left behind.
    fn spawn_reader(&self) -> Receiver<Delivery> {
        let (sender, deliveries) = bounded(1);
        let (address, sampling) = (self.address.clone(), self.sampling);
        let size = (self.config.width, self.config.height);
        thread::spawn(move || {
            let send = |delivery| sender.send(delivery).is_ok();
            let result = open(&address, size, sampling).and_then(|mut source| {
                let mut is_wanted = send(Delivery::Opened(source.interrupter()));
                while is_wanted && let Some(picture) = source.next_picture()? {
                    is_wanted = send(Delivery::Picture(picture));
                }
                Ok(())
            });
            send(Delivery::Ended(result));
        });
        deliveries
    }

    fn receive(&self, deliveries: &Receiver<Delivery>, is_first: bool) -> Delivery {
        let is_patient = is_first || !self.address.is_live();
        let seconds =
            if is_patient { self.config.first_frame_seconds } else { self.config.stall_seconds };
        select! {
            recv(deliveries) -> delivery => {
                delivery.unwrap_or_else(|_| Delivery::Ended(Err(anyhow!("its reader crashed"))))
            }
            recv(self.stop) -> _ => Delivery::Ended(Ok(())),
            default(Duration::from_secs_f64(seconds)) => {
                Delivery::Ended(Err(anyhow!("it sent no frame for {seconds} s")))
            }
        }
    }

    /// How long after the first frame this one may be shown.
    fn due(&self, frame: u32) -> Duration {
        let time = Duration::from_secs_f64(f64::from(frame) / self.sampling.fps);
        match self.address {
            Address::File(_) => time,
            Address::Stream(_) => time.div_f64(STREAM_SPEED).saturating_sub(STREAM_LEAD),
            Address::FirstCamera | Address::Camera(_) => Duration::ZERO,
        }
    }

    /// This and `tell` return false if it is time to stop.
    fn wait_until(&self, deadline: Instant) -> bool {
        self.stop.recv_deadline(deadline) == Err(RecvTimeoutError::Timeout)
    }

    fn tell(&self, news: News) -> bool {
        select! {
            send(self.news, news) -> sent => sent.is_ok(),
            recv(self.stop) -> _ => false,
        }
    }
}

fn open(address: &Address, size: (u32, u32), sampling: Sampling) -> Result<Box<dyn Source>> {
    match address {
        Address::FirstCamera => camera::open(&camera::devices(), size, sampling),
        Address::Camera(device) => camera::open(std::slice::from_ref(device), size, sampling),
        Address::File(path) => file::open(path, sampling),
        Address::Stream(url) => Ok(Box::new(Ffmpeg::stream(url, sampling)?)),
    }
}
