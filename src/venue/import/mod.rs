//! Making exhibits from a folder of pictures and a spreadsheet.

mod plan;
mod sheet;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::edit::{self, NewPicture};
use super::folder;
use super::label::{self, Label};
use crate::sys::files;
use crate::sys::progress::Progress;
use crate::sys::text::folded;
use plan::Planned;

const MAX_SHEET_BYTES: u64 = 32 << 20;
const MAX_DEPTH: usize = 3;

#[derive(Default)]
pub struct Report {
    pub exhibits: usize,
    /// Those that the venue did not have.
    pub pictures: usize,
    /// What was replaced, or not read.
    pub notes: Vec<String>,
    /// What the spreadsheet asks for and could not be done.
    pub faults: Vec<String>,
}

/// If the spreadsheet is in doubt, nothing is changed.
pub fn import(venue: &Path, pictures: &Path, sheet: &Path) -> Result<Report> {
    let is_workbook = ["xlsx", "xls", "ods", "numbers"]
        .iter()
        .any(|format| sheet.extension().is_some_and(|own| own.eq_ignore_ascii_case(format)));
    ensure!(!is_workbook, "{} is a workbook; save it as CSV", sheet.display());
    let (text, in_sheet) =
        (files::read_text(sheet, MAX_SHEET_BYTES)?, || sheet.display().to_string());
    let sheet::Sheet { rows, unread } = sheet::parse(&text).with_context(in_sheet)?;
    folder::check_limits(0, rows.len())?;
    let mut plan =
        plan::plan(rows, pictures, &pictures_under(pictures, MAX_DEPTH)?).with_context(in_sheet)?;
    let (before, mut new) = (edit::open(venue)?, (0, 0));
    for Planned { name, line, label, pictures } in &mut plan.exhibits {
        let known = before.exhibits.iter().find(|known| folded(&known.name) == folded(name));
        known.iter().for_each(|known| name.clone_from(&known.name));
        let is_sound = edit::exhibit_path(venue, name).and_then(|_| label.to_toml());
        is_sound.with_context(|| format!("{}: line {line}", in_sheet()))?;
        new.0 += usize::from(known.is_none());
        new.1 += pictures.len().saturating_sub(known.map_or(0, |known| known.pictures.len()));
    }
    before.has_room_for(new.0, new.1)?;

    let mut report =
        Report { exhibits: plan.exhibits.len(), faults: plan.missing, ..Report::default() };
    report.notes.extend(unread.iter().map(|heading| {
        format!("the column {heading:?} is not imported; to have it said, write it in sentences under \"fact\"")
    }));
    report.notes.extend(
        plan.unused
            .iter()
            .map(|path| format!("{} is not imported: no row names it", path.display())),
    );
    let mut progress = Progress::steps("importing", 0, plan.exhibits.len());
    for planned in plan.exhibits {
        import_one(venue, planned, &mut report)?;
        progress.advance(1);
    }
    Ok(report)
}

fn import_one(
    venue: &Path,
    Planned { name, line, label, pictures }: Planned,
    report: &mut Report,
) -> Result<()> {
    let exhibit = edit::exhibit_path(venue, &name)?;
    if let Some(kept) = write_label(venue, &name, label)? {
        report
            .notes
            .push(format!("the text of {name} is replaced; the old text is in {}", kept.display()));
    }
    for path in pictures {
        match NewPicture::of_file(&path) {
            Ok(picture) => report.pictures += usize::from(picture.put_in(&exhibit)?),
            Err(error) => report.faults.push(format!("line {line}: {error:#}")),
        }
    }
    if !folder::entries(&exhibit)?.iter().any(|file| folder::is_picture(file)) {
        report
            .faults
            .push(format!("line {line}: {name} has no picture; name one in a column \"picture\""));
    }
    Ok(())
}

/// An empty cell leaves the exhibit's text as it was. Returns where a file that this changes is kept.
fn write_label(venue: &Path, name: &str, new: Label) -> Result<Option<PathBuf>> {
    let exhibit = venue.join(name);
    let present = folder::entries(&exhibit)
        .unwrap_or_default()
        .into_iter()
        .find(|file| folder::is_named(file, Label::FILE));
    let old: Option<Label> = present.as_ref().and_then(|file| label::read(file).ok());
    let Label { title, low, medium, high, solid, facts } = old.clone().unwrap_or_default();
    let merged = Label {
        title: new.title.or(title),
        low: new.low.or(low),
        medium: new.medium.or(medium),
        high: new.high.or(high),
        solid,
        facts: if new.facts.is_empty() { facts } else { new.facts },
    };
    if old.as_ref() == Some(&merged) {
        return Ok(None);
    }
    let (text, mut kept) = (merged.to_toml()?, None);
    if let Some(file) = &present {
        let copy = kept.insert(edit::place_among_removed(venue, &format!("{name}.toml"))?);
        std::fs::copy(file, copy)
            .with_context(|| format!("cannot keep a copy of {}", file.display()))?;
    }
    files::write_atomically(&present.unwrap_or(exhibit.join(Label::FILE)), text.as_bytes())?;
    Ok(kept)
}

fn pictures_under(path: &Path, depth: usize) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in folder::entries(path)? {
        if folder::is_picture(&entry) {
            found.push(entry);
        } else if entry.is_dir() && depth > 1 {
            found.extend(pictures_under(&entry, depth - 1)?);
        }
    }
    Ok(found)
}
