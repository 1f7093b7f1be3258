//! One language, whichever kind of pack it has.

use std::fmt;
use std::sync::{Arc, LazyLock};

use anyhow::Result;
use serde_json::Value;

use super::diction::Diction;
use super::english::phrase;
use super::identifier::Profile;
use super::phrases::Phrases;
use super::translation::Untranslatable;
use super::{Pack, PackFolder, Translation};
use crate::api::answer::Reason;
use crate::api::event::Event;
use crate::api::intent::Intent;
use crate::api::message::Message;
use crate::api::request::Command;
use crate::api::statement::Statement;

#[derive(Clone)]
pub enum Language {
    English(Arc<Pack>),
    Translated(Arc<Translation>),
}

impl Default for Language {
    fn default() -> Self {
        Self::English(Arc::clone(Pack::english()))
    }
}

impl PartialEq for Language {
    fn eq(&self, other: &Self) -> bool {
        self.code() == other.code()
    }
}

impl fmt::Debug for Language {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.code())
    }
}

impl Language {
    pub fn code(&self) -> &str {
        match self {
            Self::English(pack) => &pack.code,
            Self::Translated(pack) => &pack.code,
        }
    }

    pub fn translation(&self) -> Option<&Arc<Translation>> {
        match self {
            Self::English(_) => None,
            Self::Translated(pack) => Some(pack),
        }
    }

    pub fn diction(&self) -> &Diction {
        match self {
            Self::English(pack) => &pack.diction,
            Self::Translated(pack) => &pack.diction,
        }
    }

    /// What it calls the language with this code. The first name is the one that it says.
    pub(super) fn names_for(&self, code: &str) -> &[String] {
        let names = match self {
            Self::English(pack) => &pack.languages,
            Self::Translated(pack) => &pack.languages,
        };
        names.get(code).map_or(&[], Vec::as_slice)
    }

    pub(super) fn around_a_language(&self) -> &Phrases {
        match self {
            Self::English(pack) => &pack.words.around_a_language,
            Self::Translated(pack) => &pack.words.around_a_language,
        }
    }

    pub(super) fn profile(&self) -> &Profile {
        static ENGLISH: LazyLock<Profile> = LazyLock::new(|| {
            let folder = PackFolder::built_in("en");
            let lists =
                folder.lists("words/").map(|(_, list)| list).chain(folder.text("themes.txt"));
            Profile::of(folder.sample().chain(lists))
        });
        self.translation().map_or_else(|| &*ENGLISH, |pack| &pack.profile)
    }

    /// In lower case, and without punctuation or courtesies.
    pub fn plain_words(&self, typed: &str) -> Vec<String> {
        match self {
            Self::English(pack) => pack.plain_words(typed),
            Self::Translated(pack) => pack.plain_words(typed),
        }
    }

    /// Whether `words` are a whole command that needs no model.
    pub fn is_command(&self, words: &[String]) -> bool {
        match self {
            Self::English(pack) => pack.is_command(words),
            Self::Translated(pack) => pack.fixed_command(&words.join(" ")).is_some(),
        }
    }

    /// Whether `words` start as a question or a request does.
    pub fn is_question(&self, words: &[String]) -> bool {
        match self {
            Self::English(pack) => pack.is_question(words),
            Self::Translated(pack) => {
                pack.words.openings.after(&pack.words(&words.join(" "))).is_some()
            }
        }
    }

    /// What `command` means, or why it is refused. `None` if that takes a sentence model.
    pub fn understand_at_once(&self, command: &Command) -> Option<Result<Intent, Message>> {
        match (self, command) {
            (Self::Translated(pack), Command::Words(typed)) => pack.understand_at_once(typed),
            (Self::Translated(pack), Command::Prompt(typed)) => {
                pack.understand_at_once(typed).filter(Result::is_err)
            }
            (Self::Translated(_), _) => Pack::english().understand_at_once(command),
            (Self::English(pack), _) => pack.understand_at_once(command),
        }
    }

    pub fn understand_without_model(&self, command: &Command) -> Option<Intent> {
        match (self, command) {
            (Self::English(pack), _) => pack.understand_without_model(command),
            (Self::Translated(pack), Command::Words(typed) | Command::Prompt(typed)) => {
                pack.understand_without_model(typed)
            }
            (Self::Translated(_), _) => None,
        }
    }

    /// An answer with a word that the lexicon lacks becomes a refusal. Anything else that the pack cannot word is
    /// given in English, since to drop a fault or a watched thing would be worse.
    pub(super) fn event(&self, statement: Statement, is_answer: bool) -> Event {
        match self {
            Self::English(pack) => pack.event(statement),
            Self::Translated(pack) => pack.event(statement.clone()).unwrap_or_else(|error| {
                log::debug!("in {}: {error:#}", pack.code);
                if !(is_answer && error.is::<Untranslatable>()) {
                    return Pack::english().event(statement);
                }
                let mut refusal = Statement::cannot_tell(Reason::Language);
                refusal.kind.set_question(statement.kind.question());
                self.event(refusal, false)
            }),
        }
    }

    /// As a part of a sentence. `None` if the pack cannot word it.
    pub fn phrase(&self, message: impl Into<Message>) -> Option<String> {
        match self {
            Self::English(pack) => Some(pack.phrase(message)),
            Self::Translated(pack) => pack.phrase(message.into()).ok(),
        }
    }

    /// The sentence of an event that has been read back from JSON.
    pub fn sentence_of(event: &Value) -> String {
        let (text, stale, unsure) = (
            event["text"].as_str().unwrap_or_default(),
            event["stale"] == true,
            event["unsure"] == true,
        );
        let own = event["language"].as_str().and_then(Self::built_in);
        let marked = own.and_then(|own| own.translation()?.marked(text, stale, unsure).ok());
        marked.unwrap_or_else(|| Pack::english().marked(text, stale, unsure))
    }

    /// Each pack is read once, when it is first needed.
    pub fn built_in(code: &str) -> Option<Self> {
        type Lazy = LazyLock<Language, Box<dyn FnOnce() -> Language + Send>>;
        static ALL: LazyLock<Vec<(&str, Lazy)>> = LazyLock::new(|| {
            let read = |code: &'static str| match code {
                "en" => Language::default(),
                _ => Language::Translated(Arc::new(
                    Translation::new(&PackFolder::built_in(code))
                        .expect("the tests read the built-in packs"),
                )),
            };
            let lazy = move |code| (code, Lazy::new(Box::new(move || read(code))));
            PackFolder::built_in_codes().map(lazy).collect()
        });
        ALL.iter().find(|(own, _)| *own == code).map(|(_, language)| (**language).clone())
    }

    /// Whether more must follow `words`, as after an article.
    pub fn is_unfinished(&self, words: &[String]) -> bool {
        match (self, words.last()) {
            (Self::Translated(pack), _) => {
                // An article may also be a pronoun that ends a question, as in "wer malte das".
                let words = pack.words(&words.join(" "));
                pack.words.conjunctions.before(&words).is_some()
                    || pack.words.articles.contains(&words)
            }
            (_, Some(last)) if self.is_question(words) && words.len() > 2 => {
                ["a", "an", "the", "my", "of", "and"].contains(&last.as_str())
            }
            (_, last) => {
                last.is_some_and(|last| !phrase::is_content(last) || !phrase::can_be_a_noun(last))
            }
        }
    }
}
