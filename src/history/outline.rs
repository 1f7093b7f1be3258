//! The few fields of an entry that a report counts. They are alike in every version, and are read far
//! faster than a whole entry.

use std::time::SystemTime;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};

use super::entry::{VERSION, parse_time};

#[derive(Deserialize)]
pub struct Outline {
    version: u32,
    pub run: String,
    #[serde(deserialize_with = "parse_time")]
    pub time: SystemTime,
    pub event: EventOutline,
    pub origin: Option<OriginOutline>,
}

#[derive(Deserialize)]
pub struct EventOutline {
    #[serde(rename = "type")]
    pub kind: String,
    pub id: Option<u64>,
    pub exhibit: Option<String>,
    pub title: Option<String>,
    pub question: Option<String>,
    pub reason: Option<String>,
    pub language: Option<String>,
    #[serde(default)]
    pub stale: bool,
}

#[derive(Deserialize)]
pub struct OriginOutline {
    pub task: TaskOutline,
    /// It is there if the event answered a request.
    pub intent: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub struct TaskOutline {
    pub kind: String,
    /// The one in view.
    pub exhibit: Option<String>,
    /// The one that a question was about, if any. Earlier releases did not record that.
    #[serde(default, deserialize_with = "recorded")]
    pub about: Option<Option<String>>,
}

impl Outline {
    /// `None` for a line that is damaged, or of a later version.
    pub(super) fn parse(line: &[u8]) -> Option<Self> {
        serde_json::from_slice(line).ok().filter(|outline: &Self| outline.version <= VERSION)
    }
}

fn recorded<'de, D: Deserializer<'de>>(field: D) -> Result<Option<Option<String>>, D::Error> {
    Option::deserialize(field).map(Some)
}
