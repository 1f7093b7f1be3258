//! Using a large file without a second copy of it in memory.
//!
//! Both uses are sound for one reason: the model store replaces a file by renaming another over it,
//! and never writes into one.
#![allow(unsafe_code)]

use std::fs::File;
use std::path::Path;

use candle_core::{DType, Device, Result};
use candle_nn::VarBuilder;
use memmap2::{Mmap, MmapOptions};

pub fn map_safetensors(path: &Path, device: &Device) -> Result<VarBuilder<'static>> {
    // SAFETY: see above.
    unsafe { VarBuilder::from_mmaped_safetensors(&[path], DType::F32, device) }
}

/// The first `length` bytes. A page takes memory only once it is read, so a tower that is not used takes none.
pub fn map_start(file: &File, length: usize) -> Result<Mmap> {
    // SAFETY: see above.
    Ok(unsafe { MmapOptions::new().len(length).map(file) }?)
}
