//! Settings of mimalloc, for a program that has it as its allocator.

use libmimalloc_sys::{mi_option_set, mi_option_t};

/// `mi_option_purge_delay` in mimalloc.h, which the bindings leave out.
const PURGE_DELAY: mi_option_t = 15;

/// Hands freed memory back to the system after 0.3 s. mimalloc's own 1 s would add one stage's buffers to the next one's
/// peak. With 0.1 s, VGG16 takes half as long again, since it keeps having to get its pages back.
#[allow(unsafe_code)]
pub fn release_sooner() {
    if crate::threads::is_alone() {
        // SAFETY: no other thread exists to read the option meanwhile.
        unsafe { mi_option_set(PURGE_DELAY, 300) }
    }
}
