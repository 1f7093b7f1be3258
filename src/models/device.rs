//! Where the networks run.

use anyhow::{Context, Result, ensure};
use candle_core::{Device, Tensor};

use crate::api::config::{DeviceKind, Precision};
use docent_kernel::{Arithmetic, Isa, threads};

/// A CUDA build that cannot reach its GPU fails: it never carries on slowly without saying so.
pub fn open(kind: DeviceKind) -> Result<Device> {
    let device = find(kind)?;
    match device.is_cpu() {
        true => log::info!(
            "device: cpu (kernels: {}, threads: {})",
            Isa::chosen().name,
            threads::count()
        ),
        false => log::info!("device: cuda"),
    }
    Ok(device)
}

/// The same, without logging it.
pub fn find(kind: DeviceKind) -> Result<Device> {
    let has_cuda = cfg!(feature = "cuda");
    if kind == DeviceKind::Cpu || (kind == DeviceKind::Auto && !has_cuda) {
        return Ok(Device::Cpu);
    }
    ensure!(has_cuda, "device is \"cuda\", but this docent was built without --features cuda");
    let tried = docent_kernel::open_gpu().and_then(|device| {
        // A context opens even with a driver that cannot load this build's kernels.
        Tensor::new(&[1f32, 2.0], &device)?.sqr()?.to_vec1::<f32>().map(|_| device)
    });
    tried.context("cannot use CUDA (set device = \"cpu\" to do without)")
}

pub fn arithmetic(precision: Precision, device: &Device) -> Arithmetic {
    match precision {
        Precision::Int8 if device.is_cpu() => Arithmetic::Tuned,
        Precision::Int8 | Precision::F16 => Arithmetic::F16,
        Precision::F32 => Arithmetic::F32,
    }
}

/// As the config spells it.
pub fn name(device: &Device) -> &'static str {
    if device.is_cpu() { DeviceKind::Cpu } else { DeviceKind::Cuda }.into_str()
}
