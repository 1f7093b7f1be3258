//! The sentence model, with the classifiers that a pack has fitted on top of it.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::embedder::Embedder;
use crate::api::config::Config;
use crate::language::classifier::{self, Classifier, Features, VERSION};
use crate::language::pack::{NounKind, Pack};

/// The most words of a subject.
const LONGEST_SUBJECT: usize = 3;
/// A noun that the pack does not list is taken for a hazard from the first probability, and for nothing
/// from the second. To doubt a harmless thing costs less than to deny a hazard, or to refuse a rare word.
const HAZARD_FROM: f32 = 0.4;
const NOTHING_FROM: f32 = 0.85;

/// A pack's `classifiers.bin`, in postcard's encoding.
#[derive(Serialize, Deserialize)]
pub struct Classifiers {
    version: u32,
    /// Of the pack's files that they were fitted to.
    pub sha256: String,
    intents: Classifier,
    /// Whether a word is outside the subject, or inside it.
    subjects: Classifier,
    /// Its classes are in the order of `NounKind::ALL`.
    nouns: Classifier,
    /// What a visitor's question, or a curator's sentence, is about.
    themes: Classifier,
}

pub struct SentenceModel {
    pub embedder: Arc<Embedder>,
    classifiers: Classifiers,
}

/// What the model makes of some words.
pub(super) struct Reading<'a> {
    /// Each intent with its probability, the likeliest first.
    pub intents: Vec<(&'a str, f32)>,
    /// The likeliest subject, and its log-odds.
    pub subject: Option<(Range<usize>, f32)>,
}

impl Classifiers {
    pub fn new(sha256: String, [intents, subjects, nouns, themes]: [Classifier; 4]) -> Self {
        Self { version: VERSION, sha256, intents, subjects, nouns, themes }
    }

    pub fn of(pack: &Pack) -> Result<Self> {
        classifier::parse(&pack.classifiers)
    }
}

impl SentenceModel {
    pub fn load(config: &Config, pack: &Pack) -> Result<Self> {
        Ok(Self {
            embedder: Embedder::shared(config, pack.sentence_model)?,
            classifiers: Classifiers::of(pack)?,
        })
    }

    pub(super) fn read(&self, words: &[String]) -> Result<Reading<'_>> {
        let (embedding, Classifiers { intents, subjects, .. }) =
            (self.embedder.embed(words)?, &self.classifiers);
        let log_odds = |(at, embedding): (usize, &Vec<f32>)| {
            let probabilities = subjects.probabilities(&Features::of_word(words, at, embedding));
            (probabilities[1] / probabilities[0]).ln().clamp(-20.0, 20.0)
        };
        let inside: Vec<f32> = embedding.words.iter().enumerate().map(log_odds).collect();
        let spans = (1..=words.len()).flat_map(|end| {
            (end.saturating_sub(LONGEST_SUBJECT)..end).map(move |start| start..end)
        });
        let scored = spans.map(|span| (span.clone(), inside[span].iter().sum::<f32>()));
        Ok(Reading {
            intents: intents.ranked(&Features::of_sentence(words, &embedding.sentence)),
            subject: scored.max_by(|a, b| a.1.total_cmp(&b.1)),
        })
    }

    /// The probability of each theme, for `words` with the sentence vector `embedding`.
    pub fn themes(&self, words: &[String], embedding: &[f32]) -> Vec<f32> {
        self.classifiers.themes.probabilities(&Features::of_sentence(words, embedding))
    }

    pub(super) fn noun_kind(&self, words: &[String]) -> Result<NounKind> {
        let features = Features::of_sentence(words, &self.embedder.embed(words)?.sentence);
        // The model cannot tell a rare noun, such as "zebu", from nonsense.
        let is_rare = words.last().is_some_and(|noun| self.embedder.is_rare(noun));
        Ok(match self.classifiers.nouns.probabilities(&features)[..] {
            [_, hazard, _] if hazard >= HAZARD_FROM => NounKind::Hazards,
            [_, _, nothing] if nothing >= NOTHING_FROM && !is_rare => NounKind::Nothing,
            _ => NounKind::Things,
        })
    }
}

impl Reading<'_> {
    /// That it is any one of `names`.
    pub fn probability(&self, names: &[&str]) -> f32 {
        self.intents.iter().filter(|(name, _)| names.contains(name)).map(|(_, chance)| chance).sum()
    }

    pub fn likeliest_of(&self, names: &[&str]) -> &str {
        self.intents.iter().find(|(name, _)| names.contains(name)).unwrap_or(&self.intents[0]).0
    }
}
