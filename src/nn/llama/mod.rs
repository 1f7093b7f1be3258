//! SmolVLM2's language model, with FiLM after its norms.
//!
//! Its tokens form a tree, in which each attends to its own ancestors. One pass can therefore read
//! several captions, questions or beams that branch from the same picture.

mod film;
mod fused;
mod plain;
#[cfg(test)]
mod tests;
mod tuned;

use std::sync::Arc;

use candle_core::{Result, Tensor};

pub use film::{Film, Task};

use super::Yield;
use docent_kernel::{Arithmetic, STRIP, WeightSource};

const HEAD_WIDTH: usize = STRIP;
const ROPE_BASE: u32 = 100_000;

#[derive(Clone, Copy, Debug)]
pub struct LlamaConfig {
    pub layers: usize,
    pub width: usize,
    pub hidden: usize,
    pub kv_heads: usize,
    pub tokens: usize,
}

/// A word of the vocabulary, at its place in the tree.
#[derive(Clone, Copy, PartialEq)]
pub struct Token {
    pub word: u32,
    pub parent: usize,
    pub task: Task,
}

pub trait Llama: Send + Sync {
    /// (words, width)
    fn embed(&self, words: &[u32]) -> Result<Tensor>;

    /// One that has read nothing.
    fn cache(self: Arc<Self>) -> Result<Box<dyn KvCache>>;

    /// One that has read `trunk`, as `KvCache::lengthen` does.
    fn begin(self: Arc<Self>, trunk: &Tensor, yield_now: Yield) -> Result<Box<dyn KvCache>> {
        let mut cache = self.cache()?;
        cache.lengthen(trunk, yield_now)?;
        Ok(cache)
    }
}

/// All the tokens read so far. A row is the place of a token among those that were last read.
pub trait KvCache: Send + Sync {
    /// A cheap copy, to be read on from.
    fn fork(&self) -> Box<dyn KvCache>;

    /// No token that is read from now on attends to these.
    fn hide(&mut self, tokens: Vec<usize>);

    /// Reads embedded tokens, one after another and without FiLM, as more of the trunk. It has no branches yet.
    fn lengthen(&mut self, trunk: &Tensor, yield_now: Yield) -> Result<()>;

    fn read(&mut self, tokens: &[Token], film: &Film) -> Result<()>;

    /// The logits of the word after each of `rows`: (rows, tokens).
    fn logits(&mut self, rows: &[u32]) -> Result<Tensor>;

    /// The same, without a gradient, in place of what `logits` held.
    fn write_logits(&mut self, rows: &[u32], logits: &mut Vec<f32>) -> Result<()>;

    /// After each of `rows`, the log-odds of the first word against the second.
    fn odds(&mut self, rows: &[u32], words: [u32; 2]) -> Result<Tensor>;
}

#[derive(Clone, Default)]
struct Tree {
    parents: Vec<Option<usize>>,
    hidden: Vec<usize>,
}

/// A layer's matrices, in whichever form they are multiplied.
struct Layer<M> {
    gains: [Tensor; 2],
    qkv: M,
    out: M,
    gate_up: M,
    down: M,
}

/// What every path loads.
struct LlamaWeights<M> {
    config: LlamaConfig,
    embedding: docent_kernel::Table,
    layers: Vec<Layer<M>>,
    gain: Tensor,
    head: M,
}

impl LlamaConfig {
    pub const SMOLVLM2_256M: Self =
        Self { layers: 30, width: 576, hidden: 1536, kv_heads: 3, tokens: 49280 };
    pub const SMOLVLM2_500M: Self =
        Self { layers: 32, width: 960, hidden: 2560, kv_heads: 5, tokens: 49280 };

    pub fn load(self, source: &WeightSource) -> Result<Arc<dyn Llama>> {
        let linear = |source: &WeightSource, layers: &[(&str, usize)], inputs| {
            source.linear(layers, inputs, false)
        };
        Ok(match source.arithmetic {
            Arithmetic::Tuned => Arc::new(LlamaWeights::load(self, source, WeightSource::int8)?),
            Arithmetic::F16 => Arc::new(LlamaWeights::load(self, source, WeightSource::weight)?),
            _ => Arc::new(LlamaWeights::load(self, source, linear)?),
        })
    }

    fn heads(&self) -> usize {
        self.width / HEAD_WIDTH
    }
}

impl<M> LlamaWeights<M> {
    fn load(
        config: LlamaConfig,
        source: &WeightSource,
        matrix: impl Fn(&WeightSource, &[(&str, usize)], usize) -> Result<M>,
    ) -> Result<Self> {
        let LlamaConfig { width, hidden, tokens, .. } = config;
        let (text, shared) = (source.pp("model.text_model"), config.kv_heads * HEAD_WIDTH);
        let layer = |index| {
            let layer = text.pp("layers").pp(index);
            let (attention, mlp) = (layer.pp("self_attn"), layer.pp("mlp"));
            let gain = |norm| layer.pp(norm).get(width, "weight");
            Ok(Layer {
                gains: [gain("input_layernorm")?, gain("post_attention_layernorm")?],
                qkv: matrix(
                    &attention,
                    &[("q_proj", width), ("k_proj", shared), ("v_proj", shared)],
                    width,
                )?,
                out: matrix(&attention, &[("o_proj", width)], width)?,
                gate_up: matrix(&mlp, &[("gate_proj", hidden), ("up_proj", hidden)], width)?,
                down: matrix(&mlp, &[("down_proj", width)], hidden)?,
            })
        };
        Ok(Self {
            config,
            embedding: text.table("embed_tokens", (tokens, width))?,
            layers: (0..config.layers).map(layer).collect::<Result<_>>()?,
            gain: text.get(width, "norm.weight")?,
            head: matrix(source, &[("lm_head", tokens)], width)?,
        })
    }
}

impl Tree {
    fn len(&self) -> usize {
        self.parents.len()
    }

    /// Adds `count` tokens to the trunk.
    fn lengthen(&mut self, count: usize) {
        self.parents.extend((self.len()..self.len() + count).map(|token| token.checked_sub(1)));
    }

    fn branch(&mut self, tokens: &[Token]) {
        self.parents.extend(tokens.iter().map(|token| Some(token.parent)));
    }

    /// For each of the last `count` tokens, what to add to its score for every token. `place` is given its position.
    fn mask(&self, count: usize, mask: &mut Vec<f32>, mut place: impl FnMut(u32)) {
        mask.clear();
        mask.resize(count * self.len(), f32::NEG_INFINITY);
        for (mask, token) in mask.chunks_exact_mut(self.len()).zip(self.len() - count..) {
            let ancestry = std::iter::successors(Some(token), |&token| self.parents[token]);
            place(ancestry.inspect(|&seen| mask[seen] = 0.0).count() as u32 - 1);
            self.hidden.iter().for_each(|&hidden| mask[hidden] = f32::NEG_INFINITY);
        }
    }

    /// The same, with RoPE's cosine and sine for each channel of a head.
    fn place(&self, count: usize, mask: &mut Vec<f32>, turns: &mut Vec<[[f32; HEAD_WIDTH]; 2]>) {
        const HALF: usize = HEAD_WIDTH / 2;
        let rates: [f64; HALF] =
            std::array::from_fn(|at| f64::from(ROPE_BASE).powf(-(at as f64) / HALF as f64));
        turns.clear();
        self.mask(count, mask, |position| {
            let angles = rates.map(|rate| (f64::from(position) * rate).sin_cos());
            let sign = |at| if at < HALF { -1.0 } else { 1.0 };
            turns.push([
                std::array::from_fn(|at| angles[at % HALF].1 as f32),
                std::array::from_fn(|at| sign(at) * angles[at % HALF].0 as f32),
            ]);
        });
    }
}
