//! AVX-512: 32 registers of 16 words. Only the bytes need VNNI.

use std::arch::x86_64::*;

use super::blocking::{self, Gemm, Lanes};

#[target_feature(enable = "avx512f")]
pub unsafe fn floats(gemm: Gemm) {
    unsafe { blocking::run::<__m512i, true, 6, 4>(gemm) }
}

#[target_feature(enable = "avx512f,avx512vnni")]
pub unsafe fn bytes(gemm: Gemm) {
    unsafe { blocking::run::<__m512i, false, 6, 4>(gemm) }
}

impl Lanes for __m512i {
    #[inline(always)]
    unsafe fn splat(word: u32) -> Self {
        unsafe { _mm512_set1_epi32(word as i32) }
    }

    #[inline(always)]
    unsafe fn add_floats(self, input: Self, weights: Self) -> Self {
        unsafe {
            let (input, weights) = (_mm512_castsi512_ps(input), _mm512_castsi512_ps(weights));
            _mm512_castps_si512(_mm512_fmadd_ps(input, weights, _mm512_castsi512_ps(self)))
        }
    }

    #[inline(always)]
    unsafe fn add_bytes(self, input: Self, weights: Self) -> Self {
        unsafe { _mm512_dpbusd_epi32(self, input, weights) }
    }

    #[inline(always)]
    unsafe fn prefetch(address: *const u32) {
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
    }
}
