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
        x.broadcast_add(&self.positions)?.reshape(((), self.positions.dim(1)?))
    }
}

/// Cuts each of `batch` squares of cells, given row by row, into `count` by `count` squares of `side`
/// cells a side.
pub fn squares(cells: &Tensor, batch: usize, count: usize, side: usize) -> Result<Tensor> {
    let rows = cells.reshape((batch * count, side, count, ()))?;
    rows.transpose(1, 2)?.reshape((batch * count * count, ()))
}
