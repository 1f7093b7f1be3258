//! Which work a question means: the one in view, one of several, the one before, or one that it names.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::catalogue::{Catalogue, Work, has_noun};
use super::names::{Name, is_a_common_thing, plain_word};
use super::question::Question;
use super::topics::{self, Topic};
use crate::api::answer::Side;
use crate::language::english::phrase;

/// The most words that are tried as a title, and as a part of one.
const LONGEST_TITLE: usize = 12;
const LONGEST_PART: usize = 3;

/// The works that a listener may have in mind, each by its folder's name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Surroundings {
    /// The one that "it" means.
    pub exhibit: Option<String>,
    /// All that are in view, each with its middle as a share of the picture's width.
    pub in_view: Vec<(String, f32)>,
    /// The last other one that was told of.
    pub before: Option<String>,
    /// One that was just asked about by name. "It" means that if no other is in view.
    pub discussed: Option<String>,
}

/// `Surroundings`, with the works in place of their names.
pub struct Nearby<'a> {
    pub this: Option<&'a Work>,
    /// From left to right.
    pub in_view: Vec<(&'a Work, f32)>,
    before: Option<&'a Work>,
    pub discussed: Option<&'a Work>,
}

pub struct Reference<'a> {
    /// None if the work that is meant is not known, and several if they share a title.
    pub works: Vec<&'a Work>,
    /// The question, with "it" in place of the words that point to the work.
    pub words: Vec<String>,
    /// Whether any words point to it.
    pub is_explicit: bool,
    /// Whether it is a guess, so that the answer must name the work.
    pub is_guess: bool,
}

#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
enum Position {
    Left,
    Right,
    Middle,
    Other,
    Earlier,
}

/// Such as "the painting on the left".
struct NounPhrase {
    place: Range<usize>,
    noun: String,
    position: Option<Position>,
}

impl<'a> Nearby<'a> {
    pub fn new(catalogue: &'a Catalogue, surroundings: &Surroundings) -> Self {
        let work = |name: &Option<String>| catalogue.work(name.as_ref()?);
        let seen = surroundings.in_view.iter();
        let mut in_view: Vec<_> =
            seen.filter_map(|(name, at)| Some((catalogue.work(name)?, *at))).collect();
        in_view.sort_by(|a, b| a.1.total_cmp(&b.1));
        let Surroundings { exhibit, before, discussed, .. } = surroundings;
        Self { this: work(exhibit), in_view, before: work(before), discussed: work(discussed) }
    }

    pub fn side_of(&self, work: &Work) -> Option<Side> {
        self.in_view.iter().find(|(seen, _)| seen.is(work)).map(|&(_, at)| Side::at(at))
    }

    pub fn is_this(&self, work: &Work) -> bool {
        self.this.is_some_and(|this| this.is(work))
    }

    /// The nearest comes first.
    fn all(&self) -> impl Iterator<Item = &'a Work> {
        self.this.into_iter().chain(self.others()).chain(self.before)
    }

    fn others(&self) -> impl Iterator<Item = &'a Work> {
        self.in_view.iter().map(|&(work, _)| work).filter(|work| !self.is_this(work))
    }

    /// Those that may be at `position`, with the likeliest first.
    fn at(&self, position: Position) -> Vec<&'a Work> {
        let this =
            self.in_view.iter().find(|(work, _)| self.is_this(work)).map_or(0.5, |&(_, at)| at);
        let is_end = |at: f32, end: Option<&(&Work, f32)>| {
            self.in_view.len() > 1 && end.is_some_and(|&(_, last)| last == at)
        };
        let mut found = self.in_view.clone();
        match position {
            Position::Left => found
                .retain(|&(_, at)| Side::at(at) == Side::Left || is_end(at, self.in_view.first())),
            Position::Right => found
                .retain(|&(_, at)| Side::at(at) == Side::Right || is_end(at, self.in_view.last())),
            Position::Middle => found.retain(|&(_, at)| Side::at(at) == Side::Ahead),
            Position::Other if self.in_view.len() > 1 => return self.others().collect(),
            Position::Other | Position::Earlier => return Vec::from_iter(self.before),
        }
        // Of two on the left, "the one on the left" is the one beside that which is faced.
        let distance = |at: f32| match position {
            Position::Middle => (at - 0.5).abs(),
            _ if at == this => 1.0,
            _ => (at - this).abs(),
        };
        found.sort_by(|a, b| distance(a.1).total_cmp(&distance(b.1)));
        found.into_iter().map(|(work, _)| work).collect()
    }

    /// Of works that share a name, one that is near is meant.
    pub fn narrowed(&self, works: Vec<&'a Work>) -> Vec<&'a Work> {
        self.all()
            .find(|near| works.iter().any(|work| work.is(near)))
            .map_or(works, |near| vec![near])
    }
}

pub fn resolve<'a>(
    words: &[String],
    catalogue: &'a Catalogue,
    nearby: &Nearby<'a>,
) -> Reference<'a> {
    let unspoken = || Reference {
        works: Vec::from_iter(nearby.this.or(nearby.discussed)),
        words: words.to_vec(),
        is_explicit: false,
        is_guess: nearby.this.is_none(),
    };
    by_title(words, catalogue, nearby)
        .or_else(|| by_pointing(words, nearby))
        .or_else(|| by_part_of_a_name(words, catalogue, nearby))
        .unwrap_or_else(unspoken)
}

/// By the longest run of words that is a whole title.
fn by_title<'a>(
    words: &[String],
    catalogue: &'a Catalogue,
    nearby: &Nearby<'a>,
) -> Option<Reference<'a>> {
    let content = Question::new(words).content();
    let ends = |start: usize| {
        (start + 1..=words.len().min(start + LONGEST_TITLE)).map(move |end| start..end)
    };
    let found = (0..words.len()).flat_map(ends).filter_map(|place| {
        let said = Name::new(&words[place.clone()]);
        let is_bounded =
            [place.start, place.end - 1].iter().all(|&at| !topics::is("article", &words[at]));
        let new_words =
            Vec::from_iter(content.iter().filter(|at| place.contains(at)).map(|&at| &words[at]));
        if !is_bounded || new_words.is_empty() {
            return None;
        }
        let (works, likeness) = catalogue.likest(|work| work.title.likeness(&said))?;
        let works = nearby.narrowed(works);
        // "The dragon" is the one on this jar, whatever another work is called.
        let is_of_this = nearby.this.is_some_and(|this| {
            !this.is(works[0])
                && new_words
                    .iter()
                    .all(|word| this.mentions(word) || has_noun(&this.title.words, word))
        });
        let is_near = nearby.all().any(|near| near.is(works[0]));
        // "What colour is the chair" is for the picture, though a chair be in the catalogue.
        let is_of_the_view = || {
            let question = Question::new(&with_it(words, place.clone()));
            question.may_be_of_the_view() && !question.asks_for_an_introduction()
        };
        let is_definite = place.start > 0 && topics::is("determiner", &words[place.start - 1]);
        let is_common = is_a_common_thing(&said.words)
            && !(likeness == 1.0 && (is_near || (is_definite && !is_of_the_view())));
        let weight = works[0].title.words.len() as f32 * likeness;
        (!is_common && !(is_of_this && (said.words.len() == 1 || likeness < 1.0)))
            .then_some((weight, place, works, likeness))
    });
    let (_, mut place, works, likeness) = found.max_by(|a, b| a.0.total_cmp(&b.0))?;
    place.start -=
        usize::from(place.start > 0 && topics::is("determiner", &words[place.start - 1]));
    place.end += usize::from(words.get(place.end).is_some_and(|word| is_a_noun_for_a_work(word)));
    let mut reference = Reference::new(works, words, place, likeness < 1.0);
    // "Who was Minerva" asks after the goddess, and the label may tell of her by name.
    if Question::new(&reference.words).asks_only_who() {
        reference.words = words.to_vec();
    }
    Some(reference)
}

/// By a noun phrase that fits a work nearby.
fn by_pointing<'a>(words: &[String], nearby: &Nearby<'a>) -> Option<Reference<'a>> {
    let mut phrases: Vec<_> =
        (0..words.len()).filter_map(|at| NounPhrase::around(words, at)).collect();
    phrases.sort_by_key(|phrase| (phrase.position.is_none(), !is_a_noun_for_a_work(&phrase.noun)));
    phrases.into_iter().find_map(|NounPhrase { place, noun, position }| {
        let is_demonstrative = words[place.start] == "this";
        let candidates = match position {
            Some(position) => nearby.at(position),
            None if is_demonstrative => Vec::from_iter(nearby.this),
            // The work before is meant only by a word that its label has for it.
            None => nearby
                .all()
                .filter(|&work| {
                    nearby.side_of(work).is_some() || fit(&noun, work) == 3 || nearby.is_this(work)
                })
                .collect(),
        };
        let best = candidates.iter().map(|work| fit(&noun, work)).max().filter(|&best| best > 0);
        let mut works =
            Vec::from_iter(candidates.into_iter().filter(|work| Some(fit(&noun, work)) == best));
        let is_for_a_work = is_a_noun_for_a_work(&noun) || topics::is("determiner", &noun);
        if works.first().is_some_and(|first| nearby.is_this(first))
            || position.is_some_and(|at| at != Position::Other)
        {
            works.truncate(1);
        }
        match works.first() {
            // A listener may call a relief a painting, and "this" leaves no doubt.
            None if is_for_a_work && is_demonstrative => {
                Some(Reference::new(Vec::from_iter(nearby.this), words, place, false))
            }
            None if position.is_none() && nearby.this.is_none() => None,
            None => is_for_a_work.then(|| Reference::new(works, words, place, false)),
            Some(work)
                if is_for_a_work || (work.head() == Some(&noun) && !phrase::is_person(&noun)) =>
            {
                Some(Reference::new(works, words, place, false))
            }
            // "The lady" is in a work, and is not the work itself.
            Some(work) if nearby.is_this(work) => None,
            Some(_) => {
                Some(Reference { works, words: words.to_vec(), is_explicit: true, is_guess: true })
            }
        }
    })
}

/// "The goblet" or "the Turner", in a question that asks for nothing but a field.
fn by_part_of_a_name<'a>(
    words: &[String],
    catalogue: &'a Catalogue,
    nearby: &Nearby<'a>,
) -> Option<Reference<'a>> {
    let content = Question::new(words).content();
    let place = *content.first()?..content.last()? + 1;
    let said = Name::new(&words[place.clone()]);
    let is_definite = place.start > 0 && words[place.start - 1] == "the";
    if !is_definite || place.len() > LONGEST_PART || !asks_for_a_field(words, &place) {
        return None;
    }
    let (works, _) = catalogue.likest(|work| likeness_of_a_part(work, &said))?;
    let works = nearby.narrowed(works);
    let is_in_this = nearby.this.is_some_and(|this| {
        !this.is(works[0]) && said.words.iter().all(|word| this.mentions(word))
    });
    let is_a_person = said.words.iter().any(|word| phrase::is_person(word));
    (!is_in_this && !is_a_person)
        .then(|| Reference::new(works, words, place.start - 1..place.end, true))
}

/// How well `said` fits a part of the title or a maker. A common word fits only as the title's head.
pub fn likeness_of_a_part(work: &Work, said: &Name) -> Option<f32> {
    if is_a_common_thing(&said.words) {
        return work.head().filter(|head| has_noun(&said.words, head)).map(|_| 1.0);
    }
    [work.title.likeness_of_a_part(said), work.likeness_of_maker(said)]
        .into_iter()
        .flatten()
        .reduce(f32::max)
}

/// Whether `words` ask for a field of the catalogue, if those at `place` stand for a work.
fn asks_for_a_field(words: &[String], place: &Range<usize>) -> bool {
    !Question::new(&with_it(words, place.clone())).fields().is_empty()
}

fn is_a_noun_for_a_work(word: &str) -> bool {
    let lists = ["any work", "flat work", "solid work", "kind of flat work", "kind of solid work"];
    lists.iter().any(|list| topics::is(list, &plain_word(word)))
}

/// 3 if the work's label calls it `noun`, 2 if it is of that kind, 1 if it may be, and 0 if it is not.
fn fit(noun: &String, work: &Work) -> u8 {
    let is = |list| topics::is(list, noun);
    let is_a_kind = is("kind of flat work") || is("kind of solid work");
    match work.is_solid() {
        _ if is("any work") || is("determiner") => 2,
        _ if work.head() == Some(noun) && !is("flat work") && !is("solid work") => 3,
        _ if is_a_kind && work.description().contains(noun) => 3,
        _ if !is_a_noun_for_a_work(noun) => u8::from(work.title.words.contains(noun)),
        Some(is_solid) => 2 * u8::from(is_solid == (is("solid work") || is("kind of solid work"))),
        None => 1,
    }
}

fn with_it(words: &[String], place: Range<usize>) -> Vec<String> {
    let it = if words[place.end - 1].ends_with("'s") { "its" } else { "it" };
    [&words[..place.start], &[it.to_owned()], &words[place.end..]].concat()
}

impl<'a> Reference<'a> {
    fn new(works: Vec<&'a Work>, words: &[String], place: Range<usize>, is_guess: bool) -> Self {
        Self { works, words: with_it(words, place), is_explicit: true, is_guess }
    }
}

impl NounPhrase {
    /// The phrase whose noun is at `at`. It starts with a determiner, which may be the noun too: "that on the left".
    fn around(words: &[String], at: usize) -> Option<Self> {
        let (noun, positions) =
            (plain_word(&words[at]), <Position as strum::VariantArray>::VARIANTS);
        let find = |list: &str, is_it: &dyn Fn(&Range<usize>) -> bool| {
            let lists = positions.iter().filter_map(|&position| {
                Some((position, Topic::named(&format!("{}{list}", <&str>::from(position)))?))
            });
            let places = lists.flat_map(|(position, list)| {
                list.asked_in(words).into_iter().map(move |place| (position, place))
            });
            places.filter(|(_, place)| is_it(place)).max_by_key(|(_, place)| place.end)
        };
        let after =
            find("", &|place| place.start == at + 1 || (place.start == at && noun == "one"));
        let before = find(" before", &|place| place.end == at);
        let first = before.as_ref().map_or(at, |(_, place)| place.start);
        let start =
            match first.checked_sub(1).filter(|&start| topics::is("determiner", &words[start])) {
                Some(start) => start,
                None => (["this", "that"].contains(&&*noun) && after.is_some()).then_some(at)?,
            };
        let end = after.as_ref().map_or(at + 1, |(_, place)| place.end);
        Some(Self {
            place: start..end,
            noun,
            position: after.or(before).map(|(position, _)| position),
        })
    }
}
