//! Putting back the accents that people leave out. A word that is right without them, as "ou" beside "où", stays.

use std::collections::HashMap;

use crate::language::identifier::words;
use crate::sys::text::unaccented;

/// Each word of a pack with how often it comes, by its letters without accents.
pub struct Spelling(HashMap<String, Vec<(String, usize)>>);

impl Spelling {
    pub fn of(sample: &[&str]) -> Self {
        let mut all = HashMap::<String, Vec<(String, usize)>>::new();
        for word in sample.iter().flat_map(|text| words(text)) {
            let spellings = all.entry(unaccented(&word)).or_default();
            match spellings.iter_mut().find(|(known, _)| *known == word) {
                Some((_, count)) => *count += 1,
                None => spellings.push((word, 1)),
            }
        }
        Self(all)
    }

    pub fn knows(&self, word: &str) -> bool {
        self.0.contains_key(&unaccented(word))
    }

    pub fn restored(&self, word: String) -> String {
        let spellings = self.0.get(&unaccented(&word)).map_or(&[][..], Vec::as_slice);
        let best = spellings.iter().max_by_key(|(known, count)| (*known == word, *count));
        best.map_or(word.clone(), |(known, _)| known.clone())
    }
}
