//! A venue's exhibits: their files, which of them a picture shows, and which fact answers a question.

pub mod check;
pub mod edit;
mod facts;
mod folder;
pub mod import;
mod index;
mod label;
mod recogniser;
mod vision;

use std::sync::Arc;

use anyhow::Result;

use crate::api::command::Command;
use crate::api::config::Config;
use crate::capture::Picture;
use crate::nn::Yield;
use facts::FactFinder;
pub use facts::may_want_a_fact;
pub use folder::{Exhibit, Folder};
pub use label::Label;
pub use recogniser::Recognised;
use recogniser::Recogniser;

pub struct Venue {
    /// Those about the place itself.
    facts: Vec<String>,
    recogniser: Recogniser,
    finder: FactFinder,
}

impl Venue {
    /// `None` without `venue.dir`. A file that cannot be used is logged and left out.
    pub fn load(config: &Config) -> Result<Option<Self>> {
        let Some(path) = config.venue.dir() else { return Ok(None) };
        // A curator may start from nothing.
        let mut folder =
            if config.venue.editable { edit::open(&path) } else { Folder::read(&path) }?;
        let recogniser = Recogniser::load(&mut folder, config)?;
        folder.faults.iter().for_each(|fault| log::warn!("{fault}"));
        if folder.exhibits.is_empty() {
            log::warn!("{} holds no exhibits; each is a folder of pictures", path.display());
        }
        Ok(Some(Self { facts: folder.facts, recogniser, finder: FactFinder::new(config) }))
    }

    /// The most prominent comes first.
    pub fn recognise(&self, picture: &Picture, yield_now: Yield) -> Result<Vec<Recognised>> {
        self.recogniser.recognise(picture, yield_now)
    }

    /// What to do about `question`, which anywhere else would mean `command`, in front of `exhibit`.
    pub fn look_up(
        &self,
        question: &str,
        command: Command,
        exhibit: Option<&Arc<Exhibit>>,
        yield_now: Yield,
    ) -> Result<Command> {
        let label = exhibit.map(|exhibit| &exhibit.label);
        self.finder.look_up(question, command, label, &self.facts, yield_now)
    }
}
