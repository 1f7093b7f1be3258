use anyhow::{Result, anyhow, ensure};

use super::settings::usage;
use super::training::CommonArgs;
use crate::api::config::Config;
use crate::belief::Verifier;
use crate::engine::vlm::Adapter;
use crate::learn::dataset::{self, Question, Split};
use crate::learn::film;

#[derive(clap::Args)]
#[group(id = "film")]
pub struct Args {
    #[command(flatten)]
    common: CommonArgs,
    /// Start from the bare model, and not from the adapter in force
    #[arg(long)]
    fresh: bool,
    /// The tables hold questions and their answers, as for `docent calibrate`, and not captions
    #[arg(long, conflicts_with = "fresh")]
    questions: bool,
}

impl Args {
    pub fn run(self, mut config: Config) -> Result<()> {
        let common = &self.common;
        if common.data.features.is_some() {
            return Err(usage(anyhow!("the vlm engine takes no --features")));
        }
        let verifier = Verifier::load(&config)?;
        let (adapter, held_out) =
            if self.questions { self.on_questions(&config)? } else { self.on_captions(&config)? };
        common
            .save(&adapter, &format!("--set vlm.model={} --set vlm.weights", config.vlm.model))?;
        verifier.write(&common.out)?;
        if held_out.is_empty() {
            log::info!("the verifier is kept as it was, for want of files in the validate split");
            return Ok(());
        }
        config.vlm.set_weights(&common.out);
        super::calibrate::write(&held_out, &config, &common.out)
    }

    /// This and the next give the adapter, and the questions on which it is to be calibrated.
    fn on_captions(&self, config: &Config) -> Result<(Adapter, Vec<Question>)> {
        let items = self.common.data.read()?;
        let (schedule, held_out) =
            (self.common.schedule(film::usual_steps(&items)), film::questions(&items));
        let train = |workspace: &_| film::train(items, schedule, self.fresh, config, workspace);
        Ok((self.common.run("film", train)?, held_out))
    }

    fn on_questions(&self, config: &Config) -> Result<(Adapter, Vec<Question>)> {
        let (data, mut all) = (&self.common.data, Vec::new());
        for table in &data.data {
            all.extend(dataset::read_questions(table, data.files())?);
        }
        let (training, held_out): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|one| one.split == Split::Train);
        ensure!(!training.is_empty(), "no question is in the training split");
        if let Some(both) =
            held_out.iter().find(|one| training.iter().any(|other| other.path == one.path))
        {
            anyhow::bail!("{} is in both the train and the validate split", both.path.display());
        }
        let schedule = self.common.schedule(film::usual_question_steps(&training));
        let train =
            |workspace: &_| film::train_on_questions(&training, schedule, config, workspace);
        Ok((self.common.run("film", train)?, held_out))
    }
}
