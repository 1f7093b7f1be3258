//! One line of the history: an event, and what it was made from.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value, json};

use crate::api::config::Config;
use crate::api::event::rfc3339;
use crate::api::intent::Intent;
use crate::capture::{Picture, decode_still};
use crate::engine::ClipPictures;

pub const VERSION: u32 = 2;
/// The most that `window.frames` can be.
const LONGEST_WINDOW: usize = 1000;

#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub(super) version: u32,
    /// It counts on from one run to the next.
    #[serde(rename = "entry")]
    pub number: u64,
    pub run: String,
    #[serde(serialize_with = "rfc3339", deserialize_with = "parse_time")]
    pub time: SystemTime,
    pub event: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    /// The segment that it was read from.
    #[serde(skip)]
    pub(super) folder: PathBuf,
}

/// A `Record` as it is stored, with each picture as its number in the segment.
#[derive(Serialize, Deserialize)]
pub struct Origin {
    #[serde(rename = "task")]
    pub(super) job: StoredJob,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) intent: Option<Intent>,
    /// Each one's position in the window, and its picture.
    pub(super) keyframes: Vec<(usize, u32)>,
    pub(super) window: usize,
    pub(super) newest: Option<u32>,
    pub(super) sharpest: Option<u32>,
    pub(super) lacked_detector: bool,
    /// Whether `history.frames` was off.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) frames_omitted: bool,
    pub settings: BTreeMap<String, Value>,
}

/// A skill's job, as the fields of its own type.
#[derive(Clone, Serialize, Deserialize)]
pub struct StoredJob {
    pub kind: String,
    #[serde(flatten)]
    pub fields: Map<String, Value>,
}

/// All that it takes to make an event again, besides the settings.
#[derive(Clone)]
pub struct Record {
    pub job: StoredJob,
    /// The request that it answered, if there was one.
    pub intent: Option<Intent>,
    pub inputs: JobInputs,
}

/// The frames and models that a job had.
#[derive(Clone, Default)]
pub struct JobInputs {
    pub keyframes: ClipPictures,
    /// At full size, as is the next.
    pub newest: Option<Arc<Picture>>,
    pub sharpest: Option<Arc<Picture>>,
    /// Whether the detector's model had yet to be fetched.
    pub lacked_detector: bool,
}

impl Entry {
    /// The event's own fields, with the entry's beside them.
    pub fn summary(&self) -> Value {
        let time = humantime::format_rfc3339_millis(self.time).to_string();
        let mut summary = json!({"entry": self.number, "run": self.run, "time": time});
        if let (Some(summary), Some(event)) = (summary.as_object_mut(), self.event.as_object()) {
            summary.extend(event.clone());
        }
        summary["pictures"] = self.pictures().iter().map(|path| path.to_string_lossy()).collect();
        summary
    }

    /// The files that are there. The one that best shows what the event is about comes last.
    pub fn pictures(&self) -> Vec<PathBuf> {
        let Some(Origin { keyframes, newest, sharpest, .. }) = &self.origin else {
            return Vec::new();
        };
        let numbers = keyframes.iter().map(|(_, number)| number).chain(newest).chain(sharpest);
        let paths = numbers.map(|&number| picture_path(&self.folder, number));
        paths.filter(|path| path.exists()).collect()
    }

    pub fn read_record(&self, origin: &Origin) -> Result<Record> {
        ensure!(!origin.frames_omitted, "its frames were not kept, since history.frames was false");
        let read = |number| {
            let path = picture_path(&self.folder, number);
            let bytes = std::fs::read(&path).map_err(Into::into);
            let picture = bytes.and_then(|bytes| decode_still(&bytes)).map(Arc::new);
            picture.with_context(|| format!("its frame {} was not kept whole", path.display()))
        };
        let (positions, numbers): (Vec<_>, Vec<_>) = origin.keyframes.iter().copied().unzip();
        ensure!(
            origin.window <= LONGEST_WINDOW && positions.iter().all(|&at| at < origin.window),
            "its line is damaged"
        );
        let pictures = numbers.into_iter().map(read).collect::<Result<_>>()?;
        let inputs = JobInputs {
            keyframes: ClipPictures { pictures, positions, len: origin.window },
            newest: origin.newest.map(read).transpose()?,
            sharpest: origin.sharpest.map(read).transpose()?,
            lacked_detector: origin.lacked_detector,
        };
        Ok(Record { job: origin.job.clone(), intent: origin.intent.clone(), inputs })
    }
}

/// Those that shape what is said of given frames, by their keys.
pub fn settings_of(config: &Config) -> BTreeMap<String, Value> {
    let (all, engine) =
        (serde_json::to_value(config).unwrap_or_default(), config.engine.into_str());
    let mut settings = BTreeMap::from([("engine".to_owned(), engine.into())]);
    for section in [engine, "wording"] {
        let keys = all[section].as_object().into_iter().flatten();
        settings.extend(keys.map(|(key, value)| (format!("{section}.{key}"), value.clone())));
    }
    settings
}

pub fn picture_path(folder: &Path, number: u32) -> PathBuf {
    folder.join(format!("{number}.png"))
}

pub fn parse_time<'de, D: Deserializer<'de>>(deserializer: D) -> Result<SystemTime, D::Error> {
    humantime::parse_rfc3339(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
}
