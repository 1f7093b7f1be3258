//! The work that a skill asks for, and the steps by which it asks.

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Observation, World};
use crate::api::intent::Intent;
use crate::api::statement::Statement;
use crate::belief::Verdict;
use crate::history::{JobInputs, Record, StoredJob};
use crate::nn::Yield;

/// Work for the compute threads. It holds all that its result depends on but the frames and the settings, so
/// that the history can store it and a replay can run it.
pub trait Job: Serialize + DeserializeOwned + Clone + Send + 'static {
    type Result: Send;
    /// Its name in the history.
    const KIND: &'static str;
    /// Its name in the metrics.
    const STAGE: &'static str = Self::KIND;

    fn run(&self, world: &mut World, yield_now: Yield) -> Result<Self::Result>;

    /// How sure `result` is as an answer: `Verdict::Unknown` if it is none, and `Sure` for a sure denial too.
    /// `None` for a job that is never put to a server.
    fn certainty(&self, _result: &Self::Result) -> Option<Verdict> {
        None
    }

    /// What `result` says by itself, with no id, question or staleness yet.
    fn tell(&self, result: Self::Result) -> Statement;

    fn record(&self, inputs: &JobInputs) -> Record {
        let fields =
            serde_json::to_value(self).and_then(serde_json::from_value).unwrap_or_default();
        Record {
            job: StoredJob { kind: Self::KIND.into(), fields },
            intent: None,
            inputs: inputs.clone(),
        }
    }
}

/// What a skill does about an intent.
#[expect(
    clippy::large_enum_variant,
    reason = "a step is returned and taken at once, and never stored"
)]
pub enum Step<J> {
    /// It is for a later skill.
    Pass,
    /// It is to be offered again after the next input.
    Wait,
    /// This is to be served in its place, by this skill or a later one.
    Instead(Intent),
    /// With the scene that the job is about. Without one it looks at the present view, if it needs to.
    Run(J, Option<Observation>),
    Answer(Reply),
}

pub enum Chore<J> {
    None,
    /// As `Step::Run`. It is ignored while another chore of the skill's is under way.
    Start(J, Option<Observation>),
    /// The same, ahead of other chores, since an answer waits for it.
    StartFirst(J),
    /// The same for a job that begins by encoding the present view, which others may then wait for.
    StartLooking(J),
    Cancel,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Failure {
    /// A model that the job needs is on its way.
    Downloading,
    /// The log says what went wrong.
    Fault,
}

/// A statement, with the job that it came of if there was one.
#[derive(Clone)]
pub struct Reply {
    pub statement: Statement,
    pub record: Option<Record>,
}

/// For a skill that needs no job.
#[derive(Clone, Serialize, Deserialize)]
pub enum NoJob {}

impl Job for NoJob {
    type Result = ();
    const KIND: &'static str = "";

    fn run(&self, _: &mut World, _: Yield) -> Result<()> {
        match *self {}
    }

    fn tell(&self, (): ()) -> Statement {
        match *self {}
    }
}

impl From<Statement> for Reply {
    fn from(statement: Statement) -> Self {
        Self { statement, record: None }
    }
}

impl<J> From<Statement> for Step<J> {
    fn from(statement: Statement) -> Self {
        Self::Answer(statement.into())
    }
}
