//! Puts the narrator's jobs on the queue, and brings their results back.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use crossbeam_channel::{Receiver, Sender, unbounded};

use super::queue::{JobHandle, JobQueue};
use super::skills::Skills;
use crate::capture::Ring;
use crate::engine::SharedScene;
use crate::narrator::{Job, JobId, JobUpdate, Priority};

/// A job's update, or its fault.
pub type Report = (JobId, Result<JobUpdate<SharedScene>>);

/// Dropping it cancels its jobs.
pub struct Worker {
    queue: JobQueue,
    skills: Arc<Skills>,
    ring: Ring,
    running: HashMap<JobId, RunningJob>,
    reporter: Sender<Report>,
    /// Each is for `accept`. Its length is bounded by the few jobs that the narrator has under way.
    pub reports: Receiver<Report>,
}

struct RunningJob {
    _handle: JobHandle,
    /// Its name in the metrics.
    stage: &'static str,
    began: Instant,
}

impl Worker {
    pub fn new(queue: JobQueue, skills: Skills, ring: Ring) -> Self {
        let (reporter, reports) = unbounded();
        Self { queue, skills: Arc::new(skills), ring, running: HashMap::new(), reporter, reports }
    }

    pub fn start(&mut self, id: JobId, priority: Priority, job: Job<SharedScene>) {
        let stage = match (&job, priority) {
            (Job::Look, _) => "encode",
            (Job::Interpret { .. }, _) => "interpret",
            (Job::LookUp { .. }, _) => "fact",
            (Job::Recognise, _) => "exhibits",
            (Job::Query { query, .. }, _) => query.into(),
            (Job::Watch { .. }, _) => "watch",
            (_, Priority::Answer) => "answer",
            _ => "caption",
        };
        let (skills, ring, reporter) =
            (Arc::clone(&self.skills), self.ring.clone(), self.reporter.clone());
        let handle = self.queue.submit(priority, move |yield_now| {
            // Once the worker has been dropped, nobody wants it.
            let report = |result: Result<_>, is_final| {
                reporter.send((id, result.map(|result| JobUpdate { id, result, is_final }))).ok();
            };
            report(skills.run(job, &ring, &mut |part| report(Ok(part), false), yield_now), true);
        });
        self.running.insert(id, RunningJob { _handle: handle, stage, began: Instant::now() });
    }

    pub fn cancel(&mut self, id: JobId) {
        self.running.remove(&id);
    }

    /// The update in `report`, unless its job was cancelled. `time` is told how long a finished job took.
    pub fn accept(
        &mut self,
        (id, update): Report,
        time: impl FnOnce(&'static str, Duration),
    ) -> Result<Option<JobUpdate<SharedScene>>> {
        let Some(job) = self.running.get(&id) else { return Ok(None) };
        let update = update.with_context(|| format!("the {} job failed", job.stage))?;
        if update.is_final {
            time(job.stage, job.began.elapsed());
            self.running.remove(&id);
        }
        Ok(Some(update))
    }

    /// When the oldest job that is under way began.
    pub fn busy_since(&self) -> Option<Instant> {
        self.running.values().map(|job| job.began).min()
    }
}
