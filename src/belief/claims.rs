//! What a prompt or a caption claims is in view, as phrases that fit "Is there …?".

use crate::language::english::inflection::{is_plural, plural};
use crate::language::english::phrase::{self, PRONOUNS, Thing, is_content, is_person};
use crate::language::{Concept, ConceptKind};

/// Whatever follows one of these concepts and "of" is only depicted.
const DEPICTIONS: [&str; 2] = ["picture", "sculpture"];

/// One claim of a caption.
#[derive(Clone, Debug, PartialEq)]
pub struct Written {
    /// Such as "a car", "a red car", "two cars" or "a man driving a car".
    pub phrase: String,
    pub part: Part,
    /// The word that makes the claim, and that another attempt must do without.
    pub word: String,
    /// How many of the caption's words can be kept without it. It is 0 for the subject.
    pub kept: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    Noun(Thing),
    Adjective,
    Number,
    Action,
}

/// The owner of the prompt's subject, its bare subject, and then all that it says if that is more. None if it names nothing.
pub fn of_prompt(words: &[String]) -> Vec<String> {
    let person = Thing::person().to_string();
    let is_somebody =
        |word: &str| ["he", "she", "someone", "somebody", "anyone", "anybody"].contains(&word);
    let first = phrase::noun_phrases(words).into_iter().next();
    let (subject, rest) = match &first {
        _ if is_somebody(&words[0]) => (person.clone(), &words[1..]),
        None => return Vec::new(),
        Some(range) => {
            let (nouns, head) = (words[range.clone()].join(" "), words[range.end - 1].as_str());
            let before = words[..range.start].last().map_or("", String::as_str);
            let subject = match before {
                _ if !phrase::can_be_a_noun(head) => format!("something {nouns}"),
                _ if phrase::is_number(before) || ["a", "an"].contains(&before) => {
                    format!("{before} {nouns}")
                }
                _ => phrase::with_article(&words[range.clone()]),
            };
            (subject, &words[range.end..])
        }
    };
    let end = rest.iter().rposition(|word| is_content(word)).map_or(0, |last| last + 1);
    let rest = rest[..end].iter().map(String::as_str).filter(|word| !["is", "are"].contains(word));
    let whole: Vec<&str> = std::iter::once(subject.as_str()).chain(rest).collect();
    let bare = if is_somebody(&words[0]) {
        Some(person)
    } else {
        phrase::things(words).first().map(Thing::to_string)
    };
    let owners = first.into_iter().flat_map(|place| phrase::owners(words, place));
    let mut claims: Vec<String> =
        owners.map(|(_, owner)| owner.to_string()).chain(bare).chain([whole.join(" ")]).collect();
    claims.dedup();
    claims
}

/// All that a caption claims beyond its first `given` words, in the order of its things.
pub fn of_caption(words: &[String], given: usize) -> Vec<Written> {
    let (things, mut claims, mut kept) = (phrase::things_and_phrases(words), Vec::new(), 0);
    let mut depiction: Option<&Thing> = None;
    for (at, (thing, place)) in things.iter().enumerate() {
        let within = |phrase: String| {
            depiction.map_or(phrase.clone(), |picture| format!("{picture} of {phrase}"))
        };
        let mut claim = |at: usize, phrase: String, part, kept: usize| {
            let word = words[at].trim_end_matches("'s").to_owned();
            claims.extend((at >= given).then(|| Written {
                phrase: within(phrase),
                part,
                word,
                kept: if kept == 0 { 0 } else { kept.max(given) },
            }));
        };
        // The check can be sure of "a horse's head" when it doubts "a horse".
        for (at, owner) in phrase::owners(words, place.clone()) {
            claim(at, owner.to_string(), Part::Noun(owner), kept);
        }
        let nouns = thing.nouns();
        claim(place.end - 1, thing.to_string(), Part::Noun(thing.clone()), kept);
        for at in place.clone().filter(|&at| at + 1 < place.end && phrase::is_adjective(&words[at]))
        {
            claim(
                at,
                phrase::with_article(&[words[at].clone(), nouns.clone()]),
                Part::Adjective,
                kept,
            );
        }
        if let Some(at) = place.start.checked_sub(1).filter(|&at| phrase::is_number(&words[at])) {
            claim(at, format!("{} {nouns}", words[at]), Part::Number, kept);
        }
        kept = place.end;
        let end = things.get(at + 1).map_or(words.len(), |(_, next)| next.end);
        let start = things.get(at + 1).map_or(words.len(), |(_, next)| next.start);
        if let Some(verb) =
            (place.end..start).find(|&at| words[at].ends_with("ing") && phrase::is_verb(words, at))
        {
            // "A man riding a horse", but "a man sitting" with no "at a table", which is a claim of its own.
            let has_object =
                (verb + 1..start).all(|at| ["a", "an", "the"].contains(&words[at].as_str()));
            let action = words[verb..if has_object { end } else { verb + 1 }].join(" ");
            claim(verb, format!("{thing} {action}"), Part::Action, kept);
        }
        let is_a_depiction = Concept::named(thing.head())
            .is_some_and(|one| DEPICTIONS.iter().any(|kind| one.is_a(kind)));
        if is_a_depiction && words.get(place.end).is_some_and(|next| next == "of") {
            depiction = depiction.or(Some(thing));
        }
    }
    let pronoun =
        words.iter().enumerate().skip(given).find(|(_, word)| PRONOUNS.contains(&word.as_str()));
    if let Some((at, word)) = pronoun.filter(|_| !phrase::has_people(words)) {
        let kept = things
            .iter()
            .map(|(_, place)| place.end)
            .filter(|&end| end <= at)
            .fold(given, usize::max);
        claims.push(Written {
            phrase: Thing::person().to_string(),
            part: Part::Noun(Thing::person()),
            word: word.clone(),
            kept,
        });
    }
    claims
}

/// The claim of `caption` that names the thing of `claim`, or a kind of it.
pub fn implying(claim: &str, caption: &str) -> Option<String> {
    let is_meant = |thing: &Thing| {
        let broader = broader(thing).into_iter().map(|noun| phrase::with_article(&[noun]));
        broader.chain([thing.to_string()]).any(|phrase| phrase == claim)
    };
    let mut written = of_caption(&phrase::words(caption), 0).into_iter();
    // A thing in a painting has a longer phrase, and is not in view itself.
    let implies = |one: &Written| matches!(&one.part, Part::Noun(thing) if one.phrase == thing.to_string() && is_meant(thing));
    written.find(implies).map(|one| one.phrase)
}

/// The broader nouns for `thing`, the nearest first: "birds" and then "animals" for "parrots".
pub fn broader(thing: &Thing) -> Vec<String> {
    let own = Concept::named(&thing.nouns());
    // A gravel road is a road, though a rubber duck is no duck.
    let of_head = || match is_person(thing.head()) {
        true => Concept::named("person"),
        false => Concept::named(thing.head()).filter(|one| one.kind != ConceptKind::Thing),
    };
    let first = own.map_or_else(of_head, Concept::parent);
    let inflected = |one: &Concept| match phrase::article(one.name) {
        Some(_) if is_plural(thing.head()) => plural(one.name),
        _ => one.name.into(),
    };
    std::iter::successors(first, |one| one.parent()).map(inflected).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sys::text::words;

    #[test]
    fn a_prompt_claims_its_subject_and_all_that_it_says_of_it() {
        for (prompt, claims) in [
            ("a dog", "a dog"),
            ("an orange", "an orange"),
            ("there is a dog", "a dog"),
            ("the red car is", "a car / a red car"),
            ("a dog is running", "a dog / a dog running"),
            ("two men", "men / two men"),
            ("she is dancing", "a person / a person dancing"),
            ("a horse's head", "a horse / a horse's head"),
            ("on the table", "a table"),
            ("a red", "something red"),
            ("there is", ""),
            ("it is a", ""),
        ] {
            assert_eq!(of_prompt(&words(prompt)).join(" / "), claims, "{prompt}");
        }
    }

    #[test]
    fn a_caption_claims_each_thing_colour_number_and_action_that_its_prompt_did_not() {
        for (caption, given, claims) in [
            (
                "A dog licking two girls on a red sofa",
                0,
                "a dog / a dog licking / girls / two girls / a sofa / a red sofa",
            ),
            ("A man riding a horse", 2, "a man riding a horse / a horse"),
            (
                "A painting of a boy holding a bow",
                0,
                "a painting / a painting of a boy / a painting of a boy holding a bow / a painting of a bow",
            ),
            ("A close up of a horse's head", 0, "a horse / a horse's head"),
            ("A teddy bear's red hat", 0, "a teddy bear / a hat / a red hat"),
            ("A cat on his lap", 2, "a lap / a person"),
        ] {
            let found = of_caption(&words(caption), given).into_iter().map(|claim| claim.phrase);
            assert_eq!(Vec::from_iter(found).join(" / "), claims);
        }
    }

    #[test]
    fn a_kind_of_thing_implies_the_thing_unless_it_is_only_depicted() {
        for (caption, expected) in [
            ("A white parrot", Some("a parrot")),
            ("A painting of a parrot", None),
            ("A dog", None),
        ] {
            assert_eq!(implying("a bird", caption).as_deref(), expected, "{caption}");
        }
    }

    #[test]
    fn a_noun_has_the_broader_ones_of_its_concept() {
        for (noun, expected) in [
            ("parrots", "birds animals"),
            ("tables", "furniture"),
            ("a glass building", "building"),
            ("a skier", "person"),
            ("a rubber duck", ""),
        ] {
            assert_eq!(broader(&phrase::things(&words(noun))[0]).join(" "), expected);
        }
    }
}
