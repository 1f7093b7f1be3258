//! A language's words for what can be asked of a text, and for the labels that such things have in one.

use std::collections::BTreeMap;

use regex::Regex;
use serde::{Deserialize, Deserializer, Serialize};

use super::Pack;
use crate::language::phrases::Phrases;

/// What a question about a text may ask for. The first that fits a question is the one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Field {
    Code,
    Allergens,
    Dose,
    UseBy,
    CookingTime,
    #[default]
    Total,
    Phone,
    Date,
    Sender,
    Price,
    Number,
}

/// `languages/en/pack.toml` describes each list.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReadingWords {
    pub whole: Phrases,
    pub aloud: Phrases,
    pub topics: Phrases,
    pub spell: Phrases,
    pub find: Phrases,
    pub identify: Phrases,
    pub payments: Phrases,
    pub change: Phrases,
    pub inclusive: Phrases,
    pub closings: Phrases,
    marks: BTreeMap<char, String>,
    pub fields: BTreeMap<Field, FieldWords>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FieldWords {
    pub asked: Phrases,
    #[serde(default)]
    pub labels: Phrases,
    #[serde(default)]
    pub other_labels: Phrases,
    #[serde(default, deserialize_with = "pattern")]
    pub value: Option<Regex>,
}

impl ReadingWords {
    pub fn field_asked(&self, words: &[String]) -> Option<Field> {
        self.fields.iter().find(|(_, field)| field.asked.are_in(words)).map(|(&field, _)| field)
    }

    /// Whether a request to read is for the text itself, and not for an answer from it.
    pub fn wants_it_aloud(&self, words: &[String]) -> bool {
        words.len() < 2 || (self.aloud.are_in(words) && !self.topics.are_in(words))
    }
}

impl Pack {
    /// Each character of `word`, with a pause after it and each mark by its name.
    pub fn spelt_out(&self, word: &str) -> String {
        let name = |c: char| {
            self.reading.marks.get(&c).cloned().unwrap_or_else(|| c.to_uppercase().collect())
        };
        Vec::from_iter(word.chars().map(name)).join(", ")
    }
}

fn pattern<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Regex>, D::Error> {
    Regex::new(&format!("(?i){}", String::deserialize(deserializer)?))
        .map(Some)
        .map_err(serde::de::Error::custom)
}
