//! Puts the narrator's work on the queue, and brings its results back.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Error, Result};
use crossbeam_channel::{Receiver, Sender, unbounded};
use tokio::sync::oneshot;

use super::models::LoadedModels;
use super::queue::{JobHandle, JobQueue};
use super::work::{Interpreter, perform};
use crate::capture::Ring;
use crate::link::bus::FindingsReply;
use crate::narrator::{JobId, Priority, Update, Work};
use crate::nn::Yield;
use crate::skills::Models;
use crate::venue::Recognised;

/// The stage of waiting for the server, which has a limit of its own.
const SERVER: &str = "server";

/// A job's update, and the error behind it if the job has failed.
pub type Report = (JobId, Update, Option<Error>);

/// Dropping it cancels its jobs.
pub struct Worker {
    queue: JobQueue,
    pub interpreter: Interpreter,
    /// `None` until they have loaded.
    pub models: Option<Arc<LoadedModels>>,
    pub ring: Ring,
    running: HashMap<JobId, RunningJob>,
    reporter: Sender<Report>,
    /// Each is for `accept`. Its length is bounded by the few jobs that the narrator has under way.
    pub reports: Receiver<Report>,
    curator_job: Option<JobHandle>,
    check_job: Option<JobHandle>,
    /// So that a chore that keeps failing is logged once.
    last_fault: String,
}

struct RunningJob {
    _handle: JobHandle,
    /// Its name in the metrics.
    stage: &'static str,
    began: Instant,
}

impl Worker {
    pub fn new(queue: JobQueue, interpreter: Interpreter, ring: Ring) -> Self {
        let ((reporter, reports), (models, running, curator_job, last_fault)) =
            (unbounded(), Default::default());
        Self {
            queue,
            interpreter,
            models,
            ring,
            running,
            reporter,
            reports,
            curator_job,
            check_job: None,
            last_fault,
        }
    }

    /// Finds the exhibits in view, without the narrator and so in silence. It cancels any earlier such job.
    pub fn recognise(&mut self, reply: oneshot::Sender<Result<Vec<Recognised>>>) {
        let (models, ring) = (self.models.clone(), self.ring.clone());
        self.curator_job = Some(self.queue.submit(Priority::Answer, move |yield_now| {
            let seen = models.zip(ring.newest_full_size());
            reply
                .send(seen.map_or(Ok(Vec::new()), |(models, picture)| {
                    models.recognise(&picture, yield_now)
                }))
                .ok();
        }));
    }

    /// Finds what is amiss with one exhibit. It cancels any earlier such job.
    pub fn check(&mut self, name: String, reply: FindingsReply) {
        let models = self.models.clone();
        self.check_job = Some(self.queue.submit(Priority::Chore, move |yield_now| {
            let venue = models.as_ref().and_then(|models| models.venue.as_ref());
            reply.send(venue.map_or(Ok(None), |venue| venue.findings(&name, yield_now))).ok();
        }));
    }

    pub fn start(&mut self, id: JobId, priority: Priority, work: Work) {
        let stage = match &work {
            Work::Understand { .. } => "interpret",
            Work::Job(job, _) => job.stage(),
            Work::Consult(..) => SERVER,
        };
        let only_waits = matches!(work, Work::Consult(..));
        let (interpreter, models) = (self.interpreter.clone(), self.models.clone());
        let (ring, reporter) = (self.ring.clone(), self.reporter.clone());
        let run = move |yield_now: Yield| {
            // Once the worker has been dropped, nobody wants these.
            let mut hand_over =
                |observation| drop(reporter.send((id, Update::Looked(observation), None)));
            let (update, fault) =
                perform(work, (&interpreter, models.as_deref()), &ring, &mut hand_over, yield_now);
            reporter.send((id, update, fault)).ok();
        };
        let handle =
            if only_waits { JobHandle::of_thread(run) } else { self.queue.submit(priority, run) };
        self.running.insert(id, RunningJob { _handle: handle, stage, began: Instant::now() });
    }

    pub fn cancel(&mut self, id: JobId) {
        self.running.remove(&id);
    }

    /// The update in a report, unless its job was cancelled. `time` is told how long each stage took.
    pub fn accept(
        &mut self,
        (id, update, fault): Report,
        time: impl FnOnce(&'static str, Duration),
    ) -> Option<(JobId, Update)> {
        let job = self.running.get_mut(&id)?;
        if let Some(fault) = fault.map(|fault| format!("the {} job failed: {fault:#}", job.stage))
            && fault != self.last_fault
        {
            log::error!("{fault}");
            self.last_fault = fault;
        }
        if let Update::Looked(_) = update {
            time("encode", std::mem::replace(&mut job.began, Instant::now()).elapsed());
        } else if update.is_final() {
            time(job.stage, job.began.elapsed());
            self.running.remove(&id);
        }
        Some((id, update))
    }

    /// When the oldest stage that is under way began.
    pub fn busy_since(&self) -> Option<Instant> {
        self.running.values().filter(|job| job.stage != SERVER).map(|job| job.began).min()
    }
}
