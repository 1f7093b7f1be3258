//! A list of phrases from a pack, and the ways of finding them among an utterance's words.

use std::ops::Range;

use serde::Deserialize;

use crate::sys::text;

/// The longest comes first, so that it is the one that matches.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Vec<String>")]
pub struct Phrases(Vec<Vec<String>>);

impl From<Vec<String>> for Phrases {
    fn from(typed: Vec<String>) -> Self {
        let mut phrases: Vec<_> = typed.iter().map(|phrase| text::words(phrase)).collect();
        phrases.retain(|phrase| !phrase.is_empty());
        phrases.sort_by_key(|phrase| std::cmp::Reverse(phrase.len()));
        Self(phrases)
    }
}

impl Phrases {
    /// Whether `words` are exactly one of the phrases.
    pub fn contains(&self, words: &[String]) -> bool {
        self.0.iter().any(|phrase| phrase == words)
    }

    pub fn has_word(&self, word: &str) -> bool {
        self.0.iter().any(|phrase| phrase == &[word])
    }

    /// The long word of these phrases that differs from `word` by one letter at most, or else `word`.
    pub fn corrected(&self, word: &str) -> String {
        let is_meant = |own: &&String| own.len() > 4 && strsim::levenshtein(own, word) <= 1;
        self.0.iter().flatten().find(is_meant).map_or(word, String::as_str).into()
    }

    /// What follows the phrase that `words` start with.
    pub fn after<'a>(&self, words: &'a [String]) -> Option<&'a [String]> {
        self.0.iter().find_map(|phrase| words.strip_prefix(&phrase[..]))
    }

    /// What comes before the phrase that `words` end with.
    pub fn before<'a>(&self, words: &'a [String]) -> Option<&'a [String]> {
        self.0.iter().find_map(|phrase| words.strip_suffix(&phrase[..]))
    }

    /// Where the phrases are among `words`, in order and with no overlap.
    pub fn find_all(&self, words: &[String]) -> Vec<Range<usize>> {
        let (mut found, mut at) = (Vec::new(), 0);
        while at < words.len() {
            let end = self.after(&words[at..]).map(|rest| words.len() - rest.len());
            found.extend(end.map(|end| at..end));
            at = end.unwrap_or(at + 1);
        }
        found
    }

    pub fn are_in(&self, words: &[String]) -> bool {
        !self.find_all(words).is_empty()
    }

    pub fn removed_from(&self, words: &[String]) -> Vec<String> {
        let mut kept = words.to_vec();
        self.find_all(words).into_iter().rev().for_each(|place| drop(kept.drain(place)));
        kept
    }
}
