//! An engine turns a window into a scene, which is costly, and a scene into words, which is cheap.

pub mod device;
pub mod keyframes;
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

/// How much of a window to encode.
#[derive(Clone, Copy)]
pub enum Effort {
    /// The engine's set number of frames, so that the result repeats.
    Repeatable,
    /// The newest frame, and as many more as fit in this time.
    Within(Duration),
}

/// The half of an engine that looks at one frame.
pub trait Encoder: Send + Sync {
    /// The short side, in pixels, of the frames that it wants.
    fn side(&self) -> u32;

    /// Differs whenever its features may.
    fn identity(&self) -> String;

    /// On the CPU: (1, features).
    fn features(&self, picture: &Picture, pause: Pause) -> Result<Tensor>;
}

/// The half that puts the features of several frames into words.
pub trait Captioner: Send + Sync {
    fn scene(self: Arc<Self>, clip: Clip, pause: Pause) -> Result<Arc<dyn Scene>>;
}

pub trait Scene: Send + Sync {
    /// How many of the window's frames it was made from.
    fn encoded(&self) -> usize;

    fn ask(&self, question: &Question) -> Result<Reply>;

    fn caption(&self, detail: Detail) -> Result<String> {
        self.ask(&Question::Caption(detail))?.into_sentence().context("the engine gave no caption")
    }
}

pub struct Engine {
    pub encoder: Box<dyn Encoder>,
    captioner: Arc<dyn Captioner>,
    /// How many frames `Effort::Repeatable` encodes.
    pub frames: usize,
    keyframes: Keyframes,
}

impl Engine {
    pub fn load(config: &Config) -> Result<Self> {
        let device = device::open(config.device)?;
        let ((encoder, captioner), frames, most) = match config.engine {
            EngineKind::Vlm => (vlm::load(config, &device)?, config.vlm.frames, config.vlm.frames),
            EngineKind::Scvc => (scvc::load(config, &device)?, config.scvc.frames, usize::MAX),
        };
        Ok(Self { encoder, captioner, frames, keyframes: Keyframes::at_most(most) })
    }

    pub fn encode(
        &mut self,
        window: &Window,
        effort: Effort,
        pause: Pause,
    ) -> Result<Arc<dyn Scene>> {
        let encoder = self.encoder.as_ref();
        let clip = match effort {
            Effort::Repeatable => {
                Clip::evenly(keyframes::spread(encoder, window, self.frames, pause)?)?
            }
            Effort::Within(budget) => self.keyframes.clip(encoder, window, budget, pause)?,
        };
        self.scene(clip, pause)
    }

    pub fn scene(&self, clip: Clip, pause: Pause) -> Result<Arc<dyn Scene>> {
        Arc::clone(&self.captioner).scene(clip, pause)
    }
}
