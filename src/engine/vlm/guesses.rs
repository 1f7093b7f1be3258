//! Guessing a caption's next tokens, for speculative decoding.
//!
//! A pass takes about as long for a few tokens as for one, since its time goes on reading the weights. So guesses are
//! read along with each word, and a right one saves the next pass. A wrong one changes nothing.

use std::collections::HashMap;

const PAIRS: &str = include_str!("../../../weights/drafts.tsv");

/// For a token, those that often follow it, each with the share of times that it does.
pub struct Guesses(HashMap<u32, Vec<(u32, f32)>>);

impl Guesses {
    /// `token_of` gives the one token for a word within a sentence, if there is one.
    pub fn new(token_of: impl Fn(&str) -> Option<u32>) -> Self {
        let pair = |line: &str| {
            let mut cells = line.split('\t');
            let (word, next) = (token_of(cells.next()?)?, token_of(cells.next()?)?);
            Some((word, (next, cells.next()?.parse().ok()?)))
        };
        let mut all = HashMap::<_, Vec<_>>::new();
        PAIRS
            .lines()
            .filter_map(pair)
            .for_each(|(word, next)| all.entry(word).or_default().push(next));
        Self(all)
    }

    pub fn after(&self, word: u32) -> &[(u32, f32)] {
        self.0.get(&word).map_or(&[], Vec::as_slice)
    }
}
