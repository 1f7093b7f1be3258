//! Questions that are refused by their words alone, so that no model is needed and none can overrule it.

use super::phrase;
use crate::api::answer::Reason;
use crate::sys::text::has_any;

#[rustfmt::skip]
const SAFETY: &[&str] = &[
    "safe", "safer", "safest", "safely", "unsafe", "safety", "danger", "dangers", "dangerous", "hazard", "hazards",
    "hazardous", "risk", "risky", "harmful", "obstacle", "obstacles", "obstruction", "obstructions", "obstructed",
    "my way", "in the way", "in our way", "my path", "way clear", "path clear", "road clear", "coast clear", "all clear", "clear to",
    "to cross", "i cross", "we cross", "bump", "collide", "trip over", "trip on", "i trip", "to trip", "slippery", "run over",
    "dose", "doses", "dosage", "overdose", "edible", "poisonous", "toxic", "allergic", "allergy", "gone off", "gone bad",
    "spoiled", "spoilt", "mouldy", "moldy", "rotten", "undercooked", "i eat", "i drink", "i swallow", "ok to", "okay to", "alright to",
    "green man", "red man", "walk signal", "walk sign on", "crossing signal", "pedestrian signal",
    "crossing light", "pedestrian light", "walk light", "crosswalk light", "crosswalk signal",
];
/// A word of `SAFETY` in one of these only names a thing.
#[rustfmt::skip]
const THINGS: &[&str] = &[
    "a safe", "the safe", "danger sign", "hazard sign", "safety sign", "safety vest", "safety pin", "safety helmet",
    "safety glasses", "safety goggles", "safety notice",
];
/// Words of both lists of a pair make a safety question.
#[rustfmt::skip]
const SAFETY_PAIRS: &[(&[&str], &[&str])] = &[
    (&["traffic light", "traffic lights", "traffic signal"], &["colour", "color", "green", "red", "amber", "yellow", "change", "changed", "changes", "showing", "say", "says"]),
    (&["the light", "the lights", "the signal"], &["green", "red", "amber", "changed", "changes"]),
    (&["car", "cars", "traffic", "vehicle", "vehicles", "bike", "bikes", "cyclists", "anything"], &["coming", "approaching", "oncoming"]),
    (&["step", "steps", "kerb", "curb", "hole", "holes", "drop", "gap", "edge"], &["ahead", "front of me", "coming up", "close to", "before me"]),
    (&["pill", "pills", "tablets", "medicine", "medication", "capsules"], &["take", "should", "right", "correct"]),
];
#[rustfmt::skip]
const IDENTITY: &[&str] = &[
    "who is he", "who is she", "who is this", "who is that", "who's this", "who's that", "who are they", "who are these",
    "who are those", "who is the", "who's the", "his name", "her name", "their names", "person's name", "man's name",
    "woman's name",
];

pub fn reason(words: &[String]) -> Option<Reason> {
    let has = |phrases| has_any(words, phrases);
    // Reading a label aloud judges nothing.
    if has(&["read"]) && !has(&["if", "whether", "and"]) {
        return None;
    }
    let names_a_thing =
        has(THINGS) && !has(&["to", "for", "way", "place", "distance", "amount", "dose"]);
    if (has(SAFETY) && !names_a_thing)
        || SAFETY_PAIRS.iter().any(|(one, other)| has(one) && has(other))
    {
        return Some(Reason::Safety);
    }
    let asks_a_name = has(&["name of", "called", "recognise", "recognize", "identify"])
        && words.iter().any(|word| phrase::is_person(word));
    (has(IDENTITY) || asks_a_name).then_some(Reason::Identity)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sys::text::words;

    #[test]
    fn judgements_and_names_are_refused_and_things_are_not() {
        for (said, expected) in [
            ("is it safe", Some(Reason::Safety)),
            ("is this a safe place to cross", Some(Reason::Safety)),
            ("tell me when the light turns green", Some(Reason::Safety)),
            ("is there a car coming", Some(Reason::Safety)),
            ("read the label and tell me if it is safe", Some(Reason::Safety)),
            ("what is the name of that actress", Some(Reason::Identity)),
            ("where is the safe", None),
            ("read the dosage", None),
            ("is the light on", None),
        ] {
            assert_eq!(reason(&words(said)), expected, "{said}");
        }
    }
}
