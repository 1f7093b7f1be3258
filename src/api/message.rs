//! What is to be said, before a language pack has put it into words.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use strum::IntoEnumIterator;

/// The id of a message in a pack's `messages.ftl`, and the values of its variables.
///
/// One is made from a variant of any enum that derives `Serialize` and `EnumIter`: the variant's name is the
/// id, and its fields are the variables. A field may be text, a number, a `Subject`, another message or a
/// list of messages.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub id: String,
    pub variables: Map<String, Value>,
}

/// One thing that a venue has to say, in each language that its curator has written it in.
#[derive(Default, Serialize, Deserialize)]
pub struct Versions {
    /// From the venue's main texts, whose language is not stated.
    pub base: Option<Message>,
    /// Whether `base` has only names and numbers, and so suits any language.
    pub is_neutral: bool,
    pub by_language: BTreeMap<String, Message>,
}

/// These are the same in every language, and are in no pack.
#[derive(Serialize, strum::EnumIter)]
#[serde(rename_all = "kebab-case")]
enum Says {
    Verbatim { text: String },
    Joined { parts: Vec<Message>, end: String },
    Caption { text: String, claims: Vec<String> },
    LanguageName { text: String },
    Versions(Versions),
}

impl Message {
    /// Words that are not docent's own: a sign's, a curator's or another program's.
    pub fn verbatim(text: impl Into<String>) -> Self {
        Says::Verbatim { text: text.into() }.into()
    }

    /// `parts` with spaces between them, and then `end`.
    pub fn joined(parts: impl Iterator<Item = Self>, end: &str) -> Self {
        Says::Joined { parts: parts.collect(), end: end.into() }.into()
    }

    /// A model's caption, which is English. Another language words it anew from the names of its `claims`.
    pub fn caption(text: &str, claims: impl Iterator<Item = String>) -> Self {
        Says::Caption { text: text.into(), claims: claims.collect() }.into()
    }

    /// The name of the language with this code.
    pub fn language_name(code: &str) -> Self {
        Says::LanguageName { text: code.into() }.into()
    }

    pub fn in_versions(versions: Versions) -> Self {
        Says::Versions(versions).into()
    }

    /// The message that a variable holds, if it holds one.
    pub fn in_value(value: &Value) -> Option<Self> {
        Self::deserialize(value).ok().filter(|_| value.is_object())
    }

    /// Whether its words stay exactly as they are.
    pub fn is_verbatim(&self) -> bool {
        let inner = self.as_written().and_then(Self::in_value);
        ["verbatim", "caption"].contains(&self.id.as_str())
            || inner.is_some_and(|inner| inner.is_verbatim())
    }

    /// What stands for it where no other language has been chosen. `None` for a message of a pack's.
    pub fn as_written(&self) -> Option<&Value> {
        match self.id.as_str() {
            "verbatim" | "caption" | "language-name" => self.variables.get("text"),
            "versions" => {
                self.variables.get("by_language")?.get("en").or(self.variables.get("base"))
            }
            _ => None,
        }
    }

    /// Its parts, and its end.
    pub fn as_joined(&self) -> Option<(&[Value], &str)> {
        let variable = |name| self.variables.get(name).filter(|_| self.id == "joined");
        Some((variable("parts")?.as_array()?, variable("end")?.as_str()?))
    }

    pub fn claims_of_caption(&self) -> Option<Vec<String>> {
        Vec::deserialize(self.variables.get("claims").filter(|_| self.id == "caption")?).ok()
    }

    pub fn language_named(&self) -> Option<&str> {
        self.variables.get("text").filter(|_| self.id == "language-name")?.as_str()
    }

    pub fn versions(&self) -> Option<Versions> {
        (self.id == "versions").then(|| Versions::deserialize(&self.variables).ok())?
    }

    /// Its parts that are somebody else's running text, and so may be in any language. Names and titles are not.
    pub fn quotations(&self) -> Vec<Self> {
        let parts = self.as_joined().map_or(Vec::new(), |(parts, _)| {
            Vec::from_iter(parts.iter().filter_map(Self::in_value))
        });
        if self.id == "verbatim" || parts.iter().any(|part| part.id == "verbatim") {
            return vec![self.clone()];
        }
        let text = self.variables.get("text").filter(|_| self.as_written().is_none());
        let text = text
            .and_then(|text| text.as_str().map(Self::verbatim).or_else(|| Self::in_value(text)));
        parts.iter().flat_map(Self::quotations).chain(text).collect()
    }

    /// With what `rewrite` makes of it, and then of each message within that.
    pub fn rewritten(self, rewrite: &mut dyn FnMut(Self) -> Result<Self>) -> Result<Self> {
        let mut message = rewrite(self)?;
        for value in message.variables.values_mut() {
            let items = match value {
                Value::Array(items) => &mut items[..],
                other => std::slice::from_mut(other),
            };
            for item in items {
                if let Some(inner) = Self::in_value(item) {
                    *item = serde_json::to_value(inner.rewritten(rewrite)?)?;
                }
            }
        }
        Ok(message)
    }

    /// One for each variant of `T`, with empty variables, for checking that a pack has them all.
    pub fn all_of<T: Serialize + IntoEnumIterator>() -> Vec<Self> {
        T::iter().map(Self::from).collect()
    }
}

impl<T: Serialize + IntoEnumIterator> From<T> for Message {
    fn from(variant: T) -> Self {
        // serde writes a variant as its name alone, or as an object with that one key.
        let (id, fields) = match serde_json::to_value(variant).unwrap_or_default() {
            Value::String(id) => (id, Value::Null),
            Value::Object(object) => object.into_iter().next().unwrap_or_default(),
            _ => Default::default(),
        };
        Self { id, variables: serde_json::from_value(fields).unwrap_or_default() }
    }
}
