//! A network's trainable numbers, made from a seed as the network first asks for them.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use candle_core::{DType, Device, Result, Shape, Tensor, Var, bail};
use candle_nn::var_builder::SimpleBackend;
use candle_nn::{Init, VarBuilder};
use fastrand::Rng;
use parking_lot::{Mutex, MutexGuard};

#[derive(Clone)]
pub struct Parameters {
    state: Arc<Mutex<(BTreeMap<String, Var>, Rng)>>,
    /// Tensors that the network reads and training does not change.
    fixed: HashMap<String, Tensor>,
    /// Gradients reach only the parameters whose names start with this; with `None`, none at all.
    learning: Option<&'static str>,
}

impl Parameters {
    pub fn new(seed: u64, fixed: impl IntoIterator<Item = (String, Tensor)>) -> Self {
        let state = Arc::new(Mutex::new((BTreeMap::new(), Rng::with_seed(seed))));
        Self { state, fixed: fixed.into_iter().collect(), learning: Some("") }
    }

    /// The same numbers, of which only those named with `prefix` learn.
    pub fn only(&self, prefix: &'static str) -> Self {
        Self { learning: Some(prefix), ..self.clone() }
    }

    /// The same numbers, following each update, with no gradients kept.
    pub fn frozen(&self) -> Self {
        Self { learning: None, ..self.clone() }
    }

    pub fn builder(&self, dtype: DType, device: &Device) -> VarBuilder<'static> {
        VarBuilder::from_backend(Box::new(self.clone()), dtype, device.clone())
    }

    pub fn learning(&self) -> Vec<(String, Var)> {
        self.lock().0.clone().into_iter().filter(|(name, _)| self.learns(name)).collect()
    }

    pub fn tensors(&self) -> HashMap<String, Tensor> {
        let learnt =
            self.lock().0.clone().into_iter().map(|(name, var)| (name, var.as_detached_tensor()));
        learnt.chain(self.fixed.clone()).collect()
    }

    fn learns(&self, name: &str) -> bool {
        self.learning.is_some_and(|prefix| name.starts_with(prefix))
    }

    fn lock(&self) -> MutexGuard<'_, (BTreeMap<String, Var>, Rng)> {
        self.state.lock()
    }
}

impl SimpleBackend for Parameters {
    fn get(
        &self,
        shape: Shape,
        name: &str,
        init: Init,
        dtype: DType,
        device: &Device,
    ) -> Result<Tensor> {
        if !self.contains_tensor(name) {
            let (vars, rng) = &mut *self.lock();
            let count = shape.elem_count();
            let values: Vec<f64> = match init {
                Init::Const(value) => vec![value; count],
                Init::Uniform { lo, up } => {
                    (0..count).map(|_| lo + (up - lo) * rng.f64()).collect()
                }
                other => bail!("{name} starts as {other:?}, which cannot be seeded"),
            };
            let tensor = Tensor::from_vec(values, shape, &Device::Cpu)?
                .to_dtype(dtype)?
                .to_device(device)?;
            vars.insert(name.to_owned(), Var::from_tensor(&tensor)?);
        }
        self.get_unchecked(name, dtype, device)
    }

    fn get_unchecked(&self, name: &str, dtype: DType, device: &Device) -> Result<Tensor> {
        match (self.fixed.get(name), self.lock().0.get(name)) {
            (Some(fixed), _) => fixed.to_dtype(dtype)?.to_device(device),
            (None, Some(var)) if self.learns(name) => Ok(var.as_tensor().clone()),
            (None, Some(var)) => Ok(var.as_detached_tensor()),
            (None, None) => bail!("there is no parameter {name}"),
        }
    }

    fn contains_tensor(&self, name: &str) -> bool {
        self.fixed.contains_key(name) || self.lock().0.contains_key(name)
    }
}
