//! An engine turns a window into a scene, which is costly, and a scene into words, which is cheap.

pub mod device;
mod keyframes;
pub mod packing;
pub mod scvc;
pub mod search;
pub mod store;
mod torch;
pub mod vlm;
pub mod weights;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use candle_core::Tensor;

use crate::capture::{Picture, Window};
use crate::config::{Config, EngineKind};
use crate::detail::Detail;
use crate::nn::{Clip, Pause};
use crate::question::{Question, Reply};
use keyframes::Keyframes;

/// The half of an engine that looks at each frame alone.
pub trait Encoder: Send + Sync {
    /// The short side, in pixels, of the frames that it wants.
    fn side(&self) -> u32;

    /// Differs whenever its features may.
    fn identity(&self) -> String;

    /// How many frames it is best given at once.
    fn batch(&self) -> usize;

    /// Of one batch, on the CPU: (pictures, features).
    fn features(&self, pictures: &[&Picture], pause: Pause) -> Result<Tensor>;

    /// The same for any number of pictures.
    fn features_of_all(&self, pictures: &[Arc<Picture>]) -> Result<Tensor> {
        let pictures: Vec<&Picture> = pictures.iter().map(Arc::as_ref).collect();
        let batches =
            pictures.chunks(self.batch()).map(|batch| self.features(batch, &mut || Ok(())));
        Ok(Tensor::cat(&batches.collect::<Result<Vec<_>>>()?, 0)?)
    }
}

/// The half that puts the features of several frames into words.
pub trait Captioner: Send + Sync {
    fn scene(self: Arc<Self>, clip: Clip, pause: Pause) -> Result<Arc<dyn Scene>>;
}

pub trait Scene: Send + Sync {
    /// How many of the window's frames it was made from.
    fn encoded(&self) -> usize;

    fn ask(&self, question: &Question, pause: Pause) -> Result<Reply>;

    /// Has the captioner read these captions, each at its level, in place of writing its own.
    /// `None` from an engine that cannot.
    fn read(&self, _captions: &[(&[String], Detail)]) -> Result<Option<Vec<Reading>>> {
        Ok(None)
    }

    fn caption(&self, detail: Detail) -> Result<String> {
        self.ask(&Question::Caption(detail), &mut || Ok(()))?
            .into_sentence()
            .context("the engine gave no caption")
    }
}

pub struct Reading {
    pub perplexity: f64,
    /// The word that it found likeliest at each place, up to the first end of a sentence.
    pub expected: Vec<String>,
}

pub struct Engine {
    pub encoder: Box<dyn Encoder>,
    pub captioner: Arc<dyn Captioner>,
    /// How many frames of a file are encoded. It is fixed, so that a result repeats.
    pub frames: usize,
    pub device: &'static str,
    keyframes: Keyframes,
}

impl Engine {
    pub fn load(config: &Config) -> Result<Self> {
        let device = device::open(config.device)?;
        let ((encoder, captioner), frames) = match config.engine {
            EngineKind::Vlm => (vlm::load(config, &device)?, config.vlm.frames),
            EngineKind::Scvc => (scvc::load(config, &device)?, config.scvc.frames),
        };
        let keyframes = Keyframes::at_most(config.most_keyframes());
        Ok(Self { encoder, captioner, frames, device: device::name(&device), keyframes })
    }

    /// Encodes the newest frame of a live window, and as many more as fit in `budget`.
    pub fn look(
        &mut self,
        window: &Window,
        budget: Duration,
        pause: Pause,
    ) -> Result<Arc<dyn Scene>> {
        let clip = self.keyframes.clip(self.encoder.as_ref(), window, budget, pause)?;
        self.scene(clip, pause)
    }

    pub fn scene(&self, clip: Clip, pause: Pause) -> Result<Arc<dyn Scene>> {
        Arc::clone(&self.captioner).scene(clip, pause)
    }
}

pub fn load_encoder(config: &Config) -> Result<Box<dyn Encoder>> {
    let device = device::open(config.device)?;
    Ok(match config.engine {
        EngineKind::Vlm => Box::new(vlm::Base::open(config, &device)?.tower()?),
        EngineKind::Scvc => Box::new(scvc::Backbone::load(config, &device)?),
    })
}
