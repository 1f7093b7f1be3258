//! The pack of a language other than English.
//!
//! The models and the skills work in English, so such a pack stands at the two edges. It makes an utterance into one
//! of the requests that the skills know, and words their messages, with each thing looked up in its lexicon.

mod lexicon;
mod render;
mod spelling;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::classifier::{self, Classifier};
use super::diction::{Diction, Signs};
use super::folder::PackFolder;
use super::identifier::{self, Profile};
use super::messages::Messages;
use super::phrases::Phrases;
pub use lexicon::{Lexicon, Mention, Thing};
#[cfg(test)]
pub use render::Says;
pub use render::Untranslatable;
use spelling::Spelling;

const VERSION: u32 = 1;

pub struct Translation {
    pub code: String,
    /// The name of its Piper voice, if it has one.
    pub voice: Option<String>,
    /// What it calls each language, by its code. The first name is the one that it says.
    pub(super) languages: BTreeMap<String, Vec<String>>,
    pub(super) commands: BTreeMap<String, Phrases>,
    pub(super) words: WordClasses,
    pub lexicon: Arc<Lexicon>,
    pub(super) diction: Diction,
    pub(super) profile: Profile,
    /// The console's texts, as JSON.
    pub(super) console: Option<String>,
    /// Without them it knows only its fixed commands and its nouns.
    pub classifiers: Option<Classifiers>,
    messages: Messages,
    spelling: Spelling,
}

/// Its `classifiers.bin`, over the multilingual sentence model.
#[derive(Serialize, Deserialize)]
pub struct Classifiers {
    version: u32,
    /// Of the files that they were fitted to.
    pub sha256: String,
    pub(super) intents: Classifier,
    /// What a visitor's question, or a curator's sentence, is about, in any language.
    pub themes: Classifier,
}

impl Classifiers {
    pub fn new(sha256: String, intents: Classifier, themes: Classifier) -> Self {
        Self { version: classifier::VERSION, sha256, intents, themes }
    }
}

/// All but its first two keys may be left out.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    version: u32,
    code: String,
    voice: Option<String>,
    #[serde(default)]
    numbers: Vec<String>,
    #[serde(default)]
    languages: BTreeMap<String, Vec<String>>,
    #[serde(default)]
    commands: BTreeMap<String, Vec<String>>,
    #[serde(default)]
    words: BTreeMap<String, Vec<String>>,
    signs: Option<Signs>,
    #[serde(default)]
    classes: BTreeMap<String, BTreeMap<String, String>>,
}

/// The built-in packs' comments describe each.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct WordClasses {
    pub stops: Phrases,
    pub around_a_stop: Phrases,
    pub courtesies: Phrases,
    pub thanks: Phrases,
    pub around_a_language: Phrases,
    pub conjunctions: Phrases,
    pub follow_ups: Phrases,
    pub openings: Phrases,
    pub articles: Phrases,
    pub anywhere: Phrases,
    pub left: Phrases,
    pub right: Phrases,
    pub whole: Phrases,
}

impl Translation {
    pub fn new(folder: &PackFolder) -> Result<Self> {
        let manifest = toml::from_str(folder.required(PackFolder::MANIFEST)?);
        let Manifest { version, code, voice, numbers, languages, commands, words, signs, classes } =
            manifest.context(PackFolder::MANIFEST)?;
        ensure!(
            version == VERSION,
            "pack.toml: this docent reads version {VERSION}, not {version}"
        );
        let lexicon = Arc::new(Lexicon::new(folder, classes)?);
        let source = folder.required("messages.ftl")?;

        let listed =
            [&languages, &commands, &words].into_iter().flat_map(BTreeMap::values).flatten();
        // The words of a message start after its `=` or its `]`, and end at its first placeable.
        let said = PackFolder::entries(source)
            .filter_map(|line| line.split_once(['=', ']'])?.1.split('{').next());
        let sample = folder.sample().chain(listed.map(String::as_str)).chain(lexicon.spellings());
        let sample = Vec::from_iter(sample.chain(said));

        let cut = |phrases: &Vec<String>| {
            Vec::from_iter(phrases.iter().map(|phrase| identifier::words(phrase).join(" ")))
        };
        let words =
            toml::Table::from_iter(words.iter().map(|(key, list)| (key.clone(), cut(list).into())));
        let (console, fitted) = (folder.text("console.json"), folder.classifiers());
        let texts = console.map(serde_json::from_str::<BTreeMap<String, String>>);
        texts.transpose().context("console.json")?;
        Ok(Self {
            commands: commands
                .iter()
                .map(|(name, list)| (name.clone(), cut(list).into()))
                .collect(),
            words: words.try_into().context("pack.toml, [words]")?,
            diction: Diction::new(&code, signs, folder.text("pronunciation.toml"))?,
            messages: render::messages(&code, source, &lexicon, numbers).context("messages.ftl")?,
            profile: Profile::of(sample.iter().copied()),
            spelling: Spelling::of(&sample),
            console: console.map(str::to_owned),
            classifiers: (!fitted.is_empty()).then(|| classifier::parse(&fitted)).transpose()?,
            code,
            voice,
            languages: languages.clone(),
            lexicon: Arc::clone(&lexicon),
        })
    }

    /// In lower case, cut at apostrophes, and with any accents that were left out.
    pub(super) fn words(&self, typed: &str) -> Vec<String> {
        identifier::words(typed).into_iter().map(|word| self.spelling.restored(word)).collect()
    }

    /// The same, without courtesies.
    pub fn plain_words(&self, typed: &str) -> Vec<String> {
        self.words.thanks.removed_from(&self.words.courtesies.removed_from(&self.words(typed)))
    }

    /// Whether any of its files has `word`.
    pub(super) fn knows(&self, word: &str) -> bool {
        self.spelling.knows(word)
    }
}
