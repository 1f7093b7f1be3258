//! Where a pretrained network's layers come from, and in which arithmetic they will work.

use std::sync::Arc;

use candle_core::{DType, Device, Result, Shape, Tensor, bail};
use candle_nn::var_builder::SimpleBackend;
use candle_nn::{Init, VarBuilder};

use super::linear::{Int8Linear, pack};
use super::{Arithmetic, Int8Matrix, Linear, Packed, with_values};

/// A loss is multiplied by this before its gradient is taken, so that small parts survive f16.
/// Being a power of two, it changes nothing in any other arithmetic.
pub const GRADIENT_SCALE: f64 = 128.0;

#[derive(Clone)]
pub struct WeightSource {
    tensors: VarBuilder<'static>,
    packed: Option<Arc<Packed>>,
    pub arithmetic: Arithmetic,
}

/// An embedding: a row for each token.
pub enum Table {
    Tensor(Tensor),
    /// Read a row at a time, so that the rest is never in memory.
    Packed(Arc<Packed>, String),
}

/// The f32 tensors of a packed file. Each is read when it is asked for, so none is held beside a layer's own copy.
struct Floats(Arc<Packed>);

impl SimpleBackend for Floats {
    fn get(
        &self,
        shape: Shape,
        name: &str,
        _: Init,
        dtype: DType,
        device: &Device,
    ) -> Result<Tensor> {
        let tensor = self.get_unchecked(name, dtype, device)?;
        if *tensor.shape() != shape {
            bail!("the model's {name} is {:?}, not {shape:?}", tensor.shape())
        }
        Ok(tensor)
    }

    fn get_unchecked(&self, name: &str, dtype: DType, device: &Device) -> Result<Tensor> {
        self.0.floats(name)?.to_dtype(dtype)?.to_device(device)
    }

    fn contains_tensor(&self, name: &str) -> bool {
        self.0.has_floats(name)
    }
}

impl WeightSource {
    /// `tensors` gives f32, and is on the CPU if the arithmetic is tuned.
    pub fn new(tensors: VarBuilder<'static>, arithmetic: Arithmetic) -> Self {
        Self { tensors, packed: None, arithmetic }
    }

    pub fn packed(packed: Packed) -> Self {
        let packed = Arc::new(packed);
        let floats = Box::new(Floats(Arc::clone(&packed)));
        let tensors = VarBuilder::from_backend(floats, DType::F32, Device::Cpu);
        Self { tensors, packed: Some(packed), arithmetic: Arithmetic::Tuned }
    }

    /// The part whose names start with `prefix`.
    pub fn pp(&self, prefix: impl ToString) -> Self {
        Self { tensors: self.tensors.pp(prefix), ..self.clone() }
    }

    pub fn device(&self) -> &Device {
        self.tensors.device()
    }

    pub fn has(&self, name: &str) -> bool {
        self.tensors.contains_tensor(name)
    }

    pub fn get(&self, shape: impl Into<Shape>, name: &str) -> Result<Tensor> {
        self.tensors.get(shape, name)
    }

    /// The named layers, each with its number of outputs, as one. One that lacks a bias has zeros.
    pub fn linear(
        &self,
        layers: &[(&str, usize)],
        inputs: usize,
        has_bias: bool,
    ) -> Result<Linear> {
        let weight = || self.weight(layers, inputs);
        let bias = |layer: Self, outputs| match layer.has("bias") {
            true => layer.get(outputs, "bias"),
            false => Tensor::zeros(outputs, DType::F32, self.device()),
        };
        let bias = has_bias.then(|| self.joined(layers, bias)).transpose()?;
        if !self.arithmetic.is_tuned() {
            return Ok(Linear::Plain { weight: weight()?, bias });
        }
        let transposed = || {
            let weight = weight()?.t()?;
            Ok(Int8Matrix::new([pack(&weight)?], weight.dim(1)?))
        };
        let with_gradients = self.arithmetic == Arithmetic::TunedWithGradients;
        let transposed: Result<_> = with_gradients.then(transposed).transpose();
        Ok(Linear::Int8(Int8Linear {
            matrix: self.int8(layers, inputs)?,
            transposed: transposed?,
            bias: bias.map_or(Ok(Vec::new()), |bias| bias.to_vec1())?,
        }))
    }

    /// Their weights alone, in the type of the products: (all outputs, inputs).
    pub fn weight(&self, layers: &[(&str, usize)], inputs: usize) -> Result<Tensor> {
        let weight =
            self.joined(layers, |layer, outputs| layer.get((outputs, inputs), "weight"))?;
        weight.to_dtype(self.arithmetic.dtype())
    }

    fn joined(
        &self,
        layers: &[(&str, usize)],
        get: impl Fn(Self, usize) -> Result<Tensor>,
    ) -> Result<Tensor> {
        let parts = layers.iter().map(|&(name, outputs)| get(self.pp(name), outputs));
        Tensor::cat(&parts.collect::<Result<Vec<_>>>()?, 0)
    }

    pub fn int8(&self, layers: &[(&str, usize)], inputs: usize) -> Result<Int8Matrix> {
        let parts = layers.iter().map(|&(name, outputs)| match &self.packed {
            Some(packed) => packed.matrix(&self.weight_of(name), [outputs, inputs]),
            None => pack(&self.pp(name).get((outputs, inputs), "weight")?),
        });
        Ok(Int8Matrix::new(parts.collect::<Result<Vec<_>>>()?, inputs))
    }

    pub fn table(&self, name: &str, shape: (usize, usize)) -> Result<Table> {
        if let Some(packed) = &self.packed {
            return Ok(Table::Packed(Arc::clone(packed), self.weight_of(name)));
        }
        let dtype = if self.arithmetic == Arithmetic::F32 { DType::F32 } else { DType::F16 };
        self.pp(name).get(shape, "weight")?.to_dtype(dtype).map(Table::Tensor)
    }

    fn weight_of(&self, layer: &str) -> String {
        self.tensors.pp(layer).pp("weight").prefix()
    }
}

impl Table {
    /// (tokens, width)
    pub fn rows(&self, tokens: &[u32], width: usize) -> Result<Tensor> {
        if let Self::Tensor(table) = self {
            let tokens = Tensor::new(tokens, table.device())?;
            return table.index_select(&tokens, 0)?.to_dtype(DType::F32);
        }
        let mut rows = vec![0.0; tokens.len() * width];
        for (row, &token) in rows.chunks_exact_mut(width).zip(tokens) {
            self.copy_row(token, row)?;
        }
        Tensor::from_vec(rows, (tokens.len(), width), &Device::Cpu)
    }

    pub fn copy_row(&self, token: u32, row: &mut [f32]) -> Result<()> {
        match self {
            Self::Packed(packed, name) => packed.read_row(name, token as usize, row),
            Self::Tensor(_) => with_values(&self.rows(&[token], row.len())?, |values| {
                row.copy_from_slice(values);
                Ok(())
            }),
        }
    }
}
