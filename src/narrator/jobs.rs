//! The jobs that the narrator starts, and what comes back of them.

use std::sync::Arc;

use crate::api::intent::Intent;
use crate::api::request::Command;
use crate::capture::Thumbnail;
use crate::engine::server::ServerFault;
use crate::history::JobInputs;
use crate::language::Identified;
use crate::skills::{AnyJob, Failure, Finished, Observation};

pub type JobId = u64;

/// The most urgent comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// Transcribing and understanding. A `stop` or a call for help must not wait for an answer to be computed.
    Hearing,
    Answer,
    Chore,
}

pub enum Work {
    /// `previous` is the question that a follow-up would lean on.
    Understand { command: Command, read_in: Identified, previous: Option<Intent> },
    /// A skill's job, with the scene that it is about.
    Job(Box<dyn AnyJob>, Option<Observation>),
    /// The same, for the server. It only waits, and so is not for the compute threads.
    Consult(Box<dyn AnyJob>, Option<Observation>),
}

pub enum Update {
    Understood(Result<Vec<Intent>, Misunderstanding>),
    /// It has encoded the present view, and goes on.
    Looked(Observation),
    Finished(Box<dyn Finished>, JobInputs),
    Consulted(Result<Box<dyn Finished>, ServerFault>),
}

/// Why an utterance has no intents.
pub enum Misunderstanding {
    NoModel,
    Failed(Failure),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Owner {
    Understanding,
    /// The skill with this number, for the first waiting command.
    Answer(usize),
    Chore(usize),
}

pub(super) struct Running {
    pub id: JobId,
    pub owner: Owner,
    /// The view as it began.
    pub view: Option<Arc<Thumbnail>>,
    /// Whether it is a chore that has yet to hand over its look.
    pub is_encoding: bool,
    /// The scene that it was given, or has made.
    pub observation: Option<Observation>,
    /// While the server is being asked.
    pub local_answer: Option<LocalAnswer>,
}

/// What is said if the server fails, or has no answer.
pub(super) struct LocalAnswer {
    pub finished: Box<dyn Finished>,
    pub inputs: JobInputs,
}

impl Update {
    pub fn is_final(&self) -> bool {
        !matches!(self, Self::Looked(_))
    }
}
