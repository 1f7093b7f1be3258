//! A network link's thread. Each has its own, so that none can hold up another.

use std::time::Duration;

use anyhow::Result;
use crossbeam_channel::{Receiver, bounded};
use tokio::sync::watch;

use crate::heartbeat;

/// Time to send the last events.
pub const PARTING: Duration = Duration::from_millis(300);

/// Dropping it ends the link.
pub struct Task {
    stopper: watch::Sender<bool>,
    /// Disconnects at the thread's end.
    ended: Receiver<()>,
}

#[derive(Clone)]
pub struct Stop(watch::Receiver<bool>);

impl Task {
    /// `work` lasts until it is told to stop, and is cut off `PARTING` later.
    pub(super) fn start(
        name: &'static str,
        work: impl AsyncFnOnce(Stop) + Send + 'static,
    ) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let ((stopper, stop), (ender, ended)) = (watch::channel(false), bounded(0));
        heartbeat::spawn(name, move |heart| {
            let stop = Stop(stop);
            let beat = async {
                while tokio::time::timeout(heartbeat::PERIOD, stop.wait()).await.is_err() {
                    heart.beat();
                }
                tokio::time::sleep(PARTING).await;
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

impl Drop for Task {
    fn drop(&mut self) {
        self.stop();
        self.ended.recv_timeout(2 * PARTING).ok();
    }
}

impl Stop {
    pub async fn wait(&self) {
        self.0.clone().wait_for(|&is_stopped| is_stopped).await.ok();
    }
}
