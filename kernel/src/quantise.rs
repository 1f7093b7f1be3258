//! Rounding a row to 8 bits, with a scale of its own.
//!
//! A few of a transformer's channels are hundreds of times larger than the rest, and would take the
//! whole range. Both sides of a product are therefore first turned by one Hadamard rotation, which
//! spreads each channel over 64 and leaves the product as it was, times 64.

use super::{Group, STRIP, vectorised};

/// Bits with no pattern. Without them a constant offset would gather in one channel.
const SIGNS: u64 = 0x9e37_79b9_7f4a_7c15;

/// Rotates `row` where it is, and rounds it to steps from `zero`. Returns the size of a step, which
/// `step_for` chooses for the rotated row.
pub fn quantise(
    row: &mut [Group],
    zero: i32,
    step_for: impl Fn(&[f32]) -> f32,
    steps: &mut [u8],
) -> f32 {
    // Adding this leaves the nearest whole number in a float's lowest bits.
    let round = ((3 << 22) + zero) as f32;
    vectorised(
        #[inline(always)]
        || {
            for group in row.iter_mut() {
                *group = rotate(group);
            }
            let gain = step_for(row.as_flattened()).recip();
            for (step, value) in steps.iter_mut().zip(row.as_flattened()) {
                *step = (value * gain + round).to_bits() as u8;
            }
            1.0 / gain
        },
    )
}

/// The step with which `values` fill the range of a byte.
pub fn full_range_step(values: &[f32]) -> f32 {
    peak(values) / f32::from(i8::MAX)
}

/// The largest size, and never zero.
pub fn peak(values: &[f32]) -> f32 {
    let least = f32::MIN_POSITIVE.sqrt().to_bits();
    f32::from_bits(vectorised(
        #[inline(always)]
        || values.iter().fold(least, |peak, value| peak.max(value.abs().to_bits())),
    ))
}

#[inline(always)]
fn rotate(group: &Group) -> Group {
    const FLIPS: Group = {
        let (mut flips, mut at) = ([1.0; STRIP], 0);
        while at < STRIP {
            flips[at] -= 2.0 * (SIGNS >> at & 1) as f32;
            at += 1;
        }
        flips
    };
    let mut values = FLIPS;
    for (value, given) in values.iter_mut().zip(group) {
        *value *= given;
    }
    for _ in 0..STRIP.ilog2() {
        let before = values;
        for at in 0..STRIP / 2 {
            values[at] = before[2 * at] + before[2 * at + 1];
            values[at + STRIP / 2] = before[2 * at] - before[2 * at + 1];
        }
    }
    values
}
