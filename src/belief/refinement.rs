//! What comes of a prompt.

use crate::api::answer::Description;
use crate::api::intent::Subject;

#[derive(Clone, Debug, PartialEq)]
pub enum Refinement {
    Caption(Description),
    /// This, which the prompt names, is not in view.
    NotSeen(String),
    /// It cannot tell whether this is.
    Unknown(String),
    /// The prompt denies this, and rightly.
    None(Subject),
    /// The prompt denies this, and it is in view.
    Seen(Subject),
    /// This word of the prompt is not in the vocabulary.
    UnknownWord(String),
    /// The prompt leads up to a quotation, which the settings forbid.
    Quotes,
}
