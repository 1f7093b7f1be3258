//! AVX2: 16 registers of 8 words.

use std::arch::x86_64::*;

use super::blocking::{self, Gemm, Lanes};

/// Four products at a time are summed in 16 bits. No input is over 255, so that cannot overflow
/// while the four weights' positive ones add up to at most this, and so do their negative ones.
const LARGEST_SUM: f32 = 128.0;

/// The size of a step with which these weights, once rounded, keep within `LARGEST_SUM`.
pub fn weight_step(weights: &[f32]) -> f32 {
    let mut largest = 0.0f32;
    for words in weights.chunks(8) {
        for half in [0, 2] {
            let four = [0, 1, 4, 5].map(|at| words.get(half + at).copied().unwrap_or_default());
            let (sum, size): (f32, f32) = (four.iter().sum(), four.map(f32::abs).iter().sum());
            largest = largest.max((size + sum.abs()) / 2.0);
        }
    }
    // Rounding adds up to a half to each of the four.
    largest / (LARGEST_SUM - 2.0)
}

#[target_feature(enable = "avx2,fma")]
pub unsafe fn floats(gemm: Gemm) {
    unsafe { blocking::run::<__m256i, true, 6, 2>(gemm) }
}

/// Fewer rows, since each product needs more registers.
#[target_feature(enable = "avx2")]
pub unsafe fn bytes(gemm: Gemm) {
    unsafe { blocking::run::<__m256i, false, 3, 2>(gemm) }
}

impl Lanes for __m256i {
    const TAKES_TWO_LINES: bool = true;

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
    unsafe fn add_bytes_of_two(self, inputs: [Self; 2], weights: [Self; 2]) -> Self {
        unsafe {
            let fours = _mm256_add_epi16(
                _mm256_maddubs_epi16(inputs[0], weights[0]),
                _mm256_maddubs_epi16(inputs[1], weights[1]),
            );
            _mm256_add_epi32(self, _mm256_madd_epi16(fours, _mm256_set1_epi16(1)))
        }
    }

    #[inline(always)]
    unsafe fn prefetch(address: *const u32) {
        unsafe { _mm_prefetch::<_MM_HINT_T1>(address.cast()) }
    }
}
