//! Whether spoken words are a title or a maker's name, also when they were misheard.

use unicode_normalization::UnicodeNormalization;

use super::topics;
use crate::language::{NounKind, Pack};
use crate::sys::text;

/// Two names sound alike from this similarity, if each has at least so many sounds.
const ALIKE_FROM: f32 = 0.8;
const FEWEST_SOUNDS: usize = 4;
/// What it costs to change, add or drop a vowel, where a consonant costs 1.
const VOWEL_COST: f32 = 0.35;
/// Spellings of one sound, each with the letters that stand for it.
#[rustfmt::skip]
const SPELLINGS: &[(&str, &str)] = &[
    ("sch", "sk"), ("ph", "f"), ("gn", "ni"), ("ck", "k"), ("ce", "se"), ("ci", "si"), ("c", "k"), ("q", "k"),
    ("x", "ks"), ("z", "s"), ("w", "v"), ("y", "i"), ("h", ""),
];

/// A title, a maker's name, or words that may be one.
pub struct Name {
    /// Without articles, accents or the ending of a possessive.
    pub words: Vec<String>,
    sounds: Vec<char>,
}

impl Name {
    pub fn new(words: &[String]) -> Self {
        let plain = words.iter().filter(|word| !topics::is("article", word));
        let words: Vec<String> = plain.map(|word| plain_word(word)).collect();
        Self { sounds: sounds(&words.concat()), words }
    }

    /// What is in brackets, such as a date or a role, is no part of a name.
    pub fn of_text(text: &str) -> Self {
        let outside = text.split('(').map(|part| part.rsplit(')').next().unwrap_or_default());
        Self::new(&text::words(&Vec::from_iter(outside).join(" ")))
    }

    /// 1 for the same words, a little less for words that sound like them, and otherwise `None`.
    pub fn likeness(&self, other: &Self) -> Option<f32> {
        if self.words == other.words {
            return (!self.words.is_empty()).then_some(1.0);
        }
        let lengths = [self.sounds.len(), other.sounds.len()];
        let (shorter, longer) = (lengths[0].min(lengths[1]), lengths[0].max(lengths[1]));
        let digits = |name: &Self| String::from_iter(name.words.concat().matches(char::is_numeric));
        if shorter < FEWEST_SOUNDS || 3 * shorter < 2 * longer {
            return None;
        }
        let similarity = 1.0 - distance(&self.sounds, &other.sounds) / longer as f32;
        (similarity >= ALIKE_FROM && digits(self) == digits(other)).then_some(similarity.min(0.99))
    }

    /// The likeness of `said` to the likest run of its words, such as a surname.
    pub fn likeness_of_a_part(&self, said: &Self) -> Option<f32> {
        let lengths = said.words.len().saturating_sub(1).max(1)..=said.words.len() + 1;
        let runs = lengths.flat_map(|length| self.words.windows(length));
        let part = |run: &[String]| Self { words: run.to_vec(), sounds: sounds(&run.concat()) };
        runs.filter_map(|run| part(run).likeness(said)).reduce(f32::max)
    }
}

/// Whether the pack lists `words` as a thing that can be seen, such as "door".
pub fn is_a_common_thing(words: &[String]) -> bool {
    words.len() == 1
        && matches!(Pack::english().noun_kind(words), Some(NounKind::Things | NounKind::Hazards))
}

/// "durer" of "dürer's".
pub fn plain_word(word: &str) -> String {
    word.trim_end_matches("'s").nfd().filter(|c| c.is_alphanumeric()).collect()
}

fn is_vowel(c: char) -> bool {
    "aeiou".contains(c)
}

/// One letter for each sound, roughly. A run of vowels is one sound, as is a doubled consonant.
fn sounds(letters: &str) -> Vec<char> {
    let respelt =
        SPELLINGS.iter().fold(letters.to_owned(), |text, (from, to)| text.replace(from, to));
    let mut sounds: Vec<char> = respelt.chars().collect();
    sounds.dedup_by(|next, last| next == last || (is_vowel(*next) && is_vowel(*last)));
    sounds
}

/// Levenshtein's distance, in which a vowel counts for less than a consonant.
fn distance(a: &[char], b: &[char]) -> f32 {
    let cost = |c: char| if is_vowel(c) { VOWEL_COST } else { 1.0 };
    let mut row = vec![0.0];
    b.iter().for_each(|&c| row.push(row[row.len() - 1] + cost(c)));
    for &x in a {
        let mut diagonal = row[0];
        row[0] += cost(x);
        for (at, &y) in b.iter().enumerate() {
            let changed = diagonal + if x == y { 0.0 } else { cost(x).max(cost(y)) };
            diagonal = row[at + 1];
            row[at + 1] = changed.min(row[at] + cost(y)).min(diagonal + cost(x));
        }
    }
    row[b.len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_misheard_name_is_known_and_another_name_is_not() {
        for (name, said, is_known) in [
            ("Albrecht Dürer", "durer", true),
            ("Guido Reni", "guido renny", true),
            ("Astrolabe", "astro lab", true),
            ("Vincent van Gogh (workshop)", "van go", true),
            ("Caravaggio", "cara vagio", true),
            ("Paul Signac", "paul klee", false),
            ("Guido Reni", "renoir", false),
            ("Composition 1914", "composition 1915", false),
        ] {
            let likeness = Name::of_text(name).likeness_of_a_part(&Name::of_text(said));
            assert_eq!(likeness.is_some(), is_known, "{said}");
        }
    }
}
