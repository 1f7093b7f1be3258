//! SCVC (Liu et al., section 3.3): a bidirectional GRU over the frames, and a GRU decoder with
//! Bahdanau attention whose every input is scaled and shifted for the level of detail.

use candle_core::{Result, Tensor};
use candle_nn::VarBuilder;
use candle_nn::ops::softmax;

use super::clips::FrameInput;
use super::gru::Gru;
use super::layers::{Dense, FilmGenerator, Lexicon, Matrix, uniform};
use super::{Clips, Decoding, Dimensions, Dropout, Sentences};

pub struct Scvc {
    dimensions: Dimensions,
    frames: FrameInput,
    onward: Gru,
    backward: Gru,
    merge: Dense,
    first_state: Dense,
    key: Dense,
    query: Dense,
    score: Tensor, // (width / 2, 1)
    film: FilmGenerator,
    decoder: Gru,
    output: Dense,
    lexicon: Lexicon,
}

/// Encoded clips.
pub struct Memory {
    values: Tensor, // (clips, segments, width)
    keys: Tensor,   // (clips, segments, width / 2)
    state: Tensor,  // (clips, width)
}

pub struct ScvcDecoding<'a> {
    network: &'a Scvc,
    memory: Memory,
    scale: Tensor, // (sentences, 2 * width)
    shift: Tensor,
}

impl Scvc {
    /// The FiLM generator's parameters have names that start with this.
    pub const FILM: &str = "film";

    pub fn load(dimensions: Dimensions, vb: VarBuilder) -> Result<Self> {
        let (width, half) = (dimensions.width, dimensions.width / 2);
        Ok(Self {
            dimensions,
            frames: FrameInput::load(dimensions, vb.clone())?,
            onward: Gru::load(width, width, vb.pp("onward"))?,
            backward: Gru::load(width, width, vb.pp("backward"))?,
            merge: Dense::load(2 * width, width, vb.pp("merge"))?,
            first_state: Dense::load(width, width, vb.pp("first_state"))?,
            key: Dense::load(width, half, vb.pp("key"))?,
            query: Dense::load(width, half, vb.pp("query"))?,
            score: vb.get_with_hints((half, 1), "score", uniform(1.0 / (half as f64).sqrt()))?,
            film: FilmGenerator::load(2 * width, vb.pp(Self::FILM))?,
            decoder: Gru::load(2 * width, width, vb.pp("decoder"))?,
            output: Dense::load(2 * width, width, vb.pp("output"))?,
            lexicon: Lexicon::load(dimensions.words, width, vb.pp("lexicon"))?,
        })
    }

    /// With 8 bits for the matrices that are read at every step.
    pub fn rounded(mut self) -> Result<Self> {
        let grus = [&mut self.onward, &mut self.backward, &mut self.decoder].map(Gru::matrices);
        let others = [&mut self.query.weight, &mut self.output.weight, &mut self.lexicon.output];
        grus.into_iter().flatten().chain(others).try_for_each(Matrix::round)?;
        Ok(self)
    }

    pub fn encode(&self, clips: &Clips, dropout: &mut Dropout) -> Result<Memory> {
        let (segments, count) = (self.dimensions.segments, clips.len());
        let counts = vec![count; segments];
        let reversed = |x: &Tensor| x.reshape((segments, ()))?.flip(&[0])?.reshape(x.shape());
        let frames = self.frames.forward(clips, dropout)?; // (segments * clips, width)
        let onward = self.onward.run(&frames, &counts)?;
        let backward = reversed(&self.backward.run(&reversed(&frames)?, &counts)?)?;
        let states = self.merge.forward(&Tensor::cat(&[onward, backward], 1)?)?;
        let by_clip = |x: &Tensor| x.reshape((segments, count, ()))?.transpose(0, 1)?.contiguous();
        let values = by_clip(&states)?;
        Ok(Memory {
            keys: by_clip(&self.key.forward(&states)?)?,
            state: self.first_state.forward(&values.mean(1)?)?.tanh()?,
            values,
        })
    }

    /// Starts one sentence for each entry of `clips` (indices into `memory`) and `levels`.
    pub fn decoding(
        &self,
        memory: &Memory,
        clips: &Tensor,
        levels: &Tensor,
    ) -> Result<ScvcDecoding<'_>> {
        let (scale, shift) = self.film.forward(levels)?;
        Ok(ScvcDecoding {
            network: self,
            memory: memory.map(|x| x.index_select(clips, 0))?,
            scale,
            shift,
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
        Ok(Self { values: f(&self.values)?, keys: f(&self.keys)?, state: f(&self.state)? })
    }
}

impl ScvcDecoding<'_> {
    /// Embedded words (sentences, width) to the new state beside its context (sentences, 2 * width).
    fn advance(&mut self, words: &Tensor) -> Result<Tensor> {
        let (network, memory) = (self.network, &mut self.memory);
        let (sentences, segments, _) = memory.keys.dims3()?;
        let query = network.query.forward(&memory.state)?.unsqueeze(1)?;
        let scores =
            memory.keys.broadcast_add(&query)?.tanh()?.flatten(0, 1)?.matmul(&network.score)?;
        let attention = softmax(&scores.reshape((sentences, 1, segments))?, 2)?;
        let context = attention.matmul(&memory.values)?.squeeze(1)?;
        let input = ((Tensor::cat(&[words, &context], 1)? * &self.scale)? + &self.shift)?;
        memory.state = network.decoder.step(&input, &memory.state)?;
        Tensor::cat(&[&memory.state, &context], 1)
    }

    fn map(&mut self, f: impl Fn(&Tensor) -> Result<Tensor>) -> Result<()> {
        (self.scale, self.shift) = (f(&self.scale)?, f(&self.shift)?);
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
