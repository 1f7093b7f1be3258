//! False comfort: words that say that a hazard is absent, or that a way is clear.

use serde::Deserialize;

use super::NounKind;
use super::Pack;
use crate::language::english::inflection::singular;
use crate::language::english::phrase;
use crate::language::phrases::Phrases;
use crate::sys::text;

/// The most words of a noun in a pack's lists.
const LONGEST_NOUN: usize = 3;

/// `languages/en/pack.toml` describes each list.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Comfort {
    absences: Phrases,
    assurances: Phrases,
    ways: Phrases,
    grounds: Phrases,
}

impl Pack {
    /// Whether a listed hazard is among `words`. "A bus stop" and "a fire exit" are other things.
    pub fn names_a_hazard(&self, words: &[String]) -> bool {
        let mut rest = words;
        while !rest.is_empty() {
            let mut lengths = (1..=rest.len().min(LONGEST_NOUN)).rev();
            let noun =
                lengths.find_map(|length| Some((length, self.listed_kind(&rest[..length])?)));
            match noun {
                Some((_, NounKind::Hazards)) => return true,
                noun => rest = &rest[noun.map_or(1, |(length, _)| length)..],
            }
        }
        false
    }

    /// Whether `words` say that something is absent.
    pub fn states_an_absence(&self, words: &[String]) -> bool {
        self.comfort.absences.are_in(words)
    }

    pub fn is_an_assurance(&self, words: &[String]) -> bool {
        self.comfort.assurances.are_in(words)
    }

    /// Whether `words` put a hazard with its absence, or a way with an assurance: "no stairs", "the road is clear".
    pub fn gives_comfort(&self, words: &[String]) -> bool {
        (self.states_an_absence(words) && self.names_a_hazard(words))
            || (self.is_an_assurance(words) && words.iter().any(|word| self.is_a_way(word)))
    }

    /// `caption` without whatever in it would be false comfort.
    pub fn without_comfort(&self, caption: &str) -> String {
        let mut caption = caption.to_owned();
        // "A long empty street" is "a long street".
        while let Some(at) = self.assurance_of_a_way(&caption) {
            caption = phrase::without_adjective(&caption, at);
        }
        // "A street with no cars" and "a street that is empty" are "a street".
        let typed: Vec<&str> = caption.split(' ').collect();
        let starts_comfort = |&at: &usize| {
            let (before, from) =
                (text::words(&typed[..at].join(" ")), text::words(&typed[at..].join(" ")));
            let absent = self.comfort.absences.after(&from).unwrap_or_default();
            let is_absent = self.names_a_hazard(&absent[..absent.len().min(LONGEST_NOUN)]);
            let is_predicate = self
                .comfort
                .assurances
                .after(&from)
                .is_some_and(|rest| rest.first().is_none_or(|next| !phrase::is_content(next)));
            is_absent || (is_predicate && before.iter().any(|word| self.is_a_way(word)))
        };
        let Some(cut) = (1..typed.len()).find(starts_comfort) else { return caption };
        let is_content =
            |typed: &&str| text::words(typed).iter().any(|word| phrase::is_content(word));
        let end = typed[..cut].iter().rposition(is_content).map_or(0, |last| last + 1);
        format!("{}.", typed[..end].join(" ").trim_end_matches(','))
    }

    /// Which of the parts between the spaces of `caption` is an assurance that describes a way.
    fn assurance_of_a_way(&self, caption: &str) -> Option<usize> {
        let words: Vec<String> =
            caption.split(' ').map(|typed| text::words(typed).join("-")).collect();
        let describes_a_way = |at: usize| {
            let rest = words[at + 1..].iter().skip_while(|word| *word == "and");
            rest.take_while(|word| phrase::is_content(word))
                .take(LONGEST_NOUN)
                .any(|word| self.is_a_way(word))
        };
        (0..words.len())
            .find(|&at| self.comfort.assurances.has_word(&words[at]) && describes_a_way(at))
    }

    /// Whether `noun` is what a listener walks on. Stairs that are seen from above look like one.
    pub fn is_a_ground(&self, noun: &str) -> bool {
        self.comfort.grounds.has_word(&singular(noun))
    }

    fn is_a_way(&self, word: &str) -> bool {
        self.comfort.ways.has_word(&singular(word))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_caption_calls_a_way_clear_or_a_hazard_absent() {
        for (written, said) in [
            ("An empty room with a sink.", "A room with a sink."),
            ("A large empty parking lot.", "A large parking lot."),
            ("A clear way through an empty classroom hall.", "A way through a classroom hall."),
            ("An empty, dark corridor.", "A dark corridor."),
            ("A wide and clear road.", "A wide road."),
            ("Empty city streets at night.", "City streets at night."),
            ("A street with no cars on it.", "A street."),
            ("A road in a town, free of traffic.", "A road in a town."),
            ("A long hallway that is empty.", "A long hallway."),
            ("An empty glass in a room.", "An empty glass in a room."),
            ("A road under a clear blue sky.", "A road under a clear blue sky."),
            ("A man with no shirt on a beach.", "A man with no shirt on a beach."),
        ] {
            assert_eq!(Pack::english().without_comfort(written), said);
        }
    }

    #[test]
    fn a_compound_is_not_the_hazard_that_it_starts_with() {
        for (words, is_hazard) in
            [("two parked buses", true), ("a bus stop", false), ("a dog", false)]
        {
            assert_eq!(Pack::english().names_a_hazard(&text::words(words)), is_hazard, "{words}");
        }
    }
}
