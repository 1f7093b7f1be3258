//! Attention of every token to every token, for inference.

use candle_core::{CpuStorage, CustomOp1, DType, Layout, Result, Shape, Tensor};
use rayon::prelude::*;

use super::{Arithmetic, Group, Page, STRIP, in_blocks, is_tuned_for, values};

/// Queries whose scores are held at once, so that they stay in the cache.
const QUERIES: usize = 64;

/// Queries, keys and values side by side (batch, tokens, 3 * width) to (batch, tokens, width).
pub fn self_attention(qkv: &Tensor, heads: usize, arithmetic: Arithmetic) -> Result<Tensor> {
    let (batch, _, widths) = qkv.dims3()?;
    if arithmetic.is_tuned() && is_tuned_for(qkv) && batch == 1 && widths == 3 * heads * STRIP {
        return qkv.contiguous()?.apply_op1_no_bwd(&Fused);
    }
    let (batch, tokens) = (qkv.dim(0)?, qkv.dim(1)?);
    let qkv = qkv.to_dtype(arithmetic.dtype())?.reshape((batch, tokens, 3, heads, ()))?;
    let part = |index| qkv.get_on_dim(2, index)?.transpose(1, 2)?.contiguous();
    let queries = (part(0)? / (qkv.dim(4)? as f64).sqrt())?;
    let shares = candle_nn::ops::softmax_last_dim(&queries.matmul(&part(1)?.t()?)?)?;
    shares.matmul(&part(2)?)?.transpose(1, 2)?.flatten_from(2)?.to_dtype(DType::F32)
}

struct Fused;

impl CustomOp1 for Fused {
    fn name(&self) -> &'static str {
        "self-attention"
    }

    fn cpu_fwd(&self, storage: &CpuStorage, layout: &Layout) -> Result<(CpuStorage, Shape)> {
        let (_, tokens, widths) = layout.shape().dims3()?;
        let qkv: &[Group] = values(storage, layout)?.as_chunks().0;
        let (width, heads) = (widths / 3, widths / 3 / STRIP);
        let count = tokens.div_ceil(Page::TOKENS);
        let page = |index: usize| {
            let (head, mut page) = (index / count, Page::EMPTY);
            let rows = qkv.chunks_exact(3 * heads).skip(index % count * Page::TOKENS);
            for (slot, row) in rows.take(Page::TOKENS).enumerate() {
                page.set(slot, &row[heads + head], &row[2 * heads + head]);
            }
            page
        };
        let pages: Vec<Page> = (0..heads * count).into_par_iter().map(page).collect();
        let mixed = in_blocks(tokens * width, QUERIES * width, |block, result| {
            let rows = qkv.chunks_exact(3 * heads).skip(block * QUERIES).take(QUERIES);
            let mut scores = vec![0.0; rows.len() * Page::room(tokens)];
            let mut mixed = vec![[0.0; STRIP]; rows.len()];
            for (head, pages) in pages.chunks_exact(count).enumerate() {
                let queries = rows.clone().map(|row| &row[head]);
                Page::attend(queries, (pages.iter(), tokens), &[], &mut scores, &mut mixed);
                for (row, mixed) in result.chunks_exact_mut(width).zip(&mixed) {
                    row[head * STRIP..][..STRIP].copy_from_slice(mixed);
                }
            }
        });
        Ok((CpuStorage::F32(mixed), (1, tokens, width).into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{largest_difference, noise};

    #[test]
    fn fused_matches_plain() -> Result<()> {
        for (tokens, heads) in [(1, 1), (97, 2), (320, 3)] {
            let qkv = (noise(1, &[1, tokens, 3 * heads * STRIP]) * 2.0)?;
            let plain = self_attention(&qkv, heads, Arithmetic::F32)?;
            assert!(largest_difference(&qkv.apply_op1_no_bwd(&Fused)?, &plain) < 1e-4);
        }
        Ok(())
    }

    #[test]
    fn the_pictures_of_a_batch_do_not_see_each_other() -> Result<()> {
        let qkv = noise(1, &[2, 9, 6 * STRIP]);
        let both = self_attention(&qkv, 2, Arithmetic::F16)?;
        let second = self_attention(&qkv.narrow(0, 1, 1)?, 2, Arithmetic::Tuned)?;
        assert!(largest_difference(&both.narrow(0, 1, 1)?, &second) < 5e-3);
        Ok(())
    }
}
