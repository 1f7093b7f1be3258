//! Which language some words are in, by a model of each language's spelling.
//!
//! The crates for this need a sentence or more, or tens of megabytes, and an utterance is often two words.

use std::collections::HashMap;

use crate::sys::text;

/// A letter's probability depends on up to this many before it.
const CONTEXT: usize = 4;
/// That of a letter that the sample lacks, before any smoothing.
const UNSEEN: f32 = 1.0 / 200.0;
/// The share of any text's words that are names, or are borrowed from another language.
const BORROWED: f32 = 0.02;

/// Letter n-grams within words, with Witten and Bell's smoothing.
#[derive(Default)]
pub struct Profile(HashMap<Vec<char>, Followers>);

#[derive(Default)]
struct Followers {
    counts: HashMap<char, f32>,
    total: f32,
}

/// Its letters, between a mark for each end.
fn letters(word: &str) -> Vec<char> {
    ['^'].into_iter().chain(word.chars()).chain(['$']).collect()
}

/// Those with a letter in them, cut at apostrophes.
pub fn words(typed: &str) -> Vec<String> {
    let mut words = text::words(&typed.replace(['\'', '\u{2019}'], " "));
    words.retain(|word| word.contains(char::is_alphabetic));
    words
}

impl Profile {
    pub fn of<'a>(sample: impl Iterator<Item = &'a str>) -> Self {
        let (mut counts, mut profile) = (HashMap::<String, f32>::new(), Self::default());
        for word in sample.flat_map(words) {
            // People often type without accents.
            let bare = text::unaccented(&word);
            *counts.entry(bare).or_default() += 0.2;
            *counts.entry(word).or_default() += 0.8;
        }
        for (word, count) in counts {
            let letters = letters(&word);
            for at in 1..letters.len() {
                for start in at.saturating_sub(CONTEXT)..=at {
                    let followers = profile.0.entry(letters[start..at].to_vec()).or_default();
                    // A sample repeats its few themes more than a language does.
                    *followers.counts.entry(letters[at]).or_default() += count.sqrt();
                    followers.total += count.sqrt();
                }
            }
        }
        profile
    }

    /// Whether it has met most of the letters of `word`, which it has not in another script.
    pub fn has_the_script_of(&self, word: &str) -> bool {
        let is_known = |c: &char| self.0.get(&[][..]).is_some_and(|any| any.counts.contains_key(c));
        2 * text::unaccented(word).chars().filter(is_known).count() > word.chars().count()
    }

    fn log_probability(&self, word: &str) -> f32 {
        let letters = letters(word);
        let of_letter = |at: usize| {
            let contexts = (at.saturating_sub(CONTEXT)..=at).rev().map(|start| &letters[start..at]);
            contexts.map_while(|context| self.0.get(context)).fold(UNSEEN, |shorter, followers| {
                let kinds = followers.counts.len() as f32;
                let count = followers.counts.get(&letters[at]).copied().unwrap_or_default();
                (count + kinds * shorter) / (followers.total + kinds)
            })
        };
        (1..letters.len()).map(|at| of_letter(at).ln()).sum()
    }
}

/// The log-likelihood of `words` in each of `profiles`, up to a constant. `weight` is given each word's place.
pub fn scores(words: &[String], profiles: &[&Profile], weight: impl Fn(usize) -> f32) -> Vec<f32> {
    let mut scores = vec![0.0; profiles.len()];
    for (at, word) in words.iter().enumerate() {
        let mut shares =
            Vec::from_iter(profiles.iter().map(|profile| profile.log_probability(word)));
        docent_kernel::log_softmax(&mut shares);
        for (score, share) in scores.iter_mut().zip(shares) {
            *score += weight(at) * (share.exp() + BORROWED / profiles.len() as f32).ln();
        }
    }
    scores
}
