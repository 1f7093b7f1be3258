//! Convolution of channels-last images, for inference.

use candle_core::{CpuStorage, CustomOp1, Layout, Result, Shape, Tensor, bail};
use rayon::prelude::*;
use rten_gemm::{BiasVector, GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_tensor::NdTensorView;

/// Output pixels in one matrix product: few enough that their patches stay in the cache.
const PIXELS_PER_BLOCK: usize = 384;

/// A square convolution with a bias, padded by half its size.
pub enum Conv {
    Packed(PackedConv),
    Plain { weight: Tensor, bias: Tensor, stride: usize },
}

pub struct PackedConv {
    weight: PackedBMatrix<f32>, // (size * size * inputs, outputs)
    bias: Vec<f32>,
    inputs: usize,
    size: usize,
    stride: usize,
}

impl Conv {
    /// `weight` is (outputs, inputs, size, size), as PyTorch keeps it.
    pub fn new(weight: Tensor, bias: Tensor, stride: usize) -> Result<Self> {
        if !weight.device().is_cpu() {
            return Ok(Self::Plain { weight, bias, stride });
        }
        let (outputs, inputs, size, _) = weight.dims4()?;
        let rows = weight.permute((0, 2, 3, 1))?.flatten_all()?.to_vec1::<f32>()?;
        let matrix = NdTensorView::from_data([outputs, size * size * inputs], rows.as_slice());
        let weight = GemmExecutor::<f32>::new().prepack_b(matrix.transposed());
        Ok(Self::Packed(PackedConv { weight, bias: bias.to_vec1()?, inputs, size, stride }))
    }

    /// (batch, height, width, inputs) to (batch, height / stride, width / stride, outputs).
    pub fn forward(&self, images: &Tensor) -> Result<Tensor> {
        match self {
            Self::Packed(packed) => images.contiguous()?.apply_op1_no_bwd(packed),
            Self::Plain { weight, bias, stride } => images
                .permute((0, 3, 1, 2))?
                .contiguous()?
                .conv2d(weight, weight.dim(2)? / 2, *stride, 1, 1)?
                .permute((0, 2, 3, 1))?
                .broadcast_add(bias),
        }
    }
}

impl PackedConv {
    /// One row for each output pixel from `first` on: the input values under the filter.
    fn patches(
        &self,
        input: &[f32],
        (height, width): (usize, usize),
        first: usize,
        count: usize,
    ) -> Vec<f32> {
        let (rows, columns) = (height.div_ceil(self.stride), width.div_ceil(self.stride));
        let (pad, line) = (self.size / 2, self.size * self.inputs);
        let mut patches = vec![0.0; count * self.size * line];
        for (patch, pixel) in patches.chunks_exact_mut(self.size * line).zip(first..) {
            let image = pixel / (rows * columns);
            let (y, x) = (pixel / columns % rows * self.stride, pixel % columns * self.stride);
            let (left, right) = (x.saturating_sub(pad), (x + pad + 1).min(width));
            for (dy, out) in patch.chunks_exact_mut(line).enumerate() {
                if let Some(row) = (y + dy).checked_sub(pad).filter(|&row| row < height) {
                    let start = (image * height + row) * width;
                    let values =
                        &input[(start + left) * self.inputs..(start + right) * self.inputs];
                    out[(left + pad - x) * self.inputs..][..values.len()].copy_from_slice(values);
                }
            }
        }
        patches
    }
}

impl CustomOp1 for PackedConv {
    fn name(&self) -> &'static str {
        "packed-conv"
    }

    fn cpu_fwd(&self, storage: &CpuStorage, layout: &Layout) -> Result<(CpuStorage, Shape)> {
        let (batch, height, width, inputs) = layout.shape().dims4()?;
        if inputs != self.inputs {
            bail!("a convolution of {} channels was given {layout:?}", self.inputs)
        }
        let input = super::values(storage, layout)?;
        let (outputs, depth) = (self.bias.len(), self.size * self.size * inputs);
        let shape = Shape::from((
            batch,
            height.div_ceil(self.stride),
            width.div_ceil(self.stride),
            outputs,
        ));
        let mut output = vec![0.0; shape.elem_count()];
        let blocks = output.par_chunks_mut(PIXELS_PER_BLOCK * outputs).enumerate();
        blocks.try_for_each(|(block, out)| {
            let (first, count) = (block * PIXELS_PER_BLOCK, out.len() / outputs);
            let gathered;
            let patches = if self.size == 1 && self.stride == 1 {
                &input[first * depth..][..count * depth]
            } else {
                gathered = self.patches(input, (height, width), first, count);
                gathered.as_slice()
            };
            let patches = GemmInputA::Unpacked(NdTensorView::from_data([count, depth], patches));
            let options =
                GemmOptions { bias: Some(BiasVector::Row(&self.bias)), ..Default::default() };
            GemmExecutor::<f32>::new()
                .gemm(out, patches, GemmInputB::Packed(&self.weight), options)
                .map_err(candle_core::Error::msg)
        })?;
        Ok((CpuStorage::F32(output), shape))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{largest_difference, noise};

    #[test]
    fn packed_matches_plain() {
        for (size, stride, height, width) in [
            (1, 1, 30, 17),
            (1, 2, 9, 8),
            (3, 1, 21, 23),
            (3, 2, 7, 10),
            (7, 2, 45, 40),
            (3, 1, 1, 1),
        ] {
            let (weight, bias) = (noise(1, &[19, 5, size, size]), noise(2, &[19]));
            let images = noise(3, &[2, height, width, 5]);
            let packed = Conv::new(weight.clone(), bias.clone(), stride).unwrap();
            assert!(matches!(packed, Conv::Packed(_)));
            let plain = Conv::Plain { weight, bias, stride };
            let [packed, plain] = [packed, plain].map(|conv| conv.forward(&images).unwrap());
            assert!(largest_difference(&packed, &plain) < 1e-4, "{size} by {stride}");
        }
    }
}
