//! docent's own folders, by the XDG convention.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::given;

/// The folder for all that can be fetched or computed again.
pub fn cache_dir() -> Result<PathBuf> {
    xdg_dir("XDG_CACHE_HOME", ".cache").context("neither XDG_CACHE_HOME nor HOME is set")
}

/// The folder for what docent learns as it runs and must keep.
///
/// systemd's `StateDirectory` is used only if the user's own folder lies outside it. The packaged
/// service has its home there, so it shares one folder with commands that are run as its user.
pub fn state_dir() -> Result<PathBuf> {
    let own = xdg_dir("XDG_STATE_HOME", ".local/state");
    let of_unit = std::env::var_os("STATE_DIRECTORY")
        .and_then(|folders| std::env::split_paths(&folders).find_map(given))
        .filter(|folder| !own.as_ref().is_some_and(|own| own.starts_with(folder)));
    of_unit.or(own).context("neither XDG_STATE_HOME nor HOME is set")
}

pub(super) fn xdg_dir(variable: &str, under_home: &str) -> Option<PathBuf> {
    let named = std::env::var_os(variable).and_then(given);
    let base = named.or_else(|| Some(std::env::home_dir()?.join(under_home)))?;
    Some(base.join("docent"))
}
