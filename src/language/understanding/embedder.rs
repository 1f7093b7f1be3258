//! From sentences to vectors that are near each other when they mean the same.

use std::sync::{Arc, Weak};

use anyhow::{Result, anyhow};
use parking_lot::Mutex;
use tokenizers::Tokenizer;

use crate::api::config::Config;
use crate::models::catalogue::{Model, ModelName};
use crate::models::packing;
use crate::models::store::Store;
use crate::nn::MiniLm;

/// Far more than an utterance has, and fewer than the network can read.
const MAX_TOKENS: usize = 256;

pub struct Embedder {
    network: MiniLm,
    tokenizer: Tokenizer,
}

/// Each vector has length 1.
#[derive(Clone, Default)]
pub struct Embedding {
    pub sentence: Vec<f32>,
    /// One for each word, in its context. It is empty for a word past `MAX_TOKENS`.
    pub words: Vec<Vec<f32>>,
}

impl Embedding {
    pub fn cosine(&self, other: &Self) -> f32 {
        dot(&self.sentence, &other.sentence)
    }

    /// The highest cosine of its word at `at` with any of `other`'s.
    pub fn likest_word(&self, at: usize, other: &Self) -> f32 {
        other.words.iter().map(|word| dot(word, &self.words[at])).fold(0.0, f32::max)
    }
}

impl Embedder {
    pub fn load(config: &Config, name: ModelName) -> Result<Self> {
        let source = packing::load(config, name)?;
        let mut tokenizer = Store::new(&config.models)?.tokenizer(&Model::of(name))?;
        tokenizer.with_padding(None).with_truncation(None).map_err(|error| anyhow!(error))?;
        let network = match name {
            ModelName::MultilingualMiniLm => MiniLm::multilingual(&source)?,
            _ => MiniLm::load(&source)?,
        };
        Ok(Self { network, tokenizer })
    }

    /// The one that is in use with these settings, if any is. Understanding and a venue's facts both need it.
    pub fn shared(config: &Config, name: ModelName) -> Result<Arc<Self>> {
        static IN_USE: Mutex<Vec<(String, Weak<Embedder>)>> = Mutex::new(Vec::new());
        let key = format!("{:?}", (name, &config.models, config.device, config.vlm.precision));
        let kept =
            IN_USE.lock().iter().find_map(|(own, kept)| kept.upgrade().filter(|_| *own == key));
        if let Some(kept) = kept {
            return Ok(kept);
        }
        let (new, mut in_use) = (Arc::new(Self::load(config, name)?), IN_USE.lock());
        in_use.retain(|(_, kept)| kept.strong_count() > 0);
        in_use.push((key, Arc::downgrade(&new)));
        Ok(new)
    }

    /// Whether `word` is too rare to be one token.
    pub fn is_rare(&self, word: &str) -> bool {
        self.tokenizer.encode_fast(word, false).is_ok_and(|tokens| tokens.len() > 1)
    }

    /// With its letter case and its punctuation.
    pub fn embed_text(&self, text: &str) -> Result<Embedding> {
        self.embed(&Vec::from_iter(text.split_whitespace()))
    }

    /// `words` are a sentence, cut at its spaces.
    pub fn embed(&self, words: &[impl AsRef<str>]) -> Result<Embedding> {
        let words: Vec<&str> = words.iter().map(AsRef::as_ref).collect();
        let encoding = self.tokenizer.encode(&words[..], true).map_err(|error| anyhow!(error))?;
        let tokens = &encoding.get_ids()[..encoding.len().min(MAX_TOKENS)];
        let states = self.network.forward(tokens)?.to_vec2::<f32>()?;
        let mut embedding =
            Embedding { words: vec![Vec::new(); words.len()], ..Embedding::default() };
        for (state, word) in states.iter().zip(encoding.get_word_ids()) {
            add(&mut embedding.sentence, state);
            word.iter().for_each(|&word| add(&mut embedding.words[word as usize], state));
        }
        embedding.words.iter_mut().chain([&mut embedding.sentence]).for_each(|sum| normalise(sum));
        Ok(embedding)
    }
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn add(sum: &mut Vec<f32>, state: &[f32]) {
    sum.resize(state.len(), 0.0);
    sum.iter_mut().zip(state).for_each(|(sum, value)| *sum += value);
}

fn normalise(vector: &mut [f32]) {
    let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt();
    vector.iter_mut().for_each(|value| *value /= length);
}

#[cfg(test)]
mod tests {
    use candle_core::{Device, Tensor};

    use super::*;
    use crate::testing::{fixture, relative_error};

    /// `scripts/fixtures/make_question_fixtures.py` made the expected values.
    #[test]
    fn embeddings_match_transformers() -> Result<()> {
        let (sentences, expected): (Vec<String>, Vec<Vec<f32>>) =
            serde_json::from_slice(&std::fs::read(fixture("minilm.json"))?)?;
        let expected = Tensor::new(expected, &Device::Cpu)?;
        for (precision, tolerance) in [("f32", 1e-3), ("f16", 0.02), ("int8", 0.15)] {
            let config = Config::load(None, &[format!("vlm.precision={precision}")])?;
            let embedder = Embedder::load(&config, ModelName::MiniLm)?;
            let embed = |sentence: &String| {
                Ok(embedder.embed(&Vec::from_iter(sentence.split(' ')))?.sentence)
            };
            let found = sentences.iter().map(embed).collect::<Result<Vec<_>>>()?;
            let error = relative_error(&Tensor::new(found, &Device::Cpu)?, &expected);
            assert!(error < tolerance, "{precision}: {error}");
        }
        Ok(())
    }
}
