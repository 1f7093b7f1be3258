//! A scene together with the frames that it was made from.

use std::ops::Deref;
use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;

use super::Scene;
use crate::api::answer::Description;
use crate::api::detail::Detail;
use crate::capture::Picture;

/// The pictures of a `Clip`: those at `positions` in a window of `len` frames.
#[derive(Clone, Default)]
pub struct ClipPictures {
    pub pictures: Vec<Arc<Picture>>,
    pub positions: Vec<usize>,
    pub len: usize,
}

/// The caption at one level, or `None` if none could be believed.
type Written = (Detail, Option<Description>);

/// Cheap to clone. It keeps what has been computed of its scene, and no answer depends on that.
#[derive(Clone)]
pub struct SharedScene {
    pub(super) scene: Arc<dyn Scene>,
    /// Its newest keyframe. By the time that a caption is checked, a walk's camera shows something else.
    pub picture: Arc<Picture>,
    /// The captions that have been written of it.
    pub(super) captions: Arc<Mutex<Vec<Written>>>,
    /// Empty unless a history is kept.
    pub keyframes: ClipPictures,
}

impl ClipPictures {
    /// Frames that are evenly spread over their window.
    pub fn evenly(pictures: Vec<Arc<Picture>>) -> Self {
        Self { positions: (0..pictures.len()).collect(), len: pictures.len(), pictures }
    }
}

impl SharedScene {
    /// What `write` gives, or gave at the same level. No lock is held meanwhile, since it may yield.
    pub fn memoised(
        &self,
        key: Detail,
        write: impl FnOnce() -> Result<Option<Description>>,
    ) -> Result<Option<Description>> {
        let known = self.captions.lock().iter().find(|(known, _)| *known == key).cloned();
        match known {
            Some((_, caption)) => Ok(caption),
            None => write().inspect(|caption| self.captions.lock().push((key, caption.clone()))),
        }
    }
}

impl Deref for SharedScene {
    type Target = dyn Scene;

    fn deref(&self) -> &Self::Target {
        self.scene.as_ref()
    }
}
