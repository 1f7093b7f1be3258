//! Plain arithmetic, for any processor.

use super::Int8;
use super::blocking::{self, Gemm, Lanes};

pub unsafe fn floats(gemm: Gemm) {
    unsafe { blocking::run::<[u32; 4], true, 4, 2>(gemm) }
}

pub unsafe fn bytes(gemm: Gemm) {
    unsafe { blocking::run::<[u32; 4], false, 2, 2>(gemm) }
}

impl Lanes for [u32; 4] {
    #[inline(always)]
    unsafe fn splat(word: u32) -> Self {
        [word; 4]
    }

    #[inline(always)]
    unsafe fn add_floats(self, input: Self, weights: Self) -> Self {
        let [sums, input, weights]: [[f32; 4]; 3] = bytemuck::cast([self, input, weights]);
        std::array::from_fn(|at| (sums[at] + input[at] * weights[at]).to_bits())
    }

    #[inline(always)]
    unsafe fn add_bytes(self, input: Self, weights: Self) -> Self {
        let (input, weights): ([Int8; 4], [[i8; 4]; 4]) =
            (bytemuck::cast(input[0]), bytemuck::cast(weights));
        std::array::from_fn(|at| {
            let products = (0..4).map(|byte| i32::from(input[byte]) * i32::from(weights[at][byte]));
            self[at].wrapping_add_signed(products.sum())
        })
    }
}
