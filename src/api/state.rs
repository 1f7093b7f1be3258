//! How things stand with the narrator.

use crate::api::detail::DetailMode;
use crate::api::event::{Event, State};
use crate::api::intent::Intent;

#[derive(Clone)]
pub struct NarratorState {
    pub detail: DetailMode,
    /// The code of the one that it is speaking.
    pub language: String,
    pub is_stopped: bool,
    /// What the listener has been told is wrong with the camera.
    pub fault: Option<State>,
    /// Whether work that nobody asked for, such as narration, failed when it was last tried.
    pub is_failing: bool,
    pub can_hear: bool,
    pub can_speak: bool,
    /// Whether the model server answered when it was last asked.
    pub is_server_working: bool,
    /// Each watch, as the request that would set it again.
    pub watches: Vec<Intent>,
    /// The last caption, refinement or exhibit since any fault, marked if it has gone stale.
    pub caption: Option<Event>,
}
