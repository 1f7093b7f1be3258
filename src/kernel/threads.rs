//! candle's thread pools.

/// Leaves all parallel work to rayon. candle's second pool, for element-wise operations, spins
/// while it waits, and so takes the cores from the matrix products. Only a variable turns it off.
#[allow(unsafe_code)]
pub fn use_one_pool() {
    const VARIABLE: &str = "CANDLE_NUM_THREADS";
    let is_only_thread = std::fs::read_dir("/proc/self/task").is_ok_and(|tasks| tasks.count() == 1);
    if is_only_thread && std::env::var_os(VARIABLE).is_none() {
        // SAFETY: no other thread exists to read the environment meanwhile.
        unsafe { std::env::set_var(VARIABLE, "1") };
    }
}
