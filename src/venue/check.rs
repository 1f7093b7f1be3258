//! What would keep a venue's exhibits from being named, or leave docent with nothing to say of them.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::folder::{Exhibit, Folder};
use super::index::read_picture;
use super::label::{Field, Label};
use super::recogniser::{Recogniser, Resemblance};
use crate::api::config::Config;
use crate::nn::Yield;
use crate::sys::progress::Progress;
use crate::sys::text::counted;

/// Each finding says how to mend it.
#[derive(Default)]
pub struct Report {
    /// With one of these, something is left out or may not be named.
    pub faults: Vec<String>,
    pub notes: Vec<String>,
}

/// One thing that is amiss with an exhibit.
pub enum Finding {
    NoPicture,
    Unusable(PathBuf),
    TooPlain(PathBuf),
    /// This picture of it is taken for that other exhibit.
    TakenFor(PathBuf, Arc<Exhibit>),
    /// The keys that its label lacks.
    NoText(Vec<&'static str>),
}

pub fn check(folder: &mut Folder, config: &Config) -> Result<Report> {
    let recogniser = Recogniser::load(folder, config, None)?;
    let mut report = Report { faults: folder.faults.clone(), ..Report::default() };
    let mut progress = Progress::steps("comparing exhibits", 0, folder.exhibits.len());
    let (mut pairs, mut unpictured) = (BTreeSet::new(), 0);
    for (number, exhibit) in folder.exhibits.iter().enumerate() {
        let name = &exhibit.name;
        for finding in findings(&recogniser, number, &mut || Ok(()))? {
            match finding {
                Finding::NoPicture if exhibit.pictures.is_empty() && exhibit.label != Label::default() => unpictured += 1,
                Finding::NoPicture => report.faults.push(format!(
                    "{name} has no picture that can be used; add one with `docent exhibits add`"
                )),
                // The folder's faults have it, with its cause.
                Finding::Unusable(_) => {}
                Finding::TooPlain(picture) => report.faults.push(format!(
                    "{} is too plain to recognise; use a sharper, closer picture, or one that takes in its frame",
                    picture.display()
                )),
                Finding::TakenFor(_, other) => drop(pairs.insert((name.min(&other.name).clone(), name.max(&other.name).clone()))),
                Finding::NoText(keys) => report.notes.push(format!(
                    "{name} has no text for {}; write it in {name}/{}",
                    keys.join(", "),
                    Label::FILE
                )),
            }
        }
        progress.advance(1);
    }
    report.faults.extend(pairs.into_iter().map(|(one, other)| {
        format!("{one} and {other} could be confused; crop each picture to its own work, or make them one exhibit")
    }));
    report.notes.extend((unpictured > 0).then(|| {
        format!(
            "{} without a picture can be asked about, but cannot be recognised",
            counted(unpictured, "exhibit")
        )
    }));
    Ok(report)
}

/// Those of the exhibit with this number.
pub(super) fn findings(
    recogniser: &Recogniser,
    number: usize,
    yield_now: Yield,
) -> Result<Vec<Finding>> {
    let (exhibit, entry) = (&recogniser.exhibits[number], &recogniser.index.entries[number]);
    let mut found = Vec::from_iter(entry.templates.is_empty().then_some(Finding::NoPicture));
    for (at, path) in exhibit.pictures.iter().enumerate() {
        let Some(place) = entry.templates.iter().position(|&(own, _)| own == at) else {
            found.push(Finding::Unusable(path.clone()));
            continue;
        };
        let is_plain = entry.templates[place].1.is_plain() && entry.embeddings.is_empty();
        found.extend(is_plain.then(|| Finding::TooPlain(path.clone())));
        let solids = entry
            .embeddings
            .get(place)
            .into_iter()
            .flat_map(|embedding| recogniser.likest(&[embedding]));
        let mut others: BTreeSet<usize> =
            solids.filter(Resemblance::is_enough).map(|one| one.exhibit).collect();
        others.extend(
            recogniser.candidates(&read_picture(path)?, yield_now)?.iter().map(|one| one.exhibit),
        );
        others.remove(&number);
        found.extend(
            others.into_iter().map(|other| {
                Finding::TakenFor(path.clone(), Arc::clone(&recogniser.exhibits[other]))
            }),
        );
    }
    let texts = [Field::Title, Field::Low, Field::Medium, Field::High];
    let missing = texts.into_iter().filter(|&field| exhibit.label[field].is_none()).map(Field::key);
    let missing = Vec::from_iter(missing.chain(exhibit.label.facts.is_empty().then_some("facts")));
    found.extend((!missing.is_empty()).then_some(Finding::NoText(missing)));
    Ok(found)
}
