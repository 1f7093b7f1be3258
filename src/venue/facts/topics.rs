//! The topics that a question asks about and that a fact speaks of, by the word lists in `topics.txt`.

use std::ops::Range;
use std::sync::LazyLock;

use crate::sys::text;

static LISTS: LazyLock<Vec<Topic>> =
    LazyLock::new(|| parse(include_str!("../../../languages/en/topics.txt")));

#[rustfmt::skip]
const MAKING: &[&str] = &[
    "made", "painted", "carved", "built", "created", "sculpted", "designed", "drew", "drawn", "cast", "modelled",
    "modeled", "wove", "woven", "forged", "printed", "engraved", "finished", "completed", "produced", "attributed",
];
const MAKERS: &[&str] =
    &["artist", "painter", "sculptor", "maker", "architect", "work of", "workshop of"];
/// A name after one of these may be that of a place.
const PLACING: &[&str] = &["in", "at", "near", "from", "of", "to", "off", "the"];
const IRREGULAR_PARTICIPLES: &[&str] =
    &["given", "bought", "lent", "found", "stolen", "sold", "left", "worn", "gift"];

pub struct Topic {
    pub name: &'static str,
    section: &'static str,
    asked: Vec<&'static str>,
    stated: Vec<&'static str>,
}

impl Topic {
    pub fn named(name: &str) -> Option<&'static Self> {
        LISTS.iter().find(|topic| topic.name == name)
    }

    pub fn all() -> impl Iterator<Item = &'static Self> {
        LISTS.iter().filter(|topic| !["question words", "forms", "fields"].contains(&topic.section))
    }

    /// What "who", "where" and their like ask for.
    pub fn question_words() -> impl Iterator<Item = &'static Self> {
        LISTS.iter().filter(|topic| topic.section == "question words")
    }

    /// Its phrases, in the order in which the file has them.
    pub fn phrases(&self) -> &[&'static str] {
        &self.asked
    }

    pub fn is_event(&self) -> bool {
        self.section == "events"
    }

    pub fn is_service(&self) -> bool {
        self.section == "services"
    }

    /// Where a question's `words` ask about it.
    pub fn asked_in(&self, words: &[String]) -> Vec<Range<usize>> {
        places(&self.asked, words)
    }

    /// `terms` are those of a fact.
    pub fn is_stated_in(&self, terms: &[String]) -> bool {
        !places(&self.stated, terms).is_empty()
    }
}

/// Where `words` have a phrase of the list with this name.
pub fn places_of(name: &str, words: &[String]) -> Vec<Range<usize>> {
    Topic::named(name).map_or(Vec::new(), |list| list.asked_in(words))
}

/// Whether `words` have a phrase of the list with this name.
pub fn has(name: &str, words: &[String]) -> bool {
    !places_of(name, words).is_empty()
}

/// Whether `word` is in the list with this name.
pub fn is(name: &str, word: &String) -> bool {
    has(name, std::slice::from_ref(word))
}

/// The places of the `words` that are in no phrase of `lists`.
pub fn outside<'a>(lists: impl IntoIterator<Item = &'a Topic>, words: &[String]) -> Vec<usize> {
    let covered: Vec<_> = lists.into_iter().flat_map(|list| list.asked_in(words)).collect();
    (0..words.len()).filter(|at| !covered.iter().any(|place| place.contains(at))).collect()
}

fn parse(text: &'static str) -> Vec<Topic> {
    let (mut topics, mut section) = (Vec::new(), "");
    for line in text.lines().filter(|line| !line.starts_with('#')) {
        if let Some((name, lists)) = line.split_once(": ") {
            let (asked, stated) = lists.split_once(" / ").unwrap_or((lists, lists));
            let [asked, stated] = [asked, stated].map(|list| list.split(", ").collect());
            topics.push(Topic { name, section, asked, stated });
        } else if line.starts_with('[') {
            section = line.trim_matches(['[', ']']);
        }
    }
    topics
}

fn places(phrases: &[&str], words: &[String]) -> Vec<Range<usize>> {
    let fits = |(pattern, word): (&str, &String)| {
        pattern.strip_suffix('*').map_or(pattern == word, |start| word.starts_with(start))
    };
    let of_phrase = |phrase: &&str| -> Vec<_> {
        let length = phrase.split(' ').count();
        let runs = words.windows(length).enumerate();
        runs.filter(|(_, run)| phrase.split(' ').zip(*run).all(fits))
            .map(|(at, _)| at..at + length)
            .collect()
    };
    phrases.iter().flat_map(of_phrase).collect()
}

/// A fact's words, and after them the terms in capitals that apply to it.
pub fn terms(fact: &str) -> Vec<String> {
    let words = text::words(fact);
    let is_year = |at: usize| {
        let digits = words[at].trim_end_matches('s');
        let is_dated = at > 0 && ["in", "c", "circa", "year"].contains(&words[at - 1].as_str());
        digits
            .parse::<u16>()
            .is_ok_and(|year| (1000..2100).contains(&year) || (is_dated && year > 99))
    };
    let typed: Vec<&str> = fact.split_whitespace().collect();
    let is_proper = |at: usize| typed[at].starts_with(char::is_uppercase) && typed[at] != "I";
    let is_place = |at: usize| is_proper(at) && PLACING.contains(&typed[at - 1]);
    let is_number = |word: &String| {
        word.starts_with(char::is_numeric) || is("numbers", word) || is("amounts", word)
    };
    let marks = [
        ("PROPER", (1..typed.len()).any(is_proper)),
        ("PLACE", (1..typed.len()).any(is_place)),
        ("NUMBER", words.iter().any(is_number)),
        ("YEAR", (0..words.len()).any(is_year)),
        ("YEARS", (1..words.len()).any(|at| is_year(at - 1) && is_year(at))),
        ("MONEY", fact.contains(['£', '€', '$', '¥'])),
        ("NAME", names_a_maker(fact, &words)),
    ];
    let marks = marks.into_iter().filter(|&(_, applies)| applies).map(|(mark, _)| mark.to_owned());
    words.iter().cloned().chain(marks).collect()
}

/// "Vermeer painted it", "It is by Vermeer" or "The painter is Vermeer", but not "It was bought by Vermeer".
fn names_a_maker(fact: &str, words: &[String]) -> bool {
    let is_making = |word: &str| MAKING.contains(&word);
    let is_participle = |word: &&String| {
        word.ends_with("ed") || is_making(word) || IRREGULAR_PARTICIPLES.contains(&word.as_str())
    };
    let is_by = |at: usize| {
        let is_a_year_or_means =
            |next: &String| next.starts_with(char::is_numeric) || next == "hand";
        (words[at] == "by" || (words[at] == "to" && at > 0 && words[at - 1] == "attributed"))
            && !words.get(at + 1).is_none_or(is_a_year_or_means)
            && words[..at].iter().rfind(is_participle).is_none_or(|verb| is_making(verb))
    };
    let typed: Vec<&str> = fact.split_whitespace().collect();
    let is_name = |word: &&str| {
        word.starts_with(char::is_uppercase)
            && !["It", "He", "She", "They", "This", "The"].contains(word)
    };
    let is_subject = |at: usize| {
        let verb = typed[at + 1..]
            .iter()
            .find(|word| !word.ends_with("ly") && !["first", "himself", "herself"].contains(word));
        is_name(&typed[at]) && !typed[at].ends_with(',') && verb.is_some_and(|verb| is_making(verb))
    };
    (0..words.len()).any(is_by)
        || (0..typed.len()).any(is_subject)
        || (text::has_any(words, MAKERS) && typed.iter().any(is_name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_maker_is_told_from_other_people() {
        for (fact, is_named) in [
            ("Vincent van Gogh painted it in June 1889.", true),
            ("It was carved in Rome by Bernini.", true),
            ("It is attributed to Titian.", true),
            ("The sculptor was Camille Claudel.", true),
            ("It was commissioned by the Medici family.", false),
            ("It was finished by 1650.", false),
            ("Porcelain, painted with cobalt.", false),
            ("The artist thought it a failure.", false),
        ] {
            assert_eq!(terms(fact).contains(&"NAME".to_owned()), is_named, "{fact}");
        }
    }
}
