//! The keys and values of one attention head, kept in the form in which they are multiplied.

use super::reduce::{LANES, exponentiate};
use super::tile::{self, Accumulate};
use super::{Group, STRIP, add};

/// Keeps the rows of scores out of each other's cache sets. Its last place holds what the row is scaled by.
const PADDING: usize = 16;

/// Those of 64 tokens. They are boxed because, with an `Arc`'s counts beside them, the allocator would add a quarter.
#[derive(Clone)]
pub struct Page(Box<Contents>);

#[derive(Clone)]
#[repr(align(64))]
struct Contents {
    /// By channel, and divided by the root of their width.
    keys: [Group; STRIP],
    /// By token.
    values: [Group; STRIP],
}

impl Default for Page {
    fn default() -> Self {
        Self(Box::new(Contents { keys: [[0.0; STRIP]; STRIP], values: [[0.0; STRIP]; STRIP] }))
    }
}

impl Page {
    pub const TOKENS: usize = STRIP;

    pub fn set(&mut self, slot: usize, key: &Group, value: &Group) {
        for (channel, key) in self.0.keys.iter_mut().zip(key) {
            channel[slot] = key / STRIP.isqrt() as f32;
        }
        self.0.values[slot] = *value;
    }

    /// The working room that `attend` needs for each query.
    pub fn room(tokens: usize) -> usize {
        tokens.next_multiple_of(Self::TOKENS) + PADDING
    }

    /// Attention of each query to the first `tokens` tokens of `pages`.
    /// `mask` is empty, or has a number to add to each query's score for each token.
    pub fn attend<'a>(
        queries: impl Iterator<Item = &'a Group> + Clone,
        (pages, tokens): (impl Iterator<Item = &'a Self> + Clone, usize),
        mask: &[f32],
        scores: &mut [f32],
        mixed: &mut [Group],
    ) {
        let (room, pages) = (Self::room(tokens), (0..tokens).step_by(Self::TOKENS).zip(pages));
        let scores = &mut scores[..room * mixed.len()];
        for (first, page) in pages.clone() {
            let sums =
                scores.chunks_exact_mut(room).map(|row| &mut row[first..].as_chunks_mut().0[0]);
            tile::multiply(
                queries.clone().map(|query| &query[..]).zip(sums),
                &page.0.keys,
                Accumulate::Replace,
            );
        }
        let mut masks = mask.chunks_exact(tokens);
        for row in scores.chunks_exact_mut(room) {
            masks.next().into_iter().for_each(|mask| add(row, mask));
            // A part of a vector takes longer than a whole one.
            let whole = tokens.next_multiple_of(LANES);
            row[tokens..whole].fill(f32::NEG_INFINITY);
            row[room - 1] = exponentiate(&mut row[..whole]).recip();
        }
        for (first, page) in pages {
            let shares = scores.chunks_exact(room).map(|row| &row[first..]);
            let values = &page.0.values[..Self::TOKENS.min(tokens - first)];
            let sums = if first == 0 { Accumulate::Replace } else { Accumulate::AddTo };
            tile::multiply(shares.zip(mixed.iter_mut()), values, sums);
        }
        for (mixed, row) in mixed.iter_mut().zip(scores.chunks_exact(room)) {
            *mixed = mixed.map(|value| value * row[room - 1]);
        }
    }
}
