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
    let (vectors, _) = group.as_chunks_mut::<LANES>();
    for (vector, flips) in vectors.iter_mut().zip(flips.as_chunks::<LANES>().0) {
        let mut values = *vector;
        for at in 0..LANES {
            values[at] *= flips[at];
        }
        let values = butterflies::<2>(butterflies::<1>(values, &signs[0]), &signs[1]);
        *vector = butterflies::<8>(butterflies::<4>(values, &signs[2]), &signs[3]);
    }
    for apart in [1, 2] {
        for pair in 0..STRIP / LANES / 2 {
            let low = pair / apart * 2 * apart + pair % apart;
            let (first, second) = (vectors[low], vectors[low + apart]);
            for at in 0..LANES {
                vectors[low][at] = first[at] + second[at];
                vectors[low + apart][at] = first[at] - second[at];
            }
        }
    }
}

/// Each two values that are `APART` become their sum and their difference.
#[inline(always)]
fn butterflies<const APART: usize>(values: [f32; LANES], signs: &Group) -> [f32; LANES] {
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
