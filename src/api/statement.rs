//! An event that has yet to be put into words, and the messages that several layers say.

use serde::Serialize;

use super::answer::Reason;
use super::event::{ErrorCode, Kind, State};
use super::message::Message;

/// A language pack renders it as an `Event`.
#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub kind: Kind,
    pub message: Message,
}

#[derive(Serialize, strum::EnumIter)]
#[serde(rename_all = "kebab-case")]
pub enum Says {
    Status {
        state: State,
    },
    CannotTell {
        reason: Reason,
    },
    Earlier {
        text: String,
    },
    Possibly {
        text: String,
    },
    Heard {
        text: String,
    },
    NotCaught,
    ViewUnclear,
    /// Said in place of the tone, where that cannot be played.
    PromptToSpeak,
    RecorderLost {
        cause: String,
    },
    ReloadedInPart,
}

impl Statement {
    pub fn new(kind: Kind, message: impl Into<Message>) -> Self {
        Self { kind, message: message.into() }
    }

    /// In the usual words for `state`.
    pub fn status(state: State) -> Self {
        Self::status_with(state, Says::Status { state })
    }

    pub fn status_with(state: State, message: impl Into<Message>) -> Self {
        Self::new(Kind::Status { state, device: None }, message)
    }

    /// In the usual words for `reason`.
    pub fn cannot_tell(reason: Reason) -> Self {
        Self::cannot_tell_with(reason, Says::CannotTell { reason })
    }

    pub fn cannot_tell_with(reason: Reason, message: impl Into<Message>) -> Self {
        Self::new(Kind::CannotTell { question: String::new(), reason }, message)
    }

    pub fn error(code: ErrorCode, message: impl Into<Message>) -> Self {
        Self::new(Kind::Error { code }, message)
    }

    pub fn not_caught() -> Self {
        Self::error(ErrorCode::BadCommand, Says::NotCaught)
    }
}
