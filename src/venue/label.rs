//! What a curator writes about an exhibit, and about the place.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

use crate::api::detail::Detail;
use crate::sys::files;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Label {
    pub title: Option<String>,
    /// The work's number in the catalogue.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub number: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub maker: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub material: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub room: Option<String>,
    pub low: Option<String>,
    pub medium: Option<String>,
    pub high: Option<String>,
    /// Whether it looks different from each side. Unset, its pictures tell.
    pub solid: Option<bool>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub facts: Vec<String>,
    /// The texts and facts in each other language, by its code. Those labels have no translations.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub translations: BTreeMap<String, Label>,
}

/// The parts of a label that are one text each. A label is indexed by them.
#[derive(Clone, Copy, Debug, PartialEq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Field {
    Title,
    Number,
    Maker,
    Date,
    Material,
    Size,
    Room,
    Low,
    Medium,
    High,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Place {
    pub name: Option<String>,
    /// What is said to somebody who calls for a person.
    pub help: Option<String>,
    pub facts: Vec<String>,
    /// How the voice is to say a word or a name, by its spelling.
    pub say: BTreeMap<String, String>,
    /// The same in each other language, by its code.
    pub translations: BTreeMap<String, Place>,
}

/// Whether `key` has the form of "de" or "pt-br".
pub fn is_language_code(key: &str) -> bool {
    let (language, region) = key.split_once('-').unwrap_or((key, "any"));
    let is_letters = |text: &str| text.bytes().all(|c| c.is_ascii_lowercase());
    language.len() == 2
        && (2..=4).contains(&region.len())
        && is_letters(language)
        && is_letters(region)
}

impl Field {
    pub const ALL: &[Self] = Self::VARIANTS;
    pub const CATALOGUE: [Self; 6] =
        [Self::Number, Self::Maker, Self::Date, Self::Material, Self::Size, Self::Room];

    /// Its key in `exhibit.toml` and in JSON.
    pub fn key(self) -> &'static str {
        self.into()
    }
}

impl Label {
    pub const FILE: &str = "exhibit.toml";

    /// A level that is missing takes the nearest one, and the shorter of two.
    pub fn text(&self, detail: Detail) -> Option<&str> {
        let Self { low, medium, high, .. } = self;
        let nearest = match detail {
            Detail::Low => [low, medium, high],
            Detail::Medium => [medium, low, high],
            Detail::High => [high, medium, low],
        };
        nearest.into_iter().find_map(Option::as_deref)
    }

    /// Its facts, and then each sentence of its texts, which are in the language with this code.
    pub fn sentences(&self, code: &str) -> Vec<&str> {
        let texts = [&self.medium, &self.high, &self.low].into_iter().flatten();
        let mut all: Vec<&str> = self.facts.iter().map(String::as_str).collect();
        for sentence in texts.flat_map(|text| sentencex::segment(code, text)).map(str::trim) {
            if !sentence.is_empty() && !all.contains(&sentence) {
                all.push(sentence);
            }
        }
        all
    }

    /// Itself, and then its translations.
    pub fn in_any_language(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(self.translations.values())
    }

    /// The fields that read the same in any language: names, and those with no longer word than "cm".
    pub fn names_and_numbers(&self) -> Self {
        let mut neutral = Self::default();
        for field in [Field::Title].into_iter().chain(Field::CATALOGUE) {
            let has_no_word = |value: &String| {
                value.split(|c: char| !c.is_alphabetic()).all(|run| run.chars().count() <= 2)
            };
            let is_a_name = matches!(field, Field::Title | Field::Maker | Field::Number);
            neutral[field] = self[field].clone().filter(|value| is_a_name || has_no_word(value));
        }
        neutral
    }

    /// Its part in the language with this code, which is made if need be. `None` is the label's own.
    pub fn in_language(&mut self, code: Option<&str>) -> &mut Self {
        match code {
            Some(code) => self.translations.entry(code.into()).or_default(),
            None => self,
        }
    }

    /// This label with every text and list of facts that `newer` has in place of its own.
    pub fn overlaid_with(&self, newer: &Self) -> Self {
        let mut label = self.clone();
        for &field in Field::ALL.iter().filter(|&&field| newer[field].is_some()) {
            label[field].clone_from(&newer[field]);
        }
        if !newer.facts.is_empty() {
            label.facts.clone_from(&newer.facts);
        }
        for (code, newer) in &newer.translations {
            let own = label.in_language(Some(code));
            *own = own.overlaid_with(newer);
        }
        label
    }

    pub fn drop_empty_translations(&mut self) {
        self.translations.retain(|_, translation| *translation != Self::default());
    }

    /// Whether it has a text at any level, or a fact.
    pub fn has_words(&self) -> bool {
        self.text(Detail::Medium).is_some() || !self.facts.is_empty()
    }

    /// Whether it has nothing but, perhaps, a number.
    pub fn is_bare(&self) -> bool {
        *self == Self { number: self.number.clone(), ..Self::default() }
    }

    /// Its number, unless that is a stand-in that many works may have, such as "n/a".
    pub fn catalogue_key(&self) -> Option<&str> {
        self.number.as_deref().filter(|number| number.contains(char::is_numeric))
    }

    /// A checksum, by which a writer can tell that the label has changed since it was read.
    pub fn revision(&self) -> String {
        files::sha256(serde_json::json!(self).to_string())
    }
}

impl Index<Field> for Label {
    type Output = Option<String>;

    fn index(&self, field: Field) -> &Option<String> {
        match field {
            Field::Title => &self.title,
            Field::Number => &self.number,
            Field::Maker => &self.maker,
            Field::Date => &self.date,
            Field::Material => &self.material,
            Field::Size => &self.size,
            Field::Room => &self.room,
            Field::Low => &self.low,
            Field::Medium => &self.medium,
            Field::High => &self.high,
        }
    }
}

impl IndexMut<Field> for Label {
    fn index_mut(&mut self, field: Field) -> &mut Option<String> {
        match field {
            Field::Title => &mut self.title,
            Field::Number => &mut self.number,
            Field::Maker => &mut self.maker,
            Field::Date => &mut self.date,
            Field::Material => &mut self.material,
            Field::Size => &mut self.size,
            Field::Room => &mut self.room,
            Field::Low => &mut self.low,
            Field::Medium => &mut self.medium,
            Field::High => &mut self.high,
        }
    }
}

impl Place {
    pub const FILE: &str = "venue.toml";
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_level_takes_the_nearest() {
        for (text, expected) in [
            ("low = 'l'\nhigh = 'h'", ["l", "l", "h"]),
            ("medium = 'm'\nhigh = 'h'", ["m", "m", "h"]),
            ("low = 'l'\nmedium = 'm'", ["l", "m", "m"]),
        ] {
            let label: Label = toml::from_str(text).unwrap();
            let texts: Vec<_> = Detail::ALL.iter().filter_map(|&one| label.text(one)).collect();
            assert_eq!(texts, expected);
        }
    }

    #[test]
    fn each_field_is_the_one_that_its_key_names() {
        for &field in Field::ALL {
            let mut label = Label::default();
            label[field] = Some("text".into());
            assert_eq!(serde_json::json!(label)[field.key()], "text");
            assert_eq!(label[field].as_deref(), Some("text"));
        }
    }
}
