//! An engine turns a window into a scene, which is costly, and a scene into words, which is cheap.

pub mod categories;
mod depiction;
mod detector;
mod glance;
mod keyframes;
mod model;
pub mod prompts;
pub mod reader;
pub mod scvc;
pub mod search;
pub mod server;
mod shared_scene;
pub mod vlm;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use candle_core::Tensor;
use parking_lot::Mutex;

use crate::api::config::{Config, EngineKind};
use crate::api::detail::Detail;
use crate::capture::{Picture, Window};
use crate::language::wording::Wording;
use crate::models::catalogue::ModelName;
use crate::models::device;
use crate::nn::{Clip, Yield};
pub use detector::{Detector, Resolution, area};
pub use glance::{Embedding, Glance, Impression, SiglipGlance};
use keyframes::Keyframes;
pub use model::{Piece, Vlm};
pub use shared_scene::{ClipPictures, SharedScene};

/// The half of an engine that looks at each frame alone.
pub trait Encoder: Send + Sync {
    /// The short side, in pixels, of the frames that it wants.
    fn side(&self) -> u32;

    /// Differs whenever its features may.
    fn identity(&self) -> String;

    /// How many frames it is best given at once.
    fn batch(&self) -> usize;

    /// Of one batch, on the CPU: (pictures, features).
    fn features(&self, pictures: &[&Picture], yield_now: Yield) -> Result<Tensor>;

    /// The features of one picture, in as much detail as it can take in.
    fn close_up(&self, picture: &Picture, yield_now: Yield) -> Result<Tensor> {
        self.features(&[picture], yield_now)
    }

    /// The same for any number of pictures.
    fn features_of_all(&self, pictures: &[Arc<Picture>]) -> Result<Tensor> {
        let pictures: Vec<&Picture> = pictures.iter().map(Arc::as_ref).collect();
        let batches =
            pictures.chunks(self.batch()).map(|batch| self.features(batch, &mut || Ok(())));
        Ok(Tensor::cat(&batches.collect::<Result<Vec<_>>>()?, 0)?)
    }
}

/// The half that puts the features of several frames into words.
pub trait Captioner: Send + Sync {
    fn scene(self: Arc<Self>, clip: Clip, yield_now: Yield) -> Result<Arc<dyn Scene>>;
}

/// It never changes once it is made.
pub trait Scene: Send + Sync {
    /// How many of the window's frames it was made from.
    fn encoded(&self) -> usize;

    /// It fails with `UnknownWord` if the engine cannot start a caption as it is asked to.
    fn writer<'a>(&'a self, request: CaptionRequest<'a>, yield_now: Yield) -> Result<Writer<'a>>;

    /// `None` from an engine that only captions.
    fn vlm(&self) -> Option<&dyn Vlm> {
        None
    }

    /// How likely the captioner finds each of these captions, at its level.
    /// `None` from an engine that cannot.
    fn score(&self, _captions: &[(&[String], Detail)]) -> Result<Option<Vec<CaptionScore>>> {
        Ok(None)
    }
}

#[derive(Clone, Copy)]
pub struct CaptionRequest<'a> {
    pub detail: Detail,
    /// The words that it is to start with, if any.
    pub opening: &'a [String],
    /// The caption that it takes the place of, which ViCap reads.
    pub earlier: &'a str,
}

/// Writes a caption within a wording. Called again with another, it reuses what it has computed.
pub type Writer<'a> = Box<dyn FnMut(&Wording, Yield) -> Result<String> + 'a>;

/// A word that is not in a closed vocabulary.
#[derive(Debug)]
pub struct UnknownWord(pub String);

impl CaptionRequest<'_> {
    pub fn plain(detail: Detail) -> Self {
        Self { detail, opening: &[], earlier: "" }
    }
}

impl std::fmt::Display for UnknownWord {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{:?} is not in the vocabulary", self.0)
    }
}

pub struct CaptionScore {
    pub perplexity: f64,
    /// The word that it found likeliest at each place, up to the first end of a sentence.
    pub expected: Vec<String>,
}

pub struct Engine {
    pub encoder: Box<dyn Encoder>,
    pub captioner: Arc<dyn Captioner>,
    /// How many frames of a file are encoded. It is fixed, so that a result repeats.
    pub frames: usize,
    pub device: &'static str,
    /// Whether its scenes have a `Vlm`.
    pub has_vlm: bool,
    /// Whether a history is kept, for which scenes hold on to all their keyframes.
    pub keeps_pictures: bool,
    keyframes: Mutex<Keyframes>,
}

impl Engine {
    pub fn load(config: &Config) -> Result<Self> {
        let device = device::open(config.device)?;
        let (encoder, captioner) = match config.engine {
            EngineKind::Vlm => vlm::load(config, &device)?,
            EngineKind::Scvc => scvc::load(config, &device)?,
        };
        Ok(Self::new(config, encoder, captioner, device::name(&device)))
    }

    pub fn new(
        config: &Config,
        encoder: Box<dyn Encoder>,
        captioner: Arc<dyn Captioner>,
        device: &'static str,
    ) -> Self {
        let keyframes = Keyframes::at_most(config.most_keyframes()).into();
        Self {
            has_vlm: config.engine == EngineKind::Vlm,
            keeps_pictures: config.history.dir().is_some(),
            encoder,
            captioner,
            frames: if config.engine == EngineKind::Vlm {
                config.vlm.frames
            } else {
                config.scvc.frames
            },
            device,
            keyframes,
        }
    }

    /// Encodes the newest frame of a live window, and as many more as fit in `budget`.
    pub fn look(&self, window: &Window, budget: Duration, yield_now: Yield) -> Result<SharedScene> {
        // A copy, which shares the features, so that no lock is held while this yields.
        let mut keyframes = self.keyframes.lock().clone();
        // The papers' networks were trained on whole clips, but SmolVLM would blend two rooms into one.
        let window = if self.has_vlm { &window.of_present_place() } else { window };
        let clip = keyframes.clip(self.encoder.as_ref(), window, budget, yield_now);
        *self.keyframes.lock() = keyframes;
        let (clip, pictures) = clip?;
        let kept = ClipPictures { pictures, positions: clip.positions.clone(), len: clip.len };
        self.shared(self.scene(clip, yield_now)?, kept)
    }

    /// Encodes all of `keyframes`.
    pub fn look_at(&self, keyframes: ClipPictures, yield_now: Yield) -> Result<SharedScene> {
        let features = self.encoder.features_of_all(&keyframes.pictures)?;
        let clip = Clip { features, positions: keyframes.positions.clone(), len: keyframes.len };
        self.shared(self.scene(clip, yield_now)?, keyframes)
    }

    fn shared(&self, scene: Arc<dyn Scene>, keyframes: ClipPictures) -> Result<SharedScene> {
        let picture = Arc::clone(keyframes.pictures.last().context("a scene has no frames")?);
        let keyframes = if self.keeps_pictures { keyframes } else { ClipPictures::default() };
        Ok(SharedScene { scene, picture, captions: Arc::default(), keyframes })
    }

    pub fn scene(&self, clip: Clip, yield_now: Yield) -> Result<Arc<dyn Scene>> {
        Arc::clone(&self.captioner).scene(clip, yield_now)
    }
}

/// The pretrained model that the configured engine needs from the store, if any.
pub fn required_model(config: &Config) -> Option<ModelName> {
    match config.engine {
        EngineKind::Vlm => Some(config.vlm.model.into()),
        EngineKind::Scvc if config.scvc.backbone_file().is_some() => None,
        EngineKind::Scvc => ModelName::of_backbone(scvc::backbone_kind(config)),
    }
}

pub fn load_encoder(config: &Config) -> Result<Box<dyn Encoder>> {
    let device = device::open(config.device)?;
    Ok(match config.engine {
        EngineKind::Vlm => {
            let side = vlm::Adapter::load(config)?.side(config);
            Box::new(vlm::Base::open(config, &device)?.tower(side)?)
        }
        EngineKind::Scvc => Box::new(scvc::load_backbone(config, &device)?),
    })
}
