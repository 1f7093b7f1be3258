//! Fitting a softmax regression on an embedding and sparse terms, by stochastic gradient descent.

use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::language::{Classifier, Features};

const EPOCHS: usize = 30;
/// The weights are the mean of this many descents. One alone depends so much on its shuffling and its dropout that
/// an added example can tip a wording that has nothing to do with it.
const DESCENTS: u64 = 4;
/// It falls in a straight line to nothing.
const LEARNING_RATE: f32 = 0.15;
/// The embedding is multiplied by this, so that it weighs about as much as an utterance's terms together.
const EMBEDDING_SCALE: f32 = 4.0;
/// The share of the terms, and of the embedding's numbers, that each step does without.
const TERM_DROPOUT: f32 = 0.4;
const EMBEDDING_DROPOUT: f32 = 0.15;
/// What is lost of each weight in an epoch, at the first learning rate.
const WEIGHT_DECAY: f32 = 0.06;

#[derive(Clone)]
pub struct Example {
    pub features: Features,
    /// It is one of these.
    pub classes: Vec<usize>,
    pub weight: f32,
}

pub fn fit(classes: Vec<String>, examples: &[Example]) -> Classifier {
    // A term of one example alone would only be learnt by heart.
    let mut counts = BTreeMap::<&str, usize>::new();
    examples
        .iter()
        .flat_map(|example| &example.features.terms)
        .for_each(|term| *counts.entry(term).or_default() += 1);
    let width = examples.first().map_or(0, |example| example.features.embedding.len());
    let rows: BTreeMap<&str, usize> = counts
        .into_iter()
        .filter(|&(_, count)| count > 1)
        .map(|(term, _)| term)
        .zip(width..)
        .collect();
    let descents: Vec<_> = (1..=DESCENTS)
        .into_par_iter()
        .map(|seed| descend(examples, &rows, (width + rows.len(), classes.len()), seed))
        .collect();
    let mean = |row: usize, class: usize| {
        descents.iter().map(|weights| weights[row][class]).sum::<f32>() / DESCENTS as f32
    };
    let weights: Vec<Vec<f32>> = (0..width + rows.len())
        .map(|row| (0..classes.len()).map(|class| mean(row, class)).collect())
        .collect();
    let quantised = |row: &[f32]| {
        row.iter().map(|weight| (weight / Classifier::TERM_UNIT).round() as i16).collect()
    };
    Classifier {
        embedding_weights: weights[..width]
            .iter()
            .map(|row| row.iter().map(|weight| weight * EMBEDDING_SCALE).collect())
            .collect(),
        term_weights: rows
            .iter()
            .map(|(&term, &row)| (term.to_owned(), quantised(&weights[row])))
            .collect(),
        classes,
    }
}

/// The weights from each of the `inputs` to each of the `classes`. `rows` has each term's place among the inputs.
fn descend(
    examples: &[Example],
    rows: &BTreeMap<&str, usize>,
    (inputs, classes): (usize, usize),
    seed: u64,
) -> Vec<Vec<f32>> {
    let mut weights = vec![vec![0.0f32; classes]; inputs];
    let (mut rng, mut order) = (fastrand::Rng::with_seed(seed), Vec::from_iter(examples));
    for epoch in 0..EPOCHS {
        let left = 1.0 - epoch as f32 / EPOCHS as f32;
        rng.shuffle(&mut order);
        for Example { features, classes: right, weight } in &order {
            let numbers = features
                .embedding
                .iter()
                .enumerate()
                .map(|(row, value)| (row, value * EMBEDDING_SCALE, EMBEDDING_DROPOUT));
            let terms = features.terms.iter().filter_map(|term| {
                Some((
                    *rows.get(term.as_str())?,
                    1.0,
                    if term.is_empty() { 0.0 } else { TERM_DROPOUT },
                ))
            });
            let kept = numbers.chain(terms).filter(|&(.., dropout)| rng.f32() >= dropout);
            let inputs: Vec<(usize, f32)> =
                kept.map(|(row, value, dropout)| (row, value / (1.0 - dropout))).collect();
            step(&mut weights, &inputs, right, LEARNING_RATE * left * weight);
        }
        weights.iter_mut().flatten().for_each(|weight| *weight *= 1.0 - WEIGHT_DECAY * left);
    }
    weights
}

/// One step on the negative log-probability of the `right` classes together.
fn step(weights: &mut [Vec<f32>], inputs: &[(usize, f32)], right: &[usize], rate: f32) {
    let mut logits = vec![0.0; weights[0].len()];
    for &(row, value) in inputs {
        logits.iter_mut().zip(&weights[row]).for_each(|(logit, weight)| *logit += value * weight);
    }
    let mut of_right: Vec<f32> = right.iter().map(|&class| logits[class]).collect();
    [&mut logits, &mut of_right].into_iter().for_each(|scores| docent_kernel::log_softmax(scores));
    let mut gradient: Vec<f32> = logits.into_iter().map(f32::exp).collect();
    right.iter().zip(of_right).for_each(|(&class, share)| gradient[class] -= share.exp());
    for &(row, value) in inputs {
        weights[row]
            .iter_mut()
            .zip(&gradient)
            .for_each(|(weight, slope)| *weight -= rate * value * slope);
    }
}
