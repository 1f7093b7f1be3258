//! What each kind of job does.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use crate::api::config::Config;
use crate::capture::Ring;
use crate::engine::{Engine, Scene};
use crate::narrator::{Job, JobResult, Observation};
use crate::nn::Yield;

pub type SharedScene = Arc<dyn Scene>;

/// The models that jobs use.
pub struct Skills {
    pub engine: Engine,
    budget: Duration,
}

impl Skills {
    pub fn load(config: &Config) -> Result<Self> {
        let budget = Duration::from_secs_f64(config.narration.budget_seconds);
        Ok(Self { engine: Engine::load(config)?, budget })
    }

    /// `_hand_over` takes any part of the result that is ready before the rest.
    pub fn run(
        &self,
        job: Job<SharedScene>,
        ring: &Ring,
        _hand_over: &mut dyn FnMut(JobResult<SharedScene>),
        yield_now: Yield,
    ) -> Result<JobResult<SharedScene>> {
        Ok(match job {
            Job::Look => JobResult::Looked(self.look(ring, yield_now)?),
            Job::Ask { scene, question } => JobResult::Replied(scene.ask(&question, yield_now)?),
        })
    }

    fn look(&self, ring: &Ring, yield_now: Yield) -> Result<Option<Observation<SharedScene>>> {
        let Some(window) = ring.window() else { return Ok(None) };
        let scene = self.engine.look(&window, self.budget, yield_now)?;
        let encoded = scene.encoded();
        log::debug!("looked at {encoded} of {} frames", window.frames().len());
        Ok(Some(Observation::new(scene, encoded, &window)))
    }
}
