//! Downloads from Hugging Face or ModelScope, or from the mirror in `HF_ENDPOINT` or `MODELSCOPE_ENDPOINT`.
//!
//! The `hf-hub` crate starts a broken download again from its first byte, and a model is up to 2 GB.

use std::fmt;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use chrono::{DateTime, Utc};
use ureq::config::RedirectAuthHeaders;
use ureq::http::HeaderMap;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Proxy, ProxyProtocol};

use super::catalogue::{Hub, Model, ModelFile};
use crate::sys::backoff::Backoff;
use crate::sys::progress::Progress;
use crate::sys::{files, heartbeat, secret};

/// The longest wait for a connection, a response, or the next bytes of one.
const STALL: Duration = Duration::from_secs(20);
/// In a row, with no new byte.
const MOST_FAILURES: usize = 4;
/// The hub asks a client that is over its limit to wait for up to five minutes. Longer than this is a refusal.
const LONGEST_WAIT: Duration = Duration::from_secs(600);
/// A service that restarts must not fetch gigabytes of the wrong file each time.
const REST_AFTER_WRONG_FILE: Duration = Duration::from_secs(3600);
/// In the order in which ureq tries them.
const PROXY_VARIABLES: [&str; 6] =
    ["ALL_PROXY", "all_proxy", "HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"];

#[derive(Clone, Copy)]
pub struct Download<'a> {
    pub model: &'a Model,
    pub file: ModelFile,
    pub path: &'a Path,
    /// Whether the user asked for it, with `docent models pull`.
    pub is_explicit: bool,
}

/// An answer of the hub's that has no part of the file.
#[derive(Debug)]
struct Refusal {
    status: u16,
    /// How long it has asked docent to wait.
    wait: Option<Duration>,
}

/// Where the hub's own clients keep a folder for each revision of `model`.
pub fn client_cache(model: &Model) -> Option<PathBuf> {
    let folder = |name| variable(name).map(PathBuf::from);
    let cache = folder("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let home = folder("HF_HOME").or_else(|| Some(cache?.join("huggingface")));
    let hub = folder("HF_HUB_CACHE").or_else(|| Some(home?.join("hub")))?;
    Some(hub.join(format!("models--{}/snapshots", model.repository.replace('/', "--"))))
}

impl Download<'_> {
    /// What has arrived is kept beside `path` until it is whole, so that a later run resumes it.
    pub fn run(self) -> Result<()> {
        let is_true = |value: String| ["1", "true", "yes", "on"].contains(&&*value.to_lowercase());
        ensure!(!variable("HF_HUB_OFFLINE").is_some_and(is_true), "HF_HUB_OFFLINE is set");
        let Self { file, path, .. } = self;
        let cannot_write = || format!("cannot write {}", path.display());
        let _lock = files::lock_folder_of(path).with_context(cannot_write)?;
        // Another docent may have fetched it while this one waited.
        if files::sha256_of_file(path).is_ok_and(|sha256| file.accepts(&sha256)) {
            return Ok(());
        }
        let [partial, rejected] =
            ["download", "rejected"].map(|end| path.with_added_extension(end));
        let since_rejected =
            fs::metadata(&rejected).ok().and_then(|m| m.modified().ok()?.elapsed().ok());
        ensure!(
            self.is_explicit || since_rejected.is_none_or(|age| age > REST_AFTER_WRONG_FILE),
            "a file with the wrong checksum arrived less than an hour ago; `docent models pull` tries again now"
        );

        let mut target =
            File::options().create(true).append(true).open(&partial).with_context(cannot_write)?;
        if let Err(error) = self.transfer_with_retries(&mut target) {
            if target.metadata()?.len() == 0 {
                fs::remove_file(&partial)?;
            }
            return Err(error);
        }
        let sha256 = files::sha256_of_file(&partial)?;
        if !file.accepts(&sha256) {
            fs::remove_file(&partial)?;
            fs::write(&rejected, &sha256)?;
            bail!("what arrived has the checksum {sha256}, not {}", file.sha256);
        }
        fs::remove_file(&rejected).ok();
        target.sync_all().and_then(|()| fs::rename(&partial, path)).with_context(cannot_write)
    }

    fn transfer_with_retries(self, target: &mut File) -> Result<()> {
        let (mirror, usual, models, branch) = match self.model.hub {
            Hub::HuggingFace => ("HF_ENDPOINT", "https://huggingface.co", "", "main"),
            Hub::ModelScope => {
                ("MODELSCOPE_ENDPOINT", "https://www.modelscope.cn", "/models", "master")
            }
        };
        let hub = variable(mirror).unwrap_or(usual.into());
        let (agent, proxy) = agent(&hub, mirror)?;
        log::info!("downloading {} of {}", self.file.name, self.model.repository);
        let (mut revision, mut backoff) = (self.model.revision, Backoff::default());
        let (mut failures, mut most_bytes) = (0, target.metadata()?.len());
        loop {
            let (hub, started) = (hub.trim_end_matches('/'), Instant::now());
            let (repository, ModelFile { folder, name, .. }) = (self.model.repository, self.file);
            let url = format!("{hub}{models}/{repository}/resolve/{revision}/{folder}{name}");
            let Err(error) = self.transfer(&agent, &url, target) else { return Ok(()) };
            let (status, wait) = match error.downcast_ref() {
                Some(&Refusal { status, wait }) => (status, wait),
                None => (0, None),
            };
            let is_refused = (400..500).contains(&status) && ![408, 429].contains(&status);
            if is_refused && revision != branch {
                // Some mirrors serve only the main branch. The checksum tells whether that is the same file.
                revision = branch;
                continue;
            }
            let bytes = target.metadata()?.len();
            failures = if bytes > most_bytes { 0 } else { failures + 1 };
            most_bytes = most_bytes.max(bytes);
            if is_refused || failures == MOST_FAILURES || wait > Some(LONGEST_WAIT) {
                return Err(match proxy {
                    Some(proxy) => error.context(format!("through the proxy in {proxy}")),
                    None => error,
                });
            }
            log::info!("{}; trying again", secret::hidden(&format!("{error:#}")));
            let until =
                Instant::now() + backoff.after(started.elapsed()).max(wait.unwrap_or_default());
            while let Some(left) = until.checked_duration_since(Instant::now()) {
                std::thread::sleep(left.min(heartbeat::PERIOD));
                heartbeat::beat_if_watched();
            }
        }
    }

    /// Appends the bytes that `target` lacks.
    fn transfer(self, agent: &Agent, url: &str, target: &mut File) -> Result<()> {
        let mut held = target.metadata()?.len();
        let mut request = agent.get(url);
        if held > 0 {
            request = request.header("Range", format!("bytes={held}-"));
        }
        if let Some(token) = variable("HF_TOKEN").filter(|_| self.model.hub == Hub::HuggingFace) {
            request = request.header("Authorization", format!("Bearer {}", token.trim()));
        }
        let response = request.call()?;
        match response.status().as_u16() {
            // It has no byte beyond those that are held.
            416 => return Ok(()),
            206 => {}
            200 => {
                held = 0;
                target.set_len(0)?;
            }
            status => bail!(Refusal { status, wait: asked_wait(response.headers()) }),
        }
        let body = response.into_body();
        let total = held + body.content_length().unwrap_or_default();
        let mut progress = Progress::bytes(self.model.repository, held, total);
        let (mut body, mut piece) = (body.into_reader(), vec![0; 1 << 16]);
        loop {
            let count = body.read(&mut piece).context("the transfer broke off")?;
            if count == 0 {
                return Ok(());
            }
            target.write_all(&piece[..count]).context("cannot write what arrived")?;
            progress.advance(count as u64);
            heartbeat::beat_if_watched();
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "http status: {}", self.status)?;
        match (self.status, self.wait, variable("HF_TOKEN")) {
            (401, _, Some(_)) => write!(f, "; the hub does not accept HF_TOKEN"),
            (429, Some(wait), _) => {
                write!(f, "; the hub's rate limit ends in {} s", wait.as_secs())
            }
            (429, _, None) => write!(f, "; the hub's rate limit is higher with HF_TOKEN"),
            _ => Ok(()),
        }
    }
}

/// From `Retry-After`, in seconds or as a date, or from the `t` of `RateLimit: "resolvers";r=0;t=55`.
fn asked_wait(headers: &HeaderMap) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok();
    let seconds = |text: &str| text.trim().parse().ok().map(Duration::from_secs);
    let until =
        |date| (DateTime::parse_from_rfc2822(date).ok()?.to_utc() - Utc::now()).to_std().ok();
    let reset = || {
        header("ratelimit")?.split(';').find_map(|item| seconds(item.trim().strip_prefix("t=")?))
    };
    header("retry-after").and_then(|after| seconds(after).or_else(|| until(after))).or_else(reset)
}

/// The agent for `hub`, and the variable that names its proxy, if it goes through one.
fn agent(hub: &str, mirror: &str) -> Result<(Agent, Option<&'static str>)> {
    let uri = hub.parse().map_err(|_| anyhow!("{mirror} is not an address"))?;
    let named = PROXY_VARIABLES.into_iter().find(|name| variable(name).is_some());
    let proxy = Proxy::try_from_env();
    let named = named.filter(|_| !proxy.as_ref().is_some_and(|proxy| proxy.is_no_proxy(&uri)));
    let is_usable =
        |proxy: &Proxy| matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https);
    if let Some(name) = named.filter(|_| !proxy.as_ref().is_some_and(is_usable)) {
        bail!("{name} does not name an http:// or https:// proxy, and no other kind can be used");
    }
    let config = Agent::config_builder()
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
        .http_status_as_error(false)
        // The files themselves come from other hosts, which must not be shown the token.
        .redirect_auth_headers(RedirectAuthHeaders::SameHost)
        .timeout_connect(Some(STALL))
        .timeout_per_read(Some(STALL));
    Ok((config.build().into(), named))
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
