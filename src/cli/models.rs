use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use strum::VariantArray;

use super::Settings;
use crate::api::choice;
use crate::language::Languages;
use crate::models::catalogue::{Model, ModelName};
use crate::models::store::Store;
use crate::voice::voices_on_the_hub;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Show each model and where it is kept
    List,
    /// Fetch models that are missing or damaged [default: those that the config uses]
    Pull {
        #[arg(value_parser = choice::parse::<ModelName>)]
        names: Vec<ModelName>,
        /// Copy them, with no network, from another machine's model folder or from a folder of their files
        #[arg(long, value_name = "FOLDER")]
        from: Option<PathBuf>,
    },
    /// Check models against their checksums [default: all that are present, and the engine's]
    Verify {
        #[arg(value_parser = choice::parse::<ModelName>)]
        names: Vec<ModelName>,
    },
}

impl Action {
    pub fn run(self, settings: &Settings) -> Result<ExitCode> {
        let config = settings.load()?;
        let store = Store::new(&config.models)?;
        let is_present = |name| store.has(&Model::of(name));
        let (used, whisper) =
            (crate::engine::required_model(&config), ModelName::for_listening(&config));
        let is_used = |name| Some(name) == used;
        let chosen = |name: &ModelName| match &self {
            Self::List => true,
            Self::Pull { names, .. } | Self::Verify { names } if !names.is_empty() => {
                names.contains(name)
            }
            Self::Pull { .. } => {
                is_used(*name)
                    || whisper.contains(name)
                    || Some(*name) == ModelName::for_glances(&config)
                    || Some(*name) == ModelName::for_languages(&config)
                    || ModelName::FOR_QUESTIONS.contains(name)
                    || ModelName::for_venue(&config).contains(name)
            }
            Self::Verify { .. } => is_used(*name) || is_present(*name),
        };
        let mut code = ExitCode::SUCCESS;
        let mut models =
            Vec::from_iter(ModelName::VARIANTS.iter().copied().filter(chosen).map(Model::of));
        if matches!(&self, Self::Pull { names, .. } if names.is_empty()) {
            models.extend(voices_on_the_hub(&config, &Languages::load(&config)?));
        }
        for model in models {
            let state = match &self {
                Self::List => Ok(if is_present(model.name) { "present" } else { "missing" }),
                Self::Pull { from, .. } => store.pull(&model, from.as_deref()).map(|()| "ok"),
                Self::Verify { .. } => store.verify(&model).map(|()| "ok"),
            };
            let state = state.unwrap_or_else(|error| {
                log::error!("{error:#}");
                code = ExitCode::FAILURE;
                "failed"
            });
            writeln!(
                std::io::stdout(),
                "{:25} {state:8} {}",
                model.name,
                store.path(&model).display()
            )?;
        }
        Ok(code)
    }
}
