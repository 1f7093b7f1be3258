//! Words, at the two edges of docent: what an utterance means, and how a message is said.
//!
//! A language is a folder of data, which `Pack` reads. `english` is for the models' own output, which is
//! English whatever the listener speaks.

mod concepts;
pub mod english;
mod pack;
mod phrases;
pub mod understanding;
pub mod wording;

pub use concepts::{Concept, ConceptKind};
pub use pack::{Field, FieldWords, NounKind, Pack, PackFiles, ReadingWords, Says};
