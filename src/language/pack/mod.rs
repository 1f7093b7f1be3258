//! A language pack: the folder of data that says how one language is understood and spoken.

mod comfort;
mod pronunciation;
mod reading;
mod render;
mod speech;

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::language::english::inflection::singular;
use crate::language::phrases::Phrases;
use crate::models::catalogue::ModelName;
use crate::sys::{files, text};
use comfort::Comfort;
use pronunciation::Pronunciation;
pub use reading::{Field, FieldWords, ReadingWords};
use render::Messages;
pub use render::Says;
use speech::Signs;

const VERSION: u32 = 1;
const MAX_FILE_BYTES: u64 = 4 << 20;

macro_rules! english {
    ($file:literal) => {
        include_str!(concat!("../../../languages/en/", $file)).into()
    };
}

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
    signs: Signs,
    pronunciation: Pronunciation,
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
}

/// The closed classes of a language's words. `languages/en/pack.toml` describes each.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WordClasses {
    pub stops: Phrases,
    pub around_a_stop: Phrases,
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
    pub const CLASSIFIERS: &str = "classifiers.bin";

    pub fn english() -> Self {
        Self {
            manifest: english!("pack.toml"),
            messages: english!("messages.ftl"),
            pronunciation: english!("pronunciation.toml"),
            nouns: [
                english!("words/things.txt"),
                english!("words/hazards.txt"),
                english!("words/nothing.txt"),
            ],
            classifiers: Cow::Borrowed(include_bytes!("../../../languages/en/classifiers.bin")),
        }
    }

    /// All but its classifiers, which are to be fitted.
    pub fn read(folder: &Path) -> Result<Self> {
        let read = |name: &str| files::read_text(&folder.join(name), MAX_FILE_BYTES);
        let [things, hazards, nothing] =
            NounKind::ALL.map(|kind| read(&format!("words/{}.txt", <&str>::from(kind))));
        Ok(Self {
            manifest: read("pack.toml")?,
            messages: read("messages.ftl")?,
            pronunciation: read("pronunciation.toml")?,
            nouns: [things?, hazards?, nothing?],
            classifiers: Cow::default(),
        })
    }

    /// The entries of a list or a file of examples: its lines, but for empty ones and comments.
    pub fn entries(file: &str) -> impl Iterator<Item = &str> {
        file.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))
    }
}

impl Pack {
    pub fn english() -> &'static Arc<Self> {
        static ENGLISH: LazyLock<Arc<Pack>> = LazyLock::new(|| {
            Arc::new(Pack::new(PackFiles::english()).expect("the tests read the built-in pack"))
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
        } = toml::from_str(&files.manifest).context("pack.toml")?;
        ensure!(
            version == VERSION,
            "pack.toml: this docent reads version {VERSION}, not {version}"
        );
        let lists = NounKind::ALL.into_iter().zip(&files.nouns);
        let nouns = lists.flat_map(|(kind, list)| {
            PackFiles::entries(list).map(text::words).flat_map(move |noun| {
                // A plural that is listed as a thing of its own, such as "glasses", stays one.
                let own = (kind != NounKind::Nothing).then(|| noun.join(" "));
                own.into_iter().chain([noun_key(&noun)]).map(move |key| (key, kind))
            })
        });
        // "Rings" is a verb too. A hazard wins, and then a thing.
        let mut nouns: Vec<_> = nouns.collect();
        nouns.sort_by_key(|&(_, kind)| (kind == NounKind::Hazards, kind == NounKind::Things));
        Ok(Self {
            messages: Messages::new(&code, files.messages).context("messages.ftl")?,
            pronunciation: Pronunciation::new(&files.pronunciation)
                .context("pronunciation.toml")?,
            nouns: nouns.into_iter().collect(),
            classifiers: files.classifiers,
            code,
            sentence_model,
            commands,
            manners,
            words,
            reading,
            comfort,
            signs,
        })
    }

    /// What the pack's lists say of the noun that `words` end in. A compound counts before its last word.
    pub fn noun_kind(&self, words: &[String]) -> Option<NounKind> {
        (0..words.len()).find_map(|start| self.listed_kind(&words[start..]))
    }

    pub(in crate::language) fn listed_kind(&self, words: &[String]) -> Option<NounKind> {
        self.nouns.get(&words.join(" ")).or(self.nouns.get(&noun_key(words))).copied()
    }

    /// The bytes of an opening such as "Look, friends, ". A user's own captions may have one, and it claims nothing.
    pub fn address_length(&self, caption: &str) -> usize {
        let is_one_word = |part: &&str| part.ends_with(", ") && text::words(part).len() == 1;
        let mut parts = caption.split_inclusive(", ").take_while(is_one_word).peekable();
        let is_a_list = parts.peek().is_some_and(|first| {
            self.noun_kind(&text::words(first)).is_some_and(|kind| kind != NounKind::Nothing)
        });
        if is_a_list { 0 } else { parts.map(str::len).sum() }
    }

    /// Whether `words` start as a question or a request does.
    pub fn is_question(&self, words: &[String]) -> bool {
        let WordClasses { question_words, auxiliaries, imperatives, .. } = &self.words;
        [question_words, auxiliaries, imperatives].iter().any(|list| list.after(words).is_some())
    }

    pub fn asks_yes_or_no(&self, words: &[String]) -> bool {
        self.words.auxiliaries.after(words).is_some()
    }
}

fn noun_key(words: &[String]) -> String {
    let Some((noun, before)) = words.split_last() else { return String::new() };
    [before, &[singular(noun.trim_end_matches("'s")).into_owned()]].concat().join(" ")
}
