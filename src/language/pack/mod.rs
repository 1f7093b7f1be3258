//! The English pack: the folder of data that says how English is understood and spoken.

mod comfort;
mod reading;
mod render;

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::language::PackFolder;
use crate::language::diction::{Diction, Signs};
use crate::language::english::inflection::singular;
use crate::language::messages::Messages;
use crate::language::phrases::Phrases;
use crate::models::catalogue::ModelName;
use crate::sys::text;
use comfort::Comfort;
pub use reading::{Field, FieldWords, ReadingWords};

const VERSION: u32 = 1;

/// The files that are read when docent runs. The examples are read only to fit `classifiers`.
#[derive(Clone)]
pub struct PackFiles {
    pub manifest: String,
    pub messages: String,
    pub pronunciation: String,
    /// In the order of `NounKind::ALL`.
    pub nouns: [String; 3],
    pub classifiers: Cow<'static, [u8]>,
}

pub struct Pack {
    pub code: String,
    pub sentence_model: ModelName,
    pub(in crate::language) commands: BTreeMap<String, Phrases>,
    pub(in crate::language) manners: BTreeMap<String, Phrases>,
    pub words: WordClasses,
    pub reading: ReadingWords,
    comfort: Comfort,
    pub diction: Diction,
    /// What it calls each language, by its code.
    pub(in crate::language) languages: BTreeMap<String, Vec<String>>,
    pub(in crate::language) requests: BTreeMap<String, Request>,
    messages: Messages,
    pub(in crate::language) classifiers: Cow<'static, [u8]>,
    /// By their words, with the last in the singular.
    nouns: HashMap<String, NounKind>,
}

/// What a noun phrase names.
#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum NounKind {
    Things,
    Hazards,
    /// Nothing that could be looked for.
    Nothing,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    version: u32,
    code: String,
    sentence_model: ModelName,
    commands: BTreeMap<String, Phrases>,
    manners: BTreeMap<String, Phrases>,
    words: WordClasses,
    reading: ReadingWords,
    comfort: Comfort,
    signs: Signs,
    languages: BTreeMap<String, Vec<String>>,
    requests: BTreeMap<String, Request>,
}

/// How a translated pack's intent is put to the skills.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Request {
    pub intent: String,
    /// With `{thing}` for the subject.
    pub about: Option<String>,
    pub alone: String,
}

/// The closed classes of a language's words. `languages/en/pack.toml` describes each.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WordClasses {
    pub stops: Phrases,
    pub around_a_stop: Phrases,
    pub around_a_language: Phrases,
    pub courtesies: Phrases,
    pub thanks: Phrases,
    pub corrections: Phrases,
    pub conjunctions: Phrases,
    pub alternatives: Phrases,
    pub follow_ups: Phrases,
    pub question_words: Phrases,
    pub auxiliaries: Phrases,
    pub imperatives: Phrases,
    pub presence_questions: Phrases,
    pub identity_questions: Phrases,
    pub is_there: String,
    pub anywhere: Phrases,
    pub asides: Phrases,
    pub indefinite: Phrases,
    pub any: Phrases,
    pub definite: Phrases,
    pub the: String,
    pub it: Phrases,
    pub they: Phrases,
    pub impersonal: Phrases,
    pub somebody: Phrases,
    pub he_or_she: Phrases,
    pub person: String,
    pub detail: String,
    pub left: Phrases,
    pub right: Phrases,
}

impl NounKind {
    pub const ALL: [Self; 3] = [Self::Things, Self::Hazards, Self::Nothing];
}

impl PackFiles {
    pub fn of(folder: &PackFolder) -> Result<Self> {
        let read = |name: &str| folder.required(name).map(str::to_owned);
        let [things, hazards, nothing] =
            NounKind::ALL.map(|kind| read(&format!("words/{}.txt", <&str>::from(kind))));
        Ok(Self {
            manifest: read(PackFolder::MANIFEST)?,
            messages: read("messages.ftl")?,
            pronunciation: read("pronunciation.toml")?,
            nouns: [things?, hazards?, nothing?],
            classifiers: folder.classifiers(),
        })
    }
}

impl Pack {
    pub fn english() -> &'static Arc<Self> {
        static ENGLISH: LazyLock<Arc<Pack>> = LazyLock::new(|| {
            let pack = PackFiles::of(&PackFolder::built_in("en")).and_then(Pack::new);
            Arc::new(pack.expect("the tests read the built-in pack"))
        });
        &ENGLISH
    }

    pub fn new(files: PackFiles) -> Result<Self> {
        let Manifest {
            version,
            code,
            sentence_model,
            commands,
            manners,
            words,
            reading,
            comfort,
            signs,
            languages,
            requests,
        } = toml::from_str(&files.manifest).context("pack.toml")?;
        ensure!(
            version == VERSION,
            "pack.toml: this docent reads version {VERSION}, not {version}"
        );
        let lists = NounKind::ALL.into_iter().zip(&files.nouns);
        let nouns = lists.flat_map(|(kind, list)| {
            PackFolder::entries(list).map(text::words).flat_map(move |noun| {
                // A plural that is listed as a thing of its own, such as "glasses", stays one.
                let own = (kind != NounKind::Nothing).then(|| noun.join(" "));
                own.into_iter().chain([noun_key(&noun)]).map(move |key| (key, kind))
            })
        });
        // "Rings" is a verb too. A hazard wins, and then a thing.
        let mut nouns: Vec<_> = nouns.collect();
        nouns.sort_by_key(|&(_, kind)| (kind == NounKind::Hazards, kind == NounKind::Things));
        Ok(Self {
            messages: render::messages(&code, files.messages).context("messages.ftl")?,
            diction: Diction::new(&code, Some(signs), Some(&files.pronunciation))?,
            nouns: nouns.into_iter().collect(),
            classifiers: files.classifiers,
            code,
            sentence_model,
            commands,
            manners,
            words,
            reading,
            comfort,
            languages,
            requests,
        })
    }

    /// What the pack's lists say of the noun that `words` end in. A compound counts before its last word.
    pub fn noun_kind(&self, words: &[String]) -> Option<NounKind> {
        (0..words.len()).find_map(|start| self.listed_kind(&words[start..]))
    }

    pub fn names_a_thing(&self, words: &[String]) -> bool {
        self.noun_kind(words).is_some_and(|kind| kind != NounKind::Nothing)
    }

    pub(in crate::language) fn listed_kind(&self, words: &[String]) -> Option<NounKind> {
        self.nouns.get(&words.join(" ")).or(self.nouns.get(&noun_key(words))).copied()
    }

    /// The bytes of an opening such as "Look, friends, ". A user's own captions may have one, and it claims nothing.
    pub fn address_length(&self, caption: &str) -> usize {
        let is_one_word = |part: &&str| part.ends_with(", ") && text::words(part).len() == 1;
        let mut parts = caption.split_inclusive(", ").take_while(is_one_word).peekable();
        let is_a_list = parts.peek().is_some_and(|first| self.names_a_thing(&text::words(first)));
        if is_a_list { 0 } else { parts.map(str::len).sum() }
    }

    /// Whether `words` start as a question or a request does.
    pub fn is_question(&self, words: &[String]) -> bool {
        let WordClasses { question_words, auxiliaries, imperatives, .. } = &self.words;
        [question_words, auxiliaries, imperatives].iter().any(|list| list.after(words).is_some())
    }

    /// Each intent that only translated packs have, after the English one that it is a kind of.
    pub fn narrower_intents(&self) -> impl Iterator<Item = (&str, &str)> {
        self.requests.iter().map(|(name, request)| (request.intent.as_str(), name.as_str()))
    }

    /// What it calls the language with this code, or else the code.
    pub fn name_of<'a>(&'a self, code: &'a str) -> &'a str {
        self.languages.get(code).and_then(|names| names.first()).map_or(code, String::as_str)
    }

    pub fn asks_yes_or_no(&self, words: &[String]) -> bool {
        self.words.auxiliaries.after(words).is_some()
    }
}

fn noun_key(words: &[String]) -> String {
    let Some((noun, before)) = words.split_last() else { return String::new() };
    [before, &[singular(noun.trim_end_matches("'s")).into_owned()]].concat().join(" ")
}
