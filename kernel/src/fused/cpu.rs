//! What each of `kernels.cu` computes, in candle's operations.

use candle_core::{DType, Result, Tensor};
use candle_nn::ops::softmax_last_dim;
use candle_nn::rotary_emb::rope;

use super::{Attention, Modulation};
use crate::{Arithmetic, RowOp, STRIP, rms_norm};

pub fn add_and_normalise(
    states: &Tensor,
    change: Option<&Tensor>,
    gain: &Tensor,
    film: Option<&Modulation>,
) -> Result<(Tensor, Tensor)> {
    let sums = change.map_or(Ok(states.clone()), |change| states + change.to_dtype(DType::F32))?;
    let mut normalised = rms_norm(&sums, gain, Arithmetic::F32)?;
    if let Some(Modulation { scales, shifts, tasks }) = film {
        let scaled = (normalised * (scales.index_select(tasks, 0)? + 1.0))?;
        normalised = (scaled + shifts.index_select(tasks, 0))?;
    }
    Ok((sums, normalised.to_dtype(DType::F16)?))
}

pub fn swiglu(both: &Tensor) -> Result<Tensor> {
    RowOp::SwiGlu.of(&both.to_dtype(DType::F32)?, Arithmetic::F32)?.to_dtype(DType::F16)
}

pub fn remember(attention: &Attention, qkv: &Tensor, memory: &Tensor) -> Result<()> {
    let Attention { heads, kv_heads, .. } = *attention;
    let keys = rotated(attention, &by_head(qkv, heads, kv_heads)?)?;
    let both = Tensor::cat(&[keys, by_head(qkv, heads + kv_heads, kv_heads)?], 0)?;
    memory.slice_set(&by_row(&both)?, 0, 0)
}

pub fn attend(attention: &Attention, qkv: &Tensor, memory: &Tensor) -> Result<Tensor> {
    let Attention { heads, kv_heads, ref mask, .. } = *attention;
    let (rows, tokens) = mask.dims2()?;
    let queries = (rotated(attention, &by_head(qkv, 0, heads)?)? / (STRIP as f64).sqrt())?;
    let (keys, values) = (by_head(memory, 0, kv_heads)?, by_head(memory, kv_heads, kv_heads)?);
    let scores = queries.reshape((kv_heads, (), STRIP))?.matmul(&keys.t()?)?;
    let weights = softmax_last_dim(&scores.reshape((heads, rows, tokens))?.broadcast_add(mask)?)?;
    by_row(
        &weights.reshape((kv_heads, (), tokens))?.matmul(&values)?.reshape((heads, rows, STRIP))?,
    )
}

/// `count` heads from the one numbered `first`: (count, rows, 64) in f32.
fn by_head(x: &Tensor, first: usize, count: usize) -> Result<Tensor> {
    let heads = x.reshape((x.dim(0)?, (), STRIP))?.narrow(1, first, count)?;
    heads.transpose(0, 1)?.to_dtype(DType::F32)?.contiguous()
}

fn by_row(heads: &Tensor) -> Result<Tensor> {
    heads.transpose(0, 1)?.flatten_from(1)?.to_dtype(DType::F16)?.contiguous()
}

fn rotated(attention: &Attention, heads: &Tensor) -> Result<Tensor> {
    let rate = |at| (attention.rope_base as f32).powf(-2.0 * at as f32 / STRIP as f32);
    let rates = Tensor::from_iter((0..STRIP / 2).map(rate), heads.device())?;
    let angles = attention.positions.to_dtype(DType::F32)?.unsqueeze(1)?.broadcast_mul(&rates)?;
    rope(&heads.unsqueeze(0)?, &angles.cos()?, &angles.sin()?)?.squeeze(0)
}
