//! A convolution in f32, with its filters laid out for the inner loop.

use std::ops::Range;

use candle_core::{Result, Tensor};
use rayon::prelude::*;

use super::conv_op::{ConvKernel, Filters, Images, by_strip, floored};
use super::tile::{self, Accumulate};
use super::{Group, STRIP, vectorised, with_values};

pub struct PackedConv {
    /// For each strip of outputs: its bias, then a line for each tap and input.
    lines: Vec<Group>,
    filters: Filters,
}

impl PackedConv {
    /// `weight` is (outputs, inputs, size, size). `None` for a shape that has no kernel.
    pub(super) fn new(weight: &Tensor, bias: &Tensor, stride: usize) -> Result<Option<Self>> {
        let (outputs, inputs, size, _) = weight.dims4()?;
        if outputs % STRIP != 0 {
            return Ok(None);
        }
        let (taps, bias) = (size * size, bias.to_vec1::<f32>()?);
        let depth = taps * inputs;
        let mut lines = vec![[0.0; STRIP]; outputs / STRIP * (1 + depth)];
        with_values(&weight.contiguous()?, |weight| {
            let strips = lines.par_chunks_mut(1 + depth).zip(weight.par_chunks(STRIP * depth));
            strips.zip(bias.as_chunks().0).for_each(|((lines, filters), bias)| {
                lines[0] = *bias;
                for (at, line) in lines[1..].iter_mut().enumerate() {
                    let place = at % inputs * taps + at / inputs;
                    *line = std::array::from_fn(|output| filters[output * depth + place]);
                }
            });
            Ok(())
        })?;
        Ok(Some(Self { lines, filters: Filters { inputs, outputs, size, stride } }))
    }

    /// The image, row and column of the input on which the output pixel with this number is centred.
    fn centre(&self, pixel: usize, Images { height, width, .. }: Images) -> [usize; 3] {
        let stride = self.filters.stride;
        let (rows, columns) = (height.div_ceil(stride), width.div_ceil(stride));
        [pixel / (rows * columns), pixel / columns % rows * stride, pixel % columns * stride]
    }

    /// What each tap sees of the input for each of `pixels`: nothing, where it falls outside.
    fn taps<'a>(&self, images: Images<'a>, pixels: Range<usize>) -> Vec<Vec<Option<&'a [f32]>>> {
        let (Images { values, height, width, .. }, Filters { inputs, size, .. }) =
            (images, self.filters);
        let mut taps = vec![vec![None; pixels.len()]; size * size];
        for (at, pixel) in pixels.enumerate() {
            let [image, row, column] = self.centre(pixel, images);
            let inside = |place: usize, shift: usize, length: usize| {
                (place + shift).checked_sub(size / 2).filter(|&at| at < length)
            };
            for (down, taps) in taps.chunks_exact_mut(size).enumerate() {
                let Some(y) = inside(row, down, height) else { continue };
                for (across, tap) in taps.iter_mut().enumerate() {
                    let start = |x| ((image * height + y) * width + x) * inputs;
                    tap[at] = inside(column, across, width).map(|x| &values[start(x)..][..inputs]);
                }
            }
        }
        taps
    }

    /// Each pixel's taps side by side, for a first layer, where one tap's three colours are too short a row.
    fn patches(&self, images: Images, pixels: Range<usize>) -> Vec<f32> {
        let (Images { values, height, width, .. }, Filters { inputs, size, .. }) =
            (images, self.filters);
        let border = size / 2;
        let mut patches = vec![0.0; pixels.len() * size * size * inputs];
        for (patch, pixel) in patches.chunks_exact_mut(size * size * inputs).zip(pixels) {
            let [image, top, left] = self.centre(pixel, images);
            let (first, end) = (left.saturating_sub(border), width.min(left + border + 1));
            for (y, taps) in (top..).zip(patch.chunks_exact_mut(size * inputs)) {
                let Some(y) = y.checked_sub(border).filter(|&y| y < height) else { continue };
                let seen =
                    &values[(image * height + y) * width * inputs..][first * inputs..end * inputs];
                taps[(first + border - left) * inputs..][..seen.len()].copy_from_slice(seen);
            }
        }
        patches
    }

    fn add(&self, taps: &[Vec<Option<&[f32]>>], floor: f32, result: &mut [f32]) {
        let count = self.filters.outputs / STRIP;
        let length = self.lines.len() / count;
        let strips = by_strip(result, count).into_par_iter().zip(self.lines.par_chunks(length));
        strips.for_each(|(mut column, lines)| {
            for (tap, weights) in taps.iter().zip(lines[1..].chunks((length - 1) / taps.len())) {
                let rows = tap
                    .iter()
                    .zip(&mut column)
                    .filter_map(|(row, sums)| Some(((*row)?, &mut **sums)));
                tile::multiply(rows, weights, Accumulate::AddTo);
            }
            vectorised(
                #[inline(always)]
                || {
                    for sums in column {
                        for (sum, bias) in sums.iter_mut().zip(lines[0]) {
                            *sum = floored(*sum + bias, floor);
                        }
                    }
                },
            );
        });
    }
}

impl ConvKernel for PackedConv {
    fn filters(&self) -> Filters {
        self.filters
    }

    fn adder(&self, images: Images, floor: f32) -> Result<impl Fn(usize, &mut [f32]) + Sync> {
        let Filters { inputs, outputs, size, .. } = self.filters;
        Ok(move |first: usize, result: &mut [f32]| {
            let pixels = first..first + result.len() / outputs;
            if inputs == 3 {
                let patches = self.patches(images, pixels);
                self.add(
                    &[patches.chunks(size * size * inputs).map(Some).collect()],
                    floor,
                    result,
                );
            } else {
                self.add(&self.taps(images, pixels), floor, result);
            }
        })
    }
}
