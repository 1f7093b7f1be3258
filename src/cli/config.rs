use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;

use super::settings::{Settings, usage};
use crate::capture::Address;

pub fn run(settings: &Settings) -> Result<ExitCode> {
    let config = settings.load()?;
    Address::parse(&config.source).map_err(usage)?;
    write!(std::io::stdout(), "{}", toml::to_string(&config.without_secrets())?)?;
    Ok(ExitCode::SUCCESS)
}
