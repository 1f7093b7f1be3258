//! The adapter's tables while they are trained.

use anyhow::Result;
use candle_core::{DType, Tensor};
use candle_nn::Init;

use crate::engine::vlm::Chat;
use crate::learn::Parameters;
use crate::models::weights::Tensors;
use crate::nn::{Film, Task};

/// Each table is a start, plus a part for each task, plus a part that some of the tasks share.
pub struct Tables<'a> {
    chat: &'a Chat,
    start: Tensors,
    /// 1 for each task that has the shared part: (tasks, 1).
    sharing: Tensor,
}

impl<'a> Tables<'a> {
    /// `sharing` says which of the first tasks have the shared part.
    pub fn new(
        chat: &'a Chat,
        start: Tensors,
        sharing: impl Iterator<Item = bool>,
    ) -> Result<Self> {
        let sharing = sharing.chain(std::iter::repeat(false)).take(Task::COUNT).map(f32::from);
        Ok(Self { chat, start, sharing: Tensor::from_iter(sharing, &chat.device)?.unsqueeze(1)? })
    }

    pub fn film(&self, parameters: &Parameters) -> Result<Film> {
        Ok(Film::new(&self.chat.shape, |name| self.get(parameters, name))?)
    }

    pub fn trained(&self, parameters: &Parameters) -> Result<Tensors> {
        let (names, frozen) = (Film::names(&self.chat.shape), parameters.frozen());
        names.map(|name| Ok((name.clone(), self.get(&frozen, &name)?))).collect()
    }

    fn get(&self, parameters: &Parameters, name: &str) -> candle_core::Result<Tensor> {
        let (width, device) = (self.chat.shape.width, &self.chat.device);
        let vb = parameters.builder(DType::F32, device).pp(name);
        let own = vb.get_with_hints((Task::COUNT, width), "own", Init::Const(0.0))?;
        let shared = vb.get_with_hints((1, width), "shared", Init::Const(0.0))?;
        let change = (own + self.sharing.matmul(&shared)?)?;
        match self.start.get(name) {
            Some(start) => change + start.to_device(device)?,
            None => Ok(change),
        }
    }
}
