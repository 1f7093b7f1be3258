//! What a scene can be asked, and what it replies.

use super::dialogue::DENIED_BELOW;
use crate::api::answer::{AnswerContent, Reason};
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
    /// This, which the prompt denies, is in view.
    Seen(String),
    /// Why the settings forbid an answer.
    Declined(&'static str),
}

/// What came of a `Query`.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Answer(AnswerContent),
    /// This, which the question names, is not in view.
    NotSeen(String),
    /// Why not, and in what words.
    CannotTell(Reason, String),
}

impl Outcome {
    /// For a question whose subject, `name`, has failed the presence check with these log-odds.
    pub fn absent(name: String, odds: f32) -> Self {
        match odds < DENIED_BELOW {
            true => Self::NotSeen(name),
            false => {
                Self::CannotTell(Reason::Unsure, format!("I can't tell whether I see {name}."))
            }
        }
    }

    pub fn answer(short: impl Into<String>, text: String, unsure: bool) -> Self {
        Self::Answer(AnswerContent { short: short.into(), text, unsure, things: Vec::new() })
    }
}

impl From<Reason> for Outcome {
    fn from(reason: Reason) -> Self {
        Self::CannotTell(reason, reason.text().into())
    }
}

impl Reply {
    pub fn into_sentence(self) -> Option<String> {
        match self {
            Self::Sentence { text, .. } => Some(text),
            _ => None,
        }
    }
}
