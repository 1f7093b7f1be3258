//! Guessing a caption's next tokens, for speculative decoding.
//!
//! A pass takes about as long for a few tokens as for one, since its time goes on reading the weights. So guesses are
//! read along with each word, and a right one saves the next pass. A wrong one changes nothing.

use std::collections::{BTreeMap, HashMap};

use crate::engine::search::MARGIN;
use docent_kernel::near_the_largest;

/// Each line has up to two tokens, a tab, and then each token that often follows those, with its share.
pub const TRIGRAMS: &str = include_str!("../../../weights/drafts.tsv");

/// What `Recycled` counts for after the same one token, and after the same two, where the trigrams count for 1.
const RECYCLED_WEIGHTS: [f32; 2] = [1.0, 3.0];
/// A token whose logit is further than this below the best is not recycled.
const RECYCLED_WITHIN: f32 = 2.0;
/// One that is further than this below it is seldom written.
const WRITTEN_WITHIN: f32 = MARGIN + 0.2;

/// Tokens, each with its probability.
type Followers = Vec<(u32, f32)>;

/// What the model expects after one token.
pub struct Prediction {
    pub logits: Vec<f32>,
    /// The tokens within `RECYCLED_WITHIN` of the best, each with its logit less the best one's.
    near: Vec<(u32, f32)>,
}

/// What the model has expected of this scene after each one or two tokens, even after a wrong guess. Unlike the
/// trigrams, this knows what is in the picture (token recycling: Luo et al., 2024).
#[derive(Default)]
pub struct Recycled(HashMap<Vec<u32>, Followers>);

pub struct Guesses {
    trigrams: HashMap<Vec<u32>, Followers>,
    /// Guesses fill a pass up to this many tokens.
    pub rows: usize,
    /// Nothing is read after this token, so it is never worth guessing.
    pub closing: u32,
}

impl Guesses {
    /// `token_of` takes a token as the tokenizer spells it. Lines with one that it lacks are left out.
    pub fn new(
        table: &str,
        token_of: impl Fn(&str) -> Option<u32>,
        rows: usize,
        closing: u32,
    ) -> Self {
        let entry = |line: &str| {
            let (context, followers) = line.split_once('\t')?;
            let context = context.split_terminator(' ').map(&token_of).collect::<Option<_>>()?;
            let followers = Vec::from_iter(followers.split(' '));
            let follower = |[token, share]: &[&str; 2]| token_of(token).zip(share.parse().ok());
            Some((context, followers.as_chunks().0.iter().filter_map(follower).collect()))
        };
        Self { trigrams: table.lines().filter_map(entry).collect(), rows, closing }
    }

    /// What may follow the last one or two `tokens`.
    pub fn after(&self, tokens: &[u32], recycled: &Recycled) -> Followers {
        let usual = (0..=tokens.len()).find_map(|first| self.trigrams.get(&tokens[first..]));
        let (mut mixed, mut total) =
            (BTreeMap::from_iter(usual.into_iter().flatten().copied()), 1.0);
        for (context, weight) in contexts(tokens).zip(RECYCLED_WEIGHTS) {
            let Some(followers) = recycled.0.get(context) else { continue };
            let sum: f32 = followers.iter().map(|(_, share)| share).sum();
            for &(token, share) in followers {
                *mixed.entry(token).or_default() += weight * share / sum;
            }
            total += weight;
        }
        mixed.into_iter().map(|(token, share)| (token, share / total)).collect()
    }
}

impl Prediction {
    pub fn new(logits: &[f32]) -> Self {
        Self { logits: logits.to_vec(), near: near_the_largest(logits, RECYCLED_WITHIN) }
    }

    /// The tokens that a search may take next, each with the chance that it does.
    pub fn followers(&self) -> Followers {
        let near = self.near.iter().filter(|&&(_, gap)| gap >= -WRITTEN_WITHIN);
        // The search favours the likeliest word more than the model does, so the ratio to it is squared.
        near.map(|&(token, gap)| (token, (2.0 * gap).exp())).collect()
    }
}

impl Recycled {
    /// The model gave this `prediction` after the last one or two `tokens`.
    pub fn add(&mut self, tokens: &[u32], prediction: &Prediction) {
        let near = &prediction.near;
        let sum: f32 = near.iter().map(|(_, gap)| gap.exp()).sum();
        for context in contexts(tokens) {
            let followers = near.iter().map(|&(token, gap)| (token, gap.exp() / sum));
            self.0.entry(context.into()).or_default().extend(followers);
        }
    }
}

/// The last token, then the last two, and so on.
fn contexts(tokens: &[u32]) -> impl Iterator<Item = &[u32]> {
    (0..tokens.len()).rev().map(|first| &tokens[first..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_the_model_expected_counts_for_more_the_more_alike_its_context_was() {
        let guesses = Guesses::new("2\t0 0.5", |word| word.parse().ok(), 6, 9);
        let mut recycled = Recycled::default();
        assert_eq!(guesses.after(&[1, 2], &recycled), [(0, 0.5)]);
        recycled.add(&[1, 2], &Prediction::new(&[0.0, 0.0, 0.0, 9.0]));
        assert_eq!(guesses.after(&[1, 2], &recycled), [(0, 0.1), (3, 0.8)]);
        assert_eq!(guesses.after(&[7, 2], &recycled), [(0, 0.25), (3, 0.5)]);
        assert_eq!(guesses.after(&[2, 1], &recycled), []);
    }
}
