//! NEON: 32 registers of 4 words. A Cortex-A72 lacks the dot product that later cores have.

use std::arch::aarch64::*;
use std::arch::asm;

use super::blocking::{self, Gemm, Lanes};

#[derive(Clone, Copy)]
#[repr(transparent)]
struct Neon<const HAS_DOTPROD: bool>(int32x4_t);

pub unsafe fn floats(gemm: Gemm) {
    unsafe { blocking::run::<Neon<false>, true, 6, 4>(gemm) }
}

/// Fewer rows, since each product needs more registers.
pub unsafe fn bytes(gemm: Gemm) {
    unsafe { blocking::run::<Neon<false>, false, 4, 4>(gemm) }
}

#[target_feature(enable = "dotprod")]
pub unsafe fn bytes_by_dotprod(gemm: Gemm) {
    unsafe { blocking::run::<Neon<true>, false, 5, 4>(gemm) }
}

/// Stable Rust has no intrinsic for it.
#[inline]
#[target_feature(enable = "dotprod")]
unsafe fn add_dot(mut sums: int32x4_t, input: int32x4_t, weights: int32x4_t) -> int32x4_t {
    unsafe {
        asm!(
            "sdot {0:v}.4s, {1:v}.16b, {2:v}.16b",
            inout(vreg) sums, in(vreg) input, in(vreg) weights,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    sums
}

impl<const HAS_DOTPROD: bool> Lanes for Neon<HAS_DOTPROD> {
    #[inline(always)]
    unsafe fn splat(word: u32) -> Self {
        unsafe { Self(vdupq_n_s32(word as i32)) }
    }

    #[inline(always)]
    unsafe fn add_floats(self, input: Self, weights: Self) -> Self {
        unsafe {
            let [sums, input, weights] = [self, input, weights].map(|v| vreinterpretq_f32_s32(v.0));
            Self(vreinterpretq_s32_f32(vfmaq_f32(sums, input, weights)))
        }
    }

    #[inline(always)]
    unsafe fn add_bytes(self, input: Self, weights: Self) -> Self {
        unsafe {
            if HAS_DOTPROD {
                return Self(add_dot(self.0, input.0, weights.0));
            }
            // Neither side is ever -128, so two products fit in 16 bits.
            let (input, weights) = (vreinterpretq_s8_s32(input.0), vreinterpretq_s8_s32(weights.0));
            let low = vmull_s8(vget_low_s8(input), vget_low_s8(weights));
            Self(vpadalq_s16(self.0, vpaddq_s16(low, vmull_high_s8(input, weights))))
        }
    }

    #[inline(always)]
    unsafe fn prefetch(address: *const u32) {
        unsafe {
            asm!("prfm pldl2keep, [{0}]", in(reg) address, options(nostack, readonly, preserves_flags))
        }
    }
}
