//! All that docent can do. A skill is one file, and one line of `Skills::all`.

mod alert;
mod ask;
mod catalogue;
mod chat;
mod count;
pub mod describe;
mod detail;
mod erased;
mod facts;
mod find;
mod glance;
mod job;
mod narrate;
mod question;
mod read;
mod recall;
pub mod refine;
mod refuse;
mod repeat;
pub mod safety;
#[cfg(test)]
pub mod script;
mod side;
pub mod situation;
mod skill;
#[cfg(test)]
mod tests;
mod tour;
mod turn;
mod voice;
mod walk;
pub mod watch;
mod world;

use anyhow::{Context, Result};

use crate::api::message::Message;
use crate::history::StoredJob;
pub use erased::{AnyJob, AnySkill, Finished};
pub use job::{Chore, Failure, Job, NoJob, Reply, Step};
pub use refuse::forbidden_words;
pub use skill::{Silent, Skill};
pub use tour::exhibit_statement;
pub use turn::Turn;
pub use world::{Models, Observation, View, World};

/// An intent is offered to each in turn, and their chores are started in the same order.
#[derive(Default)]
pub struct Skills(pub Vec<Box<dyn AnySkill>>);

impl Skills {
    pub fn all() -> Self {
        Self::default()
            .with(alert::Alert)
            .with(read::navigate::Navigate)
            .with(watch::Watch::default())
            .with(narrate::Narrate::default())
            .with(glance::Glances::default())
            .with(facts::Facts::default())
            .with(recall::Recall)
            .with(detail::ChangeDetail)
            .with(repeat::Repeat)
            .with(tour::Tour::default())
            .with(read::identify::Identify)
            .with(refine::Refine)
            .with(describe::Describe)
            .with(ask::Ask)
            .with(find::Find)
            .with(side::LookToSide)
            .with(count::Count)
            .with(read::Read::default())
            .with(safety::Safety)
            .with(read::signs::Signs::default())
            .with(voice::Voice)
            .with(chat::Chat)
            .with(refuse::Refuse)
    }

    pub fn with(mut self, skill: impl Skill) -> Self {
        self.0.push(Box::new(skill));
        self
    }

    /// The job that a history has stored.
    pub fn job(&self, stored: &StoredJob) -> Result<Box<dyn AnyJob>> {
        let job = self.0.iter().find_map(|skill| skill.job(stored));
        job.with_context(|| format!("this docent has no job of the kind {:?}", stored.kind))?
    }

    /// One of each that a skill can say.
    pub fn messages(&self) -> Vec<Message> {
        let own = self.0.iter().flat_map(|skill| skill.messages());
        let shared = [Message::all_of::<question::Says>(), Message::all_of::<catalogue::Says>()];
        own.chain(shared.concat()).collect()
    }
}
