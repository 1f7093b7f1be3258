//! A command on its way to the narrator.

use std::time::Instant;

use super::event::Event;
use super::intent::Intent;
use super::message::Message;

/// What has been sent, on any input.
#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    /// Anything that a listener could say.
    Words(String),
    /// Words that are never read as a command.
    Prompt(String),
    /// From a button, a service or another program's `say`, which need no understanding.
    Intent(Intent),
    /// Why what was sent cannot be read.
    Unreadable(Message),
}

/// A command, with what is needed to answer it.
#[derive(Clone, Debug)]
pub struct Request {
    pub command: Command,
    /// The code of the language that it was heard in, or that its sender wants the answer in.
    pub language: Option<String>,
    /// Echoed in the answer.
    pub id: Option<serde_json::Value>,
    /// When the listener began to ask, which settles the caption that they meant.
    pub began: Instant,
    /// For a sender who waits for the answer, which every listener gets too.
    pub answer_to: Option<AnswerSender>,
}

pub type AnswerSender = tokio::sync::mpsc::Sender<Event>;

impl Request {
    pub fn new(command: Command, began: Instant) -> Self {
        Self { command, language: None, id: None, began, answer_to: None }
    }

    /// For words that were heard in the language with this code.
    pub fn spoken(words: String, language: String, began: Instant) -> Self {
        Self { language: Some(language), ..Self::new(Command::Words(words), began) }
    }

    /// For the intent of this name, with no slots.
    pub fn named(intent: &str) -> Self {
        Self::new(Command::Intent(Intent::named(intent)), Instant::now())
    }
}
