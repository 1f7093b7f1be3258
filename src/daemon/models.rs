//! The real models behind the skills' jobs, and keeping them through a reload that does not change them.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::Result;

use crate::api::answer::Detection;
use crate::api::config::Config;
use crate::api::intent::Intent;
use crate::api::message::Message;
use crate::belief::{CaptionRules, Verifier};
use crate::capture::Picture;
use crate::engine::reader::{PpOcr, Reader};
use crate::engine::server::Server;
use crate::engine::{Detector, Engine, Glance, Resolution, SiglipGlance};
use crate::models::catalogue::ModelName;
use crate::models::on_demand::{OnDemand, Patience};
use crate::nn::Yield;
use crate::page::Products;
use crate::skills::Models;
use crate::venue::{Found, Lookup, Recognised, Surroundings, Venue};

pub struct LoadedModels {
    pub engine: Arc<Engine>,
    pub venue: Option<Venue>,
    pub server: Option<Arc<Server>>,
    /// For replaying an event that was made before the detector had been fetched.
    pub is_detector_withheld: bool,
    detector: OnDemand<Detector>,
    glance: OnDemand<SiglipGlance>,
    reader: OnDemand<PpOcr>,
    products: Products,
    rules: CaptionRules,
    verifier: Verifier,
    config: Config,
    /// When the user's own weights were written, since they may be trained again under the same name.
    weights_written: Vec<SystemTime>,
    patience: Patience,
}

impl LoadedModels {
    /// Any models of `before` that `config` would only load again are shared with it.
    pub fn load(config: &Config, patience: Patience, before: Option<&Self>) -> Result<Self> {
        let weights_written = weights_written(config);
        let kept = before.filter(|old| {
            shaping(&old.config) == shaping(config) && old.weights_written == weights_written
        });
        Ok(Self {
            venue: Venue::load(config, patience, kept.and_then(|old| old.venue.as_ref()))?,
            engine: kept.map_or_else(
                || Engine::load(config).map(Arc::new),
                |old| Ok(Arc::clone(&old.engine)),
            )?,
            server: Server::new(config),
            is_detector_withheld: false,
            detector: kept.map_or_else(
                || OnDemand::new(ModelName::Detr, config, Detector::load),
                |old| old.detector.clone(),
            ),
            glance: kept.map_or_else(
                || OnDemand::new(ModelName::Siglip, config, SiglipGlance::load),
                |old| old.glance.clone(),
            ),
            reader: kept.map_or_else(
                || OnDemand::new(ModelName::PpOcr, config, PpOcr::load),
                |old| old.reader.clone(),
            ),
            products: config
                .products
                .file()
                .map(|file| Products::read(&file))
                .transpose()?
                .unwrap_or_default(),
            rules: CaptionRules::new(config),
            verifier: Verifier::load(config)?,
            config: config.clone(),
            weights_written,
            patience,
        })
    }

    /// Narration uses the detector, the reader and the glance once they are there, and does not wait for a download.
    pub fn prepare_to_narrate(&self) {
        if self.engine.has_vlm {
            self.detector.fetch_in_background();
            self.reader.fetch_in_background();
        }
        if self.config.glances() {
            self.glance.fetch_in_background();
        }
    }

    pub fn help(&self) -> Option<Message> {
        self.venue.as_ref()?.help()
    }
}

/// The settings with which the models are built.
fn shaping(config: &Config) -> impl PartialEq + '_ {
    let Config { engine, device, vlm, scvc, wording, models, .. } = config;
    (
        engine,
        device,
        vlm,
        scvc,
        wording,
        models,
        config.most_keyframes(),
        config.history.dir().is_some(),
    )
}

fn weights_written(config: &Config) -> Vec<SystemTime> {
    let folders = [config.vlm.weights(), config.scvc.weights()].into_iter().flatten();
    let in_folders = folders.flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
    let files = in_folders.map(|file| file.path()).chain(config.scvc.backbone_file());
    let mut times: Vec<_> =
        files.filter_map(|file| file.metadata().ok()?.modified().ok()).collect();
    times.sort();
    times
}

impl Models for LoadedModels {
    fn engine(&self) -> &Engine {
        &self.engine
    }

    fn rules(&self) -> &CaptionRules {
        &self.rules
    }

    fn verifier(&self) -> &Verifier {
        &self.verifier
    }

    fn budget(&self) -> Duration {
        Duration::from_secs_f64(self.config.narration.budget_seconds)
    }

    fn has_detector(&self) -> bool {
        !self.is_detector_withheld && self.detector.is_present()
    }

    fn detect(
        &self,
        picture: &Arc<Picture>,
        resolution: Resolution,
        yield_now: Yield,
    ) -> Result<Option<Vec<Detection>>> {
        if self.is_detector_withheld {
            return Ok(None);
        }
        let detector = self.detector.get(self.patience, yield_now)?;
        let glance = if self.has_glance() { self.glance(yield_now)? } else { None };
        detector.map(|detector| detector.detect(picture, resolution, glance, yield_now)).transpose()
    }

    fn has_glance(&self) -> bool {
        self.config.glances() && self.glance.is_present()
    }

    fn glance(&self, yield_now: Yield) -> Result<Option<&dyn Glance>> {
        Ok(self.glance.get(self.patience, yield_now)?.map(|glance| glance as &dyn Glance))
    }

    fn has_reader(&self) -> bool {
        self.reader.is_present()
    }

    fn reader(&self, yield_now: Yield) -> Result<Option<&dyn Reader>> {
        Ok(self.reader.get(self.patience, yield_now)?.map(|reader| reader as &dyn Reader))
    }

    fn products(&self) -> &Products {
        &self.products
    }

    fn recognise(&self, picture: &Picture, yield_now: Yield) -> Result<Vec<Recognised>> {
        self.venue.as_ref().map_or(Ok(Vec::new()), |venue| venue.recognise(picture, yield_now))
    }

    fn look_up(&self, intent: &Intent, around: &Surroundings, yield_now: Yield) -> Result<Found> {
        self.venue
            .as_ref()
            .map_or(Ok(Lookup::Elsewhere.into()), |venue| venue.look_up(intent, around, yield_now))
    }
}
