//! The one inner loop of every tuned product: some rows, times a strip of 64 columns.
//!
//! Both sides are 32-bit words, each one float or four bytes, so one loop serves both. A strip is
//! laid out alike for every instruction set, and can therefore be used straight from a file.
#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod blocking;
mod isa;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;

use std::mem::MaybeUninit;

use bytemuck::Pod;

use blocking::{Gemm, Row};
pub use isa::Isa;

pub const STRIP: usize = 64;
/// Rows that share one pass over a strip.
const MOST_ROWS: usize = 128;

/// An 8-bit input. x86 multiplies unsigned by signed bytes, and Arm signed by signed.
#[cfg(target_arch = "x86_64")]
pub type Int8 = u8;
#[cfg(not(target_arch = "x86_64"))]
pub type Int8 = i8;
/// The `Int8` that stands for zero.
pub const ZERO: i32 = Int8::MIN as i32 + 128;

/// One word of a row. All three types are four bytes long, which the loop relies on.
pub trait Word: Pod {
    type Weight: Pod;
    type Accumulator: Pod;
    const IS_FLOAT: bool;
}

impl Word for f32 {
    type Weight = f32;
    type Accumulator = f32;
    const IS_FLOAT: bool = true;
}

impl Word for [Int8; 4] {
    type Weight = [i8; 4];
    type Accumulator = i32;
    const IS_FLOAT: bool = false;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Accumulate {
    Replace,
    AddTo,
}

/// For each row and its sums: `sums[column]` gets Σ `row[depth] · strip[depth][column]`.
pub fn multiply<'a, 'b, W: Word>(
    rows: impl Iterator<Item = (&'a [W], &'b mut [W::Accumulator; STRIP])>,
    strip: &[[W::Weight; STRIP]],
    sums: Accumulate,
) {
    multiply_with(Isa::chosen(), rows, strip, sums);
}

fn multiply_with<'a, 'b, W: Word>(
    isa: Isa,
    mut rows: impl Iterator<Item = (&'a [W], &'b mut [W::Accumulator; STRIP])>,
    strip: &[[W::Weight; STRIP]],
    sums: Accumulate,
) {
    const {
        assert!(
            size_of::<W>() == 4 && size_of::<W::Weight>() == 4 && size_of::<W::Accumulator>() == 4
        )
    };
    let mut held = [MaybeUninit::<Row>::uninit(); MOST_ROWS];
    loop {
        let mut count = 0;
        for (place, (words, sums)) in held.iter_mut().zip(&mut rows) {
            let words = words[..strip.len()].as_ptr().cast();
            place.write(Row { words, sums: sums.as_mut_ptr().cast() });
            count += 1;
        }
        // SAFETY: the first `count` places were just written. Each row has a word for each line of
        // the strip, its sums are borrowed for this whole call, and an `Isa` is one that is present.
        unsafe {
            let rows = std::slice::from_raw_parts(held.as_ptr().cast(), count);
            let gemm = Gemm { rows, strip: strip.as_ptr().cast(), depth: strip.len(), sums };
            isa.run(W::IS_FLOAT, gemm);
        }
        if count < MOST_ROWS {
            return;
        }
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    /// Rows and depth: each size of tile, and both sides of each block's edge.
    const CASES: [(usize, usize); 10] =
        [(0, 4), (1, 1), (2, 7), (3, 64), (4, 129), (5, 3), (6, 300), (13, 65), (128, 2), (135, 9)];

    fn check<W: Word<Accumulator: PartialEq + std::fmt::Debug>>(
        isa: Isa,
        word: impl Fn(&mut Rng) -> W,
        weights: impl Fn(&mut Rng, usize) -> Vec<W::Weight>,
        before: W::Accumulator,
        add: impl Fn(W::Accumulator, W, W::Weight) -> W::Accumulator,
    ) {
        let rng = &mut Rng::with_seed(1);
        for (count, depth) in CASES {
            let rows: Vec<W> = (0..count * depth).map(|_| word(rng)).collect();
            let columns = [(); STRIP].map(|()| weights(rng, depth));
            let strip: Vec<_> =
                (0..depth).map(|at| columns.each_ref().map(|one| one[at])).collect();
            for (mode, start) in
                [(Accumulate::Replace, bytemuck::Zeroable::zeroed()), (Accumulate::AddTo, before)]
            {
                let mut sums = vec![[before; STRIP]; count];
                multiply_with(isa, rows.chunks(depth).zip(&mut sums), &strip, mode);
                for (row, sums) in rows.chunks(depth).zip(sums) {
                    let expected = std::array::from_fn(|column| {
                        row.iter()
                            .zip(&strip)
                            .fold(start, |sum, (&a, line)| add(sum, a, line[column]))
                    });
                    assert_eq!(sums, expected, "{isa:?}, {count} rows of {depth}");
                }
            }
        }
    }

    #[test]
    fn every_instruction_set_matches_a_plain_loop() {
        for isa in Isa::present() {
            // Small whole numbers, whose sum is exact in any order.
            let float = |rng: &mut Rng| f32::from(rng.i8(-50..50));
            let floats = |rng: &mut Rng, depth| (0..depth).map(|_| float(rng)).collect();
            check(isa, float, floats, 7.0, |sum, a, b| sum + a * b);

            let extreme = |rng: &mut Rng| [-127, 127, rng.i8(-127..)][rng.usize(..3)];
            let rounded = |rng: &mut Rng, depth| {
                let weights: Vec<f32> = (0..4 * depth).map(|_| extreme(rng).into()).collect();
                let step = isa.weight_step(&weights);
                let round = |word: &[f32; 4]| word.map(|weight| (weight / step).round() as i8);
                weights.as_chunks().0.iter().map(round).collect()
            };
            check(
                isa,
                |rng| [(); 4].map(|()| (i32::from(extreme(rng)) + ZERO) as Int8),
                rounded,
                7,
                |sum, a, b| (0..4).fold(sum, |sum, at| sum + i32::from(a[at]) * i32::from(b[at])),
            );
        }
    }
}
