//! Words, at the two edges of docent: what an utterance means, and how a message is said.
//!
//! A language is a folder of data. `Pack` reads the English one, and `Translation` any other. `english` is for the
//! models' own output, which is English whatever the listener speaks.

mod classifier;
mod concepts;
mod diction;
pub mod english;
mod folder;
mod identifier;
mod messages;
mod one;
mod pack;
mod phrases;
mod set;
#[cfg(test)]
mod tests;
pub mod translation;
pub mod understanding;
pub mod wording;

pub use classifier::{Classifier, Features};
pub use concepts::{Concept, ConceptKind};
pub use folder::PackFolder;
pub use messages::Says;
pub use one::Language;
pub use pack::{Field, FieldWords, NounKind, Pack, PackFiles, ReadingWords};
pub use set::{Identified, Languages};
pub use translation::Translation;
