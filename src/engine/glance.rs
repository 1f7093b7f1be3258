//! The glance: a picture as one vector, at a third of the cost of a look. It tells what kind of place the picture
//! shows, and how well it fits some words.

use std::sync::{Arc, OnceLock, Weak};

use anyhow::{Result, anyhow};
use candle_core::{DType, Device, Tensor};
use parking_lot::Mutex;
use tokenizers::Tokenizer;

use crate::api::config::Config;
use crate::capture::Picture;
use crate::language::{Concept, ConceptKind};
use crate::models::catalogue::{Model, ModelName};
use crate::models::packing;
use crate::models::store::Store;
use crate::nn::{SiglipImage, SiglipText, Yield};

/// The vector of each place's and each landmark's name. `scripts/fixtures/make_glance_fixtures.py` writes it.
const VECTORS: &[u8] = include_bytes!("../../weights/concepts.safetensors");
/// How its other names start: those of views that show no place, of people, and of pictures of people.
const NO_PLACE: &str = "-";
const REAL: &str = "+real";
const DEPICTED: &str = "+depicted";
/// How many landmarks are proposed for a picture.
const PROPOSALS: usize = 20;
/// SigLIP's own factor from a cosine to a logit.
const LOGIT_SCALE: f32 = 117.33;
/// It is a text's end, and its padding.
const END_TOKEN: u32 = 1;

/// A vector of length 1.
#[derive(Clone, Debug, Default)]
pub struct Embedding(pub Vec<f32>);

/// What a glance makes of a picture.
#[derive(Clone, Debug, Default)]
pub struct Impression {
    pub embedding: Embedding,
    /// The likeliest kind of place, with its probability. `None` for a view that shows none.
    pub place: Option<(&'static Concept, f32)>,
    /// Those that fit the picture best, the best first. Each has its logit, less the mean of all the landmarks'.
    pub landmarks: Vec<(&'static Concept, f32)>,
    /// The logit by which it is more like a painting, a statue or a screen than like a person.
    pub depiction: f32,
}

pub trait Glance {
    fn of_picture(&self, picture: &Arc<Picture>, yield_now: Yield) -> Result<Impression>;

    /// Of a picture that would show `thing`, such as "a dog".
    fn of_thing(&self, thing: &str, yield_now: Yield) -> Result<Embedding>;
}

pub struct SiglipGlance {
    image: SiglipImage,
    text: SiglipText,
    /// It is read only once a question needs it, since it takes much memory.
    tokenizer: OnceLock<Tokenizer>,
    store: Store,
    /// Each name of `VECTORS`, with its concept if it is one.
    names: Vec<(String, Option<&'static Concept>, Embedding)>,
    device: Device,
    /// The last picture, so that the memory and narration share one pass.
    last: Mutex<(Weak<Picture>, Impression)>,
}

impl Embedding {
    pub fn cosine(&self, other: &Self) -> f32 {
        self.0.iter().zip(&other.0).map(|(a, b)| a * b).sum()
    }
}

impl Impression {
    /// The logit of the landmark with this name, if it is proposed.
    pub fn fit_of(&self, name: &str) -> Option<f32> {
        self.landmarks.iter().find(|(landmark, _)| landmark.name == name).map(|&(_, fit)| fit)
    }
}

impl SiglipGlance {
    pub fn load(config: &Config) -> Result<Self> {
        let source = packing::load(config, ModelName::Siglip)?;
        let stored = candle_core::safetensors::load_buffer(VECTORS, &Device::Cpu)?.into_iter();
        let names = stored.map(|(name, vector)| {
            Ok((
                name.clone(),
                Concept::named(&name),
                Embedding(vector.to_dtype(DType::F32)?.to_vec1()?),
            ))
        });
        Ok(Self {
            image: SiglipImage::load(&source)?,
            text: SiglipText::load(&source)?,
            tokenizer: OnceLock::new(),
            store: Store::new(&config.models)?,
            names: names.collect::<Result<_>>()?,
            last: Mutex::default(),
            device: source.device().clone(),
        })
    }

    fn impression(&self, embedding: Embedding) -> Impression {
        let logits = self.names.iter().map(|(name, concept, vector)| {
            (name, *concept, LOGIT_SCALE * vector.cosine(&embedding))
        });
        let mut logits: Vec<_> = logits.collect();
        logits.sort_by(|a, b| b.2.total_cmp(&a.2));
        let of_kind = |kind| {
            logits.iter().filter_map(move |&(_, concept, logit)| {
                Some((concept.filter(|one| one.kind == kind)?, logit))
            })
        };
        let starting = |start| {
            logits
                .iter()
                .filter(move |(name, ..)| name.starts_with(start))
                .map(|&(.., logit)| logit)
        };
        let best = |start| starting(start).next().unwrap_or_default();

        let place = of_kind(ConceptKind::Place).next().filter(|&(_, logit)| logit > best(NO_PLACE));
        let place = place.map(|(place, own)| {
            let all = of_kind(ConceptKind::Place).map(|(_, logit)| logit).chain(starting(NO_PLACE));
            (place, 1.0 / all.map(|logit| (logit - own).exp()).sum::<f32>())
        });
        let landmarks: Vec<_> = of_kind(ConceptKind::Landmark).collect();
        let mean = landmarks.iter().map(|(_, logit)| logit).sum::<f32>() / landmarks.len() as f32;
        let landmarks =
            landmarks.into_iter().take(PROPOSALS).map(|(one, logit)| (one, logit - mean)).collect();
        Impression { embedding, place, landmarks, depiction: best(DEPICTED) - best(REAL) }
    }

    fn tokenizer(&self) -> Result<&Tokenizer> {
        if let Some(tokenizer) = self.tokenizer.get() {
            return Ok(tokenizer);
        }
        let tokenizer = self.store.tokenizer(&Model::of(ModelName::Siglip))?;
        Ok(self.tokenizer.get_or_init(|| tokenizer))
    }
}

impl Glance for SiglipGlance {
    fn of_picture(&self, picture: &Arc<Picture>, yield_now: Yield) -> Result<Impression> {
        let (last, impression) = self.last.lock().clone();
        if last.upgrade().is_some_and(|last| Arc::ptr_eq(&last, picture)) {
            return Ok(impression);
        }
        let side = SiglipImage::SIDE;
        let values =
            picture.stretched_to(side as u32, side as u32)?.standardised(([0.5; 3], [0.5; 3]));
        let image = Tensor::from_vec(values, (1, side, side, 3), &self.device)?;
        let impression =
            self.impression(Embedding(self.image.forward(image, yield_now)?.to_vec1()?));
        *self.last.lock() = (Arc::downgrade(picture), impression.clone());
        Ok(impression)
    }

    fn of_thing(&self, thing: &str, yield_now: Yield) -> Result<Embedding> {
        let encoding = self.tokenizer()?.encode_fast(format!("a photo of {thing}"), false);
        let mut tokens = encoding.map_err(|error| anyhow!(error))?.get_ids().to_vec();
        tokens.truncate(SiglipText::LENGTH - 1);
        tokens.resize(SiglipText::LENGTH, END_TOKEN);
        Ok(Embedding(self.text.forward(&tokens, yield_now)?.to_vec1()?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{fixture, uniform};

    /// `scripts/fixtures/make_glance_fixtures.py` made the expected values.
    #[test]
    fn both_vectors_match_transformers_with_siglip() -> Result<()> {
        let (of_tiles, of_words, scale): (Vec<f32>, Vec<f32>, f32) =
            serde_json::from_slice(&std::fs::read(fixture("siglip.json"))?)?;
        assert!((scale - LOGIT_SCALE).abs() < 0.01, "{scale}");
        let colours: Vec<u8> = uniform(0, 147).map(|value| (value * 256.0) as u8).collect();
        let value = |at: usize| colours[(at / 3 / 224 / 32 * 7 + at / 3 % 224 / 32) * 3 + at % 3];
        let tiles = Arc::new(Picture::new(224, 224, (0..224 * 224 * 3).map(value).collect())?);
        for (precision, tolerance) in [("f32", 1e-3), ("int8", 0.15)] {
            let config = Config::load(None, &[format!("vlm.precision={precision}")])?;
            let (glance, yield_now) = (SiglipGlance::load(&config)?, &mut || Ok(()));
            let found = [
                glance.of_picture(&tiles, yield_now)?.embedding,
                glance.of_thing("a red sofa", yield_now)?,
            ];
            for (found, expected) in found.iter().zip([&of_tiles, &of_words]) {
                let error =
                    found.0.iter().zip(expected).map(|(a, b)| (a - b).powi(2)).sum::<f32>().sqrt();
                assert!(error < tolerance, "{precision}: {error}");
            }
        }
        Ok(())
    }
}
