//! Pretrained models on disk, fetched from the Hugging Face hub when they are missing.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use tokenizers::Tokenizer;
use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

use crate::api::choice::choice;
use crate::api::config::{BackboneKind, Config, ListeningMode, ModelsConfig, VlmSize, WhisperSize};
use crate::sys::files::{self, AtomicFile};
use crate::sys::progress::Progress;

const PARAMETERS: &str = "model.safetensors";
const TOKENIZER: &str = "tokenizer.json";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(6 * 3600);

choice! {
    ModelName {
        SmolVlmSmall = "smolvlm2-256m",
        SmolVlmLarge = "smolvlm2-500m",
        ResNet50 = "resnet50",
        ResNet18 = "resnet18",
        Vgg16 = "vgg16",
        WhisperTiny = "whisper-tiny",
        WhisperBase = "whisper-base",
        WhisperBaseMultilingual = "whisper-base-multilingual",
    }
}

pub struct Model {
    pub name: ModelName,
    repository: &'static str,
    parameters: ModelFile,
    tokenizer: Option<ModelFile>,
}

/// One file of a model.
#[derive(Clone, Copy)]
struct ModelFile {
    file: &'static str,
    /// Where this is `None`, the hub's own checksum is used, and kept beside the file.
    sha256: Option<&'static str>,
}

/// A file that has just been read through.
pub struct VerifiedFile {
    pub path: PathBuf,
    pub sha256: String,
}

pub struct Store {
    dir: PathBuf,
    may_download: bool,
}

impl ModelName {
    pub fn for_listening(config: &Config) -> Option<Self> {
        (config.listening.mode != ListeningMode::Off).then(|| config.listening.model.into())
    }

    /// `None` for one that the hub does not have.
    pub fn of_backbone(kind: BackboneKind) -> Option<Self> {
        match kind {
            BackboneKind::ResNet50 => Some(Self::ResNet50),
            BackboneKind::ResNet18 => Some(Self::ResNet18),
            BackboneKind::Vgg16 => Some(Self::Vgg16),
            BackboneKind::GoogLeNet => None,
        }
    }
}

impl From<VlmSize> for ModelName {
    fn from(size: VlmSize) -> Self {
        if size == VlmSize::Small { Self::SmolVlmSmall } else { Self::SmolVlmLarge }
    }
}

impl From<WhisperSize> for ModelName {
    fn from(size: WhisperSize) -> Self {
        match size {
            WhisperSize::Tiny => Self::WhisperTiny,
            WhisperSize::Base => Self::WhisperBase,
            WhisperSize::BaseMultilingual => Self::WhisperBaseMultilingual,
        }
    }
}

impl Model {
    pub fn of(name: ModelName) -> Self {
        let (repository, sha256) = match name {
            ModelName::SmolVlmSmall => (
                "HuggingFaceTB/SmolVLM2-256M-Video-Instruct",
                Some("dcc8f4c00d30d70bb3028a1bfc373e1b1972e25919f8788183cae4ae72431ce2"),
            ),
            ModelName::SmolVlmLarge => (
                "HuggingFaceTB/SmolVLM2-500M-Video-Instruct",
                Some("b9bfd456c9472c0acd5719d6e514c4b859891af205ee1a736552fd3497b8b0c3"),
            ),
            ModelName::ResNet50 => (
                "timm/resnet50.a1_in1k",
                Some("773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb"),
            ),
            ModelName::ResNet18 => (
                "timm/resnet18.a1_in1k",
                Some("80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612"),
            ),
            ModelName::Vgg16 => ("timm/vgg16.tv_in1k", None),
            ModelName::WhisperTiny => (
                "openai/whisper-tiny.en",
                Some("db59695928ded6043adaef491a53ef4e12da9611184d77c53baa691a60b958ad"),
            ),
            ModelName::WhisperBase => (
                "openai/whisper-base.en",
                Some("d4dd5542fd6a1d35639e21384238f3bfe6c557c849d392b5905d33ee29e71db5"),
            ),
            ModelName::WhisperBaseMultilingual => (
                "openai/whisper-base",
                Some("07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b"),
            ),
        };
        let tokenizer = match name {
            ModelName::WhisperBaseMultilingual => {
                Some("27fc476bfe7f17299480be2273fc0608e4d5a99aba2ab5dec5374b4482d1a566")
            }
            ModelName::SmolVlmSmall | ModelName::SmolVlmLarge => {
                Some("5ece781dc8d2b2f3e2f289ca0ae50b17cfc27dd27bfe7971bb8241e0b964331a")
            }
            ModelName::WhisperTiny | ModelName::WhisperBase => {
                Some("5eb60cec1e77aeeb6869a2bb5a8e01a84c3fe5d072d75369343021fe6f5310d0")
            }
            ModelName::ResNet50 | ModelName::ResNet18 | ModelName::Vgg16 => None,
        };
        let tokenizer = tokenizer.map(|sha256| ModelFile { file: TOKENIZER, sha256: Some(sha256) });
        Self { name, repository, parameters: ModelFile { file: PARAMETERS, sha256 }, tokenizer }
    }

    pub fn pinned_checksum(&self) -> Result<&'static str> {
        self.parameters.sha256.with_context(|| format!("{} has no fixed checksum", self.name))
    }

    /// Does `work` for each file, and returns its result for the parameters.
    fn each(&self, work: impl Fn(ModelFile) -> Result<VerifiedFile>) -> Result<VerifiedFile> {
        self.tokenizer.map(&work).transpose()?;
        work(self.parameters)
    }
}

impl Store {
    pub fn new(config: &ModelsConfig) -> Result<Self> {
        Ok(Self { dir: config.dir()?, may_download: config.download })
    }

    /// The file of its parameters.
    pub fn path(&self, model: &Model) -> PathBuf {
        self.path_of(model, model.parameters)
    }

    /// Its parameters, which are fetched if they are missing.
    pub fn get(&self, model: &Model) -> Result<VerifiedFile> {
        self.get_part(model, model.parameters)
    }

    pub fn tokenizer(&self, model: &Model) -> Result<PathBuf> {
        let part = model.tokenizer.with_context(|| format!("{} has no tokenizer", model.name))?;
        Ok(self.get_part(model, part)?.path)
    }

    pub fn folder(&self, model: &Model) -> PathBuf {
        self.dir.join(model.repository)
    }

    pub fn verify(&self, model: &Model) -> Result<VerifiedFile> {
        model.each(|part| self.verify_part(model, part))
    }

    /// Fetches each file unless a whole copy is there: `from` another store's folder, or from the hub.
    pub fn pull(&self, model: &Model, from: Option<&Path>) -> Result<VerifiedFile> {
        model.each(|part| self.pull_part(model, part, from))
    }

    fn path_of(&self, model: &Model, part: ModelFile) -> PathBuf {
        self.folder(model).join(part.file)
    }

    fn get_part(&self, model: &Model, part: ModelFile) -> Result<VerifiedFile> {
        if self.may_download && !self.path_of(model, part).exists() {
            return self.pull_part(model, part, None);
        }
        self.verify_part(model, part)
    }

    fn verify_part(&self, model: &Model, part: ModelFile) -> Result<VerifiedFile> {
        let path = self.path_of(model, part);
        let remedy = format!("run `docent models pull {}`", model.name);
        ensure!(path.exists(), "{} is missing; {remedy}", path.display());
        let sha256 = files::sha256_of_file(&path)?;
        let kept = fs::read_to_string(path.with_extension("sha256")).ok();
        match part.sha256.or(kept.as_deref().map(str::trim)) {
            Some(expected) if expected != sha256 => {
                bail!("{} is damaged (its checksum is wrong); {remedy}", path.display())
            }
            Some(_) => {}
            None => log::warn!("{} came with no checksum to check it against", path.display()),
        }
        Ok(VerifiedFile { path, sha256 })
    }

    fn pull_part(
        &self,
        model: &Model,
        part: ModelFile,
        from: Option<&Path>,
    ) -> Result<VerifiedFile> {
        let path = self.path_of(model, part);
        if let Ok(verified) = self.verify_part(model, part) {
            return Ok(verified);
        }
        let mut new = AtomicFile::create(&path)?;
        // Another docent may have fetched it while this one waited.
        if let Ok(verified) = self.verify_part(model, part) {
            return Ok(verified);
        }
        let sha256 = match from {
            Some(folder) => copy(&folder.join(model.repository).join(part.file), part, &mut new),
            None => download(model, part, &mut new).with_context(|| {
                let (name, file, path) = (model.repository, part.file, path.display());
                format!("cannot download {name} (without a network, copy its {file} to {path})")
            }),
        }?;
        new.commit()?;
        files::write_atomically(&path.with_extension("sha256"), sha256.as_bytes())?;
        Ok(VerifiedFile { path, sha256 })
    }
}

pub fn read_tokenizer(path: &Path) -> Result<Tokenizer> {
    Tokenizer::from_file(path).map_err(|error| anyhow!("cannot read {}: {error}", path.display()))
}

fn copy(source: &Path, part: ModelFile, target: &mut AtomicFile) -> Result<String> {
    File::open(source)
        .and_then(|mut from| std::io::copy(&mut from, &mut target.file))
        .with_context(|| format!("cannot copy {}", source.display()))?;
    let (sha256, kept) = (
        files::sha256_of_file(&target.partial)?,
        fs::read_to_string(source.with_extension("sha256")),
    );
    ensure!(
        part.sha256
            .or(kept.as_deref().map(str::trim).ok())
            .is_none_or(|expected| expected == sha256),
        "{} is damaged or cut short; run `docent models pull` where it came from, and copy it again",
        source.display()
    );
    Ok(sha256)
}

/// Writes the file to `target`, and returns its checksum once that is known to be right.
fn download(model: &Model, part: ModelFile, target: &mut AtomicFile) -> Result<String> {
    let hub = std::env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
    let url =
        format!("{}/{}/resolve/main/{}", hub.trim_end_matches('/'), model.repository, part.file);
    let agent: Agent = Agent::config_builder()
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .timeout_global(Some(DOWNLOAD_TIMEOUT))
        .build()
        .into();
    let expected = match part.sha256 {
        Some(pinned) => pinned.to_owned(),
        None => published_checksum(&agent, &url)?,
    };
    log::info!("downloading {} of {}", part.file, model.repository);
    let body = agent.get(&url).call()?.into_body();
    let mut progress = Progress::bytes(model.repository, body.content_length().unwrap_or_default());
    let mut body = body.into_reader();
    let mut buffer = vec![0; 1 << 16];
    while let count @ 1.. = body.read(&mut buffer).context("the transfer broke off")? {
        target.file.write_all(&buffer[..count])?;
        progress.advance(count as u64);
        crate::sys::heartbeat::beat_if_watched();
    }
    let sha256 = files::sha256_of_file(&target.partial)?;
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
