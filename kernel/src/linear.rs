//! A layer whose weights are fixed.

use std::ops::Range;

use candle_core::{CpuStorage, CustomOp1, DType, Layout, Result, Shape, Tensor, bail};

use super::frozen::FrozenProduct;
use super::int8::Storage;
use super::{
    Arithmetic, Int8Matrix, Int8Rows, STRIP, add, even_block, gather, in_blocks, values,
    with_values,
};

/// Rows in one product: few enough that its results stay in the cache.
pub const ROWS: usize = 72;
/// Up to this many rows, the time is that of reading the matrix, so the threads share that out.
pub const FEW_ROWS: usize = 16;

pub enum Linear {
    Int8(Int8Linear),
    /// The weight, (outputs, inputs), may be in f16. All else is f32.
    Plain {
        weight: Tensor,
        bias: Option<Tensor>,
    },
}

#[derive(Clone)]
pub struct Int8Linear {
    pub matrix: Int8Matrix,
    /// With it, a gradient can pass through.
    pub transposed: Option<Int8Matrix>,
    /// Empty if there is none.
    pub bias: Vec<f32>,
}

impl Linear {
    /// (outputs, inputs) in 8 bits, if there is a kernel for it. Outputs of zero fill its last strip.
    pub fn rounded(weight: &Tensor) -> Result<Option<Self>> {
        let inputs = weight.dim(1)?;
        if !weight.device().is_cpu() || inputs % STRIP != 0 {
            return Ok(None);
        }
        let matrix = Int8Matrix::new([pack(weight)?], inputs);
        Ok(Some(Self::Int8(Int8Linear { matrix, transposed: None, bias: Vec::new() })))
    }

    /// That of the network which it was loaded for, and so of the operations beside it.
    pub fn arithmetic(&self) -> Arithmetic {
        match self {
            Self::Int8(Int8Linear { transposed: None, .. }) => Arithmetic::Tuned,
            Self::Int8(_) => Arithmetic::TunedWithGradients,
            Self::Plain { weight, .. } if weight.dtype() == DType::F16 => Arithmetic::F16,
            Self::Plain { .. } => Arithmetic::F32,
        }
    }

    /// (rows, inputs) to (rows, outputs).
    pub fn forward(&self, x: &Tensor) -> Result<Tensor> {
        match self {
            Self::Int8(layer) => x.contiguous()?.apply_op1(layer.clone()),
            Self::Plain { weight, bias } => {
                let x = x.to_dtype(weight.dtype())?;
                let y = match x.track_op() && !weight.track_op() {
                    true => x.contiguous()?.apply_op1(FrozenProduct(weight.clone()))?,
                    false => x.matmul(&weight.t()?)?,
                };
                let y = y.to_dtype(DType::F32)?;
                bias.as_ref().map_or(Ok(y.clone()), |bias| y.broadcast_add(bias))
            }
        }
    }
}

impl Int8Linear {
    /// On this thread, and leaving `rows` scrambled.
    pub fn apply(&self, rows: &mut [f32], result: &mut [f32]) {
        let mut steps = Int8Rows::default();
        steps.round(rows, self.matrix.inputs);
        self.matrix.multiply(&steps, &self.bias, result);
    }

    fn apply_by_strip(&self, rows: &[f32]) -> Vec<f32> {
        let (mut steps, mut product) = (Int8Rows::default(), Vec::new());
        steps.round(&mut rows.to_vec(), self.matrix.inputs);
        self.matrix.multiply_by_strip(&steps, &mut product);
        let mut result = vec![0.0; steps.count() * self.matrix.outputs()];
        for (row, place) in result.chunks_exact_mut(self.matrix.outputs()).enumerate() {
            gather(&product, (row, steps.count()), place.as_chunks_mut().0);
            add(place, &self.bias);
        }
        result
    }

    /// The number of rows.
    pub fn check(&self, layout: &Layout) -> Result<usize> {
        match layout.shape().dims2()? {
            (rows, inputs) if inputs == self.matrix.inputs => Ok(rows),
            _ => bail!("a layer of {} inputs was given {layout:?}", self.matrix.inputs),
        }
    }
}

impl CustomOp1 for Int8Linear {
    fn name(&self) -> &'static str {
        "int8-linear"
    }

    fn cpu_fwd(&self, storage: &CpuStorage, layout: &Layout) -> Result<(CpuStorage, Shape)> {
        let (rows, x) = (self.check(layout)?, values(storage, layout)?);
        let (inputs, outputs) = (self.matrix.inputs, self.matrix.outputs());
        if (1..=FEW_ROWS).contains(&rows) {
            return Ok((CpuStorage::F32(self.apply_by_strip(x)), (rows, outputs).into()));
        }
        let block = even_block(rows, ROWS);
        let result = in_blocks(rows * outputs, block * outputs, |index, result| {
            let rows = &x[index * block * inputs..][..result.len() / outputs * inputs];
            self.apply(&mut rows.to_vec(), result);
        });
        Ok((CpuStorage::F32(result), (rows, outputs).into()))
    }

    fn bwd(&self, _: &Tensor, _: &Tensor, gradient: &Tensor) -> Result<Option<Tensor>> {
        let Some(matrix) = self.transposed.clone() else {
            bail!("this layer was not loaded to pass a gradient")
        };
        let back = Self { matrix, transposed: None, bias: Vec::new() };
        gradient.contiguous()?.apply_op1_no_bwd(&back).map(Some)
    }
}

pub(super) fn pack(weight: &Tensor) -> Result<(Storage, Range<usize>)> {
    with_values(&weight.contiguous()?, |values| Ok(Int8Matrix::part(values, weight.dim(1)?)))
}

#[cfg(test)]
mod tests {
    use candle_core::Var;

    use super::*;
    use crate::testing::{noise, relative_error, source};

    fn layer(inputs: usize, outputs: usize, arithmetic: Arithmetic) -> Linear {
        source(arithmetic).linear(&[("first", outputs), ("second", 64)], inputs, true).unwrap()
    }

    #[test]
    fn int8_and_f16_match_plain_and_so_do_their_gradients() -> Result<()> {
        for (rows, inputs, outputs) in [(1, 64, 128), (3, 576, 192), (150, 1088, 64)] {
            let x = Var::from_tensor(&noise(3, &[rows, inputs]))?;
            let [int8, half, plain] =
                [Arithmetic::TunedWithGradients, Arithmetic::F16, Arithmetic::F32].map(|kind| {
                    let layer = layer(inputs, outputs, kind);
                    assert_eq!(layer.arithmetic(), kind);
                    let y = layer.forward(&x).unwrap();
                    let loss = (&y * noise(4, y.dims())).unwrap().sum_all().unwrap();
                    [y, loss.backward().unwrap().remove(&x).unwrap()]
                });
            for at in 0..2 {
                assert!(relative_error(&int8[at], &plain[at]) < 0.025, "{rows}x{inputs}");
                assert!(relative_error(&half[at], &plain[at]) < 0.01, "{rows}x{inputs}");
            }
        }
        Ok(())
    }

    #[test]
    fn any_number_of_outputs_can_be_rounded_and_only_whole_groups_of_inputs() -> Result<()> {
        let (weight, x) = (noise(1, &[128, 70]).t()?, noise(2, &[3, 128]));
        let rounded = Linear::rounded(&weight)?.unwrap().forward(&x)?.narrow(1, 0, 70)?;
        assert!(relative_error(&rounded, &x.matmul(&weight.t()?)?) < 0.025);
        assert!(Linear::rounded(&weight.t()?)?.is_none());
        Ok(())
    }

    #[test]
    fn a_row_of_zeros_gives_the_bias() -> Result<()> {
        let zeros = noise(2, &[2, 128]).zeros_like()?;
        let [int8, plain] = [Arithmetic::Tuned, Arithmetic::F32].map(|kind| layer(128, 64, kind));
        assert_eq!(
            int8.forward(&zeros)?.to_vec2::<f32>()?,
            plain.forward(&zeros)?.to_vec2::<f32>()?
        );
        Ok(())
    }
}
