//! Long-lived threads show that they are alive, so that a hang or a panic is never silent.

use std::cell::OnceCell;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError};

/// How often an idle thread wakes to beat.
pub const PERIOD: Duration = Duration::from_millis(500);
/// For loading a model, in which only a download beats.
const LOADING: Duration = Duration::from_secs(600);
/// `hang:THREAD` or `panic:THREAD`, for rehearsing what follows one.
const DRILL_VARIABLE: &str = "DOCENT_DRILL";

static PULSES: Mutex<Vec<Arc<Pulse>>> = Mutex::new(Vec::new());
static DRILL: Mutex<Option<String>> = Mutex::new(None);

thread_local! {
    static OWN: OnceCell<Heart> = const { OnceCell::new() };
}

#[derive(Clone)]
pub struct Heart(Arc<Pulse>);

#[derive(Default)]
struct Pulse {
    thread: &'static str,
    silent_ms: AtomicU32,
    is_excused: AtomicBool,
    is_loading: AtomicBool,
    has_crashed: AtomicBool,
}

/// Dropped as its thread ends, however that is.
struct Farewell(Arc<Pulse>);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trouble {
    Hung(&'static str),
    Crashed(&'static str),
}

pub struct Monitor {
    checked: Instant,
}

/// Starts a thread that must beat from now until it ends.
pub fn spawn<T: Send + 'static>(
    name: &'static str,
    work: impl FnOnce(Heart) -> T + Send + 'static,
) -> JoinHandle<T> {
    let pulse = Arc::new(Pulse { thread: name, ..Pulse::default() });
    lock(&PULSES).push(Arc::clone(&pulse));
    let started = thread::Builder::new().name(name.into()).spawn(move || {
        let farewell = Farewell(pulse);
        work(OWN.with(|own| own.get_or_init(|| Heart(Arc::clone(&farewell.0))).clone()))
    });
    started.expect("the system has no room for another thread")
}

/// For code that any thread may run.
pub fn beat_if_watched() {
    OWN.with(|own| own.get().map(Heart::beat));
}

/// From now on, the drill that the environment names takes place at its thread's next beat.
pub fn begin_drill() {
    *lock(&DRILL) = std::env::var(DRILL_VARIABLE).ok();
}

pub fn drill(thread: &str) {
    let is_due = |drill: &mut String| drill.split_once(':').is_some_and(|(_, who)| who == thread);
    let Some(drill) = lock(&DRILL).take_if(is_due) else { return };
    log::warn!("{DRILL_VARIABLE} is {drill}");
    assert!(drill.starts_with("hang"), "a drill");
    loop {
        thread::park();
    }
}

impl Heart {
    pub fn beat(&self) {
        self.0.silent_ms.store(0, Relaxed);
        drill(self.0.thread);
    }

    /// For a wait that is another's to end, such as a reader of our output.
    pub fn excused<T>(&self, wait: impl FnOnce() -> T) -> T {
        self.0.is_excused.store(true, Relaxed);
        let result = wait();
        self.0.is_excused.store(false, Relaxed);
        self.beat();
        result
    }

    pub fn loading<T>(&self, load: impl FnOnce() -> T) -> T {
        self.0.is_loading.store(true, Relaxed);
        let result = load();
        self.beat();
        self.0.is_loading.store(false, Relaxed);
        result
    }

    /// `None` once there will be no more.
    pub fn receive<T>(&self, queue: &Receiver<T>) -> Option<T> {
        self.receive_by(queue, None).ok()
    }

    pub fn receive_by<T>(
        &self,
        queue: &Receiver<T>,
        deadline: Option<Instant>,
    ) -> Result<T, RecvTimeoutError> {
        loop {
            self.beat();
            let next = Instant::now() + PERIOD;
            match queue.recv_deadline(deadline.map_or(next, |deadline| deadline.min(next))) {
                Err(RecvTimeoutError::Timeout) if deadline.is_none_or(|end| end > next) => {}
                received => return received,
            }
        }
    }
}

impl Drop for Farewell {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.has_crashed.store(true, Relaxed);
        } else {
            lock(&PULSES).retain(|pulse| !Arc::ptr_eq(pulse, &self.0));
        }
    }
}

impl Monitor {
    pub fn new() -> Self {
        Self { checked: Instant::now() }
    }

    /// Call it often. A long gap counts as a short one, since the whole process was then stopped.
    pub fn check(&mut self, patience: Duration) -> Option<Trouble> {
        let passed = std::mem::replace(&mut self.checked, Instant::now()).elapsed().min(PERIOD);
        let troubles = |pulse: &Arc<Pulse>| {
            if pulse.has_crashed.load(Relaxed) {
                return Some(Trouble::Crashed(pulse.thread));
            }
            let counted = if pulse.is_excused.load(Relaxed) { 0 } else { passed.as_millis() };
            let patience =
                if pulse.is_loading.load(Relaxed) { LOADING.max(patience) } else { patience };
            let silent = pulse.silent_ms.fetch_add(counted as u32, Relaxed);
            (u128::from(silent) > patience.as_millis()).then_some(Trouble::Hung(pulse.thread))
        };
        let pulses = lock(&PULSES);
        pulses.iter().filter_map(troubles).max_by_key(|found| matches!(found, Trouble::Crashed(_)))
    }
}

impl std::fmt::Display for Trouble {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Hung(thread) => write!(f, "the {thread} thread has hung"),
            Self::Crashed(thread) => write!(f, "the {thread} thread crashed"),
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
