//! The text that was last read. It stays after its page has left the view, and through a fault of the camera.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::capture::Thumbnail;
use crate::page::Page;

/// For this long after it was last used, "more", "go on" and "find" are about the text.
const IN_USE_FOR: Duration = Duration::from_secs(90);

pub struct TextInHand {
    pub page: Arc<Page>,
    /// The lines that were last said.
    pub said: Range<usize>,
    /// What "spell that" means, if it is not those lines.
    pub value: Option<String>,
    /// The view in which it was read.
    pub view: Option<Arc<Thumbnail>>,
    pub used_at: Instant,
}

impl TextInHand {
    pub fn is_in_use(&self, now: Instant) -> bool {
        now < self.used_at + IN_USE_FOR
    }
}
