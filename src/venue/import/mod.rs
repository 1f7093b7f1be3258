//! Making exhibits from a spreadsheet and a folder of pictures.

mod damage;
mod encoding;
mod evidence;
mod grid;
mod headings;
mod html;
mod identity;
mod known;
mod languages;
mod lines;
mod merge;
mod pictures;
mod plan;
mod record;
mod sheet;
mod workbook;

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::document::Document;
use super::edit::{self, Change, Editor, NewPicture};
use super::folder;
use super::label::Label;
use crate::sys::progress::Progress;
use crate::sys::text::counted;
use grid::Grid;
pub use grid::Reading;
pub use headings::Choice;
use identity::Matcher;
use known::{Incoming, Known};
use merge::Merged;
use plan::{Naming, Work};
use record::Record;

#[derive(Default)]
pub struct Options {
    pub reading: Reading,
    /// Whether the spreadsheet wins over all that has been corrected or removed since.
    pub replace: bool,
    /// Whether only to report what would be done.
    pub is_dry_run: bool,
}

#[derive(Default)]
pub struct Report {
    pub exhibits: usize,
    /// Those that the venue did not have.
    pub pictures: usize,
    /// How each column was taken.
    pub columns: Vec<String>,
    /// What was replaced, kept, or not read.
    pub notes: Vec<String>,
    /// What the spreadsheet asks for and could not be done.
    pub faults: Vec<String>,
}

/// One import, from when it has the venue to itself.
struct Importer {
    /// A dry run has none.
    editor: Option<Editor>,
    /// The checksum of the spreadsheet's path.
    sheet: String,
    replace: bool,
    report: Report,
    /// How many of the exhibits have no picture.
    unpictured: usize,
}

/// A work, with the name of the folder that it goes to, and the exhibit that is there.
struct Step<'a> {
    new: &'a Incoming,
    name: String,
    old: Option<&'a Known>,
}

/// If the spreadsheet is in doubt, nothing is changed. Each exhibit is saved whole or not at all.
pub fn import(
    venue: &Path,
    pictures: Option<&Path>,
    sheet: &Path,
    options: &Options,
) -> Result<Report> {
    let (incoming, mut report) = read(pictures, sheet, &options.reading)?;
    let of_the_sheet = std::mem::take(&mut report.notes);
    let editor =
        (!options.is_dry_run).then(|| edit::create(venue).and_then(|()| Editor::open(venue)));
    let mut importer = Importer {
        editor: editor.transpose()?,
        sheet: record::checksum_of_path(sheet),
        replace: options.replace,
        report,
        unpictured: 0,
    };
    let known = if venue.exists() { Known::all_in(venue, &incoming)? } else { Vec::new() };
    let steps =
        importer.steps(venue, &incoming, &known).with_context(|| sheet.display().to_string())?;
    let new_pictures = steps.iter().map(|step| importer.new_pictures(step).count()).sum::<usize>();
    let new_exhibits = steps.iter().filter(|step| step.old.is_none()).count();
    let held: usize = known.iter().map(|one| one.pictures.len()).sum();
    folder::check_limits(known.len() + new_exhibits, held + new_pictures)?;
    let mut progress = Progress::steps("importing", 0, steps.len());
    for step in &steps {
        if let Err(error) = importer.take(step) {
            let line = step.new.work.line;
            importer
                .report
                .faults
                .push(format!("line {line}: {} is not imported: {error:#}", step.name));
        }
        progress.advance(1);
    }
    let Importer { mut report, unpictured, .. } = importer;
    report.notes.extend((unpictured > 0).then(|| {
        let works = counted(unpictured, "exhibit");
        format!("{works} without a picture can be asked about, but cannot be recognised")
    }));
    report.notes.extend(of_the_sheet);
    Ok(report)
}

/// The works that the spreadsheet describes, and what there is to say of it so far.
fn read(
    pictures: Option<&Path>,
    sheet: &Path,
    reading: &Reading,
) -> Result<(Vec<Incoming>, Report)> {
    let grid = Grid::read(sheet, reading)?;
    let files = pictures.map_or(Ok(Vec::new()), pictures::under)?;
    let planned = || -> Result<_> {
        let sheet::Sheet { rows, columns, notes, faults } = sheet::parse(grid, &reading.columns)?;
        let plan = plan::plan(rows, pictures.unwrap_or(Path::new("")), &files)?;
        folder::check_limits(plan.works.len(), 0)?;
        for Work { name, line, label, .. } in &plan.works {
            let is_sound =
                edit::check_name(name).and_then(|()| Document::default().with_label(label));
            is_sound.with_context(|| format!("line {line}"))?;
        }
        Ok((plan, Report { columns, notes, faults, ..Report::default() }))
    };
    let (plan, mut report) = planned().with_context(|| sheet.display().to_string())?;
    let unused = plan
        .unused
        .iter()
        .map(|path| format!("{} is not imported: no row names it", path.display()));
    report.notes.splice(..0, unused);
    report.faults.extend(plan.nameless);
    report.faults.extend(plan.missing.into_iter().filter(|_| pictures.is_some()));
    let mut progress = Progress::steps("reading", 0, plan.works.len());
    let incoming =
        plan.works.into_iter().map(Incoming::new).inspect(|_| progress.advance(1)).collect();
    Ok((incoming, report))
}

impl Importer {
    /// A work that a curator has removed gets no step, unless its row has changed.
    fn steps<'a>(
        &mut self,
        venue: &Path,
        incoming: &'a [Incoming],
        known: &'a [Known],
    ) -> Result<Vec<Step<'a>>> {
        let exhibits = Matcher::new(incoming, known, &self.sheet, self.replace).exhibits()?;
        let removed = Known::all_in(&venue.join(edit::REMOVED), incoming).unwrap_or_default();
        let removed = Matcher::new(incoming, &removed, &self.sheet, false);
        let mut taken: HashSet<String> =
            known.iter().map(|one| folder::identity(&one.name)).collect();
        // A row that gives a name has the first claim to it.
        let mut works = Vec::from_iter(incoming.iter().zip(exhibits));
        works.sort_by_key(|(new, _)| {
            (new.work.naming != Naming::Folder, new.work.naming == Naming::Made)
        });
        let mut steps = Vec::new();
        for (new, old) in works {
            let Work { name: wanted, line, .. } = &new.work;
            if let Some(old) = old {
                steps.push(Step { new, name: old.name.clone(), old: Some(old) });
            } else if let Some(gone) = removed.unchanged(new).filter(|_| !self.replace) {
                self.report.notes.push(format!(
                    "line {line} is left out, since it was removed to {}; move it back, or add --replace",
                    gone.path.display()
                ));
            } else {
                let name = edit::unused(wanted, "", |name| taken.contains(&folder::identity(name)));
                // A catalogue may have hundreds of works of one title, which their numbers tell apart.
                let is_numbered =
                    new.work.naming == Naming::Made && new.work.label.catalogue_key().is_some();
                self.report.notes.extend((name != *wanted && !is_numbered).then(|| {
                    format!("line {line} is the new exhibit {name}, since {wanted} is the name of another work")
                }));
                taken.insert(folder::identity(&name));
                steps.push(Step { new, name, old: None });
            }
        }
        steps.sort_by_key(|step| step.new.work.line);
        Ok(steps)
    }

    /// A picture that a curator has deleted does not come back.
    fn new_pictures<'a>(
        &self,
        step: &Step<'a>,
    ) -> impl Iterator<Item = &'a known::Picture> + use<'a> {
        let (old, replace) = (step.old, self.replace);
        step.new.pictures.iter().filter(move |picture| {
            old.is_none_or(|old| {
                if replace { old.copy_of(picture).is_none() } else { !old.has_had(picture) }
            })
        })
    }

    fn take(&mut self, step: &Step) -> Result<()> {
        let (Step { new, name, old }, empty) = (step, (Label::default(), Record::default()));
        let Work { line, label: row, .. } = &new.work;
        if let Some(fault) = old.and_then(|old| old.fault.as_ref()) {
            bail!("{fault}");
        }
        let (present, before) = old.map_or((&empty.0, &empty.1), |old| (&old.label, &old.record));
        let Merged { label, kept, facts_conflict } = match self.replace {
            true => Merged { label: present.overlaid_with(row), ..Merged::default() },
            false => merge::merge(present, row, before, &self.sheet),
        };
        let mut record = before.clone();
        // Facts that were not taken stay unrecorded, so the conflict is named until it is settled.
        let mut given = row.clone();
        if facts_conflict {
            given.facts.clear();
            given.translations.values_mut().for_each(|translation| translation.facts.clear());
        }
        record.add_row(&self.sheet, &new.work, given);
        record.sources.extend(new.sources.iter().cloned());
        record.pictures.extend(new.pictures.iter().filter_map(|picture| picture.checksum.clone()));
        let mut pictures = Vec::new();
        for picture in self.new_pictures(step) {
            match NewPicture::of_file(&picture.path) {
                Ok(usable) => pictures.push(usable),
                Err(error) => {
                    self.report.faults.push(format!("line {line}: {error:#}"));
                    record.pictures.retain(|checksum| Some(checksum) != picture.checksum.as_ref());
                }
            }
        }
        let has_picture = !pictures.is_empty() || old.is_some_and(|old| !old.pictures.is_empty());
        let label = (label != *present || old.is_none()).then_some(label);
        let record = (record != *before).then(|| record.to_toml()).transpose()?;
        let Report { exhibits, pictures: added, notes, faults, .. } = &mut self.report;
        if let Some(editor) = &self.editor {
            let record = record.map(|text| (Record::FILE, text));
            let saved =
                editor.save(name, Change { label, pictures, record, ..Change::default() })?;
            *added += saved.pictures;
            notes.extend(saved.kept.map(|copy| {
                format!("the text of {name} is replaced; the old text is in {}", copy.display())
            }));
        } else {
            *added += pictures.len();
            notes.extend(old.and(label).map(|_| format!("the text of {name} would be replaced")));
        }
        *exhibits += 1;
        notes.extend((!kept.is_empty()).then(|| {
            format!(
                "{name} keeps its own {}, unlike line {line}; add --replace to take the sheet's",
                kept.join(", ")
            )
        }));
        faults.extend(facts_conflict.then(|| {
            format!("line {line}: the facts of {name} were changed both in the sheet and in the venue, and the venue's stay; make them agree, or add --replace")
        }));
        self.unpictured += usize::from(!has_picture);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;

    use super::*;
    use crate::venue::document::Findings;

    #[test]
    fn fuzz_venue_files() {
        let seeds = [
            "Our works\n\nPicture;Title;Low;Fact;Fact\na.jpg;\"A \"\"b\"\"\";Short.;\"One.\nTwo.\";\nb;Été;;;\n",
            "name\timage\ttext\nminerva\tb/1.png, a\tA bust.\n",
            "title,text,fact\n<i>a</i>,\"<p>St.\nÉ &amp; <x y<br>\",\"- a-\n- c.\n1\"\n",
            "version = 1\nTitle = 1984\nsolid = true\nlow = \"é\"\nfacts = ['It is old.', # a\n'']\n",
        ];
        crate::testing::fuzz(&seeds, |bytes| {
            let text = String::from_utf8_lossy(bytes);
            if let Ok(document) = Document::parse(&text) {
                let mut label = document.label(&mut Findings::default());
                label.facts.insert(0, "It is new.".into());
                let written = document.with_label(&label).and_then(|text| Document::parse(&text));
                assert_eq!(written.unwrap().label(&mut Findings::default()), label);
            }
            let files = ["p/a.jpg", "p/b/1.png", "p/Été.JPG"].map(PathBuf::from);
            sheet::parse_text(&text)
                .and_then(|sheet| plan::plan(sheet.rows, Path::new("p"), &files))
                .ok();
        });
    }
}
