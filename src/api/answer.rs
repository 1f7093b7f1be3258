//! The parts of an answer to a question. `docs/interface.md` describes each field.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Answer {
    pub id: u64,
    pub kind: AnswerKind,
    pub question: String,
    /// A word or two, a side, digits, the text that was read, or the fact.
    pub short: String,
    pub unsure: bool,
    pub source: Source,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub things: Vec<Detection>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub claims: Vec<Claim>,
    /// For a recall: since the camera showed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds_ago: Option<u64>,
    pub stale: bool,
    /// Since the question.
    #[serde(rename = "latency_ms", serialize_with = "milliseconds")]
    #[schemars(with = "u64")]
    pub latency: Duration,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AnswerKind {
    #[default]
    Open,
    Where,
    Count,
    Read,
    /// A value from a text, with its line.
    Text,
    Fact,
    Recall,
}

/// Whose model has looked at the picture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    #[default]
    Local,
    Server,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[schemars(rename = "Thing")]
pub struct Detection {
    pub name: &'static str,
    pub side: Side,
    /// Left, top, right and bottom, as shares of the picture.
    #[serde(rename = "box")]
    pub bounds: [f32; 4],
    #[serde(skip)]
    pub probability: f32,
}

/// One thing that an event says of the view.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Claim {
    /// In English and with no article: "kitchen", "red car" or "man riding a horse".
    pub name: String,
    /// The probability that it is true, from 0 to 1.
    #[serde(serialize_with = "thousandths")]
    #[schemars(with = "f64")]
    pub confidence: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub side: Option<Side>,
}

/// A sentence about a scene, with what it claims.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Description {
    pub text: String,
    pub claims: Vec<Claim>,
    /// Whether its subject is only likely.
    pub unsure: bool,
}

/// A third of the picture, as the listener faces it.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Side {
    Left,
    #[default]
    Ahead,
    Right,
}

/// Why a question gets no answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    #[default]
    Unsure,
    Safety,
    NotVisual,
    NoText,
    Identity,
    Unsupported,
    NotUnderstood,
    /// The words are in a language that it lacks, or ask for one.
    Language,
    /// A model that it needs is being downloaded.
    Loading,
}

impl Side {
    pub const ALL: [Self; 3] = [Self::Left, Self::Ahead, Self::Right];

    /// `x` is a share of the picture's width.
    pub fn at(x: f32) -> Self {
        Self::ALL[((3.0 * x) as usize).min(2)]
    }

    /// How far `x` is from the nearest line between two sides.
    pub fn clearance(x: f32) -> f32 {
        [1.0, 2.0].map(|line: f32| (x - line / 3.0).abs()).into_iter().fold(1.0, f32::min)
    }
}

pub(super) fn milliseconds<S: serde::Serializer>(
    duration: &Duration,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.serialize_u64(duration.as_millis() as u64)
}

fn thousandths<S: serde::Serializer>(share: &f32, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64((f64::from(*share) * 1000.0).round() / 1000.0)
}
