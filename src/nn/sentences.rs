//! A batch of sentences laid out step by step, longest first, with no padding to compute on.

use std::cmp::Reverse;

use candle_core::{D, Device, Result, Tensor};
use candle_nn::ops::log_softmax;

/// The word that comes before and after every sentence.
pub const BOUNDARY: u32 = 0;

/// A sentence of `n` words has `n + 1` tokens.
pub struct Sentences {
    /// How many sentences have a token at each step.
    pub counts: Vec<usize>,
    /// The sentences' indices, longest first: (sentences).
    pub order: Tensor,
    /// The word that each token reads: (tokens).
    pub inputs: Tensor,
    /// The word that each token should write: (tokens).
    pub targets: Tensor,
    /// Each token's sentence: (tokens).
    pub owners: Tensor,
    /// Each sentence's last token: (sentences).
    pub ends: Tensor,
}

impl Sentences {
    pub fn new(sentences: &[impl AsRef<[u32]>], device: &Device) -> Result<Self> {
        let words = |index: u32| sentences[index as usize].as_ref();
        let mut order: Vec<u32> = (0..sentences.len() as u32).collect();
        order.sort_by_key(|&index| Reverse(words(index).len()));
        let (mut counts, mut ends) = (Vec::new(), vec![0; sentences.len()]);
        let (mut inputs, mut targets, mut owners) = (Vec::new(), Vec::new(), Vec::new());
        for step in 0..=order.first().map_or(0, |&longest| words(longest).len()) {
            let count = order.partition_point(|&index| words(index).len() >= step);
            for &index in &order[..count] {
                ends[index as usize] = inputs.len() as u32;
                inputs.push(step.checked_sub(1).map_or(BOUNDARY, |before| words(index)[before]));
                targets.push(words(index).get(step).copied().unwrap_or(BOUNDARY));
                owners.push(index);
            }
            counts.push(count);
        }
        Ok(Self {
            counts,
            order: Tensor::new(order, device)?,
            inputs: Tensor::new(inputs, device)?,
            targets: Tensor::new(targets, device)?,
            owners: Tensor::new(owners, device)?,
            ends: Tensor::new(ends, device)?,
        })
    }

    pub fn len(&self) -> usize {
        self.counts[0]
    }

    pub fn tokens(&self) -> usize {
        self.counts.iter().sum()
    }

    /// Each token's row of `x` from `steps` earlier in its sentence, or zeros before the start.
    pub fn delayed(&self, x: &Tensor, steps: usize) -> Result<Tensor> {
        let zeros = self.tokens() as u32;
        let mut rows = Vec::new();
        for (step, &count) in self.counts.iter().enumerate() {
            let start =
                step.checked_sub(steps).map(|from| self.counts[..from].iter().sum::<usize>());
            rows.extend((0..count).map(|row| start.map_or(zeros, |start| (start + row) as u32)));
        }
        x.pad_with_zeros(0, 0, 1)?.index_select(&Tensor::new(rows, x.device())?, 0)
    }

    /// The rows of `x` with each sentence's in the opposite order.
    pub fn reversed(&self, x: &Tensor) -> Result<Tensor> {
        let start = |step: usize| self.counts[..step].iter().sum::<usize>();
        let length = |row: usize| self.counts.partition_point(|&count| count > row);
        let rows = self
            .counts
            .iter()
            .enumerate()
            .flat_map(|(step, &count)| (0..count).map(move |row| (step, row)));
        let rows = rows.map(|(step, row)| (start(length(row) - 1 - step) + row) as u32);
        x.index_select(&Tensor::from_iter(rows, x.device())?, 0)
    }

    /// (tokens, width) to each sentence's mean, (sentences, width).
    pub fn mean(&self, x: &Tensor) -> Result<Tensor> {
        let sum = |x: &Tensor| {
            Tensor::zeros((self.len(), x.dim(1)?), x.dtype(), x.device())?.index_add(
                &self.owners,
                x,
                0,
            )
        };
        sum(x)?.broadcast_div(&sum(&Tensor::ones((self.tokens(), 1), x.dtype(), x.device())?)?)
    }

    /// The cross entropy of (tokens, words) against the targets, summed. It may be of the first tokens alone.
    pub fn cross_entropy(&self, logits: &Tensor) -> Result<Tensor> {
        self.surprises(logits)?.sum_all()
    }

    /// The same for each token: (tokens, 1).
    pub fn surprises(&self, logits: &Tensor) -> Result<Tensor> {
        let targets = self.targets.narrow(0, 0, logits.dim(0)?)?.unsqueeze(1)?;
        log_softmax(logits, D::Minus1)?.gather(&targets, 1)?.neg()
    }
}

#[cfg(test)]
mod tests {
    use candle_core::DType;

    use super::*;

    #[test]
    fn tokens_are_laid_out_by_step() -> Result<()> {
        let batch = Sentences::new(&[vec![7], vec![4, 5]], &Device::Cpu)?;
        assert_eq!(batch.counts, [2, 2, 1]);
        assert_eq!(batch.inputs.to_vec1::<u32>()?, [0, 0, 4, 7, 5]);
        assert_eq!(batch.targets.to_vec1::<u32>()?, [4, 7, 5, 0, 0]);
        assert_eq!(batch.ends.to_vec1::<u32>()?, [3, 4]);
        let x = batch.targets.to_dtype(DType::F32)?.unsqueeze(1)?;
        assert_eq!(batch.delayed(&x, 1)?.flatten_all()?.to_vec1::<f32>()?, [0., 0., 4., 7., 5.]);
        assert_eq!(batch.reversed(&x)?.flatten_all()?.to_vec1::<f32>()?, [0., 0., 5., 7., 4.]);
        assert_eq!(batch.mean(&x)?.flatten_all()?.to_vec1::<f32>()?, [3.5, 3.0]);
        Ok(())
    }
}
