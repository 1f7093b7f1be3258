//! AVX2: 16 registers of 8 words.

use std::arch::x86_64::*;

use super::blocking::{self, Gemm, Lanes};

/// Pairs of products are summed in 16 bits, which 7-bit weights cannot overflow.
pub const LARGEST_WEIGHT: i8 = 63;

#[target_feature(enable = "avx2,fma")]
pub unsafe fn floats(gemm: Gemm) {
    unsafe { blocking::run::<__m256i, true, 6, 2>(gemm) }
}

/// Fewer rows, since each product needs two more registers.
#[target_feature(enable = "avx2")]
pub unsafe fn bytes(gemm: Gemm) {
    unsafe { blocking::run::<__m256i, false, 4, 2>(gemm) }
}

impl Lanes for __m256i {
    #[inline(always)]
    unsafe fn splat(word: u32) -> Self {
        unsafe { _mm256_set1_epi32(word as i32) }
    }

    #[inline(always)]
    unsafe fn add_floats(self, input: Self, weights: Self) -> Self {
        unsafe {
            let (input, weights) = (_mm256_castsi256_ps(input), _mm256_castsi256_ps(weights));
            _mm256_castps_si256(_mm256_fmadd_ps(input, weights, _mm256_castsi256_ps(self)))
        }
    }

    #[inline(always)]
    unsafe fn add_bytes(self, input: Self, weights: Self) -> Self {
        unsafe {
            let pairs = _mm256_maddubs_epi16(input, weights);
            _mm256_add_epi32(self, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)))
        }
    }

    #[inline(always)]
    unsafe fn prefetch(address: *const u32) {
        unsafe { _mm_prefetch::<_MM_HINT_T1>(address.cast()) }
    }
}
