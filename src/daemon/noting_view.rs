//! Noting what a job reads, for the history.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;

use super::skills::View;
use crate::capture::Picture;
use crate::engine::{Engine, SharedScene};
use crate::history::JobInputs;
use crate::narrator::Observation;
use crate::nn::Yield;

/// A view that notes in `inputs` all that it gives.
pub struct NotingView<'a> {
    pub view: &'a dyn View,
    pub inputs: &'a Mutex<JobInputs>,
}

impl NotingView<'_> {
    pub fn note_scene(&self, scene: &SharedScene) {
        let mut inputs = self.inputs.lock();
        inputs.keyframes = scene.keyframes.clone();
        inputs.banned = scene.dialogue().map(|dialogue| dialogue.banned()).unwrap_or_default();
    }
}

impl View for NotingView<'_> {
    fn observe(
        &self,
        engine: &Engine,
        budget: Duration,
        yield_now: Yield,
    ) -> Result<Option<Observation<SharedScene>>> {
        let observation = self.view.observe(engine, budget, yield_now)?;
        Ok(observation.inspect(|observation| self.note_scene(&observation.scene)))
    }

    fn newest(&self) -> Result<Option<Arc<Picture>>> {
        self.view.newest().inspect(|picture| self.inputs.lock().newest.clone_from(picture))
    }

    fn sharpest(&self) -> Result<Option<Arc<Picture>>> {
        self.view.sharpest().inspect(|picture| self.inputs.lock().sharpest.clone_from(picture))
    }
}
