//! A scene together with the frames that it was made from.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::Scene;
use crate::capture::Picture;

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
    pub(super) scene: Arc<dyn Scene>,
    /// Its newest keyframe. By the time that a caption is checked, a walk's camera shows something else.
    pub picture: Arc<Picture>,
    /// That frame in more detail, once a prompt has needed it.
    pub(super) closer: Arc<OnceLock<Arc<dyn Scene>>>,
    /// Empty unless a history is kept.
    pub keyframes: ClipPictures,
}

impl ClipPictures {
    /// Frames that are evenly spread over their window.
    pub fn evenly(pictures: Vec<Arc<Picture>>) -> Self {
        Self { positions: (0..pictures.len()).collect(), len: pictures.len(), pictures }
    }
}

impl Deref for SharedScene {
    type Target = dyn Scene;

    fn deref(&self) -> &Self::Target {
        self.scene.as_ref()
    }
}
