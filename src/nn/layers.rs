//! Small parts that the trained networks share.

use candle_core::{Result, Tensor};
use candle_nn::{Init, VarBuilder};
use fastrand::Rng;

use crate::api::detail::Detail;
use docent_kernel::Linear;

pub fn uniform(bound: f64) -> Init {
    Init::Uniform { lo: -bound, up: bound }
}

/// (inputs, outputs), which spares each gradient a transpose.
pub struct Matrix {
    weight: Tensor,
    rounded: Option<Linear>,
}

impl Matrix {
    pub fn new(weight: Tensor) -> Self {
        Self { weight, rounded: None }
    }

    /// Multiplies in 8 bits from now on, where there is a kernel, and no longer follows training.
    /// A word's time is that of reading the matrices, and this reads a quarter as much.
    pub fn round(&mut self) -> Result<()> {
        self.rounded = Linear::rounded(&self.weight.t()?)?;
        Ok(())
    }

    /// (rows, inputs) to (rows, outputs).
    pub fn forward(&self, x: &Tensor) -> Result<Tensor> {
        match &self.rounded {
            Some(rounded) => rounded.forward(x)?.narrow(1, 0, self.weight.dim(1)?),
            None => x.matmul(&self.weight),
        }
    }
}

/// An affine layer.
pub struct Dense {
    pub weight: Matrix,
    bias: Tensor,
}

impl Dense {
    pub fn load(inputs: usize, outputs: usize, vb: VarBuilder) -> Result<Self> {
        Self::starting_as(uniform((3.0 / inputs as f64).sqrt()), inputs, outputs, vb)
    }

    fn starting_as(init: Init, inputs: usize, outputs: usize, vb: VarBuilder) -> Result<Self> {
        Ok(Self {
            weight: Matrix::new(vb.get_with_hints((inputs, outputs), "weight", init)?),
            bias: vb.get_with_hints(outputs, "bias", Init::Const(0.0))?,
        })
    }

    /// (rows, inputs) to (rows, outputs).
    pub fn forward(&self, x: &Tensor) -> Result<Tensor> {
        self.weight.forward(x)?.broadcast_add(&self.bias)
    }
}

/// A word embedding that is also the output layer.
pub struct TiedEmbedding {
    vectors: Tensor, // (words, width)
    pub output: Matrix,
    bias: Tensor,
    scale: f64,
}

impl TiedEmbedding {
    pub fn load(words: usize, width: usize, vb: VarBuilder) -> Result<Self> {
        let root = (width as f64).sqrt();
        let vectors = vb.get_with_hints((words, width), "vectors", uniform(1.0 / root))?;
        Ok(Self {
            output: Matrix::new(vectors.t()?),
            vectors,
            bias: vb.get_with_hints(words, "bias", Init::Const(0.0))?,
            scale: root / 2.0,
        })
    }

    /// (rows) to (rows, width).
    pub fn embed(&self, words: &Tensor) -> Result<Tensor> {
        self.vectors.index_select(words, 0)? * self.scale
    }

    /// (rows, width) to (rows, words).
    pub fn logits(&self, x: &Tensor) -> Result<Tensor> {
        self.output.forward(x)?.broadcast_add(&self.bias)
    }
}

/// Turns a level of detail into a scale and a shift (Perez et al., 2018). It starts as the identity.
pub struct FilmGenerator {
    levels: Tensor,
    scale: Dense,
    shift: Dense,
}

impl FilmGenerator {
    const CODE: usize = 16;

    pub fn load(width: usize, vb: VarBuilder) -> Result<Self> {
        let zero = |name| Dense::starting_as(Init::Const(0.0), Self::CODE, width, vb.pp(name));
        Ok(Self {
            levels: vb.get_with_hints((Detail::ALL.len(), Self::CODE), "levels", uniform(1.0))?,
            scale: zero("scale")?,
            shift: zero("shift")?,
        })
    }

    /// For each of `levels`, if there is a generator.
    pub fn modulation(film: Option<&Self>, levels: &Tensor) -> Result<Modulation> {
        let Some(film) = film else { return Ok(Modulation(None)) };
        let codes = film.levels.index_select(levels, 0)?;
        Ok(Modulation(Some([(film.scale.forward(&codes)? + 1.0)?, film.shift.forward(&codes)?])))
    }
}

/// A scale and a shift, each (rows, width), or none.
pub struct Modulation(Option<[Tensor; 2]>);

impl Modulation {
    pub fn apply(&self, x: Tensor) -> Result<Tensor> {
        self.0.as_ref().map_or(Ok(x.clone()), |[scale, shift]| (x * scale)? + shift)
    }

    pub fn map(&self, f: impl Fn(&Tensor) -> Result<Tensor>) -> Result<Self> {
        self.0.as_ref().map(|[scale, shift]| Ok([f(scale)?, f(shift)?])).transpose().map(Self)
    }
}

/// Seeded dropout: candle's own cannot be seeded on the CPU.
pub struct Dropout(Option<(f32, Rng)>);

impl Dropout {
    pub fn off() -> Self {
        Self(None)
    }

    pub fn new(rate: f32, rng: Rng) -> Self {
        Self(Some((rate, rng)))
    }

    pub fn apply(&mut self, x: &Tensor) -> Result<Tensor> {
        let Some((rate, rng)) = &mut self.0 else {
            return Ok(x.clone());
        };
        let gain = 1.0 / (1.0 - *rate);
        let mask = (0..x.elem_count()).map(|_| gain * f32::from(rng.f32() >= *rate));
        x * Tensor::from_vec(mask.collect(), x.shape(), x.device())?.to_dtype(x.dtype())?
    }
}
