//! Progress on standard error: a bar on a terminal, an occasional log line anywhere else.

use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

const LOG_EVERY: Duration = Duration::from_secs(20);

pub struct Progress {
    bar: ProgressBar,
    logged: Instant,
}

impl Progress {
    pub fn steps(task: &str, done: usize, total: usize) -> Self {
        Self::new(task, done as u64, total as u64, "{pos}/{len}")
    }

    pub fn bytes(task: &str, done: u64, total: u64) -> Self {
        Self::new(task, done, total, "{bytes}/{total_bytes}")
    }

    fn new(task: &str, done: u64, total: u64, count: &str) -> Self {
        let template = format!("{{prefix}} {{bar:24}} {count} {{eta}} {{msg}}");
        let style = ProgressStyle::with_template(&template);
        let bar = ProgressBar::new(total)
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
            .with_prefix(task.to_owned())
            .with_position(done);
        bar.reset_eta();
        Self { bar, logged: Instant::now() }
    }

    pub fn note(&self, note: String) {
        self.bar.set_message(note);
    }

    pub fn advance(&mut self, by: u64) {
        self.bar.inc(by);
        if self.bar.is_hidden() && self.logged.elapsed() >= LOG_EVERY {
            self.logged = Instant::now();
            log::info!(
                "{}: {}/{}, {} left. {}",
                self.bar.prefix(),
                self.bar.position(),
                self.bar.length().unwrap_or_default(),
                HumanDuration(self.bar.eta()),
                self.bar.message()
            );
        }
    }

    /// Runs `print` with the bar out of its way.
    pub fn aside(&self, print: impl FnOnce()) {
        self.bar.suspend(print);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
