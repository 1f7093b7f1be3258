//! A venue's folder, in which each folder is one exhibit.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::document::{Document, Findings};
use super::label::{Label, Place};
use crate::sys::text::folded;

const MAX_EXHIBITS: usize = 2_000;
/// Each takes 90 kB of memory.
pub const MAX_PICTURES: usize = 5_000;
const PICTURE_FORMATS: &[&str] = &[
    "avif", "bmp", "gif", "heic", "heif", "jfif", "jpe", "jpeg", "jpg", "png", "tif", "tiff",
    "webp",
];

#[derive(Debug, Default, PartialEq)]
pub struct Exhibit {
    /// Its folder's name.
    pub name: String,
    pub label: Label,
    pub pictures: Vec<PathBuf>,
}

pub struct Folder {
    pub path: PathBuf,
    pub place: Place,
    /// In the order of their names.
    pub exhibits: Vec<Arc<Exhibit>>,
    /// What has been left out, and why.
    pub faults: Vec<String>,
    /// How many of those are whole files of text that cannot be read.
    pub unreadable: usize,
    /// The keys in its files that docent does not know.
    pub notes: Vec<String>,
}

impl Exhibit {
    pub fn title(&self) -> String {
        self.label.title.clone().unwrap_or_else(|| self.name.replace(['-', '_'], " "))
    }

    fn read(path: &Path, findings: &mut Findings) -> Result<Self> {
        let mut entries = entries(path)?;
        let label = take_text(&mut entries, Label::FILE, Document::label, findings)?;
        let (pictures, others): (Vec<_>, _) = entries.into_iter().partition(|one| is_picture(one));
        findings.faults.extend(others.iter().map(|other| {
            format!("{} is ignored: it is neither a picture nor {}", other.display(), Label::FILE)
        }));
        Ok(Self { name: file_name(path), label, pictures })
    }
}

impl Folder {
    /// It reads no picture.
    pub fn read(path: &Path) -> Result<Self> {
        let (folders, mut files): (Vec<_>, _) =
            entries(path).context("venue.dir")?.into_iter().partition(|entry| entry.is_dir());
        check_limits(folders.len(), 0)?;
        let (mut exhibits, mut findings) = (Vec::new(), Findings::default());
        let place = take_text(&mut files, Place::FILE, Document::place, &mut findings);
        let unreadable = usize::from(place.is_err()) + folders.len();
        let place = place.unwrap_or_else(|error| {
            findings
                .faults
                .push(format!("the venue's facts and its help text are left out: {error:#}"));
            Place::default()
        });
        findings.faults.extend(files.iter().filter(|file| is_picture(file)).map(|loose| {
            format!("{} is ignored: put it in a folder named for its exhibit", loose.display())
        }));
        let mut names = HashMap::new();
        for folder in folders {
            let own = file_name(&folder);
            match Exhibit::read(&folder, &mut findings) {
                Ok(exhibit) => exhibits.push(Arc::new(exhibit)),
                Err(error) => findings.faults.push(format!("{own} is left out: {error:#}")),
            }
            findings.faults.extend(names.insert(identity(&own), own.clone()).map(|twin| {
                format!("{twin:?} and {own:?} are one name; move one work's files into one folder, or rename one of two works")
            }));
        }
        let Findings { faults, notes } = findings;
        let unreadable = unreadable - exhibits.len();
        let folder = Self { path: path.to_owned(), place, exhibits, faults, unreadable, notes };
        folder.has_room_for(0, 0).map(|()| folder)
    }

    pub(super) fn has_room_for(&self, exhibits: usize, pictures: usize) -> Result<()> {
        let held: usize = self.exhibits.iter().map(|exhibit| exhibit.pictures.len()).sum();
        check_limits(self.exhibits.len() + exhibits, held + pictures)
    }
}

pub fn check_limits(exhibits: usize, pictures: usize) -> Result<()> {
    for (count, most, things) in
        [(exhibits, MAX_EXHIBITS, "exhibits"), (pictures, MAX_PICTURES, "pictures")]
    {
        ensure!(count <= most, "{count} {things} are over a venue's limit of {most}");
    }
    Ok(())
}

/// In order, without hidden ones and those that file managers and copying tools leave behind.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let list = || -> std::io::Result<Vec<PathBuf>> {
        folder.read_dir()?.map(|entry| Ok(entry?.path())).collect()
    };
    let mut paths = list().with_context(|| format!("cannot read {}", folder.display()))?;
    paths.retain(|path| !is_hidden(&file_name(path)));
    paths.sort();
    Ok(paths)
}

pub fn is_hidden(name: &str) -> bool {
    let litter = ["thumbs.db", "desktop.ini", "__macosx", "lost+found"];
    litter.contains(&&*name.to_lowercase()) || name.starts_with('.')
        || name.ends_with('~')
        // Syncthing keeps the losing side of a conflict beside the file.
        || name.contains(".sync-conflict-")
}

/// Two names are one if they differ only in letter case, spacing or the way an accent is stored.
pub fn identity(name: &str) -> String {
    Vec::from_iter(folded(name).split_whitespace()).join(" ")
}

/// The one of `files` that has this name, in any letter case.
pub fn text_file<'a>(files: &'a [PathBuf], name: &str) -> Result<Option<&'a PathBuf>> {
    let found: Vec<_> = files.iter().filter(|file| is_named(file, name)).collect();
    ensure!(found.len() < 2, "{} differs from another only in letter case", found[0].display());
    Ok(found.first().copied())
}

/// Takes the file with this name out of `files`, and reads it with `read`.
fn take_text<T: Default>(
    files: &mut Vec<PathBuf>,
    name: &str,
    read: fn(&Document, &mut Findings) -> T,
    findings: &mut Findings,
) -> Result<T> {
    let Some(file) = text_file(files, name)?.cloned() else { return Ok(T::default()) };
    files.retain(|other| *other != file);
    let mut own = Findings::default();
    let text = read(&Document::read(&file)?, &mut own);
    let in_file = |finding| format!("{}: {finding}", file.display());
    findings.faults.extend(own.faults.into_iter().map(in_file));
    findings.notes.extend(own.notes.into_iter().map(in_file));
    Ok(text)
}

fn is_named(path: &Path, name: &str) -> bool {
    path.is_file() && file_name(path).eq_ignore_ascii_case(name)
}

pub fn is_picture(path: &Path) -> bool {
    let is_known = |format: &std::ffi::OsStr| {
        PICTURE_FORMATS.iter().any(|known| format.eq_ignore_ascii_case(known))
    };
    path.is_file() && path.extension().is_none_or(is_known)
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
