use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;

use super::Settings;
use crate::doctor::{self, Verdict};

#[derive(clap::Args)]
pub struct Args {
    /// Print each finding as a JSON object
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, settings: &Settings) -> Result<ExitCode> {
        let mut code = ExitCode::SUCCESS;
        doctor::examine(settings.load(), settings.file().as_deref(), &mut |finding| {
            if finding.verdict == Verdict::Failed {
                code = ExitCode::FAILURE;
            }
            let line =
                if self.json { serde_json::to_string(&finding)? } else { finding.to_string() };
            Ok(writeln!(std::io::stdout(), "{line}")?)
        })?;
        Ok(code)
    }
}
