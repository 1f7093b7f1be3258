//! Making exhibits from a folder of pictures and a spreadsheet.

mod plan;
mod sheet;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::edit::{self, NewPicture};
use super::folder;
use super::label::Label;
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
    if let Some(kept) = edit::write_label(venue, &name, |old| merged(label, old))? {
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

/// An empty cell leaves the exhibit's text as it was.
fn merged(new: Label, Label { title, low, medium, high, solid, facts }: Label) -> Label {
    Label {
        title: new.title.or(title),
        low: new.low.or(low),
        medium: new.medium.or(medium),
        high: new.high.or(high),
        solid,
        facts: if new.facts.is_empty() { facts } else { new.facts },
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzz_venue_files() {
        let seeds = [
            "Our works\n\nPicture;Title;Low;Fact;Fact\na.jpg;\"A \"\"b\"\"\";Short.;\"One.\nTwo.\";\nb;Été;;;\n",
            "name\timage\ttext\nminerva\tb/1.png, a\tA bust.\n",
            "version = 1\nTitle = 1984\nsolid = true\nlow = \"é\"\nfacts = ['It is old.', '']\n",
        ];
        crate::testing::fuzz(&seeds, |bytes| {
            let text = String::from_utf8_lossy(bytes);
            super::super::label::parse::<Label>(&text).and_then(|label| label.to_toml()).ok();
            let files = ["p/a.jpg", "p/b/1.png", "p/Été.JPG"].map(PathBuf::from);
            sheet::parse(&text)
                .and_then(|sheet| plan::plan(sheet.rows, Path::new("p"), &files))
                .ok();
        });
    }
}
