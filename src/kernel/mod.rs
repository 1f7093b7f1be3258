//! Tuned CPU operations, each beside the plain reference that other devices use.

mod conv;
mod threads;

pub use conv::Conv;
pub use threads::use_one_pool;
