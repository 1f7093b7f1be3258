//! The language model on a GPU's kernels, for inference: nine launches in each layer.

use std::sync::Arc;

use candle_core::{DType, Result, Tensor, bail};

use super::{HEAD_WIDTH, KvCache, Llama, LlamaWeights, ROPE_BASE, Token, Tree};
use crate::nn::{Film, Yield};
use docent_kernel::fused::{Attention, Rows, Stream};

/// When the memory is copied, it gets room for this many more tokens, which is enough for most captions.
const SPARE_TOKENS: usize = 64;

struct FusedKvCache {
    model: Arc<LlamaWeights<Tensor>>,
    tree: Tree,
    /// (layers, tokens and room for more, keys and values). A fork shares it until either of them reads.
    memory: Arc<Tensor>,
    /// Of the tokens last read, after the last norm.
    states: Option<Rows>,
}

impl Llama for LlamaWeights<Tensor> {
    fn embed(&self, words: &[u32]) -> Result<Tensor> {
        self.embedding.rows(words, self.config.width)
    }

    fn cache(self: Arc<Self>) -> Result<Box<dyn KvCache>> {
        let shape = (self.layers.len(), SPARE_TOKENS, 2 * self.config.kv_heads * HEAD_WIDTH);
        let memory = Arc::new(Tensor::zeros(shape, DType::F16, self.head.device())?);
        Ok(Box::new(FusedKvCache { model: self, tree: Tree::default(), memory, states: None }))
    }
}

impl KvCache for FusedKvCache {
    fn fork(&self) -> Box<dyn KvCache> {
        let (model, memory) = (Arc::clone(&self.model), Arc::clone(&self.memory));
        Box::new(Self { model, tree: self.tree.clone(), memory, states: None })
    }

    fn hide(&mut self, tokens: Vec<usize>) {
        self.tree.hidden = tokens;
    }

    fn lengthen(&mut self, trunk: &Tensor, yield_now: Yield) -> Result<()> {
        self.make_room(trunk.dim(0)?)?;
        self.tree.lengthen(trunk.dim(0)?);
        self.pass(trunk.contiguous()?, None, yield_now)
    }

    fn read(&mut self, tokens: &[Token], film: &Film) -> Result<()> {
        self.make_room(tokens.len())?;
        self.tree.branch(tokens);
        let states = self.model.embed(&Vec::from_iter(tokens.iter().map(|token| token.word)))?;
        let tasks =
            Tensor::from_iter(tokens.iter().map(|token| token.task.row()), states.device())?;
        self.pass(states, Some((film, &tasks)), &mut || Ok(()))
    }

    /// All of them go to the host, since a caption's grammar may rule out any number of the likeliest.
    fn logits(&mut self, rows: &[u32]) -> Result<Tensor> {
        self.states_of(rows)?.times(&self.model.head)?.to_host()
    }

    fn write_logits(&mut self, rows: &[u32], logits: &mut Vec<f32>) -> Result<()> {
        *logits = self.logits(rows)?.flatten_all()?.to_vec1()?;
        Ok(())
    }

    fn odds(&mut self, rows: &[u32], words: [u32; 2]) -> Result<Tensor> {
        let head = &self.model.head;
        let pair = head.index_select(&Tensor::new(&words, head.device())?, 0)?;
        let pair = self.states_of(rows)?.times(&pair)?.to_host()?;
        (pair.narrow(1, 0, 1)? - pair.narrow(1, 1, 1)?)?.squeeze(1)
    }
}

impl FusedKvCache {
    /// Leaves it with a memory of its own, which has room for `count` more tokens.
    fn make_room(&mut self, count: usize) -> Result<()> {
        let (known, (layers, room, width)) = (self.tree.len(), self.memory.dims3()?);
        if Arc::strong_count(&self.memory) > 1 || room < known + count {
            let shape = (layers, known + count + SPARE_TOKENS, width);
            let roomier = Tensor::zeros(shape, DType::F16, self.memory.device())?;
            if known > 0 {
                roomier.slice_set(&self.memory.narrow(1, 0, known)?.contiguous()?, 1, 0)?;
            }
            self.memory = Arc::new(roomier);
        }
        Ok(())
    }

    /// Takes `states`, which are of the last tokens of the tree, through the layers. FiLM comes with each one's task.
    fn pass(
        &mut self,
        states: Tensor,
        film: Option<(&Film, &Tensor)>,
        yield_now: Yield,
    ) -> Result<()> {
        let (count, device, mut mask) = (states.dim(0)?, states.device(), Vec::new());
        let mut positions = Vec::new();
        self.tree.mask(count, &mut mask, |position| positions.push(position));
        let attention = Attention {
            heads: self.model.config.heads(),
            kv_heads: self.model.config.kv_heads,
            rope_base: ROPE_BASE,
            positions: Tensor::new(positions, device)?,
            mask: Tensor::from_vec(mask, (count, ()), device)?,
        };
        let mut stream = Stream::new(states);
        for (index, layer) in self.model.layers.iter().enumerate() {
            yield_now()?;
            let normalised = |stream: &mut Stream, half: usize| {
                let modulation = film.map(|(film, tasks)| film.modulation(2 * index + half, tasks));
                stream.normalised(&layer.gains[half], modulation.as_ref())
            };
            let qkv = normalised(&mut stream, 0)?.times(&layer.qkv)?;
            stream.add(attention.attend(&qkv, &self.memory.get(index)?)?.times(&layer.out)?);
            let gated = normalised(&mut stream, 1)?.times(&layer.gate_up)?.swiglu()?;
            stream.add(gated.times(&layer.down)?);
        }
        self.states = Some(stream.normalised(&self.model.gain, None)?);
        Ok(())
    }

    fn states_of(&self, rows: &[u32]) -> Result<Rows> {
        let Some(states) = &self.states else { bail!("nothing has been read") };
        states.select(rows)
    }
}
