//! A venue's works, in the form in which questions look for them.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::names::{Name, plain_word};
use super::topics::{self, Topic};
use crate::api::detail::Detail;
use crate::language::english::inflection::singular;
use crate::sys::text;
use crate::venue::folder::Exhibit;
use crate::venue::label::{Label, Place};

pub struct Catalogue {
    pub works: Vec<Work>,
    /// Those about the place itself.
    pub facts: Vec<String>,
    /// The same in each other language, by its code.
    pub other_facts: BTreeMap<String, Vec<String>>,
}

pub struct Work {
    pub exhibit: Arc<Exhibit>,
    pub title: Name,
    /// Those in other languages.
    pub other_titles: Vec<Name>,
    /// One for each of those whom its field names.
    pub makers: Vec<Name>,
    /// As `room_key` gives it.
    pub room: Vec<String>,
}

impl Catalogue {
    pub fn new(exhibits: &[Arc<Exhibit>], place: &Place) -> Self {
        let other_facts = place
            .translations
            .iter()
            .map(|(code, place)| (code.clone(), place.facts.clone()))
            .collect();
        Self {
            works: exhibits.iter().map(Work::new).collect(),
            facts: place.facts.clone(),
            other_facts,
        }
    }

    /// The work whose folder has this name.
    pub fn work(&self, name: &str) -> Option<&Work> {
        self.works.iter().find(|work| work.exhibit.name == name)
    }

    /// The works to which `likeness` gives its highest value, and that value.
    pub fn likest(&self, likeness: impl Fn(&Work) -> Option<f32>) -> Option<(Vec<&Work>, f32)> {
        let scored: Vec<_> =
            self.works.iter().filter_map(|work| Some((work, likeness(work)?))).collect();
        let best = scored.iter().map(|&(_, score)| score).reduce(f32::max)?;
        Some((
            scored.iter().filter(|(_, score)| *score == best).map(|&(work, _)| work).collect(),
            best,
        ))
    }
}

impl Work {
    fn new(exhibit: &Arc<Exhibit>) -> Self {
        let Label { maker, room, translations, .. } = &exhibit.label;
        Self {
            title: Name::of_text(&exhibit.title()),
            other_titles: translations
                .values()
                .filter_map(|label| label.title.as_deref())
                .map(Name::of_text)
                .collect(),
            makers: maker.iter().flat_map(|makers| makers.split(';')).map(Name::of_text).collect(),
            room: room_key(&text::words(room.as_deref().unwrap_or_default())),
            exhibit: Arc::clone(exhibit),
        }
    }

    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.exhibit, &other.exhibit)
    }

    /// Its facts, and then each sentence of its texts.
    pub fn sentences(&self) -> Vec<&str> {
        self.exhibit.label.sentences("en")
    }

    /// Whether its texts or facts have this word, in the singular or the plural.
    pub fn mentions(&self, word: &str) -> bool {
        self.sentences().iter().any(|sentence| has_noun(&text::words(sentence), word))
    }

    /// What its title calls it: "jar" of "Dragon Jar", and "lady" of "Lady with a Ferret".
    pub fn head(&self) -> Option<&String> {
        self.title.words.iter().take_while(|word| !topics::is("link", word)).last()
    }

    /// The words with which its label begins to describe it.
    pub fn description(&self) -> Vec<String> {
        let usual = self.exhibit.label.text(Detail::Medium).unwrap_or_default();
        let first = sentencex::segment("en", usual).first().map(|first| text::words(first));
        [self.title.words.clone(), first.unwrap_or_default()].concat()
    }

    /// Whether its label shows it to be solid or flat. `None` if that does not tell.
    pub fn is_solid(&self) -> Option<bool> {
        let label = &self.exhibit.label;
        let by = |words: &[String], flat: &[&str], solid: &[&str]| {
            let first = |lists: &[&str]| {
                lists
                    .iter()
                    .flat_map(|list| topics::places_of(list, words))
                    .map(|at| at.start)
                    .min()
            };
            let (flat, solid) = (first(flat), first(solid));
            flat.or(solid).map(|_| solid.is_some_and(|solid| flat.is_none_or(|flat| solid < flat)))
        };
        let material = text::words(label.material.as_deref().unwrap_or_default());
        let (flat, solid) =
            (["flat work", "kind of flat work"], ["solid work", "kind of solid work"]);
        let by_material = || by(&material, &["flat material"], &["solid material"]);
        label.solid.or_else(by_material).or_else(|| by(&self.description(), &flat, &solid))
    }

    pub fn likeness_of_maker(&self, said: &Name) -> Option<f32> {
        self.makers.iter().filter_map(|maker| maker.likeness_of_a_part(said)).reduce(f32::max)
    }
}

pub fn has_noun(words: &[String], noun: &str) -> bool {
    let noun = singular(&plain_word(noun)).into_owned();
    words.iter().any(|word| singular(&plain_word(word)) == noun)
}

/// "7" of "Room 7" and of "gallery seven", and "print room" of "the Print Room".
pub fn room_key(words: &[String]) -> Vec<String> {
    let numbers = Topic::named("numbers").map_or(&[][..], Topic::phrases);
    let in_digits = |word: &String| {
        numbers
            .iter()
            .position(|number| number == word)
            .map_or(word.clone(), |number| number.to_string())
    };
    let words = words.iter().filter(|word| !topics::is("article", word));
    words.skip_while(|word| topics::is("rooms", word)).map(in_digits).collect()
}
