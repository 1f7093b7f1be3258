//! A network link's thread. Each has its own, so that none can hold up another.

use std::time::Duration;

use anyhow::Result;
use crossbeam_channel::{Receiver, bounded};
use tokio::sync::watch;

use crate::sys::heartbeat;

/// Time to send the last events.
pub const SHUTDOWN_GRACE: Duration = Duration::from_millis(300);

/// Dropping it ends the link.
pub struct LinkThread {
    stopper: watch::Sender<bool>,
    /// Disconnects at the thread's end.
    ended: Receiver<()>,
}

#[derive(Clone)]
pub struct StopSignal(watch::Receiver<bool>);

impl LinkThread {
    /// `work` lasts until it is told to stop, and is cut off `SHUTDOWN_GRACE` later.
    pub(super) fn start(
        name: &'static str,
        work: impl AsyncFnOnce(StopSignal) + Send + 'static,
    ) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let ((stopper, stop), (ender, ended)) = (watch::channel(false), bounded(0));
        heartbeat::spawn(name, move |heartbeat| {
            let stop = StopSignal(stop);
            let beat = async {
                while tokio::time::timeout(heartbeat::PERIOD, stop.wait()).await.is_err() {
                    heartbeat.beat();
                }
                tokio::time::sleep(SHUTDOWN_GRACE).await;
            };
            runtime.block_on(async {
                tokio::select! {
                    () = work(stop.clone()) => {}
                    () = beat => {}
                }
            });
            // A look-up of a name may still be under way.
            runtime.shutdown_background();
            drop(ender);
        });
        Ok(Self { stopper, ended })
    }

    /// Does not wait for it to end.
    pub fn stop(&self) {
        self.stopper.send_replace(true);
    }
}

impl Drop for LinkThread {
    fn drop(&mut self) {
        self.stop();
        self.ended.recv_timeout(2 * SHUTDOWN_GRACE).ok();
    }
}

impl StopSignal {
    pub async fn wait(&self) {
        self.0.clone().wait_for(|&is_stopped| is_stopped).await.ok();
    }
}
