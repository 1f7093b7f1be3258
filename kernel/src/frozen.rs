//! A product with a weight that is not trained. candle's own would compute that weight's gradient too, and keep it.

use candle_core::backend::BackendStorage;
use candle_core::{
    CpuStorage, CudaStorage, CustomOp1, Layout, Result, Shape, Storage, Tensor, bail,
};

/// The weight is (outputs, inputs).
pub struct FrozenProduct(pub Tensor);

impl FrozenProduct {
    fn of<S: BackendStorage>(&self, x: &S, layout: &Layout, weight: &S) -> Result<(S, Shape)> {
        let ((rows, inputs), outputs) = (layout.shape().dims2()?, self.0.dim(0)?);
        if inputs != self.0.dim(1)? {
            bail!("a weight of {:?} was given {layout:?}", self.0.shape())
        }
        let transposed = self.0.layout().transpose(0, 1)?;
        let product = x.matmul(weight, (1, rows, outputs, inputs), layout, &transposed)?;
        Ok((product, (rows, outputs).into()))
    }
}

impl CustomOp1 for FrozenProduct {
    fn name(&self) -> &'static str {
        "frozen-product"
    }

    fn cpu_fwd(&self, x: &CpuStorage, layout: &Layout) -> Result<(CpuStorage, Shape)> {
        match &*self.0.storage_and_layout().0 {
            Storage::Cpu(weight) => self.of(x, layout, weight),
            _ => bail!("the weight is not on the CPU"),
        }
    }

    fn cuda_fwd(&self, x: &CudaStorage, layout: &Layout) -> Result<(CudaStorage, Shape)> {
        match &*self.0.storage_and_layout().0 {
            Storage::Cuda(weight) => self.of(x, layout, weight),
            _ => bail!("the weight is not on the GPU"),
        }
    }

    fn bwd(&self, _: &Tensor, _: &Tensor, gradient: &Tensor) -> Result<Option<Tensor>> {
        gradient.contiguous()?.matmul(&self.0).map(Some)
    }
}

#[cfg(test)]
mod tests {
    use candle_core::Var;

    use super::*;
    use crate::Linear;
    use crate::testing::{largest_difference, noise};

    #[test]
    fn only_the_input_gets_a_gradient_and_it_is_candles_own() -> Result<()> {
        let (x, weight) = (Var::from_tensor(&noise(1, &[3, 5]))?, noise(2, &[7, 5]));
        let gradients = |y: Tensor| (y * noise(3, &[3, 7]))?.sum_all()?.backward();
        let ours = gradients(Linear::Plain { weight: weight.clone(), bias: None }.forward(&x)?)?;
        let plain = gradients(x.matmul(&weight.t()?)?)?;
        assert!(largest_difference(ours.get(&x).unwrap(), plain.get(&x).unwrap()) < 1e-6);
        assert_eq!((ours.get_ids().count(), plain.get_ids().count()), (2, 3));
        Ok(())
    }
}
