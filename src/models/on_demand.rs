//! A model that is fetched and loaded when it is first needed.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use parking_lot::Mutex;

use super::catalogue::{Model, ModelName};
use super::store::Store;
use crate::api::config::Config;
use crate::nn::Yield;

/// With no network, each try would delay its question by the download's own retries.
const RETRY_AFTER: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(20);

pub struct OnDemand<T> {
    name: ModelName,
    config: Config,
    load: fn(&Config) -> Result<T>,
    loaded: OnceLock<T>,
    failed_at: Mutex<Option<Instant>>,
}

impl<T> OnDemand<T> {
    pub fn new(name: ModelName, config: &Config, load: fn(&Config) -> Result<T>) -> Self {
        Self {
            name,
            config: config.clone(),
            load,
            loaded: OnceLock::new(),
            failed_at: Mutex::new(None),
        }
    }

    /// `None` if it cannot be had, and the log says why. An error means that the job is cancelled.
    pub fn get(&self, yield_now: Yield) -> Result<Option<&T>> {
        let has_just_failed = self.failed_at.lock().is_some_and(|at| at.elapsed() < RETRY_AFTER);
        if self.loaded.get().is_some() || has_just_failed {
            return Ok(self.loaded.get());
        }
        match self.fetch(yield_now)?.and_then(|()| (self.load)(&self.config)) {
            Ok(model) => Ok(Some(self.loaded.get_or_init(|| model))),
            Err(error) => {
                log::warn!("cannot use {}: {error:#}", self.name);
                *self.failed_at.lock() = Some(Instant::now());
                Ok(None)
            }
        }
    }

    pub fn is_present(&self) -> bool {
        Store::new(&self.config.models).is_ok_and(|store| store.has(&Model::of(self.name)))
    }

    pub fn fetch_in_background(&self) {
        let (models, model) = (self.config.models.clone(), Model::of(self.name));
        if models.download && !self.is_present() {
            std::thread::spawn(move || {
                if let Err(error) =
                    Store::new(&models).and_then(|store| store.fetch_missing(&model))
                {
                    log::warn!("cannot fetch {}: {error:#}", model.name);
                }
            });
        }
    }

    /// The download has its own thread, so that the job can yield, and it outlasts a cancelled job.
    fn fetch(&self, yield_now: Yield) -> Result<Result<()>> {
        let (models, model) = (self.config.models.clone(), Model::of(self.name));
        let download = std::thread::spawn(move || Store::new(&models)?.fetch_missing(&model));
        while !download.is_finished() {
            yield_now()?;
            std::thread::sleep(POLL);
        }
        download.join().ok().context("the download crashed")
    }
}
