//! Settings. `config/docent.toml` is the one place that holds their defaults and descriptions.

mod folders;
mod kinds;
mod limits;
mod links;
mod load;
mod server;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::api::choice;
use crate::api::detail::DetailMode;
pub use folders::{cache_dir, state_dir};
pub use kinds::*;
pub use links::{Broker, HttpConfig, Listen, MqttConfig, RosConfig, is_ros_name};
pub use server::{ServerConfig, ServerUse};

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

fn given(path: impl Into<PathBuf>) -> Option<PathBuf> {
    Some(path.into()).filter(|path| !path.as_os_str().is_empty())
}
