//! Convolution of channels-last images, for inference.

use candle_core::{Result, Tensor};

use super::Arithmetic;
use super::conv_int8::Int8Conv;
use super::conv_op::convolve;
use super::conv_packed::PackedConv;

/// A square convolution with a bias, padded by half its size.
pub enum Conv {
    Int8(Int8Conv),
    Packed(PackedConv),
    Plain { weight: Tensor, bias: Tensor, stride: usize },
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
        if arithmetic.is_tuned()
            && let Some(conv) = Int8Conv::new(&weight, &bias, stride)?
        {
            return Ok(Self::Int8(conv));
        }
        Self::new(weight, bias, stride, arithmetic)
    }

    /// `weight` is (outputs, inputs, size, size), as PyTorch keeps it.
    pub fn new(
        weight: Tensor,
        bias: Tensor,
        stride: usize,
        arithmetic: Arithmetic,
    ) -> Result<Self> {
        if arithmetic.is_tuned()
            && let Some(conv) = PackedConv::new(&weight, &bias, stride)?
        {
            return Ok(Self::Packed(conv));
        }
        let dtype = arithmetic.dtype();
        Ok(Self::Plain { weight: weight.to_dtype(dtype)?, bias: bias.to_dtype(dtype)?, stride })
    }

    /// (batch, height, width, inputs) to (batch, height / stride, width / stride, outputs),
    /// in the type of the arithmetic.
    pub fn forward(&self, images: &Tensor) -> Result<Tensor> {
        self.apply(images, None, false)
    }

    /// The same, and then a ReLU.
    pub fn forward_relu(&self, images: &Tensor) -> Result<Tensor> {
        self.apply(images, None, true)
    }

    /// The same, with `residual` added before the ReLU. The tuned path writes the result over `residual`, and so
    /// over any clone of it, which must not be `images`.
    pub fn add_relu(&self, images: &Tensor, residual: Tensor) -> Result<Tensor> {
        self.apply(images, Some(residual), true)
    }

    fn apply(&self, images: &Tensor, residual: Option<Tensor>, has_relu: bool) -> Result<Tensor> {
        let floor = if has_relu { 0.0 } else { f32::NEG_INFINITY };
        let (weight, bias, stride) = match self {
            Self::Plain { weight, bias, stride } => (weight, bias, *stride),
            Self::Packed(conv) => return convolve(conv, images, residual, floor),
            Self::Int8(conv) => return convolve(conv, images, residual, floor),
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
                    largest_difference(&conv.add_relu(&images, residual.copy()?)?, &expected)
                        < 1e-4
                );
            }
        }
        Ok(())
    }
}
