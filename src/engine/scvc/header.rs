//! What the weights of SCVC and ViCap record about themselves.

use serde::{Deserialize, Serialize};

use super::{BackboneId, Framing, Vocabulary};
use crate::api::config::BackboneKind;
use crate::models::weights;
use crate::nn::Dimensions;

pub const MAX_SEGMENTS: usize = 1000;

#[derive(Clone, Serialize, Deserialize)]
pub struct Header {
    pub backbone: BackboneId,
    pub dimensions: Dimensions,
    pub vocabulary: Vocabulary,
}

impl weights::Header for Header {
    fn is_sound(&self, file_size: usize) -> bool {
        let Dimensions { words, segments, width, .. } = self.dimensions;
        words == self.vocabulary.len()
            && (1..=MAX_SEGMENTS).contains(&segments)
            && width <= file_size
    }

    fn format_version(&self) -> u64 {
        let Self { backbone, dimensions, .. } = self;
        let is_first = dimensions.design.is_usual()
            && backbone.name != BackboneKind::GoogLeNet
            && !backbone.is_precomputed();
        match (backbone.framing, is_first) {
            (Framing::Whole, _) => 3,
            (Framing::Centre, false) => 2,
            (Framing::Centre, true) => 1,
        }
    }
}
