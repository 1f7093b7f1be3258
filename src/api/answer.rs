//! The parts of an answer to a question. `docs/interface.md` describes each field.

use std::time::Duration;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Answer {
    pub id: u64,
    pub kind: AnswerKind,
    pub question: String,
    #[serde(flatten)]
    pub content: AnswerContent,
    pub stale: bool,
    /// Since the question.
    #[serde(rename = "latency_ms", serialize_with = "super::event::milliseconds")]
    pub latency: Duration,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct AnswerContent {
    pub short: String,
    pub text: String,
    pub unsure: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub things: Vec<Detection>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum AnswerKind {
    Open,
    Where,
    Count,
    Read,
    Fact,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Detection {
    pub name: &'static str,
    pub side: Side,
    /// Left, top, right and bottom, as shares of the picture.
    #[serde(rename = "box")]
    pub bounds: [f32; 4],
    #[serde(skip)]
    pub probability: f32,
}

/// A third of the picture, as the listener faces it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Side {
    Left,
    Ahead,
    Right,
}

/// Why a question gets no answer.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Reason {
    Unsure,
    Safety,
    NotVisual,
    NoText,
    Identity,
    Unsupported,
}

impl Side {
    pub const ALL: [Self; 3] = [Self::Left, Self::Ahead, Self::Right];

    /// `x` is a share of the picture's width.
    pub fn at(x: f32) -> Self {
        Self::ALL[((3.0 * x) as usize).min(2)]
    }

    pub fn phrase(self) -> &'static str {
        match self {
            Self::Left => "on the left",
            Self::Ahead => "ahead",
            Self::Right => "on the right",
        }
    }
}

impl Reason {
    /// The usual words for it.
    pub fn text(self) -> &'static str {
        match self {
            Self::Unsure => "I can't tell.",
            Self::Safety => {
                "I can't judge what is safe, but I can describe the view or read a sign."
            }
            Self::NotVisual => "I can't help with that, but I can describe, find, count and read.",
            Self::NoText => "I can't make out any text.",
            Self::Identity => "I don't say who people are, but I can describe them.",
            Self::Unsupported => {
                "I can't do that with this engine, but I can describe, find and count."
            }
        }
    }
}
