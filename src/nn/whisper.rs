//! Whisper (Radford et al., 2022), for a window of any length up to its 30 seconds.

use std::sync::Arc;

use candle_core::{DType, Result, Tensor};

use super::Pause;
use crate::kernel::{
    Arithmetic, Conv, Gelu, Memory, Norm, STRIP, Source, Stack, Table, self_attention,
};

const AUDIO_POSITIONS: usize = 1500;
const TEXT_POSITIONS: usize = 448;

#[derive(Clone, Copy)]
pub struct WhisperConfig {
    layers: usize,
    width: usize,
}

pub struct Whisper {
    width: usize,
    arithmetic: Arithmetic,
    /// Over three frames side by side.
    convs: [Conv; 2],
    audio_positions: Tensor,
    encoder: Vec<Block>,
    embedding: Table,
    text_positions: Tensor,
    decoder: Vec<(Block, Listening)>,
    encoder_norm: Norm,
    head: Stack,
}

struct Block {
    qkv: Stack,
    out: Stack,
    mlp: Stack,
}

/// A decoder layer's attention to the sound.
struct Listening {
    query: Stack,
    key_value: Stack,
    out: Stack,
}

/// A transcript being written. Cheap to clone.
#[derive(Clone)]
pub struct Transcribing<'a> {
    whisper: &'a Whisper,
    sound: Arc<[Memory]>,
    /// Each layer's queries, keys and values so far: (tokens, 3 * width).
    cache: Vec<Tensor>,
}

impl WhisperConfig {
    pub const TINY: Self = Self { layers: 4, width: 384 };
    pub const BASE: Self = Self { layers: 6, width: 512 };
}

impl Whisper {
    pub const BANDS: usize = 80;
    /// Of the English models.
    pub const TOKENS: usize = 51864;

    pub fn load(WhisperConfig { layers, width }: WhisperConfig, source: &Source) -> Result<Self> {
        let (encoder, decoder) = (source.pp("model.encoder"), source.pp("model.decoder"));
        let conv = |name: &str, inputs: usize| {
            let weight = encoder.pp(name).get((width, inputs, 3), "weight")?;
            let weight = weight.transpose(1, 2)?.reshape((width, (), 1, 1))?;
            Conv::new(weight, encoder.pp(name).get(width, "bias")?, 1, source.arithmetic)
        };
        let encoding = |index| Block::load(&encoder.pp("layers").pp(index), width);
        let decoding = |index| {
            let layer = decoder.pp("layers").pp(index);
            Ok((Block::load(&layer, width)?, Listening::load(&layer, width)?))
        };
        Ok(Self {
            width,
            arithmetic: source.arithmetic,
            convs: [conv("conv1", Self::BANDS)?, conv("conv2", width)?],
            audio_positions: encoder.get((AUDIO_POSITIONS, width), "embed_positions.weight")?,
            encoder: (0..layers).map(encoding).collect::<Result<_>>()?,
            encoder_norm: norm(&encoder.pp("layer_norm"), width)?,
            embedding: decoder.table("embed_tokens", (Self::TOKENS, width))?,
            text_positions: decoder.get((TEXT_POSITIONS, width), "embed_positions.weight")?,
            decoder: (0..layers).map(decoding).collect::<Result<_>>()?,
            head: Stack {
                norm: Some(norm(&decoder.pp("layer_norm"), width)?),
                first: decoder.linear(&[("embed_tokens", Self::TOKENS)], width, false)?,
                second: None,
            },
        })
    }

    /// `spectrum` is (frames, BANDS), with an even number of frames.
    pub fn listen(&self, spectrum: &Tensor, pause: Pause) -> Result<Transcribing<'_>> {
        let mut x = spectrum.to_device(self.audio_positions.device())?;
        for (conv, stride) in self.convs.iter().zip([1, 2]) {
            let (frames, padded) = (x.dim(0)?, x.pad_with_zeros(0, 1, 1)?);
            let tap = |at| {
                padded
                    .narrow(0, at, frames)?
                    .reshape((frames / stride, stride, ()))?
                    .narrow(1, 0, 1)
            };
            let taps = Tensor::cat(&[tap(0)?, tap(1)?, tap(2)?], 2)?.unsqueeze(0)?;
            x = Gelu::Erf.of(&conv.forward(&taps)?.flatten_to(2)?.to_dtype(DType::F32)?)?;
        }
        x = (&x + self.audio_positions.narrow(0, 0, x.dim(0)?)?)?;
        for block in &self.encoder {
            pause()?;
            let qkv = block.qkv.forward(&x, None)?.unsqueeze(0)?;
            x = block.out.forward(
                &self_attention(&qkv, self.heads(), self.arithmetic)?.squeeze(0)?,
                Some(&x),
            )?;
            x = block.mlp.forward(&x, Some(&x))?;
        }
        let x = self.encoder_norm.forward(&x)?;
        let sound = self
            .decoder
            .iter()
            .map(|(_, listening)| self.memory(&listening.key_value.forward(&x, None)?));
        Ok(Transcribing { whisper: self, sound: sound.collect::<Result<_>>()?, cache: Vec::new() })
    }

    fn memory(&self, rows: &Tensor) -> Result<Memory> {
        Memory::new(&rows.unsqueeze(0)?, self.heads(), self.arithmetic)
    }

    fn heads(&self) -> usize {
        self.width / STRIP
    }
}

impl Transcribing<'_> {
    /// Reads on, and returns the logits of what follows each of the last `count` of `tokens`.
    pub fn read(&mut self, tokens: &[u32], count: usize) -> Result<Vec<Vec<f32>>> {
        let whisper = self.whisper;
        let (before, new) = (self.cache.first().map_or(Ok(0), |rows| rows.dim(0))?, tokens.len());
        let mut x = (whisper.embedding.rows(tokens, whisper.width)?
            + whisper.text_positions.narrow(0, before, new)?)?;
        let hidden = |at: usize| {
            if at % (before + new) > before + at / (before + new) { f32::NEG_INFINITY } else { 0.0 }
        };
        let mask = Tensor::from_iter((0..new * (before + new)).map(hidden), x.device())?
            .reshape((new, ()))?;
        let mut earlier = std::mem::take(&mut self.cache).into_iter();
        for ((block, listening), sound) in whisper.decoder.iter().zip(self.sound.iter()) {
            let qkv = block.qkv.forward(&x, None)?;
            let all = earlier
                .next()
                .map_or(Ok(qkv.clone()), |earlier| Tensor::cat(&[&earlier, &qkv], 0))?;
            let mixed = whisper.memory(&all)?.attend(&qkv.unsqueeze(0)?, Some(&mask))?;
            self.cache.push(all);
            x = block.out.forward(&mixed.squeeze(0)?, Some(&x))?;
            let heard = sound.attend(&listening.query.forward(&x, None)?.unsqueeze(0)?, None)?;
            x = listening.out.forward(&heard.squeeze(0)?, Some(&x))?;
            x = block.mlp.forward(&x, Some(&x))?;
        }
        whisper
            .head
            .forward(&x.narrow(0, new - count, count)?, None)?
            .narrow(1, 0, Whisper::TOKENS)?
            .to_vec2()
    }
}

impl Block {
    fn load(layer: &Source, width: usize) -> Result<Self> {
        let attention = layer.pp("self_attn");
        Ok(Self {
            qkv: stack(
                Some(layer.pp("self_attn_layer_norm")),
                &attention,
                &["q_proj", "k_proj", "v_proj"],
                width,
            )?,
            out: stack(None, &attention, &["out_proj"], width)?,
            mlp: Stack {
                norm: Some(norm(&layer.pp("final_layer_norm"), width)?),
                first: layer.linear(&[("fc1", 4 * width)], width, true)?,
                second: Some((Gelu::Erf, layer.linear(&[("fc2", width)], 4 * width, true)?)),
            },
        })
    }
}

impl Listening {
    fn load(layer: &Source, width: usize) -> Result<Self> {
        let attention = layer.pp("encoder_attn");
        Ok(Self {
            query: stack(
                Some(layer.pp("encoder_attn_layer_norm")),
                &attention,
                &["q_proj"],
                width,
            )?,
            key_value: stack(None, &attention, &["k_proj", "v_proj"], width)?,
            out: stack(None, &attention, &["out_proj"], width)?,
        })
    }
}

/// Square layers side by side, perhaps after a norm.
fn stack(before: Option<Source>, source: &Source, names: &[&str], width: usize) -> Result<Stack> {
    let layers: Vec<_> = names.iter().map(|&name| (name, width)).collect();
    let norm = before.map(|source| norm(&source, width)).transpose()?;
    Ok(Stack { norm, first: source.linear(&layers, width, true)?, second: None })
}

fn norm(source: &Source, width: usize) -> Result<Norm> {
    Norm::load(source, width, 1e-5)
}
