//! What a scene can be asked, and what it replies.

use crate::api::command::Prompt;
use crate::api::detail::Detail;

#[derive(Clone, Debug, PartialEq)]
pub enum Question {
    Caption(Detail),
    /// Describe it again, starting with `prompt`, for a listener who was told `caption`.
    Refine {
        caption: String,
        prompt: Prompt,
        detail: Detail,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    Sentence {
        text: String,
        unsure: bool,
    },
    /// This word of the prompt is not in the vocabulary.
    UnknownWord(String),
    /// This, which the prompt names, is not in view.
    NotSeen(String),
    /// Why the settings forbid an answer.
    Declined(&'static str),
}

impl Reply {
    pub fn into_sentence(self) -> Option<String> {
        match self {
            Self::Sentence { text, .. } => Some(text),
            _ => None,
        }
    }
}
