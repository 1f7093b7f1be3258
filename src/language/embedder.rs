//! From sentences to vectors that are near each other when they mean the same.

use anyhow::{Result, anyhow};
use candle_core::{Device, Tensor};
use tokenizers::Tokenizer;

use crate::api::config::Config;
use crate::models::catalogue::{Model, ModelName};
use crate::models::store::{self, Store};
use crate::models::{device, packing};
use crate::nn::MiniLm;

/// Far more than 25 words have, and fewer than the network can read.
const MAX_TOKENS: usize = 128;

pub struct Embedder {
    network: MiniLm,
    tokenizer: Tokenizer,
}

impl Embedder {
    pub fn load(config: &Config) -> Result<Self> {
        let (store, model) = (Store::new(&config.models)?, Model::of(ModelName::MiniLm));
        let device = device::find(config.device)?;
        let source = packing::source(
            &store,
            &model,
            device::arithmetic(config.vlm.precision, &device),
            &device,
        )?;
        let mut tokenizer = store::read_tokenizer(&store.tokenizer(&model)?)?;
        tokenizer.with_padding(None);
        Ok(Self { network: MiniLm::load(&source)?, tokenizer })
    }

    /// (sentences, MiniLm::WIDTH) on the CPU, with rows of length 1.
    pub fn embed(&self, sentences: &[String]) -> Result<Tensor> {
        let mut encoded = Vec::new();
        for (at, sentence) in sentences.iter().enumerate() {
            let encoding = self
                .tokenizer
                .encode_fast(sentence.as_str(), true)
                .map_err(|error| anyhow!(error))?;
            encoded.push((
                at,
                encoding.get_ids().iter().copied().take(MAX_TOKENS).collect::<Vec<_>>(),
            ));
        }
        // Sentences of one length go together, and need no padding.
        encoded.sort_by_key(|(_, tokens)| tokens.len());
        let mut rows = vec![Vec::new(); sentences.len()];
        for batch in encoded.chunk_by(|a, b| a.1.len() == b.1.len()) {
            let tokens: Vec<u32> = batch.iter().flat_map(|(_, tokens)| tokens).copied().collect();
            let vectors = self.network.forward(&tokens, batch[0].1.len())?.to_vec2::<f32>()?;
            batch.iter().zip(vectors).for_each(|((at, _), vector)| rows[*at] = vector);
        }
        Ok(Tensor::from_vec(rows.concat(), ((), MiniLm::WIDTH), &Device::Cpu)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{fixture, relative_error};

    /// `scripts/fixtures/make_question_fixtures.py` made the expected values.
    #[test]
    fn embeddings_match_transformers() -> Result<()> {
        let (sentences, expected): (Vec<String>, Vec<Vec<f32>>) =
            serde_json::from_slice(&std::fs::read(fixture("minilm.json"))?)?;
        let expected = Tensor::new(expected, &Device::Cpu)?;
        for (precision, tolerance) in [("f32", 1e-3), ("f16", 0.02), ("int8", 0.15)] {
            let embedder =
                Embedder::load(&Config::load(None, &[format!("vlm.precision={precision}")])?)?;
            let error = relative_error(&embedder.embed(&sentences)?, &expected);
            assert!(error < tolerance, "{precision}: {error}");
        }
        Ok(())
    }
}
