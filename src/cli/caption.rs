use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow};

use super::settings::{Settings, usage};
use crate::api::choice::choice;
use crate::api::command::{Command, Prompt};
use crate::api::config::EngineKind;
use crate::api::detail::Detail;
use crate::api::event::{Event, Kind};
use crate::api::request::Request;
use crate::daemon::offline::FileSession;
use crate::language::parse_prompt;
use crate::language::wording::Wording;
use crate::link::terminal::{self, Style};
use docent_kernel::threads::compute;

choice! {
    Levels { Low = "low", Medium = "medium", High = "high", All = "all" }
}

#[derive(clap::Args)]
pub struct Args {
    /// Videos and still images
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// vlm or scvc
    #[arg(long)]
    engine: Option<EngineKind>,
    /// low, medium, high or all
    #[arg(long)]
    detail: Option<Levels>,
    /// Describe each file again, starting with these one to four words
    #[arg(long, value_name = "WORDS", value_parser = parse_prompt)]
    prompt: Option<Prompt>,
    /// Print each event as a JSON object
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, settings: &Settings) -> Result<ExitCode> {
        let mut config = settings.load()?;
        config.engine = self.engine.unwrap_or(config.engine);
        let levels = match self.detail {
            None => &[config.detail.level(true)],
            Some(Levels::Low) => &[Detail::Low],
            Some(Levels::Medium) => &[Detail::Medium],
            Some(Levels::High) => &[Detail::High],
            Some(Levels::All) => Detail::ALL,
        };
        let style = Style::for_files(self.json, self.files.len());
        let prompt = self.prompt.map(|prompt| Wording::new(&config.wording).prompt(&prompt));
        let prompt = prompt.transpose().map_err(|why| usage(anyhow!("--prompt: {why}")))?;
        let commands: Vec<_> =
            [Command::Describe].into_iter().chain(prompt.map(Command::Prompt)).collect();
        let mut session = compute(|| FileSession::load(config.clone()))?.listing_exhibits();
        let mut code = ExitCode::SUCCESS;
        for path in &self.files {
            let file = Some(crate::sys::secret::hidden(&path.to_string_lossy()));
            let print = |event| Ok(terminal::print(&Event { file: file.clone(), ..event }, style)?);
            let requests = |opened| {
                commands.iter().map(|command| Request::new(Ok(command.clone()), opened)).collect()
            };
            if let Some(fault) =
                compute(|| session.answer(path, levels, &requests, &mut |event| print(event)))?
            {
                if matches!(fault, Kind::Error { .. }) {
                    code = ExitCode::FAILURE;
                }
                print(fault.into())?;
            }
        }
        Ok(code)
    }
}
