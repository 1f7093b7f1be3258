//! What a question is about.

use super::inflection::{is_plural, singular};
use super::phrase::{self, is_content};
use crate::api::command::Subject;
use crate::sys::text::has_any;

const MAX_WORDS: usize = 3;
const POINTERS: &[&str] =
    &["the", "my", "our", "this", "that", "these", "those", "his", "her", "their"];
/// Words of the request itself. After an article they name a thing: "find my watch".
#[rustfmt::skip]
const ASKING: &[&str] = &[
    "alert", "alerts", "am", "appear", "appears", "approaches", "arrive", "arrives", "can't", "cancel", "clear", "come",
    "comes", "could", "count", "did", "direct", "don't", "drop", "dropped", "end", "enters", "find", "forget", "found", "get", "give",
    "go", "goes", "gone", "got", "guide", "happen", "help", "hey", "how", "i'd", "i'm", "i've", "if", "keep", "know",
    "leave", "let", "like", "locate", "located", "look", "looking", "lost", "me", "mind", "misplaced", "need", "never",
    "notice", "notify", "ok", "okay", "once", "passes", "ping", "point", "put", "quit", "remove", "say", "search", "see",
    "seem", "seen", "shout", "show", "shows", "spot", "stop", "tally", "tell", "turns", "us", "waiting", "want", "warn",
    "watch", "watches", "watching", "went", "what's", "when", "whenever", "where's", "whereabouts", "will", "would",
    "describe", "there's", "it's", "gets", "walks", "enter", "pulls", "keeping", "trying", "wondering", "call", "flag",
];
/// These name nothing to look for, even after an article.
#[rustfmt::skip]
const VAGUE: &[&str] = &[
    "ahead", "all", "altogether", "anything", "anymore", "anywhere", "approximately", "area", "closest", "currently",
    "direction", "exactly", "eye", "eyes", "frame", "front", "hand", "heads", "idea", "image", "just", "left", "longer", "lookout", "moment", "more", "nearby",
    "nearest", "number", "pair", "photo", "present", "right", "room", "roughly", "scene", "shot", "shown", "side", "sight", "so",
    "something", "somewhere", "soon", "total", "view", "visible", "way", "camera", "pictured", "again", "both", "different",
];
/// Nouns that a question may be about, and that cannot be looked for.
#[rustfmt::skip]
const ABSTRACT: &[&str] = &[
    "brand", "color", "colour", "day", "kind", "light", "lighting", "main", "material", "name", "one", "pattern", "place", "room",
    "same", "season", "shape", "size", "sky", "sort", "sun", "thing", "time", "type", "weather", "object", "item", "photograph",
    "year", "month", "age", "distance", "foreground", "background", "ground", "middle", "center", "centre", "top", "bottom",
    "back", "country", "city", "purpose", "setting", "location", "event", "mood", "air", "horizon", "average", "predominant",
];
/// In a question with one of these, "it" means nothing: "is it raining".
#[rustfmt::skip]
const IMPERSONAL: &[&str] = &[
    "raining", "snowing", "sunny", "cloudy", "windy", "foggy", "day", "daytime", "night", "nighttime", "time", "season",
    "winter", "summer", "outside", "here", "crowded", "busy", "weather", "room", "indoors", "outdoors",
];

/// The thing to find, count or watch for, and whether the words go on to say more of it.
pub fn find(words: &[String]) -> Option<(Subject, bool)> {
    let is_named = |at: usize| {
        let (word, before) =
            (words[at].as_str(), at.checked_sub(1).map_or("", |at| words[at].as_str()));
        let follows_an_article = ["a", "an", "my"].contains(&before)
            && !word.starts_with("alert")
            && word != "count"
            && word != "shout";
        let is_compound = (before, word) == ("bus", "stop")
            || has_any(&words[at..], &["stop sign", "stop signs"]) && word == "stop";
        is_content(word)
            && !VAGUE.contains(&word)
            && (follows_an_article || is_compound || !ASKING.contains(&word))
            && !has_any(&words[at.saturating_sub(1)..=at], &["the picture", "this picture"])
    };
    let start = (0..words.len()).find(|&at| is_named(at))?;
    let is_part = |&at: &usize| at == start || (is_named(at) && !phrase::is_verb(words, at));
    let end = (start..words.len()).take_while(is_part).last()? + 1;
    let neutral = |word: &String| match word.as_str() {
        "someone" | "somebody" | "anyone" | "anybody" => "person".to_owned(),
        _ => word.clone(),
    };
    let subject =
        Subject(words[start.max(end.saturating_sub(MAX_WORDS))..end].iter().map(neutral).collect());
    Some((subject, (end..words.len()).any(is_named)))
}

/// Ways to read the thing that an open question takes for granted, shortest first. Where a noun
/// phrase ends is not known: "the tennis racket red" gives "tennis" and "tennis racket".
pub fn presupposed(words: &[String]) -> Vec<Subject> {
    let is_pointer = |word: &String| POINTERS.contains(&word.as_str());
    let pronoun = words.iter().position(|word| ["he", "she"].contains(&word.as_str()));
    let pointer = words.iter().position(is_pointer);
    if pronoun.is_some_and(|pronoun| pointer.is_none_or(|pointer| pronoun < pointer)) {
        return vec![Subject(vec!["person".into()])];
    }
    // "Is this red" and "is there a cat on the bed" take nothing for granted.
    let Some(pointer) = pointer.filter(|_| !has_any(words, &["there"])) else { return Vec::new() };
    if pointer == 1 && words[pointer] != "the" && words[pointer] != "my" && words.len() <= 3 {
        return Vec::new();
    }
    let rest = &words[pointer + 1..];
    let length = (0..rest.len().min(MAX_WORDS))
        .take_while(|&at| is_content(&rest[at]) && !phrase::is_verb(rest, at))
        .count();
    let mut nouns: Vec<String> =
        rest[..length].iter().skip_while(|word| !phrase::can_be_a_noun(word)).cloned().collect();
    if let Some(owner) = nouns.iter().position(|word| word.ends_with("'s")) {
        nouns = vec![nouns[owner].trim_end_matches("'s").to_owned()];
    }
    let is_abstract = |word: &String| {
        ABSTRACT.contains(&&*singular(word))
            || VAGUE.contains(&word.as_str())
            || !phrase::is_thing(word)
    };
    let nouns = &nouns[..nouns.iter().take_while(|word| phrase::can_be_a_noun(word)).count()];
    if nouns.iter().any(is_abstract) {
        return Vec::new();
    }
    (1..=nouns.len()).map(|length| Subject(nouns[..length].to_vec())).collect()
}

/// `words` with the topic in place of "it" or "they", where that fits.
pub fn resolve_pronouns(words: &[String], topic: Option<&Subject>) -> Vec<String> {
    let topic = topic.filter(|_| !has_any(words, IMPERSONAL) && !has_any(words, &["the"]));
    let Some(topic) = topic else { return words.to_vec() };
    let pronouns: &[&str] = if is_plural(topic.noun()) { &["they", "them"] } else { &["it"] };
    let mut resolved = words.to_vec();
    if let Some(at) = words.iter().position(|word| pronouns.contains(&word.as_str())) {
        resolved.splice(at..=at, std::iter::once("the".to_owned()).chain(topic.0.iter().cloned()));
    }
    resolved
}

/// The first thing that a caption or a prompt names.
pub fn first_named(words: &[String]) -> Option<Subject> {
    phrase::things(words).first().map(|thing| Subject(vec![thing.head().to_owned()]))
}

/// "A red car", "keys".
pub fn indefinite(subject: &Subject) -> String {
    phrase::with_article(&subject.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sys::text::words;

    #[test]
    fn the_subject_is_found_among_the_words_of_a_request() {
        for (said, expected) in [
            ("where's the nearest chair", Some(("chair", false))),
            ("help me find my watch", Some(("watch", false))),
            ("keep an eye out for a stop sign", Some(("stop sign", false))),
            ("let me know if anyone comes", Some(("person", false))),
            ("how many wine glasses are in the picture", Some(("wine glasses", false))),
            ("how many people are wearing hats", Some(("people", true))),
            ("where is it", None),
            ("cancel the watch", None),
        ] {
            assert_eq!(
                find(&words(said)),
                expected.map(|(name, more)| (Subject(words(name)), more)),
                "{said}"
            );
        }
    }

    #[test]
    fn a_question_takes_its_subject_for_granted() {
        for (asked, expected) in [
            ("what colour is the big dog", "dog"),
            ("is the door open", "door"),
            ("is the tennis racket red", "tennis / tennis racket"),
            ("what is she holding", "person"),
            ("what colour is the man's hat", "man"),
            ("what is the weather like", ""),
            ("is there a cat on the bed", ""),
            ("is this fresh", ""),
        ] {
            let found: Vec<_> = presupposed(&words(asked)).iter().map(Subject::to_string).collect();
            assert_eq!(found.join(" / "), expected, "{asked}");
        }
    }
}
