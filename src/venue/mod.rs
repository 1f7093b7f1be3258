//! A venue's exhibits: their files, which of them a picture shows, and which fact answers a question.

mod agreement;
pub mod check;
mod document;
pub mod edit;
mod facts;
mod folder;
pub mod import;
mod index;
mod label;
mod recogniser;
mod vision;

use anyhow::Result;

use crate::api::config::Config;
use crate::api::intent::Intent;
use crate::capture::Picture;
use crate::models::on_demand::Patience;
use crate::nn::Yield;
pub use agreement::Agreement;
use facts::{Catalogue, FactFinder};
pub use facts::{Found, Lookup, Surroundings, is_an_attribution, may_want_a_fact};
pub use folder::{Exhibit, Folder};
pub use label::{Field, Label, Place};
pub use recogniser::Recognised;
use recogniser::Recogniser;

pub struct Venue {
    /// What `venue.toml` holds.
    pub place: Place,
    recogniser: Recogniser,
    catalogue: Catalogue,
    finder: FactFinder,
}

impl Venue {
    /// `None` without `venue.dir`. A file that cannot be used is logged and left out. It shares the
    /// models of `before`.
    pub fn load(
        config: &Config,
        patience: Patience,
        before: Option<&Self>,
    ) -> Result<Option<Self>> {
        let Some(path) = config.venue.dir() else { return Ok(None) };
        // A curator may start from nothing.
        if config.venue.editable {
            edit::create(&path)?;
        }
        let mut folder = Folder::read(&path)?;
        let recogniser =
            Recogniser::load(&mut folder, config, before.map(|before| &before.recogniser))?;
        folder.faults.iter().chain(&folder.notes).for_each(|fault| log::warn!("{fault}"));
        if folder.exhibits.is_empty() {
            log::warn!("{} holds no exhibits; each is a folder of pictures", path.display());
        }
        let finder = before
            .map_or_else(|| FactFinder::new(config, patience), |before| before.finder.clone());
        let catalogue = Catalogue::new(&folder.exhibits, &folder.place.facts);
        Ok(Some(Self { place: folder.place, recogniser, catalogue, finder }))
    }

    /// The most prominent comes first.
    pub fn recognise(&self, picture: &Picture, yield_now: Yield) -> Result<Vec<Recognised>> {
        self.recogniser.recognise(picture, yield_now)
    }

    pub fn look_up(
        &self,
        intent: &Intent,
        surroundings: &Surroundings,
        yield_now: Yield,
    ) -> Result<Found> {
        self.finder.look_up(intent, &self.catalogue, surroundings, yield_now)
    }
}
