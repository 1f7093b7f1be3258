//! Convolution of channels-last images, for inference.

use std::ops::Range;

use candle_core::{CpuStorage, CustomOp1, Layout, Result, Shape, Tensor, bail};
use rayon::prelude::*;

use super::conv_finish::Finish;
use super::conv_int8::{self, Int8Conv};
use super::tile::{self, Accumulate};
use super::{Arithmetic, Group, STRIP, in_blocks, values, vectorised, with_values};

/// The most output pixels that share one pass over the weights.
const PIXELS: usize = 126;

/// A square convolution with a bias, padded by half its size.
pub enum Conv {
    Int8(Int8Conv),
    Packed(PackedConv),
    Plain { weight: Tensor, bias: Tensor, stride: usize },
}

pub struct PackedConv {
    /// For each strip of outputs: its bias, then a line for each tap and input.
    lines: Vec<Group>,
    inputs: usize,
    size: usize,
    stride: usize,
}

/// One use of a `PackedConv`.
struct Fused<'a> {
    conv: &'a PackedConv,
    finish: Finish<'a>,
}

impl Conv {
    /// As `new`, but in 8 bits where the arithmetic and its shape allow. It then takes one image at a time,
    /// with no number below zero.
    pub fn rounded(
        weight: Tensor,
        bias: Tensor,
        stride: usize,
        arithmetic: Arithmetic,
    ) -> Result<Self> {
        match arithmetic
            .is_tuned()
            .then(|| Int8Conv::new(&weight, &bias, stride))
            .transpose()?
            .flatten()
        {
            Some(conv) => Ok(Self::Int8(conv)),
            None => Self::new(weight, bias, stride, arithmetic),
        }
    }

    /// `weight` is (outputs, inputs, size, size), as PyTorch keeps it.
    pub fn new(
        weight: Tensor,
        bias: Tensor,
        stride: usize,
        arithmetic: Arithmetic,
    ) -> Result<Self> {
        let (outputs, inputs, size, _) = weight.dims4()?;
        if !arithmetic.is_tuned() || outputs % STRIP != 0 {
            let dtype = arithmetic.dtype();
            return Ok(Self::Plain {
                weight: weight.to_dtype(dtype)?,
                bias: bias.to_dtype(dtype)?,
                stride,
            });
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
        Ok(Self::Packed(PackedConv { lines, inputs, size, stride }))
    }

    /// (batch, height, width, inputs) to (batch, height / stride, width / stride, outputs),
    /// in the type of the arithmetic.
    pub fn forward(&self, images: &Tensor) -> Result<Tensor> {
        self.apply(images, None, false)
    }

    /// The same, with `residual` added and then a ReLU.
    pub fn forward_relu(&self, images: &Tensor, residual: Option<&Tensor>) -> Result<Tensor> {
        self.apply(images, residual, true)
    }

    fn apply(&self, images: &Tensor, residual: Option<&Tensor>, has_relu: bool) -> Result<Tensor> {
        let fused = |run: &dyn Fn(Tensor, Finish) -> Result<Tensor>| {
            let floor = if has_relu { 0.0 } else { f32::NEG_INFINITY };
            let run = |residual: &[f32]| {
                run(images.contiguous()?, Finish { residual: residual.as_chunks().0, floor })
            };
            residual.map_or_else(|| run(&[]), |residual| with_values(residual, run))
        };
        let (weight, bias, stride) = match self {
            Self::Plain { weight, bias, stride } => (weight, bias, *stride),
            Self::Packed(conv) => {
                return fused(&|x, finish| x.apply_op1_no_bwd(&Fused { conv, finish }));
            }
            Self::Int8(conv) => {
                return fused(&|x, finish| x.apply_op1_no_bwd(&conv_int8::Fused(conv, finish)));
            }
        };
        let (images, size) = (images.to_dtype(weight.dtype())?.contiguous()?, weight.dim(2)?);
        let sums = if size == 1 && stride == 1 {
            let (batch, height, width, _) = images.dims4()?;
            let sums = images.flatten_to(2)?.matmul(&weight.flatten_from(1)?.t()?)?;
            sums.reshape((batch, height, width, ()))?
        } else {
            let images = images.permute((0, 3, 1, 2))?.contiguous()?;
            images.conv2d(weight, size / 2, stride, 1, 1)?.permute((0, 2, 3, 1))?
        };
        let sums = sums.broadcast_add(bias)?;
        let sums = residual.map_or(Ok(sums.clone()), |residual| sums + residual)?;
        if has_relu { sums.relu() } else { Ok(sums) }
    }
}

impl PackedConv {
    /// What each tap sees of the input for each of `pixels`: nothing, where it falls outside.
    fn taps<'a>(
        &self,
        (input, height, width): (&'a [f32], usize, usize),
        pixels: Range<usize>,
    ) -> Vec<Vec<Option<&'a [f32]>>> {
        let (rows, columns) = (height.div_ceil(self.stride), width.div_ceil(self.stride));
        let mut taps = vec![vec![None; pixels.len()]; self.size * self.size];
        for (at, pixel) in pixels.enumerate() {
            let (image, row, column) =
                (pixel / (rows * columns), pixel / columns % rows, pixel % columns);
            let inside = |place: usize, shift: usize, length: usize| {
                (place * self.stride + shift).checked_sub(self.size / 2).filter(|&at| at < length)
            };
            for (down, taps) in taps.chunks_exact_mut(self.size).enumerate() {
                let Some(y) = inside(row, down, height) else { continue };
                for (across, tap) in taps.iter_mut().enumerate() {
                    let start = |x| ((image * height + y) * width + x) * self.inputs;
                    tap[at] =
                        inside(column, across, width).map(|x| &input[start(x)..][..self.inputs]);
                }
            }
        }
        taps
    }

    /// Each pixel's taps side by side, for a first layer, where one tap's three colours are too short a row.
    fn patches(
        &self,
        (input, height, width): (&[f32], usize, usize),
        pixels: Range<usize>,
    ) -> Vec<f32> {
        let Self { inputs, size, stride, .. } = *self;
        let (rows, columns, border) = (height.div_ceil(stride), width.div_ceil(stride), size / 2);
        let mut patches = vec![0.0; pixels.len() * size * size * inputs];
        for (patch, pixel) in patches.chunks_exact_mut(size * size * inputs).zip(pixels) {
            let (image, top, left) = (
                pixel / (rows * columns),
                pixel / columns % rows * stride,
                pixel % columns * stride,
            );
            let (first, end) = (left.saturating_sub(border), width.min(left + border + 1));
            for (y, taps) in (top..).zip(patch.chunks_exact_mut(size * inputs)) {
                let Some(y) = y.checked_sub(border).filter(|&y| y < height) else { continue };
                let seen =
                    &input[(image * height + y) * width * inputs..][first * inputs..end * inputs];
                taps[(first + border - left) * inputs..][..seen.len()].copy_from_slice(seen);
            }
        }
        patches
    }
}

impl Fused<'_> {
    /// `first` is the place of `result` in the whole.
    fn write(&self, taps: &[Vec<Option<&[f32]>>], first: usize, result: &mut [f32]) {
        let length = 1 + self.conv.size.pow(2) * self.conv.inputs;
        let (pixels, count) = (taps[0].len(), self.conv.lines.len() / length);
        let mut columns: Vec<Vec<&mut Group>> =
            (0..count).map(|_| Vec::with_capacity(pixels)).collect();
        for pixel in result.as_chunks_mut().0.chunks_exact_mut(count) {
            columns.iter_mut().zip(pixel).for_each(|(column, place)| column.push(place));
        }
        let (finish, first) = (self.finish, first / STRIP);
        let strips = columns.into_par_iter().zip(self.conv.lines.par_chunks(length));
        strips.enumerate().for_each(|(strip, (mut column, lines))| {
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
                    for (pixel, sums) in column.into_iter().enumerate() {
                        let residual = finish.residual(first + pixel * count + strip);
                        for at in 0..STRIP {
                            sums[at] = finish.floored(sums[at] + lines[0][at] + residual[at]);
                        }
                    }
                },
            );
        });
    }
}

impl CustomOp1 for Fused<'_> {
    fn name(&self) -> &'static str {
        "packed-conv"
    }

    fn cpu_fwd(&self, storage: &CpuStorage, layout: &Layout) -> Result<(CpuStorage, Shape)> {
        let ((batch, height, width, inputs), conv) = (layout.shape().dims4()?, self.conv);
        if inputs != conv.inputs {
            bail!("a convolution of {} channels was given {layout:?}", conv.inputs)
        }
        let (input, depth) = (values(storage, layout)?, conv.size.pow(2) * inputs);
        let outputs = conv.lines.len() / (1 + depth) * STRIP;
        let (rows, columns) = (height.div_ceil(conv.stride), width.div_ceil(conv.stride));
        let pixels = batch * rows * columns;
        let block = pixels.div_ceil(pixels.div_ceil(PIXELS).max(1)).max(1);
        let result = in_blocks(pixels * outputs, block * outputs, |index, result| {
            let first = index * block;
            let (images, pixels) = ((input, height, width), first..first + result.len() / outputs);
            if inputs == 3 {
                let patches = conv.patches(images, pixels);
                self.write(&[patches.chunks(depth).map(Some).collect()], first * outputs, result);
            } else {
                self.write(&conv.taps(images, pixels), first * outputs, result);
            }
        });
        Ok((CpuStorage::F32(result), (batch, rows, columns, outputs).into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{largest_difference, noise};

    #[test]
    fn packed_matches_plain() -> Result<()> {
        for (size, stride, height, width, inputs) in [
            (1, 1, 30, 17, 5),
            (1, 2, 9, 8, 130),
            (3, 1, 21, 23, 5),
            (3, 2, 7, 10, 3),
            (7, 2, 45, 40, 3),
            (3, 1, 1, 1, 4),
        ] {
            let [packed, plain] = [Arithmetic::Tuned, Arithmetic::F32].map(|arithmetic| {
                let (weight, bias) = (noise(1, &[128, inputs, size, size]), noise(2, &[128]));
                Conv::new(weight, bias, stride, arithmetic).unwrap()
            });
            assert!(matches!(packed, Conv::Packed(_)));
            let images = noise(3, &[2, height, width, inputs]);
            let expected = plain.forward(&images)?;
            assert!(
                largest_difference(&packed.forward(&images)?, &expected) < 1e-4,
                "{size} by {stride}"
            );
            let residual = noise(4, expected.dims());
            let expected = (expected + &residual)?.relu()?;
            for conv in [packed, plain] {
                assert!(
                    largest_difference(&conv.forward_relu(&images, Some(&residual))?, &expected)
                        < 1e-4
                );
            }
        }
        Ok(())
    }
}
