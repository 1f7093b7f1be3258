//! A view that does not change: a file, a frame that a program has handed over, or a recorded one.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::Result;

use crate::capture::{Footage, Frame, Frames, Picture, Timestamp, Window, read_full_size};
use crate::engine::{ClipPictures, Engine};
use crate::nn::Yield;
use crate::skills::{Observation, View};

/// It is encoded, and read at full size, only if a job needs that.
pub struct StillView {
    keyframes: ClipPictures,
    /// How many frames those stand for.
    frames: usize,
    /// The middle one, which stands for the view.
    pub frame: Frame,
    observation: OnceLock<Observation>,
    file: Option<PathBuf>,
    full_size: OnceLock<Option<Arc<Picture>>>,
}

impl StillView {
    pub fn of_file(path: PathBuf, Frames { pictures, frames, taken }: Frames) -> Self {
        Self { file: Some(path), frames, ..Self::of(ClipPictures::evenly(pictures), taken) }
    }

    /// `keyframes` has at least one picture.
    pub fn in_memory(keyframes: ClipPictures, full_size: Arc<Picture>) -> Self {
        Self { full_size: Some(full_size).into(), ..Self::of(keyframes, Timestamp::now()) }
    }

    fn of(keyframes: ClipPictures, taken: Timestamp) -> Self {
        let middle = Picture::clone(&keyframes.pictures[keyframes.pictures.len() / 2]);
        Self {
            frames: keyframes.len,
            keyframes,
            frame: Frame::new(middle, taken, None),
            observation: OnceLock::new(),
            file: None,
            full_size: OnceLock::new(),
        }
    }
}

impl View for StillView {
    fn observe(
        &self,
        engine: &Engine,
        _: Duration,
        yield_now: Yield,
    ) -> Result<Option<Observation>> {
        if self.observation.get().is_none() {
            let scene = engine.look_at(self.keyframes.clone(), yield_now)?;
            let mut observation =
                Observation::new(scene, engine, &Window::of_one(self.frame.clone()));
            observation.frames = self.frames;
            self.observation.get_or_init(|| observation);
        }
        Ok(self.observation.get().cloned())
    }

    fn present(&self) -> Option<Frame> {
        Some(self.frame.clone())
    }

    fn newest(&self) -> Result<Option<Arc<Picture>>> {
        if let (None, Some(path)) = (self.full_size.get(), &self.file) {
            let picture = match read_full_size(path, 1)? {
                Footage::Frames(mut footage) => footage.pictures.pop(),
                Footage::Blank(_) => None,
            };
            self.full_size.get_or_init(|| picture);
        }
        Ok(self.full_size.get().cloned().flatten())
    }

    fn sharpest(&self) -> Result<Option<Arc<Picture>>> {
        self.newest()
    }
}
