//! The one queue of work for the compute threads.
//!
//! Jobs run one at a time, the most urgent first. A job yields between layers and tokens: any more
//! urgent job then runs to its end, on the same stack, and a cancelled job gets an error.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use docent_kernel::threads::compute;
use parking_lot::{Condvar, Mutex};

use crate::narrator::Priority;
use crate::nn::Yield;
use crate::sys::heartbeat::{self, Heartbeat};

/// Its thread ends when the last clone is dropped. Each user has a fixed number of jobs under way,
/// so it needs no bound of its own.
#[derive(Clone)]
pub struct JobQueue(Arc<Shared>);

/// Dropping it cancels the job.
pub struct JobHandle(Arc<AtomicBool>);

#[derive(Default)]
struct Shared {
    /// In order of arrival.
    waiting: Mutex<Vec<Entry>>,
    arrived: Condvar,
}

struct Entry {
    priority: Priority,
    is_cancelled: Arc<AtomicBool>,
    work: Box<dyn FnOnce(Yield) + Send>,
}

impl JobQueue {
    pub fn start() -> Self {
        let shared = Arc::new(Shared::default());
        let weak = Arc::downgrade(&shared);
        heartbeat::spawn("inference", move |heartbeat| {
            while let Some(shared) = weak.upgrade() {
                heartbeat.beat();
                if let Some(entry) = shared.wait() {
                    compute(|| shared.run(entry, &heartbeat));
                }
            }
        });
        Self(shared)
    }

    /// A job that is cancelled before its turn is dropped without being run.
    pub fn submit(
        &self,
        priority: Priority,
        work: impl FnOnce(Yield) + Send + 'static,
    ) -> JobHandle {
        let is_cancelled = Arc::<AtomicBool>::default();
        let handle = JobHandle(Arc::clone(&is_cancelled));
        self.0.waiting.lock().push(Entry { priority, is_cancelled, work: Box::new(work) });
        self.0.arrived.notify_one();
        handle
    }
}

impl JobHandle {
    /// Runs work that waits for a network on a thread of its own, so that it holds up nothing in the queue.
    pub fn of_thread(work: impl FnOnce(Yield) + Send + 'static) -> Self {
        let is_cancelled = Arc::<AtomicBool>::default();
        let handle = Self(Arc::clone(&is_cancelled));
        std::thread::spawn(move || work(&mut || check(&is_cancelled)));
        handle
    }
}

fn check(is_cancelled: &AtomicBool) -> candle_core::Result<()> {
    if is_cancelled.load(Relaxed) {
        candle_core::bail!("the job was cancelled")
    }
    Ok(())
}

impl Drop for JobHandle {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

impl Shared {
    /// The next job, or `None` when it is time for a heartbeat.
    fn wait(&self) -> Option<Entry> {
        let mut waiting = self.waiting.lock();
        self.arrived.wait_while_for(&mut waiting, |waiting| waiting.is_empty(), heartbeat::PERIOD);
        take_next(&mut waiting, |_| true)
    }

    fn run(&self, Entry { priority, is_cancelled, work }: Entry, heartbeat: &Heartbeat) {
        let more_urgent = || take_next(&mut self.waiting.lock(), |other| other < priority);
        work(&mut || {
            heartbeat.beat();
            while let Some(entry) = more_urgent() {
                self.run(entry, heartbeat);
            }
            check(&is_cancelled)
        });
    }
}

fn take_next(waiting: &mut Vec<Entry>, may_run: impl Fn(Priority) -> bool) -> Option<Entry> {
    waiting.retain(|entry| !entry.is_cancelled.load(Relaxed));
    let next = (0..waiting.len()).min_by_key(|&at| waiting[at].priority)?;
    may_run(waiting[next].priority).then(|| waiting.remove(next))
}

#[cfg(test)]
mod tests {
    use crossbeam_channel::{bounded, unbounded};

    use super::*;

    #[test]
    fn urgent_jobs_run_at_the_next_yield_and_cancelled_ones_end_or_never_start() {
        let (queue, (log, logged), (step, steps)) = (JobQueue::start(), unbounded(), bounded(0));
        let own_log = log.clone();
        let long = queue.submit(Priority::Chore, move |yield_now| {
            own_log.send("began").unwrap();
            while steps.recv().is_ok() && yield_now().is_ok() {
                own_log.send("layer").unwrap();
            }
            own_log.send("ended").unwrap();
        });
        assert_eq!(logged.recv(), Ok("began"));
        let submit = |priority, name| {
            let log = log.clone();
            queue.submit(priority, move |_| log.send(name).unwrap())
        };
        let _kept = [
            submit(Priority::Chore, "later"),
            submit(Priority::Answer, "first answer"),
            submit(Priority::Hearing, "speech"),
            submit(Priority::Answer, "second answer"),
        ];
        drop(submit(Priority::Answer, "cancelled"));
        step.send(()).unwrap();
        assert!(logged.iter().take(4).eq(["speech", "first answer", "second answer", "layer"]));
        drop(long);
        step.send(()).unwrap();
        assert!(logged.iter().take(2).eq(["ended", "later"]));
    }
}
