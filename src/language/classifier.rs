//! Which kind an utterance is: softmax regression on its embedding and its words. It is fitted to
//! `examples.txt` when it is loaded, so a new wording needs only a new example.

use std::collections::HashMap;

use anyhow::{Context, Result};
use candle_core::{DType, Device, Tensor};
use candle_nn::ops::softmax_last_dim;

use super::embedder::Embedder;
use crate::api::config::Config;
use crate::sys::text;

const EXAMPLES: &str = include_str!("examples.txt");
/// These take turns in an example's `THING` or `THINGS`, so that no noun stands for a kind.
#[rustfmt::skip]
const THINGS: &[&str] = &[
    "dog", "chair", "door", "bottle", "car", "cup", "window", "table", "bag", "cat", "phone", "bicycle", "painting",
    "book", "girl", "clock", "elevator", "train", "apple", "sign", "lamp", "coat", "bird",
];
/// The size of a word's feature, beside an embedding of length 1.
const WORD_WEIGHT: f32 = 0.25;
const STEPS: usize = 120;
const LEARNING_RATE: f64 = 30.0;
const MOMENTUM: f64 = 0.9;
const WEIGHT_DECAY: f64 = 5e-5;

#[derive(Clone, Copy, Debug, PartialEq, strum::EnumString, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Intent {
    Prompt,
    Describe,
    More,
    Less,
    Repeat,
    Stop,
    Start,
    Help,
    Open,
    Where,
    Count,
    Read,
    Safety,
    Identity,
    NotVisual,
    Watch,
    Unwatch,
    Voice,
    Chat,
}

const INTENTS: &[Intent] = <Intent as strum::VariantArray>::VARIANTS;

pub struct IntentClassifier {
    embedder: Embedder,
    /// The column of each term that the examples have.
    terms: HashMap<String, usize>,
    /// (features, intents)
    weights: Tensor,
}

impl IntentClassifier {
    pub fn load(config: &Config) -> Result<Self> {
        let (intents, sentences): (Vec<Intent>, Vec<String>) = examples()?.into_iter().unzip();
        let mut counts = std::collections::BTreeMap::new();
        sentences
            .iter()
            .flat_map(|sentence| terms(sentence))
            .for_each(|term| *counts.entry(term).or_insert(0) += 1);
        let terms = counts
            .into_iter()
            .filter(|&(_, count)| count > 1)
            .map(|(term, _)| term)
            .zip(0..)
            .collect();
        let embedder = Embedder::load(config)?;
        let weights = fit(&features(&embedder, &terms, &sentences)?, &intents)?;
        Ok(Self { embedder, terms, weights })
    }

    /// Each intent with its probability, the likeliest first.
    pub fn classify(&self, words: &[String]) -> Result<Vec<(Intent, f32)>> {
        let logits =
            features(&self.embedder, &self.terms, &[words.join(" ")])?.matmul(&self.weights)?;
        let probabilities = softmax_last_dim(&logits)?.flatten_all()?.to_vec1::<f32>()?;
        let mut ranked: Vec<_> = INTENTS.iter().copied().zip(probabilities).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(ranked)
    }
}

fn examples() -> Result<Vec<(Intent, String)>> {
    let (mut examples, mut things) = (Vec::new(), THINGS.iter().cycle());
    for section in EXAMPLES.split("\n[").skip(1) {
        let (name, lines) =
            section.split_once(']').context("a heading of the examples has no end")?;
        for (example, thing) in
            lines.split(['|', '\n']).filter(|example| !example.trim().is_empty()).zip(&mut things)
        {
            let example = example
                .replace("THINGS", &super::inflection::plural(thing))
                .replace("THING", thing);
            examples.push((name.parse()?, text::words(&example).join(" ")));
        }
    }
    Ok(examples)
}

/// Its words and pairs of words. `^` stands before the first.
fn terms(sentence: &str) -> Vec<String> {
    let words: Vec<&str> = std::iter::once("^").chain(sentence.split(' ')).collect();
    words
        .iter()
        .map(|&word| word.to_owned())
        .chain(words.windows(2).map(|pair| pair.join(" ")))
        .collect()
}

fn features(
    embedder: &Embedder,
    columns: &HashMap<String, usize>,
    sentences: &[String],
) -> Result<Tensor> {
    let mut bags = vec![0.0; sentences.len() * columns.len()];
    for (bag, sentence) in bags.chunks_mut(columns.len()).zip(sentences) {
        terms(sentence)
            .iter()
            .filter_map(|term| columns.get(term))
            .for_each(|&column| bag[column] = WORD_WEIGHT);
    }
    let bags = Tensor::from_vec(bags, ((), columns.len()), &Device::Cpu)?;
    Ok(Tensor::cat(&[embedder.embed(sentences)?, bags], 1)?)
}

/// Gradient descent with momentum, on the cross-entropy of all the examples at once.
fn fit(features: &Tensor, intents: &[Intent]) -> candle_core::Result<Tensor> {
    let one_hot = intents
        .iter()
        .flat_map(|intent| INTENTS.iter().map(move |other| f32::from(other == intent)));
    let targets = Tensor::from_iter(one_hot, &Device::Cpu)?.reshape(((), INTENTS.len()))?;
    let transposed = (features.t()?.contiguous()? / intents.len() as f64)?;
    let mut weights = Tensor::zeros((features.dim(1)?, INTENTS.len()), DType::F32, &Device::Cpu)?;
    let mut velocity = weights.clone();
    for _ in 0..STEPS {
        let errors = (softmax_last_dim(&features.matmul(&weights)?)? - &targets)?;
        let gradient = (transposed.matmul(&errors)? + (&weights * WEIGHT_DECAY)?)?;
        velocity = ((velocity * MOMENTUM)? - (gradient * LEARNING_RATE)?)?;
        weights = (weights + &velocity)?;
    }
    Ok(weights)
}
