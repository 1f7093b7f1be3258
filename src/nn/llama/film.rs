//! FiLM for a frozen language model: a scale and a shift after each of its norms, for each task.

use candle_core::{Device, Result, Tensor};

use super::{LlamaConfig, Token};
use crate::api::detail::Detail;
use docent_kernel::fused::Modulation;
use docent_kernel::{Arithmetic, RowOp, rms_norm, vectorised, with_values};

/// What the language model is being set to do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Task {
    Caption(Detail),
    /// Say whether a thing is in view.
    Check,
    /// Answer a question in a word or two.
    Answer,
}

/// γ and β for each norm, each (tasks, width).
pub struct Film(Vec<Tensor>);

/// The task of each token that is being read.
pub(super) enum Tasks {
    /// They all have this row of the tables, as they do in use.
    Alike(usize),
    Rows(Tensor),
}

impl Tasks {
    pub fn of(tokens: &[Token], device: &Device) -> Result<Self> {
        let rows: Vec<u32> = tokens.iter().map(|token| token.task.row()).collect();
        Ok(match rows[..] {
            [first, ..] if rows.iter().all(|&row| row == first) => Self::Alike(first as usize),
            _ => Self::Rows(Tensor::new(rows, device)?),
        })
    }
}

impl Task {
    pub const COUNT: usize = Detail::ALL.len() + 2;

    /// Its row in each of a `Film`'s tables.
    pub fn row(self) -> u32 {
        match self {
            Self::Caption(detail) => detail as u32,
            Self::Check => Detail::ALL.len() as u32,
            Self::Answer => Detail::ALL.len() as u32 + 1,
        }
    }
}

impl Film {
    pub fn names(config: &LlamaConfig) -> impl Iterator<Item = String> + use<> {
        (0..2 * config.layers).flat_map(|norm| [format!("{norm}.scale"), format!("{norm}.shift")])
    }

    /// `table` gives the tensor of each name.
    pub fn new(config: &LlamaConfig, table: impl Fn(&str) -> Result<Tensor>) -> Result<Self> {
        Self::names(config).map(|name| table(&name)).collect::<Result<_>>().map(Self)
    }

    /// `h·(1+γ)+β`, where `h` is `x`, normalised, times `gain`.
    pub(super) fn normalise(
        &self,
        norm: usize,
        x: &Tensor,
        gain: &Tensor,
        tasks: &Tasks,
        arithmetic: Arithmetic,
    ) -> Result<Tensor> {
        let (scale, shift) = (&self.0[2 * norm], &self.0[2 * norm + 1]);
        match tasks {
            &Tasks::Alike(row) => rms_norm(x, &((scale.get(row)? + 1.0)? * gain)?, arithmetic)?
                .broadcast_add(&shift.get(row)?),
            Tasks::Rows(rows) => {
                let scale = (scale + 1.0)?.broadcast_mul(gain)?.index_select(rows, 0)?;
                (RowOp::Normalise.of(x, arithmetic)? * scale)? + shift.index_select(rows, 0)?
            }
        }
    }

    /// The tables of the norm with this number, for rows that have these `tasks`.
    pub(super) fn modulation<'a>(&'a self, norm: usize, tasks: &'a Tensor) -> Modulation<'a> {
        Modulation { scales: &self.0[2 * norm], shifts: &self.0[2 * norm + 1], tasks }
    }

    /// Lends `work` a function that turns one row `h` into `h·(1+γ)+β`. Only on the CPU.
    pub(super) fn lend(
        &self,
        norm: usize,
        work: impl FnOnce(&(dyn Fn(Task, &mut [f32]) + Sync)) -> Result<()>,
    ) -> Result<()> {
        with_values(&self.0[2 * norm], |scales| {
            with_values(&self.0[2 * norm + 1], |shifts| {
                work(&|task, row| {
                    let start = task.row() as usize * row.len();
                    let triples = row.iter_mut().zip(&scales[start..]).zip(&shifts[start..]);
                    vectorised(
                        #[inline(always)]
                        || triples.for_each(|((h, scale), shift)| *h = *h * (1.0 + scale) + shift),
                    );
                })
            })
        })
    }
}
