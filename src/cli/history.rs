use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::SystemTime;

use anyhow::{Result, anyhow};
use chrono::{DateTime, Local};

use super::settings::{Settings, usage};
use crate::api::config::Config;
use crate::history::{self, Entry};
use crate::language::Language;
use crate::sys::{clock, text};

#[derive(clap::Args)]
pub struct Args {
    /// Such as 10m, "2 hours", 14:30, yesterday, 2026-12-24 or "2026-12-24 14:30", in local time
    #[arg(long, value_name = "TIME", value_parser = |typed: &str| clock::parse_past(typed, Local::now()))]
    since: Option<SystemTime>,
    /// Print each entry as a JSON object, with the files of its frames
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, settings: &Settings) -> Result<ExitCode> {
        let (dir, mut run) = (folder(&settings.read()?)?, None);
        let mut out = std::io::stdout().lock();
        for entry in history::entries(&dir, self.since.unwrap_or(SystemTime::UNIX_EPOCH))? {
            if self.json {
                writeln!(out, "{}", entry.summary())?;
                continue;
            }
            if run.replace(entry.run.clone()).as_ref() != Some(&entry.run) {
                writeln!(out, "Run {}", text::printable(&entry.run))?;
            }
            writeln!(out, "{}", text::printable(&line(&entry)))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

pub fn folder(config: &Config) -> Result<PathBuf> {
    let unset = "no history is kept; add --set history.dir=FOLDER, or set it in the config";
    config.history.dir().ok_or_else(|| usage(anyhow!(unset)))
}

/// It names an entry as `docent replay` would: by its event's id, or else by its own number.
fn line(Entry { time, event, number, origin, .. }: &Entry) -> String {
    let time = DateTime::<Local>::from(*time).format("%Y-%m-%d %H:%M:%S");
    let name = match (event["id"].as_u64(), origin) {
        (Some(id), _) => format!("id {id}"),
        (None, Some(_)) => format!("entry {number}"),
        (None, None) => String::new(),
    };
    let asked = event["question"].as_str().or(event["prompt"].as_str());
    let asked = asked.filter(|asked| !asked.is_empty()).map(|asked| format!("({asked}) "));
    let kind = event["type"].as_str().unwrap_or_default();
    format!(
        "{time}  {name:11} {kind:11} {}{}",
        asked.unwrap_or_default(),
        Language::sentence_of(event)
    )
}
