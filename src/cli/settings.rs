//! The flags that every subcommand takes.

use std::fmt;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use clap::{ArgMatches, Args, Command};

use crate::api::config::{Config, HttpConfig};
use crate::sys::memory;
use docent_kernel::threads;

#[derive(Args)]
#[command(next_help_heading = "Settings")]
pub struct Settings {
    /// The config file [default: ~/.config/docent/docent.toml, or else /etc/docent/docent.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Change one setting, such as window.fps=10
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

/// A fault in how docent was called or configured, which exits with 2.
#[derive(Debug)]
pub struct UsageError(String);

impl Settings {
    /// Not as global arguments, of which clap keeps only those after the last subcommand.
    pub fn add_everywhere(command: Command) -> Command {
        Self::augment_args(command.mut_subcommands(Self::add_everywhere))
    }

    pub fn gather(matches: &ArgMatches) -> Self {
        let levels = std::iter::successors(Some(matches), |level| Some(level.subcommand()?.1));
        let set = levels.clone().flat_map(|level| level.get_many("set").into_iter().flatten());
        let config = levels.filter_map(|level| level.get_one("config")).last();
        Self { config: config.cloned(), set: set.cloned().collect() }
    }

    pub fn file(&self) -> Option<PathBuf> {
        self.config.clone().or_else(Config::usual_file)
    }

    pub fn read(&self) -> Result<Config> {
        Config::load(self.file().as_deref(), &self.set).map_err(usage)
    }

    /// For reaching a daemon, which may be running on the config as it was before a fault was typed.
    pub fn http(&self) -> Result<HttpConfig> {
        self.read().map(|config| config.http).or_else(|error| {
            let http = Config::load_http(self.file().as_deref(), &self.set).map_err(usage)?;
            log::warn!("{error:#}");
            Ok(http)
        })
    }

    /// Call it once: it also starts the threads that compute.
    pub fn load(&self) -> Result<Config> {
        let config = self.read()?;
        if !memory::has_room_for((config.threads * threads::STACK_BYTES) as u64) {
            let count = config.threads;
            return Err(usage(anyhow!(
                "there is not enough memory for threads = {count}; lower it"
            )));
        }
        threads::start(config.threads).context("cannot start the threads that compute")?;
        Ok(config)
    }
}

pub fn usage(error: anyhow::Error) -> anyhow::Error {
    UsageError(format!("{error:#}")).into()
}

impl fmt::Display for UsageError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for UsageError {}
