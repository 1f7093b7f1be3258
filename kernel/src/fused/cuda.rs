//! Launching `kernels.cu`. The callers in `mod.rs` have checked every shape and type.
#![allow(unsafe_code)]

use candle_core::cuda_backend::cudarc::driver::{DevicePtr, LaunchConfig, PushKernelArg};
use candle_core::cuda_backend::{CudaStorageSlice, WrapErr};
use candle_core::{CudaDevice, DType, Result, Shape, Storage, Tensor, bail};

use super::{Attention, Modulation};
use crate::STRIP;

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));
/// `attend` has room for this many in its shared memory.
const THREADS: u32 = 256;

struct Launch<'a> {
    kernel: &'static str,
    blocks: usize,
    shared_floats: usize,
    /// The kernel's arguments, in its order. `None` is a null pointer.
    tensors: &'a [Option<&'a Tensor>],
    numbers: &'a [usize],
}

pub fn add_and_normalise(
    states: &Tensor,
    change: Option<&Tensor>,
    gain: &Tensor,
    film: Option<&Modulation>,
) -> Result<(Tensor, Tensor)> {
    let (rows, width) = states.dims2()?;
    let sums = output((rows, width), DType::F32, states)?;
    let normalised = output((rows, width), DType::F16, states)?;
    let [scales, shifts, tasks] =
        film.map_or([None; 3], |film| [film.scales, film.shifts, film.tasks].map(Some));
    let tensors =
        &[Some(&sums), Some(&normalised), Some(states), change, Some(gain), scales, shifts, tasks];
    Launch {
        kernel: "add_and_normalise",
        blocks: rows,
        shared_floats: 0,
        tensors,
        numbers: &[width],
    }
    .on(states)?;
    Ok((sums, normalised))
}

pub fn swiglu(both: &Tensor) -> Result<Tensor> {
    let (rows, width) = (both.dim(0)?, both.dim(1)? / 2);
    let gated = output((rows, width), DType::F16, both)?;
    let tensors = &[Some(&gated), Some(both)];
    Launch { kernel: "swiglu", blocks: rows, shared_floats: 0, tensors, numbers: &[width] }
        .on(both)?;
    Ok(gated)
}

pub fn remember(attention: &Attention, qkv: &Tensor, memory: &Tensor) -> Result<()> {
    let Attention { heads, kv_heads, rope_base, ref positions, .. } = *attention;
    let (tensors, numbers) =
        (&[memory, qkv, positions].map(Some), &[heads, kv_heads, rope_base as usize]);
    Launch { kernel: "remember", blocks: qkv.dim(0)?, shared_floats: 0, tensors, numbers }.on(qkv)
}

pub fn attend(attention: &Attention, qkv: &Tensor, memory: &Tensor) -> Result<Tensor> {
    let Attention { heads, kv_heads, rope_base, ref positions, ref mask } = *attention;
    let (rows, tokens) = mask.dims2()?;
    let mixed = output((rows, heads * STRIP), DType::F16, qkv)?;
    let tensors = &[&mixed, qkv, positions, memory, mask].map(Some);
    let numbers = &[heads, kv_heads, rope_base as usize, tokens];
    Launch { kernel: "attend", blocks: rows * heads, shared_floats: tokens, tensors, numbers }
        .on(qkv)?;
    Ok(mixed)
}

fn output(shape: impl Into<Shape>, dtype: DType, beside: &Tensor) -> Result<Tensor> {
    // SAFETY: each kernel writes all of its outputs, and to zero them first would be one more launch.
    unsafe { Tensor::empty(shape, dtype, beside.device()) }
}

impl Launch<'_> {
    /// Runs it on the device of `input`.
    fn on(self, input: &Tensor) -> Result<()> {
        let device = input.device().as_cuda_device()?;
        let addresses = self.tensors.iter().map(|x| x.map_or(Ok(0), |x| address(x, device)));
        let addresses = addresses.collect::<Result<Vec<_>>>()?;
        let numbers = Vec::from_iter(self.numbers.iter().map(|&number| number as u32));
        let function = device.get_or_load_custom_func(self.kernel, "docent", PTX)?;
        let mut arguments = function.builder();
        addresses.iter().for_each(|address| _ = arguments.arg(address));
        numbers.iter().for_each(|number| _ = arguments.arg(number));
        let config = LaunchConfig {
            grid_dim: (self.blocks as u32, 1, 1),
            block_dim: (THREADS, 1, 1),
            shared_mem_bytes: (self.shared_floats * size_of::<f32>()) as u32,
        };
        // SAFETY: the arguments are the kernel's own, and a tensor's memory is freed in the order of this stream.
        unsafe { arguments.launch(config) }.w().map(drop)
    }
}

fn address(x: &Tensor, device: &CudaDevice) -> Result<u64> {
    let ((storage, layout), stream) = (x.storage_and_layout(), device.cuda_stream());
    let start = match &*storage {
        Storage::Cuda(storage) if storage.device.id() == device.id() => match &storage.slice {
            CudaStorageSlice::F16(slice) => slice.device_ptr(&stream).0,
            CudaStorageSlice::F32(slice) => slice.device_ptr(&stream).0,
            CudaStorageSlice::U32(slice) => slice.device_ptr(&stream).0,
            _ => bail!("no kernel reads {:?}", x.dtype()),
        },
        _ => bail!("a kernel was given a tensor of another device"),
    };
    Ok(start + (layout.start_offset() * x.dtype().size_in_bytes()) as u64)
}
