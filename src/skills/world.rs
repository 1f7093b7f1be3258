//! What a job can use while it runs: the models, and the frames.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::api::answer::Detection;
use crate::api::config::EngineKind;
use crate::api::intent::Intent;
use crate::belief::{CaptionRules, Evidence, Verifier};
use crate::capture::{Frame, MOVED, Picture, Ring, Thumbnail, Timestamp, Window};
use crate::engine::reader::Reader;
use crate::engine::server::Server;
use crate::engine::{ClipPictures, Engine, Glance, Impression, Resolution, SharedScene};
use crate::history::JobInputs;
use crate::nn::Yield;
use crate::page::Products;
use crate::venue::{Found, Recognised, Surroundings};

/// The daemon has the real ones, and the tests have a script.
pub trait Models: Send + Sync {
    fn engine(&self) -> &Engine;

    fn rules(&self) -> &CaptionRules;

    fn verifier(&self) -> &Verifier;

    /// Time for encoding more than the newest frame of a window.
    fn budget(&self) -> Duration;

    /// Whether `detect` needs no download.
    fn has_detector(&self) -> bool;

    /// `None` if the detector cannot be had.
    fn detect(
        &self,
        picture: &Arc<Picture>,
        resolution: Resolution,
        yield_now: Yield,
    ) -> Result<Option<Vec<Detection>>>;

    /// Whether the settings use `glance`, and it needs no download.
    fn has_glance(&self) -> bool;

    /// `None` if its model cannot be had.
    fn glance(&self, yield_now: Yield) -> Result<Option<&dyn Glance>>;

    /// Whether `reader` needs no download.
    fn has_reader(&self) -> bool;

    /// `None` if its model cannot be had.
    fn reader(&self, yield_now: Yield) -> Result<Option<&dyn Reader>>;

    fn products(&self) -> &Products;

    /// The venue's exhibits in `picture`, the most prominent first.
    fn recognise(&self, picture: &Picture, yield_now: Yield) -> Result<Vec<Recognised>>;

    /// What the venue's catalogue has for `intent`.
    fn look_up(
        &self,
        intent: &Intent,
        surroundings: &Surroundings,
        yield_now: Yield,
    ) -> Result<Found>;
}

/// What jobs look at: a camera's ring, or a file. Each gives `None` if there are no frames.
pub trait View {
    fn observe(
        &self,
        engine: &Engine,
        budget: Duration,
        yield_now: Yield,
    ) -> Result<Option<Observation>>;

    /// The frame that a look would end on, at the engine's size.
    fn present(&self) -> Option<Frame>;

    /// At full size, as is the next.
    fn newest(&self) -> Result<Option<Arc<Picture>>>;

    fn sharpest(&self) -> Result<Option<Arc<Picture>>>;
}

/// An encoded window.
#[derive(Clone)]
pub struct Observation {
    pub scene: SharedScene,
    pub engine: EngineKind,
    /// How many frames the window has.
    pub frames: usize,
    /// The newest frame and its time.
    pub(super) thumbnail: Arc<Thumbnail>,
    pub taken: Timestamp,
    /// The largest share of the view that differs between that frame and another of the window.
    pub(super) change: f32,
}

pub struct World<'a> {
    pub models: &'a dyn Models,
    view: &'a dyn View,
    observation: Option<Observation>,
    /// What the detector is shown: the frame of a scene that is being described, or else the newest.
    picture: Option<Arc<Picture>>,
    inputs: JobInputs,
    /// The same picture on a server, with the verifier for its claims. It then stands in for the local models.
    remote: Option<(SharedScene, Verifier)>,
    /// It is given the present view once that is encoded, so that other jobs can use it.
    hand_over: &'a mut dyn FnMut(Observation),
}

impl Observation {
    pub fn new(scene: SharedScene, engine: &Engine, window: &Window) -> Self {
        let (newest, frames) = (window.newest(), window.frames());
        let changes = frames.iter().map(|frame| frame.thumbnail.change_from(&newest.thumbnail));
        Self {
            scene,
            engine: if engine.has_vlm { EngineKind::Vlm } else { EngineKind::Scvc },
            frames: frames.len(),
            thumbnail: Arc::clone(&newest.thumbnail),
            taken: newest.taken,
            change: changes.fold(0.0, f32::max),
        }
    }

    pub(super) fn has_movement(&self) -> bool {
        self.change >= MOVED
    }
}

impl<'a> World<'a> {
    /// `observation` is the scene that the job is about, if it has been given one.
    pub fn new(
        models: &'a dyn Models,
        view: &'a dyn View,
        observation: Option<Observation>,
        hand_over: &'a mut dyn FnMut(Observation),
    ) -> Self {
        Self {
            models,
            view,
            observation,
            picture: None,
            inputs: JobInputs::default(),
            remote: None,
            hand_over,
        }
    }

    /// The same world, in which `server` looks and answers. It fails if there are no frames.
    pub fn on_a_server(mut self, server: &Arc<Server>) -> Result<Self> {
        let seen =
            self.observation.as_ref().map(|observation| Arc::clone(&observation.scene.picture));
        let picture =
            seen.or_else(|| self.view.present()?.picture).context("there is no frame to send")?;
        self.remote = Some((server.scene(&picture)?, self.models.verifier().for_server(server)));
        Ok(self)
    }

    pub fn is_on_a_server(&self) -> bool {
        self.remote.is_some()
    }

    /// The scene that is asked about `observation`.
    pub fn scene_of(&self, observation: &Observation) -> SharedScene {
        self.remote.as_ref().map_or(&observation.scene, |(scene, _)| scene).clone()
    }

    /// The job's scene, or else a whole look at the present. The detector is then shown the same frame.
    pub fn look(&mut self, yield_now: Yield) -> Result<Option<Observation>> {
        let observation = self.observe(self.models.budget(), yield_now)?;
        self.picture =
            observation.as_ref().map(|observation| Arc::clone(&observation.scene.picture));
        Ok(observation)
    }

    /// The same from the newest frame alone.
    pub fn look_quickly(&mut self, yield_now: Yield) -> Result<Option<Observation>> {
        self.observe(Duration::ZERO, yield_now)?;
        self.look(yield_now)
    }

    pub fn present(&mut self) -> Option<(Arc<Picture>, Timestamp)> {
        let Frame { picture, taken, .. } = self.view.present()?;
        self.inputs.newest.clone_from(&picture);
        Some((picture?, taken))
    }

    /// `None` while the glance's model is missing or switched off. It waits for no download.
    pub fn glance(&self, picture: &Arc<Picture>, yield_now: Yield) -> Result<Option<Impression>> {
        let glance = if self.models.has_glance() { self.models.glance(yield_now)? } else { None };
        glance.map(|glance| glance.of_picture(picture, yield_now)).transpose()
    }

    pub fn newest(&mut self) -> Result<Option<Arc<Picture>>> {
        self.view.newest().inspect(|picture| self.inputs.newest.clone_from(picture))
    }

    pub fn sharpest(&mut self) -> Result<Option<Arc<Picture>>> {
        self.view.sharpest().inspect(|picture| self.inputs.sharpest.clone_from(picture))
    }

    /// All that the job has read.
    pub fn into_inputs(self) -> JobInputs {
        // With no history only the newest keyframe is kept, which is the one that a link shows.
        let keyframes = match self.observation.map(|observation| observation.scene) {
            Some(scene) if scene.keyframes.pictures.is_empty() => {
                ClipPictures::evenly(vec![scene.picture])
            }
            scene => scene.map(|scene| scene.keyframes).unwrap_or_default(),
        };
        let lacked_detector = self.models.engine().keeps_pictures && !self.models.has_detector();
        JobInputs { keyframes, lacked_detector, ..self.inputs }
    }

    fn observe(&mut self, budget: Duration, yield_now: Yield) -> Result<Option<Observation>> {
        if self.observation.is_none() {
            self.observation = self.view.observe(self.models.engine(), budget, yield_now)?;
            self.observation.clone().into_iter().for_each(&mut self.hand_over);
        }
        Ok(self.observation.clone())
    }
}

impl Evidence for World<'_> {
    fn verifier(&self) -> &Verifier {
        self.remote.as_ref().map_or(self.models.verifier(), |(_, verifier)| verifier)
    }

    fn has_detector(&self) -> bool {
        self.models.has_detector() && !self.is_on_a_server()
    }

    fn detections(
        &mut self,
        resolution: Resolution,
        yield_now: Yield,
    ) -> Result<Option<Vec<Detection>>> {
        if self.is_on_a_server() {
            return Ok(None);
        }
        if self.picture.is_none() {
            self.picture = self.newest()?;
        }
        self.picture
            .as_ref()
            .map_or(Ok(None), |picture| self.models.detect(picture, resolution, yield_now))
    }

    fn scene(&mut self, yield_now: Yield) -> Result<Option<SharedScene>> {
        if let Some((scene, _)) = &self.remote {
            return Ok(Some(scene.clone()));
        }
        if self.models.engine().has_vlm {
            self.observe(Duration::ZERO, yield_now)?;
        }
        Ok(self.observation.as_ref().map(|observation| observation.scene.clone()))
    }
}

impl View for Ring {
    fn observe(
        &self,
        engine: &Engine,
        budget: Duration,
        yield_now: Yield,
    ) -> Result<Option<Observation>> {
        let Some(window) = self.window().map(Window::ending_sharp) else { return Ok(None) };
        let scene = engine.look(&window, budget, yield_now)?;
        log::debug!("looked at {} of {} frames", scene.encoded(), window.frames().len());
        Ok(Some(Observation::new(scene, engine, &window)))
    }

    fn present(&self) -> Option<Frame> {
        Some(self.window()?.ending_sharp().newest().clone())
    }

    fn newest(&self) -> Result<Option<Arc<Picture>>> {
        Ok(self.newest_full_size())
    }

    fn sharpest(&self) -> Result<Option<Arc<Picture>>> {
        Ok(self.sharpest_full_size())
    }
}
