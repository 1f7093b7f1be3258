//! Skills and jobs without their types, so that the narrator and the job queue need know none of them.

use std::any::Any;

use anyhow::{Context, Result};

use super::{Chore, Failure, Job, Skill, Step, Turn, World};
use crate::api::intent::Intent;
use crate::api::message::Message;
use crate::api::state::NarratorState;
use crate::api::statement::Statement;
use crate::belief::Verdict;
use crate::history::StoredJob;
use crate::nn::Yield;

pub trait AnyJob: Send {
    fn stage(&self) -> &'static str;

    /// Only the skill that asked for it can read what this gives.
    fn run(&self, world: &mut World, yield_now: Yield) -> Result<Box<dyn Finished>>;

    /// What stands for its result if it fails.
    fn failed(&self, failure: Failure) -> Box<dyn Finished>;
}

/// A job with its result or its failure.
pub trait Finished: Any + Send {
    fn failure(&self) -> Option<Failure>;

    /// As `Job::certainty`, and `None` if it failed.
    fn certainty(&self) -> Option<Verdict>;

    /// To run it again.
    fn job(&self) -> Box<dyn AnyJob>;

    /// `None` if it failed.
    fn tell(self: Box<Self>) -> Option<Statement>;
}

/// `Skill` describes each method.
pub trait AnySkill: Send {
    fn serve(&mut self, intent: &Intent, turn: &mut Turn) -> Step<Box<dyn AnyJob>>;
    fn finish(
        &mut self,
        finished: Box<dyn Finished>,
        turn: &mut Turn,
    ) -> Result<Step<Box<dyn AnyJob>>, Failure>;
    fn chore(&mut self, turn: &mut Turn) -> Chore<Box<dyn AnyJob>>;
    fn finish_chore(&mut self, finished: Box<dyn Finished>, turn: &mut Turn);
    fn interrupt(&mut self);
    fn report(&self, state: &mut NarratorState);
    fn outlasts_stop(&self) -> bool;
    /// `None` if `stored` is another skill's.
    fn job(&self, stored: &StoredJob) -> Option<Result<Box<dyn AnyJob>>>;
    fn messages(&self) -> Vec<Message>;
}

struct Outcome<J: Job>(J, Result<J::Result, Failure>);

impl<J: Job> AnyJob for J {
    fn stage(&self) -> &'static str {
        J::STAGE
    }

    fn run(&self, world: &mut World, yield_now: Yield) -> Result<Box<dyn Finished>> {
        Ok(Box::new(Outcome(self.clone(), Ok(Job::run(self, world, yield_now)?))))
    }

    fn failed(&self, failure: Failure) -> Box<dyn Finished> {
        Box::new(Outcome(self.clone(), Err(failure)))
    }
}

impl<J: Job> Finished for Outcome<J> {
    fn failure(&self) -> Option<Failure> {
        self.1.as_ref().err().copied()
    }

    fn certainty(&self) -> Option<Verdict> {
        self.0.certainty(self.1.as_ref().ok()?)
    }

    fn job(&self) -> Box<dyn AnyJob> {
        Box::new(self.0.clone())
    }

    fn tell(self: Box<Self>) -> Option<Statement> {
        let Self(job, result) = *self;
        result.ok().map(|result| job.tell(result))
    }
}

impl<S: Skill> AnySkill for S {
    fn serve(&mut self, intent: &Intent, turn: &mut Turn) -> Step<Box<dyn AnyJob>> {
        erased(Skill::serve(self, intent, turn))
    }

    fn finish(
        &mut self,
        finished: Box<dyn Finished>,
        turn: &mut Turn,
    ) -> Result<Step<Box<dyn AnyJob>>, Failure> {
        let Outcome(job, result) = outcome_of(finished).ok_or(Failure::Fault)?;
        Ok(erased(Skill::finish(self, job, result?, turn)))
    }

    fn chore(&mut self, turn: &mut Turn) -> Chore<Box<dyn AnyJob>> {
        match Skill::chore(self, turn) {
            Chore::None => Chore::None,
            Chore::Start(job, scene) => Chore::Start(Box::new(job), scene),
            Chore::StartFirst(job) => Chore::StartFirst(Box::new(job)),
            Chore::StartLooking(job) => Chore::StartLooking(Box::new(job)),
            Chore::Cancel => Chore::Cancel,
        }
    }

    fn finish_chore(&mut self, finished: Box<dyn Finished>, turn: &mut Turn) {
        if let Some(Outcome(job, result)) = outcome_of(finished) {
            Skill::finish_chore(self, job, result, turn);
        }
    }

    fn interrupt(&mut self) {
        Skill::interrupt(self);
    }

    fn report(&self, state: &mut NarratorState) {
        Skill::report(self, state);
    }

    fn outlasts_stop(&self) -> bool {
        S::OUTLASTS_STOP
    }

    fn job(&self, stored: &StoredJob) -> Option<Result<Box<dyn AnyJob>>> {
        let read = || {
            serde_json::from_value::<S::Job>(stored.fields.clone().into())
                .context("its job is damaged")
        };
        (stored.kind == S::Job::KIND).then(|| Ok(Box::new(read()?) as Box<dyn AnyJob>))
    }

    fn messages(&self) -> Vec<Message> {
        Message::all_of::<S::Says>()
    }
}

fn outcome_of<J: Job>(finished: Box<dyn Finished>) -> Option<Outcome<J>> {
    (finished as Box<dyn Any>).downcast().ok().map(|outcome| *outcome)
}

fn erased(step: Step<impl Job>) -> Step<Box<dyn AnyJob>> {
    match step {
        Step::Pass => Step::Pass,
        Step::Wait => Step::Wait,
        Step::Instead(intent) => Step::Instead(intent),
        Step::Run(job, scene) => Step::Run(Box::new(job), scene),
        Step::Answer(reply) => Step::Answer(reply),
    }
}
