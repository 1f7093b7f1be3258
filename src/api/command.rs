//! What a listener can ask for, in the same words on every input.

use std::fmt;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::answer::{Reason, Side};
use super::detail::DetailMode;

pub const MAX_WORD_CHARS: usize = 40;

#[derive(Clone, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Command {
    More,
    Less,
    Detail(DetailMode),
    Describe,
    Repeat,
    Stop,
    Start,
    Help,
    /// Push to talk.
    Listen,
    Prompt(Prompt),
    /// Words that are no fixed command. The narrator has them interpreted as one of the others.
    Utterance(Vec<String>),
    Ask(Query),
    Refuse(Reason),
    /// A venue's fact that answers the question.
    Fact(String),
    /// Only a fact could answer the question, and the venue has none that does.
    NoFact,
    /// The skill that it needs has no model.
    Unavailable(&'static str),
    Watch(Subject),
    /// Ends one watch, or all.
    Unwatch(Option<Subject>),
    Voice(VoiceChange),
    /// Small talk, and the reply to it.
    Chat(&'static str),
    /// Another program's text, to be spoken as it is.
    Say(String),
    /// Words that cannot be acted on, and why.
    Reject(&'static str),
}

/// A question that the camera may be able to answer. The history stores it in this form.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Query {
    Open(Vec<String>),
    Where(Subject),
    /// What is on that side.
    Side(Side),
    /// `subset` is the whole question, if only some are meant, such as those that wear hats.
    Count {
        subject: Subject,
        subset: Option<Vec<String>>,
    },
    Read,
}

/// A noun and the words that describe it, without an article: "red car", "keys".
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Subject(pub Vec<String>);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum VoiceChange {
    Slower,
    Faster,
    Quieter,
    Louder,
}

impl Command {
    /// Its kind, for the log.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Ask(query) => query.into(),
            Self::Refuse(reason) => reason.into(),
            other => other.into(),
        }
    }
}

impl Subject {
    pub fn noun(&self) -> &str {
        self.0.last().map_or("", String::as_str)
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.join(" "))
    }
}

/// The first one to four words of a refined caption.
#[derive(Clone, Debug, PartialEq)]
pub struct Prompt(Vec<String>);

impl Prompt {
    pub const MAX_WORDS: usize = 4;

    pub fn exactly(words: Vec<String>) -> Result<Self> {
        ensure!((1..=Self::MAX_WORDS).contains(&words.len()), "A prompt is one to four words.");
        ensure!(
            words.iter().all(|word| word.chars().count() <= MAX_WORD_CHARS),
            "A word of a prompt has at most {MAX_WORD_CHARS} letters."
        );
        Ok(Self(words))
    }

    pub fn words(&self) -> &[String] {
        &self.0
    }
}

impl fmt::Display for Prompt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.join(" "))
    }
}
