//! The open-vocabulary engine: SmolVLM2, with FiLM for the level of detail and for checking prompts.

mod adapter;
mod chat;
mod decoder;
mod grammar;
mod guesses;
mod scene;
#[cfg(test)]
mod tests;
mod tower;

use std::sync::Arc;

use anyhow::Result;
use candle_core::Device;

pub use adapter::{Adapter, BaseId};
pub use chat::Chat;
pub use grammar::MAX_TOKENS;
pub use tower::{Tower, USUAL_SIDE};

use super::{Captioner, Encoder};
use crate::api::config::{Config, VlmSize};
use crate::models::catalogue::Model;
use crate::models::store::Store;
use crate::models::{device, packing};
use crate::nn::LlamaConfig;
use docent_kernel::{Arithmetic, WeightSource};
use scene::VlmCaptioner;

/// The pretrained model, checked and ready to be loaded from.
pub struct Base {
    pub id: BaseId,
    shape: LlamaConfig,
    source: WeightSource,
    store: Store,
}

pub fn load(config: &Config, device: &Device) -> Result<(Box<dyn Encoder>, Arc<dyn Captioner>)> {
    let adapter = Adapter::load(config)?;
    let base = Base::open(config, device)?;
    adapter.check(&base.id)?;
    let captioner = VlmCaptioner::new(base.chat()?, &adapter, config)?;
    Ok((Box::new(base.tower(adapter.side(config))?), Arc::new(captioner)))
}

impl Base {
    pub fn open(config: &Config, device: &Device) -> Result<Self> {
        Self::open_with(config, device, device::arithmetic(config.vlm.precision, device))
    }

    /// Its language model can pass a gradient.
    pub fn open_for_training(config: &Config, device: &Device) -> Result<Self> {
        let arithmetic = device::arithmetic(config.vlm.precision, device);
        Self::open_with(config, device, arithmetic.with_gradients())
    }

    fn open_with(config: &Config, device: &Device, arithmetic: Arithmetic) -> Result<Self> {
        let (name, store) = (config.vlm.model, Store::new(&config.models)?);
        let model = Model::of(name.into());
        let sha256 = model.parameters.sha256;
        let source = packing::source(&store, &model, arithmetic, device)?;
        let shape = match name {
            VlmSize::Small => LlamaConfig::SMOLVLM2_256M,
            VlmSize::Large => LlamaConfig::SMOLVLM2_500M,
        };
        Ok(Self { id: BaseId { name, sha256: sha256.into() }, shape, source, store })
    }

    pub fn tower(&self, side: u32) -> Result<Tower> {
        Tower::load(self, side)
    }

    pub fn chat(&self) -> Result<Chat> {
        Chat::new(self.shape, &self.source, self.store.tokenizer(&Model::of(self.id.name.into()))?)
    }
}
