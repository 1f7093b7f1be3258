//! The one pool of threads that computes. They sleep when there is nothing to do.

/// As much as a main thread has: dropping a training graph recurses deeply.
pub const STACK_BYTES: usize = 8 << 20;

/// Starts `count` threads. With 0, as many as `RAYON_NUM_THREADS` says, or else one for each core.
///
/// Only variables tell candle how to split a product, and turn off its second pool, which spins.
/// They can be set only before any other thread exists.
#[allow(unsafe_code)]
pub fn start(count: usize) -> Result<(), rayon::ThreadPoolBuildError> {
    let named = || std::env::var("RAYON_NUM_THREADS").ok()?.parse().ok().filter(|&count| count > 0);
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    let count = if count > 0 { count } else { named().unwrap_or_else(cores) };
    if is_alone() {
        // SAFETY: no other thread exists to read the environment meanwhile.
        unsafe {
            std::env::set_var("CANDLE_NUM_THREADS", "1");
            std::env::set_var("RAYON_NUM_THREADS", count.to_string());
        }
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(count).stack_size(STACK_BYTES);
    pool.thread_name(|index| format!("compute-{index}")).build_global()
}

/// Whether this is the process's only thread.
pub(crate) fn is_alone() -> bool {
    std::fs::read_dir("/proc/self/task").is_ok_and(|tasks| tasks.count() == 1)
}

pub fn count() -> usize {
    rayon::current_num_threads()
}

/// Does `work` on one of those threads, so that its serial parts count against them too, and each
/// parallel part starts without a hand-over. `work` must not wait for another thread that
/// computes: with a pool of one, that could not start.
pub fn compute<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    rayon::scope(|_| work())
}
