//! The language model in candle's operations: the reference, and the path of training.
//!
//! candle's fused operations would stop a gradient without an error, so they are used only where none has to pass.

use std::sync::Arc;

use candle_core::{Result, Tensor};
use candle_nn::rotary_emb::{rope, rope_slow};

use super::film::Tasks;
use super::{HEAD_WIDTH, KvCache, Llama, LlamaWeights, Token, Tree};
use crate::nn::{Film, Yield};
use docent_kernel::{Arithmetic, Linear, RowOp, rms_norm};

#[derive(Clone)]
struct PlainKvCache {
    model: Arc<LlamaWeights<Linear>>,
    tree: Tree,
    /// Each layer's keys and then its values: (2 * kv_heads, tokens, head width).
    memory: Vec<Tensor>,
    /// Of the tokens last read.
    states: Tensor,
}

/// Where each new token stands, in the forms that every layer needs.
struct Positions {
    /// For every head of the queries, keys and values: (all heads * new tokens, head width / 2).
    cos: Tensor,
    sin: Tensor,
    mask: Tensor, // (kv_heads, heads / kv_heads * new tokens, all tokens)
}

impl Llama for LlamaWeights<Linear> {
    fn embed(&self, words: &[u32]) -> Result<Tensor> {
        self.embedding.rows(words, self.config.width)
    }

    fn cache(self: Arc<Self>) -> Result<Box<dyn KvCache>> {
        let (tree, memory, states) = (Tree::default(), Vec::new(), self.gain.zeros_like()?);
        Ok(Box::new(PlainKvCache { model: self, tree, memory, states }))
    }
}

impl KvCache for PlainKvCache {
    fn fork(&self) -> Box<dyn KvCache> {
        Box::new(self.clone())
    }

    fn hide(&mut self, tokens: Vec<usize>) {
        self.tree.hidden = tokens;
    }

    fn lengthen(&mut self, trunk: &Tensor, yield_now: Yield) -> Result<()> {
        self.states = trunk.clone();
        self.tree.lengthen(trunk.dim(0)?);
        let arithmetic = self.arithmetic();
        self.pass(|_, x, gain| rms_norm(x, gain, arithmetic), yield_now)
    }

    fn read(&mut self, tokens: &[Token], film: &Film) -> Result<()> {
        let words: Vec<u32> = tokens.iter().map(|token| token.word).collect();
        self.states = self.model.embed(&words)?;
        self.tree.branch(tokens);
        let (tasks, arithmetic) = (Tasks::of(tokens, self.states.device())?, self.arithmetic());
        self.pass(|norm, x, gain| film.normalise(norm, x, gain, &tasks, arithmetic), &mut || Ok(()))
    }

    fn logits(&mut self, rows: &[u32]) -> Result<Tensor> {
        let states = self.states.index_select(&Tensor::new(rows, self.states.device())?, 0)?;
        self.model.head.forward(&rms_norm(&states, &self.model.gain, self.arithmetic())?)
    }

    fn write_logits(&mut self, rows: &[u32], logits: &mut Vec<f32>) -> Result<()> {
        *logits = self.logits(rows)?.flatten_all()?.to_vec1()?;
        Ok(())
    }

    fn odds(&mut self, rows: &[u32], words: [u32; 2]) -> Result<Tensor> {
        let pair =
            self.logits(rows)?.index_select(&Tensor::new(&words, self.states.device())?, 1)?;
        (pair.narrow(1, 0, 1)? - pair.narrow(1, 1, 1)?)?.squeeze(1)
    }
}

impl PlainKvCache {
    fn arithmetic(&self) -> Arithmetic {
        self.model.head.arithmetic()
    }

    /// Takes `states` through the layers. `normalise` is given each norm's number, input and gain.
    fn pass(
        &mut self,
        normalise: impl Fn(usize, &Tensor, &Tensor) -> Result<Tensor>,
        yield_now: Yield,
    ) -> Result<()> {
        let positions = self.positions()?;
        let mut earlier = std::mem::take(&mut self.memory).into_iter();
        let mut x = self.states.clone();
        for (index, layer) in self.model.layers.iter().enumerate() {
            yield_now()?;
            let norm = |half, x: &Tensor| normalise(2 * index + half, x, &layer.gains[half]);
            let qkv = layer.qkv.forward(&norm(0, &x)?)?;
            let (mixed, memory) = self.attend(&qkv, earlier.next(), &positions)?;
            self.memory.push(memory);
            x = (layer.out.forward(&mixed)? + x)?;
            let gated =
                RowOp::SwiGlu.of(&layer.gate_up.forward(&norm(1, &x)?)?, self.arithmetic())?;
            x = (layer.down.forward(&gated)? + x)?;
        }
        self.states = x;
        Ok(())
    }

    /// The mixed values, and the layer's new memory.
    fn attend(
        &self,
        qkv: &Tensor,
        earlier: Option<Tensor>,
        positions: &Positions,
    ) -> Result<(Tensor, Tensor)> {
        let (heads, kv_heads) = (self.model.config.heads(), self.model.config.kv_heads);
        let (count, side) = (qkv.dim(0)?, HEAD_WIDTH);
        let by_head = qkv.reshape((count, (), side))?.transpose(0, 1)?.reshape((1, 1, (), side))?;
        let rotate = if qkv.track_op() { rope_slow } else { rope };
        let qkv = rotate(&by_head, &positions.cos, &positions.sin)?.reshape(((), count, side))?;
        let queries = qkv.narrow(0, 0, heads)?.reshape((kv_heads, (), side))?;
        let new = qkv.narrow(0, heads, 2 * kv_heads)?;
        let memory = match earlier {
            Some(old) => Tensor::cat(&[old, new], 1)?,
            None => new.force_contiguous()?,
        };
        let (keys, values) =
            (memory.narrow(0, 0, kv_heads)?, memory.narrow(0, kv_heads, kv_heads)?);
        let shares = RowOp::Softmax
            .of(&(queries.matmul(&keys.t()?)? + &positions.mask)?, self.arithmetic())?;
        let mixed = shares.matmul(&values)?.reshape((heads, count, side))?;
        Ok((mixed.transpose(0, 1)?.flatten_from(1)?, memory))
    }

    /// One rotation serves all heads: it also scales the queries, and turns the values by nothing.
    fn positions(&self) -> Result<Positions> {
        const HALF: usize = HEAD_WIDTH / 2;
        let (heads, kv_heads) = (self.model.config.heads(), self.model.config.kv_heads);
        let (count, all, device) = (self.states.dim(0)?, self.tree.len(), self.states.device());
        let (mut mask, mut turns) = (Vec::new(), Vec::new());
        self.tree.place(count, &mut mask, &mut turns);
        let table = |part: usize, of_values: f32| {
            let keys: Vec<f32> =
                turns.iter().flat_map(|turn| &turn[part][HALF..]).copied().collect();
            let queries: Vec<f32> = keys.iter().map(|x| x / (HEAD_WIDTH as f32).sqrt()).collect();
            let values = vec![of_values; kv_heads * keys.len()];
            let rows = [queries.repeat(heads), keys.repeat(kv_heads), values].concat();
            Tensor::from_vec(rows, ((), HALF), device)
        };
        Ok(Positions {
            cos: table(0, 1.0)?,
            sin: table(1, 0.0)?,
            mask: Tensor::new(mask, device)?.broadcast_left(heads)?.reshape((kv_heads, (), all))?,
        })
    }
}
