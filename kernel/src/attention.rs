//! Attention, for inference.

use candle_core::{CpuStorage, CustomOp1, DType, Layout, Result, Shape, Tensor};
use rayon::prelude::*;

use super::{Arithmetic, Group, Page, STRIP, even_block, in_blocks, values, with_values};

/// Queries whose scores are held at once, so that they stay in the cache.
const QUERIES: usize = 72;

/// Keys and values, ready for any number of queries. Each head is 64 wide.
pub enum KeyValues {
    Paged(Paged),
    /// Each is (batch, heads, tokens, 64).
    Plain {
        keys: Tensor,
        values: Tensor,
    },
}

pub struct Paged {
    /// By head.
    pages: Vec<Page>,
    heads: usize,
    tokens: usize,
}

/// Queries, keys and values side by side (batch, tokens, 3 * width) to (batch, tokens, width).
pub fn self_attention(qkv: &Tensor, heads: usize, arithmetic: Arithmetic) -> Result<Tensor> {
    KeyValues::new(qkv, heads, arithmetic)?.attend(qkv, None)
}

impl KeyValues {
    /// Each row of (batch, tokens, _) ends in its keys and then its values.
    pub fn new(rows: &Tensor, heads: usize, arithmetic: Arithmetic) -> Result<Self> {
        let (batch, tokens, width) = rows.dims3()?;
        let first = width / STRIP - 2 * heads;
        if !arithmetic.is_tuned() || batch > 1 {
            let part = |first| by_head(rows, first, heads, arithmetic.dtype());
            return Ok(Self::Plain { keys: part(first)?, values: part(first + heads)? });
        }
        let count = tokens.div_ceil(Page::TOKENS);
        let pages = with_values(&rows.contiguous()?, |rows| {
            let page = |index: usize| {
                let (head, mut page) = (first + index / count, Page::default());
                let rows = rows
                    .as_chunks()
                    .0
                    .chunks_exact(width / STRIP)
                    .skip(index % count * Page::TOKENS);
                for (slot, row) in rows.take(Page::TOKENS).enumerate() {
                    page.set(slot, &row[head], &row[heads + head]);
                }
                page
            };
            Ok((0..heads * count).into_par_iter().map(page).collect())
        })?;
        Ok(Self::Paged(Paged { pages, heads, tokens }))
    }

    /// Each row of (batch, queries, _) starts with its queries. Returns (batch, queries, heads * 64).
    /// `mask` is added to the scores: (queries, tokens).
    pub fn attend(&self, rows: &Tensor, mask: Option<&Tensor>) -> Result<Tensor> {
        match self {
            Self::Paged(paged) => {
                let mask = mask.map_or(Ok(Vec::new()), |mask| mask.flatten_all()?.to_vec1())?;
                rows.contiguous()?.apply_op1_no_bwd(&Fused { paged, mask })
            }
            Self::Plain { keys, values } => {
                let queries =
                    (by_head(rows, 0, keys.dim(1)?, keys.dtype())? / (STRIP as f64).sqrt())?;
                // In f16, the sum of a thousand shares would be far out.
                let scores = queries.matmul(&keys.t()?)?.to_dtype(DType::F32)?;
                let scores = mask.map_or(Ok(scores.clone()), |mask| scores.broadcast_add(mask))?;
                let shares = candle_nn::ops::softmax_last_dim(&scores)?.to_dtype(keys.dtype())?;
                shares.matmul(values)?.transpose(1, 2)?.flatten_from(2)?.to_dtype(DType::F32)
            }
        }
    }
}

fn by_head(rows: &Tensor, first: usize, heads: usize, dtype: DType) -> Result<Tensor> {
    let rows = rows.reshape((rows.dim(0)?, rows.dim(1)?, (), STRIP))?;
    rows.narrow(2, first, heads)?.transpose(1, 2)?.contiguous()?.to_dtype(dtype)
}

struct Fused<'a> {
    paged: &'a Paged,
    /// Empty if there is none.
    mask: Vec<f32>,
}

impl CustomOp1 for Fused<'_> {
    fn name(&self) -> &'static str {
        "attention"
    }

    fn cpu_fwd(&self, storage: &CpuStorage, layout: &Layout) -> Result<(CpuStorage, Shape)> {
        let Paged { ref pages, heads, tokens } = *self.paged;
        let ((_, count, given), width) = (layout.shape().dims3()?, heads * STRIP);
        let all: &[Group] = values(storage, layout)?.as_chunks().0;
        let size = even_block(count, QUERIES);
        let mixed = in_blocks(count * width, size * width, |block, result| {
            let rows = all.chunks_exact(given / STRIP).skip(block * size).take(size);
            let mask = self.mask.get(block * size * tokens..).unwrap_or_default();
            let mut scores = vec![0.0; rows.len() * Page::room(tokens)];
            let mut mixed = vec![[0.0; STRIP]; rows.len()];
            for (head, pages) in pages.chunks_exact(pages.len() / heads).enumerate() {
                let queries = rows.clone().map(|row| &row[head]);
                Page::attend(queries, (pages.iter(), tokens), mask, &mut scores, &mut mixed);
                for (row, mixed) in result.chunks_exact_mut(width).zip(&mixed) {
                    row[head * STRIP..][..STRIP].copy_from_slice(mixed);
                }
            }
        });
        Ok((CpuStorage::F32(mixed), (1, count, width).into()))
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
            let (queries, mask) = (noise(2, &[1, 70, heads * STRIP]), noise(3, &[70, tokens]));
            let [fused, plain] = [Arithmetic::Tuned, Arithmetic::F32].map(|arithmetic| {
                let memory = KeyValues::new(&qkv, heads, arithmetic)?;
                assert_eq!(matches!(memory, KeyValues::Paged(_)), arithmetic.is_tuned());
                Tensor::cat(&[memory.attend(&qkv, None)?, memory.attend(&queries, Some(&mask))?], 1)
            });
            assert!(largest_difference(&fused?, &plain?) < 1e-4);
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
