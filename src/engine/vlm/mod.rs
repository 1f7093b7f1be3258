//! The open-vocabulary engine: SmolVLM2, with FiLM for the level of detail and for checking prompts.

mod adapter;
mod claims;
mod dialogue;
mod grammar;
mod scene;
#[cfg(test)]
mod tests;
mod tower;

use std::sync::Arc;

use anyhow::{Context, Result};
use candle_core::Device;
use candle_nn::VarBuilder;

pub use adapter::{Adapter, BaseId};
pub use dialogue::Dialogue;
pub use grammar::MAX_TOKENS;
pub use tower::Tower;

use super::store::{Checked, Model, Store, TOKENIZER};
use super::{Captioner, Encoder};
use crate::config::{Config, Precision, VlmSize};
use crate::kernel::{Arithmetic, map_safetensors};
use crate::nn::{Llama, LlamaConfig};
use scene::VlmCaptioner;

/// The pretrained model's files, checked and ready to be loaded from.
pub struct Base {
    pub id: BaseId,
    shape: LlamaConfig,
    arithmetic: Arithmetic,
    file: Checked,
    tensors: VarBuilder<'static>,
}

pub fn load(config: &Config, device: &Device) -> Result<(Box<dyn Encoder>, Arc<dyn Captioner>)> {
    let adapter = Adapter::load(config)?;
    let base = Base::open(config, device)?;
    adapter.check(&base.id)?;
    let captioner = VlmCaptioner::new(base.dialogue(false)?, &adapter, config)?;
    Ok((Box::new(base.tower()?), Arc::new(captioner)))
}

impl Base {
    pub fn open(config: &Config, device: &Device) -> Result<Self> {
        let name = config.vlm.model;
        let file = Store::new(&config.models)?.get(&Model::of(name.into()))?;
        let tensors = map_safetensors(&file.path, device)
            .with_context(|| format!("cannot read {}", file.path.display()))?;
        let is_int8 = config.vlm.precision == Precision::Int8 && device.is_cpu();
        Ok(Self {
            id: BaseId { name, sha256: file.sha256.clone() },
            shape: match name {
                VlmSize::Small => LlamaConfig::SMOLVLM2_256M,
                VlmSize::Large => LlamaConfig::SMOLVLM2_500M,
            },
            arithmetic: if is_int8 { Arithmetic::Int8 } else { Arithmetic::Plain },
            file,
            tensors,
        })
    }

    pub fn tower(&self) -> Result<Tower> {
        Tower::load(self)
    }

    pub fn dialogue(&self, with_gradients: bool) -> Result<Dialogue> {
        let arithmetic = match self.arithmetic {
            Arithmetic::Int8 if with_gradients => Arithmetic::Int8WithGradients,
            other => other,
        };
        let llama = Llama::load(self.shape, arithmetic, self.tensors.clone())?;
        Dialogue::new(llama, &self.file.path.with_file_name(TOKENIZER), self.tensors.device())
    }
}
