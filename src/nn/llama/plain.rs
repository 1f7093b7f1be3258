//! The language model in candle's operations: the reference, the path of a GPU, and of training.

use std::sync::Arc;

use candle_core::{D, Result, Tensor};

use super::{HEAD_WIDTH, KvCache, Llama, LlamaWeights, Token, Tree};
use crate::nn::{Film, Yield};
use docent_kernel::{Linear, RowOp};

#[derive(Clone)]
struct PlainKvCache {
    model: Arc<LlamaWeights<Linear>>,
    tree: Tree,
    /// Each layer's keys and values: (kv_heads, tokens, head width).
    memory: Vec<(Tensor, Tensor)>,
    /// Of the tokens last read.
    states: Tensor,
}

/// Where each new token stands, in the forms that every layer needs.
struct Positions {
    cos: Tensor, // (new tokens * (heads + kv_heads), head width)
    sin: Tensor,
    /// Swaps the halves of a head: (head width, head width).
    swap: Tensor,
    mask: Tensor, // (kv_heads, heads / kv_heads * new tokens, all tokens)
}

impl Llama for LlamaWeights<Linear> {
    fn embed(&self, words: &[u32]) -> Result<Tensor> {
        self.embedding.rows(words, self.config.width)
    }

    fn begin(self: Arc<Self>, trunk: &Tensor, yield_now: Yield) -> Result<Box<dyn KvCache>> {
        let (tree, states) = (Tree::default(), trunk.clone());
        let mut cache = PlainKvCache { model: self, tree, memory: Vec::new(), states };
        cache.tree.lengthen(trunk.dim(0)?);
        cache.pass(|_, x, gain| x.broadcast_mul(gain), yield_now)?;
        Ok(Box::new(cache))
    }
}

impl KvCache for PlainKvCache {
    fn fork(&self) -> Box<dyn KvCache> {
        Box::new(self.clone())
    }

    fn read(&mut self, tokens: &[Token], film: &Film) -> Result<()> {
        let words: Vec<u32> = tokens.iter().map(|token| token.word).collect();
        self.states = self.model.embed(&words)?;
        self.tree.branch(tokens);
        let tasks =
            Tensor::from_iter(tokens.iter().map(|token| token.task.row()), self.states.device())?;
        self.pass(|norm, x, gain| film.apply(norm, x, gain, &tasks), &mut || Ok(()))
    }

    fn logits(&mut self, rows: &[u32]) -> Result<Tensor> {
        let states = self.states.index_select(&Tensor::new(rows, self.states.device())?, 0)?;
        self.model.head.forward(&RowOp::Normalise.of(&states)?.broadcast_mul(&self.model.gain)?)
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
    /// Takes `states` through the layers. `scale` is given each norm's number, result and gain.
    fn pass(
        &mut self,
        scale: impl Fn(usize, &Tensor, &Tensor) -> Result<Tensor>,
        yield_now: Yield,
    ) -> Result<()> {
        let positions = self.positions()?;
        let mut earlier = std::mem::take(&mut self.memory).into_iter();
        let mut x = self.states.clone();
        for (index, layer) in self.model.layers.iter().enumerate() {
            yield_now()?;
            let norm = |half, x: &Tensor| {
                scale(2 * index + half, &RowOp::Normalise.of(x)?, &layer.gains[half])
            };
            let qkv = layer.qkv.forward(&norm(0, &x)?)?;
            let (mixed, memory) = self.attend(&qkv, earlier.next(), &positions)?;
            self.memory.push(memory);
            x = (layer.out.forward(&mixed)? + x)?;
            let gated = RowOp::SwiGlu.of(&layer.gate_up.forward(&norm(1, &x)?)?)?;
            x = (layer.down.forward(&gated)? + x)?;
        }
        self.states = x;
        Ok(())
    }

    fn attend(
        &self,
        qkv: &Tensor,
        earlier: Option<(Tensor, Tensor)>,
        positions: &Positions,
    ) -> Result<(Tensor, (Tensor, Tensor))> {
        let (heads, kv_heads) = (self.model.config.heads(), self.model.config.kv_heads);
        let (count, side) = (qkv.dim(0)?, HEAD_WIDTH);
        let qkv = qkv.reshape((count, (), side))?.transpose(0, 1)?.contiguous()?;
        let qk = qkv.narrow(0, 0, heads + kv_heads)?.flatten_to(1)?;
        let qk = ((&qk * &positions.cos)? + (qk.matmul(&positions.swap)? * &positions.sin)?)?;
        let queries = qk.narrow(0, 0, heads * count)?.reshape((kv_heads, (), side))?;
        let queries = (queries / (side as f64).sqrt())?;
        let keys = qk.narrow(0, heads * count, kv_heads * count)?.reshape((kv_heads, (), side))?;
        let values = qkv.narrow(0, heads + kv_heads, kv_heads)?;
        let (keys, values) = match earlier {
            Some(old) => (Tensor::cat(&[old.0, keys], 1)?, Tensor::cat(&[old.1, values], 1)?),
            None => (keys.force_contiguous()?, values.force_contiguous()?),
        };
        let shares = RowOp::Softmax.of(&(queries.matmul(&keys.t()?)? + &positions.mask)?)?;
        let mixed = shares.matmul(&values)?.reshape((heads, count, side))?;
        Ok((mixed.transpose(0, 1)?.flatten_from(1)?, (keys, values)))
    }

    fn positions(&self) -> Result<Positions> {
        let (heads, kv_heads) = (self.model.config.heads(), self.model.config.kv_heads);
        let (count, all, device) = (self.states.dim(0)?, self.tree.len(), self.states.device());
        let (mut mask, mut turns) = (Vec::new(), Vec::new());
        self.tree.place(count, &mut mask, &mut turns);
        let repeated = |values: Vec<f32>, times: usize, width: usize| {
            Tensor::new(values, device)?.broadcast_left(times)?.reshape(((), width))
        };
        let turn = |part: usize| turns.iter().flat_map(|turn| turn[part]).collect();
        let halves = Tensor::eye(HEAD_WIDTH, self.states.dtype(), device)?.chunk(2, D::Minus2)?;
        Ok(Positions {
            cos: repeated(turn(0), heads + kv_heads, HEAD_WIDTH)?,
            sin: repeated(turn(1), heads + kv_heads, HEAD_WIDTH)?,
            swap: Tensor::cat(&[&halves[1], &halves[0]], 0)?,
            mask: repeated(mask, heads, all)?.reshape((kv_heads, (), all))?,
        })
    }
}
