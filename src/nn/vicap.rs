//! ViCap with its convolutional decoder, CNN-D (Wu, Han and Yang, sections 3.1 and 3.2).

use candle_core::{Result, Tensor};
use candle_nn::VarBuilder;
use candle_nn::ops::sigmoid;

use super::clips::FrameInput;
use super::gru::Gru;
use super::layers::{Dense, FilmGenerator, Lexicon, Matrix};
use super::{Clips, Decoding, Dimensions, Dropout, Sentences};

/// Each layer's dilation, and whether it is half as wide as the others.
const LAYERS: [(usize, bool); 5] = [(1, false), (1, true), (2, true), (4, false), (2, false)];
/// λ1 and λ5 of equation 5.
const FIRST_LAYER_WEIGHT: f64 = 0.4;
const LAST_LAYER_WEIGHT: f64 = 0.6;
/// Keeps the square root of a norm differentiable at zero.
const EPSILON: f64 = 1e-8;

pub struct Vicap {
    dimensions: Dimensions,
    frames: FrameInput,
    video_reader: Gru,
    caption_reader: Gru,
    narrowing: Dense,
    fusion: Dense,
    film: FilmGenerator,
    layers: Vec<Layer>,
    output: Dense,
    lexicon: Lexicon,
}

/// The layers that only the loss reads.
pub struct VicapHeads {
    first_output: Dense,
    to_video: Dense,
}

/// A gated convolution of two taps, as one matrix over the taps side by side.
struct Layer {
    taps: Dense,
    dilation: usize,
    is_narrow: bool,
}

/// What each sentence is written from: (sentences, width), except as noted.
pub struct Context {
    video: Tensor,
    initial: Tensor,       // h_Y
    perpendicular: Tensor, // H⊥
    narrow: Tensor,        // H⊥ for the narrow layers: (sentences, width / 2)
    scale: Tensor,
    shift: Tensor,
}

pub struct VicapDecoding<'a> {
    network: &'a Vicap,
    context: Context,
    /// Each layer's last inputs, oldest first, as many as its dilation.
    history: Vec<Vec<Tensor>>,
}

impl Vicap {
    pub fn load(dimensions: Dimensions, vb: VarBuilder) -> Result<Self> {
        let width = dimensions.width;
        let (mut layers, mut inputs) = (Vec::new(), width);
        for (index, (dilation, is_narrow)) in LAYERS.into_iter().enumerate() {
            let outputs = if is_narrow { width / 2 } else { width };
            let taps = Dense::load(2 * inputs, 2 * outputs, vb.pp("layers").pp(index))?;
            layers.push(Layer { taps, dilation, is_narrow });
            inputs = outputs;
        }
        Ok(Self {
            dimensions,
            frames: FrameInput::load(dimensions, vb.clone())?,
            video_reader: Gru::load(width, width, vb.pp("video_reader"))?,
            caption_reader: Gru::load(width, width, vb.pp("caption_reader"))?,
            narrowing: Dense::load(width, width / 2, vb.pp("narrowing"))?,
            fusion: Dense::load(2 * width, width, vb.pp("fusion"))?,
            film: FilmGenerator::load(width, vb.pp("film"))?,
            layers,
            output: Dense::load(width, width, vb.pp("output"))?,
            lexicon: Lexicon::load(dimensions.words, width, vb.pp("lexicon"))?,
        })
    }

    /// With 8 bits for the matrices that are read at every step.
    pub fn rounded(mut self) -> Result<Self> {
        let grus = [&mut self.video_reader, &mut self.caption_reader].map(Gru::matrices);
        let taps = self.layers.iter_mut().map(|layer| &mut layer.taps.weight);
        let others = [&mut self.fusion.weight, &mut self.output.weight, &mut self.lexicon.output];
        grus.into_iter().flatten().chain(taps).chain(others).try_for_each(Matrix::round)?;
        Ok(self)
    }

    pub fn load_heads(&self, vb: VarBuilder) -> Result<VicapHeads> {
        let Dimensions { width, features, .. } = self.dimensions;
        Ok(VicapHeads {
            first_output: Dense::load(width, width, vb.pp("first_output"))?,
            to_video: Dense::load(width, features, vb.pp("to_video"))?,
        })
    }

    /// `initial` has one caption a clip. Each entry of `owners` (a clip) and `levels` is a sentence.
    pub fn context(
        &self,
        clips: &Clips,
        initial: &Sentences,
        owners: &Tensor,
        levels: &Tensor,
        dropout: &mut Dropout,
    ) -> Result<Context> {
        let segments = self.dimensions.segments;
        let frames = self.frames.forward(clips, dropout)?;
        let video = self.video_reader.run(&frames, &vec![clips.len(); segments])?;
        let video = video.reshape((segments, clips.len(), ()))?.mean(0)?;
        let words = dropout.apply(&self.lexicon.embed(&initial.targets)?)?;
        let states = self.caption_reader.run(&words, &initial.counts)?;
        let initial = states.index_select(&initial.ends, 0)?.index_select(owners, 0)?;
        let perpendicular = perpendicular(&initial)?;
        let (scale, shift) = self.film.forward(levels)?;
        Ok(Context {
            video: video.index_select(owners, 0)?,
            narrow: self.narrowing.forward(&perpendicular)?,
            initial,
            perpendicular,
            scale,
            shift,
        })
    }

    pub fn decoding(&self, context: Context) -> VicapDecoding<'_> {
        VicapDecoding { network: self, context, history: vec![Vec::new(); self.layers.len()] }
    }

    /// o_t of the first and of the last layer for each token of `sentences`: (tokens, width).
    fn forward(
        &self,
        context: &Context,
        sentences: &Sentences,
        dropout: &mut Dropout,
    ) -> Result<[Tensor; 2]> {
        let context = context.select(&sentences.owners)?;
        let mut x = self.fused(&sentences.inputs, &context, dropout)?;
        let mut states = Vec::new();
        for layer in &self.layers {
            x = layer.forward(&x, &sentences.delayed(&x, layer.dilation)?, &context)?;
            states.push(x.clone());
        }
        Ok([context.pushed_apart(&states[0])?, context.pushed_apart(&x)?])
    }

    /// The logits of each next word of `sentences`, given the words before it: (tokens, words).
    pub fn logits(&self, context: &Context, sentences: &Sentences) -> Result<Tensor> {
        let [_, last] = self.forward(context, sentences, &mut Dropout::off())?;
        self.lexicon.logits(&self.output.forward(&last)?)
    }

    /// Equation 7, as a mean over the sentences.
    pub fn loss(
        &self,
        heads: &VicapHeads,
        context: &Context,
        (clips, owners): (&Clips, &Tensor),
        sentences: &Sentences,
        dropout: &mut Dropout,
    ) -> Result<Tensor> {
        let [first, last] = self.forward(context, sentences, dropout)?;
        let mut cross_entropy = |output: &Dense, x: &Tensor| {
            sentences.cross_entropy(&self.lexicon.logits(&output.forward(&dropout.apply(x)?)?)?)
        };
        let first_loss = (cross_entropy(&heads.first_output, &first)? * FIRST_LAYER_WEIGHT)?;
        let last_loss = (cross_entropy(&self.output, &last)? * LAST_LAYER_WEIGHT)?;
        let video = self.frames.mean(clips)?.index_select(owners, 0)?;
        let consistency = norm(&(heads.to_video.forward(&sentences.mean(&last)?)? - video)?)?;
        ((first_loss + last_loss)? + consistency.sum_all()?)? / sentences.len() as f64
    }

    fn fused(&self, words: &Tensor, context: &Context, dropout: &mut Dropout) -> Result<Tensor> {
        let both = Tensor::cat(&[&self.lexicon.embed(words)?, &context.video], 1)?;
        (self.fusion.forward(&dropout.apply(&both)?)? * &context.scale)? + &context.shift
    }
}

impl Layer {
    /// Equation 2.
    fn forward(&self, now: &Tensor, earlier: &Tensor, context: &Context) -> Result<Tensor> {
        let halves = self.taps.forward(&Tensor::cat(&[now, earlier], 1)?)?.chunk(2, 1)?;
        let (filter, gate) = (halves[0].tanh()?, sigmoid(&halves[1])?);
        let bypass = if self.is_narrow { &context.narrow } else { &context.perpendicular };
        ((filter - bypass)? * gate)? + bypass
    }
}

impl Context {
    fn select(&self, rows: &Tensor) -> Result<Self> {
        let select = |x: &Tensor| x.index_select(rows, 0);
        Ok(Self {
            video: select(&self.video)?,
            initial: select(&self.initial)?,
            perpendicular: select(&self.perpendicular)?,
            narrow: select(&self.narrow)?,
            scale: select(&self.scale)?,
            shift: select(&self.shift)?,
        })
    }

    /// Equation 3: the more a state is like the initial caption, the more of H⊥ is added to it.
    fn pushed_apart(&self, states: &Tensor) -> Result<Tensor> {
        let dot = (states * &self.initial)?.sum_keepdim(1)?;
        let alpha = (dot / (norm(states)? * norm(&self.initial)?)?)?.relu()?;
        states + self.perpendicular.broadcast_mul(&alpha)?
    }
}

impl Decoding for VicapDecoding<'_> {
    fn step(&mut self, words: &Tensor) -> Result<Tensor> {
        let network = self.network;
        let mut x = network.fused(words, &self.context, &mut Dropout::off())?;
        for (layer, history) in network.layers.iter().zip(&mut self.history) {
            let earlier =
                if history.len() == layer.dilation { history.remove(0) } else { x.zeros_like()? };
            history.push(x.clone());
            x = layer.forward(&x, &earlier, &self.context)?;
        }
        network.lexicon.logits(&network.output.forward(&self.context.pushed_apart(&x)?)?)
    }

    fn keep(&mut self, sentences: &Tensor) -> Result<()> {
        self.context = self.context.select(sentences)?;
        for input in self.history.iter_mut().flatten() {
            *input = input.index_select(sentences, 0)?;
        }
        Ok(())
    }
}

/// Equation 1, which as printed is off by one: each row reversed, with its first half negated.
fn perpendicular(x: &Tensor) -> Result<Tensor> {
    let halves = x.flip(&[1])?.chunk(2, 1)?;
    Tensor::cat(&[&halves[0].neg()?, &halves[1]], 1)?.contiguous()
}

fn norm(x: &Tensor) -> Result<Tensor> {
    (x.sqr()?.sum_keepdim(1)? + EPSILON)?.sqrt()
}

#[cfg(test)]
mod tests {
    use candle_core::Device;

    use super::*;
    use crate::testing::noise;

    #[test]
    fn the_perpendicular_is_perpendicular() -> Result<()> {
        let small = Tensor::new(&[[1f32, 2., 3., 4.]], &Device::Cpu)?;
        assert_eq!(perpendicular(&small)?.to_vec2::<f32>()?, [[-4., -3., 2., 1.]]);
        let x = noise(1, &[3, 512]);
        let dots = (perpendicular(&x)? * x)?.sum(1)?.to_vec1::<f32>()?;
        assert!(dots.iter().all(|dot| dot.abs() < 1e-4), "{dots:?}");
        Ok(())
    }
}
