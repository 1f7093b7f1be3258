//! What a service manager expects: signals obeyed, news of the start, and a watchdog fed.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use sd_notify::NotifyState;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::sys::heartbeat::{Monitor, ThreadFault};

/// The process ends this long after it is told to, whatever is still under way. A child that is
/// left is ended by its guard.
const LAST_MOMENT: Duration = Duration::from_millis(1700);
const CHECK_EVERY: Duration = Duration::from_millis(200);
/// Asked for again and again while a model is being fetched.
const MORE_TIME: Duration = Duration::from_secs(90);

pub struct Service {
    is_ending: Arc<AtomicBool>,
    is_reload_due: Arc<AtomicBool>,
    has_watchdog: bool,
    monitor: Monitor,
    checked: Instant,
    pub fault: Option<ThreadFault>,
}

impl Service {
    pub fn start() -> Result<Self> {
        let (is_ending, is_reload_due): (Arc<AtomicBool>, _) = Default::default();
        signal_hook::flag::register(SIGHUP, Arc::clone(&is_reload_due))?;
        let (mut signals, flag) = (Signals::new([SIGINT, SIGTERM])?, Arc::clone(&is_ending));
        thread::spawn(move || {
            signals.forever().next();
            flag.store(true, Ordering::Relaxed);
            thread::sleep(LAST_MOMENT);
            signal_hook::low_level::exit(0);
        });
        Ok(Self {
            is_ending,
            is_reload_due,
            has_watchdog: sd_notify::watchdog_enabled().is_some(),
            monitor: Monitor::new(),
            checked: Instant::now(),
            fault: None,
        })
    }

    pub fn is_ending(&self) -> bool {
        self.is_ending.load(Ordering::Relaxed)
    }

    pub fn take_reload(&self) -> bool {
        self.is_reload_due.swap(false, Ordering::Relaxed)
    }

    /// Feeds the watchdog if every thread is alive. With none to act on a hang, that is an error too.
    pub fn supervise(&mut self, patience: Duration, is_loading: bool) -> Result<()> {
        if self.checked.elapsed() < CHECK_EVERY {
            return Ok(());
        }
        self.checked = Instant::now();
        let before = std::mem::replace(&mut self.fault, self.monitor.check(patience));
        match self.fault {
            None if is_loading => notify(&[
                NotifyState::Watchdog,
                NotifyState::ExtendTimeoutUsec(MORE_TIME.as_micros() as u32),
            ]),
            None => notify(&[NotifyState::Watchdog]),
            Some(ThreadFault::Hung(_)) if self.has_watchdog && before.is_some() => {}
            Some(hang @ ThreadFault::Hung(_)) if self.has_watchdog => {
                log::error!("{hang}, so the watchdog is no longer fed");
                self.show(&hang.to_string());
            }
            Some(fault) => bail!("{fault}"),
        }
        Ok(())
    }

    pub fn ready(&self) {
        notify(&[NotifyState::Ready]);
    }

    pub fn reloading(&self) {
        let time = NotifyState::monotonic_usec_now().ok();
        notify(&[NotifyState::Reloading].into_iter().chain(time).collect::<Vec<_>>());
    }

    /// For `systemctl status`.
    pub fn show(&self, status: &str) {
        notify(&[NotifyState::Status(&crate::sys::text::printable(status))]);
    }

    /// After a fault, tidying up may wait for the very thread that has hung.
    pub fn stopping(&self, fault: Option<&anyhow::Error>) {
        notify(&[NotifyState::Stopping]);
        if let Some(fault) = fault.map(|fault| format!("{fault:#}")) {
            thread::spawn(move || {
                thread::sleep(LAST_MOMENT);
                log::error!("{fault}");
                signal_hook::low_level::exit(1);
            });
        }
    }
}

fn notify(states: &[NotifyState]) {
    if let Err(error) = sd_notify::notify(states) {
        log::debug!("cannot reach the service manager: {error}");
    }
}
