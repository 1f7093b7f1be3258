//! Made-up inputs and measures of error, for the tests of this crate and of docent.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use candle_core::{DType, Device, Tensor};
use fastrand::Rng;

use crate::{Arithmetic, Random, WeightSource};

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

/// The system's allocator, with a count that `allocations` reads.
pub struct CountingAllocator;

// SAFETY: it is the system's allocator.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        unsafe { System.dealloc(memory, layout) }
    }
}

/// How many this thread has made.
pub fn allocations() -> usize {
    ALLOCATIONS.get()
}

/// Random layers, the same in every arithmetic.
pub fn source(arithmetic: Arithmetic) -> WeightSource {
    Random::default().source(&Device::Cpu, arithmetic)
}

/// Uniform from -1 to 1.
pub fn noise(seed: u64, shape: &[usize]) -> Tensor {
    let mut rng = Rng::with_seed(seed);
    let values = (0..shape.iter().product()).map(|_| 2.0 * rng.f32() - 1.0);
    Tensor::from_vec(values.collect(), shape, &Device::Cpu).unwrap()
}

pub fn largest_difference(a: &Tensor, b: &Tensor) -> f64 {
    let differences = (a - b).unwrap().abs().unwrap().to_dtype(DType::F64).unwrap();
    let differences: Vec<f64> = differences.flatten_all().unwrap().to_vec1().unwrap();
    differences.into_iter().max_by(f64::total_cmp).unwrap()
}

/// The length of the difference, as a share of the length of `expected`.
pub fn relative_error(found: &Tensor, expected: &Tensor) -> f32 {
    let length =
        |x: &Tensor| x.sqr().unwrap().sum_all().unwrap().to_scalar::<f32>().unwrap().sqrt();
    length(&(found - expected).unwrap()) / length(expected)
}

/// Runs `target` under libFuzzer, which ends the process when it is done. `scripts/check/fuzz` links that in.
#[cfg(fuzzing)]
#[allow(unsafe_code)]
pub fn run_libfuzzer(arguments: &[String], target: fn(&[u8])) {
    use std::ffi::{CString, c_char, c_int};

    static TARGET: std::sync::OnceLock<fn(&[u8])> = std::sync::OnceLock::new();
    type Callback = extern "C" fn(*const u8, usize) -> c_int;
    unsafe extern "C" {
        fn LLVMFuzzerRunDriver(
            count: *mut c_int,
            all: *mut *mut *mut c_char,
            run: Callback,
        ) -> c_int;
    }
    extern "C" fn run(bytes: *const u8, len: usize) -> c_int {
        // SAFETY: libFuzzer lends `len` bytes, and never a null pointer.
        TARGET.wait()(unsafe { std::slice::from_raw_parts(bytes, len) });
        0
    }
    TARGET.get_or_init(|| target);
    let raw = |argument: &String| CString::new(argument.as_str()).unwrap().into_raw();
    let mut all: Vec<_> = arguments.iter().map(raw).chain([std::ptr::null_mut()]).collect();
    // SAFETY: these are the arguments of a C `main`, and they outlive the call.
    unsafe { LLVMFuzzerRunDriver(&mut (arguments.len() as c_int), &mut all.as_mut_ptr(), run) };
}
