//! A tuned convolution as one of candle's operations: it shares the output's pixels among the threads.

use candle_core::{CpuStorage, CustomOp1, InplaceOp2, Layout, Result, Shape, Tensor, bail};
use rayon::prelude::*;

use super::{Group, in_blocks, values};

/// The most output pixels that share one pass over the weights.
const PIXELS: usize = 126;

#[derive(Clone, Copy)]
pub struct Filters {
    pub inputs: usize,
    pub outputs: usize,
    pub size: usize,
    pub stride: usize,
}

/// Channels-last images, one after another.
#[derive(Clone, Copy)]
pub struct Images<'a> {
    pub values: &'a [f32],
    pub batch: usize,
    pub height: usize,
    pub width: usize,
}

pub trait ConvKernel: Sync {
    fn filters(&self) -> Filters;

    /// A function that is given a block of the output with the number of its first pixel. It adds the convolution
    /// to what is there, and raises each sum to at least `floor`.
    fn adder(&self, images: Images, floor: f32) -> Result<impl Fn(usize, &mut [f32]) + Sync>;
}

struct ConvOp<'a, K> {
    kernel: &'a K,
    floor: f32,
}

/// The convolution of `images`, raised to at least `floor`. With `onto`, it is added to that in place.
pub fn convolve(
    kernel: &impl ConvKernel,
    images: &Tensor,
    onto: Option<Tensor>,
    floor: f32,
) -> Result<Tensor> {
    let (op, images) = (ConvOp { kernel, floor }, images.contiguous()?);
    let Some(onto) = onto else { return images.apply_op1_no_bwd(&op) };
    let onto = onto.contiguous()?;
    onto.inplace_op2(&images, &op)?;
    Ok(onto)
}

impl<K: ConvKernel> ConvOp<'_, K> {
    /// The images, the shape of the result, and how many pixels a block of it has.
    fn plan<'a>(
        &self,
        storage: &'a CpuStorage,
        layout: &Layout,
    ) -> Result<(Images<'a>, Shape, usize)> {
        let Filters { inputs, outputs, stride, .. } = self.kernel.filters();
        let (batch, height, width, channels) = layout.shape().dims4()?;
        let (rows, columns) = (height.div_ceil(stride), width.div_ceil(stride));
        let pixels = batch * rows * columns;
        if channels != inputs || pixels == 0 {
            bail!("a convolution of {inputs} channels was given {layout:?}")
        }
        let images = Images { values: values(storage, layout)?, batch, height, width };
        Ok((
            images,
            (batch, rows, columns, outputs).into(),
            pixels.div_ceil(pixels.div_ceil(PIXELS)),
        ))
    }
}

impl<K: ConvKernel> CustomOp1 for ConvOp<'_, K> {
    fn name(&self) -> &'static str {
        "conv"
    }

    fn cpu_fwd(&self, storage: &CpuStorage, layout: &Layout) -> Result<(CpuStorage, Shape)> {
        let (images, shape, block) = self.plan(storage, layout)?;
        let (add, outputs) =
            (self.kernel.adder(images, self.floor)?, self.kernel.filters().outputs);
        let result =
            in_blocks(shape.elem_count(), block * outputs, |index, part| add(index * block, part));
        Ok((CpuStorage::F32(result), shape))
    }
}

impl<K: ConvKernel> InplaceOp2 for ConvOp<'_, K> {
    fn name(&self) -> &'static str {
        "conv-onto"
    }

    fn cpu_fwd(
        &self,
        onto: &mut CpuStorage,
        onto_layout: &Layout,
        storage: &CpuStorage,
        layout: &Layout,
    ) -> Result<()> {
        let (images, shape, block) = self.plan(storage, layout)?;
        let result = match (onto, onto_layout.contiguous_offsets()) {
            (CpuStorage::F32(all), Some((start, end))) if *onto_layout.shape() == shape => {
                &mut all[start..end]
            }
            _ => bail!("a convolution of shape {shape:?} cannot be added to {onto_layout:?}"),
        };
        let (add, outputs) =
            (self.kernel.adder(images, self.floor)?, self.kernel.filters().outputs);
        let blocks = result.par_chunks_mut(block * outputs).enumerate();
        blocks.for_each(|(index, part)| add(index * block, part));
        Ok(())
    }
}

/// For each of the `strips` of outputs, its place in every pixel of `result`. Threads can then share out the strips.
pub fn by_strip(result: &mut [f32], strips: usize) -> Vec<Vec<&mut Group>> {
    let pixels = result.as_chunks_mut().0.chunks_exact_mut(strips);
    let mut columns = Vec::from_iter((0..strips).map(|_| Vec::with_capacity(pixels.len())));
    for pixel in pixels {
        columns.iter_mut().zip(pixel).for_each(|(column, place)| column.push(place));
    }
    columns
}

/// Unlike `f32::max`, it keeps a NaN.
#[inline(always)]
pub fn floored(sum: f32, floor: f32) -> f32 {
    if sum < floor { floor } else { sum }
}
