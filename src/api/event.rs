//! Everything that docent says. `docs/interface.md` describes each field.

use std::time::{Duration, SystemTime};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use crate::api::answer::{Answer, AnswerKind, Claim, Reason, Side, Source, milliseconds};
use crate::api::config::EngineKind;
use crate::api::detail::Detail;

/// Ignore types, fields and states that you do not know.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Event {
    #[serde(flatten)]
    pub kind: Kind,
    pub text: String,
    /// `text` for a terminal or a voice: one line, after any marks of doubt or age.
    #[serde(skip)]
    pub sentence: String,
    /// The code of the language of `text`, such as "de".
    pub language: String,
    /// The parts of `sentence` that are in other languages, for the voice.
    #[serde(skip)]
    pub quotes: Vec<Quote>,
    /// The command's own, if this answers one that had it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request_id: Option<serde_json::Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub file: Option<String>,
}

/// Words in one language.
#[derive(Clone, Debug, PartialEq)]
pub struct Quote {
    pub language: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema, strum::IntoStaticStr)]
#[serde(tag = "type", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    Caption(Caption),
    Refined(Refined),
    NotSeen {
        prompt: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        question: Option<String>,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        stale: bool,
    },
    Answer(Answer),
    CannotTell {
        question: String,
        reason: Reason,
    },
    Spotted {
        id: u64,
        prompt: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        side: Option<Side>,
    },
    Exhibit(Exhibit),
    /// Somebody needs a person.
    Alert {
        reason: AlertReason,
        /// What they said.
        question: String,
    },
    /// Another program's text has joined the speech queue.
    Said,
    Status {
        state: State,
        #[serde(skip_serializing_if = "Option::is_none")]
        device: Option<&'static str>,
    },
    Heard,
    Help,
    Error {
        code: ErrorCode,
    },
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Serialize,
    JsonSchema,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum AlertReason {
    /// Somebody is hurt, lost or in danger.
    #[default]
    Distress,
    /// They ask for a member of staff.
    Staff,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Caption {
    pub id: u64,
    pub detail: Detail,
    pub engine: EngineKind,
    pub source: Source,
    /// How many frames the window has.
    pub frames: usize,
    /// How many of them the caption was made from.
    pub encoded: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub claims: Vec<Claim>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unsure: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub stale: bool,
    #[serde(flatten)]
    pub timing: Timing,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Refined {
    pub id: u64,
    /// The id of the caption that was refined.
    pub refines: u64,
    pub prompt: String,
    pub detail: Detail,
    pub source: Source,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub claims: Vec<Claim>,
    pub unsure: bool,
    pub stale: bool,
    #[serde(flatten)]
    pub timing: Timing,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Exhibit {
    pub id: u64,
    /// Its folder's name.
    pub exhibit: String,
    pub title: String,
    pub detail: Detail,
    pub side: Side,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub stale: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Timing {
    /// When the newest frame of the scene was taken.
    #[serde(serialize_with = "rfc3339")]
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub frame_time: SystemTime,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stamp: Option<SourceTime>,
    /// Since that frame for narration, and since the command for an answer.
    #[serde(rename = "latency_ms", serialize_with = "milliseconds")]
    #[schemars(with = "u64")]
    pub latency: Duration,
}

/// A frame's time by its source's own clock, as ROS gives it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SourceTime {
    pub sec: i32,
    pub nanosec: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Loading,
    #[default]
    Ready,
    Stopped,
    TooDark,
    TooBright,
    NoDetail,
    Blurred,
    Frozen,
    CameraLost,
    CameraBack,
    Listening,
    MicrophoneLost,
    MicrophoneBack,
    SpeakerLost,
    SpeakerBack,
    RecorderLost,
    RecorderBack,
    Reloaded,
    Watching,
    VoiceChanged,
    Noted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ErrorCode {
    BadInput,
    BadCommand,
    UnknownWord,
    Busy,
    /// The work for it went wrong, and the log says how.
    Failed,
}

/// How the `bad_input` error that ends a failed reload starts.
pub const RELOAD_REFUSED: &str = "the old settings stay in force";

impl Kind {
    pub fn id_mut(&mut self) -> Option<&mut u64> {
        match self {
            Self::Caption(Caption { id, .. })
            | Self::Refined(Refined { id, .. })
            | Self::Answer(Answer { id, .. })
            | Self::Exhibit(Exhibit { id, .. })
            | Self::Spotted { id, .. } => Some(id),
            _ => None,
        }
    }

    /// Whether it is stale, and whether it is unsure.
    pub fn marks(&self) -> (bool, bool) {
        match *self {
            Self::Caption(Caption { stale, unsure, .. })
            | Self::Refined(Refined { stale, unsure, .. })
            | Self::Answer(Answer { stale, unsure, .. }) => (stale, unsure),
            Self::Exhibit(Exhibit { stale, .. }) | Self::NotSeen { stale, .. } => (stale, false),
            _ => (false, false),
        }
    }

    /// It does nothing to a kind that cannot be stale, and neither a fact nor a recall can.
    pub fn set_stale(&mut self, is_stale: bool) {
        match self {
            Self::Answer(Answer { kind: AnswerKind::Fact | AnswerKind::Recall, .. }) => {}
            Self::Caption(Caption { stale, .. })
            | Self::Refined(Refined { stale, .. })
            | Self::Answer(Answer { stale, .. })
            | Self::Exhibit(Exhibit { stale, .. })
            | Self::NotSeen { stale, .. } => *stale = is_stale,
            _ => {}
        }
    }

    pub fn set_source(&mut self, new: Source) {
        if let Self::Caption(Caption { source, .. })
        | Self::Refined(Refined { source, .. })
        | Self::Answer(Answer { source, .. }) = self
        {
            *source = new;
        }
    }

    pub fn set_latency(&mut self, since: Duration) {
        match self {
            Self::Caption(Caption { timing, .. }) | Self::Refined(Refined { timing, .. }) => {
                timing.latency = since
            }
            Self::Answer(Answer { latency, .. }) => *latency = since,
            _ => {}
        }
    }

    /// The listener's words, in a kind that has them.
    pub fn question(&self) -> &str {
        match self {
            Self::Answer(Answer { question, .. })
            | Self::CannotTell { question, .. }
            | Self::Alert { question, .. }
            | Self::NotSeen { question: Some(question), .. } => question,
            _ => "",
        }
    }

    /// Fills in the listener's words, in a kind that has a place for them.
    pub fn set_question(&mut self, words: &str) {
        if let Self::Answer(Answer { question, .. })
        | Self::CannotTell { question, .. }
        | Self::Alert { question, .. }
        | Self::NotSeen { question: Some(question), .. } = self
        {
            *question = words.into();
        }
    }
}

impl Event {
    /// A fault whose `text` is for an operator or a program, and is in no language pack.
    pub fn error(code: ErrorCode, text: impl AsRef<str>) -> Self {
        Self::new(Kind::Error { code }, crate::sys::secret::hidden(text.as_ref()))
    }

    /// Words that were spoken to docent, in the language with this code.
    pub fn heard(words: &str, language: &str) -> Self {
        Self { language: language.into(), ..Self::new(Kind::Heard, words.into()) }
    }

    /// In English, and with no marks.
    pub fn new(kind: Kind, text: String) -> Self {
        let (language, quotes) = ("en".into(), Vec::new());
        Self { kind, sentence: text.clone(), text, language, quotes, request_id: None, file: None }
    }

    /// `sentence`, cut wherever its language changes.
    pub fn by_language(&self) -> Vec<Quote> {
        let own = |text: &str| Quote { language: self.language.clone(), text: text.trim().into() };
        let (mut parts, mut rest) = (Vec::new(), self.sentence.as_str());
        for quote in &self.quotes {
            if let Some((before, after)) = rest.split_once(&quote.text) {
                parts.extend([own(before), quote.clone()]);
                rest = after;
            }
        }
        parts.push(own(rest));
        parts.retain(|part| self.quotes.is_empty() || part.text.contains(char::is_alphanumeric));
        parts
    }

    pub fn is_alert(&self) -> bool {
        matches!(self.kind, Kind::Alert { .. })
    }

    pub fn to_json(&self) -> String {
        // Only a map with keys that are not text could fail.
        serde_json::to_string(self).unwrap_or_default()
    }
}

pub fn rfc3339<S: Serializer>(time: &SystemTime, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&humantime::format_rfc3339_millis((*time).max(SystemTime::UNIX_EPOCH)))
}
