//! The newest frames of the present view. When it is full, the oldest is overwritten.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use ringbuf::HeapRb;

use super::{Frame, Window};
use crate::config::WindowConfig;

#[derive(Clone)]
pub struct Ring {
    frames: Arc<Mutex<HeapRb<Frame>>>,
    span: Duration,
}

impl Ring {
    pub fn new(config: WindowConfig) -> Self {
        Self { frames: Arc::new(Mutex::new(HeapRb::new(config.frames))), span: config.span() }
    }

    /// A cut starts the window afresh, and a blank frame empties it.
    pub fn push(&self, frame: Frame) {
        let is_blank = frame.thumbnail.blank().is_some();
        let mut frames = self.lock();
        let is_cut = frames.last().is_some_and(|last| frame.thumbnail.is_cut_from(&last.thumbnail));
        if is_blank || is_cut {
            frames.clear();
        }
        if !is_blank {
            frames.push_overwrite(frame);
        }
    }

    pub fn clear(&self) {
        self.lock().clear();
    }

    /// A slow camera's window has fewer frames, not older ones.
    pub fn window(&self) -> Option<Window> {
        let mut frames = self.lock();
        let newest = frames.last()?.taken.instant;
        Window::new(
            frames
                .iter()
                .filter(|frame| frame.taken.instant + self.span >= newest)
                .cloned()
                .collect(),
        )
    }

    fn lock(&self) -> MutexGuard<'_, HeapRb<Frame>> {
        self.frames.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::capture::Stamp;
    use crate::testing::{picture, view};

    #[test]
    fn a_window_is_the_recent_frames_since_the_last_cut() {
        let ring = Ring::new(WindowConfig { frames: 80, fps: 20.0 });
        let start = Stamp::now();
        let push = |picture, milliseconds| {
            let taken =
                Stamp { instant: start.instant + Duration::from_millis(milliseconds), ..start };
            ring.push(Frame::new(picture, taken, None));
            ring.window().map(|window| window.frames().len())
        };
        let sizes: Vec<_> = (0..100).map(|n| push(view(1, 0), 50 * n).unwrap()).collect();
        assert_eq!((sizes[0], sizes[79], sizes[99]), (1, 80, 80));
        assert_eq!(push(view(1, 1), 8900), Some(3));
        assert_eq!(push(view(2, 0), 8950), Some(1));
        assert_eq!(push(picture((64, 64), |_, _| 0), 9000), None);
    }
}
