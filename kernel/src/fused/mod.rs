//! The steps of a language model's layer, each as one kernel of a GPU, where a token's time is that of its launches.
//!
//! Each has a twin on the CPU, with the same inputs and the same roundings to f16, so that tests need no GPU.
//! No gradient passes through them.

mod cpu;
#[cfg(feature = "cuda")]
mod cuda;
#[cfg(test)]
mod tests;

use std::cell::Cell;

use candle_core::{DType, Device, Result, Tensor, bail};

use crate::STRIP;

/// The scores of one query must fit in a block's shared memory.
const MOST_TOKENS: usize = 10_000;

thread_local! {
    static LAUNCHES: Cell<usize> = const { Cell::new(0) };
}

/// (rows, width) in f16. Only the operations here can read it, so `launches` counts all that a layer runs.
pub struct Rows(Tensor);

/// The residual stream: (rows, width) in f32, since it would overflow f16.
pub struct Stream {
    states: Tensor,
    /// What has yet to be added. The next norm does that.
    change: Option<Rows>,
}

/// FiLM's γ and β, each (tasks, width), and the task of each row, which must be less than their number.
pub struct Modulation<'a> {
    pub scales: &'a Tensor,
    pub shifts: &'a Tensor,
    pub tasks: &'a Tensor,
}

/// Where the rows stand among all the tokens, of which they are the last.
pub struct Attention {
    pub heads: usize,
    pub kv_heads: usize,
    pub rope_base: u32,
    /// (rows), in u32.
    pub positions: Tensor,
    /// It is added to the scores: (rows, tokens).
    pub mask: Tensor,
}

/// How many kernels this thread has launched, or would have on a GPU.
pub fn launches() -> usize {
    LAUNCHES.get()
}

/// Counts a launch, and calls the function of this name for `device`.
macro_rules! launch {
    ($device:expr, $kernel:ident($($argument:expr),*)) => {{
        LAUNCHES.set(LAUNCHES.get() + 1);
        match $device {
            Device::Cpu => cpu::$kernel($($argument),*),
            #[cfg(feature = "cuda")]
            Device::Cuda(_) => cuda::$kernel($($argument),*),
            other => bail!("there are no kernels for {other:?}"),
        }
    }};
}

/// A kernel reads by these, and would read out of bounds if they were wrong.
fn check(x: &Tensor, dtype: DType, dims: &[usize]) -> Result<()> {
    if x.dtype() != dtype || x.dims() != dims || !x.is_contiguous() {
        bail!("a kernel needs {dims:?} in {dtype:?}, and was given {x:?} as {:?}", x.layout())
    }
    Ok(())
}

impl Stream {
    pub fn new(states: Tensor) -> Self {
        Self { states, change: None }
    }

    /// It takes the place of a change that no norm has added.
    pub fn add(&mut self, change: Rows) {
        self.change = Some(change);
    }

    /// RMS norm, times `gain`, and then FiLM.
    pub fn normalised(&mut self, gain: &Tensor, film: Option<&Modulation>) -> Result<Rows> {
        let (rows, width) = self.states.dims2()?;
        let change = self.change.take().map(|change| change.0);
        check(&self.states, DType::F32, &[rows, width])?;
        check(gain, DType::F32, &[width])?;
        change.iter().try_for_each(|change| check(change, DType::F16, &[rows, width]))?;
        if let Some(Modulation { scales, shifts, tasks }) = film {
            check(scales, DType::F32, &[shifts.dim(0)?, width])?;
            check(shifts, DType::F32, scales.dims())?;
            check(tasks, DType::U32, &[rows])?;
        }
        let (sums, normalised) = launch!(
            self.states.device(),
            add_and_normalise(&self.states, change.as_ref(), gain, film)
        )?;
        self.states = sums;
        Ok(Rows(normalised))
    }
}

impl Rows {
    /// `weight` is (outputs, width), in f16.
    pub fn times(&self, weight: &Tensor) -> Result<Self> {
        LAUNCHES.set(LAUNCHES.get() + 1);
        self.0.matmul(&weight.t()?).map(Self)
    }

    /// SiLU of the first half of each row, times the second half.
    pub fn swiglu(&self) -> Result<Self> {
        launch!(self.0.device(), swiglu(&self.0)).map(Self)
    }

    /// The rows with these numbers.
    pub fn select(&self, rows: &[u32]) -> Result<Self> {
        if rows.iter().copied().eq(0..self.0.dim(0)? as u32) {
            return Ok(Self(self.0.clone()));
        }
        LAUNCHES.set(LAUNCHES.get() + 1);
        self.0.index_select(&Tensor::new(rows, self.0.device())?, 0).map(Self)
    }

    /// In f32. They cross as f16, which halves the copy.
    pub fn to_host(&self) -> Result<Tensor> {
        self.0.to_device(&Device::Cpu)?.to_dtype(DType::F32)
    }
}

impl Attention {
    /// `qkv` has each row's queries, keys and values. `memory` is (at least all tokens, keys and values) in f16,
    /// and is written in place with those of the rows. Returns the mixed values.
    pub fn attend(&self, Rows(qkv): &Rows, memory: &Tensor) -> Result<Rows> {
        let ((rows, tokens), shared) = (self.mask.dims2()?, 2 * self.kv_heads * STRIP);
        if !(rows..=MOST_TOKENS).contains(&tokens) {
            bail!("{rows} rows cannot attend to {tokens} tokens; the most is {MOST_TOKENS}")
        }
        let memory = memory.narrow(0, 0, tokens)?;
        check(qkv, DType::F16, &[rows, self.heads * STRIP + shared])?;
        check(&memory, DType::F16, &[tokens, shared])?;
        check(&self.positions, DType::U32, &[rows])?;
        check(&self.mask, DType::F32, &[rows, tokens])?;
        launch!(qkv.device(), remember(self, qkv, &memory.narrow(0, tokens - rows, rows)?))?;
        launch!(qkv.device(), attend(self, qkv, &memory)).map(Rows)
    }
}
