//! Seeded random parameters of any shape, to run a network without its published weights.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use candle_core::{DType, Device, Result, Shape, Tensor, bail};
use candle_nn::var_builder::SimpleBackend;
use candle_nn::{Init, VarBuilder};
use fastrand::Rng;
use parking_lot::Mutex;

use crate::{Arithmetic, WeightSource};

/// Each tensor depends on its name and shape alone, and is made once for all devices.
#[derive(Clone, Default)]
pub struct Random(Arc<Mutex<HashMap<String, Tensor>>>);

impl Random {
    pub fn builder(&self, device: &Device) -> VarBuilder<'static> {
        VarBuilder::from_backend(Box::new(self.clone()), DType::F32, device.clone())
    }

    pub fn source(&self, device: &Device, arithmetic: Arithmetic) -> WeightSource {
        WeightSource::new(self.builder(device), arithmetic)
    }

    /// Those asked for so far.
    pub fn tensors(&self) -> HashMap<String, Tensor> {
        self.0.lock().clone()
    }

    /// Uniform from `-bound` to `bound`, on the CPU.
    pub fn uniform(name: &str, shape: impl Into<Shape>, bound: f32) -> Result<Tensor> {
        let (mut hasher, shape) = (DefaultHasher::new(), shape.into());
        name.hash(&mut hasher);
        let mut rng = Rng::with_seed(hasher.finish());
        let values = (0..shape.elem_count()).map(|_| bound * (2.0 * rng.f32() - 1.0));
        Tensor::from_vec(values.collect(), shape, &Device::Cpu)
    }
}

impl SimpleBackend for Random {
    /// Sized so that activations keep about the same size from layer to layer.
    fn get(
        &self,
        shape: Shape,
        name: &str,
        _: Init,
        dtype: DType,
        device: &Device,
    ) -> Result<Tensor> {
        let mut made = self.0.lock();
        if !made.contains_key(name) {
            let is_scale = ["weight", "running_var"].iter().any(|end| name.ends_with(end));
            let tensor = match *shape.dims() {
                [_] => (Self::uniform(name, &shape, 0.1)? + f64::from(u8::from(is_scale)))?,
                _ => {
                    let inputs = shape.elem_count() / shape.dim(0)?;
                    Self::uniform(name, &shape, (3.0 / inputs as f32).sqrt())?
                }
            };
            made.insert(name.to_owned(), tensor);
        }
        made[name].to_dtype(dtype)?.to_device(device)
    }

    fn get_unchecked(&self, name: &str, _: DType, _: &Device) -> Result<Tensor> {
        bail!("{name} has no shape")
    }

    fn contains_tensor(&self, name: &str) -> bool {
        name.ends_with("bias")
    }
}
