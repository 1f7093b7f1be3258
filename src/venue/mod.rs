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
mod respelling;
pub mod revision;
mod snapshot;
mod vision;

use anyhow::{Result, bail, ensure};

use crate::api::config::Config;
use crate::api::intent::Intent;
use crate::api::message::{Message, Versions};
use crate::capture::Picture;
use crate::language::Languages;
use crate::models::on_demand::Patience;
use crate::nn::Yield;
pub use agreement::Agreement;
use facts::{Catalogue, FactFinder};
pub use facts::{
    Found, Lookup, Surroundings, is_an_attribution, is_off_show, may_want_a_fact, topics_of,
};
pub use folder::{Exhibit, Folder};
pub use label::{Field, Label, Place};
pub use recogniser::Recognised;
use recogniser::Recogniser;
pub use snapshot::Snapshot;

pub struct Venue {
    /// What `venue.toml` holds.
    pub place: Place,
    pub revision: String,
    /// Its files, from before they were read.
    pub snapshot: Snapshot,
    /// Whether they were the same afterwards.
    was_steady: bool,
    /// The revision that its folder says it should have.
    sealed: Option<String>,
    /// How many of its pictures and labels cannot be read, as one that is cut short cannot.
    unreadable: usize,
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
        let snapshot = Snapshot::of(&path);
        let mut folder = Folder::read(&path)?;
        let recogniser =
            Recogniser::load(&mut folder, config, before.map(|before| &before.recogniser))?;
        folder.faults.iter().chain(&folder.notes).for_each(|fault| log::warn!("{fault}"));
        if folder.exhibits.is_empty() {
            log::warn!("{} holds no exhibits; each is a folder of pictures", path.display());
        }
        let mut finder = before
            .map_or_else(|| FactFinder::new(config, patience), |before| before.finder.clone());
        finder.languages = Languages::load(config)?;
        let catalogue = Catalogue::new(&folder.exhibits, &folder.place);
        let entries = &recogniser.index.entries;
        let pictures: usize = folder.exhibits.iter().map(|exhibit| exhibit.pictures.len()).sum();
        Ok(Some(Self {
            revision: revision::of(&folder, entries.iter().map(|entry| entry.checksum.clone())),
            sealed: revision::sealed(&path),
            was_steady: Snapshot::of(&path) == snapshot,
            snapshot,
            unreadable: folder.unreadable + pictures
                - entries.iter().map(|entry| entry.templates.len()).sum::<usize>(),
            place: folder.place,
            recogniser,
            catalogue,
            finder,
        }))
    }

    /// Fails if it may be only a part of a copy, and so must not take the place of `before` unasked.
    pub fn check_is_whole(&self, before: &Self) -> Result<()> {
        ensure!(self.was_steady, "its folder changed while it was being read");
        match &self.sealed {
            Some(sealed) if *sealed == self.revision => return Ok(()),
            Some(sealed) => bail!(
                "it is sealed as revision {sealed}, but its files are those of {}",
                self.revision
            ),
            None => {}
        }
        ensure!(
            self.unreadable <= before.unreadable,
            "one of its files cannot be read, and the log names it"
        );
        let is_emptied =
            self.recogniser.exhibits.is_empty() && !before.recogniser.exhibits.is_empty();
        ensure!(!is_emptied, "its folder is now empty");
        Ok(())
    }

    /// What is said to somebody who calls for a person.
    pub fn help(&self) -> Option<Message> {
        let said = |place: &Place| place.help.as_ref().map(Message::verbatim);
        let others = self
            .place
            .translations
            .iter()
            .filter_map(|(code, place)| Some((code.clone(), said(place)?)));
        let versions =
            Versions { base: said(&self.place), is_neutral: false, by_language: others.collect() };
        versions.base.is_some().then(|| Message::in_versions(versions))
    }

    /// The most prominent comes first.
    pub fn recognise(&self, picture: &Picture, yield_now: Yield) -> Result<Vec<Recognised>> {
        self.recogniser.recognise(picture, yield_now)
    }

    /// What is amiss with the exhibit of this name. `None` if it has none of that name.
    pub fn findings(&self, name: &str, yield_now: Yield) -> Result<Option<Vec<check::Finding>>> {
        let number = self.recogniser.exhibits.iter().position(|exhibit| exhibit.name == name);
        number.map(|number| check::findings(&self.recogniser, number, yield_now)).transpose()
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
