//! Puts the narrator's jobs on the queue, and brings their results back.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use crossbeam_channel::{Receiver, Sender, unbounded};
use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::noting_view::NotingView;
use super::queue::{JobHandle, JobQueue};
use super::skills::{Skills, View};
use crate::api::task::Task;
use crate::capture::Ring;
use crate::engine::SharedScene;
use crate::history::JobInputs;
use crate::narrator::{Job, JobId, JobResult, JobUpdate, Priority};
use crate::venue::Recognised;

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
    /// What the last job to end had read, and the last check of the exhibits. `None` unless a history is kept.
    last_inputs: Option<[JobInputs; 2]>,
    curator_job: Option<JobHandle>,
}

struct RunningJob {
    _handle: JobHandle,
    /// Its name in the metrics.
    stage: &'static str,
    began: Instant,
    inputs: Arc<Mutex<JobInputs>>,
}

impl Worker {
    pub fn new(queue: JobQueue, skills: Skills, ring: Ring) -> Self {
        let (reporter, reports) = unbounded();
        Self {
            queue,
            last_inputs: skills.engine.keeps_pictures.then(Default::default),
            skills: Arc::new(skills),
            ring,
            running: HashMap::new(),
            reporter,
            reports,
            curator_job: None,
        }
    }

    /// Those from which the event that has just been made for `task` came.
    pub fn inputs_of(&self, task: &Task) -> Option<&JobInputs> {
        let [last, last_check] = self.last_inputs.as_ref()?;
        match task {
            // The last check may be from before the camera failed.
            Task::Fact { exhibit: None } => None,
            Task::Exhibit { .. } | Task::Fact { .. } => Some(last_check),
            _ => Some(last),
        }
    }

    /// Finds the exhibits in view, without the narrator and so in silence. It cancels any earlier such job.
    pub fn recognise(&mut self, reply: oneshot::Sender<Result<Vec<Recognised>>>) {
        let (skills, ring) = (Arc::clone(&self.skills), self.ring.clone());
        self.curator_job = Some(self.queue.submit(Priority::Recognition, move |yield_now| {
            reply.send(skills.recognise(&ring, yield_now)).ok();
        }));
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
        let inputs = Arc::<Mutex<JobInputs>>::default();
        let noted = Arc::clone(&inputs);
        let handle = self.queue.submit(priority, move |yield_now| {
            // Once the worker has been dropped, nobody wants it.
            let report = |result: Result<_>, is_final| {
                reporter.send((id, result.map(|result| JobUpdate { id, result, is_final }))).ok();
            };
            let noting = skills.engine.keeps_pictures.then(|| {
                let view = NotingView { view: &ring, inputs: &noted };
                job.scene().inspect(|scene| view.note_scene(scene));
                view
            });
            let view = noting.as_ref().map_or(&ring as &dyn View, |view| view);
            let result = skills.run(job, view, &mut |part| report(Ok(part), false), yield_now);
            // Only now, since the job may have fetched it.
            noted.lock().lacked_detector = noting.is_some() && !skills.has_detector();
            report(result, true);
        });
        self.running
            .insert(id, RunningJob { _handle: handle, stage, began: Instant::now(), inputs });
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
            let is_check = matches!(update.result, JobResult::Recognised(_));
            if let Some(kept) = &mut self.last_inputs {
                kept[usize::from(is_check)] = std::mem::take(&mut job.inputs.lock());
            }
            self.running.remove(&id);
        }
        Ok(Some(update))
    }

    /// When the oldest job that is under way began.
    pub fn busy_since(&self) -> Option<Instant> {
        self.running.values().map(|job| job.began).min()
    }
}
