use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result};

use super::Settings;
use crate::api::intent::Intent;
use crate::daemon::work::Interpreter;
use crate::language::{Languages, PackFolder};
use crate::link::wire;
use crate::models::on_demand::Patience;
use docent_kernel::threads::compute;

#[derive(clap::Args)]
pub struct Args {
    /// Each in quotes, and each may lean on the one before [default: each line of standard input, alone]
    #[arg(value_name = "UTTERANCE")]
    utterances: Vec<String>,
    /// A language pack's folder, in place of the languages in the settings
    #[arg(long, value_name = "DIR")]
    pack: Option<PathBuf>,
}

impl Args {
    pub fn run(self, settings: &Settings) -> Result<ExitCode> {
        let config = settings.load()?;
        let languages = match &self.pack {
            Some(folder) => super::language::open(&PackFolder::read(folder)?)?.into(),
            None => Languages::load(&config)?,
        };
        let (interpreter, is_dialogue) =
            (Interpreter::new(&config, &languages, Patience::Wait), !self.utterances.is_empty());
        let lines = std::io::stdin().lines().take(if is_dialogue { 0 } else { usize::MAX });
        let (mut previous, mut expected) = (None::<Intent>, languages.first().clone());
        for line in self.utterances.into_iter().map(Ok).chain(lines) {
            let command = wire::request(line?.as_bytes(), Instant::now()).command;
            let read_in = languages.identify(&command, &expected);
            let understood = compute(|| {
                interpreter.understand(&command, &read_in, previous.as_ref(), &mut || Ok(()))
            })?;
            let mut intents = understood
                .context("the sentence model cannot be used; run `docent models pull`")?;
            writeln!(std::io::stdout(), "{}", serde_json::to_string(&intents)?)?;
            if is_dialogue {
                (previous, expected) = (
                    intents.pop().filter(Intent::can_be_followed_up).or(previous),
                    read_in.language,
                );
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
