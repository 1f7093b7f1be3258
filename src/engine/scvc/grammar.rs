//! Which word may come next, for whole sentences that do not repeat themselves.

use super::vocabulary::{UNKNOWN, Vocabulary};
use crate::engine::search::{self, Grammar};
use crate::language::english::phrase::JOINING;
use crate::language::wording::Wording;
use crate::nn::BOUNDARY;

/// No caption is longer, in training or in use.
pub const MAX_WORDS: usize = 24;

pub struct WordGrammar {
    vocabulary: Vocabulary,
    wording: Wording,
    stand_ins: Vec<(u32, u32)>,
}

impl WordGrammar {
    pub fn new(vocabulary: Vocabulary, wording: Wording) -> Self {
        let stand_ins =
            search::stand_ins(vocabulary.words(), |word| wording.stand_in(word).map(str::to_owned));
        Self { vocabulary, wording, stand_ins }
    }
}

impl Grammar for WordGrammar {
    fn ends(&self) -> (u32, u32) {
        (BOUNDARY, BOUNDARY)
    }

    fn stand_ins(&self) -> &[(u32, u32)] {
        &self.stand_ins
    }

    /// Only joining words may occur twice, and words that stand in for others.
    fn may_follow(&self, words: &[u32], given: usize, word: u32) -> bool {
        let joins = |word: u32| JOINING.contains(&self.vocabulary.word(word));
        let last = words.last().copied().unwrap_or(BOUNDARY);
        match word {
            UNKNOWN => false,
            BOUNDARY => words.len() > given && !joins(last),
            _ if words.len() >= MAX_WORDS || word == last => false,
            _ if !self.wording.allows(&self.vocabulary.decode(&[words, &[word]].concat())) => false,
            _ if !joins(word) => {
                !words.contains(&word) || self.stand_ins.iter().any(|&(_, to)| to == word)
            }
            _ => !words.windows(2).any(|pair| pair == [last, word]) && words.len() + 1 < MAX_WORDS,
        }
    }
}

#[cfg(test)]
mod tests {
    use candle_core::{Device, Tensor};

    use super::*;
    use crate::api::config::WordingConfig;
    use crate::engine::search::Search;
    use crate::nn::Decoding;
    use crate::sys::text;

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
        worded(bigrams, beams, start, Wording::default())
    }

    fn worded(
        bigrams: &[(&str, &str, f32)],
        beams: usize,
        start: &str,
        wording: Wording,
    ) -> String {
        let vocabulary = Vocabulary::of(text::words("a and dog man person runs").iter(), 1);
        let id = |word| vocabulary.id(word).unwrap_or(u32::from(word == "?")) as usize;
        let mut logits = vec![vec![-20.0; vocabulary.len()]; vocabulary.len()];
        for &(word, next, probability) in bigrams {
            logits[id(word)][id(next)] = probability.ln();
        }
        let model = Bigrams(Tensor::new(logits, &Device::Cpu).unwrap());
        let grammar = WordGrammar::new(vocabulary.clone(), wording);
        let search = Search { grammar: &grammar, beams, margin: None, device: &Device::Cpu };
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
    fn a_sentence_that_runs_out_of_words_is_cut_back() {
        let path = [".", "man", "dog", "person", "runs", "and", "a", "and"];
        let bigrams: Vec<_> = path.windows(2).map(|pair| (pair[0], pair[1], 1.0)).collect();
        assert_eq!(search(&bigrams, 1, ""), "man dog person runs");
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

    #[test]
    fn a_neutral_word_inherits_the_probability_and_a_banned_one_is_passed_over() {
        let bigrams = [(".", "man", 0.6), (".", "dog", 0.39), (".", "person", 0.01)];
        let bigrams = [bigrams, ["man", "dog", "person"].map(|word| (word, ".", 1.0))].concat();
        let said = |neutral_people, never_say: &[&str]| {
            let never_say = never_say.iter().map(|word| word.to_string()).collect();
            worded(&bigrams, 2, "", Wording::new(&WordingConfig { neutral_people, never_say }))
        };
        assert_eq!(
            [said(false, &[]), said(true, &[]), said(false, &["men"])],
            ["man", "person", "dog"]
        );
    }
}
