use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};

use super::Settings;
use super::train::Data;
use crate::learn::dataset::Split;
use crate::learn::evaluate::{self, Control};
use crate::{config, files};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    data: Data,
    /// train, validate or test
    #[arg(long, default_value = "test")]
    split: Split,
    /// Show the networks random features (random) or another file's (other-file)
    #[arg(long, default_value = "none")]
    control: Control,
    /// Write each file's captions, refinements and references here, as JSON
    #[arg(long, value_name = "FILE")]
    captions: PathBuf,
}

impl Args {
    pub fn run(self, settings: &Settings) -> Result<ExitCode> {
        let config = settings.load()?;
        let mut items = self.data.read()?;
        items.retain(|item| item.split == self.split);
        ensure!(
            !items.is_empty(),
            "no file is in the {} split; choose another with --split",
            self.split
        );
        let described = evaluate::describe(items, self.control, &config, &config::cache_dir()?)?;
        files::write_whole(&self.captions, &serde_json::to_vec_pretty(&described)?)?;
        Ok(ExitCode::SUCCESS)
    }
}
