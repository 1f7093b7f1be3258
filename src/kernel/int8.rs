//! A matrix product in 8 bits, with a scale for each row of the input and each output.
//!
//! A few of a transformer's channels are hundreds of times larger than the rest, and would take the
//! whole range. Both sides are therefore first turned by one Hadamard rotation, which spreads each
//! channel over 64 and leaves their product as it was.

use candle_core::{Error, Result};
use rayon::prelude::*;
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix, QuantParams};
use rten_tensor::NdTensorView;

use super::vectorised;

/// Channels that are mixed with each other. The input's width must be a multiple of it.
pub const GROUP: usize = 64;
/// Rows in one product: few enough that its results stay in the cache.
const ROWS: usize = 64;
/// Bits with no pattern. Without them a constant offset would gather in one channel.
const SIGNS: u64 = 0x9e37_79b9_7f4a_7c15;
const ZERO: u8 = 128;

type Gemm = GemmExecutor<u8, i8, i32>;

pub struct Int8Matrix {
    packed: PackedBMatrix<i8>,
    scales: Vec<f32>,
    pub inputs: usize,
}

impl Int8Matrix {
    /// `weight` has a row of `inputs` numbers for each output.
    pub fn new(weight: &[f32], inputs: usize) -> Self {
        let gemm = Gemm::new();
        // Without VNNI, pairs of products are summed in 16 bits, which 7-bit weights cannot overflow.
        let largest = if gemm.may_saturate() { 63.0 } else { 127.0 };
        let mut steps = vec![0; weight.len()];
        let blocks = weight.par_chunks(ROWS * inputs).zip(steps.par_chunks_mut(ROWS * inputs));
        let scales = blocks.flat_map_iter(|(rows, steps)| quantise(rows, inputs, largest, steps));
        // The rotation is not normalised, so each side has grown by the root of `GROUP`.
        let scales: Vec<f32> = scales.map(|scale| scale / GROUP as f32).collect();
        let signed: Vec<i8> = steps.into_iter().map(|step| step.wrapping_sub(ZERO) as i8).collect();
        let matrix = NdTensorView::from_data([scales.len(), inputs], signed.as_slice());
        Self { packed: gemm.prepack_b(matrix.transposed()), scales, inputs }
    }

    pub fn outputs(&self) -> usize {
        self.scales.len()
    }

    /// `finish` is given each row of the result while it is still in the cache.
    pub fn multiply(&self, rows: &[f32], finish: impl Fn(&mut [f32]) + Sync) -> Result<Vec<f32>> {
        let (inputs, outputs) = (self.inputs, self.outputs());
        let mut result = vec![0.0; rows.len() / inputs * outputs];
        let blocks = rows.par_chunks(ROWS * inputs).zip(result.par_chunks_mut(ROWS * outputs));
        blocks.try_for_each(|(rows, result)| {
            let (mut steps, mut sums) = (vec![0; rows.len()], vec![0; result.len()]);
            let scales = quantise(rows, inputs, 127.0, &mut steps);
            let steps = NdTensorView::from_data([scales.len(), inputs], steps.as_slice());
            let a_quant = Some(QuantParams { zero_point: &[ZERO; ROWS][..scales.len()] });
            let (a, b) = (GemmInputA::Unpacked(steps), GemmInputB::Packed(&self.packed));
            let options = GemmOptions { a_quant, ..Default::default() };
            Gemm::new().gemm(&mut sums, a, b, options).map_err(Error::msg)?;
            let rows = result.chunks_exact_mut(outputs).zip(sums.chunks_exact(outputs));
            for ((result, sums), scale) in rows.zip(scales) {
                vectorised(
                    #[inline(always)]
                    || {
                        for ((result, &sum), own) in result.iter_mut().zip(sums).zip(&self.scales) {
                            *result = sum as f32 * scale * own;
                        }
                    },
                );
                finish(result);
            }
            Ok::<_, Error>(())
        })?;
        Ok(result)
    }
}

/// Rotates each row and rounds it to `ZERO ± largest`. Returns the size of a step in each row.
fn quantise(rows: &[f32], width: usize, largest: f32, steps: &mut [u8]) -> Vec<f32> {
    // Adding this leaves the nearest whole number in a float's lowest bits.
    const ROUND: f32 = (3 << 22) as f32 + ZERO as f32;
    let mut turned = vec![0.0; width];
    let quantise_row = |(row, steps): (&[f32], &mut [u8])| {
        vectorised(
            #[inline(always)]
            || {
                for (turned, group) in turned.as_chunks_mut().0.iter_mut().zip(row.as_chunks().0) {
                    *turned = rotate(group);
                }
                let mut peak = f32::MIN_POSITIVE.sqrt().to_bits();
                for value in &turned {
                    peak = peak.max(value.abs().to_bits());
                }
                let gain = largest / f32::from_bits(peak);
                for (step, value) in steps.iter_mut().zip(&turned) {
                    *step = (value * gain + ROUND).to_bits() as u8;
                }
                1.0 / gain
            },
        )
    };
    rows.chunks_exact(width).zip(steps.chunks_exact_mut(width)).map(quantise_row).collect()
}

#[inline(always)]
fn rotate(group: &[f32; GROUP]) -> [f32; GROUP] {
    const FLIPS: [f32; GROUP] = {
        let (mut flips, mut at) = ([1.0; GROUP], 0);
        while at < GROUP {
            flips[at] -= 2.0 * (SIGNS >> at & 1) as f32;
            at += 1;
        }
        flips
    };
    let mut values = FLIPS;
    for (value, given) in values.iter_mut().zip(group) {
        *value *= given;
    }
    for _ in 0..GROUP.ilog2() {
        let before = values;
        for at in 0..GROUP / 2 {
            values[at] = before[2 * at] + before[2 * at + 1];
            values[at + GROUP / 2] = before[2 * at] - before[2 * at + 1];
        }
    }
    values
}
