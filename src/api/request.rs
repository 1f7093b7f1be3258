//! A command on its way to the narrator.

use std::time::Instant;

use super::command::Command;
use super::event::Event;

/// A command, with what is needed to answer it.
#[derive(Clone, Debug)]
pub struct Request {
    /// Why it could not be understood, if it could not.
    pub command: Result<Command, String>,
    /// The listener's own words, once `command` has been interpreted from them.
    pub question: String,
    /// Whether a venue's facts have been searched for an answer.
    pub was_looked_up: bool,
    /// Echoed in the answer.
    pub id: Option<serde_json::Value>,
    /// When the listener began to ask, which settles the caption that they meant.
    pub began: Instant,
    /// For a sender who waits for the answer, which every listener gets too.
    pub answer_to: Option<AnswerSender>,
}

pub type AnswerSender = tokio::sync::mpsc::Sender<Event>;

impl Request {
    pub fn new(command: Result<Command, String>, began: Instant) -> Self {
        Self {
            command,
            question: String::new(),
            was_looked_up: false,
            id: None,
            began,
            answer_to: None,
        }
    }
}
