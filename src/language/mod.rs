//! English: what an utterance means, what a caption names, and which words may be said.

pub mod inflection;
mod parse;
pub mod phrase;
pub mod wording;

pub use parse::{is_command, parse_command, parse_prompt};
