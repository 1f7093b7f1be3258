//! The language model on the CPU's kernels, for inference.
//!
//! A word's time is that of reading the weights once, so this works in buffers of its own, where a
//! candle operation would allocate its result. A product's result is (strips, rows), and since a
//! strip is as wide as a head, it is already split by head.

use std::sync::Arc;

use candle_core::{Device, Result, Tensor};
use rayon::prelude::*;

use super::{HEAD_WIDTH, KvCache, Llama, LlamaConfig, LlamaWeights, Token, Tree};
use crate::nn::{Film, Yield};
use docent_kernel::{
    Group, Int8Matrix, Int8Rows, Page, STRIP, add, gather, inverse_root_mean_square, swiglu,
    vectorised, with_values,
};

/// Tokens of the trunk that are read in one pass, which bounds the buffers.
const TRUNK_ROWS: usize = 120;

struct TunedKvCache {
    model: Arc<LlamaWeights<Int8Matrix>>,
    tree: Tree,
    /// For each layer and shared head, a page for each 64 tokens. A fork copies only those that it writes on.
    pages: Vec<Vec<Arc<Page>>>,
    buffers: Buffers,
}

#[derive(Default)]
struct Buffers {
    /// The tokens that are to be read: (rows, width).
    embedded: Vec<f32>,
    /// Of the tokens last read: (strips, rows).
    states: Vec<Group>,
    steps: Int8Rows,
    product: Vec<Group>,
    mixed: Vec<Group>,
    scores: Vec<f32>,
    mask: Vec<f32>,
    turns: Vec<[Group; 2]>,
}

impl Llama for LlamaWeights<Int8Matrix> {
    fn embed(&self, words: &[u32]) -> Result<Tensor> {
        self.embedding.rows(words, self.config.width)
    }

    fn cache(self: Arc<Self>) -> Result<Box<dyn KvCache>> {
        let pages = vec![Vec::new(); self.layers.len() * self.config.kv_heads];
        let (tree, buffers) = Default::default();
        Ok(Box::new(TunedKvCache { model: self, tree, pages, buffers }))
    }
}

impl KvCache for TunedKvCache {
    fn fork(&self) -> Box<dyn KvCache> {
        let (model, tree, pages) = (Arc::clone(&self.model), self.tree.clone(), self.pages.clone());
        Box::new(Self { model, tree, pages, buffers: Buffers::default() })
    }

    fn hide(&mut self, tokens: Vec<usize>) {
        self.tree.hidden = tokens;
    }

    fn lengthen(&mut self, trunk: &Tensor, yield_now: Yield) -> Result<()> {
        let (count, width) = trunk.dims2()?;
        let rows = count.div_ceil(count.div_ceil(TRUNK_ROWS));
        for part in trunk.flatten_all()?.to_vec1::<f32>()?.chunks(rows * width) {
            part.clone_into(&mut self.buffers.embedded);
            self.tree.lengthen(part.len() / width);
            self.pass(None, yield_now)?;
        }
        // They are far larger than a word needs.
        self.buffers = Buffers::default();
        Ok(())
    }

    fn read(&mut self, tokens: &[Token], film: &Film) -> Result<()> {
        let (embedded, width) = (&mut self.buffers.embedded, self.model.config.width);
        embedded.resize(tokens.len() * width, 0.0);
        for (row, token) in embedded.chunks_exact_mut(width).zip(tokens) {
            self.model.embedding.copy_row(token.word, row)?;
        }
        self.tree.branch(tokens);
        self.pass(Some((film, tokens)), &mut || Ok(()))
    }

    fn logits(&mut self, rows: &[u32]) -> Result<Tensor> {
        let mut logits = Vec::new();
        self.write_logits(rows, &mut logits)?;
        Tensor::from_vec(logits, (rows.len(), ()), &Device::Cpu)
    }

    fn write_logits(&mut self, rows: &[u32], logits: &mut Vec<f32>) -> Result<()> {
        self.round_for_head(rows)?;
        let (Buffers { steps, product, .. }, head) = (&mut self.buffers, &self.model.head);
        head.multiply_by_strip(steps, product);
        logits.resize(rows.len() * head.outputs(), 0.0);
        logits.par_chunks_mut(head.outputs()).enumerate().for_each(|(row, logits)| {
            gather(product, (row, rows.len()), logits.as_chunks_mut().0);
        });
        Ok(())
    }

    fn odds(&mut self, rows: &[u32], words: [u32; 2]) -> Result<Tensor> {
        self.round_for_head(rows)?;
        let [first, second] = words.map(|word| {
            let mut logits = vec![[0.0; STRIP]; rows.len()];
            self.model.head.multiply_strip(word as usize / STRIP, &self.buffers.steps, &mut logits);
            logits.into_iter().map(move |strip| strip[word as usize % STRIP])
        });
        Tensor::from_iter(first.zip(second).map(|(first, second)| first - second), &Device::Cpu)
    }
}

impl TunedKvCache {
    /// Takes the embedded tokens through the layers.
    fn pass(&mut self, film: Option<(&Film, &[Token])>, yield_now: Yield) -> Result<()> {
        let Self { model, tree, pages, buffers } = self;
        let LlamaConfig { width, kv_heads, .. } = model.config;
        let (rows, strips) = (buffers.embedded.len() / width, width / STRIP);
        buffers.states.resize(strips * rows, [0.0; STRIP]);
        for (strip, states) in buffers.states.chunks_exact_mut(rows).enumerate() {
            gather(buffers.embedded.as_chunks().0, (strip, strips), states);
        }
        tree.place(rows, &mut buffers.mask, &mut buffers.turns);
        for (index, (layer, pages)) in
            model.layers.iter().zip(pages.chunks_mut(kv_heads)).enumerate()
        {
            yield_now()?;
            buffers.round_normalised(&layer.gains[0], 2 * index, film)?;
            buffers.attend(&layer.qkv, pages, tree.len());
            // Only the keys and values of the trunk are ever used.
            if film.is_none() && index + 1 == model.layers.len() {
                break;
            }
            buffers.add_mixed(&layer.out);
            buffers.round_normalised(&layer.gains[1], 2 * index + 1, film)?;
            buffers.gate(&layer.gate_up);
            buffers.add_mixed(&layer.down);
        }
        Ok(())
    }

    fn round_for_head(&mut self, rows: &[u32]) -> Result<()> {
        let (Buffers { states, steps, .. }, width) = (&mut self.buffers, self.model.config.width);
        let read = states.len() * STRIP / width;
        with_values(&self.model.gain, |gain| {
            steps.fill(rows.len(), width, |row, place| {
                gather(states, (rows[row] as usize, read), place);
                normalise(place.as_flattened_mut(), gain);
            });
            Ok(())
        })
    }
}

/// Each step does all that it can with a strip in the job that multiplies it. One thread then computes while another
/// waits for memory, and they seldom wait for each other.
impl Buffers {
    /// Rounds the states after the norm numbered `norm`, and its FiLM.
    fn round_normalised(
        &mut self,
        gain: &Tensor,
        norm: usize,
        film: Option<(&Film, &[Token])>,
    ) -> Result<()> {
        let (Self { states, steps, .. }, width) = (self, gain.elem_count());
        let rows = states.len() * STRIP / width;
        let mut round = |modulate: &(dyn Fn(usize, &mut [f32]) + Sync)| {
            with_values(gain, |gain| {
                steps.fill(rows, width, |row, place| {
                    gather(states, (row, rows), place);
                    normalise(place.as_flattened_mut(), gain);
                    modulate(row, place.as_flattened_mut());
                });
                Ok(())
            })
        };
        match film {
            Some((film, tokens)) => {
                film.lend(norm, |apply| round(&|row, place| apply(tokens[row].task, place)))
            }
            None => round(&|_, _| {}),
        }
    }

    /// Attention, from `steps` to `mixed`. The rows are the last of `tokens`, and are added to each shared head's `pages`.
    fn attend(&mut self, qkv: &Int8Matrix, pages: &mut [Vec<Arc<Page>>], tokens: usize) {
        let Self { steps, product, mixed, scores, mask, turns, .. } = self;
        let (rows, heads, kv_heads) = (steps.count(), qkv.inputs / HEAD_WIDTH, pages.len());
        let (sharing, head_scores) = (heads / kv_heads, rows * Page::room(tokens));
        let (product, mixed) = (room(product, heads * rows), room(mixed, heads * rows));
        scores.resize(heads * head_scores, 0.0);
        let jobs = (
            pages,
            product.par_chunks_mut(sharing * rows),
            mixed.par_chunks_mut(sharing * rows),
            scores.par_chunks_mut(sharing * head_scores),
        );
        jobs.into_par_iter().enumerate().with_max_len(1).for_each(
            |(shared, (pages, queries, mixed, scores))| {
                // These buffers are not needed until the keys and values are on their page.
                let (keys, values) = (&mut queries[..rows], &mut mixed[..rows]);
                qkv.multiply_strip(heads + shared, steps, keys);
                qkv.multiply_strip(heads + kv_heads + shared, steps, values);
                turn(keys, turns);
                write_to_pages(pages, tokens - rows, keys, values);

                let jobs = (
                    queries.par_chunks_mut(rows),
                    mixed.par_chunks_mut(rows),
                    scores.par_chunks_mut(head_scores),
                );
                jobs.into_par_iter().enumerate().with_max_len(1).for_each(
                    |(head, (queries, mixed, scores))| {
                        qkv.multiply_strip(shared * sharing + head, steps, queries);
                        turn(queries, turns);
                        Page::attend(
                            queries.iter(),
                            (pages.iter().map(Arc::as_ref), tokens),
                            mask,
                            scores,
                            mixed,
                        );
                    },
                );
            },
        );
    }

    /// The gated half of the feed-forward layer, from `steps` to `mixed`.
    fn gate(&mut self, gate_up: &Int8Matrix) {
        let Self { steps, product, mixed, .. } = self;
        let (rows, strips) = (steps.count(), gate_up.outputs() / STRIP / 2);
        let (product, mixed) = (room(product, 2 * strips * rows), room(mixed, strips * rows));
        let jobs = product.par_chunks_mut(2 * rows).zip(mixed.par_chunks_mut(rows));
        jobs.enumerate().with_max_len(1).for_each(|(strip, (product, mixed))| {
            let (gates, ups) = product.split_at_mut(rows);
            gate_up.multiply_strip(strip, steps, gates);
            gate_up.multiply_strip(strips + strip, steps, ups);
            swiglu(gates.as_flattened(), ups.as_flattened(), mixed.as_flattened_mut());
        });
    }

    /// Adds the product of `mixed` and `matrix` to the states.
    fn add_mixed(&mut self, matrix: &Int8Matrix) {
        let Self { states, steps, product, mixed, .. } = self;
        let rows = steps.count();
        steps.fill(rows, matrix.inputs, |row, place| gather(mixed, (row, rows), place));
        let product = room(product, states.len());
        let jobs = states.par_chunks_mut(rows).zip(product.par_chunks_mut(rows));
        jobs.enumerate().with_max_len(1).for_each(|(strip, (states, change))| {
            matrix.multiply_strip(strip, steps, change);
            add(states.as_flattened_mut(), change.as_flattened());
        });
    }
}

/// Puts one head's keys and values on its `pages`, as those of the tokens from `first` on.
fn write_to_pages(pages: &mut Vec<Arc<Page>>, first: usize, keys: &[Group], values: &[Group]) {
    pages.resize_with((first + keys.len()).div_ceil(Page::TOKENS), Arc::default);
    for (token, (key, value)) in (first..).zip(keys.iter().zip(values)) {
        Arc::make_mut(&mut pages[token / Page::TOKENS]).set(token % Page::TOKENS, key, value);
    }
}

/// The first `len` groups of `buffer`. It never shrinks, so a larger step does not zero it again in every layer.
fn room(buffer: &mut Vec<Group>, len: usize) -> &mut [Group] {
    buffer.resize(len.max(buffer.len()), [0.0; STRIP]);
    &mut buffer[..len]
}

fn normalise(state: &mut [f32], gain: &[f32]) {
    let scale = inverse_root_mean_square(state);
    vectorised(
        #[inline(always)]
        || state.iter_mut().zip(gain).for_each(|(x, gain)| *x = *x * scale * gain),
    );
}

/// The rotary embedding of one head's rows.
fn turn(heads: &mut [Group], turns: &[[Group; 2]]) {
    vectorised(
        #[inline(always)]
        || {
            for (head, [cos, sin]) in heads.iter_mut().zip(turns) {
                let before = *head;
                for at in 0..HEAD_WIDTH {
                    head[at] =
                        before[at] * cos[at] + before[(at + HEAD_WIDTH / 2) % HEAD_WIDTH] * sin[at];
                }
            }
        },
    );
}
