//! How things stand with the narrator.

use crate::api::detail::DetailMode;
use crate::api::event::{Kind, State};

#[derive(Clone)]
pub struct NarratorState {
    pub detail: DetailMode,
    pub is_stopped: bool,
    /// What the listener has been told is wrong with the camera.
    pub fault: Option<State>,
    pub can_hear: bool,
    pub can_speak: bool,
    pub watches: Vec<String>,
    /// The last caption, refinement or exhibit since any fault, marked if it has gone stale.
    pub caption: Option<Kind>,
}
