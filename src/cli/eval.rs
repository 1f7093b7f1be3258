use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};

use super::Settings;
use super::train::Data;
use crate::config::EngineKind;
use crate::kernel::threads::compute;
use crate::learn::dataset::{self, Split};
use crate::learn::evaluate::{self, Control, Trial};
use crate::{config, files};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    data: Data,
    /// vlm or scvc
    #[arg(long)]
    engine: Option<EngineKind>,
    /// train, validate or test, or several parted by commas
    #[arg(long, default_value = "test", value_delimiter = ',')]
    split: Vec<Split>,
    /// How many of each file's references give their first two words as a prompt
    #[arg(long, default_value = "5", value_name = "COUNT")]
    refinements: usize,
    /// A table of file and prompt, for more prompts to be answered
    #[arg(long, value_name = "FILE")]
    prompts: Option<PathBuf>,
    /// Show the networks random features (random) or another file's (other-file)
    #[arg(long, default_value = "none")]
    control: Control,
    /// Write each file's captions, refinements and references here, as JSON
    #[arg(long, value_name = "FILE")]
    captions: PathBuf,
}

impl Args {
    pub fn run(self, settings: &Settings) -> Result<ExitCode> {
        let mut config = settings.load()?;
        config.engine = self.engine.unwrap_or(config.engine);
        let mut items = self.data.read()?;
        items.retain(|item| self.split.contains(&item.split));
        ensure!(
            !items.is_empty(),
            "no file is in the {} split; choose another with --split",
            self.split[0]
        );
        let prompts = dataset::read(self.prompts.as_slice(), &self.data.media)?;
        let trial = Trial { control: self.control, refinements: self.refinements, prompts };
        let described =
            compute(|| evaluate::describe(items, &trial, &config, &config::cache_dir()?))?;
        files::write_whole(&self.captions, &serde_json::to_vec_pretty(&described)?)?;
        Ok(ExitCode::SUCCESS)
    }
}
