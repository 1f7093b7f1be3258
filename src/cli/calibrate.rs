use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::Settings;
use crate::api::config::Config;
use crate::belief::Verifier;
use crate::engine::vlm::Adapter;
use crate::learn::calibration::calibrate;
use crate::learn::dataset::{self, Files, Question};
use docent_kernel::threads::compute;

#[derive(clap::Args)]
pub struct Args {
    /// A CSV or TSV of file, question and answers
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// A folder of pictures that are not under the table's own folder
    #[arg(long, value_name = "DIR")]
    media: Vec<PathBuf>,
    /// The folder for the verifier and its adapter, to be named in vlm.weights
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

impl Args {
    pub fn run(self, settings: &Settings) -> Result<ExitCode> {
        let (config, mut questions) = (settings.load()?, Vec::new());
        for table in &self.data {
            questions.extend(dataset::read_questions(table, Files::Media(&self.media))?);
        }
        let (adapter, out) = (Adapter::load(&config)?, &self.out);
        let path = out.join(adapter.network.file_name());
        if !path.exists() {
            std::fs::create_dir_all(out)
                .with_context(|| format!("cannot create {}", out.display()))?;
            adapter.write(&path)?;
        }
        let (folder, is_same) = (
            out.display(),
            Adapter::read(&path, adapter.network)?.with_every_task()?.checksum()
                == adapter.checksum(),
        );
        anyhow::ensure!(
            is_same,
            "{folder} holds another adapter than the one in force; to calibrate it, add --set vlm.weights={folder}"
        );
        write(&questions, &config, out)?;
        log::info!("use it with --set vlm.model={} --set vlm.weights={folder}", config.vlm.model);
        Ok(ExitCode::SUCCESS)
    }
}

/// Fits the verifier of `config` to `questions`, and writes it into `folder`.
pub fn write(questions: &[Question], config: &Config, folder: &Path) -> Result<()> {
    compute(|| calibrate(questions, config))?.write(folder)?;
    log::info!("wrote {}", folder.join(Verifier::FILE_NAME).display());
    Ok(())
}
