//! Engines turn a window into a scene, which is costly, and a scene into words, which is cheap.

pub mod device;
pub mod scvc;
pub mod store;
mod torch;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::capture::Window;
use crate::config::{Config, EngineKind};
use crate::detail::Detail;
use crate::nn::Pause;
use crate::question::{Question, Reply};

/// How much of a window to encode.
#[derive(Clone, Copy)]
pub enum Effort {
    /// The engine's set number of frames, so that the result repeats.
    Repeatable,
    /// The newest frame, and as many more as fit in this time.
    Within(Duration),
}

pub trait Engine: Send {
    /// The short side, in pixels, of the frames that it wants.
    fn side(&self) -> u32;

    fn encode(&mut self, window: &Window, effort: Effort, pause: Pause) -> Result<Arc<dyn Scene>>;
}

pub trait Scene: Send + Sync {
    /// How many of the window's frames it was made from.
    fn encoded(&self) -> usize;

    fn ask(&self, question: &Question) -> Result<Reply>;

    fn caption(&self, detail: Detail) -> Result<String> {
        self.ask(&Question::Caption(detail))?.into_sentence().context("the engine gave no caption")
    }
}

pub fn load(config: &Config) -> Result<Box<dyn Engine>> {
    let device = device::open(config.device)?;
    match config.engine {
        EngineKind::Scvc => Ok(Box::new(scvc::ScvcEngine::load(config, &device)?)),
    }
}
