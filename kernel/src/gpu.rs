//! Opening a GPU.

use candle_core::{Device, Result};

/// The first GPU, with one stream for all threads, since work moves between the threads of the pool.
pub fn open_gpu() -> Result<Device> {
    let device = Device::new_cuda_with_stream(0)?;
    // SAFETY: events order the uses of a buffer between streams, and each buffer is used on this stream alone.
    #[cfg(feature = "cuda")]
    #[allow(unsafe_code)]
    unsafe {
        device.as_cuda_device()?.disable_event_tracking();
    }
    Ok(device)
}
