//! Guessing a caption's next tokens, for speculative decoding.
//!
//! A pass takes about as long for a few tokens as for one, since its time goes on reading the weights. So guesses are
//! read along with each word, and a right one saves the next pass. A wrong one changes nothing.

use std::collections::HashMap;

/// Each line has up to two tokens, a tab, and then each token that often follows those, with its share.
const TRIGRAMS: &str = include_str!("../../../weights/drafts.tsv");

pub struct Guesses(HashMap<Vec<u32>, Vec<(u32, f32)>>);

impl Guesses {
    /// `token_of` takes a token as the tokenizer spells it. Lines with one that it lacks are left out.
    pub fn new(token_of: impl Fn(&str) -> Option<u32>) -> Self {
        Self::parse(TRIGRAMS, token_of)
    }

    pub fn parse(table: &str, token_of: impl Fn(&str) -> Option<u32>) -> Self {
        let entry = |line: &str| {
            let (context, followers) = line.split_once('\t')?;
            let context = context.split_terminator(' ').map(&token_of).collect::<Option<_>>()?;
            let followers = Vec::from_iter(followers.split(' '));
            let follower = |[token, share]: &[&str; 2]| token_of(token).zip(share.parse().ok());
            Some((context, followers.as_chunks().0.iter().filter_map(follower).collect()))
        };
        Self(table.lines().filter_map(entry).collect())
    }

    /// The tokens that may follow, each with its probability, by as many of the last `tokens` as the table knows.
    pub fn after(&self, tokens: &[u32]) -> &[(u32, f32)] {
        let found = (0..=tokens.len()).find_map(|first| self.0.get(&tokens[first..]));
        found.map_or(&[], Vec::as_slice)
    }
}
