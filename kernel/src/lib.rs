//! Tuned operations, each beside its plain reference. `fused` has those of a GPU, and the rest are for the CPU.

pub mod allocator;
mod arithmetic;
mod attention;
mod attention_int8;
mod conv;
mod conv_int8;
mod conv_op;
mod conv_packed;
mod frozen;
pub mod fused;
mod gpu;
mod int8;
mod linear;
mod mapped;
mod mlp;
mod packed;
mod page;
mod pool;
mod quantise;
mod random;
mod reduce;
mod rows;
mod source;
#[doc(hidden)]
pub mod testing;
pub mod threads;
mod tile;

use candle_core::{CpuStorage, Layout, Result, Storage, Tensor, bail};
use rayon::prelude::*;
use rten_simd::SimdOp;

pub use arithmetic::Arithmetic;
pub use attention::{KeyValues, self_attention};
pub use attention_int8::self_attention_int8;
pub use conv::Conv;
pub use gpu::open_gpu;
pub use int8::{Int8Matrix, Int8Rows, gather};
pub use linear::Linear;
pub use mapped::map_safetensors;
pub use mlp::{FusedMlp, Gelu, Norm};
pub use packed::{Encoding, Encodings, Packed};
pub use page::Page;
pub use pool::{Pool, max_pool};
pub use random::Random;
pub use reduce::{at_least, log_softmax, near_the_largest};
pub use rows::{RowOp, inverse_root_mean_square, rms_norm, swiglu};
pub use source::{GRADIENT_SCALE, Table, WeightSource};
pub use tile::{Isa, STRIP};

/// The unit of the tuned path: a strip's outputs, a rotation's channels, and an attention head.
pub type Group = [f32; STRIP];

fn values<'a>(storage: &'a CpuStorage, layout: &Layout) -> Result<&'a [f32]> {
    let Some((start, end)) = layout.contiguous_offsets() else {
        bail!("a kernel was given {layout:?}, which is not contiguous")
    };
    Ok(&storage.as_slice::<f32>()?[start..end])
}

/// Lends the numbers of a contiguous tensor on the CPU.
pub fn with_values<R>(x: &Tensor, work: impl FnOnce(&[f32]) -> Result<R>) -> Result<R> {
    let (storage, layout) = x.storage_and_layout();
    let Storage::Cpu(storage) = &*storage else { bail!("a kernel was given a GPU's tensor") };
    work(values(storage, layout)?)
}

/// `len` numbers, of which `write` fills each numbered block of `block`, on any thread.
/// Each is zeroed just before, which a single thread would take long to do for all.
#[allow(unsafe_code)]
fn in_blocks(len: usize, block: usize, write: impl Fn(usize, &mut [f32]) + Sync) -> Vec<f32> {
    let mut all = Vec::with_capacity(len);
    all.spare_capacity_mut()[..len].par_chunks_mut(block).enumerate().for_each(|(index, part)| {
        part.fill(std::mem::MaybeUninit::new(0.0));
        // SAFETY: it has just been filled.
        write(index, unsafe { part.assume_init_mut() });
    });
    // SAFETY: the blocks cover it.
    unsafe { all.set_len(len) };
    all
}

/// The size, up to `most`, of blocks that share `rows` evenly among the threads.
fn even_block(rows: usize, most: usize) -> usize {
    rows.div_ceil(rows.div_ceil(most).max(1).next_multiple_of(threads::count())).max(1)
}

/// Runs `work`, which must be `#[inline(always)]`, compiled for this processor's widest vectors.
#[inline(always)]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    struct Work<F>(F);

    impl<R, F: FnOnce() -> R> SimdOp for Work<F> {
        type Output = R;

        #[inline(always)]
        fn eval<I: rten_simd::Isa>(self, _: I) -> R {
            self.0()
        }
    }
    Work(work).dispatch()
}

/// As far as the shorter goes.
pub fn add(sums: &mut [f32], more: &[f32]) {
    vectorised(
        #[inline(always)]
        || sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more),
    );
}
