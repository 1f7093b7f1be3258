//! Changing a venue's folder. Nothing is deleted: what is removed or replaced moves to `.removed`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::folder::{self, Folder};
use super::index::read_picture;
use super::label::{self, Label};
use crate::capture::{Footage, Thumbnail, decode_still, read_full_size};
use crate::sys::files;

const REMOVED: &str = ".removed";
const MAX_NAME_BYTES: usize = 200;
/// The pictures that are taken from a video.
const VIDEO_FRAMES: usize = 6;

/// A picture that is known to be usable.
pub struct NewPicture {
    name: PathBuf,
    content: Content,
}

enum Content {
    File(PathBuf),
    Bytes(Vec<u8>),
}

impl NewPicture {
    /// A picture as it is, or a few frames of a video.
    pub fn all_in(path: &Path) -> Result<Vec<Self>> {
        if folder::is_picture(path) {
            return Ok(vec![Self::of_file(path)?]);
        }
        let Footage::Frames(video) = read_full_size(path, VIDEO_FRAMES)? else {
            anyhow::bail!("{} is too plain to recognise", path.display())
        };
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let frames = video.pictures.iter().zip(1..);
        frames
            .map(|(frame, number)| Ok(Self::jpeg(&format!("{stem}-{number}"), frame.to_jpeg()?)))
            .collect()
    }

    pub fn jpeg(stem: &str, bytes: Vec<u8>) -> Self {
        Self { name: format!("{stem}.jpg").into(), content: Content::Bytes(bytes) }
    }

    /// The bytes of a picture's file, which are kept as they are.
    pub fn photograph(bytes: Vec<u8>) -> Result<Self> {
        let picture = decode_still(&bytes).context("cannot read the photograph")?;
        ensure!(
            Thumbnail::of(&picture).blank().is_none(),
            "the photograph is too plain to recognise; use one with more detail"
        );
        let name = Path::new("photograph")
            .with_extension(image::guess_format(&bytes)?.extensions_str()[0]);
        Ok(Self { name, content: Content::Bytes(bytes) })
    }

    pub(super) fn of_file(path: &Path) -> Result<Self> {
        read_picture(path)?;
        Ok(Self { name: folder::file_name(path).into(), content: Content::File(path.to_owned()) })
    }

    /// Returns whether the exhibit did not have it yet.
    pub(super) fn put_in(self, exhibit: &Path) -> Result<bool> {
        let bytes = match self.content {
            Content::File(path) => {
                fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?
            }
            Content::Bytes(bytes) => bytes,
        };
        let is_same = |other: &PathBuf| {
            folder::is_picture(other) && fs::read(other).is_ok_and(|other| other == bytes)
        };
        if exhibit.exists() && folder::entries(exhibit)?.iter().any(is_same) {
            return Ok(false);
        }
        // A name that starts with a dot would hide it.
        let name = self.name.to_string_lossy();
        files::write_atomically(&unused(&exhibit.join(name.trim_start_matches('.'))), &bytes)?;
        Ok(true)
    }
}

/// Makes the venue and the exhibit if need be. Returns how many of `pictures` were new to it.
pub fn add(venue: &Path, name: &str, pictures: Vec<NewPicture>) -> Result<usize> {
    let exhibit = exhibit_path(venue, name)?;
    open(venue)?.has_room_for(usize::from(!exhibit.exists()), pictures.len())?;
    pictures.into_iter().map(|picture| picture.put_in(&exhibit).map(usize::from)).sum()
}

/// Returns where it now is.
pub fn remove(venue: &Path, name: &str) -> Result<PathBuf> {
    let exhibit = existing_path(venue, name)?;
    let kept = place_among_removed(venue, name)?;
    fs::rename(&exhibit, &kept).with_context(|| format!("cannot move {}", exhibit.display()))?;
    Ok(kept)
}

/// `change` is given the present label. Returns where a file that this changes is kept.
pub fn write_label(
    venue: &Path,
    name: &str,
    change: impl FnOnce(Label) -> Label,
) -> Result<Option<PathBuf>> {
    let exhibit = exhibit_path(venue, name)?;
    let present = folder::entries(&exhibit)
        .unwrap_or_default()
        .into_iter()
        .find(|file| folder::is_named(file, Label::FILE));
    let old: Option<Label> = present.as_ref().and_then(|file| label::read(file).ok());
    let new = change(old.clone().unwrap_or_default());
    if old.as_ref() == Some(&new) {
        return Ok(None);
    }
    let (text, mut kept) = (new.to_toml()?, None);
    if let Some(file) = &present {
        let copy = kept.insert(place_among_removed(venue, &format!("{name}.toml"))?);
        fs::copy(file, copy)
            .with_context(|| format!("cannot keep a copy of {}", file.display()))?;
    }
    files::write_atomically(&present.unwrap_or(exhibit.join(Label::FILE)), text.as_bytes())?;
    Ok(kept)
}

/// Fails if a change to this exhibit could follow a link out of the venue's folder.
pub fn check_stays_within(venue: &Path, name: &str) -> Result<()> {
    for path in [exhibit_path(venue, name)?, venue.join(REMOVED)] {
        ensure!(
            !path.is_symlink(),
            "{} is a link, which the console does not write through",
            path.display()
        );
    }
    Ok(())
}

pub fn existing_path(venue: &Path, name: &str) -> Result<PathBuf> {
    let exhibit = exhibit_path(venue, name)?;
    ensure!(exhibit.is_dir(), "{} has no exhibit named {name:?}", venue.display());
    Ok(exhibit)
}

pub(super) fn open(venue: &Path) -> Result<Folder> {
    fs::create_dir_all(venue).with_context(|| format!("cannot make {}", venue.display()))?;
    Folder::read(venue)
}

/// A path that nothing has yet.
fn place_among_removed(venue: &Path, name: &str) -> Result<PathBuf> {
    let removed = venue.join(REMOVED);
    fs::create_dir_all(&removed).with_context(|| format!("cannot make {}", removed.display()))?;
    Ok(unused(&removed.join(name)))
}

pub fn exhibit_path(venue: &Path, name: &str) -> Result<PathBuf> {
    let is_plain = !name.contains(|c: char| c == '/' || c.is_control())
        && !name.starts_with('.')
        && !name.ends_with('~');
    ensure!(
        is_plain && !name.trim().is_empty() && name.len() <= MAX_NAME_BYTES,
        "{name:?} cannot name an exhibit: a name has 1 to {MAX_NAME_BYTES} bytes, no slash, no dot first and no ~ last"
    );
    Ok(venue.join(name))
}

/// `path`, with a number before its extension if it is taken.
fn unused(path: &Path) -> PathBuf {
    let (mut free, mut number) = (path.to_owned(), 1);
    while free.symlink_metadata().is_ok() {
        number += 1;
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        free = path
            .with_file_name(format!("{stem}-{number}"))
            .with_added_extension(path.extension().unwrap_or_default());
    }
    free
}
