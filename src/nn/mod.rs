//! Networks: tensors in, tensors out. Nothing here touches a file, a thread or a clock.
//!
//! The trained networks use only operations whose gradients candle gets right, which rules out
//! `conv1d`, `softmax_last_dim` and its fused norms.

mod attention;
mod bert;
mod classifier;
mod clips;
mod design;
mod detr;
mod dinov2;
mod electra;
mod googlenet;
mod gru;
mod layers;
mod llama;
mod minilm;
mod onnx;
mod patches;
mod resnet;
mod scvc;
mod sentences;
mod siglip;
mod transformer;
mod vgg;
mod vicap;
mod whisper;

use candle_core::{Result, Tensor};
use serde::{Deserialize, Serialize};

pub use classifier::Classifier;
pub use clips::{Clip, Clips, feature_statistics};
pub use design::{Decoder, Design, Guide, Reader};
pub use detr::Detr;
pub use dinov2::Dinov2;
pub use electra::Electra;
pub use googlenet::GoogLeNet;
pub use layers::Dropout;
pub use llama::{Film, KvCache, Llama, LlamaConfig, Task, Token};
pub use minilm::MiniLm;
pub use onnx::Onnx;
pub use resnet::{ResNet, ResNetConfig};
pub use scvc::{Memory, Scvc};
pub use sentences::{BOUNDARY, Sentences};
pub use siglip::{Siglip, SiglipImage, SiglipText};
pub use vgg::Vgg16;
pub use vicap::{Losses, Objective, Reconstruction, Supervision, Vicap};
pub use whisper::{Whisper, WhisperCache, WhisperConfig};

/// Called between layers and tokens, so that more urgent work can run. An error means that the job is cancelled.
pub type Yield<'a> = &'a mut dyn FnMut() -> Result<()>;

/// The size and the kind of a trained network.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dimensions {
    /// Features in a frame.
    pub features: usize,
    /// Hidden units; even.
    pub width: usize,
    /// Equal parts of the window that the video encoder reads.
    pub segments: usize,
    pub words: usize,
    #[serde(default)]
    pub design: Design,
}

/// Several sentences being written a word at a time.
pub trait Decoding {
    /// Each sentence's last word (sentences) to the logits of its next (sentences, words).
    fn step(&mut self, words: &Tensor) -> Result<Tensor>;

    /// Goes on with these sentences only. One may be named twice.
    fn keep(&mut self, sentences: &Tensor) -> Result<()>;
}

/// Two networks of one vocabulary that choose each word together, by the mean of their logits.
pub struct Ensemble<A, B>(pub A, pub B);

impl<A: Decoding, B: Decoding> Decoding for Ensemble<A, B> {
    fn step(&mut self, words: &Tensor) -> Result<Tensor> {
        (self.0.step(words)? + self.1.step(words)?)? / 2.0
    }

    fn keep(&mut self, sentences: &Tensor) -> Result<()> {
        self.0.keep(sentences).and_then(|()| self.1.keep(sentences))
    }
}
