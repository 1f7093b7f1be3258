//! A venue's exhibits: their files, which of them a picture shows, and which fact answers a question.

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
use facts::FactFinder;
pub use facts::{Lookup, may_want_a_fact};
#[cfg(test)]
pub use folder::Exhibit;
pub use folder::Folder;
pub use label::{Field, Label, Place};
pub use recogniser::Recognised;
use recogniser::Recogniser;

pub struct Venue {
    /// What `venue.toml` holds.
    pub place: Place,
    recogniser: Recogniser,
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
        Ok(Some(Self { place: folder.place, recogniser, finder }))
    }

    /// The most prominent comes first.
    pub fn recognise(&self, picture: &Picture, yield_now: Yield) -> Result<Vec<Recognised>> {
        self.recogniser.recognise(picture, yield_now)
    }

    /// What it knows of `intent`, in front of the exhibit with this name.
    pub fn look_up(
        &self,
        intent: &Intent,
        exhibit: Option<&str>,
        yield_now: Yield,
    ) -> Result<Lookup> {
        let exhibit =
            self.recogniser.exhibits.iter().find(|one| Some(one.name.as_str()) == exhibit);
        self.finder.look_up(
            intent,
            exhibit.map(|exhibit| &exhibit.label),
            &self.place.facts,
            yield_now,
        )
    }
}
