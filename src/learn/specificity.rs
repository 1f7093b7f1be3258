//! SCVC's specificity metric (Liu et al., section 3.1), and the levels cut from it.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, bail, ensure};

use crate::api::detail::Detail;
use crate::sys::files;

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

    /// Normalised over these clips' captions.
    pub fn scale(&self, clips: &[&[Vec<String>]]) -> Scale<'_> {
        let captions = || clips.iter().flat_map(|clip| clip.iter());
        let all = || captions().filter_map(|caption| self.rarity(caption));
        let least = all().fold(f64::INFINITY, f64::min);
        let mut scale = Scale {
            counts: self,
            least,
            range: all().fold(0.0, f64::max) - least,
            everything: Vec::new(),
        };
        scale.everything = sorted(&captions().map(|caption| scale.of(caption)).collect::<Vec<_>>());
        scale
    }

    pub fn levels(&self, clips: &[&[Vec<String>]]) -> Vec<Vec<Detail>> {
        let scale = self.scale(clips);
        clips
            .iter()
            .map(|clip| clip.iter().map(|caption| scale.level(caption, clip)).collect())
            .collect()
    }
}

pub struct Scale<'a> {
    counts: &'a WordCounts,
    least: f64,
    range: f64,
    /// Every caption's specificity, in order.
    everything: Vec<f64>,
}

impl Scale<'_> {
    /// Equations 1 and 3.
    pub fn of(&self, caption: &[String]) -> f64 {
        // In a small set every caption's rarest word can be as rare; length alone then decides.
        let normalised = |rarity: f64| {
            if self.range > 0.0 { (rarity - self.least).max(0.0) / self.range } else { 1.0 }
        };
        caption.len() as f64 * self.counts.rarity(caption).map_or(0.0, normalised)
    }

    /// The third of a clip's captions that it falls in, or of all captions if the clip has under three.
    pub fn level(&self, caption: &[String], clip: &[Vec<String>]) -> Detail {
        let (value, own) =
            (self.of(caption), sorted(&clip.iter().map(|peer| self.of(peer)).collect::<Vec<_>>()));
        let peers = if own.len() < Detail::ALL.len() { &self.everything } else { &own };
        // Equal captions share the middle of their ranks, and so one level.
        let ranks = peers.partition_point(|&v| v < value) + peers.partition_point(|&v| v <= value);
        Detail::ALL[(ranks * Detail::ALL.len() / (2 * peers.len())).min(Detail::ALL.len() - 1)]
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
    use crate::api::detail::Detail::{High, Low, Medium};
    use crate::sys::text::words;

    fn counts(table: &str) -> Result<WordCounts> {
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, table)?;
        WordCounts::read(file.path())
    }

    const TABLE: &str = "word\tcount\nA\t100\nMAN\t10\nRUNS\t4\nYODELS\t1\n";

    #[test]
    fn specificity_is_length_times_normalised_rarity() {
        let clip = ["a man", "a man runs", "a man yodels", "a mna runs", "mna"].map(words);
        let counts = counts(TABLE).unwrap();
        let values = clip.clone().map(|caption| counts.scale(&[&clip]).of(&caption));
        let expected = [0.0, 0.5, 3.0, 0.5, 0.0];
        assert!(values.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-12), "{values:?}");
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
