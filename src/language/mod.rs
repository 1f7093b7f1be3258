//! English: what an utterance means, what a caption names, and which words may be said.

mod classifier;
mod embedder;
pub mod inflection;
mod intent;
mod parse;
pub mod phrase;
mod refusal;
pub mod sentence;
pub mod subject;
pub mod wording;

pub use embedder::Embedder;
#[cfg(test)]
pub use intent::read_in_every_way;
pub use intent::{Interpreter, without_model};
pub use parse::{asks_yes_or_no, is_command, is_question, parse_command, parse_prompt};
