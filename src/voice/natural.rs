//! Getting each language's natural voice ready. espeak-ng speaks until it has been downloaded, or if it cannot be had.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};

use super::piper::Piper;
use crate::api::config::{Config, SpeechOutput};
use crate::language::{Language, Languages};
use crate::models::catalogue::{Model, ModelName};
use crate::models::on_demand::{OnDemand, Patience};
use crate::models::store::Store;

/// Each takes over 100 MB. This many serve a visitor's language and the one that is quoted in it.
const MOST_LOADED: usize = 2;

pub struct NaturalVoices {
    config: Config,
    /// By their languages, with the one last used first.
    loaded: Vec<(Language, Option<Voice>)>,
}

enum Voice {
    /// It never gives way to another.
    File(PathBuf, Option<Arc<Piper>>),
    Hub(OnDemand<Arc<Piper>>),
}

/// The voices that `config` would download.
pub fn voices_on_the_hub(config: &Config, languages: &Languages) -> Vec<Model> {
    let speech = &config.speech;
    let is_natural = matches!(speech.output, SpeechOutput::Auto | SpeechOutput::Piper)
        && speech.command.is_empty();
    let model =
        |language| named_for(config, language).map_or_else(|| usual(language), Model::voice);
    languages.all().iter().filter(|_| is_natural).filter_map(model).collect()
}

/// The entry of `speech.voice` for `language`. One that is for none of the languages stands for the first.
pub fn named_for<'a>(config: &'a Config, language: &Language) -> Option<&'a str> {
    let is_for_it = |entry: &&String| {
        let locale = Model::voice(entry)
            .map_or_else(|| Piper::locale_of(Path::new(entry)), |_| Some(entry.to_string()));
        let code = locale.and_then(|locale| Some(locale.split(['-', '_']).next()?.to_owned()));
        *code
            .as_ref()
            .filter(|code| config.languages.contains(code))
            .unwrap_or(&config.languages[0])
            == language.code()
    };
    config.speech.voice.iter().find(is_for_it).map(String::as_str)
}

fn usual(language: &Language) -> Option<Model> {
    match language.translation() {
        Some(pack) => Model::voice(pack.voice.as_ref()?),
        None => Some(Model::of(ModelName::Piper)),
    }
}

impl NaturalVoices {
    pub fn new(config: &Config) -> Self {
        Self { config: config.clone(), loaded: Vec::new() }
    }

    /// It waits for the voice to be loaded, but never for a download.
    pub fn get(&mut self, language: &Language) -> Result<Option<Arc<Piper>>> {
        let kept = self
            .loaded
            .iter()
            .position(|(own, _)| own == language)
            .map(|at| self.loaded.remove(at));
        let entry = kept.unwrap_or_else(|| (language.clone(), self.choose(language)));
        self.loaded.insert(0, entry);
        self.loaded.truncate(MOST_LOADED);
        match &mut self.loaded[0].1 {
            Some(Voice::File(path, loaded)) => {
                if loaded.is_none() {
                    *loaded = Some(Piper::open(path).context("speech.voice")?.into());
                }
                Ok(loaded.clone())
            }
            Some(Voice::Hub(voice)) if voice.is_present() || self.config.models.download => {
                let voice = voice.get(Patience::GoOn, &mut || Ok(()));
                Ok(voice
                    .inspect_err(|downloading| log::debug!("{downloading}"))
                    .ok()
                    .flatten()
                    .cloned())
            }
            _ => Ok(None),
        }
    }

    fn choose(&self, language: &Language) -> Option<Voice> {
        let model =
            match named_for(&self.config, language).map(|entry| Model::voice(entry).ok_or(entry)) {
                Some(Err(file)) => return Some(Voice::File(file.into(), None)),
                Some(Ok(model)) => model,
                None => usual(language)?,
            };
        let load = move |config: &Config| {
            let store = Store::new(&config.models)?;
            store.companion(&model)?;
            Piper::open(&store.get(&model)?).map(Arc::new)
        };
        Some(Voice::Hub(OnDemand::of_model(model, &self.config, load)))
    }
}
