use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;

use super::settings::{Settings, usage};
use crate::capture::Address;

pub fn run(settings: &Settings) -> Result<ExitCode> {
    let mut config = settings.load()?;
    let address = Address::parse(&config.source).map_err(usage)?;
    if matches!(address, Address::Stream(_) | Address::Pipeline(_)) {
        config.source = address.to_string();
    }
    write!(std::io::stdout(), "{}", toml::to_string(&config.without_secrets())?)?;
    Ok(ExitCode::SUCCESS)
}
