//! A convolution in 8 bits, for a channels-last image that comes from a ReLU.
//!
//! Weights have a scale for each output, and the image has one scale, so that all the taps add up
//! in whole numbers. The image is rounded once, with a border. The taps of a row then lie side by
//! side in memory, and no patches are copied.

use bytemuck::{cast_mut, cast_slice};
use candle_core::{CpuStorage, CustomOp1, Layout, Result, Shape, Tensor, bail};
use rayon::prelude::*;

use super::conv_finish::Finish;
use super::int8::Line;
use super::reduce::peak;
use super::tile::{self, Accumulate, Int8, Isa, ZERO};
use super::{Group, STRIP, in_blocks, values, vectorised, with_values};

/// The most output pixels that share one pass over the weights.
const PIXELS: usize = 126;
/// No input is negative, so they use the whole range: from `LOWEST`, which is zero, to this much above.
const LEVELS: i32 = 254;
const LOWEST: i32 = ZERO - LEVELS / 2;

pub struct Int8Conv {
    strips: Vec<Strip>,
    inputs: usize,
    size: usize,
    stride: usize,
}

/// One use of an `Int8Conv`.
pub(super) struct Fused<'a>(pub &'a Int8Conv, pub Finish<'a>);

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
        Ok(Some(Self { strips, inputs, size, stride }))
    }
}

impl Fused<'_> {
    /// Writes the pixels from number `first` on, as many as `result` has room for.
    fn write(&self, image: &Int8Image, first: usize, result: &mut [f32]) {
        let Self(&Int8Conv { ref strips, inputs, size, stride }, finish) = *self;
        let (count, across) = (strips.len(), image.width.div_ceil(stride));
        let row_bytes = (image.width + size - 1) * inputs;
        let pixels = first..first + result.len() / (count * STRIP);
        let corners: Vec<usize> =
            pixels.map(|at| stride * (at / across * row_bytes + at % across * inputs)).collect();
        let mut columns: Vec<Vec<&mut Group>> =
            (0..count).map(|_| Vec::with_capacity(corners.len())).collect();
        for pixel in result.as_chunks_mut().0.chunks_exact_mut(count) {
            columns.iter_mut().zip(pixel).for_each(|(column, place)| column.push(place));
        }
        columns.into_par_iter().zip(strips).enumerate().for_each(|(index, (mut column, strip))| {
            for (row, lines) in strip.lines.chunks(strip.lines.len() / size).enumerate() {
                let taps = corners.iter().map(|corner| {
                    cast_slice::<u8, [Int8; 4]>(
                        &image.bytes[corner + row * row_bytes..][..size * inputs],
                    )
                });
                let sums = column.iter_mut().map(|sums| cast_mut(&mut **sums));
                tile::multiply(
                    taps.zip(sums),
                    lines,
                    if row == 0 { Accumulate::Replace } else { Accumulate::AddTo },
                );
            }
            vectorised(
                #[inline(always)]
                || {
                    let (scales, offsets, bias) =
                        (strip.scales.map(|scale| scale * image.scale), strip.offsets, strip.bias);
                    for (pixel, sums) in (first..).zip(column) {
                        let residual = finish.residual(pixel * count + index);
                        for at in 0..STRIP {
                            let sum = (sums[at].to_bits() as i32 - offsets[at]) as f32 * scales[at];
                            sums[at] = finish.floored(sum + bias[at] + residual[at]);
                        }
                    }
                },
            );
        });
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

impl CustomOp1 for Fused<'_> {
    fn name(&self) -> &'static str {
        "int8-conv"
    }

    fn cpu_fwd(&self, storage: &CpuStorage, layout: &Layout) -> Result<(CpuStorage, Shape)> {
        let ((batch, height, width, inputs), conv) = (layout.shape().dims4()?, self.0);
        if batch != 1 || inputs != conv.inputs || height * width == 0 {
            bail!("a convolution of one image of {} channels was given {layout:?}", conv.inputs)
        }
        let image = Int8Image::new(values(storage, layout)?, width, inputs, conv.size / 2);
        let (rows, columns) = (height.div_ceil(conv.stride), width.div_ceil(conv.stride));
        let (pixels, outputs) = (rows * columns, conv.strips.len() * STRIP);
        let block = pixels.div_ceil(pixels.div_ceil(PIXELS));
        let result = in_blocks(pixels * outputs, block * outputs, |index, result| {
            self.write(&image, index * block, result)
        });
        Ok((CpuStorage::F32(result), (1, rows, columns, outputs).into()))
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
            let error = relative_error(
                &int8.forward_relu(&image, None)?,
                &plain.forward_relu(&image, None)?,
            );
            // Narrow sums leave these evenly spread weights a quarter of the steps.
            let most = if Isa::chosen().has_narrow_sums { 0.02 } else { 0.012 };
            assert!(error < most, "{height}x{width}x{inputs}: {error}");
            let (zeros, bare) = (image.zeros_like()?, int8.forward(&image)?);
            assert_eq!(largest_difference(&int8.forward(&zeros)?, &plain.forward(&zeros)?), 0.0);
            let residual = (noise(4, bare.dims()) * 100.0)?;
            let found = int8.forward_relu(&image, Some(&residual))?;
            assert_eq!(largest_difference(&found, &(bare + residual)?.relu()?), 0.0);
        }
        Ok(())
    }
}
