//! Reading a large model one tensor at a time, without a second copy of it in memory.

use std::path::Path;

use candle_core::{DType, Device, Result};
use candle_nn::VarBuilder;

#[allow(unsafe_code)]
pub fn map_safetensors(path: &Path, device: &Device) -> Result<VarBuilder<'static>> {
    // SAFETY: the model store replaces a file by renaming another over it, and never writes into one.
    unsafe { VarBuilder::from_mmaped_safetensors(&[path], DType::F32, device) }
}
