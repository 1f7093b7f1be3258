//! The first layer of a vision transformer: each square patch of a picture becomes a token.

use candle_core::{Result, Tensor};

use docent_kernel::{Conv, WeightSource};

pub struct PatchEmbedding {
    /// Over whole patches, each as one pixel. Never in 8 bits.
    projection: Conv,
    positions: Tensor, // (patches, width)
    side: usize,
}

impl PatchEmbedding {
    pub fn load(source: &WeightSource, side: usize, positions: Tensor) -> Result<Self> {
        let width = positions.dim(1)?;
        let filters = source.get((width, 3, side, side), "weight")?;
        let filters = filters.permute((0, 2, 3, 1))?.reshape((width, (), 1, 1))?;
        let projection = Conv::new(filters, source.get(width, "bias")?, 1, source.arithmetic)?;
        Ok(Self { projection, positions, side })
    }

    /// (batch, pixels, pixels, 3) to (batch * patches, width). The pixels are let go before the
    /// layers take their room.
    pub fn forward(&self, images: Tensor) -> Result<Tensor> {
        let (batch, grid) = (images.dim(0)?, images.dim(1)? / self.side);
        let patches =
            squares(&images, batch, grid, self.side)?.reshape((batch, 1, grid * grid, ()))?;
        let x = self.projection.forward(&patches)?.to_dtype(self.positions.dtype())?;
        // A smaller grid takes the nearest positions. Blends of them give features further from the usual.
        let trained = self.positions.dim(0)?.isqrt();
        let nearest = |at: usize| (2 * at + 1) * trained / (2 * grid);
        let rows =
            (0..grid * grid).map(|at| (nearest(at / grid) * trained + nearest(at % grid)) as u32);
        let positions = self.positions.index_select(&Tensor::from_iter(rows, x.device())?, 0)?;
        x.broadcast_add(&positions)?.reshape(((), positions.dim(1)?))
    }
}

/// Cuts each of `batch` squares of cells, given row by row, into `count` by `count` squares of `side`
/// cells a side.
pub fn squares(cells: &Tensor, batch: usize, count: usize, side: usize) -> Result<Tensor> {
    let rows = cells.reshape((batch * count, side, count, ()))?;
    rows.transpose(1, 2)?.reshape((batch * count * count, ()))
}

/// Each of `batch` squares of cells, given row by row, resampled bilinearly to `to` cells a side.
pub fn resampled(cells: &Tensor, batch: usize, to: usize) -> Result<Tensor> {
    let (count, width) = cells.dims2()?;
    let from = (count / batch).isqrt();
    if from == to {
        return Ok(cells.clone());
    }
    let share = |at: usize| {
        let place = ((at / from) as f32 + 0.5) * from as f32 / to as f32 - 0.5;
        (1.0 - (place.clamp(0.0, (from - 1) as f32) - (at % from) as f32).abs()).max(0.0)
    };
    let shares = Tensor::from_iter((0..to * from).map(share), cells.device())?;
    let shares = shares.reshape((to, from))?.to_dtype(cells.dtype())?;
    let rows = shares.broadcast_matmul(&cells.reshape((batch, from, from * width))?)?;
    shares.broadcast_matmul(&rows.reshape((batch * to, from, width))?)?.reshape(((), width))
}

#[cfg(test)]
mod tests {
    use candle_core::Device;

    use super::*;

    #[test]
    fn each_square_of_a_batch_is_resampled_about_the_centres_of_its_cells() -> Result<()> {
        let cells = Tensor::new(&[0f32, 4., 0., 4., 0., 0., 8., 8.], &Device::Cpu)?.unsqueeze(1)?;
        let found = resampled(&cells, 2, 4)?.flatten_all()?.to_vec1::<f32>()?;
        assert_eq!(found[..16], [0., 1., 3., 4.].repeat(4));
        assert_eq!(found[16..], [[0.; 4], [2.; 4], [6.; 4], [8.; 4]].concat());
        Ok(())
    }
}
