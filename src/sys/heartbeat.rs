//! Long-lived threads show that they are alive, so that a hang or a panic is never silent.

use std::cell::OnceCell;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError};
use parking_lot::Mutex;

/// How often an idle thread wakes to beat.
pub const PERIOD: Duration = Duration::from_millis(500);
/// For loading a model, in which only a download beats.
const LOADING: Duration = Duration::from_secs(600);
/// `hang:THREAD` or `panic:THREAD`, for rehearsing what follows one.
const DRILL_VARIABLE: &str = "DOCENT_DRILL";

static THREADS: Mutex<Vec<Arc<ThreadState>>> = Mutex::new(Vec::new());
static DRILL: LazyLock<Option<String>> = LazyLock::new(|| std::env::var(DRILL_VARIABLE).ok());
static IS_DRILL_DUE: AtomicBool = AtomicBool::new(false);

thread_local! {
    static OWN: OnceCell<Heartbeat> = const { OnceCell::new() };
}

#[derive(Clone)]
pub struct Heartbeat(Arc<ThreadState>);

#[derive(Default)]
struct ThreadState {
    thread: &'static str,
    silent_ms: AtomicU32,
    is_excused: AtomicBool,
    is_loading: AtomicBool,
    has_crashed: AtomicBool,
}

/// Dropped as its thread ends, however that is.
struct ExitGuard(Arc<ThreadState>);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ThreadFault {
    Hung(&'static str),
    Crashed(&'static str),
}

pub struct Monitor {
    checked: Instant,
}

/// Starts a thread that must beat from now until it ends.
pub fn spawn<T: Send + 'static>(
    name: &'static str,
    work: impl FnOnce(Heartbeat) -> T + Send + 'static,
) -> JoinHandle<T> {
    let state = Arc::new(ThreadState { thread: name, ..ThreadState::default() });
    THREADS.lock().push(Arc::clone(&state));
    let started = thread::Builder::new().name(name.into()).spawn(move || {
        let guard = ExitGuard(state);
        work(OWN.with(|own| own.get_or_init(|| Heartbeat(Arc::clone(&guard.0))).clone()))
    });
    started.expect("the system has no room for another thread")
}

/// For code that any thread may run.
pub fn beat_if_watched() {
    OWN.with(|own| own.get().map(Heartbeat::beat));
}

/// From now on, the drill that the environment names takes place at its thread's next beat.
pub fn begin_drill() {
    IS_DRILL_DUE.store(DRILL.is_some(), Relaxed);
}

/// With no drill due, this is one atomic load.
pub fn drill(thread: &str) {
    let is_ours = |drill: &&str| drill.split_once(':').is_some_and(|(_, name)| name == thread);
    let due = IS_DRILL_DUE.load(Relaxed).then(|| DRILL.as_deref().filter(is_ours)).flatten();
    let Some(drill) = due.filter(|_| IS_DRILL_DUE.swap(false, Relaxed)) else { return };
    log::warn!("{DRILL_VARIABLE} is {drill}");
    assert!(drill.starts_with("hang"), "a drill");
    loop {
        thread::park();
    }
}

impl Heartbeat {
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

impl Drop for ExitGuard {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.has_crashed.store(true, Relaxed);
        } else {
            THREADS.lock().retain(|state| !Arc::ptr_eq(state, &self.0));
        }
    }
}

impl Monitor {
    pub fn new() -> Self {
        Self { checked: Instant::now() }
    }

    /// Call it often. A long gap counts as a short one, since the whole process was then stopped.
    pub fn check(&mut self, patience: Duration) -> Option<ThreadFault> {
        let passed = std::mem::replace(&mut self.checked, Instant::now()).elapsed().min(PERIOD);
        let fault_of = |state: &Arc<ThreadState>| {
            if state.has_crashed.load(Relaxed) {
                return Some(ThreadFault::Crashed(state.thread));
            }
            let counted = if state.is_excused.load(Relaxed) { 0 } else { passed.as_millis() };
            let patience =
                if state.is_loading.load(Relaxed) { LOADING.max(patience) } else { patience };
            let silent = state.silent_ms.fetch_add(counted as u32, Relaxed);
            (u128::from(silent) > patience.as_millis()).then_some(ThreadFault::Hung(state.thread))
        };
        let threads = THREADS.lock();
        threads
            .iter()
            .filter_map(fault_of)
            .max_by_key(|found| matches!(found, ThreadFault::Crashed(_)))
    }
}

impl std::fmt::Display for ThreadFault {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Hung(thread) => write!(f, "the {thread} thread has hung"),
            Self::Crashed(thread) => write!(f, "the {thread} thread crashed"),
        }
    }
}
