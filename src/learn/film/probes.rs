//! Questions with known answers, made from captions: a thing is in a file if its captions name it,
//! and is not if only other files' captions do.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::language::Pack;
use crate::language::english::inflection::singular;
use crate::language::english::phrase::{self, FEMALE, MALE, Thing, is_person, sense};

const OF_EACH_ANSWER: usize = 2;
/// So often in view and unmentioned that a caption's silence proves nothing.
#[rustfmt::skip]
const SCENERY: &[&str] = &[
    "wall", "floor", "sky", "tree", "bush", "grass", "street", "building", "window", "room", "table",
    "hand", "hair", "head", "mouth", "face", "arm", "feet", "shirt", "jacket", "clothe", "light",
];

pub struct Probes(Vec<Known>);

struct Known {
    things: Vec<Thing>,
    content: BTreeSet<String>,
    people: Vec<String>,
}

impl Probes {
    /// From each file's captions. One file alone would teach only "yes".
    pub fn of(files: &[&[String]]) -> Option<Self> {
        (files.len() > 1).then(|| Self(files.iter().map(|captions| Known::of(captions)).collect()))
    }

    /// Subjects for `file`, and whether each is in it. The absent ones are drawn as the present ones
    /// are, so the word alone does not give the answer away.
    pub fn sample(&self, file: usize, rng: &mut Rng) -> Vec<(String, bool)> {
        let known = &self.0[file];
        let present = rng.choose_multiple(&known.things, OF_EACH_ANSWER);
        let others = (0..10 * OF_EACH_ANSWER).filter_map(|_| {
            let other = &self.0[rng.usize(..self.0.len())];
            rng.choice(&other.things)
        });
        let absent = others.filter(|thing| known.lacks(thing)).take(OF_EACH_ANSWER);
        let mut asked: Vec<_> =
            present.into_iter().map(|thing| (thing.to_string(), true)).collect();
        asked.extend(absent.map(|thing| (thing.to_string(), false)));
        if rng.bool() {
            asked.push((Thing::person().to_string(), !known.people.is_empty()));
        }
        asked
    }
}

impl Known {
    fn of(captions: &[String]) -> Self {
        let claiming =
            |caption: &String| phrase::words(&caption[Pack::english().address_length(caption)..]);
        let captions: Vec<_> = captions.iter().map(claiming).collect();
        let things = captions.iter().flat_map(|words| phrase::things(words));
        let words = || captions.iter().flatten();
        Self {
            things: things.filter(|thing| !SCENERY.contains(&&*sense(thing.head()))).collect(),
            content: words().map(|word| sense(word).into_owned()).collect(),
            people: words()
                .filter(|word| is_person(word))
                .map(|word| singular(word).into())
                .collect(),
        }
    }

    fn lacks(&self, thing: &Thing) -> bool {
        let head = &*singular(thing.head());
        let is_only = |list: &[&str]| self.people.iter().all(|word| list.contains(&word.as_str()));
        if is_person(head) {
            self.people.is_empty()
                || (MALE.contains(&head) && is_only(FEMALE))
                || (FEMALE.contains(&head) && is_only(MALE))
        } else {
            !self.content.contains(&*sense(head))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn answers_follow_the_captions() {
        let captions =
            ["A boy on a sofa", "A man with dogs", "A woman on a couch near a wall", "A puppy"];
        let captions = captions.map(|caption| [caption.to_owned()]);
        let files: Vec<&[String]> = captions.iter().map(|c| &c[..]).collect();
        let (probes, mut rng) = (Probes::of(&files).unwrap(), Rng::with_seed(0));
        let asked: BTreeSet<_> = (0..100).flat_map(|_| probes.sample(0, &mut rng)).collect();
        let asked: Vec<_> =
            asked.iter().map(|(subject, truth)| format!("{subject} {truth}")).collect();
        assert_eq!(
            asked,
            [
                "a boy true",
                "a person true",
                "a puppy false",
                "a sofa true",
                "a woman false",
                "dogs false"
            ]
        );
        assert!(Probes::of(&files[..1]).is_none());
    }
}
