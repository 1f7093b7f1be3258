//! A voice's network, which gives its sound a piece at a time.
//!
//! Its first half plans a whole run of phonemes as latent frames, which is quick. Its second half, the vocoder, looks
//! only a few frames either way, and so can take them in pieces. That starts the sound sooner, and bounds the memory.

use std::ops::ControlFlow;
use std::path::Path;

use anyhow::{Result, ensure};
use rten::Value;
use rten_tensor::prelude::*;

use crate::nn::Onnx;

/// The vocoder's input, in the voices that Piper publishes. One that lacks it is run whole.
const LATENT: &str = "/Mul_7_output_0";
/// Frames, of 12 ms each: in the first piece, in the others, and on each side of a piece for context.
const FIRST: usize = 36;
const LATER: usize = 44;
const CONTEXT: usize = 10;

pub struct Network {
    onnx: Onnx,
    is_split: bool,
}

impl Network {
    /// The vocoder of a voice with several speakers has a second input, and is not split off.
    pub fn load(path: &Path, speakers: usize) -> Result<Self> {
        let onnx = Onnx::load(path)?;
        Ok(Self { is_split: speakers <= 1 && onnx.has(LATENT), onnx })
    }

    /// Gives `take` the samples in order, until it breaks.
    pub fn run(
        &self,
        inputs: Vec<Value>,
        take: &mut dyn FnMut(&[f32]) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>> {
        if !self.is_split {
            return Ok(take(&self.onnx.forward(inputs, &mut || Ok(()))?.to_vec()));
        }
        let latent = self.onnx.up_to(LATENT, inputs)?;
        ensure!(
            latent.ndim() == 3,
            "the voice's latent frames have the shape {:?}",
            latent.shape()
        );
        let (frames, mut start) = (latent.size(2), 0);
        while start < frames {
            let end = frames.min(start + if start == 0 { FIRST } else { LATER });
            let (from, to) = (start.saturating_sub(CONTEXT), frames.min(end + CONTEXT));
            let samples =
                self.onnx.on_from(LATENT, latent.slice((.., .., from..to)).to_tensor())?.to_vec();
            let hop = samples.len() / (to - from);
            if take(&samples[(start - from) * hop..(end - from) * hop]).is_break() {
                return Ok(ControlFlow::Break(()));
            }
            start = end;
        }
        Ok(ControlFlow::Continue(()))
    }
}

#[cfg(test)]
mod tests {
    use rten_tensor::Tensor;

    use super::*;
    use crate::api::config::Config;
    use crate::models::catalogue::{Model, ModelName};
    use crate::models::store::Store;

    #[test]
    fn the_pieces_join_into_the_sound_of_the_whole_with_piper() -> Result<()> {
        let path =
            Store::new(&Config::load(None, &[])?.models)?.get(&Model::of(ModelName::Piper))?;
        let mut network = Network::load(&path, 1)?;
        let [pieces, whole] = [network.is_split, false].map(|is_split| {
            let ids = Vec::from_iter((14..38).cycle().take(40).flat_map(|id| [id, 0]));
            // With no noise, a voice says the same twice.
            let inputs = vec![
                Tensor::from_data(&[1, 80], ids).into(),
                Tensor::from([80]).into(),
                Tensor::from([0.0f32, 1.0, 0.0]).into(),
            ];
            let mut pieces = Vec::new();
            network.is_split = is_split;
            let take = &mut |piece: &[f32]| {
                pieces.push(piece.to_vec());
                ControlFlow::Continue(())
            };
            assert!(network.run(inputs, take).unwrap().is_continue());
            pieces
        });
        assert!(pieces.len() > 2 && pieces.concat().len() == whole[0].len());
        let errors = pieces.concat().into_iter().zip(&whole[0]).map(|(a, b)| (a - b).abs());
        assert!(errors.fold(0.0, f32::max) < 1e-3);
        Ok(())
    }
}
