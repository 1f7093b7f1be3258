//! Putting a question to the server once the local model has answered it, and choosing between the two answers.

use std::time::Instant;

use super::jobs::{LocalAnswer, Owner, Running};
use super::{Narrator, Priority, Seen, Work};
use crate::api::answer::Source;
use crate::api::config::ServerUse;
use crate::belief::Verdict;
use crate::engine::server::ServerFault;
use crate::history::JobInputs;
use crate::skills::Finished;

impl Narrator {
    /// `job` has ended, for the skill with this number.
    pub(super) fn on_local_answer(
        &mut self,
        number: usize,
        job: Running,
        (finished, inputs): (Box<dyn Finished>, JobInputs),
        now: Instant,
    ) {
        let server = &self.situation.config.server;
        let is_wanted = |verdict| verdict < Verdict::Sure || server.when == ServerUse::Always;
        if server.url().is_none() || !finished.certainty().is_some_and(is_wanted) {
            return self.on_answered(
                number,
                finished,
                Seen { view: job.view, inputs, source: Source::Local },
                now,
            );
        }
        let work = Work::Consult(finished.job(), job.observation);
        let consulting = self.start(Owner::Answer(number), Priority::Answer, work);
        (consulting.view, consulting.local_answer) =
            (job.view, Some(LocalAnswer { finished, inputs }));
    }

    pub(super) fn on_second_opinion(
        &mut self,
        job: Running,
        opinion: Result<Box<dyn Finished>, ServerFault>,
        now: Instant,
    ) {
        let (Owner::Answer(number), Some(LocalAnswer { finished, inputs })) =
            (job.owner, job.local_answer)
        else {
            return;
        };
        self.is_server_working = opinion.is_ok();
        let better = opinion.ok().filter(|opinion| opinion.certainty() >= Some(Verdict::Likely));
        let source = if better.is_some() { Source::Server } else { Source::Local };
        self.on_answered(
            number,
            better.unwrap_or(finished),
            Seen { view: job.view, inputs, source },
            now,
        );
    }

    /// Narration and watches go on meanwhile.
    pub(super) fn is_waiting_for_the_server(&self) -> bool {
        self.running.iter().any(|job| job.local_answer.is_some())
    }
}
