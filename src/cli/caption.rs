use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow};

use super::settings::{Settings, usage};
use crate::choice::choice;
use crate::command::Prompt;
use crate::config::EngineKind;
use crate::describe::Describer;
use crate::detail::Detail;
use crate::event::{ErrorCode, Event, Kind};
use crate::kernel::threads::compute;
use crate::link::terminal::{self, Style};
use crate::wording::Wording;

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
    #[arg(long, value_name = "WORDS", value_parser = Prompt::parse)]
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
        let mut describer = compute(|| Describer::load(&config))?;
        let mut code = ExitCode::SUCCESS;
        for path in &self.files {
            for kind in compute(|| describer.describe(path, levels, prompt.as_ref()))? {
                if matches!(kind, Kind::Error { code: ErrorCode::BadInput, .. }) {
                    code = ExitCode::FAILURE;
                }
                let file = Some(crate::secret::hidden(&path.to_string_lossy()));
                terminal::print(&Event { file, ..kind.into() }, style)?;
            }
        }
        Ok(code)
    }
}
