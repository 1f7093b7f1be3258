//! Settings. `config/docent.toml` is the one place that holds their defaults and descriptions.

mod links;
mod load;
mod server;

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use crate::api::choice;
use crate::api::detail::DetailMode;
pub use links::{Broker, HttpConfig, Listen, MqttConfig, RosConfig, is_ros_name};
pub use server::{ServerConfig, ServerUse};

const VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase", const_into_str)]
pub enum EngineKind {
    Vlm,
    Scvc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase", const_into_str)]
pub enum DeviceKind {
    Auto,
    Cpu,
    Cuda,
}

/// The CNN that turns a frame into features.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum BackboneKind {
    ResNet50,
    ResNet18,
    Vgg16,
    GoogLeNet,
}

/// Which of the papers' networks continue a prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Refiner {
    Both,
    Vicap,
    Scvc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
pub enum VlmSize {
    #[strum(to_string = "256m")]
    Small,
    #[strum(to_string = "500m")]
    Large,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Precision {
    Int8,
    F16,
    F32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum CameraFormatKind {
    Auto,
    Yuyv,
    Nv12,
    Mjpeg,
}

/// The half of each frame that is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Crop {
    None,
    Left,
    Right,
    Top,
    Bottom,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum ListeningMode {
    Wake,
    Push,
    Open,
    Off,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum WhisperSize {
    Base,
    Tiny,
    #[strum(to_string = "base-multilingual")]
    BaseMultilingual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum SpeechOutput {
    Auto,
    #[strum(to_string = "speech-dispatcher")]
    Dispatcher,
    Piper,
    #[strum(to_string = "espeak-ng")]
    Espeak,
    Off,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Config {
    version: u32,
    pub source: String,
    #[serde(with = "choice")]
    pub engine: EngineKind,
    #[serde(with = "choice")]
    pub detail: DetailMode,
    #[serde(with = "choice")]
    pub device: DeviceKind,
    pub threads: usize,
    pub languages: Vec<String>,
    packs: PathBuf,
    pub capture: CaptureConfig,
    pub window: WindowConfig,
    pub narration: NarrationConfig,
    pub memory: MemoryConfig,
    pub wording: WordingConfig,
    pub products: ProductsConfig,
    pub venue: VenueConfig,
    pub history: HistoryConfig,
    pub listening: ListeningConfig,
    pub speech: SpeechConfig,
    pub http: HttpConfig,
    pub ros: RosConfig,
    pub mqtt: MqttConfig,
    pub server: ServerConfig,
    pub service: ServiceConfig,
    pub models: ModelsConfig,
    pub vlm: VlmConfig,
    pub scvc: ScvcConfig,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CaptureConfig {
    pub width: u32,
    pub height: u32,
    #[serde(with = "choice")]
    pub format: CameraFormatKind,
    #[serde(with = "choice")]
    pub crop: Crop,
    pub rotation: u32,
    pub full_size: bool,
    pub stall_seconds: f64,
    pub first_frame_seconds: f64,
    pub frozen_seconds: f64,
    pub late_seconds: f64,
    pub require_ca: bool,
    ca_file: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ServiceConfig {
    pub hang_seconds: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct WindowConfig {
    pub frames: usize,
    pub fps: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NarrationConfig {
    pub interval_seconds: f64,
    pub budget_seconds: f64,
    pub glance: bool,
    pub signs: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct MemoryConfig {
    pub minutes: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProductsConfig {
    file: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelsConfig {
    dir: PathBuf,
    pub download: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScvcConfig {
    /// `None` is "auto".
    #[serde(with = "choice::or_auto")]
    pub backbone: Option<BackboneKind>,
    backbone_file: PathBuf,
    weights: PathBuf,
    pub frames: usize,
    pub beams: usize,
    #[serde(with = "choice")]
    pub refiner: Refiner,
    #[serde(with = "choice")]
    pub precision: Precision,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VlmConfig {
    #[serde(with = "choice")]
    pub model: VlmSize,
    weights: PathBuf,
    side: u32,
    pub frames: usize,
    #[serde(with = "choice")]
    pub precision: Precision,
    pub lettering: bool,
    /// Not a setting: a benchmark holds each sentence to this length.
    #[serde(skip)]
    pub tokens: Option<usize>,
    /// Nor this: a benchmark writes only so many beams.
    #[serde(skip)]
    pub beams: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WordingConfig {
    pub neutral_people: bool,
    pub never_say: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct VenueConfig {
    dir: PathBuf,
    pub editable: bool,
    pub settle_seconds: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HistoryConfig {
    dir: PathBuf,
    pub frames: bool,
    pub max_megabytes: u64,
    pub max_days: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListeningConfig {
    #[serde(with = "choice")]
    pub mode: ListeningMode,
    pub wake_word: String,
    pub microphone: String,
    button: PathBuf,
    pub button_code: u16,
    pub echo_seconds: f64,
    #[serde(with = "choice")]
    pub model: WhisperSize,
    #[serde(with = "choice")]
    pub precision: Precision,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SpeechConfig {
    #[serde(with = "choice")]
    pub output: SpeechOutput,
    pub voice: Vec<String>,
    pub command: Vec<String>,
    pub speaker: String,
    pub quiet_seconds: f64,
}

impl Config {
    pub fn packs(&self) -> Option<PathBuf> {
        given(&self.packs)
    }

    pub fn is_multilingual(&self) -> bool {
        self.languages != ["en"]
    }

    /// Only one of Whisper's models hears other languages than English.
    pub fn whisper(&self) -> WhisperSize {
        if self.is_multilingual() { WhisperSize::BaseMultilingual } else { self.listening.model }
    }

    /// The same settings with no other language, if English is then heard by another of Whisper's models.
    pub fn for_english_alone(&self) -> Option<Self> {
        let has_english = self.languages.iter().any(|code| code == "en");
        (has_english && self.whisper() != self.listening.model)
            .then(|| Self { languages: vec!["en".into()], ..self.clone() })
    }

    /// The most frames of a live window that the engine will encode.
    pub fn most_keyframes(&self) -> usize {
        match self.engine {
            EngineKind::Vlm => self.vlm.frames,
            EngineKind::Scvc => self.window.frames,
        }
    }

    /// Whether frames are kept for recall. Only an engine that answers questions can search them.
    pub fn remembers(&self) -> bool {
        self.memory.minutes > 0.0 && self.engine == EngineKind::Vlm
    }

    /// Whether `docent run` uses the glance, for narration or for the memory.
    pub fn glances(&self) -> bool {
        self.remembers() || (self.narration.glance && self.engine == EngineKind::Vlm)
    }

    pub fn without_secrets(mut self) -> Self {
        for secret in [&mut self.http.token, &mut self.mqtt.password, &mut self.server.token]
            .into_iter()
            .filter(|secret| !secret.is_empty())
        {
            *secret = "***".into();
        }
        Self { source: crate::sys::secret::hidden_source(&self.source), ..self }
    }

    /// Takes from `running` those settings that only a restart can change. Returns whether they were the same.
    pub fn keep_fixed_settings(&mut self, running: &Self) -> bool {
        let fixed = |config: &Self| {
            (config.threads, config.listening.button.clone(), config.listening.button_code)
        };
        let are_same = fixed(self) == fixed(running);
        (self.threads, self.listening.button, self.listening.button_code) = fixed(running);
        are_same
    }

    /// Each limit concerns one key, so that the loader can name the line that broke it.
    fn check(&self) -> Result<(), String> {
        if self.version != VERSION {
            return Err(format!("this docent reads version {VERSION}, not {}", self.version));
        }
        within(self.threads, 0..=1024)?;
        let is_code = |code: &String| {
            (2..=3).contains(&code.len()) && code.bytes().all(|b| b.is_ascii_lowercase())
        };
        if self.languages.is_empty() || !self.languages.iter().all(is_code) {
            return Err(format!(
                "{:?} is not a list of codes, such as [\"en\", \"de\"]",
                self.languages
            ));
        }
        within(self.capture.width, 16..=8192)?;
        within(self.capture.height, 16..=8192)?;
        within(self.capture.stall_seconds, 0.5..=3600.0)?;
        within(self.capture.first_frame_seconds, 0.5..=3600.0)?;
        within(self.capture.frozen_seconds, 0.0..=3600.0)?;
        within(self.capture.late_seconds, 0.0..=3600.0)?;
        if ![0, 90, 180, 270].contains(&self.capture.rotation) {
            return Err(format!("{} is not 0, 90, 180 or 270", self.capture.rotation));
        }
        within(self.venue.settle_seconds, 0.0..=3600.0)?;
        within(self.history.max_megabytes, 1..=10_000_000)?;
        within(self.history.max_days, 0.0001..=3650.0)?;
        self.http.check()?;
        self.ros.check()?;
        self.mqtt.check()?;
        self.server.check()?;
        within(self.service.hang_seconds, 2.0..=3600.0)?;
        within(self.window.frames, 1..=1000)?;
        within(self.window.fps, 0.5..=120.0)?;
        within(self.narration.interval_seconds, 0.0..=3600.0)?;
        within(self.narration.budget_seconds, 0.0..=60.0)?;
        within(self.memory.minutes, 0.0..=1440.0)?;
        if let Some(entry) =
            self.wording.never_say.iter().find(|entry| crate::sys::text::words(entry).is_empty())
        {
            return Err(format!("{entry:?} holds no word"));
        }
        let wake_word = &self.listening.wake_word;
        if !(1..=3).contains(&crate::sys::text::words(wake_word).len()) || wake_word.len() > 60 {
            return Err(format!("{wake_word:?} is not one to three words, such as \"robot\""));
        }
        within(self.listening.echo_seconds, 0.0..=10.0)?;
        within(self.speech.quiet_seconds, 0.0..=3600.0)?;
        if self.vlm.side().is_some_and(|side| !VlmConfig::SIDES.contains(&side)) {
            return Err(format!("{} is not 0, 384, 448 or 512", self.vlm.side));
        }
        within(self.vlm.frames, 1..=16)?;
        within(self.scvc.beams, 1..=16)?;
        within(self.scvc.frames, 1..=1000)
    }
}

impl CaptureConfig {
    pub fn ca_file(&self) -> Option<PathBuf> {
        given(&self.ca_file)
    }
}

impl WindowConfig {
    /// The time that a full window covers.
    pub fn span(self) -> Duration {
        Duration::from_secs_f64(self.frames as f64 / self.fps)
    }
}

impl MemoryConfig {
    pub fn span(self) -> Duration {
        Duration::from_secs_f64(60.0 * self.minutes)
    }
}

impl ModelsConfig {
    pub fn dir(&self) -> Result<PathBuf> {
        match given(&self.dir) {
            Some(dir) => Ok(dir),
            None => Ok(cache_dir().context("set models.dir")?.join("models")),
        }
    }
}

impl VenueConfig {
    pub fn dir(&self) -> Option<PathBuf> {
        given(&self.dir)
    }
}

impl ProductsConfig {
    pub fn file(&self) -> Option<PathBuf> {
        given(&self.file)
    }
}

impl HistoryConfig {
    pub fn dir(&self) -> Option<PathBuf> {
        given(&self.dir)
    }
}

impl ListeningConfig {
    pub fn button(&self) -> Option<PathBuf> {
        given(&self.button)
    }
}

impl VlmConfig {
    pub const SIDES: [u32; 3] = [384, 448, 512];

    pub fn set_weights(&mut self, folder: impl Into<PathBuf>) {
        self.weights = folder.into();
    }

    pub fn side(&self) -> Option<u32> {
        (self.side > 0).then_some(self.side)
    }

    pub fn weights(&self) -> Option<PathBuf> {
        given(&self.weights)
    }
}

impl ScvcConfig {
    /// For training and for the built-in weights. A user's own weights record theirs.
    pub fn backbone_or_default(&self) -> BackboneKind {
        self.backbone.unwrap_or(BackboneKind::Vgg16)
    }

    pub fn backbone_file(&self) -> Option<PathBuf> {
        given(&self.backbone_file)
    }

    pub fn weights(&self) -> Option<PathBuf> {
        given(&self.weights)
    }
}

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

fn xdg_dir(variable: &str, under_home: &str) -> Option<PathBuf> {
    let named = std::env::var_os(variable).and_then(given);
    let base = named.or_else(|| Some(std::env::home_dir()?.join(under_home)))?;
    Some(base.join("docent"))
}

fn given(path: impl Into<PathBuf>) -> Option<PathBuf> {
    Some(path.into()).filter(|path| !path.as_os_str().is_empty())
}

fn within<T: PartialOrd + Display>(value: T, range: RangeInclusive<T>) -> Result<(), String> {
    if range.contains(&value) {
        return Ok(());
    }
    let (least, most) = (range.start(), range.end());
    let nearest = if value > *most { most } else { least };
    Err(format!("{value} is not from {least} to {most}; the nearest valid value is {nearest}"))
}
