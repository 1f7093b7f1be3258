//! The language model on the CPU's kernels, for inference.
//!
//! A word's time is that of reading the weights once, so this works in buffers of its own, where a
//! candle operation would allocate its result. A product's result is (strips, rows), and since a
//! strip is as wide as a head, it is already split by head.

use std::sync::Arc;

use candle_core::{Device, Result, Tensor};
use rayon::prelude::*;

use super::{HEAD_WIDTH, KvCache, Llama, LlamaWeights, Token, Tree};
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
    /// For each 64 tokens, a page for each layer and shared head. A fork copies only the last.
    books: Vec<Arc<Vec<Page>>>,
    buffers: Buffers,
}

#[derive(Default)]
struct Buffers {
    /// Of the tokens last read: (rows, width).
    states: Vec<f32>,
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
        let (tree, books, buffers) = Default::default();
        Ok(Box::new(TunedKvCache { model: self, tree, books, buffers }))
    }
}

impl KvCache for TunedKvCache {
    fn fork(&self) -> Box<dyn KvCache> {
        let (model, tree, books) = (Arc::clone(&self.model), self.tree.clone(), self.books.clone());
        Box::new(Self { model, tree, books, buffers: Buffers::default() })
    }

    fn hide(&mut self, tokens: Vec<usize>) {
        self.tree.hidden = tokens;
    }

    fn lengthen(&mut self, trunk: &Tensor, yield_now: Yield) -> Result<()> {
        let (count, width) = trunk.dims2()?;
        let rows = count.div_ceil(count.div_ceil(TRUNK_ROWS));
        for part in trunk.flatten_all()?.to_vec1::<f32>()?.chunks(rows * width) {
            part.clone_into(&mut self.buffers.states);
            self.tree.lengthen(part.len() / width);
            self.pass(None, yield_now)?;
        }
        // They are far larger than a word needs.
        self.buffers = Buffers::default();
        Ok(())
    }

    fn read(&mut self, tokens: &[Token], film: &Film) -> Result<()> {
        let (states, width) = (&mut self.buffers.states, self.model.config.width);
        states.resize(tokens.len() * width, 0.0);
        for (state, token) in states.chunks_exact_mut(width).zip(tokens) {
            self.model.embedding.copy_row(token.word, state)?;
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
        for (row, logits) in logits.chunks_exact_mut(head.outputs()).enumerate() {
            gather(product, (row, rows.len()), logits.as_chunks_mut().0);
        }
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
    /// Takes the states through the layers.
    fn pass(&mut self, film: Option<(&Film, &[Token])>, yield_now: Yield) -> Result<()> {
        let model = Arc::clone(&self.model);
        let (width, hidden) = (model.config.width, model.config.hidden);
        let rows = self.buffers.states.len() / width;
        self.tree.place(rows, &mut self.buffers.mask, &mut self.buffers.turns);
        while self.books.len() * Page::TOKENS < self.tree.len() {
            self.books
                .push(Arc::new(vec![Page::EMPTY; model.layers.len() * model.config.kv_heads]));
        }
        for (index, layer) in model.layers.iter().enumerate() {
            yield_now()?;
            self.buffers.round_normalised(&layer.gains[0], 2 * index, film)?;
            layer.qkv.multiply_by_strip(&self.buffers.steps, &mut self.buffers.product);
            self.attend(index, rows);
            // Only the keys and values of the trunk are ever used.
            if film.is_none() && index + 1 == model.layers.len() {
                break;
            }

            let buffers = &mut self.buffers;
            buffers
                .steps
                .fill(rows, width, |row, place| gather(&buffers.mixed, (row, rows), place));
            buffers.add_product(&layer.out);
            buffers.round_normalised(&layer.gains[1], 2 * index + 1, film)?;
            layer.gate_up.multiply_by_strip(&buffers.steps, &mut buffers.product);
            let (gates, ups) = buffers.product.split_at(rows * hidden / STRIP);
            buffers.steps.fill(rows, hidden, |row, place| {
                for (place, at) in place.iter_mut().zip((row..).step_by(rows)) {
                    swiglu(&gates[at], &ups[at], place);
                }
            });
            buffers.add_product(&layer.down);
        }
        Ok(())
    }

    /// From the queries, keys and values in `product` to `mixed`.
    fn attend(&mut self, layer: usize, rows: usize) {
        let Buffers { product, mixed, scores, mask, turns, .. } = &mut self.buffers;
        let (heads, kv_heads) = (self.model.config.heads(), self.model.config.kv_heads);
        let (turned, values) = product.split_at_mut((heads + kv_heads) * rows);
        turn(turned, turns);
        let ((queries, keys), tokens) = (turned.split_at(heads * rows), self.tree.len());
        for (row, token) in (tokens - rows..tokens).enumerate() {
            let book = Arc::make_mut(&mut self.books[token / Page::TOKENS]);
            for (head, page) in book[layer * kv_heads..][..kv_heads].iter_mut().enumerate() {
                page.set(
                    token % Page::TOKENS,
                    &keys[head * rows + row],
                    &values[head * rows + row],
                );
            }
        }
        let room = rows * Page::room(tokens);
        mixed.resize(heads * rows, [0.0; STRIP]);
        scores.resize(heads * room, 0.0);
        let jobs = mixed.par_chunks_mut(rows).zip(scores.par_chunks_mut(room)).enumerate();
        jobs.for_each(|(head, (mixed, scores))| {
            let pages =
                self.books.iter().map(|book| &book[layer * kv_heads + head * kv_heads / heads]);
            Page::attend(
                queries[head * rows..][..rows].iter(),
                (pages, tokens),
                mask,
                scores,
                mixed,
            );
        });
    }

    fn round_for_head(&mut self, rows: &[u32]) -> Result<()> {
        let (Buffers { states, steps, .. }, width) = (&mut self.buffers, self.model.config.width);
        with_values(&self.model.gain, |gain| {
            steps.fill(rows.len(), width, |row, place| {
                normalise(
                    &states[rows[row] as usize * width..][..width],
                    gain,
                    place.as_flattened_mut(),
                );
            });
            Ok(())
        })
    }
}

impl Buffers {
    /// Rounds the states after the norm numbered `norm`, and its FiLM.
    fn round_normalised(
        &mut self,
        gain: &Tensor,
        norm: usize,
        film: Option<(&Film, &[Token])>,
    ) -> Result<()> {
        let (Self { states, steps, .. }, width) = (self, gain.elem_count());
        let mut round = |modulate: &(dyn Fn(usize, &mut [f32]) + Sync)| {
            with_values(gain, |gain| {
                steps.fill(states.len() / width, width, |row, place| {
                    normalise(&states[row * width..][..width], gain, place.as_flattened_mut());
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

    /// Adds the product of `steps` and `matrix` to the states.
    fn add_product(&mut self, matrix: &Int8Matrix) {
        matrix.multiply_by_strip(&self.steps, &mut self.product);
        let rows = self.steps.count();
        for (row, state) in self.states.chunks_exact_mut(matrix.outputs()).enumerate() {
            for (part, change) in
                state.chunks_exact_mut(STRIP).zip(self.product[row..].iter().step_by(rows))
            {
                add(part, change);
            }
        }
    }
}

fn normalise(state: &[f32], gain: &[f32], place: &mut [f32]) {
    let scale = inverse_root_mean_square(state);
    vectorised(
        #[inline(always)]
        || {
            place
                .iter_mut()
                .zip(state)
                .zip(gain)
                .for_each(|((place, x), gain)| *place = x * scale * gain)
        },
    );
}

/// The rotary embedding of (heads, rows).
fn turn(heads: &mut [Group], turns: &[[Group; 2]]) {
    vectorised(
        #[inline(always)]
        || {
            for (head, [cos, sin]) in heads.iter_mut().zip(turns.iter().cycle()) {
                let before = *head;
                for at in 0..HEAD_WIDTH {
                    head[at] =
                        before[at] * cos[at] + before[(at + HEAD_WIDTH / 2) % HEAD_WIDTH] * sin[at];
                }
            }
        },
    );
}
