//! SCVC's specificity metric (Liu et al., section 3.1), and the levels cut from it.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, bail, ensure};

use crate::detail::Detail;
use crate::files;

const MAX_TABLE_BYTES: u64 = 256 << 20;

/// How often each word occurs in some large body of text.
pub struct WordCounts(HashMap<String, f64>);

impl WordCounts {
    /// Reads lines of a word and its count. Whatever comes before the first is a heading.
    pub fn read(path: &Path) -> Result<Self> {
        let mut counts = HashMap::new();
        let parts = |c: char| c.is_whitespace() || ",;|\"".contains(c);
        for (line, number) in files::read_text(path, MAX_TABLE_BYTES)?.lines().zip(1..) {
            let fields: Vec<&str> = line.split(parts).filter(|field| !field.is_empty()).collect();
            match (&fields[..], fields.last().map(|count| count.parse::<f64>())) {
                ([word, _], Some(Ok(count))) if count > 0.0 && count.is_finite() => {
                    *counts.entry(word.to_lowercase()).or_default() += count;
                }
                _ if fields.is_empty() || counts.is_empty() => {}
                _ => bail!(
                    "{}, line {number}: {line:?} is not a word and a count above zero",
                    path.display()
                ),
            }
        }
        ensure!(!counts.is_empty(), "{} has no line with a word and its count", path.display());
        Ok(Self(counts))
    }

    pub fn of<'a>(words: impl Iterator<Item = &'a String>) -> Self {
        let mut counts = HashMap::new();
        for word in words {
            *counts.entry(word.clone()).or_default() += 1.0;
        }
        Self(counts)
    }

    /// Equation 2. Words that the table lacks are mostly typos, and are left out.
    fn rarity(&self, caption: &[String]) -> Option<f64> {
        caption.iter().filter_map(|word| Some(1.0 / self.0.get(word)?)).reduce(f64::max)
    }

    /// Equations 1 and 3, for each caption of each clip.
    fn specificities(&self, clips: &[&[Vec<String>]]) -> Vec<Vec<f64>> {
        let all =
            || clips.iter().flat_map(|clip| clip.iter()).filter_map(|caption| self.rarity(caption));
        let least = all().fold(f64::INFINITY, f64::min);
        let range = all().fold(0.0, f64::max) - least;
        // In a small set every caption's rarest word can be as rare; length alone then decides.
        let normalised = |rarity| if range > 0.0 { (rarity - least) / range } else { 1.0 };
        let specificity = |caption: &Vec<String>| {
            caption.len() as f64 * self.rarity(caption).map_or(0.0, normalised)
        };
        clips.iter().map(|clip| clip.iter().map(specificity).collect()).collect()
    }

    /// Each caption's third of its clip's captions, or of all captions if its clip has under three.
    pub fn levels(&self, clips: &[&[Vec<String>]]) -> Vec<Vec<Detail>> {
        let values = self.specificities(clips);
        let everything = sorted(&values.concat());
        let levels = |values: &Vec<f64>| {
            let own = sorted(values);
            let peers = if own.len() < Detail::ALL.len() { &everything } else { &own };
            // Equal captions share the middle of their ranks, and so one level.
            let level = |value: &f64| {
                let ranks =
                    peers.partition_point(|v| v < value) + peers.partition_point(|v| v <= value);
                Detail::ALL[ranks * Detail::ALL.len() / (2 * peers.len())]
            };
            values.iter().map(level).collect()
        };
        values.iter().map(levels).collect()
    }
}

fn sorted(values: &[f64]) -> Vec<f64> {
    let mut values = values.to_vec();
    values.sort_by(f64::total_cmp);
    values
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::detail::Detail::{High, Low, Medium};
    use crate::text::words;

    fn counts(table: &str) -> Result<WordCounts> {
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, table)?;
        WordCounts::read(file.path())
    }

    const TABLE: &str = "word\tcount\nA\t100\nMAN\t10\nRUNS\t4\nYODELS\t1\n";

    #[test]
    fn specificity_is_length_times_normalised_rarity() {
        let clip = ["a man", "a man runs", "a man yodels", "a mna runs", "mna"].map(words);
        let values = counts(TABLE).unwrap().specificities(&[&clip]);
        let expected = [0.0, 0.5, 3.0, 0.5, 0.0];
        assert!(values[0].iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-12), "{values:?}");
    }

    #[test]
    fn levels_are_thirds_of_a_clip_or_else_of_everything() {
        let clip = ["a man yodels", "a man", "a man runs"].map(words);
        let lone = [words("a man runs a man yodels")];
        let levels = counts(TABLE).unwrap().levels(&[&clip, &lone]);
        assert_eq!(levels, [vec![High, Low, Medium], vec![High]]);
        let equally_rare = ["a man", "man", "a man a man"].map(words);
        assert_eq!(counts(TABLE).unwrap().levels(&[&equally_rare]), [[Medium, Low, High]]);
    }

    #[test]
    fn a_bad_count_names_its_line() {
        let error = counts("a,5\nman,1,200\n").err().unwrap().to_string();
        assert!(error.contains("line 2"), "{error}");
    }
}
