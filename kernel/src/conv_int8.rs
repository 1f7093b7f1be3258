//! A convolution in 8 bits, for a channels-last image that comes from a ReLU.
//!
//! Weights have a scale for each output, and the image has one scale, so that all the taps add up
//! in whole numbers. The image is rounded once, with a border. The taps of a row then lie side by
//! side in memory, and no patches are copied. A filter of one tap needs no neighbours, so each block of pixels is
//! rounded by itself, while it is in the cache.

use bytemuck::cast_slice;
use candle_core::{Result, Tensor, bail};
use rayon::prelude::*;

use super::conv_op::{ConvKernel, Filters, Images, by_strip, floored};
use super::int8::Line;
use super::reduce::peak;
use super::tile::{self, Accumulate, Int8, Isa, ZERO};
use super::{Group, STRIP, vectorised, with_values};

/// No input is negative, so they use the whole range: from `LOWEST`, which is zero, to this much above.
const LEVELS: i32 = 254;
const LOWEST: i32 = ZERO - LEVELS / 2;

pub struct Int8Conv {
    strips: Vec<Strip>,
    filters: Filters,
}

/// The filters of 64 outputs.
struct Strip {
    /// By row, column and input.
    lines: Vec<Line>,
    scales: Group,
    /// What the sums come to for an image of zeros.
    offsets: [i32; STRIP],
    bias: Group,
}

/// One image in 8 bits, with a border of half a filter.
struct Int8Image {
    bytes: Vec<u8>,
    scale: f32,
    /// Without the border.
    width: usize,
}

impl Int8Conv {
    /// `weight` is (outputs, inputs, size, size). `None` for a shape that has no kernel.
    pub(super) fn new(weight: &Tensor, bias: &Tensor, stride: usize) -> Result<Option<Self>> {
        let (outputs, inputs, size, _) = weight.dims4()?;
        if outputs % STRIP != 0 || inputs % 4 != 0 {
            return Ok(None);
        }
        let (weight, bias) = (weight.permute((0, 2, 3, 1))?.contiguous()?, bias.to_vec1::<f32>()?);
        let strips = with_values(&weight, |weight| {
            let strips = weight.par_chunks(STRIP * size * size * inputs).zip(bias.as_chunks().0);
            Ok(strips.map(|(filters, &bias)| Strip::new(filters, size, bias)).collect())
        })?;
        Ok(Some(Self { strips, filters: Filters { inputs, outputs, size, stride } }))
    }

    /// Adds the pixels from number `first` on, as many as `result` has room for.
    fn add(&self, image: &Int8Image, first: usize, floor: f32, result: &mut [f32]) {
        let Filters { inputs, outputs, size, stride } = self.filters;
        let (across, row_bytes) = (image.width.div_ceil(stride), (image.width + size - 1) * inputs);
        let pixels = first..first + result.len() / outputs;
        let corners: Vec<usize> =
            pixels.map(|at| stride * (at / across * row_bytes + at % across * inputs)).collect();
        let strips = by_strip(result, self.strips.len()).into_par_iter().zip(&self.strips);
        let room = || vec![[0; STRIP]; corners.len()];
        strips.for_each_init(room, |sums, (column, strip)| {
            for (row, lines) in strip.lines.chunks(strip.lines.len() / size).enumerate() {
                let taps = corners.iter().map(|corner| {
                    cast_slice::<u8, [Int8; 4]>(
                        &image.bytes[corner + row * row_bytes..][..size * inputs],
                    )
                });
                tile::multiply(
                    taps.zip(sums.iter_mut()),
                    lines,
                    if row == 0 { Accumulate::Replace } else { Accumulate::AddTo },
                );
            }
            vectorised(
                #[inline(always)]
                || {
                    let (scales, offsets, bias) =
                        (strip.scales.map(|scale| scale * image.scale), strip.offsets, strip.bias);
                    for (place, sums) in column.into_iter().zip(sums.iter()) {
                        let (before, sums) = (*place, *sums);
                        for at in 0..STRIP {
                            let sum = (sums[at] - offsets[at]) as f32 * scales[at];
                            place[at] = floored(sum + bias[at] + before[at], floor);
                        }
                    }
                },
            );
        });
    }
}

impl ConvKernel for Int8Conv {
    fn filters(&self) -> Filters {
        self.filters
    }

    fn adder(&self, images: Images, floor: f32) -> Result<impl Fn(usize, &mut [f32]) + Sync> {
        let Filters { inputs, outputs, size, stride } = self.filters;
        if images.batch != 1 {
            bail!("a convolution of one image was given {}", images.batch)
        }
        let whole = (size > 1 || stride > 1)
            .then(|| Int8Image::new(images.values, images.width, inputs, size / 2));
        Ok(move |first: usize, result: &mut [f32]| match &whole {
            Some(image) => self.add(image, first, floor, result),
            None => {
                let pixels = result.len() / outputs;
                let block = &images.values[first * inputs..][..pixels * inputs];
                self.add(&Int8Image::new(block, pixels, inputs, 0), 0, floor, result)
            }
        })
    }
}

impl Strip {
    fn new(filters: &[f32], size: usize, bias: Group) -> Self {
        let depth = filters.len() / STRIP;
        let mut strip = Self {
            lines: vec![[[0; 4]; STRIP]; depth / 4],
            scales: [0.0; STRIP],
            offsets: [0; STRIP],
            bias,
        };
        for (output, filter) in filters.chunks_exact(depth).enumerate() {
            let (scale, rounded) = round_filter(filter, size);
            strip.scales[output] = scale;
            for (line, weights) in strip.lines.iter_mut().zip(rounded.as_chunks::<4>().0) {
                line[output] = *weights;
                strip.offsets[output] +=
                    LOWEST * line[output].into_iter().map(i32::from).sum::<i32>();
            }
        }
        strip
    }
}

/// One output's weights in whole steps, after the size of a step.
fn round_filter(filter: &[f32], size: usize) -> (f32, Vec<i8>) {
    let (isa, inputs) = (Isa::chosen(), filter.len() / (size * size));
    let steps = filter.chunks(size * inputs).map(|row| isa.weight_step(row));
    // With narrow sums a weight may be rounded the other way below, which needs a little more room.
    let step = steps.fold(0.0, f32::max) * if isa.has_narrow_sums { 1.02 } else { 1.0 };
    let mut rounded: Vec<i8> = filter.iter().map(|weight| (weight / step).round() as i8).collect();
    // Those steps are coarse. Neighbouring pixels are alike, so the errors of an input's taps are made to cancel.
    for input in (0..inputs).filter(|_| isa.has_narrow_sums && size > 1) {
        let taps = (input..filter.len()).step_by(inputs);
        let mut errors: Vec<_> =
            taps.map(|at| (filter[at] / step - f32::from(rounded[at]), at)).collect();
        let missing = errors.iter().map(|(error, _)| error).sum::<f32>().round();
        errors.sort_by(|a, b| (missing * b.0).total_cmp(&(missing * a.0)));
        for &(_, at) in errors.iter().take(missing.abs() as usize) {
            rounded[at] += missing.signum() as i8;
        }
    }
    (step, rounded)
}

impl Int8Image {
    fn new(image: &[f32], width: usize, channels: usize, border: usize) -> Self {
        let (row, stride) = (width * channels, (width + 2 * border) * channels);
        let scale = image.par_chunks(row).map(peak).reduce(|| 0.0, f32::max) / LEVELS as f32;
        // Adding this leaves the nearest whole number in a float's lowest bits.
        let (round, gain) = (((3 << 22) + LOWEST) as f32, scale.recip());
        let mut bytes = vec![LOWEST as u8; (image.len() / row + 2 * border) * stride];
        bytes[border * stride..].par_chunks_mut(stride).zip(image.par_chunks(row)).for_each(
            |(bytes, row)| {
                vectorised(
                    #[inline(always)]
                    || {
                        for (byte, value) in bytes[border * channels..].iter_mut().zip(row) {
                            *byte = (value * gain + round).to_bits() as u8;
                        }
                    },
                );
            },
        );
        Self { bytes, scale, width }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{largest_difference, noise, relative_error};
    use crate::{Arithmetic, Conv};

    #[test]
    fn int8_matches_plain() -> Result<()> {
        for (size, stride, height, width, inputs, outputs) in [
            (3, 1, 1, 1, 4, 64),
            (3, 1, 7, 19, 64, 128),
            (3, 1, 30, 5, 132, 192),
            (3, 2, 9, 34, 64, 128),
            (1, 1, 15, 9, 256, 64),
            (1, 2, 8, 37, 64, 128),
        ] {
            let [int8, plain] = [Arithmetic::Tuned, Arithmetic::F32].map(|arithmetic| {
                let (weight, bias) =
                    (noise(1, &[outputs, inputs, size, size]), noise(2, &[outputs]));
                Conv::rounded(weight, bias, stride, arithmetic).unwrap()
            });
            assert!(matches!(int8, Conv::Int8(_)));
            let image = (noise(3, &[1, height, width, inputs]).relu()? * 40.0)?;
            let error = relative_error(&int8.forward_relu(&image)?, &plain.forward_relu(&image)?);
            // Narrow sums leave these evenly spread weights a quarter of the steps.
            let most = if Isa::chosen().has_narrow_sums { 0.02 } else { 0.012 };
            assert!(error < most, "{height}x{width}x{inputs}: {error}");
            let (zeros, bare) = (image.zeros_like()?, int8.forward(&image)?);
            assert_eq!(largest_difference(&int8.forward(&zeros)?, &plain.forward(&zeros)?), 0.0);
            let residual = (noise(4, bare.dims()) * 100.0)?;
            let found = int8.add_relu(&image, residual.copy()?)?;
            assert_eq!(largest_difference(&found, &(bare + residual)?.relu()?), 0.0);
        }
        Ok(())
    }
}
