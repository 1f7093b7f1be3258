//! A matrix product in 8 bits, with a scale for each row of the input and each output.
//!
//! A packed matrix is a run of strips, one for each 64 outputs. A strip is lines of 64 words: the
//! outputs' scales, the sums of their weights, and then their weights, four inputs to a word.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{cast, cast_mut, cast_slice, cast_slice_mut};
use rayon::prelude::*;

use super::quantise::quantise;
use super::reduce::full_range_step;
use super::tile::{self, Accumulate, Int8, Isa, ZERO};
use super::{Group, STRIP, vectorised};

pub type Line = [[i8; 4]; STRIP];
/// Memory, or a mapped file.
pub type Storage = Arc<dyn AsRef<[u8]> + Send + Sync>;

const HEAD_LINES: usize = 2;
/// With fewer rows than this, sharing out their rounding costs more than it saves.
const ROWS_FOR_A_THREAD: usize = 4;

#[derive(Clone)]
pub struct Int8Matrix {
    strips: Arc<[(Storage, Range<usize>)]>,
    pub inputs: usize,
}

/// Rows in 8 bits. Filling it again reuses its memory.
#[derive(Default)]
pub struct Int8Rows {
    steps: Vec<u8>,
    scales: Vec<f32>,
    /// Each row before it is rounded.
    floats: Vec<Group>,
    width: usize,
}

impl Int8Matrix {
    /// `weight` has a row of `inputs` numbers for each output. `inputs` is a multiple of 64,
    /// and outputs of zero fill the last strip.
    pub fn pack(weight: &[f32], inputs: usize) -> Vec<u8> {
        let strip_bytes = Self::strip_bytes(inputs);
        let mut packed = vec![0; weight.len().div_ceil(STRIP * inputs) * strip_bytes];
        let strips = weight.par_chunks(STRIP * inputs).zip(packed.par_chunks_mut(strip_bytes));
        strips.for_each(|(rows, strip)| pack_strip(rows, inputs, cast_slice_mut(strip)));
        packed
    }

    pub fn strip_bytes(inputs: usize) -> usize {
        (HEAD_LINES + inputs / 4) * size_of::<Line>()
    }

    /// From what `pack` gave for one or more matrices, whose outputs are set side by side.
    pub fn new(parts: impl IntoIterator<Item = (Storage, Range<usize>)>, inputs: usize) -> Self {
        let size = Self::strip_bytes(inputs);
        let strips = parts.into_iter().flat_map(|(storage, range)| {
            range.step_by(size).map(move |start| (Arc::clone(&storage), start..start + size))
        });
        Self { strips: strips.collect(), inputs }
    }

    /// What `pack` gives, as a part that is kept in memory.
    pub(crate) fn part(weight: &[f32], inputs: usize) -> (Storage, Range<usize>) {
        let packed = Self::pack(weight, inputs);
        let range = 0..packed.len();
        (Arc::new(packed), range)
    }

    pub fn outputs(&self) -> usize {
        self.strips.len() * STRIP
    }

    /// On this thread. `result` is (rows, outputs).
    pub fn multiply(&self, rows: &Int8Rows, bias: &[f32], result: &mut [f32]) {
        let mut sums = vec![[0.0; STRIP]; rows.count()];
        for strip in 0..self.strips.len() {
            self.multiply_strip(strip, rows, &mut sums);
            let bias = bias.as_chunks().0.get(strip).unwrap_or(&[0.0; STRIP]);
            let places = result.as_chunks_mut::<STRIP>().0[strip..].iter_mut();
            vectorised(
                #[inline(always)]
                || {
                    for (place, sums) in places.step_by(self.strips.len()).zip(&sums) {
                        for at in 0..STRIP {
                            place[at] = sums[at] + bias[at];
                        }
                    }
                },
            );
        }
    }

    /// With the strips shared among the threads, so that few rows read each weight only once.
    /// `result` becomes (strips, rows).
    pub fn multiply_by_strip(&self, rows: &Int8Rows, result: &mut Vec<Group>) {
        result.resize(self.strips.len() * rows.count(), [0.0; STRIP]);
        let strips = result.par_chunks_mut(rows.count()).enumerate();
        strips.for_each(|(strip, result)| self.multiply_strip(strip, rows, result));
    }

    /// Each row's outputs from `64 * strip` on.
    pub fn multiply_strip(&self, strip: usize, rows: &Int8Rows, result: &mut [Group]) {
        assert_eq!((rows.width, rows.count()), (self.inputs, result.len()));
        let (storage, range) = &self.strips[strip];
        let lines: &[Line] = cast_slice(&(**storage).as_ref()[range.clone()]);
        let words = rows.steps.chunks_exact(self.inputs).map(cast_slice::<u8, [Int8; 4]>);
        tile::multiply(
            words.zip(result.iter_mut().map(cast_mut)),
            &lines[HEAD_LINES..],
            Accumulate::Replace,
        );
        vectorised(
            #[inline(always)]
            || {
                let (scales, totals): (Group, [i32; STRIP]) = (cast(lines[0]), cast(lines[1]));
                for (row, scale) in result.iter_mut().zip(&rows.scales) {
                    for at in 0..STRIP {
                        let sum = row[at].to_bits() as i32 - ZERO * totals[at];
                        row[at] = sum as f32 * scale * scales[at];
                    }
                }
            },
        );
    }
}

impl Int8Rows {
    pub fn count(&self) -> usize {
        self.scales.len()
    }

    /// On this thread, and leaving `rows` scrambled.
    pub fn round(&mut self, rows: &mut [f32], width: usize) {
        self.resize(rows.len() / width, width);
        round_rows(rows.as_chunks_mut().0, &mut self.steps, &mut self.scales);
    }

    /// On every thread. `write` is given the number of each row, and where to put it.
    pub fn fill(&mut self, count: usize, width: usize, write: impl Fn(usize, &mut [Group]) + Sync) {
        self.resize(count, width);
        if self.floats.len() < count * width / STRIP {
            self.floats.resize(count * width / STRIP, [0.0; STRIP]);
        }
        let rows = self.floats.par_chunks_mut(width / STRIP).zip(self.steps.par_chunks_mut(width));
        rows.zip(&mut self.scales).enumerate().with_min_len(ROWS_FOR_A_THREAD).for_each(
            |(index, ((row, steps), scale))| {
                write(index, row);
                round_rows(row, steps, std::slice::from_mut(scale));
            },
        );
    }

    /// Multiplies each row by its factor.
    pub(crate) fn scale(&mut self, factors: impl Iterator<Item = f32>) {
        self.scales.iter_mut().zip(factors).for_each(|(scale, factor)| *scale *= factor);
    }

    fn resize(&mut self, count: usize, width: usize) {
        self.width = width;
        self.steps.resize(count * width, 0);
        self.scales.resize(count, 0.0);
    }
}

/// As many rows as there are `scales`.
fn round_rows(rows: &mut [Group], steps: &mut [u8], scales: &mut [f32]) {
    let groups = rows.len().checked_div(scales.len()).unwrap_or(1);
    let rows = rows.chunks_exact_mut(groups).zip(steps.chunks_exact_mut(groups * STRIP));
    vectorised(
        #[inline(always)]
        || {
            for ((row, steps), scale) in rows.zip(scales) {
                *scale = quantise(row, ZERO, full_range_step, steps);
            }
        },
    );
}

/// `weight` has the rows of up to 64 outputs.
fn pack_strip(weight: &[f32], inputs: usize, lines: &mut [Line]) {
    let (isa, mut rows, mut steps) =
        (Isa::chosen(), weight.as_chunks().0.to_vec(), vec![0; inputs]);
    vectorised(
        #[inline(always)]
        || {
            for (column, row) in rows.chunks_exact_mut(inputs / STRIP).enumerate() {
                let scale = quantise(
                    row,
                    0,
                    #[inline(always)]
                    |row| isa.weight_step(row),
                    &mut steps,
                );
                let sum: i32 = steps.iter().map(|&step| i32::from(step as i8)).sum();
                [lines[0][column], lines[1][column]] = [cast(scale / STRIP as f32), cast(sum)];
                for (line, &word) in lines[HEAD_LINES..].iter_mut().zip(cast_slice(&steps)) {
                    line[column] = word;
                }
            }
        },
    );
}

/// Copies one row of a product that is (strips, rows).
pub fn gather(product: &[Group], (row, rows): (usize, usize), place: &mut [Group]) {
    let parts = product[row..].iter().step_by(rows);
    place.iter_mut().zip(parts).for_each(|(place, part)| *place = *part);
}
