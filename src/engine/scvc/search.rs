//! Beam search for whole sentences that do not repeat themselves.

use anyhow::{Context, Result, ensure};
use candle_core::{D, Device, Tensor};

use super::vocabulary::{UNKNOWN, Vocabulary};
use crate::nn::{BOUNDARY, Decoding};

/// No caption is longer, in training or in use.
pub const MAX_WORDS: usize = 24;

/// Words that leave a phrase hanging. Only these may occur twice in a sentence.
const JOINING_WORDS: &[&str] = &[
    "a", "about", "an", "and", "another", "are", "as", "at", "being", "by", "for", "from", "her",
    "his", "in", "into", "is", "its", "of", "on", "onto", "or", "some", "that", "the", "their",
    "to", "very", "was", "were", "which", "while", "who", "with",
];

pub struct Search<'a> {
    pub vocabulary: &'a Vocabulary,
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
        for &word in std::iter::once(&BOUNDARY).chain(start).take(start.len()) {
            decoding.step(&Tensor::new(vec![word; count], self.device)?)?;
        }
        let begin = |sentence| Draft { sentence, words: start.to_vec(), log_probability: 0.0 };
        let mut drafts: Vec<Draft> = (0..count).map(begin).collect();
        let mut finished: Vec<Vec<Draft>> = vec![Vec::new(); count];
        loop {
            let last = drafts.iter().map(|draft| draft.words.last().copied().unwrap_or(BOUNDARY));
            let logits = decoding.step(&Tensor::from_iter(last, self.device)?)?;
            let scores = candle_nn::ops::log_softmax(&logits, D::Minus1)?.to_vec2::<f32>()?;
            let mut options = Vec::new();
            for (parent, (draft, scores)) in drafts.iter().zip(&scores).enumerate() {
                ensure!(scores.iter().all(|s| !s.is_nan()), "the network's output is not a number");
                let next = self.best_words(&draft.words, start.len(), scores);
                options.extend(
                    next.map(|(word, score)| (draft.log_probability + score, parent, word)),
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
                if word == BOUNDARY {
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
        sentences.context("the vocabulary is too small to make a sentence")
    }

    /// The likeliest words that may follow `words`, of which the first `given` were not ours.
    fn best_words(
        &self,
        words: &[u32],
        given: usize,
        scores: &[f32],
    ) -> impl Iterator<Item = (u32, f32)> {
        let mut best: Vec<(u32, f32)> = Vec::new();
        for (word, &score) in (0..).zip(scores) {
            let place = best.partition_point(|&(_, other)| other >= score);
            if place < self.beams && self.may_follow(words, given, word) {
                best.insert(place, (word, score));
                best.truncate(self.beams);
            }
        }
        best.into_iter()
    }

    fn may_follow(&self, words: &[u32], given: usize, word: u32) -> bool {
        let joins = |word: u32| JOINING_WORDS.contains(&self.vocabulary.word(word));
        let last = words.last().copied().unwrap_or(BOUNDARY);
        match word {
            UNKNOWN => false,
            BOUNDARY => words.len() > given && !joins(last),
            _ if words.len() >= MAX_WORDS => false,
            _ if !joins(word) => !words.contains(&word),
            _ => {
                let repeats = word == last || words.windows(2).any(|pair| pair == [last, word]);
                !repeats && words.len() + 1 < MAX_WORDS
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text;

    /// A language model that knows only which word follows which.
    struct Bigrams(Tensor);

    impl Decoding for Bigrams {
        fn step(&mut self, words: &Tensor) -> candle_core::Result<Tensor> {
            self.0.index_select(words, 0)
        }

        fn keep(&mut self, _: &Tensor) -> candle_core::Result<()> {
            Ok(())
        }
    }

    /// "." is the boundary and "?" the unknown word.
    fn search(bigrams: &[(&str, &str, f32)], beams: usize, start: &str) -> String {
        let vocabulary = Vocabulary::of(text::words("a and dog man runs").iter(), 1);
        let id = |word| vocabulary.id(word).unwrap_or(u32::from(word == "?")) as usize;
        let mut logits = vec![vec![-20.0; vocabulary.len()]; vocabulary.len()];
        for &(word, next, probability) in bigrams {
            logits[id(word)][id(next)] = probability.ln();
        }
        let model = Bigrams(Tensor::new(logits, &Device::Cpu).unwrap());
        let search = Search { vocabulary: &vocabulary, beams, device: &Device::Cpu };
        let found = search.run(model, 2, &vocabulary.encode(&text::words(start))).unwrap();
        assert_eq!(found[0], found[1]);
        vocabulary.decode(&found[0]).join(" ")
    }

    #[test]
    fn it_neither_loops_nor_hangs_nor_writes_the_unknown_word() {
        let bigrams = [
            (".", "a", 1.0),
            ("a", "?", 0.4),
            ("a", ".", 0.3),
            ("a", "man", 0.2),
            ("a", "dog", 0.1),
            ("man", "and", 1.0),
            ("and", "a", 1.0),
            ("dog", ".", 0.9),
            ("dog", "runs", 0.1),
            ("runs", ".", 1.0),
        ];
        assert_eq!(search(&bigrams, 1, ""), "a man and a dog");
        assert_eq!(search(&bigrams, 1, "a dog"), "a dog runs");
    }

    #[test]
    fn more_beams_find_what_greed_misses() {
        let bigrams = [
            (".", "man", 0.6),
            (".", "dog", 0.4),
            ("man", ".", 0.3),
            ("man", "?", 0.7),
            ("dog", ".", 1.0),
        ];
        assert_eq!(search(&bigrams, 1, ""), "man");
        assert_eq!(search(&bigrams, 2, ""), "dog");
    }
}
