use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::SystemTime;

use anyhow::{Context, Result};
use chrono::Local;

use super::settings::Settings;
use crate::report::Report;
use crate::sys::clock;
use docent_kernel::threads::compute;

#[derive(clap::Args)]
pub struct Args {
    /// Each robot's history, or a folder that holds them [default: history.dir]
    #[arg(value_name = "HISTORY")]
    histories: Vec<PathBuf>,
    /// Such as "7 days", yesterday or 2026-12-24, in local time
    #[arg(long, value_name = "TIME", value_parser = |typed: &str| clock::parse_past(typed, Local::now()))]
    since: Option<SystemTime>,
    /// Print it as one JSON object
    #[arg(long, group = "format")]
    json: bool,
    /// Print it as one table for a spreadsheet
    #[arg(long, group = "format")]
    csv: bool,
    /// Write it as one page with charts
    #[arg(long, group = "format", value_name = "FILE")]
    html: Option<PathBuf>,
}

impl Args {
    pub fn run(mut self, settings: &Settings) -> Result<ExitCode> {
        let config = settings.load()?;
        if self.histories.is_empty() {
            self.histories.push(super::history::folder(&config)?);
        }
        let since = self.since.unwrap_or(SystemTime::UNIX_EPOCH);
        let report = compute(|| Report::of(&self.histories, since, &config))?;
        let mut out = std::io::stdout().lock();
        match &self.html {
            Some(file) => std::fs::write(file, report.to_html())
                .with_context(|| format!("cannot write {}", file.display()))?,
            None if self.json => writeln!(out, "{}", serde_json::to_string(&report)?)?,
            None if self.csv => out.write_all(&report.to_csv()?)?,
            None => out.write_all(report.to_text().as_bytes())?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
