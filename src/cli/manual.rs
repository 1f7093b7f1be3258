use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};

#[derive(clap::Args)]
pub struct Args {
    folder: PathBuf,
}

impl Args {
    pub fn run(self, command: clap::Command) -> Result<ExitCode> {
        std::fs::create_dir_all(&self.folder)
            .and_then(|()| {
                clap_mangen::generate_to(command.version(env!("CARGO_PKG_VERSION")), &self.folder)
            })
            .with_context(|| format!("cannot write to {}", self.folder.display()))?;
        Ok(ExitCode::SUCCESS)
    }
}
