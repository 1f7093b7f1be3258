//! A network that is published only as ONNX. `rten` runs it on the CPU, on threads of its own.

use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use crossbeam_channel::{RecvTimeoutError, bounded};
use docent_kernel::threads;
use rten::{Model, NodeId, RunOptions, ThreadPool, Value};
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
        self.run(
            self.0.input_ids().iter().copied().zip(inputs).collect(),
            self.output()?,
            yield_now,
        )
    }

    /// Whether it has a value of this name, at which it can be cut in two.
    pub fn has(&self, name: &str) -> bool {
        self.0.find_node(name).is_some()
    }

    /// The value of this name, in place of its output.
    pub fn up_to(&self, name: &str, inputs: Vec<Value>) -> Result<Tensor<f32>> {
        self.run(
            self.0.input_ids().iter().copied().zip(inputs).collect(),
            self.0.node_id(name)?,
            &mut || Ok(()),
        )
    }

    /// Its output, from the value of this name.
    pub fn on_from(&self, name: &str, value: Tensor<f32>) -> Result<Tensor<f32>> {
        self.run(vec![(self.0.node_id(name)?, value.into())], self.output()?, &mut || Ok(()))
    }

    fn output(&self) -> Result<NodeId> {
        self.0.output_ids().first().copied().context("the network has no output")
    }

    fn run(
        &self,
        inputs: Vec<(NodeId, Value)>,
        output: NodeId,
        yield_now: Yield,
    ) -> Result<Tensor<f32>> {
        let run = move || -> Result<Tensor<f32>> {
            let inputs = inputs.into_iter().map(|(id, value)| (id, value.into())).collect();
            let options = RunOptions::default().with_thread_pool(Some(Arc::clone(&POOL)));
            Ok(self.0.run(inputs, &[output], Some(options))?.remove(0).try_into()?)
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
