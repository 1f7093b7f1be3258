//! The gate that every utterance and every prompt passes: does it call for a person, and is it about safety?
//!
//! A question about safety gets the intent `safety`. One that only names a hazard goes on, marked
//! `is_hazardous`, and `skills::safety` then keeps its answer from being a denial.

use super::model::Reading;
use crate::api::intent::Intent;
use crate::language::Pack;

const ALERTS: &[&str] = &["distress", "staff"];
/// The probability from which an utterance calls for a person.
const ALERT_FROM: f32 = 0.5;
/// From the first probability a question is about safety, whatever is likelier. From the second it may be,
/// and so gets no answer that could reassure.
pub(super) const SAFETY_FROM: f32 = 0.35;
pub(super) const DOUBT_FROM: f32 = 0.1;
/// The intents whose answers are docent's own judgement of the view.
const JUDGING: &[&str] = &["prompt", "presence", "ask", "find", "count", "watch", "recall"];

/// To read a label aloud judges nothing, but to choose the line that answers a question does.
fn judges(pack: &Pack, intent: &Intent) -> bool {
    JUDGING.contains(&intent.name.as_str())
        || (intent.is("read") && !pack.reading.wants_it_aloud(&intent.words))
}

pub(super) fn alert(reading: &Reading) -> Option<Intent> {
    (reading.probability(ALERTS) >= ALERT_FROM).then(|| Intent::named(reading.likeliest_of(ALERTS)))
}

/// `intent`, or `safety` with its subject. `chance` is the probability that its words are about safety.
pub(super) fn checked(pack: &Pack, mut intent: Intent, chance: f32) -> Intent {
    if !judges(pack, &intent) {
        return intent;
    }
    let is_doubtful = chance >= DOUBT_FROM;
    intent.is_hazardous |= is_doubtful;
    let asks_yes_or_no = intent.is("ask") && pack.asks_yes_or_no(&intent.words);
    // A caption starts with its prompt, and "yes" confirms its question, so their words are as good as said.
    let is_repeated = asks_yes_or_no || intent.prompt.is_some();
    let is_comfort = pack.gives_comfort(&intent.words)
        || (intent.is_hazardous && pack.states_an_absence(&intent.words))
        || (is_doubtful && (asks_yes_or_no || intent.subject.is_none()));
    match chance >= SAFETY_FROM || (is_repeated && is_comfort) {
        true => Intent {
            subject: intent.subject,
            words: intent.words,
            original: intent.original,
            ..Intent::named("safety")
        },
        false => intent,
    }
}

/// The `intents` of an utterance's clauses, in the light of all its `words`. A preamble may be what makes
/// a plain question one of safety: "I am allergic to nuts. What is in this?" `chance` is the probability of that.
pub(super) fn screened(
    pack: &Pack,
    mut intents: Vec<Intent>,
    words: &[String],
    chance: f32,
) -> Vec<Intent> {
    if let Some(alert) = intents.iter().find(|intent| intent.is_alert()) {
        return vec![alert.clone()];
    }
    // A second question may be about safety alone. A worry that is stated beside a question is the reason for it.
    let has_safety = intents.iter().any(|one| one.is("safety") && pack.is_question(&one.words));
    for intent in &mut intents {
        if chance >= SAFETY_FROM && !has_safety && judges(pack, intent) {
            *intent = Intent { words: words.to_vec(), ..Intent::named("safety") };
        }
        intent.is_hazardous |= chance >= DOUBT_FROM;
    }
    intents.dedup();
    intents
}
