//! The kinds of place and thing that docent can name in every language. `weights/concepts.tsv` lists them.

use std::sync::LazyLock;

use super::english::inflection::singular;

const TABLE: &str = include_str!("../../weights/concepts.tsv");

#[derive(Clone, Copy, Debug, PartialEq, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum ConceptKind {
    Place,
    /// A thing that is worth telling to somebody who walks by it.
    Landmark,
    Thing,
}

#[derive(Debug, PartialEq)]
pub struct Concept {
    /// In English, as the models write it.
    pub name: &'static str,
    pub kind: ConceptKind,
    parent: &'static str,
    synonyms: Vec<&'static str>,
}

impl Concept {
    pub fn all() -> &'static [Self] {
        static ALL: LazyLock<Vec<Concept>> = LazyLock::new(|| {
            let read = |row: &'static str| {
                let mut cells = row.split('\t');
                let (name, kind) = (cells.next()?, cells.next()?.parse().ok()?);
                let parent = cells.next().unwrap_or_default();
                Some(Concept {
                    name,
                    kind,
                    parent,
                    synonyms: cells.flat_map(|all| all.split(',')).collect(),
                })
            };
            TABLE.lines().filter_map(read).collect()
        });
        &ALL
    }

    /// The one that `name` or its singular is a word for.
    pub fn named(name: &str) -> Option<&'static Self> {
        let by = |name: &str| {
            Self::all().iter().find(|one| one.name == name || one.synonyms.contains(&name))
        };
        by(name).or_else(|| by(&singular(name)))
    }

    /// The same for the longest run of words that `words` end in.
    pub fn ending(words: &[String]) -> Option<&'static Self> {
        (0..words.len()).find_map(|start| Self::named(&words[start..].join(" ")))
    }

    /// "Bird" for "parrot", and "person" for "woman".
    pub fn parent(&self) -> Option<&'static Self> {
        Self::all().iter().find(|other| other.name == self.parent)
    }

    /// Whether it is the concept with this name, or a kind of that.
    pub fn is_a(&self, name: &str) -> bool {
        self.name == name || self.parent().is_some_and(|parent| parent.is_a(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_read_and_each_word_means_one_concept() {
        assert_eq!(Concept::all().len(), TABLE.lines().count() - 1);
        for concept in Concept::all() {
            assert_eq!(concept.parent().is_some(), !concept.parent.is_empty(), "{concept:?}");
            for word in concept.synonyms.iter().chain([&concept.name]) {
                assert_eq!(Concept::named(word), Some(concept), "{word}");
            }
        }
        assert!(
            Concept::named("cockatoos").is_some_and(|one| one.is_a("animal") && !one.is_a("dog"))
        );
    }
}
