//! Reading regions with PP-OCR's recogniser, which gives each 8 pixels of a line a character or a blank (CTC).

use anyhow::{Context, Result};
use rayon::prelude::*;
use rten_tensor::Tensor;
use rten_tensor::prelude::*;

use super::detection::components;
use super::{Region, Word};
use crate::capture::Picture;
use crate::nn::{Onnx, Yield};

const HEIGHT: usize = 48;
const STEP: usize = 8;
/// A longer line is squeezed.
const WIDEST: usize = 3200;
/// Lines of like width share a pass, up to this many columns in all. Its output takes 9 kB a column.
const COLUMNS_IN_A_PASS: usize = 1600;
/// A bare number is read again this much wider, so that a point between its digits has a step of its own.
const STRETCH: f32 = 1.5;

pub struct Recogniser {
    network: Onnx,
    /// The text of each class: the blank, the model's alphabet, and a space.
    classes: Vec<String>,
}

impl Recogniser {
    pub fn new(network: Onnx) -> Result<Self> {
        let alphabet = network.metadata("character").context("the recogniser has no alphabet")?;
        let classes =
            [""].into_iter().chain(alphabet.lines()).chain([" "]).map(str::to_owned).collect();
        Ok(Self { network, classes })
    }

    /// The words of each region.
    pub fn read(
        &self,
        picture: &Picture,
        regions: &[Region],
        yield_now: Yield,
    ) -> Result<Vec<Vec<Word>>> {
        self.read_stretched(picture, regions, 1.0, yield_now)
    }

    /// Takes a second look at a region that was read as the bare number `word`. A display's point is easily missed,
    /// so the number is believed only if both looks agree and its digits leave no mark unread.
    pub fn confirm_number(
        &self,
        picture: &Picture,
        region: Region,
        word: &mut Word,
        yield_now: Yield,
    ) -> Result<()> {
        let again: String = self
            .read_stretched(picture, &[region], STRETCH, yield_now)?
            .concat()
            .into_iter()
            .map(|word| word.text)
            .collect();
        let has_point = |text: &str| text.contains(['.', ',', ':']);
        if again != word.text
            || (!has_point(&word.text)
                && has_spare_marks(picture, region, word.text.chars().count()))
        {
            word.probability = word.probability.min(0.5);
        }
        if has_point(&again) && again.replace(['.', ',', ':'], "") == word.text {
            word.text = again;
        }
        Ok(())
    }

    fn read_stretched(
        &self,
        picture: &Picture,
        regions: &[Region],
        stretch: f32,
        yield_now: Yield,
    ) -> Result<Vec<Vec<Word>>> {
        let width_of = |at: usize| {
            ((stretch * HEIGHT as f32 * regions[at].width / regions[at].height) as usize)
                .clamp(2 * STEP, WIDEST)
        };
        let mut order: Vec<usize> = (0..regions.len()).collect();
        order.sort_by_key(|&at| std::cmp::Reverse(width_of(at)));
        let (mut all, mut rest) = (vec![Vec::new(); regions.len()], &order[..]);
        while let Some(&widest) = rest.first() {
            let width = width_of(widest).next_multiple_of(STEP) + STEP;
            let batch = rest
                .split_off(..(COLUMNS_IN_A_PASS / width).clamp(1, rest.len()))
                .unwrap_or_default();
            let mut input = vec![0.0; batch.len() * 3 * HEIGHT * width];
            input.par_chunks_mut(3 * HEIGHT * width).zip(batch).for_each(|(padded, &at)| {
                let planes = regions[at].planes(picture, width_of(at), HEIGHT);
                padded
                    .chunks_mut(width)
                    .zip(planes.chunks(width_of(at)))
                    .for_each(|(padded, row)| padded[..row.len()].copy_from_slice(row));
            });
            let output = self.network.forward(
                vec![Tensor::from_data(&[batch.len(), 3, HEIGHT, width], input).into()],
                yield_now,
            )?;
            let lines = output
                .data()
                .context("the recogniser's output is not in one piece")?
                .par_chunks(output.len() / batch.len());
            let words: Vec<_> = lines.map(|steps| decode(steps, &self.classes)).collect();
            batch.iter().zip(words).for_each(|(&at, words)| all[at] = words);
        }
        Ok(all)
    }
}

/// `steps` has the probability of each of `classes` at each step. A word is as likely as its least likely character.
fn decode(steps: &[f32], classes: &[String]) -> Vec<Word> {
    let likeliest = |step: &[f32]| {
        let best = step.iter().copied().fold(0.0, f32::max);
        (step.iter().position(|&one| one == best).unwrap_or(0), best)
    };
    let path: Vec<(usize, f32)> = steps.chunks_exact(classes.len()).map(likeliest).collect();
    let characters = path.chunk_by(|a, b| a.0 == b.0).filter(|run| run[0].0 != 0);
    let characters: Vec<_> = characters
        .map(|run| (&classes[run[0].0], run.iter().map(|step| step.1).fold(0.0, f32::max)))
        .collect();
    let word = |run: &[(&String, f32)]| Word {
        text: run.iter().map(|(text, _)| text.as_str()).collect(),
        probability: run.iter().map(|&(_, probability)| probability).fold(1.0, f32::min),
    };
    characters
        .split(|(text, _)| text.trim().is_empty())
        .filter(|run| !run.is_empty())
        .map(word)
        .collect()
}

/// Whether the region has many more separate strokes than `characters`, as a seven-segment display does, or a dot
/// on its baseline between two of them.
fn has_spare_marks(picture: &Picture, region: Region, characters: usize) -> bool {
    let height = 2 * HEIGHT;
    let width = ((height as f32 * region.width / region.height) as usize).clamp(STEP, WIDEST);
    let green = &region.planes(picture, width, height)[width * height..][..width * height];
    let mut sorted = green.to_vec();
    sorted.sort_by(f32::total_cmp);
    let [darkest, ground, brightest] =
        [2, 50, 98].map(|percent| sorted[sorted.len() * percent / 100]);
    let ink = if ground - darkest > brightest - ground { darkest } else { brightest };
    let mask = green.iter().map(|shade| (shade - ink).abs() < (shade - ground).abs()).collect();
    let bounds = |part: &Vec<usize>| {
        part.iter()
            .map(|at| [at % width, at / width].map(|side| side as f32))
            .map(|[x, y]| [x, y, x + 1.0, y + 1.0])
            .reduce(super::union)
    };
    let parts = components(mask, width);
    let mut marks: Vec<[f32; 4]> =
        parts.iter().filter(|part| part.len() >= height / 6).filter_map(bounds).collect();
    marks.retain(|&[left, top, right, bottom]| {
        left > 0.0 && top > 0.0 && right < width as f32 && bottom < height as f32
    });
    let Some([first, top, last, baseline]) = marks.iter().copied().reduce(super::union) else {
        return false;
    };
    let is_dot = |&[left, own_top, right, _]: &[f32; 4]| {
        left > first
            && right < last
            && (baseline - own_top).max(right - left) < (baseline - top) / 4.0
    };
    marks.len() >= 2 * characters.max(2) || marks.iter().any(is_dot)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeats_are_one_character_unless_a_blank_parts_them_and_a_word_is_as_sure_as_its_weakest() {
        let classes = ["", "é", "l", " "].map(String::from);
        let path = [(1, 0.6), (1, 0.9), (2, 0.7), (0, 0.9), (2, 1.0), (3, 0.9), (1, 0.8)];
        let steps = path.map(|(class, probability)| {
            std::array::from_fn::<f32, 4, _>(|at| if at == class { probability } else { 0.0 })
        });
        let words = decode(steps.as_flattened(), &classes)
            .into_iter()
            .map(|word| (word.text, word.probability));
        assert_eq!(Vec::from_iter(words), [("éll".into(), 0.7), ("é".into(), 0.8)]);
    }
}
