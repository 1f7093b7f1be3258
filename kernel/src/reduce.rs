//! Sums, softmax and GELU of one row, as loops that the compiler vectorises. rten-vecmath's reductions
//! are not always inlined into their instruction set, and then call a function for each operation.

use super::vectorised;

/// Partial results, enough to fill two of the widest registers.
pub const LANES: usize = 32;

/// Of `term` for each pair of numbers.
#[inline(always)]
pub fn sum_of(a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    fold(a, b, 0.0, term, |sum, term| sum + term)
}

#[inline(always)]
fn fold(
    a: &[f32],
    b: &[f32],
    start: f32,
    term: impl Fn(f32, f32) -> f32,
    join: impl Fn(f32, f32) -> f32,
) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut lanes = [start; LANES];
    for (a, b) in a.iter().zip(b) {
        for at in 0..LANES {
            lanes[at] = join(lanes[at], term(a[at], b[at]));
        }
    }
    // Seeing how the lanes are joined, the compiler would split the loop above into narrow pieces.
    let mut lanes = std::hint::black_box(lanes);
    for half in [16, 8, 4, 2, 1] {
        for at in 0..half {
            lanes[at] = join(lanes[at], lanes[at + half]);
        }
    }
    let mut result = lanes[0];
    for (&a, &b) in a_rest.iter().zip(b_rest) {
        result = join(result, term(a, b));
    }
    result
}

/// The step with which `values` fill the range of a byte.
#[inline(always)]
pub fn full_range_step(values: &[f32]) -> f32 {
    largest_size(values) / f32::from(i8::MAX)
}

/// The largest size, and never zero.
pub fn peak(values: &[f32]) -> f32 {
    vectorised(
        #[inline(always)]
        || largest_size(values),
    )
}

#[inline(always)]
fn largest_size(values: &[f32]) -> f32 {
    let least = f32::MIN_POSITIVE.sqrt().to_bits();
    f32::from_bits(values.iter().fold(least, |peak, value| peak.max(value.abs().to_bits())))
}

#[inline(always)]
fn largest(row: &[f32]) -> f32 {
    fold(row, row, f32::MIN, |a, _| a, |a, b| if a > b { a } else { b })
}

/// Each number that is at least `floor`, after its place. It is fast where there are few.
pub fn at_least(row: &[f32], floor: f32) -> Vec<(u32, f32)> {
    vectorised(
        #[inline(always)]
        || {
            let mut found = Vec::new();
            for (first, part) in (0..).step_by(LANES).zip(row.chunks(LANES)) {
                // Without a branch for each number, this is done many at a time.
                if part.iter().fold(false, |has_any, &value| has_any | (value >= floor)) {
                    let part = (first..).zip(part.iter().copied());
                    found.extend(part.filter(|&(_, value)| value >= floor));
                }
            }
            found
        },
    )
}

/// The place of each number that is within `margin` of the largest, with its difference from that.
pub fn near_the_largest(row: &[f32], margin: f32) -> Vec<(u32, f32)> {
    let largest = vectorised(
        #[inline(always)]
        || largest(row),
    );
    at_least(row, largest - margin).into_iter().map(|(at, value)| (at, value - largest)).collect()
}

/// For `x` up to 0, to 4 parts in a million. It stops at 2^-100, since smaller floats are slow.
#[inline(always)]
fn exp(x: f32) -> f32 {
    // Adding this leaves the nearest whole number in a float's lowest bits.
    const ROUND: f32 = (3 << 22) as f32;
    let power = x * std::f32::consts::LOG2_E;
    let power = if power < -100.0 { -100.0 } else { power };
    let rounded = power + ROUND;
    let rest = (power - (rounded - ROUND)) * std::f32::consts::LN_2;
    let mut series: f32 = 1.0 / 120.0;
    for coefficient in [1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = series.mul_add(rest, coefficient);
    }
    series * f32::from_bits(rounded.to_bits().wrapping_add(127) << 23)
}

/// GELU in its form with tanh, which is `x` times a sigmoid.
pub fn gelu(row: &mut [f32]) {
    vectorised(
        #[inline(always)]
        || {
            for x in row.iter_mut() {
                let logit = *x * (1.595_769 + 0.071_354_82 * *x * *x);
                let odds = exp(-logit.abs());
                *x *= if logit < 0.0 { odds } else { 1.0 } / (1.0 + odds);
            }
        },
    );
}

/// Softmax, all but the division by the sum, which is returned.
pub fn exponentiate(row: &mut [f32]) -> f32 {
    vectorised(
        #[inline(always)]
        || {
            let largest = largest(row);
            for value in row.iter_mut() {
                *value = exp(*value - largest);
            }
            sum_of(row, row, |a, _| a)
        },
    )
}

pub fn log_softmax(row: &mut [f32]) {
    vectorised(
        #[inline(always)]
        || {
            let largest = largest(row);
            let shift = largest
                + sum_of(
                    row,
                    row,
                    #[inline(always)]
                    |a, _| exp(a - largest),
                )
                .ln();
            for value in row.iter_mut() {
                *value -= shift;
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use candle_core::{Result, Tensor};

    use super::*;
    use crate::testing::{largest_difference, noise};

    #[test]
    fn exp_matches_the_standard_one() {
        for x in (0..6000).map(|step| step as f32 / -100.0) {
            assert!((exp(x) / x.exp() - 1.0).abs() < 1e-5, "{x}");
        }
        assert!(exp(f32::NEG_INFINITY) < 1e-30 && exp(f32::NAN).is_nan());
    }

    #[test]
    fn those_near_the_largest_are_found_in_any_part_of_a_row() {
        let mut row = [0.0; 70];
        (row[3], row[40], row[41], row[69]) = (4.5, 5.0, 3.5, 4.0);
        assert_eq!(near_the_largest(&row, 1.0), [(3, -0.5), (40, 0.0), (69, -1.0)]);
    }

    #[test]
    fn log_softmax_matches_candles() -> Result<()> {
        for length in [1, 31, 64, 1001] {
            let x = (noise(1, &[length]) * 30.0)?;
            let mut row = x.to_vec1()?;
            log_softmax(&mut row);
            let expected = candle_nn::ops::log_softmax(&x, 0)?;
            assert!(largest_difference(&Tensor::new(row, x.device())?, &expected) < 1e-4);
        }
        Ok(())
    }
}
