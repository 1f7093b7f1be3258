//! Tuned CPU operations, each beside the plain reference that other devices use.

mod attention;
mod conv;
mod int8;
mod linear;
mod mapped;
mod rows;
mod threads;

use candle_core::{CpuStorage, DType, Layout, Result, Tensor, bail};
use rten_simd::{Isa, SimdOp};

pub use attention::self_attention;
pub use conv::Conv;
pub use linear::{Arithmetic, Linear};
pub use mapped::map_safetensors;
pub use rows::RowOp;
pub use threads::use_one_pool;

fn is_tuned_for(x: &Tensor) -> bool {
    x.device().is_cpu() && x.dtype() == DType::F32
}

fn values<'a>(storage: &'a CpuStorage, layout: &Layout) -> Result<&'a [f32]> {
    let Some((start, end)) = layout.contiguous_offsets() else {
        bail!("a kernel was given {layout:?}, which is not contiguous")
    };
    Ok(&storage.as_slice::<f32>()?[start..end])
}

/// Runs `work`, which must be `#[inline(always)]`, compiled for this processor's widest vectors.
#[inline(always)]
fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    struct Work<F>(F);

    impl<R, F: FnOnce() -> R> SimdOp for Work<F> {
        type Output = R;

        #[inline(always)]
        fn eval<I: Isa>(self, _: I) -> R {
            self.0()
        }
    }
    Work(work).dispatch()
}
