//! Frames, from where they come to the window that an engine describes.

mod address;
mod avif;
mod blank;
mod camera;
mod feed;
mod ffmpeg;
mod file;
mod focus;
mod freeze;
mod gstreamer;
mod http;
mod motion;
mod pace;
mod picture;
mod pins;
mod pipeline;
pub mod pixels;
mod ppm;
mod relay;
mod rest;
mod ring;
mod still;
mod stream;
#[cfg(test)]
mod tests;
mod thinning;
mod thumbnail;
mod trust;
mod url;
mod window;

use anyhow::{Result, bail, ensure};

pub use address::Address;
pub use camera::devices;
pub use feed::{CaptureEvent, Feed, Opener};
pub use file::{Footage, Frames, decode_still, read_footage, read_full_size};
pub use motion::MotionTracker;
use pace::Clock;
pub use pace::{RateLimiter, frame_lifetime};
pub use picture::Picture;
pub use pins::{Fingerprint, Pins};
pub use ring::Ring;
pub use thumbnail::{MOVED, Thumbnail};
pub use url::{Server, Url};
pub use window::evenly_spaced;
pub use window::{Frame, Timestamp, Window};

use crate::api::config::CaptureConfig;
use crate::api::event::SourceTime;

/// The largest frame of a live source, which is over 8K, and of a file.
const MAX_LIVE_PIXELS: u64 = 40_000_000;
const MAX_FILE_PIXELS: u64 = 250_000_000;

/// How many pictures are held for an engine to choose `keyframes` from. Each takes up to 3 MB.
fn candidates(keyframes: usize) -> usize {
    4 * keyframes.max(3)
}

/// What a source is asked to deliver.
#[derive(Clone, Copy, PartialEq)]
pub struct Sampling {
    /// The short side, in pixels. `None` is the source's own, up to `FULL_SIDE`.
    pub side: Option<u32>,
    /// The most frames in a second.
    pub fps: f64,
}

/// The most that a full-size frame has along its short side.
const FULL_SIDE: u32 = 2160;

impl Sampling {
    pub fn fit(self, picture: Picture) -> Result<Picture> {
        let (width, height) = picture.size();
        let is_too_large =
            width.min(height) > FULL_SIDE || width.max(height) > FULL_SIDE * picture::MAX_ASPECT;
        match self.side.or(is_too_large.then_some(FULL_SIDE)) {
            Some(side) => picture.scaled(side),
            None => Ok(picture),
        }
    }
}

/// What a source knows of the picture that it has just given.
#[derive(Default)]
pub struct FrameMetadata {
    clock: Clock,
    is_damaged: bool,
    time: Option<SourceTime>,
}

impl FrameMetadata {
    pub fn taken_at(time: Option<SourceTime>) -> Self {
        Self { time, ..Self::default() }
    }
}

pub trait Source {
    /// Waits for the next picture. `None` is the end.
    fn next_picture(&mut self) -> Result<Option<Picture>>;

    /// Waits for the next picture, and drops it as cheaply as it can. `false` is the end.
    fn skip_picture(&mut self) -> Result<bool> {
        Ok(self.next_picture()?.is_some())
    }

    fn metadata(&self) -> FrameMetadata {
        FrameMetadata::default()
    }

    /// Makes a waiting `next_picture` return, from another thread, where that is possible.
    fn interrupter(&self) -> Box<dyn Fn() + Send> {
        Box::new(|| {})
    }
}

pub fn open(
    address: &Address,
    config: &CaptureConfig,
    sampling: Sampling,
) -> Result<Box<dyn Source>> {
    match address {
        Address::FirstCamera => camera::open(&devices(), config, sampling),
        Address::Camera(device) => camera::open(std::slice::from_ref(device), config, sampling),
        Address::File(path) => file::open(path, sampling),
        Address::Stream(url) => {
            let stream = stream::Stream::open(url, config)?;
            Ok(match url.server.is_rtsp {
                true => {
                    Box::new(ffmpeg::Ffmpeg::stream(&stream, stream::Format::Detected, sampling)?)
                }
                false => Box::new(http::HttpCamera::open(stream, sampling)?),
            })
        }
        Address::Pipeline(text) => {
            Ok(Box::new(gstreamer::Pipeline::start(text, config, sampling)?))
        }
        Address::Topic(_) => bail!("only the ROS 2 link can open a topic"),
    }
}

fn check_size(width: u64, height: u64, most: u64) -> Result<()> {
    ensure!(width > 0 && height > 0, "a frame of {width}x{height} is empty");
    ensure!(
        width.saturating_mul(height) <= most,
        "{width}x{height} is over the limit of {} megapixels",
        most / 1_000_000
    );
    Ok(())
}
