//! Rounding a row to 8 bits, with a scale of its own.
//!
//! A few of a transformer's channels are hundreds of times larger than the rest, and would take the
//! whole range. Both sides of a product are therefore first turned by one Hadamard rotation, which
//! spreads each channel over 64 and leaves the product as it was, times 64.

use std::hint::black_box;

use super::{Group, STRIP};

/// Bits with no pattern. Without them a constant offset would gather in one channel.
const FLIPS: u64 = 0x9e37_79b9_7f4a_7c15;
const LANES: usize = 16;
/// The flips, and the signs of the four stages that work within a vector.
static SIGNS: [Group; 5] =
    [signs(FLIPS), signs(0xaaaa), signs(0xcccc), signs(0xf0f0), signs(0xff00)];

type Vector = [f32; LANES];

/// Rotates `row` where it is, and rounds it to steps from `zero`. Returns the size of a step, which
/// `step_for` chooses for the rotated row. It is for use within `vectorised`.
#[inline(always)]
pub fn quantise(
    row: &mut [Group],
    zero: i32,
    step_for: impl Fn(&[f32]) -> f32,
    steps: &mut [u8],
) -> f32 {
    // Adding this leaves the nearest whole number in a float's lowest bits.
    let round = ((3 << 22) + zero) as f32;
    // Knowing the signs, the compiler would add and subtract one number at a time.
    let signs = black_box(&SIGNS);
    for group in row.iter_mut() {
        // And knowing where each group is, it would work across 16 of them, gathering each number.
        rotate(black_box(group), signs);
    }
    let gain = step_for(row.as_flattened()).recip();
    for (steps, group) in steps.as_chunks_mut::<STRIP>().0.iter_mut().zip(row) {
        let group = black_box(group);
        for at in 0..STRIP {
            steps[at] = (group[at] * gain + round).to_bits() as u8;
        }
    }
    1.0 / gain
}

/// One stage for each bit of a channel's number, lowest first.
#[inline(always)]
fn rotate(group: &mut Group, [flips, signs @ ..]: &[Group; 5]) {
    let (vectors, flips) = (group.as_chunks_mut::<LANES>().0, flips.as_chunks::<LANES>().0);
    let all = [
        times(vectors[0], flips[0]),
        times(vectors[1], flips[1]),
        times(vectors[2], flips[2]),
        times(vectors[3], flips[3]),
    ];
    let all = stage::<2>(stage::<1>(all, &signs[0]), &signs[1]);
    let [a, b, c, d] = stage::<8>(stage::<4>(all, &signs[2]), &signs[3]);
    let ([a, b], [c, d]) = (sum_and_difference(a, b), sum_and_difference(c, d));
    [vectors[0], vectors[2]] = sum_and_difference(a, c);
    [vectors[1], vectors[3]] = sum_and_difference(b, d);
}

#[inline(always)]
fn times(mut values: Vector, factors: Vector) -> Vector {
    for at in 0..LANES {
        values[at] *= factors[at];
    }
    values
}

#[inline(always)]
fn sum_and_difference(first: Vector, second: Vector) -> [Vector; 2] {
    let (mut sum, mut difference) = (first, first);
    for at in 0..LANES {
        sum[at] += second[at];
        difference[at] -= second[at];
    }
    [sum, difference]
}

/// For all four vectors in turn, so that none waits for its own last result. With a loop, they would not stay in registers.
#[inline(always)]
fn stage<const APART: usize>([a, b, c, d]: [Vector; 4], signs: &Group) -> [Vector; 4] {
    let each = butterflies::<APART>;
    [each(a, signs), each(b, signs), each(c, signs), each(d, signs)]
}

/// Each two values that are `APART` become their sum and their difference.
#[inline(always)]
fn butterflies<const APART: usize>(values: Vector, signs: &Group) -> Vector {
    let mut result = values;
    for at in 0..LANES {
        result[at] = values[at].mul_add(signs[at], values[at ^ APART]);
    }
    result
}

/// -1 for each bit that is set, and 1 for the others.
const fn signs(bits: u64) -> Group {
    let (mut signs, mut at) = ([1.0; STRIP], 0);
    while at < STRIP {
        signs[at] -= 2.0 * (bits >> at & 1) as f32;
        at += 1;
    }
    signs
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reduce::full_range_step;

    /// Stored 8-bit weights were turned by this very matrix.
    #[test]
    fn the_rotation_is_hadamards_after_the_flips() {
        for channel in 0..STRIP {
            let mut row = [[0.0; STRIP]];
            row[0][channel] = 1.0;
            quantise(&mut row, 0, full_range_step, &mut [0; STRIP]);
            let is_negative =
                |at: usize| ((at & channel).count_ones() + (FLIPS >> channel & 1) as u32) % 2 == 1;
            assert_eq!(row[0], std::array::from_fn(|at| if is_negative(at) { -1.0 } else { 1.0 }));
        }
    }
}
