//! SmolVLM2's language model, with FiLM after its norms.
//!
//! Its tokens form a tree, in which each attends to its own ancestors. One pass can therefore read
//! several captions, questions or beams that branch from the same picture.

use candle_core::{DType, Result, Tensor};
use candle_nn::VarBuilder;

use super::{Film, Pause, Task};
use crate::kernel::{Arithmetic, Linear, RowOp};

const ROPE_BASE: f64 = 100_000.0;

#[derive(Clone, Copy, Debug)]
pub struct LlamaConfig {
    pub layers: usize,
    pub width: usize,
    pub hidden: usize,
    pub heads: usize,
    pub kv_heads: usize,
    pub tokens: usize,
}

pub struct Llama {
    pub config: LlamaConfig,
    embedding: Tensor,
    layers: Vec<Layer>,
    gain: Tensor,
    head: Linear,
    /// Turns each pair of a head's channels by a right angle: (head width, head width).
    quarter_turn: Tensor,
}

struct Layer {
    gains: [Tensor; 2],
    qkv: Linear,
    out: Linear,
    gate_up: Linear,
    down: Linear,
}

/// All the tokens read so far. Cheap to clone.
#[derive(Clone, Default)]
pub struct Context {
    /// Each layer's keys and values: (kv_heads, tokens, head width).
    layers: Vec<(Tensor, Tensor)>,
    parents: Vec<Option<usize>>,
}

/// Where each new token stands, in the forms that every layer needs.
struct Places {
    cos: Tensor, // (new tokens * (heads + kv_heads), head width)
    sin: Tensor,
    mask: Tensor, // (kv_heads, heads / kv_heads * new tokens, all tokens)
}

impl LlamaConfig {
    pub const SMOLVLM2_256M: Self =
        Self { layers: 30, width: 576, hidden: 1536, heads: 9, kv_heads: 3, tokens: 49280 };
    pub const SMOLVLM2_500M: Self =
        Self { layers: 32, width: 960, hidden: 2560, heads: 15, kv_heads: 5, tokens: 49280 };

    fn head_width(&self) -> usize {
        self.width / self.heads
    }
}

impl Context {
    pub fn len(&self) -> usize {
        self.parents.len()
    }

    /// `token`, and each before it on its branch.
    fn lineage(&self, token: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(token), |&token| self.parents[token])
    }
}

impl Llama {
    pub fn load(config: LlamaConfig, arithmetic: Arithmetic, vb: VarBuilder) -> Result<Self> {
        let (table, side) = ((config.tokens, config.width), config.head_width());
        let head = Linear::new(vb.get(table, "lm_head.weight")?, None, arithmetic)?;
        let vb = vb.pp("model.text_model");
        let embedding = vb.get(table, "embed_tokens.weight")?;
        let layer = |index| Layer::load(&config, arithmetic, vb.pp("layers").pp(index));
        let unit = Tensor::eye(side, vb.dtype(), vb.device())?.chunk(2, 0)?;
        Ok(Self {
            config,
            embedding: match arithmetic {
                Arithmetic::Plain => embedding,
                _ => embedding.to_dtype(DType::F16)?,
            },
            layers: (0..config.layers).map(layer).collect::<Result<_>>()?,
            gain: vb.get(config.width, "norm.weight")?,
            head,
            quarter_turn: Tensor::cat(&[&unit[1], &unit[0].neg()?], 0)?,
        })
    }

    /// (tokens, width)
    pub fn embed(&self, tokens: &[u32]) -> Result<Tensor> {
        let tokens = Tensor::new(tokens, self.gain.device())?;
        self.embedding.index_select(&tokens, 0)?.to_dtype(self.gain.dtype())
    }

    /// Adds embedded tokens to `context`, each after its entry of `parents`, and returns their states.
    pub fn read(
        &self,
        context: &mut Context,
        tokens: &Tensor,
        parents: &[Option<usize>],
        film: Option<(&Film, &[Task])>,
        pause: Pause,
    ) -> Result<Tensor> {
        let tasks = film.iter().flat_map(|(_, tasks)| tasks.iter().map(|task| task.row()));
        let tasks = film.map(|_| Tensor::from_iter(tasks, tokens.device())).transpose()?;
        let norm = |index: usize, x: &Tensor| {
            let (x, gain) = (RowOp::Normalise.of(x)?, &self.layers[index / 2].gains[index % 2]);
            match film.zip(tasks.as_ref()) {
                Some(((film, _), tasks)) => film.apply(index, &x, gain, tasks),
                None => x.broadcast_mul(gain),
            }
        };
        context.parents.extend(parents);
        let places = self.places(context, parents.len())?;
        let mut earlier = std::mem::take(&mut context.layers).into_iter();
        let mut x = tokens.clone();
        for (index, layer) in self.layers.iter().enumerate() {
            pause()?;
            let qkv = layer.qkv.forward(&norm(2 * index, &x)?)?;
            let (mixed, memory) = self.attend(&qkv, earlier.next(), &places)?;
            context.layers.push(memory);
            x = (layer.out.forward(&mixed)? + x)?;
            let gated = RowOp::SwiGlu.of(&layer.gate_up.forward(&norm(2 * index + 1, &x)?)?)?;
            x = (layer.down.forward(&gated)? + x)?;
        }
        Ok(x)
    }

    /// States (rows, width) to the logits of the next token (rows, tokens).
    pub fn logits(&self, states: &Tensor) -> Result<Tensor> {
        self.head.forward(&RowOp::Normalise.of(states)?.broadcast_mul(&self.gain)?)
    }

    fn attend(
        &self,
        qkv: &Tensor,
        earlier: Option<(Tensor, Tensor)>,
        places: &Places,
    ) -> Result<(Tensor, (Tensor, Tensor))> {
        let LlamaConfig { heads, kv_heads, .. } = self.config;
        let (count, side) = (qkv.dim(0)?, self.config.head_width());
        let qkv = qkv.reshape((count, (), side))?.transpose(0, 1)?.contiguous()?;
        let qk = qkv.narrow(0, 0, heads + kv_heads)?.flatten_to(1)?;
        let qk = ((&qk * &places.cos)? + (qk.matmul(&self.quarter_turn)? * &places.sin)?)?;
        let queries = qk.narrow(0, 0, heads * count)?.reshape((kv_heads, (), side))?;
        let keys = qk.narrow(0, heads * count, kv_heads * count)?.reshape((kv_heads, (), side))?;
        let values = qkv.narrow(0, heads + kv_heads, kv_heads)?;
        let (keys, values) = match earlier {
            Some(old) => (Tensor::cat(&[old.0, keys], 1)?, Tensor::cat(&[old.1, values], 1)?),
            None => (keys.force_contiguous()?, values.force_contiguous()?),
        };
        let shares = RowOp::Softmax.of(&(queries.matmul(&keys.t()?)? + &places.mask)?)?;
        let mixed = shares.matmul(&values)?.reshape((heads, count, side))?;
        Ok((mixed.transpose(0, 1)?.flatten_from(1)?, (keys, values)))
    }

    /// For the last `count` tokens of `context`.
    fn places(&self, context: &Context, count: usize) -> Result<Places> {
        let LlamaConfig { heads, kv_heads, .. } = self.config;
        let (all, side) = (context.len(), self.config.head_width());
        let (mut mask, mut angles) = (vec![f64::NEG_INFINITY; count * all], Vec::new());
        for (mask, token) in mask.chunks_exact_mut(all).zip(all - count..) {
            context.lineage(token).for_each(|seen| mask[seen] = 0.0);
            let position = (context.lineage(token).count() - 1) as f64;
            let rate = |channel| ROPE_BASE.powf(-((2 * channel % side) as f64) / side as f64);
            angles.extend((0..side).map(|channel| position * rate(channel)));
        }
        let repeated = |values: Vec<f64>, times: usize, width: usize| {
            let once = Tensor::new(values, self.gain.device())?.to_dtype(self.gain.dtype())?;
            once.broadcast_left(times)?.reshape(((), width))
        };
        let each = |f: fn(f64) -> f64| angles.iter().copied().map(f).collect();
        Ok(Places {
            cos: repeated(each(f64::cos), heads + kv_heads, side)?,
            sin: repeated(each(f64::sin), heads + kv_heads, side)?,
            mask: repeated(mask, heads, all)?.reshape((kv_heads, (), all))?,
        })
    }
}

impl Layer {
    fn load(config: &LlamaConfig, arithmetic: Arithmetic, vb: VarBuilder) -> Result<Self> {
        let LlamaConfig { width, hidden, kv_heads, .. } = *config;
        let (side, get) =
            (config.head_width(), |name, shape: [usize; 2]| vb.pp(name).get(&shape, "weight"));
        let linear = |parts: &[Tensor]| Linear::new(Tensor::cat(parts, 0)?, None, arithmetic);
        Ok(Self {
            gains: [
                vb.get(width, "input_layernorm.weight")?,
                vb.get(width, "post_attention_layernorm.weight")?,
            ],
            qkv: linear(&[
                (get("self_attn.q_proj", [width, width])? / (side as f64).sqrt())?,
                get("self_attn.k_proj", [kv_heads * side, width])?,
                get("self_attn.v_proj", [kv_heads * side, width])?,
            ])?,
            out: linear(&[get("self_attn.o_proj", [width, width])?])?,
            gate_up: linear(&[
                get("mlp.gate_proj", [hidden, width])?,
                get("mlp.up_proj", [hidden, width])?,
            ])?,
            down: linear(&[get("mlp.down_proj", [width, hidden])?])?,
        })
    }
}
