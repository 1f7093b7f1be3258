use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::Settings;
use crate::api::choice;
use crate::api::config::EngineKind;
use crate::api::event::Kind;
use crate::daemon::replay::replay;
use crate::history::{self, Entry};
use crate::language::{Language, Languages};
use crate::link::terminal::{self, Style};
use docent_kernel::threads::compute;

#[derive(clap::Args)]
pub struct Args {
    /// The event's id, as `docent history` shows it
    #[arg(required_unless_present = "entry")]
    id: Option<u64>,
    /// The run that had that id [default: the newest]
    #[arg(long)]
    run: Option<String>,
    /// Instead, the number of an entry, for an event with no id such as "I don't see…"
    #[arg(long, value_name = "NUMBER", conflicts_with_all = ["id", "run"])]
    entry: Option<u64>,
    /// vlm or scvc
    #[arg(long, value_parser = choice::parse::<EngineKind>)]
    engine: Option<EngineKind>,
    /// Print the event as a JSON object
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, settings: &Settings) -> Result<ExitCode> {
        let mut config = settings.load()?;
        config.engine = self.engine.unwrap_or(config.engine);
        let entry = self.find(&super::history::folder(&config)?)?;
        let origin = entry
            .origin
            .as_ref()
            .context("that event was made from no frame that is still kept")?;
        let record = entry.read_record(origin)?;
        let present = history::settings_of(&config);
        for (key, recorded) in &origin.settings {
            if let Some(now) = present.get(key).filter(|&now| now != recorded) {
                log::info!("{key} was {recorded}, and is now {now}");
            }
        }
        let question = entry.event["question"].as_str().unwrap_or_default();
        let languages = Languages::load(&config)?;
        let language =
            entry.event["language"].as_str().and_then(|code| languages.get(code)).cloned();
        let mut event =
            languages.answer(&language.unwrap_or_default(), compute(|| replay(record, config))?);
        let kind = &mut event.kind;
        kind.set_question(question);
        if let Some((id, recorded)) = kind.id_mut().zip(entry.event["id"].as_u64()) {
            *id = recorded;
        }
        if let (Kind::Refined(refined), Some(id)) = (kind, entry.event["refines"].as_u64()) {
            refined.refines = id;
        }
        terminal::print(&event, Style::for_files(self.json, 1))?;
        let again = serde_json::to_value(&event)?;
        if ["text", "unsure"].iter().any(|field| again[field] != entry.event[field]) {
            log::info!("what it said then was: {}", Language::sentence_of(&entry.event));
        }
        Ok(ExitCode::SUCCESS)
    }

    fn find(&self, dir: &Path) -> Result<Entry> {
        let Some(id) = self.id else {
            let number = self.entry.unwrap_or_default();
            let entry = history::numbered(dir, number)?;
            return entry.with_context(|| format!("the history has no entry {number}"));
        };
        let mut all = history::entries_before(dir, u64::MAX)?.peekable();
        let newest = all.peek().map(|entry| entry.run.clone());
        let run = self.run.clone().or(newest).context("the history is empty")?;
        let from_its_end = all.skip_while(|entry| entry.run != run);
        let mut of_run = from_its_end.take_while(|entry| entry.run == run).peekable();
        ensure!(of_run.peek().is_some(), "the history has no run {run:?}; see `docent history`");
        // `repeat` says an event again with the same id, so it is the first that has the frames.
        let first = of_run.filter(|entry| entry.event["id"] == id).last();
        first.with_context(|| {
            format!("run {run} has no event with the id {id}; see `docent history`")
        })
    }
}
