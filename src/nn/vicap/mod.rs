//! ViCap (Wu, Han and Yang), with its convolutional decoder, CNN-D, or its recurrent one, IGRU-D.

mod layers;
mod loss;

use candle_core::{Result, Tensor, bail};
use candle_nn::VarBuilder;

use super::attention::{Attended, Attention};
use super::clips::FrameInput;
use super::gru::Gru;
use super::layers::{Dense, FilmGenerator, Matrix, Modulation, TiedEmbedding};
use super::{Clips, Decoder, Decoding, Dimensions, Dropout, Guide, Sentences};
use layers::{Gated, GuidedGru};
pub use loss::{Losses, Objective, Reconstruction, Supervision};

/// Each layer's dilation, and whether it is half as wide as the others.
const LAYERS: [(usize, bool); 5] = [(1, false), (1, true), (2, true), (4, false), (2, false)];
/// Keeps the square root of a norm differentiable at zero.
const EPSILON: f64 = 1e-8;

pub struct Vicap {
    dimensions: Dimensions,
    frames: FrameInput,
    video_reader: Gru,
    /// This and `narrowing` are only there with a guide.
    caption_reader: Option<Gru>,
    narrowing: Option<Dense>,
    film: Option<FilmGenerator>,
    body: Body,
    output: Dense,
    lexicon: TiedEmbedding,
}

#[expect(clippy::large_enum_variant, reason = "a network has one")]
enum Body {
    Cnn { fusion: Dense, layers: Vec<Gated> },
    Igru { attention: Attention, cell: GuidedGru },
}

/// What each sentence is written from: (sentences, width), except as noted.
pub struct Context {
    video: Tensor,
    attended: Option<Attended>,
    initial: Option<Tensor>, // h_Y
    guide: Option<Tensor>,   // H⊥, or h_Y in its place
    narrow: Option<Tensor>,  // the same for the narrow layers: (sentences, width / 2)
    modulation: Modulation,
}

pub struct VicapDecoding<'a> {
    network: &'a Vicap,
    context: Context,
    /// Each layer's last inputs, oldest first, as many as its dilation. For IGRU-D, its one state.
    history: Vec<Vec<Tensor>>,
}

impl Vicap {
    pub fn load(dimensions: Dimensions, vb: VarBuilder) -> Result<Self> {
        let Dimensions { width, design, .. } = dimensions;
        let has_guide = design.guide != Guide::None;
        let has_narrow_guide = has_guide && design.decoder == Decoder::Cnn;
        Ok(Self {
            dimensions,
            frames: FrameInput::load(dimensions, vb.clone())?,
            video_reader: Gru::load(width, width, vb.pp("video_reader"))?,
            caption_reader: has_guide
                .then(|| Gru::load(width, width, vb.pp("caption_reader")))
                .transpose()?,
            narrowing: has_narrow_guide
                .then(|| Dense::load(width, width / 2, vb.pp("narrowing")))
                .transpose()?,
            film: design.film.then(|| FilmGenerator::load(width, vb.pp("film"))).transpose()?,
            body: match design.decoder {
                Decoder::Cnn => Body::Cnn {
                    fusion: Dense::load(2 * width, width, vb.pp("fusion"))?,
                    layers: Gated::stack(&LAYERS, width, vb.pp("layers"))?,
                },
                Decoder::Igru => Body::Igru {
                    attention: Attention::load(width, vb.clone())?,
                    cell: GuidedGru::load(width, vb.pp("cell"))?,
                },
            },
            output: Dense::load(width, width, vb.pp("output"))?,
            lexicon: TiedEmbedding::load(dimensions.words, width, vb.pp("lexicon"))?,
        })
    }

    /// With 8 bits for the matrices that are read at every step.
    pub fn rounded(mut self) -> Result<Self> {
        let mut matrices = vec![&mut self.output.weight, &mut self.lexicon.output];
        matrices.extend(
            self.caption_reader.iter_mut().chain([&mut self.video_reader]).flat_map(Gru::matrices),
        );
        match &mut self.body {
            Body::Cnn { fusion, layers } => {
                matrices.extend(
                    layers
                        .iter_mut()
                        .map(|layer| &mut layer.taps.weight)
                        .chain([&mut fusion.weight]),
                );
            }
            Body::Igru { attention, cell } => {
                matrices.extend(cell.matrices().into_iter().chain([&mut attention.query.weight]))
            }
        }
        matrices.into_iter().try_for_each(Matrix::round)?;
        Ok(self)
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
        let Dimensions { segments, design, .. } = self.dimensions;
        let frames = self.frames.forward(clips, dropout)?;
        let states = self.video_reader.run(&frames, &vec![clips.len(); segments])?;
        let own = |x: &Tensor| x.index_select(owners, 0);
        let read = |reader: &Gru| {
            let words = dropout.apply(&self.lexicon.embed(&initial.targets)?)?;
            own(&reader.run(&words, &initial.counts)?.index_select(&initial.ends, 0)?)
        };
        let initial = self.caption_reader.as_ref().map(read).transpose()?;
        let guide = match design.guide {
            Guide::Perpendicular => initial.as_ref().map(perpendicular).transpose()?,
            Guide::Initial | Guide::None => initial.clone(),
        };
        Ok(Context {
            video: own(&states.reshape((segments, clips.len(), ()))?.mean(0)?)?,
            attended: match &self.body {
                Body::Igru { attention, .. } => {
                    Some(attention.over(&states, clips.len())?.map(own)?)
                }
                Body::Cnn { .. } => None,
            },
            narrow: self
                .narrowing
                .as_ref()
                .zip(guide.as_ref())
                .map(|(layer, guide)| layer.forward(guide))
                .transpose()?,
            initial,
            guide,
            modulation: FilmGenerator::modulation(self.film.as_ref(), levels)?,
        })
    }

    pub fn decoding(&self, context: Context) -> VicapDecoding<'_> {
        VicapDecoding { network: self, context, history: vec![Vec::new(); LAYERS.len()] }
    }

    /// For each token of `sentences`, (tokens, width): the decoder's input G_t, and o_t of its first and last layers.
    fn forward(
        &self,
        context: &Context,
        sentences: &Sentences,
        dropout: &mut Dropout,
    ) -> Result<[Tensor; 3]> {
        let each = context.map(|x| x.index_select(&sentences.owners, 0))?;
        let (inputs, mut states) = (self.input(&sentences.inputs, &each, dropout)?, Vec::new());
        if let Body::Cnn { layers, .. } = &self.body {
            let mut x = inputs.clone();
            for layer in layers {
                x = layer.forward(
                    &x,
                    &sentences.delayed(&x, layer.dilation)?,
                    each.bypass(layer),
                )?;
                states.push(x.clone());
            }
            return Ok([inputs, each.pushed_apart(&states[0])?, each.pushed_apart(&x)?]);
        }
        let (mut context, mut start) = (context.map(|x| x.index_select(&sentences.order, 0))?, 0);
        let mut state = context.video.zeros_like()?;
        for &count in &sentences.counts {
            context = context.map(|x| x.narrow(0, 0, count))?;
            state = self.recur(
                &inputs.narrow(0, start, count)?,
                &state.narrow(0, 0, count)?,
                &context,
            )?;
            states.push(state.clone());
            start += count;
        }
        let outputs = each.pushed_apart(&Tensor::cat(&states, 0)?)?;
        Ok([inputs, outputs.clone(), outputs])
    }

    /// The logits of each next word of `sentences`, given the words before it: (tokens, words).
    pub fn logits(&self, context: &Context, sentences: &Sentences) -> Result<Tensor> {
        let [.., last] = self.forward(context, sentences, &mut Dropout::off())?;
        self.lexicon.logits(&self.output.forward(&last)?)
    }

    fn input(&self, words: &Tensor, context: &Context, dropout: &mut Dropout) -> Result<Tensor> {
        let words = self.lexicon.embed(words)?;
        context.modulation.apply(match &self.body {
            Body::Cnn { fusion, .. } => {
                fusion.forward(&dropout.apply(&Tensor::cat(&[&words, &context.video], 1)?)?)?
            }
            Body::Igru { .. } => dropout.apply(&words)?,
        })
    }

    fn recur(&self, input: &Tensor, state: &Tensor, context: &Context) -> Result<Tensor> {
        let (Body::Igru { attention, cell }, Some(attended)) = (&self.body, &context.attended)
        else {
            bail!("another network made this context")
        };
        cell.step([input, &attention.forward(attended, state)?], state, context.guide.as_ref())
    }
}

impl Context {
    fn map(&self, f: impl Fn(&Tensor) -> Result<Tensor>) -> Result<Self> {
        let optional = |x: &Option<Tensor>| x.as_ref().map(&f).transpose();
        Ok(Self {
            video: f(&self.video)?,
            attended: self.attended.as_ref().map(|attended| attended.map(&f)).transpose()?,
            initial: optional(&self.initial)?,
            guide: optional(&self.guide)?,
            narrow: optional(&self.narrow)?,
            modulation: self.modulation.map(&f)?,
        })
    }

    fn bypass(&self, layer: &Gated) -> Option<&Tensor> {
        if layer.is_narrow { &self.narrow } else { &self.guide }.as_ref()
    }

    /// Equation 3: the more a state is like the initial caption, the more of H⊥ is added to it.
    fn pushed_apart(&self, states: &Tensor) -> Result<Tensor> {
        let (Some(initial), Some(guide)) = (&self.initial, &self.guide) else {
            return Ok(states.clone());
        };
        let dot = (states * initial)?.sum_keepdim(1)?;
        let alpha = (dot / (norm(states)? * norm(initial)?)?)?.relu()?;
        states + guide.broadcast_mul(&alpha)?
    }
}

impl Decoding for VicapDecoding<'_> {
    fn step(&mut self, words: &Tensor) -> Result<Tensor> {
        let Self { network, context, history } = self;
        let mut x = network.input(words, context, &mut Dropout::off())?;
        if let Body::Cnn { layers, .. } = &network.body {
            for (layer, history) in layers.iter().zip(history) {
                let earlier = if history.len() == layer.dilation {
                    history.remove(0)
                } else {
                    x.zeros_like()?
                };
                history.push(x.clone());
                x = layer.forward(&x, &earlier, context.bypass(layer))?;
            }
        } else {
            x = network.recur(
                &x,
                &history[0].pop().map_or_else(|| x.zeros_like(), Ok)?,
                context,
            )?;
            history[0].push(x.clone());
        }
        network.lexicon.logits(&network.output.forward(&context.pushed_apart(&x)?)?)
    }

    fn keep(&mut self, sentences: &Tensor) -> Result<()> {
        self.context = self.context.map(|x| x.index_select(sentences, 0))?;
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
