//! A product of a few rows, such as a decoder's beams, with a matrix that may be changing and so
//! cannot be packed. It reads the matrix once, in order, where candle would first copy it.

use candle_core::{CpuStorage, CustomOp2, Layout, Result, Shape, Tensor};
use rayon::prelude::*;

use super::reduce::sum_of;
use super::{add, is_tuned_for, values, vectorised};

const MOST_ROWS: usize = 8;
/// Rows of the matrix in one thread's share. It is fixed, so that the sums do not depend on the threads.
const SHARE: usize = 128;

/// Whether the matrix is (outputs, inputs).
struct FewRows(bool);

/// `x.matmul(matrix)`, for (rows, inputs) and (inputs, outputs).
pub fn matmul(x: &Tensor, matrix: &Tensor) -> Result<Tensor> {
    let ((rows, inputs), (depth, _)) = (x.dims2()?, matrix.dims2()?);
    let has_gradient = x.track_op() || matrix.track_op();
    if has_gradient || !is_tuned_for(x) || !(1..=MOST_ROWS).contains(&rows) || inputs != depth {
        return x.matmul(matrix);
    }
    let is_transposed = !matrix.is_contiguous();
    let stored = if is_transposed { matrix.t()?.contiguous()? } else { matrix.clone() };
    x.contiguous()?.apply_op2_no_bwd(&stored, &FewRows(is_transposed))
}

impl CustomOp2 for FewRows {
    fn name(&self) -> &'static str {
        "few-rows"
    }

    fn cpu_fwd(
        &self,
        x: &CpuStorage,
        layout: &Layout,
        matrix: &CpuStorage,
        matrix_layout: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        let ((rows, inputs), x) = (layout.shape().dims2()?, values(x, layout)?);
        let matrix = values(matrix, matrix_layout)?;
        let result =
            if self.0 { by_output(x, inputs, matrix) } else { by_input(x, inputs, matrix) };
        Ok((CpuStorage::F32(result), (rows, matrix.len() / inputs).into()))
    }
}

fn by_output(x: &[f32], inputs: usize, matrix: &[f32]) -> Vec<f32> {
    let mut sums = vec![[0.0; MOST_ROWS]; matrix.len() / inputs];
    sums.par_chunks_mut(SHARE).zip(matrix.par_chunks(SHARE * inputs)).for_each(|(sums, share)| {
        vectorised(
            #[inline(always)]
            || {
                for (sums, weights) in sums.iter_mut().zip(share.chunks_exact(inputs)) {
                    for (sum, row) in sums.iter_mut().zip(x.chunks_exact(inputs)) {
                        *sum = sum_of(row, weights, |a, b| a * b);
                    }
                }
            },
        );
    });
    (0..x.len() / inputs).flat_map(|row| sums.iter().map(move |sums| sums[row])).collect()
}

fn by_input(x: &[f32], inputs: usize, matrix: &[f32]) -> Vec<f32> {
    let outputs = matrix.len() / inputs;
    let part = |(index, share): (usize, &[f32])| {
        let mut sums = vec![0.0; x.len() / inputs * outputs];
        vectorised(
            #[inline(always)]
            || {
                for (first, lines) in (index * SHARE..).step_by(4).zip(share.chunks(4 * outputs)) {
                    // Past the last line, the first is used again, times zero.
                    let line = |at: usize| {
                        &lines[if at * outputs < lines.len() { at * outputs } else { 0 }..]
                            [..outputs]
                    };
                    let (a, b, c, d) = (line(0), line(1), line(2), line(3));
                    for (sums, row) in sums.chunks_exact_mut(outputs).zip(x.chunks_exact(inputs)) {
                        let by =
                            [0, 1, 2, 3].map(|at| row.get(first + at).copied().unwrap_or_default());
                        for at in 0..outputs {
                            sums[at] +=
                                (by[0] * a[at] + by[1] * b[at]) + (by[2] * c[at] + by[3] * d[at]);
                        }
                    }
                }
            },
        );
        sums
    };
    let parts: Vec<Vec<f32>> = matrix.par_chunks(SHARE * outputs).enumerate().map(part).collect();
    let mut result = vec![0.0; x.len() / inputs * outputs];
    parts.iter().for_each(|part| add(&mut result, part));
    result
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{largest_difference, noise};

    #[test]
    fn it_matches_candles_product_either_way_round() -> Result<()> {
        for (rows, inputs, outputs) in
            [(1, 1, 1), (3, 512, 131), (8, 259, 300), (2, 6, 1), (9, 5, 4)]
        {
            let x = noise(1, &[rows, inputs]);
            for matrix in [noise(2, &[inputs, outputs]), noise(3, &[outputs, inputs]).t()?] {
                assert!(largest_difference(&matmul(&x, &matrix)?, &x.matmul(&matrix)?) < 1e-4);
            }
        }
        Ok(())
    }
}
