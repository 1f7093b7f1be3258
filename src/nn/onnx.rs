//! A network that is published only as ONNX. `rten` runs it on the CPU, on threads of its own.

use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use crossbeam_channel::{RecvTimeoutError, bounded};
use docent_kernel::threads;
use rten::{Model, RunOptions, ThreadPool, Value};
use rten_tensor::Tensor;

use super::Yield;

const POLL: Duration = Duration::from_millis(20);

/// As many as compute. Those wait while these work, so `threads` still bounds the load.
static POOL: LazyLock<Arc<ThreadPool>> =
    LazyLock::new(|| Arc::new(ThreadPool::with_num_threads(threads::count())));

pub struct Onnx(Model);

impl Onnx {
    pub fn load(path: &Path) -> Result<Self> {
        Model::load_file(path).map(Self).with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn metadata(&self, key: &str) -> Option<&str> {
        self.0.metadata().get(key)
    }

    /// Its first output, from inputs in the order of its own. The caller's thread yields meanwhile.
    pub fn forward(&self, inputs: Vec<Value>, yield_now: Yield) -> Result<Tensor<f32>> {
        let run = move || -> Result<Tensor<f32>> {
            let inputs = self
                .0
                .input_ids()
                .iter()
                .copied()
                .zip(inputs.into_iter().map(Into::into))
                .collect();
            let options = RunOptions::default().with_thread_pool(Some(Arc::clone(&POOL)));
            Ok(self
                .0
                .run(inputs, &self.0.output_ids()[..1], Some(options))?
                .remove(0)
                .try_into()?)
        };
        // A rayon thread that waits for another pool takes up other work, which can overflow its stack.
        std::thread::scope(|scope| {
            let (sender, result) = bounded(1);
            scope.spawn(move || sender.send(run()).ok());
            loop {
                match result.recv_timeout(POLL) {
                    Ok(output) => return output,
                    Err(RecvTimeoutError::Timeout) => yield_now()?,
                    Err(RecvTimeoutError::Disconnected) => {
                        return Err(anyhow!("the network crashed"));
                    }
                }
            }
        })
    }
}
