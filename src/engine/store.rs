//! Pretrained models on disk, fetched from the Hugging Face hub when they are missing.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

use crate::config::{BackboneKind, ModelsConfig};
use crate::files;
use crate::progress::Progress;

const FILE: &str = "model.safetensors";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(2 * 3600);

pub struct Model {
    pub name: BackboneKind,
    pub repository: &'static str,
    /// Where this is `None`, the hub's own checksum is used, and kept beside the file.
    sha256: Option<&'static str>,
}

/// A file that has just been read through.
pub struct Checked {
    pub path: PathBuf,
    pub sha256: String,
}

pub struct Store {
    dir: PathBuf,
    may_download: bool,
}

impl Model {
    pub fn of(name: BackboneKind) -> Self {
        let (repository, sha256) = match name {
            BackboneKind::ResNet50 => (
                "timm/resnet50.a1_in1k",
                Some("773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb"),
            ),
            BackboneKind::ResNet18 => (
                "timm/resnet18.a1_in1k",
                Some("80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612"),
            ),
            BackboneKind::Vgg16 => ("timm/vgg16.tv_in1k", None),
        };
        Self { name, repository, sha256 }
    }
}

impl Store {
    pub fn new(config: &ModelsConfig) -> Result<Self> {
        Ok(Self { dir: config.dir()?, may_download: config.download })
    }

    pub fn path(&self, model: &Model) -> PathBuf {
        self.dir.join(model.repository).join(FILE)
    }

    /// The model, fetched only if it is missing.
    pub fn get(&self, model: &Model) -> Result<Checked> {
        if self.may_download && !self.path(model).exists() {
            return self.pull(model);
        }
        self.verify(model)
    }

    pub fn verify(&self, model: &Model) -> Result<Checked> {
        let path = self.path(model);
        let remedy = format!("run `docent models pull {}`", model.name);
        ensure!(path.exists(), "{} is missing; {remedy}", path.display());
        let sha256 = files::sha256_of_file(&path)?;
        let kept = fs::read_to_string(path.with_extension("sha256")).ok();
        match model.sha256.or(kept.as_deref().map(str::trim)) {
            Some(expected) if expected != sha256 => {
                bail!("{} is damaged (its checksum is wrong); {remedy}", path.display())
            }
            Some(_) => {}
            None => log::warn!("{} came with no checksum to check it against", path.display()),
        }
        Ok(Checked { path, sha256 })
    }

    /// Fetches the model unless a whole copy is there.
    pub fn pull(&self, model: &Model) -> Result<Checked> {
        let path = self.path(model);
        let folder = self.dir.join(model.repository);
        // The lock on the folder makes a second docent wait for the first one's download.
        let lock = fs::create_dir_all(&folder).and_then(|()| File::open(&folder));
        let lock = lock.with_context(|| format!("cannot create {}", folder.display()))?;
        lock.lock()?;
        if let Ok(checked) = self.verify(model) {
            return Ok(checked);
        }
        let partial = path.with_extension("partial");
        let fetched = download(model, &partial).and_then(|sha256| {
            files::write_whole(&path.with_extension("sha256"), sha256.as_bytes())?;
            fs::rename(&partial, &path)?;
            Ok(Checked { path: path.clone(), sha256 })
        });
        if fetched.is_err() {
            // Nothing ever reads a partial file, so one that stays only wastes space.
            fs::remove_file(&partial).ok();
        }
        fetched.with_context(|| {
            format!(
                "cannot download {} (without a network, copy its {FILE} to {})",
                model.repository,
                path.display()
            )
        })
    }
}

/// Writes the model to `target`, and returns its checksum once that is known to be right.
fn download(model: &Model, target: &Path) -> Result<String> {
    let hub = std::env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
    let url = format!("{}/{}/resolve/main/{FILE}", hub.trim_end_matches('/'), model.repository);
    let agent: Agent = Agent::config_builder()
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .timeout_global(Some(DOWNLOAD_TIMEOUT))
        .build()
        .into();
    let expected = match model.sha256 {
        Some(pinned) => pinned.to_owned(),
        None => published_checksum(&agent, &url)?,
    };
    log::info!("downloading {}", model.repository);
    let body = agent.get(&url).call()?.into_body();
    let mut progress = Progress::bytes(model.repository, body.content_length().unwrap_or_default());
    let (mut body, mut file) = (body.into_reader(), File::create(target)?);
    let mut buffer = vec![0; 1 << 16];
    while let count @ 1.. = body.read(&mut buffer).context("the transfer broke off")? {
        file.write_all(&buffer[..count])?;
        progress.advance(count as u64);
    }
    file.sync_all()?;
    let sha256 = files::sha256_of_file(target)?;
    ensure!(sha256 == expected, "what arrived has the checksum {sha256}, not {expected}");
    Ok(sha256)
}

/// The hub gives a large file's SHA-256 in a header of the redirect to it.
fn published_checksum(agent: &Agent, url: &str) -> Result<String> {
    let response = agent.head(url).config().max_redirects(0).build().call()?;
    let tags = ["x-linked-etag", "etag"].into_iter();
    let tags = tags.filter_map(|name| response.headers().get(name)?.to_str().ok());
    let checksum = tags.map(|tag| tag.trim_matches('"')).find(|tag| tag.len() == 64);
    Ok(checksum.context("the hub gave no checksum for it")?.to_lowercase())
}
