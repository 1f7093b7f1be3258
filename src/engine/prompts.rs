//! The requests that are put to the model. They are English whatever the listener speaks.

use crate::api::answer::Side;
use crate::api::detail::Detail;
use crate::language::english::{inflection, phrase};
use crate::sys::text;

pub const TRANSCRIBE: &str = "What does the text in the image say? Transcribe all of it exactly.";
pub const ANY_TEXT: &str = "any text";
/// A server's model needs to be told this, where the local one has learnt it.
pub const YES_OR_NO: &str = "Answer yes or no.";

pub fn is_there(subject: &str) -> String {
    let words = text::words(subject);
    let head = phrase::noun_phrases(&words).first().map(|phrase| words[phrase.end - 1].as_str());
    let verb = if head.is_some_and(inflection::is_plural) { "Are" } else { "Is" };
    format!("{verb} there {subject} in the image?")
}

/// For a model with no adapter for the levels.
pub fn caption(detail: Detail, opening: &[String]) -> String {
    let words = match detail {
        Detail::Low => 5,
        Detail::Medium => 12,
        Detail::High => 25,
    };
    let start = match opening {
        [] => "Start with its main subject.".into(),
        _ => format!("Start with the words \"{}\".", text::capitalised(&opening.join(" "))),
    };
    format!("Describe the scene in one sentence of at most {words} words. {start}")
}

/// `language` is its English name.
pub fn translation(words: &str, language: &str) -> String {
    format!("Translate this into {language}, and give only the translation: {words}")
}

pub fn brief_answer(question: &[String]) -> String {
    // The model does not know that it is the listener's camera.
    let place = text::words("what kind of place is this");
    let american =
        if asks_for_the_place(question) { &place } else { question }.iter().map(|word| match word
            .as_str()
        {
            "colour" => "color",
            "colours" => "colors",
            "i" => "I",
            word => word,
        });
    format!(
        "{}?\nGive a very brief answer.",
        text::capitalised(&Vec::from_iter(american).join(" "))
    )
}

pub fn asks_for_the_place(question: &[String]) -> bool {
    text::has_any(question, &["where am i", "where are we"])
}

pub fn how_many(things: &str) -> Vec<String> {
    text::words(&format!("how many {things} are there"))
}

pub fn what_is_on(side: Side) -> Vec<String> {
    text::words(&format!("what is {} side of the image", phrase::side(side)))
}
