//! A model that is fetched in the background, and loaded when it is first needed.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};
use parking_lot::Mutex;

use super::catalogue::{Model, ModelName};
use super::store::Store;
use crate::api::config::Config;
use crate::nn::Yield;

const RETRY_AFTER: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(2);

/// What a job does about a model that has yet to be downloaded.
#[derive(Clone, Copy, PartialEq)]
pub enum Patience {
    /// A command line waits for it.
    Wait,
    /// The daemon has other work, so the job fails with `Downloading`.
    GoOn,
}

#[derive(Debug)]
pub struct Downloading(ModelName);

pub struct OnDemand<T>(Arc<Slot<T>>);

type Load<T> = Box<dyn Fn(&Config) -> Result<T> + Send + Sync>;

struct Slot<T> {
    model: Model,
    config: Config,
    load: Load<T>,
    loaded: OnceLock<T>,
    /// The download or the loading that was last started.
    work: Mutex<Option<JoinHandle<()>>>,
    failed_at: Mutex<Option<Instant>>,
}

impl<T: Send + Sync + 'static> OnDemand<T> {
    pub fn new(
        name: ModelName,
        config: &Config,
        load: impl Fn(&Config) -> Result<T> + Send + Sync + 'static,
    ) -> Self {
        Self::of_model(Model::of(name), config, load)
    }

    pub fn of_model(
        model: Model,
        config: &Config,
        load: impl Fn(&Config) -> Result<T> + Send + Sync + 'static,
    ) -> Self {
        let (loaded, work, failed_at) = Default::default();
        Self(Arc::new(Slot {
            model,
            config: config.clone(),
            load: Box::new(load),
            loaded,
            work,
            failed_at,
        }))
    }

    /// `None` if it cannot be had, and the log says why. It is loaded on a thread of its own, so that the job
    /// yields meanwhile.
    pub fn get(&self, patience: Patience, yield_now: Yield) -> Result<Option<&T>> {
        let slot = &*self.0;
        while slot.loaded.get().is_none() {
            let (failed_at, is_present) = (*slot.failed_at.lock(), self.is_present());
            if failed_at.is_some_and(|at| at.elapsed() < RETRY_AFTER) {
                return Ok(None);
            }
            self.start(true);
            match patience == Patience::GoOn && !is_present && slot.config.models.download {
                // With no network, the next try is no likelier to work than the last.
                true if failed_at.is_some() => return Ok(None),
                true => bail!(Downloading(slot.model.name)),
                false => yield_now()?,
            }
            // Loading may compute, and this may be the pool's only thread.
            if rayon::yield_now() != Some(rayon::Yield::Executed) {
                thread::sleep(POLL);
            }
        }
        Ok(slot.loaded.get())
    }

    /// Whether it can be used without a download.
    pub fn is_present(&self) -> bool {
        Store::new(&self.0.config.models).is_ok_and(|store| store.has(&self.0.model))
    }

    pub fn fetch_in_background(&self) {
        if self.0.config.models.download && !self.is_present() {
            self.start(false);
        }
    }

    /// Does nothing while an earlier start is still at work.
    fn start(&self, is_needed: bool) {
        let mut work = self.0.work.lock();
        if work.as_ref().is_some_and(|work| !work.is_finished()) || self.0.loaded.get().is_some() {
            return;
        }
        let slot = Arc::clone(&self.0);
        let spawned = thread::Builder::new().name("loading".into()).spawn(move || {
            let fetch = || Store::new(&slot.config.models)?.fetch_missing(&slot.model);
            let load = || (slot.load)(&slot.config).map(|model| drop(slot.loaded.set(model)));
            let work =
                AssertUnwindSafe(|| fetch().and_then(|()| if is_needed { load() } else { Ok(()) }));
            let result = catch_unwind(work).unwrap_or_else(|_| Err(anyhow!("loading it crashed")));
            *slot.failed_at.lock() = result.as_ref().err().map(|error| {
                log::warn!("cannot use {}: {error:#}", slot.model.name);
                Instant::now()
            });
        });
        *work = spawned.inspect_err(|_| *self.0.failed_at.lock() = Some(Instant::now())).ok();
    }
}

impl<T> Clone for OnDemand<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl fmt::Display for Downloading {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} is being downloaded", self.0)
    }
}
