//! Softmax regression on an embedding and a bag of terms. `learn::language` fits it.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::sys::text;

/// That of every pack's `classifiers.bin`, which starts with it.
pub const VERSION: u32 = 1;
/// The letters that the forms of one word are taken to share.
const STEM_LETTERS: usize = 5;

/// A pack's `classifiers.bin`, which is in postcard's encoding.
pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let damaged = "the pack's classifiers are damaged; run `docent train language`";
    let (version, _) = postcard::take_from_bytes::<u32>(bytes).context(damaged)?;
    ensure!(
        version == VERSION,
        "this docent reads classifiers of version {VERSION}, not {version}"
    );
    postcard::from_bytes(bytes).context(damaged)
}

/// What is classified.
#[derive(Clone)]
pub struct Features {
    pub embedding: Vec<f32>,
    pub terms: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Classifier {
    pub classes: Vec<String>,
    /// For each number of the embedding, a weight for each class.
    pub embedding_weights: Vec<Vec<f32>>,
    /// The same for each term, in units of `TERM_UNIT`. Every example has the empty term, whose weights are the bias.
    pub term_weights: BTreeMap<String, Vec<i16>>,
}

impl Classifier {
    pub const TERM_UNIT: f32 = 1.0 / 128.0;

    /// One for each class.
    pub fn probabilities(&self, features: &Features) -> Vec<f32> {
        let mut logits = vec![0.0; self.classes.len()];
        for (value, weights) in features.embedding.iter().zip(&self.embedding_weights) {
            logits.iter_mut().zip(weights).for_each(|(logit, weight)| *logit += value * weight);
        }
        for weights in features.terms.iter().filter_map(|term| self.term_weights.get(term)) {
            logits
                .iter_mut()
                .zip(weights)
                .for_each(|(logit, weight)| *logit += f32::from(*weight) * Self::TERM_UNIT);
        }
        docent_kernel::log_softmax(&mut logits);
        logits.into_iter().map(f32::exp).collect()
    }

    /// Each class with its probability, the likeliest first.
    pub fn ranked(&self, features: &Features) -> Vec<(&str, f32)> {
        let classes = self.classes.iter().map(String::as_str);
        let mut ranked: Vec<_> = classes.zip(self.probabilities(features)).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked
    }
}

impl Features {
    /// Of a whole utterance or noun phrase: its words and pairs of words, with `^` and `$` at its ends.
    pub fn of_sentence(words: &[String], embedding: &[f32]) -> Self {
        let padded: Vec<&str> =
            ["^"].into_iter().chain(words.iter().map(String::as_str)).chain(["$"]).collect();
        let pairs = padded.windows(2).map(|pair| pair.join(" "));
        let mut terms: Vec<String> =
            words.iter().cloned().chain(pairs).chain([String::new()]).collect();
        terms.sort();
        terms.dedup();
        Self { embedding: embedding.into(), terms }
    }

    /// The same for a language with more inflections, or whose accents may be missing: each word is cut to its stem.
    pub fn of_translated(words: &[String], embedding: &[f32]) -> Self {
        let stem = |word: &String| text::unaccented(word).chars().take(STEM_LETTERS).collect();
        Self::of_sentence(&Vec::from_iter(words.iter().map(stem)), embedding)
    }

    /// Of its meaning alone.
    pub fn of_embedding(embedding: Vec<f32>) -> Self {
        Self { embedding, terms: vec![String::new()] }
    }

    /// Of the word at `at`: itself and its neighbours.
    pub fn of_word(words: &[String], at: usize, embedding: &[f32]) -> Self {
        let word = |offset: isize| {
            at.checked_add_signed(offset).and_then(|at| words.get(at)).map_or("|", String::as_str)
        };
        let mut terms: Vec<String> =
            (-2..=2).map(|offset| format!("{offset}:{}", word(offset))).collect();
        terms.extend([
            format!("{} {} _", word(-2), word(-1)),
            format!("_ {} {}", word(1), word(2)),
            String::new(),
        ]);
        Self { embedding: embedding.into(), terms }
    }
}
