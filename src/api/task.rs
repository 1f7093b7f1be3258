//! What docent was doing when it made an event. The history stores it, so that it can be done again.

use serde::{Deserialize, Serialize};

use super::command::{Query, Subject};
use super::detail::Detail;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Task {
    /// `unconfirmed` names the things that were left out because no earlier look had shown them, and any verbs of motion.
    Narration {
        detail: Detail,
        unconfirmed: Vec<String>,
        /// The things that had been named already, if only what was new was said.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        known: Vec<String>,
        /// Whether the camera had turned since the frame, so that no side was said.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        has_turned: bool,
    },
    Caption {
        detail: Detail,
    },
    Prompt {
        prompt: String,
        caption: String,
        detail: Detail,
    },
    Question {
        query: Query,
    },
    Watch {
        subject: Subject,
    },
    Exhibit {
        exhibit: String,
        detail: Detail,
    },
    /// `exhibit` is the one that "it" meant.
    Fact {
        exhibit: Option<String>,
    },
}
