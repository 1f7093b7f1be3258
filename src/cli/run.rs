use std::process::ExitCode;

use anyhow::Result;

use super::settings::{Settings, usage};
use crate::capture::Address;
use crate::config::{Config, EngineKind};
use crate::daemon::{self, Setup};
use crate::detail::DetailMode;
use crate::link::terminal::Style;

#[derive(clap::Args)]
pub struct Args {
    /// auto, a camera's number or path, a file, an rtsp:// or http:// stream, or gst:PIPELINE
    #[arg(long)]
    source: Option<String>,
    /// vlm or scvc
    #[arg(long)]
    engine: Option<EngineKind>,
    /// low, medium, high or auto
    #[arg(long)]
    detail: Option<DetailMode>,
    /// Print each event as a JSON object
    #[arg(long)]
    json: bool,
    /// Only "off": there is no HTTP server
    #[arg(long, value_name = "off", value_parser = ["off"], hide_possible_values = true)]
    listen: Option<String>,
}

impl Args {
    pub fn run(self, settings: &Settings) -> Result<ExitCode> {
        let style = if self.json { Style::Json } else { Style::Sentences };
        daemon::run(self.over(settings.load()?)?, &|| self.over(settings.read()?), style)
    }

    fn over(&self, mut config: Config) -> Result<Setup> {
        config.engine = self.engine.unwrap_or(config.engine);
        config.detail = self.detail.unwrap_or(config.detail);
        config.source = self.source.clone().unwrap_or(config.source);
        Ok(Setup { address: Address::parse(&config.source).map_err(usage)?, config })
    }
}
