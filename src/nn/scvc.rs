//! SCVC (Liu et al., section 3.3): a bidirectional GRU over the frames, and a GRU decoder with
//! Bahdanau attention whose every input is scaled and shifted for the level of detail.
//!
//! ViCap's initial captioners, S2VT (Venugopalan et al., 2015) and HRNE (Pan et al., 2016), are the
//! same decoder after another way of reading the frames.

use candle_core::{Result, Tensor, bail};
use candle_nn::VarBuilder;

use super::attention::{Attended, Attention};
use super::clips::FrameInput;
use super::gru::Gru;
use super::layers::{Dense, FilmGenerator, Matrix, Modulation, TiedEmbedding};
use super::{Clips, Decoding, Dimensions, Dropout, Reader, Sentences};

pub struct Scvc {
    dimensions: Dimensions,
    frames: FrameInput,
    onward: Gru,
    upper: UpperLayers,
    film: Option<FilmGenerator>,
    decoder: Gru,
    output: Dense,
    lexicon: TiedEmbedding,
}

/// What lies between the first GRU and the decoder.
#[expect(clippy::large_enum_variant, reason = "a network has one")]
enum UpperLayers {
    /// S2VT: the decoder is the second layer, and the first runs on over padding while it writes.
    Nothing,
    Attention {
        second: SecondGru,
        first_state: Dense,
        attention: Attention,
    },
}

enum SecondGru {
    Backward(Gru, Dense),
    /// HRNE: the first GRU reads each chunk of frames afresh, and this one reads the chunks.
    OverChunks(Gru),
}

/// Encoded clips.
pub struct Memory {
    video: Video,
    state: Tensor, // (clips, width)
}

enum Video {
    Attended(Attended),
    /// The first GRU's state: (clips, width).
    State(Tensor),
}

pub struct ScvcDecoding<'a> {
    network: &'a Scvc,
    memory: Memory,
    modulation: Modulation,
}

impl Scvc {
    /// The FiLM generator's parameters have names that start with this.
    pub const FILM: &str = "film";

    pub fn load(dimensions: Dimensions, vb: VarBuilder) -> Result<Self> {
        let Dimensions { width, design, .. } = dimensions;
        let gru = |name| Gru::load(width, width, vb.pp(name));
        let attending = |second| -> Result<UpperLayers> {
            let first_state = Dense::load(width, width, vb.pp("first_state"))?;
            Ok(UpperLayers::Attention {
                second,
                first_state,
                attention: Attention::load(width, vb.clone())?,
            })
        };
        Ok(Self {
            dimensions,
            frames: FrameInput::load(dimensions, vb.clone())?,
            onward: gru("onward")?,
            upper: match design.reader {
                Reader::Scvc => attending(SecondGru::Backward(
                    gru("backward")?,
                    Dense::load(2 * width, width, vb.pp("merge"))?,
                ))?,
                Reader::Hrne => attending(SecondGru::OverChunks(gru("over_chunks")?))?,
                Reader::S2vt => UpperLayers::Nothing,
            },
            film: design
                .film
                .then(|| FilmGenerator::load(2 * width, vb.pp(Self::FILM)))
                .transpose()?,
            decoder: Gru::load(2 * width, width, vb.pp("decoder"))?,
            output: Dense::load(2 * width, width, vb.pp("output"))?,
            lexicon: TiedEmbedding::load(dimensions.words, width, vb.pp("lexicon"))?,
        })
    }

    /// With 8 bits for the matrices that are read at every step.
    pub fn rounded(mut self) -> Result<Self> {
        let mut matrices = vec![&mut self.output.weight, &mut self.lexicon.output];
        matrices.extend([&mut self.onward, &mut self.decoder].into_iter().flat_map(Gru::matrices));
        if let UpperLayers::Attention { second, attention, .. } = &mut self.upper {
            let (SecondGru::Backward(gru, _) | SecondGru::OverChunks(gru)) = second;
            matrices.extend(gru.matrices().into_iter().chain([&mut attention.query.weight]));
        }
        matrices.into_iter().try_for_each(Matrix::round)?;
        Ok(self)
    }

    pub fn encode(&self, clips: &Clips, dropout: &mut Dropout) -> Result<Memory> {
        let (segments, count) = (self.dimensions.segments, clips.len());
        let frames = self.frames.forward(clips, dropout)?; // (segments * clips, width)
        let read = |gru: &Gru, x: &Tensor| gru.run(x, &vec![count; x.dim(0)? / count]);
        let last = |states: &Tensor| states.narrow(0, states.dim(0)? - count, count);
        let UpperLayers::Attention { second, first_state, attention } = &self.upper else {
            let lower = read(&self.onward, &frames)?;
            let top = read(&self.decoder, &Tensor::cat(&[&lower.zeros_like()?, &lower], 1)?)?;
            return Ok(Memory { video: Video::State(last(&lower)?), state: last(&top)? });
        };
        let states = match second {
            SecondGru::Backward(backward, merge) => {
                let reversed =
                    |x: &Tensor| x.reshape((segments, ()))?.flip(&[0])?.reshape(x.shape());
                let backward = reversed(&read(backward, &reversed(&frames)?)?)?;
                merge.forward(&Tensor::cat(&[read(&self.onward, &frames)?, backward], 1)?)?
            }
            SecondGru::OverChunks(over_chunks) => {
                let length = segments.isqrt();
                let chunk = |start: usize| {
                    last(&read(
                        &self.onward,
                        &frames.narrow(0, start * count, length.min(segments - start) * count)?,
                    )?)
                };
                let chunks: Result<Vec<_>> = (0..segments).step_by(length).map(chunk).collect();
                read(over_chunks, &Tensor::cat(&chunks?, 0)?)?
            }
        };
        let attended = attention.over(&states, count)?;
        let state = first_state.forward(&attended.values.mean(1)?)?.tanh()?;
        Ok(Memory { video: Video::Attended(attended), state })
    }

    /// Starts one sentence for each entry of `clips` (indices into `memory`) and `levels`.
    pub fn decoding(
        &self,
        memory: &Memory,
        clips: &Tensor,
        levels: &Tensor,
    ) -> Result<ScvcDecoding<'_>> {
        Ok(ScvcDecoding {
            network: self,
            memory: memory.map(|x| x.index_select(clips, 0))?,
            modulation: FilmGenerator::modulation(self.film.as_ref(), levels)?,
        })
    }

    /// The logits of each next word of `sentences`, given the words before it: (tokens, words).
    pub fn forward(
        &self,
        memory: &Memory,
        clips: &Tensor,
        levels: &Tensor,
        sentences: &Sentences,
        dropout: &mut Dropout,
    ) -> Result<Tensor> {
        let sorted = |x: &Tensor| x.index_select(&sentences.order, 0);
        let mut decoding = self.decoding(memory, &sorted(clips)?, &sorted(levels)?)?;
        let words = dropout.apply(&self.lexicon.embed(&sentences.inputs)?)?;
        let (mut outputs, mut start) = (Vec::new(), 0);
        for &count in &sentences.counts {
            decoding.map(|x| x.narrow(0, 0, count))?;
            outputs.push(decoding.advance(&words.narrow(0, start, count)?)?);
            start += count;
        }
        self.logits(&Tensor::cat(&outputs, 0)?, dropout)
    }

    fn logits(&self, outputs: &Tensor, dropout: &mut Dropout) -> Result<Tensor> {
        self.lexicon.logits(&self.output.forward(&dropout.apply(outputs)?)?)
    }
}

impl Memory {
    fn map(&self, f: impl Fn(&Tensor) -> Result<Tensor>) -> Result<Self> {
        let video = match &self.video {
            Video::Attended(attended) => Video::Attended(attended.map(&f)?),
            Video::State(state) => Video::State(f(state)?),
        };
        Ok(Self { video, state: f(&self.state)? })
    }
}

impl ScvcDecoding<'_> {
    /// Embedded words (sentences, width) to the new state beside its context (sentences, 2 * width).
    fn advance(&mut self, words: &Tensor) -> Result<Tensor> {
        let (network, memory) = (self.network, &mut self.memory);
        let context = match (&network.upper, &mut memory.video) {
            (UpperLayers::Attention { attention, .. }, Video::Attended(attended)) => {
                attention.forward(attended, &memory.state)?
            }
            (UpperLayers::Nothing, Video::State(state)) => {
                *state = network.onward.step(&state.zeros_like()?, state)?;
                state.clone()
            }
            _ => bail!("another network encoded these clips"),
        };
        let input = self.modulation.apply(Tensor::cat(&[words, &context], 1)?)?;
        memory.state = network.decoder.step(&input, &memory.state)?;
        Tensor::cat(&[&memory.state, &context], 1)
    }

    fn map(&mut self, f: impl Fn(&Tensor) -> Result<Tensor>) -> Result<()> {
        self.modulation = self.modulation.map(&f)?;
        self.memory = self.memory.map(f)?;
        Ok(())
    }
}

impl Decoding for ScvcDecoding<'_> {
    fn step(&mut self, words: &Tensor) -> Result<Tensor> {
        let output = self.advance(&self.network.lexicon.embed(words)?)?;
        self.network.logits(&output, &mut Dropout::off())
    }

    fn keep(&mut self, sentences: &Tensor) -> Result<()> {
        self.map(|x| x.index_select(sentences, 0))
    }
}
