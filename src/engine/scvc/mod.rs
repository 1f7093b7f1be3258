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
use crate::config::Config;
pub use captioner::ScvcCaptioner;

pub fn load(config: &Config, device: &Device) -> Result<(Box<dyn Encoder>, Arc<dyn Captioner>)> {
    let captioner = ScvcCaptioner::load(config, device)?;
    captioner.check_kind(config.scvc.backbone)?;
    let backbone = Backbone::load(config, device)?;
    captioner.check(&backbone.id)?;
    Ok((Box::new(backbone), Arc::new(captioner)))
}
