//! Self-attention with both of its products in 8 bits, for a picture's hundreds of patches.
//!
//! A head's keys are rounded as the weights of one layer, and its values as those of another. Each has its mean taken
//! out first, which would otherwise use up the range. That of the keys changes no softmax. That of the values is added
//! back, so a token whose share rounds to nothing counts as an average one.

use std::hint::black_box;

use candle_core::{CpuStorage, CustomOp1, Layout, Result, Shape, Tensor};

use super::reduce::exponentiate;
use super::{
    Arithmetic, Group, Int8Matrix, Int8Rows, STRIP, gather, in_blocks, self_attention, values,
    vectorised,
};

/// Queries whose scores are held at once, so that they stay in the cache.
const QUERIES: usize = 48;

struct Heads(usize);

/// As `self_attention`, which it is on any path but the tuned one.
pub fn self_attention_int8(qkv: &Tensor, heads: usize, arithmetic: Arithmetic) -> Result<Tensor> {
    match arithmetic.is_tuned() && qkv.dim(0)? == 1 {
        true => qkv.contiguous()?.apply_op1_no_bwd(&Heads(heads)),
        false => self_attention(qkv, heads, arithmetic),
    }
}

impl CustomOp1 for Heads {
    fn name(&self) -> &'static str {
        "int8-attention"
    }

    fn cpu_fwd(&self, storage: &CpuStorage, layout: &Layout) -> Result<(CpuStorage, Shape)> {
        let (heads, tokens) = (self.0, layout.dim(1)?);
        let all: &[Group] = values(storage, layout)?.as_chunks().0;
        let by_head = in_blocks(heads * tokens * STRIP, tokens * STRIP, |head, mixed| {
            let part = |first| all[first + head..].iter().step_by(3 * heads).copied().collect();
            attend([0, heads, 2 * heads].map(part), mixed.as_chunks_mut().0);
        });
        let mixed = in_blocks(by_head.len(), heads * STRIP, |token, row| {
            gather(by_head.as_chunks().0, (token, tokens), row.as_chunks_mut().0);
        });
        Ok((CpuStorage::F32(mixed), (1, tokens, heads * STRIP).into()))
    }
}

/// One head, on this thread.
fn attend([mut queries, mut keys, mut values]: [Vec<Group>; 3], mixed: &mut [Group]) {
    let (tokens, room) = (keys.len(), keys.len().next_multiple_of(STRIP));
    centre(&mut keys);
    let mean = centre(&mut values);
    let matrix =
        |weight: &[f32], inputs| Int8Matrix::new([Int8Matrix::part(weight, inputs)], inputs);
    let keys = matrix(keys.as_flattened(), STRIP);
    let values = matrix(&transposed(&values, room), room);
    let (mut steps, mut scores) = (Int8Rows::default(), vec![0.0; QUERIES * room]);
    for (queries, mixed) in queries.chunks_mut(QUERIES).zip(mixed.chunks_mut(QUERIES)) {
        let scores = &mut scores[..queries.len() * room];
        steps.round(queries.as_flattened_mut(), STRIP);
        steps.scale(std::iter::repeat((STRIP as f32).sqrt().recip()));
        keys.multiply(&steps, &[], scores);
        let mut sums = [0.0; QUERIES];
        for (row, sum) in scores.chunks_exact_mut(room).zip(&mut sums) {
            *sum = exponentiate(&mut row[..tokens]);
        }
        steps.round(scores, room);
        steps.scale(sums.into_iter().map(f32::recip));
        values.multiply(&steps, &mean, mixed.as_flattened_mut());
    }
}

/// Takes their mean from the rows, and returns it. `black_box` keeps the compiler from working across rows.
fn centre(rows: &mut [Group]) -> Group {
    vectorised(
        #[inline(always)]
        || {
            let (mut mean, share) = ([0.0; STRIP], (rows.len() as f32).recip());
            for row in rows.iter().map(black_box) {
                (0..STRIP).for_each(|at| mean[at] += row[at] * share);
            }
            for row in rows.iter_mut().map(black_box) {
                (0..STRIP).for_each(|at| row[at] -= mean[at]);
            }
            mean
        },
    )
}

/// (64, `room`), with zeros after the last of `rows`.
fn transposed(rows: &[Group], room: usize) -> Vec<f32> {
    let mut channels = vec![0.0; STRIP * room];
    for (first, rows) in (0..).step_by(STRIP).zip(rows.chunks(STRIP)) {
        for (at, channel) in channels.chunks_exact_mut(room).enumerate() {
            channel[first..].iter_mut().zip(rows).for_each(|(place, row)| *place = row[at]);
        }
    }
    channels
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{noise, relative_error};

    #[test]
    fn it_matches_plain_attention_whatever_offset_the_keys_and_values_share() -> Result<()> {
        for (tokens, heads) in [(1, 1), (97, 2), (576, 3)] {
            let width = heads * STRIP;
            let qkv = (noise(1, &[1, tokens, 3 * width]) * 2.0)?;
            let plain = self_attention(&qkv, heads, Arithmetic::F32)?;
            let offset = (noise(2, &[2 * width]) * 50.0)?.pad_with_zeros(0, width, 0)?;
            let rounded =
                self_attention_int8(&qkv.broadcast_add(&offset)?, heads, Arithmetic::Tuned)?
                    .broadcast_sub(&offset.narrow(0, 2 * width, width)?)?;
            let error = relative_error(&rounded, &plain);
            assert!(error < 0.04, "{tokens} tokens: {error}");
        }
        Ok(())
    }
}
