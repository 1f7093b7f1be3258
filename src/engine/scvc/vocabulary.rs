//! The words that a trained network knows.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use crate::nn::BOUNDARY;

/// Stands for every word that is not in the vocabulary. It is read, and never written.
pub const UNKNOWN: u32 = BOUNDARY + 1;

#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Vec<String>", into = "Vec<String>")]
pub struct Vocabulary {
    words: Vec<String>,
    ids: HashMap<String, u32>,
}

impl Vocabulary {
    /// The words that occur at least `min_count` times.
    pub fn of<'a>(words: impl Iterator<Item = &'a String>, min_count: usize) -> Self {
        let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
        for word in words {
            *counts.entry(word).or_default() += 1;
        }
        let common = counts.into_iter().filter(|&(_, count)| count >= min_count);
        let words = ["<boundary>", "<unknown>"].into_iter().chain(common.map(|(word, _)| word));
        words.map(str::to_owned).collect::<Vec<_>>().into()
    }

    pub fn len(&self) -> usize {
        self.words.len()
    }

    pub fn words(&self) -> &[String] {
        &self.words
    }

    pub fn id(&self, word: &str) -> Option<u32> {
        self.ids.get(word).copied()
    }

    pub fn word(&self, id: u32) -> &str {
        &self.words[id as usize]
    }

    pub fn encode(&self, words: &[String]) -> Vec<u32> {
        words.iter().map(|word| self.id(word).unwrap_or(UNKNOWN)).collect()
    }

    pub fn decode(&self, ids: &[u32]) -> Vec<&str> {
        ids.iter().map(|&id| self.word(id)).collect()
    }
}

impl From<Vec<String>> for Vocabulary {
    fn from(words: Vec<String>) -> Self {
        Self { ids: words.iter().cloned().zip(0..).collect(), words }
    }
}

impl From<Vocabulary> for Vec<String> {
    fn from(vocabulary: Vocabulary) -> Self {
        vocabulary.words
    }
}
