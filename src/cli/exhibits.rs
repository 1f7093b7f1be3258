use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use encoding_rs::Encoding;

use super::settings::{Settings, usage};
use crate::api::config::Config;
use crate::link::http;
use crate::sys::progress::Progress;
use crate::sys::text::{counted, printable};
use crate::venue::edit::{self, Change, Editor, NewPicture};
use crate::venue::{Folder, check, import, revision};
use docent_kernel::threads::compute;

const TO_TAKE_EFFECT: &str =
    "A running docent takes this up by itself, or at once on `docent tell reload`.";

#[derive(clap::Subcommand)]
pub enum Action {
    /// Show each exhibit's name, title, pictures and facts
    List,
    /// Teach an exhibit, or give it more pictures
    Add {
        name: String,
        /// Pictures, or videos that walk round it, of which up to 12 frames are taken
        #[arg(value_name = "PICTURE", required_unless_present = "view")]
        pictures: Vec<PathBuf>,
        /// Take what the running daemon sees now
        #[arg(long)]
        view: bool,
    },
    /// Move an exhibit to the venue's .removed folder
    Remove { name: String },
    /// Make or update exhibits from a spreadsheet and a folder of pictures
    Import(Import),
    /// Find pictures that are too plain, exhibits that could be confused, and missing text
    Check,
    /// Print the venue's revision, which each robot's status gives too
    Revision {
        /// Also store it in the folder, so that robots take up only a whole copy
        #[arg(long)]
        seal: bool,
    },
}

#[derive(clap::Args)]
pub struct Import {
    /// A CSV, TSV, xlsx or ods file with a row for each exhibit, and the folder of their pictures if they have any
    #[arg(value_names = ["FOLDER", "SPREADSHEET"], required = true, num_args = 1..=2)]
    paths: Vec<PathBuf>,
    /// Say what a column holds, such as "Künstler=maker", "Notes=fact", "Text 2=text_de" or "Owner=none"
    #[arg(long = "column", value_name = "HEADING=FIELD")]
    columns: Vec<import::Choice>,
    /// The sheet of a workbook [default: the first that has headings]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// How a CSV or TSV file was saved, such as macintosh or windows-1250, if it is misread
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    encoding: Option<&'static Encoding>,
    /// Take the spreadsheet's texts and pictures even where they were corrected or removed since
    #[arg(long)]
    replace: bool,
    /// Show what would be done, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Action {
    pub fn run(self, settings: &Settings) -> Result<ExitCode> {
        let config = settings.load()?;
        let unset = || {
            usage(anyhow!("no venue is set; add --set venue.dir=FOLDER, or set it in the config"))
        };
        let venue = config.venue.dir().ok_or_else(unset)?;
        match self {
            Self::List => list(&venue),
            Self::Add { name, pictures, view } => {
                add(&venue, &name, &pictures, view.then_some(&config))
            }
            Self::Remove { name } => {
                let kept = Editor::open(&venue)?.remove(&name)?;
                report(&[], [format!("Moved {name} to {}. {TO_TAKE_EFFECT}", kept.display())])
            }
            Self::Import(import) => import.run(&venue),
            Self::Revision { seal } => {
                let present = revision::of_files(&Folder::read(&venue)?);
                if seal {
                    revision::seal(&venue, &present)?;
                } else if let Some(sealed) =
                    revision::sealed(&venue).filter(|sealed| *sealed != present)
                {
                    log::warn!(
                        "it is sealed as {sealed}, so robots will not take it up; add --seal"
                    );
                }
                report(&[], [present])
            }
            Self::Check => {
                let mut folder = Folder::read(&venue)?;
                let found = compute(|| check::check(&mut folder, &config))?;
                let (exhibits, faults) = (
                    counted(folder.exhibits.len(), "exhibit"),
                    counted(found.faults.len(), "fault"),
                );
                let place = folder.place.name.map(|name| format!("{name}: ")).unwrap_or_default();
                report(
                    &found.faults,
                    notes(&folder.notes)
                        .chain(notes(&found.notes))
                        .chain([format!("{place}{exhibits}, {faults}.")]),
                )
            }
        }
    }
}

impl Import {
    fn run(self, venue: &Path) -> Result<ExitCode> {
        let Self { paths, columns, sheet: worksheet, encoding, replace, dry_run } = self;
        let (pictures, sheet) = match &paths[..] {
            [sheet, pictures] if pictures.is_dir() => (Some(pictures.as_path()), sheet),
            [pictures, sheet] => (Some(pictures.as_path()), sheet),
            [sheet] if !sheet.is_dir() => (None, sheet),
            _ => return Err(usage(anyhow!("name one spreadsheet, after the folder of pictures"))),
        };
        let reading = import::Reading { encoding, worksheet, columns };
        let options = import::Options { reading, replace, is_dry_run: dry_run };
        let done = compute(|| import::import(venue, pictures, sheet, &options))?;
        let (exhibits, pictures) =
            (counted(done.exhibits, "exhibit"), counted(done.pictures, "new picture"));
        let outcome = match dry_run {
            true => format!(
                "Would import {exhibits}, with {pictures}. Nothing was changed. To take a column otherwise, add --column \"HEADING=FIELD\"."
            ),
            false => format!("Imported {exhibits}, with {pictures}."),
        };
        report(&[], done.columns.iter().map(|column| format!("column {column}")))?;
        report(&done.faults, notes(&done.notes).chain([outcome]))
    }
}

fn list(venue: &Path) -> Result<ExitCode> {
    let Folder { exhibits, faults, notes, .. } = Folder::read(venue)?;
    faults.iter().chain(&notes).for_each(|fault| log::warn!("{fault}"));
    let width = exhibits.iter().map(|exhibit| exhibit.name.chars().count()).max().unwrap_or(0);
    let lines = exhibits.iter().map(|exhibit| {
        let (pictures, facts) = (
            counted(exhibit.pictures.len(), "picture"),
            counted(exhibit.label.facts.len(), "fact"),
        );
        format!("{:width$}  {} ({pictures}, {facts})", exhibit.name, exhibit.title())
    });
    report(&[], lines)
}

/// `daemon` is the config of one whose view is wanted. If any picture is bad, nothing is added.
fn add(venue: &Path, name: &str, files: &[PathBuf], daemon: Option<&Config>) -> Result<ExitCode> {
    edit::check_name(name).map_err(usage)?;
    let (mut pictures, mut progress) = (Vec::new(), Progress::steps("reading", 0, files.len()));
    for file in files {
        pictures.extend(NewPicture::all_in(file)?);
        progress.advance(1);
    }
    drop(progress);
    if let Some(config) = daemon {
        pictures.push(NewPicture::jpeg("view", http::present_view(&config.http)?));
    }
    edit::create(venue)?;
    let saved = Editor::open(venue)?.add(name, Change { pictures, ..Change::default() })?;
    let added = counted(saved.pictures, "new picture");
    report(&[], [format!("Added {added} to {}. {TO_TAKE_EFFECT}", saved.name)])
}

fn encoding(name: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(name.as_bytes())
        .ok_or("name one as the web does, such as macintosh, windows-1250 or shift_jis")
}

fn notes(notes: &[String]) -> impl Iterator<Item = String> {
    notes.iter().map(|note| format!("note: {note}"))
}

fn report(faults: &[String], lines: impl IntoIterator<Item = String>) -> Result<ExitCode> {
    for line in faults.iter().map(|fault| format!("fault: {fault}")).chain(lines) {
        writeln!(std::io::stdout(), "{}", printable(&line))?;
    }
    Ok(if faults.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
