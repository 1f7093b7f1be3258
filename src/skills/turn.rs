//! What a skill is handed whenever it is called.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::time::Instant;

use super::situation::{LastAnswer, Situation};
use super::{Job, Reply, Step};
use crate::api::answer::Source;
use crate::api::statement::Statement;
use crate::capture::Thumbnail;
use crate::history::JobInputs;

/// It dereferences to the `Situation` that all skills share.
pub struct Turn<'a> {
    pub situation: &'a mut Situation,
    pub now: Instant,
    /// When the listener began to ask for what is being served.
    pub began: Instant,
    /// The view when the job that has just finished began, and what that job read.
    pub view_then: Option<Arc<Thumbnail>>,
    pub inputs: JobInputs,
    /// Whose model that job used.
    pub source: Source,
    /// Whether a command waits for its answer.
    pub is_answering: bool,
    /// Whether a chore of this skill's is under way, and whether one of another's is.
    pub is_at_work: bool,
    pub are_others_at_work: bool,
    /// Whether a chore is encoding the present view.
    pub is_encoding: bool,
    /// What the skill has said unasked.
    pub said: Vec<Reply>,
}

impl Turn<'_> {
    /// Says something that answers no command.
    pub fn say(&mut self, reply: impl Into<Reply>) {
        self.said.push(reply.into());
    }

    /// What `next` gives once the camera shows the present. During a fault, the answer is the fault.
    pub fn with_a_view<J>(&mut self, next: impl FnOnce(&mut Self) -> Step<J>) -> Step<J> {
        match self.camera.fault() {
            Some(fault) => Statement::status(fault).into(),
            None if self.camera.view().is_none() => Step::Wait,
            None => next(self),
        }
    }

    /// `statement` as the answer to a question, which `repeat` can say again.
    pub fn answer(&mut self, job: &impl Job, mut statement: Statement) -> Reply {
        if let Some(view) = &self.view_then {
            statement.kind.set_stale(self.camera.has_left(view));
        }
        self.stamp(&mut statement);
        let (view, at) = (self.view_then.clone(), self.now);
        self.last_answer = Some(LastAnswer { statement: statement.clone(), view, at });
        self.last_active = Some(at);
        Reply { statement, record: Some(job.record(&self.inputs)) }
    }

    /// Gives `statement` the next id, its source, and the time since it was asked for.
    pub fn stamp(&mut self, statement: &mut Statement) {
        statement.kind.id_mut().into_iter().for_each(|id| *id = self.situation.next_id());
        statement.kind.set_source(self.source);
        statement.kind.set_latency(self.now.saturating_duration_since(self.began));
    }
}

impl Deref for Turn<'_> {
    type Target = Situation;

    fn deref(&self) -> &Situation {
        self.situation
    }
}

impl DerefMut for Turn<'_> {
    fn deref_mut(&mut self) -> &mut Situation {
        self.situation
    }
}
