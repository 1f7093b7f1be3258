//! Attention of every token to every token, for inference.

use candle_core::{CpuStorage, CustomOp1, Error, Layout, Result, Shape, Tensor};
use rayon::prelude::*;
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_simd::SimdOp;
use rten_tensor::NdTensorView;
use rten_vecmath::Softmax;

use super::{is_tuned_for, values};

/// Queries whose scores are held at once, so that they stay in the cache.
const QUERIES: usize = 96;

/// Queries, keys and values side by side (tokens, 3 * width) to (tokens, width).
pub fn self_attention(qkv: &Tensor, heads: usize) -> Result<Tensor> {
    let qkv = qkv.reshape((qkv.dim(0)?, 3 * heads, ()))?.transpose(0, 1)?.contiguous()?;
    let mixed = if is_tuned_for(&qkv) { qkv.apply_op1_no_bwd(&Fused)? } else { plain(&qkv)? };
    mixed.transpose(0, 1)?.flatten_from(1)
}

/// (3 * heads, tokens, head width) to (heads, tokens, head width).
fn plain(qkv: &Tensor) -> Result<Tensor> {
    let parts = qkv.chunk(3, 0)?;
    let scores = (parts[0].matmul(&parts[1].t()?)? / (qkv.dim(2)? as f64).sqrt())?;
    candle_nn::ops::softmax_last_dim(&scores)?.matmul(&parts[2])
}

struct Fused;

impl CustomOp1 for Fused {
    fn name(&self) -> &'static str {
        "self-attention"
    }

    fn cpu_fwd(&self, storage: &CpuStorage, layout: &Layout) -> Result<(CpuStorage, Shape)> {
        let (parts, tokens, width) = layout.shape().dims3()?;
        let (qkv, heads, size) = (values(storage, layout)?, parts / 3, tokens * width);
        let mut mixed = vec![0.0; heads * size];
        mixed.par_chunks_mut(size).enumerate().try_for_each(|(head, mixed)| {
            let [queries, keys, values] =
                [0, 1, 2].map(|part| &qkv[(part * heads + head) * size..][..size]);
            let gemm = GemmExecutor::<f32>::new();
            let keys = gemm.prepack_b(NdTensorView::from_data([tokens, width], keys).transposed());
            let values = gemm.prepack_b(NdTensorView::from_data([tokens, width], values));
            let mut scores = vec![0.0; QUERIES * tokens];
            let block = QUERIES * width;
            queries.chunks(block).zip(mixed.chunks_mut(block)).try_for_each(|(queries, mixed)| {
                let rows = queries.len() / width;
                let scores = &mut scores[..rows * tokens];
                let queries = GemmInputA::Unpacked(NdTensorView::from_data([rows, width], queries));
                let scaled = GemmOptions { alpha: (width as f32).powf(-0.5), ..Default::default() };
                gemm.gemm(scores, queries, GemmInputB::Packed(&keys), scaled)
                    .map_err(Error::msg)?;
                for row in scores.chunks_exact_mut(tokens) {
                    Softmax::new_mut(row).dispatch();
                }
                let shares =
                    GemmInputA::Unpacked(NdTensorView::from_data([rows, tokens], &*scores));
                gemm.gemm(mixed, shares, GemmInputB::Packed(&values), GemmOptions::default())
                    .map_err(Error::msg)
            })
        })?;
        Ok((CpuStorage::F32(mixed), (heads, tokens, width).into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{largest_difference, noise};

    #[test]
    fn fused_matches_plain() -> Result<()> {
        for shape in [[3, 1, 8], [6, 97, 64], [9, 300, 20]] {
            let qkv = (noise(1, &shape) * 2.0)?;
            assert!(largest_difference(&qkv.apply_op1_no_bwd(&Fused)?, &plain(&qkv)?) < 1e-4);
        }
        Ok(())
    }
}
