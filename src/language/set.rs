//! The languages that are in force: which one an utterance is in, and an event in any of them.

use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result, bail, ensure};

use super::identifier::{self, Profile};
use super::messages::Says;
use super::{Classifier, Language, Pack, PackFolder, Translation};
use crate::api::config::Config;
use crate::api::event::{Event, Quote};
use crate::api::intent::Intent;
use crate::api::message::Message;
use crate::api::request::Command;
use crate::api::statement::Statement;
use crate::sys::text;

/// The prior log-odds of the language that is expected, and of one that is not in force, against any other.
const EXPECTED: f32 = 2.0;
const LACKING: f32 = -4.0;

/// A clone shares them.
#[derive(Clone, Debug, PartialEq)]
pub struct Languages(Arc<[Language]>);

/// The language in which a command is to be read.
#[derive(Clone, Default)]
pub struct Identified {
    pub language: Language,
    /// Whether that is only the nearest to one that is not in force.
    pub is_lacking: bool,
}

impl Identified {
    /// `intents`, unless they are only a guess at a language that is not in force. A call for a person still counts.
    pub fn vetted(&self, command: &Command, intents: Vec<Intent>) -> Vec<Intent> {
        match command {
            Command::Words(typed) | Command::Prompt(typed)
                if self.is_lacking && !intents.iter().any(Intent::is_alert) =>
            {
                vec![Intent { words: text::words(typed), ..Intent::named("language") }]
            }
            _ => intents,
        }
    }
}

impl Default for Languages {
    fn default() -> Self {
        Language::default().into()
    }
}

impl From<Language> for Languages {
    fn from(only: Language) -> Self {
        Self([only].into())
    }
}

impl Languages {
    /// A folder in `packs` takes the place of a built-in pack.
    pub fn load(config: &Config) -> Result<Self> {
        let load = |code: &String| {
            let own = config.packs().map(|packs| packs.join(code)).filter(|folder| folder.exists());
            let Some(folder) = own else {
                let known = Vec::from_iter(PackFolder::built_in_codes()).join(", ");
                return Language::built_in(code).with_context(|| {
                    format!("languages: there is no pack for {code:?}; there are {known}, and any folders in `packs`")
                });
            };
            if code == "en" {
                bail!("{}: the English pack is built in, and cannot be replaced", folder.display());
            }
            let pack = Translation::new(&PackFolder::read(&folder)?)
                .with_context(|| folder.display().to_string())?;
            ensure!(
                pack.code == *code,
                "{}: pack.toml has the code {:?}",
                folder.display(),
                pack.code
            );
            Ok(Language::Translated(pack.into()))
        };
        config.languages.iter().map(load).collect::<Result<_>>().map(Self)
    }

    pub fn all(&self) -> &[Language] {
        &self.0
    }

    /// The one that docent starts in, and goes back to.
    pub fn first(&self) -> &Language {
        &self.0[0]
    }

    pub fn get(&self, code: &str) -> Option<&Language> {
        self.0.iter().find(|language| language.code() == code)
    }

    /// The pack in which the skills work, whether or not English is in force.
    pub fn english(&self) -> Arc<Pack> {
        Arc::clone(match self.get("en") {
            Some(Language::English(pack)) => pack,
            _ => Pack::english(),
        })
    }

    /// The classifier of themes for a question in the language with this code. Each reads English too.
    pub fn themes(&self, code: &str) -> Option<&Classifier> {
        let mut likeliest = self.get(code).into_iter().chain(self.all());
        likeliest.find_map(|language| Some(&language.translation()?.classifiers.as_ref()?.themes))
    }

    /// Whether the multilingual sentence model is of use.
    pub fn have_classifiers(&self) -> bool {
        self.themes("en").is_some()
    }

    pub fn is_english_alone(&self) -> bool {
        self.0.iter().all(|language| language.translation().is_none())
    }

    /// English commands are read whatever is in force, since programs and the console send them.
    pub fn identify(&self, command: &Command, expected: &Language) -> Identified {
        let found =
            |language: &Language, is_lacking| Identified { language: language.clone(), is_lacking };
        let (Command::Words(typed) | Command::Prompt(typed)) = command else {
            return found(expected, false);
        };
        if self.is_english_alone() {
            return found(self.first(), false);
        }
        let (words, english) = (identifier::words(typed), Language::default());
        let knows = |language: &&Language| {
            matches!(command, Command::Words(_)) && language.is_command(&text::words(typed))
        };
        let knowing = Vec::from_iter(
            [expected].into_iter().chain(self.all()).chain([&english]).filter(knows),
        );
        let is_a_cry =
            || matches!(english.understand_at_once(command), Some(Ok(one)) if one.is_alert());
        match knowing.first() {
            // Packs have each other's cries for help, so only its spelling tells whose one is.
            Some(&first @ Language::English(_)) if is_a_cry() => {
                let profiles = Vec::from_iter(knowing.iter().map(|one| one.profile()));
                let scored =
                    identifier::scores(&words, &profiles, |_| 1.0).into_iter().zip(&knowing);
                let likest = scored.max_by(|a, b| a.0.total_cmp(&b.0));
                return found(likest.map_or(first, |(_, language)| language), false);
            }
            Some(language) => return found(language, false),
            None if words.is_empty() => return found(expected, false),
            None => {}
        }
        let lacked = PackFolder::built_in_codes().filter(|code| self.get(code).is_none());
        let lacked = Vec::from_iter(lacked.filter_map(Language::built_in));
        let others = other_profiles().iter().filter(|(code, _)| self.get(code).is_none());
        let profiles = self
            .0
            .iter()
            .chain(&lacked)
            .map(Language::profile)
            .chain(others.map(|(_, profile)| profile));
        // A title in another language comes late in a question, so the first words count for most.
        let scores =
            identifier::scores(&words, &Vec::from_iter(profiles), |at| 3.0 / (at + 2) as f32);
        let (language, score) = self.likeliest(&scores, expected);
        let is_other_script = !words
            .iter()
            .any(|word| self.0.iter().any(|one| one.profile().has_the_script_of(word)));
        let is_lacking =
            is_other_script || scores[self.0.len()..].iter().any(|other| other + LACKING > score);
        // A translated pack's model reads any language, and so can still hear a call for help.
        let nearest = self.0.iter().find(|one| {
            is_lacking && language.translation().is_none() && one.translation().is_some()
        });
        found(nearest.unwrap_or(language), is_lacking)
    }

    /// The one among them that a sign or a curator's text is nearest to.
    pub fn of_text<'a>(&'a self, text: &str, expected: &Language) -> &'a Language {
        if let [only] = self.all() {
            return only;
        }
        let profiles = Vec::from_iter(self.0.iter().map(Language::profile));
        self.likeliest(&identifier::scores(&identifier::words(text), &profiles, |_| 1.0), expected)
            .0
    }

    fn likeliest(&self, scores: &[f32], expected: &Language) -> (&Language, f32) {
        let with_prior = |(language, score): (&'_ Language, &f32)| {
            score + if language == expected { EXPECTED } else { 0.0 }
        };
        let scored = self.0.iter().zip(scores).map(|pair| (pair.0, with_prior(pair)));
        scored.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((self.first(), 0.0))
    }

    /// The last one that `typed` names, in any of them, and whether its other words only ask for that.
    pub fn named_in(&self, typed: &str, read_in: &Language) -> Option<(&Language, bool)> {
        let bare =
            |words: Vec<String>| Vec::from_iter(words.iter().map(|word| text::unaccented(word)));
        let mut words = read_in.plain_words(typed);
        let mut named = None;
        words.retain(|word| {
            let is_its_name = |language: &&Language| {
                let mut names = self.0.iter().flat_map(|namer| namer.names_for(language.code()));
                names.any(|name| bare(text::words(name)) == bare(vec![word.clone()]))
            };
            let language = self.0.iter().find(is_its_name);
            named = language.or(named);
            language.is_none()
        });
        let is_all = self.0.iter().any(|language| {
            language
                .around_a_language()
                .removed_from(&language.plain_words(&words.join(" ")))
                .is_empty()
        });
        Some((named.filter(|_| self.0.len() > 1)?, is_all))
    }

    pub fn event(&self, language: &Language, statement: Statement) -> Event {
        self.worded(language, statement, false)
    }

    /// The same for the answer to a command.
    pub fn answer(&self, language: &Language, statement: Statement) -> Event {
        self.worded(language, statement, true)
    }

    fn worded(
        &self,
        language: &Language,
        Statement { kind, message }: Statement,
        is_answer: bool,
    ) -> Event {
        let mut quotes = Vec::new();
        let message =
            message.rewritten(&mut |message| Ok(self.in_version(language, message, &mut quotes)));
        let message = message.unwrap_or_default();
        let event = language.event(Statement { kind, message: message.clone() }, is_answer);
        let Some(language) = self.get(&event.language).filter(|_| self.0.len() > 1) else {
            return Event { quotes, ..event };
        };
        for text in message.quotations().into_iter().filter_map(|quoted| language.phrase(quoted)) {
            if !quotes.iter().any(|known: &Quote| known.text == text::one_line(&text)) {
                let language = self.of_text(&text, language).code().into();
                quotes.push(Quote { language, text: text::one_line(&text) });
            }
        }
        quotes.retain(|quote| quote.language != event.language);
        Event { quotes, ..event }
    }

    /// `message` itself, unless it is a language's name or has versions in several. One that is taken from another
    /// language is added to `quotes`.
    fn in_version(
        &self,
        language: &Language,
        message: Message,
        quotes: &mut Vec<Quote>,
    ) -> Message {
        if let Some(code) = message.language_named() {
            return Message::verbatim(self.name_of(code, language));
        }
        let Some(mut versions) = message.versions() else { return message };
        if let Some(own) = versions.by_language.remove(language.code()) {
            return own;
        }
        let english = Language::default();
        let (code, chosen) = match (versions.base, versions.by_language.pop_first()) {
            (Some(base), _) if versions.is_neutral => return base,
            (Some(base), _) => {
                let text = english.phrase(base.clone()).unwrap_or_default();
                (self.of_text(&text, &english).code().to_owned(), base)
            }
            (None, Some(other)) => other,
            (None, None) => return Message::default(),
        };
        if code == language.code() {
            return chosen;
        }
        let text = self
            .get(&code)
            .and_then(|own| own.phrase(chosen.clone()))
            .or_else(|| english.phrase(chosen));
        let text = text::one_line(&text.unwrap_or_default());
        quotes.push(Quote { language: code.clone(), text: text.clone() });
        Says::OnlyIn { language: self.name_of(&code, language), text }.into()
    }

    /// What `namer` calls the language with this code, or else what that calls itself.
    fn name_of(&self, code: &str, namer: &Language) -> String {
        let own = || self.get(code)?.names_for(code).first();
        namer.names_for(code).first().or_else(own).map_or(code, String::as_str).into()
    }

    /// The console's texts as JSON, for a language that need not be in force.
    pub fn console_texts(&self, code: &str) -> Option<String> {
        self.get(code).cloned().or_else(|| Language::built_in(code))?.translation()?.console.clone()
    }
}

/// Those of languages that have no pack, so that their speakers can be told so.
fn other_profiles() -> &'static [(String, Profile)] {
    static ALL: LazyLock<Vec<(String, Profile)>> = LazyLock::new(|| {
        let folder = PackFolder::built_in("others");
        folder
            .lists("")
            .map(|(code, file)| (code.into(), Profile::of(PackFolder::entries(file))))
            .collect()
    });
    &ALL
}
