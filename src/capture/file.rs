//! Video files and still images.

use std::io::Read;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::ffmpeg::Ffmpeg;
use super::{
    Picture, Sampling, Source, Thumbnail, Timestamp, avif, candidates, evenly_spaced, still,
};
use crate::api::config::WindowConfig;
use crate::api::event::State;
use crate::sys::files;

const MAX_STILL_BYTES: u64 = 512 << 20;
const NO_HEIC: &str = "HEIC is not supported; convert it to JPEG, as `heif-convert` does";

/// What a whole file shows.
pub enum Footage {
    Frames(Frames),
    /// No frame shows anything, for this reason.
    Blank(State),
}

pub struct Frames {
    /// Different ones, evenly spread, and at least one.
    pub pictures: Vec<Arc<Picture>>,
    /// How many frames they stand for, up to a window's.
    pub frames: usize,
    pub taken: Timestamp,
}

struct Still(Option<Picture>);

impl Source for Still {
    fn next_picture(&mut self) -> Result<Option<Picture>> {
        Ok(self.0.take())
    }
}

pub fn open(path: &Path, sampling: Sampling) -> Result<Box<dyn Source>> {
    let mut file = files::open(path)?;
    let metadata = file.metadata()?;
    ensure!(!metadata.is_dir(), "it is a folder");
    if metadata.is_file() {
        let mut head = vec![0; avif::HEAD_BYTES];
        let length = file.read_at(&mut head, 0)?;
        ensure!(length > 0, "it is empty");
        if let Some(orientation) = avif::orientation(&head[..length]) {
            return Ok(Box::new(avif::Oriented(Ffmpeg::file(file, false, sampling)?, orientation)));
        }
        ensure!(!still::is_heic(&head), NO_HEIC);
        // Motion JPEG starts as one JPEG does; only its name tells them apart.
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        if still::is_still(&head) && extension != "mjpeg" && extension != "mjpg" {
            ensure!(
                metadata.len() <= MAX_STILL_BYTES,
                "it is a picture of over {} MB",
                MAX_STILL_BYTES >> 20
            );
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            let picture = decode_still(&bytes)?;
            return Ok(Box::new(Still(Some(sampling.fit(picture)?))));
        }
    }
    Ok(Box::new(Ffmpeg::file(file, true, sampling)?))
}

/// The bytes of a picture's file.
pub fn decode_still(bytes: &[u8]) -> Result<Picture> {
    ensure!(!still::is_heic(bytes), NO_HEIC);
    ensure!(still::is_still(bytes), "it is not a JPEG, PNG, TIFF or WebP picture");
    still::decode(bytes, super::MAX_FILE_PIXELS)
}

/// Up to `count` frames, spread evenly over those of `path` that are not blank.
pub fn read_footage(path: &Path, side: u32, window: WindowConfig, count: usize) -> Result<Footage> {
    open(path, Sampling { side: Some(side), fps: window.fps })
        .and_then(|mut source| spread(source.as_mut(), window.frames, count.min(window.frames)))
        .with_context(|| format!("cannot read {}", path.display()))
}

/// A picture, or `count` frames spread over a video, at full size.
pub fn read_full_size(path: &Path, count: usize) -> Result<Footage> {
    // Few frames are decoded and held, since each takes up to 25 MB.
    open(path, Sampling { side: None, fps: 2.0 })
        .and_then(|mut source| spread(source.as_mut(), count.max(4), count))
        .with_context(|| format!("cannot read {}", path.display()))
}

/// The length is not known in advance, so every other frame is let go whenever too many are held.
fn spread(source: &mut dyn Source, window: usize, count: usize) -> Result<Footage> {
    let mut kept: Vec<Arc<Picture>> = Vec::new();
    let (mut seen, mut stride, mut blank) = (0, 1, None);
    while let Some(picture) = source.next_picture()? {
        if let Some(state) = Thumbnail::of(&picture).blank() {
            blank = Some(state);
            continue;
        }
        if seen % stride == 0 {
            let same = kept.last().filter(|last| ***last == picture).cloned();
            kept.push(same.unwrap_or_else(|| Arc::new(picture)));
        }
        seen += 1;
        if kept.len() == 2 * candidates(count).min(window) {
            kept = kept.into_iter().step_by(2).collect();
            stride *= 2;
        }
    }
    if kept.is_empty() {
        return blank.map(Footage::Blank).context("it has no frames");
    }
    kept.dedup_by(|a, b| Arc::ptr_eq(a, b));
    let pictures = evenly_spaced(kept.len(), count).map(|index| Arc::clone(&kept[index])).collect();
    Ok(Footage::Frames(Frames { pictures, frames: seen.min(window), taken: Timestamp::now() }))
}
