//! Which of the papers' variants a trained network is.

use serde::{Deserialize, Serialize};

use crate::api::choice::choice;

choice! {
    /// The captioner's way of reading frames. SCVC's is bidirectional, with attention.
    Reader { Scvc = "scvc", S2vt = "s2vt", Hrne = "hrne" }
}

choice! {
    Decoder { Cnn = "cnn", Igru = "igru" }
}

choice! {
    /// What ViCap's decoder is given of the initial caption: H⊥, h_Y in its place, or nothing.
    Guide { Perpendicular = "perpendicular", Initial = "initial", None = "none" }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Design {
    /// Without it, the level of detail changes nothing.
    pub film: bool,
    pub reader: Reader,
    pub decoder: Decoder,
    pub guide: Guide,
}

impl Design {
    pub const USUAL: Self = Self {
        film: true,
        reader: Reader::Scvc,
        decoder: Decoder::Cnn,
        guide: Guide::Perpendicular,
    };

    pub fn is_usual(&self) -> bool {
        *self == Self::USUAL
    }
}

impl Default for Design {
    fn default() -> Self {
        Self::USUAL
    }
}
