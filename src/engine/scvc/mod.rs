//! The papers' engine: CNN features, SCVC for captions and ViCap for refinements.

mod backbone;
mod captioner;
mod grammar;
mod header;
mod vocabulary;

use std::sync::Arc;

use anyhow::Result;
use candle_core::Device;

pub use backbone::{Backbone, BackboneId};
pub use grammar::{MAX_WORDS, WordGrammar};
pub use header::{Header, MAX_SEGMENTS};
pub use vocabulary::{UNKNOWN, Vocabulary};

use super::{Captioner, Encoder};
use crate::api::config::{BackboneKind, Config};
pub use captioner::ScvcCaptioner;

pub fn load(config: &Config, device: &Device) -> Result<(Box<dyn Encoder>, Arc<dyn Captioner>)> {
    let captioner = ScvcCaptioner::load(config, device)?;
    let kind = config.scvc.backbone.unwrap_or(captioner.backbone());
    captioner.check_kind(kind)?;
    let backbone = Backbone::load(kind, config, device)?;
    captioner.check(&backbone.id)?;
    Ok((Box::new(backbone), Arc::new(captioner)))
}

/// The backbone that is set, or else the one that the weights record. Weights that cannot be read
/// are reported by `load`.
pub fn backbone_kind(config: &Config) -> BackboneKind {
    let recorded = || Some(ScvcCaptioner::load(config, &Device::Cpu).ok()?.backbone());
    config.scvc.backbone.or_else(recorded).unwrap_or(config.scvc.backbone_to_train())
}
