//! What a listener can ask for, in the same words on every input.

use std::fmt;

use anyhow::{Result, ensure};

use super::detail::DetailMode;

const MAX_WORD_CHARS: usize = 40;

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    More,
    Less,
    Detail(DetailMode),
    Describe,
    Repeat,
    Stop,
    Start,
    Help,
    /// Push to talk.
    Listen,
    Prompt(Prompt),
}

/// The first one to four words of a refined caption.
#[derive(Clone, Debug, PartialEq)]
pub struct Prompt(Vec<String>);

impl Prompt {
    pub const MAX_WORDS: usize = 4;

    pub fn exactly(words: Vec<String>) -> Result<Self> {
        ensure!((1..=Self::MAX_WORDS).contains(&words.len()), "A prompt is one to four words.");
        ensure!(
            words.iter().all(|word| word.chars().count() <= MAX_WORD_CHARS),
            "A word of a prompt has at most {MAX_WORD_CHARS} letters."
        );
        Ok(Self(words))
    }

    pub fn words(&self) -> &[String] {
        &self.0
    }
}

impl fmt::Display for Prompt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.join(" "))
    }
}
