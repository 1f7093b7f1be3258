//! A layer whose weights are fixed.

use std::sync::Arc;

use candle_core::{CpuStorage, CustomOp1, Layout, Result, Shape, Tensor, bail};
use rten_simd::SimdUnaryOp;
use rten_vecmath::ApproxGelu;

use super::int8::{GROUP, Int8Matrix};
use super::{is_tuned_for, values, vectorised};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arithmetic {
    /// candle's own, which every device has.
    Plain,
    Int8,
    /// Keeps the transposed matrix too, so that a gradient can pass through.
    Int8WithGradients,
}

pub enum Linear {
    Int8(Int8Linear),
    Plain { weight: Tensor, bias: Option<Tensor> },
}

#[derive(Clone)]
pub struct Int8Linear {
    matrix: Arc<Int8Matrix>,
    transposed: Option<Arc<Int8Matrix>>,
    bias: Arc<[f32]>,
    gelu: bool,
}

impl Linear {
    /// `weight` is (outputs, inputs). Where there is no 8-bit kernel, the arithmetic is plain.
    pub fn new(weight: Tensor, bias: Option<Tensor>, arithmetic: Arithmetic) -> Result<Self> {
        let fits = is_tuned_for(&weight) && weight.dims().iter().all(|side| side % GROUP == 0);
        if arithmetic == Arithmetic::Plain || !fits {
            return Ok(Self::Plain { weight, bias });
        }
        let pack = |weight: &Tensor| -> Result<_> {
            Ok(Arc::new(Int8Matrix::new(&weight.flatten_all()?.to_vec1()?, weight.dim(1)?)))
        };
        let transposed = (arithmetic == Arithmetic::Int8WithGradients).then(|| pack(&weight.t()?));
        Ok(Self::Int8(Int8Linear {
            matrix: pack(&weight)?,
            transposed: transposed.transpose()?,
            bias: bias.map_or(Ok(Vec::new()), |bias| bias.to_vec1())?.into(),
            gelu: false,
        }))
    }

    /// (rows, inputs) to (rows, outputs).
    pub fn forward(&self, x: &Tensor) -> Result<Tensor> {
        match self {
            Self::Int8(layer) => x.contiguous()?.apply_op1(layer.clone()),
            Self::Plain { weight, bias: None } => x.matmul(&weight.t()?),
            Self::Plain { weight, bias: Some(bias) } => x.matmul(&weight.t()?)?.broadcast_add(bias),
        }
    }

    /// The same, followed by GELU in its tanh form.
    pub fn forward_gelu(&self, x: &Tensor) -> Result<Tensor> {
        match self {
            Self::Int8(layer) => {
                x.contiguous()?.apply_op1(Int8Linear { gelu: true, ..layer.clone() })
            }
            Self::Plain { .. } => self.forward(x)?.gelu(),
        }
    }
}

impl CustomOp1 for Int8Linear {
    fn name(&self) -> &'static str {
        "int8-linear"
    }

    fn cpu_fwd(&self, storage: &CpuStorage, layout: &Layout) -> Result<(CpuStorage, Shape)> {
        let (rows, inputs) = layout.shape().dims2()?;
        if inputs != self.matrix.inputs {
            bail!("a layer of {} inputs was given {layout:?}", self.matrix.inputs)
        }
        let result = self.matrix.multiply(values(storage, layout)?, |row| {
            vectorised(
                #[inline(always)]
                || row.iter_mut().zip(self.bias.iter()).for_each(|(value, bias)| *value += bias),
            );
            if self.gelu {
                ApproxGelu {}.map_mut(row);
            }
        })?;
        Ok((CpuStorage::F32(result), (rows, self.matrix.outputs()).into()))
    }

    fn bwd(&self, _: &Tensor, _: &Tensor, gradient: &Tensor) -> Result<Option<Tensor>> {
        let Some(matrix) = self.transposed.clone().filter(|_| !self.gelu) else {
            bail!("this layer was not loaded to pass a gradient")
        };
        let back = Self { matrix, transposed: None, bias: Arc::default(), gelu: false };
        gradient.contiguous()?.apply_op1_no_bwd(&back).map(Some)
    }
}

#[cfg(test)]
mod tests {
    use candle_core::Var;

    use super::*;
    use crate::testing::{noise, relative_error};

    #[test]
    fn int8_matches_plain_and_so_does_its_gradient() -> Result<()> {
        for (rows, inputs, outputs) in [(1, 64, 128), (3, 576, 192), (150, 1088, 64)] {
            let [int8, plain] = [Arithmetic::Int8WithGradients, Arithmetic::Plain].map(|kind| {
                Linear::new(noise(1, &[outputs, inputs]), Some(noise(2, &[outputs])), kind).unwrap()
            });
            assert!(matches!(int8, Linear::Int8(_)));
            let x = Var::from_tensor(&noise(3, &[rows, inputs]))?;
            let gradient = |layer: &Linear| -> Result<Tensor> {
                let loss = (layer.forward(&x)? * noise(4, &[rows, outputs]))?.sum_all()?;
                Ok(loss.backward()?.remove(&x).unwrap())
            };
            for (ours, theirs) in [
                (int8.forward(&x)?, plain.forward(&x)?),
                (int8.forward_gelu(&x)?, plain.forward_gelu(&x)?),
                (gradient(&int8)?, gradient(&plain)?),
            ] {
                assert!(relative_error(&ours, &theirs) < 0.025, "{rows}x{inputs}x{outputs}");
            }
        }
        Ok(())
    }

    #[test]
    fn a_row_of_zeros_gives_zeros() -> Result<()> {
        let layer = Linear::new(noise(1, &[64, 128]), None, Arithmetic::Int8)?;
        let result = layer.forward(&noise(2, &[2, 128]).zeros_like()?)?;
        assert_eq!(result.abs()?.sum_all()?.to_scalar::<f32>()?, 0.0);
        Ok(())
    }
}
