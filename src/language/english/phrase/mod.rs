//! Just enough English to find the things that a caption or a prompt names, and what it says of them.

mod rewording;
mod words;

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use super::inflection::{indefinite_article, is_plural, singular};
use crate::api::answer::Side;
use crate::api::intent::Subject;
pub use rewording::is_rewording;
pub use words::{ADJECTIVES, FEMALE, JOINING, MALE, PEOPLE, PRONOUNS};
use words::{
    BEFORE_CAN, COMPOUNDS, DETERMINERS, LINKS, NO_ARTICLE, NOT_THINGS, NOT_VERBS, NUMBERS,
    OTHER_VERBS, PLACING, RELATED, SYNONYMS,
};

/// A noun, with up to two nouns before it: "dog", "tennis racket", "dining room table".
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Thing(Vec<String>);

impl Thing {
    pub fn person() -> Self {
        Self(vec!["person".into()])
    }

    pub fn head(&self) -> &str {
        self.0.last().map_or("", String::as_str)
    }

    /// One word for it, whatever its form or synonym.
    pub fn name(&self) -> String {
        canonical(self.head()).into_owned()
    }

    pub fn nouns(&self) -> String {
        self.0.join(" ")
    }
}

/// With its article.
impl fmt::Display for Thing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&with_article(&self.0))
    }
}

/// A noun and the words before it, after "a" or "an" if the noun needs one.
pub fn with_article(words: &[String]) -> String {
    let phrase = words.join(" ");
    match words.iter().take_while(|word| *word != "of").last().and_then(|noun| article(noun)) {
        Some(_) => format!("{} {phrase}", indefinite_article(&phrase)),
        None => phrase,
    }
}

pub fn is_person(word: &str) -> bool {
    let word = word.trim_end_matches("'s");
    [MALE, FEMALE, PEOPLE]
        .iter()
        .any(|list| list.contains(&word) || list.contains(&&*singular(word)))
}

pub fn has_people(words: &[String]) -> bool {
    words.iter().any(|word| is_person(word))
}

/// All that a caption must do without if it is to speak of nobody.
pub fn words_for_people() -> Vec<&'static str> {
    [MALE, FEMALE, PEOPLE, PRONOUNS].concat()
}

/// The article that `noun` needs to start a sentence, if it needs one.
pub fn article(noun: &str) -> Option<&'static str> {
    let needs_none = is_plural(noun)
        || NO_ARTICLE.contains(&noun)
        || DETERMINERS.contains(&noun)
        || is_number(noun)
        || noun.starts_with(char::is_numeric);
    (!needs_none).then(|| indefinite_article(noun))
}

/// Whether `word` says something by itself.
pub fn is_content(word: &str) -> bool {
    ![JOINING, DETERMINERS, NUMBERS, LINKS].iter().any(|list| list.contains(&word))
}

pub fn is_number(word: &str) -> bool {
    NUMBERS.contains(&word)
}

/// The value of a word for a number up to ten, or of digits.
pub fn number(word: &str) -> Option<usize> {
    let named = ["zero", "one"].iter().chain(NUMBERS).position(|&name| name == word);
    named.or(word.parse().ok())
}

/// In words up to ten, and in digits beyond.
pub fn spelt(number: usize) -> String {
    ["zero", "one"]
        .iter()
        .chain(NUMBERS)
        .nth(number)
        .map_or(number.to_string(), |&name| name.into())
}

pub fn can_be_a_noun(word: &str) -> bool {
    !is_adjective(word) || ["orange", "light"].contains(&word)
}

pub fn is_adjective(word: &str) -> bool {
    ADJECTIVES.contains(&word)
}

/// The words of a caption. A comma becomes "and", so that the nouns of a list stay apart.
pub fn words(caption: &str) -> Vec<String> {
    crate::sys::text::words(&caption.replace(',', " and "))
}

/// Whether `word` may name something that can be looked for.
pub fn is_thing(word: &str) -> bool {
    can_be_a_noun(word) && !NOT_THINGS.contains(&&*singular(word))
}

/// The things that `words` name, in order.
pub fn things(words: &[String]) -> Vec<Thing> {
    things_and_phrases(words).into_iter().map(|(thing, _)| thing).collect()
}

/// The same, each with the place of its noun phrase.
pub fn things_and_phrases(words: &[String]) -> Vec<(Thing, Range<usize>)> {
    let phrases = noun_phrases(words);
    let thing = |phrase: Range<usize>| {
        let (head, before) = words[phrase.clone()].split_last()?;
        let count = before.iter().rev().take(2).take_while(|word| !is_adjective(word)).count();
        let nouns = before[before.len() - count..].iter().chain([head]);
        // "The camera" is the one that looks. Any other is in view, or invented.
        let is_other_camera = singular(head) == "camera"
            && words[..phrase.start].last().is_none_or(|word| word != "the");
        let is_compound =
            before.last().is_some_and(|first| COMPOUNDS.contains(&[first, &singular(head)]));
        (is_thing(head) || is_other_camera || is_compound)
            .then(|| (Thing(nouns.cloned().collect()), phrase))
    };
    phrases
        .iter()
        .filter(|phrase| !is_among_adjectives(words, phrase, &phrases))
        .cloned()
        .filter_map(thing)
        .collect()
}

/// Whether `phrase`, which is one of `phrases`, only looks like a noun: "orange" in "stripes of orange, yellow and green".
fn is_among_adjectives(words: &[String], phrase: &Range<usize>, phrases: &[Range<usize>]) -> bool {
    let is_bare = |one: &Range<usize>| {
        is_adjective(&words[one.end - 1])
            && words[..one.start].last().is_none_or(|word| !DETERMINERS.contains(&word.as_str()))
    };
    let is_listed_with = |other: &Range<usize>| {
        let between = &words[phrase.end.min(other.end)..phrase.start.max(other.start)];
        between.iter().all(|word| [",", "and"].contains(&word.as_str()))
    };
    is_bare(phrase)
        && phrases.iter().any(|other| other != phrase && is_bare(other) && is_listed_with(other))
}

/// Each thing that has an "'s" in the noun phrase at `place`, with the place of that word.
pub fn owners(words: &[String], place: Range<usize>) -> Vec<(usize, Thing)> {
    let owner = |at: usize| {
        let own = [&words[..at], &[words[at].strip_suffix("'s")?.into()]].concat();
        let (thing, found) = things_and_phrases(&own).pop()?;
        (found.end == at + 1).then_some((at, thing))
    };
    (place.start..place.end - 1).filter_map(owner).collect()
}

/// `caption` without the verb that is its part `at`, if a place follows: "a bird on a fence" for "a bird sitting on
/// a fence".
pub fn without_verb(caption: &str, at: usize) -> Option<String> {
    let mut parts: Vec<&str> = caption.split(' ').collect();
    parts.get(at + 1).filter(|next| PLACING.contains(next))?;
    parts.remove(at);
    Some(parts.join(" "))
}

/// The first `count` of the `words` of `caption`, as a sentence.
pub fn cut_after(caption: &str, count: usize) -> String {
    let mut starts = caption.match_indices([' ', ',']).map(|(at, _)| &caption[..at]);
    let kept = starts.find(|start| words(start).len() >= count).unwrap_or(caption);
    // A list that is cut after its second item has lost its "and".
    match kept.rsplit_once(", ").filter(|(_, last)| !words(last).contains(&"and".into())) {
        Some((first, last)) => format!("{first} and {last}."),
        None => format!("{}.", kept.trim_end_matches('.')),
    }
}

/// `caption` with the word `new` for each `old`, which may be several words, and with the article that then fits.
pub fn replaced(caption: &str, old: &str, new: &str) -> String {
    let (mut parts, joined) = (Vec::<String>::new(), old.replace(' ', "_"));
    for part in caption.replace(old, &joined).split(' ') {
        let word = part.trim_end_matches([',', '.']).trim_end_matches("'s");
        if !word.eq_ignore_ascii_case(&joined) {
            parts.push(part.replace(&joined, old));
            continue;
        }
        let is_article = |last: &mut String| ["a", "an"].contains(&&*last.to_lowercase());
        let new = match parts.pop_if(is_article) {
            Some(_) => with_article(&words(new)),
            None => new.into(),
        };
        parts.push(part.replace(word, &new));
    }
    crate::sys::text::capitalised(&parts.join(" "))
}

/// `caption` without the adjective at `at`, counted between its spaces, and with the article that then fits.
pub fn without_adjective(caption: &str, at: usize) -> String {
    let mut parts: Vec<&str> = caption.split(' ').collect();
    let (start, end) = match (at.checked_sub(2).map(|first| &parts[first..at]), parts.get(at + 1)) {
        (_, Some(&"and")) => (at, at + 2),
        (Some(&[first, "and"]), _) if is_adjective(first) => (at - 1, at + 1),
        _ => (at, at + 1),
    };
    parts.drain(start..end);
    if let Some(before) = start.checked_sub(1).filter(|_| start < parts.len()) {
        let is_article = ["a", "an"].contains(&&*parts[before].to_lowercase());
        parts[before] = match is_article {
            true => indefinite_article(parts[start]),
            false if is_adjective(parts[before].trim_end_matches(',')) => {
                parts[before].trim_end_matches(',')
            }
            false => parts[before],
        };
    }
    crate::sys::text::capitalised(&parts.join(" "))
}

/// The first thing that a caption or a prompt names.
pub fn first_named(words: &[String]) -> Option<Subject> {
    things(words).first().map(|thing| Subject(vec![thing.head().to_owned()]))
}

/// As a model would say it.
pub fn side(side: Side) -> &'static str {
    match side {
        Side::Left => "on the left",
        Side::Ahead => "ahead",
        Side::Right => "on the right",
    }
}

/// Where each run of adjectives and nouns is, without its determiner.
pub fn noun_phrases(words: &[String]) -> Vec<Range<usize>> {
    let (mut phrases, mut start) = (Vec::new(), 0);
    let is_noun_can =
        |at: usize| words[at] == "can" && at > 0 && BEFORE_CAN.contains(&words[at - 1].as_str());
    let ends = (0..words.len()).filter(|&at| !is_content(&words[at]) && !is_noun_can(at));
    for end in ends.chain([words.len()]) {
        let run = &words[start..end];
        let lead = words[..start].last().map_or("", String::as_str);
        let is_beside =
            start > 1 && ["next", "close", "leading"].contains(&words[start - 2].as_str());
        let is_predicate = (["is", "are", "was", "were", "that", "who", "which"].contains(&lead)
            || (lead == "to" && !is_beside))
            && !words[..start].iter().any(|word| word == "there");
        // "With closed doors", and "parked cars" in a list.
        let is_participle =
            ["and", "of", "with"].contains(&lead) && run.len() > 1 && run[0].ends_with("ed");
        let can_be_a_verb = !DETERMINERS.contains(&lead) && !is_number(lead) && !is_participle;
        let ends_it = |at: usize| match at {
            0 => is_predicate || (can_be_a_verb && is_verb(run, at)),
            _ if is_adjective(&run[at - 1]) && at + 1 < run.len() => false,
            _ => {
                is_verb(run, at)
                    || (["a", "an"].contains(&lead)
                        && is_plural(&run[at])
                        && !is_adjective(&run[at - 1]))
            }
        };
        let length = (0..run.len()).find(|&at| ends_it(at)).unwrap_or(run.len());
        phrases.extend((length > 0).then_some(start..start + length));
        start += run.len() + 1;
    }
    phrases
}

/// One word for all the forms of a word and its synonyms.
pub fn canonical(word: &str) -> Cow<'_, str> {
    first_of_group(singular(word), SYNONYMS)
}

/// The same, also for words that are only related.
pub fn sense(word: &str) -> Cow<'_, str> {
    first_of_group(canonical(word), RELATED)
}

fn first_of_group<'a>(word: Cow<'a, str>, groups: &[&[&'static str]]) -> Cow<'a, str> {
    groups.iter().find(|group| group.contains(&&*word)).map_or(word, |group| group[0].into())
}

pub fn is_verb(words: &[String], at: usize) -> bool {
    let word = words[at].as_str();
    let follows_a_person = at > 0 && is_person(&words[at - 1]);
    let is_compound =
        words.get(at + 1).is_some_and(|next| COMPOUNDS.contains(&[word, &singular(next)]));
    let is_noun =
        is_compound || is_adjective(word) || (NOT_VERBS.contains(&word) && !follows_a_person);
    let has_ending = word.len() > 4 && (word.ends_with("ing") || word.ends_with("ed"));
    OTHER_VERBS.contains(&word) || (has_ending && !is_noun)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_caption_that_is_cut_is_a_whole_sentence() {
        for (caption, count, kept) in [
            ("A long hallway lined with sofas and bins.", 3, "A long hallway."),
            ("A man in a T-shirt standing in front of a sofa.", 6, "A man in a T-shirt."),
            ("A room with a desk, a lamp, and a sofa.", 8, "A room with a desk and a lamp."),
            ("A sofa in a room.", 5, "A sofa in a room."),
        ] {
            assert_eq!(cut_after(caption, count), kept);
        }
    }

    #[test]
    fn things_are_found_without_their_adjectives_and_verbs() {
        for (caption, named) in [
            ("A brown dog runs through the tall grass", "a dog, grass"),
            ("Two men are playing tennis on a clay court", "men, a clay court"),
            ("A group of people sitting at a dining table", "people, a dining table"),
            ("A black and white cat next to an old building", "a cat, a building"),
            ("A plate topped with eggs in front of a window", "a plate, eggs, a window"),
            ("A man painting an orange umbrella", "a man, an umbrella"),
            ("A flag with stripes of orange, yellow, and green", "a flag, stripes"),
            ("A bowl with apple and orange", "a bowl, an apple, an orange"),
            ("A sink, toilet, and mirror", "a sink, a toilet, a mirror"),
            ("A man can be near a trash can", "a man, a trash can"),
            ("A hallway with stairs ahead", "a hallway, stairs"),
            ("A dog next to trees, about to jump", "a dog, trees"),
            ("A camera on a tripod", "a camera, a tripod"),
            ("A cat looking at the camera", "a cat"),
            ("A lot of cars in a parking lot", "cars, a parking lot"),
            ("A hall with closed doors and parked bikes", "a hall, closed doors, parked bikes"),
            ("There is", ""),
        ] {
            let found: Vec<_> = things(&words(caption)).iter().map(Thing::to_string).collect();
            assert_eq!(found.join(", "), named);
        }
    }

    #[test]
    fn a_noun_is_replaced_as_an_owner_too() {
        assert_eq!(replaced("A horse's head.", "horse", "animal"), "An animal's head.");
    }

    #[test]
    fn people_are_known_in_any_form() {
        assert!(["man's", "ladies", "skiers", "people", "crowd"].into_iter().all(is_person));
        assert!(!["mango", "bus", "dog"].into_iter().any(is_person));
    }
}
