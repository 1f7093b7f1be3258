//! What a listener wants, once their words have been understood.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::answer::Side;

/// One request. Its name is the same in every language, and its slots hold the listener's own words.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Intent {
    /// A key of a pack's `[commands]`, or the name of a file in its `examples`. Each skill takes those it knows.
    pub name: String,
    /// The request, without any preamble or courtesy.
    pub words: Vec<String>,
    /// The thing that is to be looked for, or that a question takes for granted.
    pub subject: Option<Subject>,
    /// Whether more is said of the subject, as in "how many people are wearing hats".
    pub is_qualified: bool,
    pub side: Option<Side>,
    pub prompt: Option<Prompt>,
    /// Whether "it" or "they" may mean something from before this utterance.
    pub refers_back: bool,
    /// Whether it would be false comfort to deny what is asked after.
    pub is_hazardous: bool,
    /// What was said, if that was in another language. The other slots are English.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub original: Option<Original>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Original {
    pub language: String,
    /// The name of a file in that pack's `examples`.
    pub intent: String,
    pub words: Vec<String>,
}

/// A noun and the words that describe it, without an article: "red car", "keys".
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Subject(pub Vec<String>);

/// The first one to four words of a refined caption.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Prompt(Vec<String>);

impl Intent {
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub fn is(&self, name: &str) -> bool {
        self.name == name
    }

    /// Whether it calls for a person.
    pub fn is_alert(&self) -> bool {
        self.is("distress") || self.is("staff")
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

impl Prompt {
    pub const MAX_WORDS: usize = 4;

    /// `None` if there are too many words, or none.
    pub fn new(words: Vec<String>) -> Option<Self> {
        (1..=Self::MAX_WORDS).contains(&words.len()).then_some(Self(words))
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

impl TryFrom<String> for Prompt {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Self::new(crate::sys::text::words(&text)).ok_or("a prompt is one to four words")
    }
}

impl From<Prompt> for String {
    fn from(prompt: Prompt) -> Self {
        prompt.to_string()
    }
}
