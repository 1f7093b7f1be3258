//! A venue's folder, in which each folder is one exhibit.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;

use super::label::{self, Label, Place};
use crate::api::detail::Detail;

const MAX_EXHIBITS: usize = 2_000;
/// Each takes 90 kB of memory.
const MAX_PICTURES: usize = 5_000;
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
    pub name: Option<String>,
    pub facts: Vec<String>,
    /// In the order of their names.
    pub exhibits: Vec<Arc<Exhibit>>,
    /// What has been left out, and why.
    pub faults: Vec<String>,
}

impl Exhibit {
    pub fn title(&self) -> String {
        self.label.title.clone().unwrap_or_else(|| self.name.replace(['-', '_'], " "))
    }

    pub fn text(&self, detail: Detail) -> String {
        self.label.text(detail).map_or_else(|| self.title(), str::to_owned)
    }

    fn read(path: &Path, faults: &mut Vec<String>) -> Result<Self> {
        let mut entries = entries(path)?;
        let label = take_text(&mut entries, Label::FILE)?;
        let (pictures, others): (Vec<_>, _) = entries.into_iter().partition(|one| is_picture(one));
        faults.extend(others.iter().map(|other| {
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
        let (mut exhibits, mut faults) = (Vec::new(), Vec::new());
        let Place { name, facts } = take_text(&mut files, Place::FILE).unwrap_or_else(|error| {
            faults.push(format!("the venue's facts are left out: {error:#}"));
            Place::default()
        });
        faults.extend(files.iter().filter(|file| is_picture(file)).map(|loose| {
            format!("{} is ignored: put it in a folder named for its exhibit", loose.display())
        }));
        for folder in folders {
            match Exhibit::read(&folder, &mut faults) {
                Ok(exhibit) => exhibits.push(Arc::new(exhibit)),
                Err(error) => faults.push(format!("{} is left out: {error:#}", file_name(&folder))),
            }
        }
        let folder = Self { path: path.to_owned(), name, facts, exhibits, faults };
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

/// In order, without hidden ones and those that file managers leave behind.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let list = || -> std::io::Result<Vec<PathBuf>> {
        folder.read_dir()?.map(|entry| Ok(entry?.path())).collect()
    };
    let mut paths = list().with_context(|| format!("cannot read {}", folder.display()))?;
    paths.retain(|path| {
        let name = file_name(path).to_lowercase();
        let is_litter = ["thumbs.db", "desktop.ini", "__macosx", "lost+found"].contains(&&*name);
        !(is_litter || name.starts_with('.') || name.ends_with('~'))
    });
    paths.sort();
    Ok(paths)
}

/// Takes the file with this name, in any letter case, out of `files`, and reads it.
fn take_text<T: Default + DeserializeOwned>(files: &mut Vec<PathBuf>, name: &str) -> Result<T> {
    let found: Vec<_> = files.extract_if(.., |file| is_named(file, name)).collect();
    ensure!(found.len() < 2, "{} differs from another only in letter case", found[0].display());
    found.first().map_or_else(|| Ok(T::default()), |file| label::read(file))
}

pub fn is_named(path: &Path, name: &str) -> bool {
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
