//! Everything that docent says. `docs/interface.md` describes each field.

use std::fmt;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize, Serializer};

use crate::api::answer::{Answer, Reason, Side};
use crate::api::command::Prompt;
use crate::api::config::EngineKind;
use crate::api::detail::Detail;
use crate::api::task::Task;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Event {
    #[serde(flatten)]
    pub kind: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request_id: Option<serde_json::Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Only an event that a job's result has given has one.
    #[serde(skip)]
    pub task: Option<Box<Task>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, strum::IntoStaticStr)]
#[serde(tag = "type", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    Caption(Caption),
    Refined(Refined),
    NotSeen {
        prompt: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        question: Option<String>,
        text: String,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        stale: bool,
    },
    Answer(Answer),
    CannotTell {
        question: String,
        reason: Reason,
        text: String,
    },
    Spotted {
        id: u64,
        prompt: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        side: Option<Side>,
        text: String,
    },
    Exhibit(Exhibit),
    /// Another program's text has joined the speech queue.
    Said {
        text: String,
    },
    Status {
        state: State,
        text: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        device: Option<&'static str>,
    },
    Heard {
        text: String,
    },
    Help {
        text: &'static str,
    },
    Error {
        code: ErrorCode,
        text: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Caption {
    pub id: u64,
    pub text: String,
    pub detail: Detail,
    pub engine: EngineKind,
    pub frames: usize,
    pub encoded: usize,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub stale: bool,
    #[serde(flatten)]
    pub timing: Timing,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Refined {
    pub id: u64,
    pub refines: u64,
    pub prompt: String,
    pub text: String,
    pub detail: Detail,
    pub unsure: bool,
    pub stale: bool,
    #[serde(flatten)]
    pub timing: Timing,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Exhibit {
    pub id: u64,
    /// Its folder's name.
    pub exhibit: String,
    pub title: String,
    pub detail: Detail,
    pub side: Side,
    /// The curator's, word for word.
    pub text: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub stale: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Timing {
    /// When the newest frame of the scene was taken.
    #[serde(serialize_with = "rfc3339")]
    pub frame_time: SystemTime,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stamp: Option<SourceTime>,
    /// Since that frame for narration, and since the command for an answer.
    #[serde(rename = "latency_ms", serialize_with = "milliseconds")]
    pub latency: Duration,
}

/// A frame's time by its source's own clock, as ROS gives it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceTime {
    pub sec: i32,
    pub nanosec: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Loading,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorCode {
    BadInput,
    BadCommand,
    UnknownWord,
    Busy,
}

/// How the `bad_input` error that ends a failed reload starts.
pub const RELOAD_REFUSED: &str = "the old settings stay in force";

impl Kind {
    pub fn status(state: State) -> Self {
        Self::status_on(state, None)
    }

    /// The models are loaded, on this device.
    pub fn ready(device: &'static str) -> Self {
        Self::status_on(State::Ready, Some(device))
    }

    fn status_on(state: State, device: Option<&'static str>) -> Self {
        let text = match state {
            State::Loading => "Loading.",
            State::Ready => "Ready.",
            State::Stopped => "Stopped.",
            State::TooDark => "It is too dark to see.",
            State::TooBright => "It is too bright to see.",
            State::Blurred => "The picture is too blurred. Hold still, or check the lens.",
            State::NoDetail => "I can't make anything out. The lens may be covered.",
            State::Frozen => "The picture has frozen.",
            State::CameraLost => "The camera is not sending pictures.",
            State::CameraBack => "The camera is back.",
            State::Listening => "Listening.",
            State::MicrophoneLost => "I can't hear: there is no working microphone.",
            State::MicrophoneBack => "I can hear again.",
            State::SpeakerLost => "I can't speak: there is no working speaker or voice.",
            State::SpeakerBack => "I can speak again.",
            State::RecorderBack => "The history is being kept again.",
            State::Reloaded => "The new settings are in force.",
            State::RecorderLost | State::Watching | State::VoiceChanged | State::Noted => "",
        };
        Self::Status { state, text: text.into(), device }
    }

    pub fn status_with(state: State, text: impl Into<String>) -> Self {
        Self::Status { state, text: text.into(), device: None }
    }

    pub fn deaf() -> Self {
        Self::status_with(State::MicrophoneLost, "I can't hear: the speech model cannot be used.")
    }

    pub fn not_caught() -> Self {
        Self::error(ErrorCode::BadCommand, "I didn't catch that.")
    }

    pub fn help() -> Self {
        Self::Help {
            text: "Ask me, for example: what is in front of me? Where is the door? What does the sign say?",
        }
    }

    pub fn error(code: ErrorCode, text: impl AsRef<str>) -> Self {
        Self::Error { code, text: crate::sys::secret::hidden(text.as_ref()) }
    }

    pub fn not_seen(prompt: &Prompt, subject: &str, stale: bool) -> Self {
        let text = format!("I don't see {}.", subject.replacen("something ", "anything ", 1));
        Self::NotSeen { prompt: prompt.to_string(), question: None, text, stale }
    }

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

    pub fn unknown_word(word: &str) -> Self {
        Self::error(ErrorCode::UnknownWord, format!("I don't know the word \"{word}\"."))
    }
}

impl From<Kind> for Event {
    fn from(kind: Kind) -> Self {
        Self { kind, request_id: None, file: None, task: None }
    }
}

/// The sentence for a terminal or a voice.
impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (text, stale, unsure) = match self {
            Self::Caption(caption) => (caption.text.as_str(), caption.stale, false),
            Self::Refined(refined) => (refined.text.as_str(), refined.stale, refined.unsure),
            Self::NotSeen { text, stale, .. } => (text.as_str(), *stale, false),
            Self::Answer(Answer { content, stale, .. }) => {
                (content.text.as_str(), *stale, content.unsure)
            }
            // A curator's text may be typed over several lines.
            Self::Exhibit(Exhibit { text, stale, .. }) => {
                let words: Vec<&str> = text.split_whitespace().collect();
                return f.write_str(&marked(&words.join(" "), *stale, false));
            }
            Self::Help { text } => (*text, false, false),
            Self::Status { text, .. }
            | Self::Error { text, .. }
            | Self::CannotTell { text, .. }
            | Self::Spotted { text, .. }
            | Self::Said { text }
            | Self::Heard { text } => (text.as_str(), false, false),
        };
        f.write_str(&marked(text, stale, unsure))
    }
}

pub fn marked(text: &str, stale: bool, unsure: bool) -> String {
    let mark = |applies, word| if applies { word } else { "" };
    format!("{}{}{text}", mark(stale, "Earlier: "), mark(unsure, "Possibly: "))
}

/// The same sentence, for an event that has been read back from JSON.
pub fn sentence_of(event: &serde_json::Value) -> String {
    let text = event["text"].as_str().unwrap_or_default();
    marked(text, event["stale"] == true, event["unsure"] == true)
}

impl Event {
    pub fn to_json(&self) -> String {
        // Only a map with keys that are not text could fail.
        serde_json::to_string(self).unwrap_or_default()
    }
}

pub fn rfc3339<S: Serializer>(time: &SystemTime, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&humantime::format_rfc3339_millis((*time).max(SystemTime::UNIX_EPOCH)))
}

pub(super) fn milliseconds<S: Serializer>(
    duration: &Duration,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.serialize_u64(duration.as_millis() as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_keep_their_wire_format() {
        let timing = Timing {
            frame_time: humantime::parse_rfc3339("2026-12-25T10:00:00.12Z").unwrap(),
            stamp: None,
            latency: Duration::from_millis(180),
        };
        let (text, detail) = ("A road runs.".to_owned(), Detail::Medium);
        let engine = EngineKind::Scvc;
        let caption = Caption {
            id: 7,
            text: text.clone(),
            detail,
            engine,
            frames: 80,
            encoded: 2,
            stale: false,
            timing,
        };
        assert_eq!(
            serde_json::to_string(&Event::from(Kind::Caption(caption))).unwrap(),
            r#"{"type":"caption","id":7,"text":"A road runs.","detail":"medium","engine":"scvc","frames":80,"encoded":2,"frame_time":"2026-12-25T10:00:00.120Z","latency_ms":180}"#
        );
        let absent = Kind::not_seen(
            &Prompt::exactly(vec!["a".into(), "dog".into()]).unwrap(),
            "a dog",
            false,
        );
        assert_eq!(
            serde_json::to_string(&Event::from(absent)).unwrap(),
            r#"{"type":"not_seen","prompt":"a dog","text":"I don't see a dog."}"#
        );
        let prompt = "a road".to_owned();
        let kind = Kind::Refined(Refined {
            id: 8,
            refines: 7,
            prompt,
            text,
            detail,
            unsure: true,
            stale: true,
            timing,
        });
        assert_eq!(kind.to_string(), "Earlier: Possibly: A road runs.");
        assert_eq!(
            serde_json::to_string(&Event { request_id: Some(3.into()), ..kind.into() }).unwrap(),
            r#"{"type":"refined","id":8,"refines":7,"prompt":"a road","text":"A road runs.","detail":"medium","unsure":true,"stale":true,"frame_time":"2026-12-25T10:00:00.120Z","latency_ms":180,"request_id":3}"#
        );
    }
}
