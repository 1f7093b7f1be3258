//! Halving channels-last images by taking the largest value, for inference.

use candle_core::{CpuStorage, CustomOp1, Layout, Result, Shape, Tensor};

use super::{in_blocks, is_tuned_for, values, vectorised};

struct Pool(usize);

/// Over squares of 2, or of 3 with a border. The images come from a ReLU, so the border is zeros.
pub fn max_pool(images: &Tensor, size: usize) -> Result<Tensor> {
    if is_tuned_for(images) {
        images.contiguous()?.apply_op1_no_bwd(&Pool(size))
    } else {
        plain(images, size)
    }
}

fn plain(images: &Tensor, size: usize) -> Result<Tensor> {
    let border = size % 2;
    let images = images.pad_with_zeros(1, border, border)?.pad_with_zeros(2, border, border)?;
    images
        .permute((0, 3, 1, 2))?
        .contiguous()?
        .max_pool2d_with_stride(size, 2)?
        .permute((0, 2, 3, 1))
}

impl CustomOp1 for Pool {
    fn name(&self) -> &'static str {
        "max-pool"
    }

    fn cpu_fwd(&self, storage: &CpuStorage, layout: &Layout) -> Result<(CpuStorage, Shape)> {
        let (batch, height, width, channels) = layout.shape().dims4()?;
        let (input, border) = (values(storage, layout)?, self.0 % 2);
        let (rows, columns) = ((height + border) / 2, (width + border) / 2);
        let under =
            |at: usize, length: usize| (2 * at).saturating_sub(border)..length.min(2 * at + 2);
        let result =
            in_blocks(batch * rows * columns * channels, columns * channels, |row, result| {
                vectorised(
                    #[inline(always)]
                    || {
                        for y in under(row % rows, height) {
                            let line = &input[(row / rows * height + y) * width * channels..];
                            for (column, largest) in result.chunks_exact_mut(channels).enumerate() {
                                for x in under(column, width) {
                                    for (largest, &value) in
                                        largest.iter_mut().zip(&line[x * channels..])
                                    {
                                        *largest = if value > *largest { value } else { *largest };
                                    }
                                }
                            }
                        }
                    },
                );
            });
        Ok((CpuStorage::F32(result), (batch, rows, columns, channels).into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{largest_difference, noise};

    #[test]
    fn tuned_matches_plain() -> Result<()> {
        for (size, height, width) in [(2, 4, 6), (2, 7, 3), (3, 8, 8), (3, 5, 9), (3, 1, 1)] {
            let images = noise(1, &[2, height, width, 19]).relu()?;
            assert_eq!(largest_difference(&max_pool(&images, size)?, &plain(&images, size)?), 0.0);
        }
        Ok(())
    }
}
