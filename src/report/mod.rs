//! What robots have presented and been asked, summed up from their histories for a venue's staff.

mod csv;
mod grouping;
mod html;
mod tables;
mod tally;
mod text;

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::Serialize;

use crate::api::config::Config;
use crate::history;
use crate::venue::Folder;
use tally::Tally;

/// Times are local, in RFC 3339.
#[derive(Serialize, JsonSchema)]
pub struct Report {
    /// The version of this format.
    pub version: u32,
    /// The venue's name.
    pub venue: Option<String>,
    /// The times of the first entry and of the last.
    pub from: Option<String>,
    pub to: Option<String>,
    pub total: Counts,
    /// The most presented comes first.
    pub works: Vec<Work>,
    /// The most asked comes first.
    pub unanswered: Vec<Unanswered>,
    /// From "00" to "23".
    pub hours: Vec<Share>,
    pub days: Vec<Share>,
    pub languages: Vec<Share>,
    /// One for each history, by its folder.
    pub robots: Vec<Share>,
    pub alerts: Alerts,
    /// What is missing from the report, and why.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Default, Serialize, JsonSchema)]
pub struct Counts {
    pub events: u64,
    /// How often an exhibit was introduced.
    pub presented: u64,
    pub questions: u64,
    pub unanswered: u64,
}

#[derive(Serialize, JsonSchema)]
pub struct Share {
    pub name: String,
    #[serde(flatten)]
    pub counts: Counts,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Work {
    /// Its folder's name.
    pub exhibit: String,
    pub title: String,
    pub presented: u64,
    pub questions: u64,
    pub unanswered: u64,
}

/// Questions that mean the same, and got no answer.
#[derive(Serialize, JsonSchema)]
pub struct Unanswered {
    /// The commonest wording.
    pub question: String,
    pub count: u64,
    /// The next commonest.
    pub wordings: Vec<String>,
    /// The titles of the works that it was most asked about.
    pub works: Vec<String>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Alerts {
    pub distress: u64,
    pub staff: u64,
    /// The newest comes first.
    pub latest: Vec<RecordedAlert>,
}

#[derive(Serialize, JsonSchema)]
pub struct RecordedAlert {
    pub time: String,
    pub robot: String,
    pub reason: String,
    /// What the person said.
    pub question: String,
}

impl Report {
    /// Each of `histories` is one robot's folder, or a folder of those.
    pub fn of(histories: &[PathBuf], since: SystemTime, config: &Config) -> Result<Self> {
        let mut tally = Tally::default();
        for dir in robots_in(histories)? {
            tally.begin_robot(dir.display().to_string());
            history::each_outline(&dir, since, |outline| tally.count(outline))?;
        }
        // The report can do without the venue, which only has titles to add.
        let venue = config.venue.dir().and_then(|dir| Folder::read(&dir).ok());
        Ok(tally.into_report(venue, |wordings| grouping::groups(wordings, config)))
    }

    pub fn to_text(&self) -> String {
        text::render(self)
    }

    pub fn to_csv(&self) -> Result<Vec<u8>> {
        csv::render(self)
    }

    pub fn to_html(&self) -> String {
        html::render(self)
    }
}

/// Each history once, however often it is named.
fn robots_in(folders: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut robots = Vec::new();
    for folder in folders {
        if history::is_in(folder)? {
            robots.push(folder.clone());
            continue;
        }
        let mut inside = Vec::from_iter(folder.read_dir()?.flatten().map(|entry| entry.path()));
        let is_empty = inside.is_empty();
        inside.retain(|path| path.is_dir());
        inside.sort();
        let before = robots.len();
        for path in inside {
            robots.extend(history::is_in(&path)?.then_some(path));
        }
        ensure!(is_empty || robots.len() > before, "{} holds no history", folder.display());
    }
    let mut seen = Vec::new();
    let whole = |path: &Path| {
        path.canonicalize().with_context(|| format!("cannot read {}", path.display()))
    };
    for robot in std::mem::take(&mut robots) {
        if !seen.contains(&whole(&robot)?) {
            seen.push(whole(&robot)?);
            robots.push(robot);
        }
    }
    Ok(robots)
}
