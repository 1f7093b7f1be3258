//! Getting the natural voice ready. espeak-ng speaks until it has been downloaded, or if it cannot be had.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::piper::Piper;
use crate::api::config::Config;
use crate::models::catalogue::ModelName;
use crate::models::on_demand::{OnDemand, Patience};

pub enum NaturalVoice {
    /// The one in `speech.voice`, which never gives way to another.
    Own(Box<Config>, Option<Arc<Piper>>),
    /// With whether it may be downloaded.
    BuiltIn(OnDemand<Arc<Piper>>, bool),
}

impl NaturalVoice {
    pub fn new(config: &Config) -> Self {
        if config.speech.voice().is_some() {
            return Self::Own(config.clone().into(), None);
        }
        let load = |config: &Config| Piper::load(config).map(Arc::new);
        Self::BuiltIn(OnDemand::new(ModelName::Piper, config, load), config.models.download)
    }

    /// It waits for the voice to be loaded, but never for a download.
    pub fn get(&mut self) -> Result<Option<Arc<Piper>>> {
        match self {
            Self::Own(config, loaded) => {
                if loaded.is_none() {
                    *loaded = Some(Piper::load(config).context("speech.voice")?.into());
                }
                Ok(loaded.clone())
            }
            Self::BuiltIn(voice, false) if !voice.is_present() => Ok(None),
            Self::BuiltIn(voice, _) => match voice.get(Patience::GoOn, &mut || Ok(())) {
                Ok(voice) => Ok(voice.cloned()),
                Err(downloading) => {
                    log::debug!("{downloading}");
                    Ok(None)
                }
            },
        }
    }
}
