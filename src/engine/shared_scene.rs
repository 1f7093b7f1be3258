//! A scene together with the frames that it was made from.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use anyhow::Result;

use super::{Engine, Scene};
use crate::capture::Picture;
use crate::nn::{Clip, Yield};

/// The pictures of a `Clip`: those at `positions` in a window of `len` frames.
#[derive(Clone, Default)]
pub struct ClipPictures {
    pub pictures: Vec<Arc<Picture>>,
    pub positions: Vec<usize>,
    pub len: usize,
}

/// Cheap to clone.
#[derive(Clone)]
pub struct SharedScene {
    scene: Arc<dyn Scene>,
    /// Empty unless the engine looks at them again, or a history is kept.
    pub keyframes: ClipPictures,
    detailed: Arc<OnceLock<Arc<dyn Scene>>>,
}

impl ClipPictures {
    /// Frames that are evenly spread over their window.
    pub fn evenly(pictures: Vec<Arc<Picture>>) -> Self {
        Self { positions: (0..pictures.len()).collect(), len: pictures.len(), pictures }
    }
}

impl SharedScene {
    pub(super) fn new(scene: Arc<dyn Scene>, keyframes: ClipPictures) -> Self {
        Self { scene, keyframes, detailed: Arc::default() }
    }

    /// The newest keyframe, encoded in as much detail as the engine can take in. It is made once.
    /// `None` if that would show no more than this scene does.
    pub fn detailed(&self, engine: &Engine, yield_now: Yield) -> Result<Option<&dyn Scene>> {
        if self.detailed.get().is_none()
            && engine.encoder.close_up_side() > engine.encoder.side()
            && let Some(newest) = self.keyframes.pictures.last()
        {
            let features = engine.encoder.close_up(newest, [0.0, 0.0, 1.0, 1.0], yield_now)?;
            let scene = engine.scene(Clip::evenly(features)?, yield_now)?;
            self.detailed.get_or_init(|| scene);
        }
        Ok(self.detailed.get().map(Arc::as_ref))
    }
}

impl Deref for SharedScene {
    type Target = dyn Scene;

    fn deref(&self) -> &Self::Target {
        self.scene.as_ref()
    }
}
