//! Beam search, within the rules of a grammar.

use anyhow::{Context, Result, ensure};
use candle_core::{D, Device, Tensor};

use crate::nn::Decoding;

pub trait Grammar {
    /// The token that is read before a sentence, and the one that is written after it.
    fn ends(&self) -> (u32, u32);

    /// Whether `next` may follow `tokens`, of which the first `given` were not ours.
    fn may_follow(&self, tokens: &[u32], given: usize, next: u32) -> bool;

    /// Tokens that may not be written, each with the one that takes its probability.
    fn stand_ins(&self) -> &[(u32, u32)];
}

pub struct Search<'a> {
    pub grammar: &'a dyn Grammar,
    pub beams: usize,
    pub device: &'a Device,
}

#[derive(Clone)]
struct Draft {
    sentence: usize,
    words: Vec<u32>,
    log_probability: f32,
}

impl Search<'_> {
    /// The best ending for each of the `count` sentences of `decoding`, all starting with `start`.
    pub fn run(
        &self,
        mut decoding: impl Decoding,
        count: usize,
        start: &[u32],
    ) -> Result<Vec<Vec<u32>>> {
        let (opening, closing) = self.grammar.ends();
        for &word in std::iter::once(&opening).chain(start).take(start.len()) {
            decoding.step(&Tensor::new(vec![word; count], self.device)?)?;
        }
        let begin = |sentence| Draft { sentence, words: start.to_vec(), log_probability: 0.0 };
        let mut drafts: Vec<Draft> = (0..count).map(begin).collect();
        let mut finished: Vec<Vec<Draft>> = vec![Vec::new(); count];
        loop {
            let last = drafts.iter().map(|draft| draft.words.last().copied().unwrap_or(opening));
            let logits = decoding.step(&Tensor::from_iter(last, self.device)?)?;
            let mut scores = candle_nn::ops::log_softmax(&logits, D::Minus1)?.to_vec2::<f32>()?;
            let mut options = Vec::new();
            for (parent, (draft, scores)) in drafts.iter().zip(&mut scores).enumerate() {
                ensure!(scores.iter().all(|s| !s.is_nan()), "the network's output is not a number");
                for &(from, to) in self.grammar.stand_ins() {
                    scores[to as usize] =
                        (scores[to as usize].exp() + scores[from as usize].exp()).ln();
                }
                let next = self.best_words(&draft.words, start.len(), scores);
                if next.is_empty() {
                    finished[draft.sentence].extend(self.cut_back(draft, start.len()));
                }
                options.extend(
                    next.into_iter()
                        .map(|(word, score)| (draft.log_probability + score, parent, word)),
                );
            }
            options.sort_by(|a, b| b.0.total_cmp(&a.0));

            // Each finished draft takes its beam with it.
            let mut room: Vec<usize> =
                finished.iter().map(|done| self.beams - done.len()).collect();
            let (mut longer, mut parents) = (Vec::new(), Vec::new());
            for (log_probability, parent, word) in options {
                let mut draft = Draft { log_probability, ..drafts[parent].clone() };
                let Some(left) = room[draft.sentence].checked_sub(1) else { continue };
                room[draft.sentence] = left;
                if word == closing {
                    finished[draft.sentence].push(draft);
                } else {
                    draft.words.push(word);
                    longer.push(draft);
                    parents.push(parent as u32);
                }
            }
            if longer.is_empty() {
                break;
            }
            decoding.keep(&Tensor::new(parents, self.device)?)?;
            drafts = longer;
        }
        let merit =
            |draft: &Draft| draft.log_probability / (draft.words.len() - start.len() + 1) as f32;
        let best = |done: Vec<Draft>| done.into_iter().max_by(|a, b| merit(a).total_cmp(&merit(b)));
        let sentences: Option<_> =
            finished.into_iter().map(|done| Some(best(done)?.words)).collect();
        sentences.context("no sentence can be made of the words that are known and allowed")
    }

    /// A draft at a dead end, cut where it could last have ended.
    fn cut_back(&self, draft: &Draft, given: usize) -> Option<Draft> {
        let (_, closing) = self.grammar.ends();
        let mut parts = (given..draft.words.len()).rev().map(|length| &draft.words[..length]);
        let words = parts.find(|words| self.grammar.may_follow(words, given, closing))?;
        Some(Draft { words: words.to_vec(), ..*draft })
    }

    /// The likeliest words that may follow `words`, of which the first `given` were not ours.
    fn best_words(&self, words: &[u32], given: usize, scores: &[f32]) -> Vec<(u32, f32)> {
        let mut best: Vec<(u32, f32)> = Vec::new();
        for (word, &score) in (0..).zip(scores) {
            let place = best.partition_point(|&(_, other)| other >= score);
            if place < self.beams && self.grammar.may_follow(words, given, word) {
                best.insert(place, (word, score));
                best.truncate(self.beams);
            }
        }
        best
    }
}

/// The pairs of a token and the one whose text `other` gives for its own.
pub fn stand_ins(texts: &[String], other: impl Fn(&str) -> Option<String>) -> Vec<(u32, u32)> {
    let pair = |(text, token): (&String, u32)| {
        let other = other(text)?;
        Some((token, texts.iter().position(|text| *text == other)? as u32))
    };
    texts.iter().zip(0..).filter_map(pair).collect()
}
