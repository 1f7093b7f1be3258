//! What the console's curator asks of the running daemon.

use super::Daemon;

impl Daemon<'_> {
    /// A request waits while models are loading, so that its answer is of the venue as it now is.
    pub(super) fn serve_curator(&mut self) {
        if self.loading.is_some() {
            return;
        }
        let mut state = self.bus.state();
        let requests = &mut state.curator;
        if let Some(reply) = requests.reindex.take() {
            self.loading = Some(self.load_the_venue().replying_to(reply));
        } else if let Some(reply) = requests.recognise.take() {
            self.worker.recognise(reply);
        } else if let Some((name, reply)) = requests.check.take() {
            self.worker.check(name, reply);
        }
    }
}
