//! The requests that are put to the model. They are English whatever the listener speaks.

use crate::api::answer::Side;
use crate::language::english::phrase;
use crate::sys::text;

pub const TRANSCRIBE: &str = "What does the text in the image say? Transcribe all of it exactly.";
pub const ANY_TEXT: &str = "any text";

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
