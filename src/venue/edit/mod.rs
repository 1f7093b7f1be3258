//! Changing a venue's folder. Nothing is deleted: what is removed or replaced moves to `.removed`.

mod picture;
mod transaction;

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::document::{Document, Findings};
use super::folder::{self, Folder};
use super::label::{Label, Place};
pub use picture::NewPicture;
use transaction::Transaction;

pub(super) const REMOVED: &str = ".removed";
const MAX_NAME_BYTES: usize = 200;
/// The console waits this long for another writer, such as an import, and tries the lock this often.
const CONSOLE_PATIENCE: Duration = Duration::from_secs(20);
const RETRY_EVERY: Duration = Duration::from_millis(20);

/// The right to change a venue. It holds a lock on the folder, so there is one among all processes.
pub struct Editor {
    venue: PathBuf,
    may_follow_links: bool,
    _lock: File,
}

/// What one save puts in an exhibit.
#[derive(Default)]
pub struct Change {
    pub label: Option<Label>,
    pub pictures: Vec<NewPicture>,
    /// The names of the pictures' files that it is to lose.
    pub removed: Vec<String>,
    /// A hidden file's name and text.
    pub record: Option<(&'static str, String)>,
}

pub struct Saved {
    /// The exhibit's name, as its folder spells it.
    pub name: String,
    /// How many of the pictures it did not have.
    pub pictures: usize,
    /// Where the file of a label that was replaced is kept.
    pub kept: Option<PathBuf>,
}

impl Editor {
    /// Waits for any other writer to finish.
    pub fn open(venue: &Path) -> Result<Self> {
        let lock = open_folder(venue)?;
        if !try_lock(&lock, venue)? {
            log::info!("waiting for another change to {} to finish", venue.display());
            lock.lock().with_context(|| format!("cannot lock {}", venue.display()))?;
        }
        Ok(Self { venue: venue.to_owned(), may_follow_links: true, _lock: lock })
    }

    /// One that never writes through a link. `None` if another writer takes too long.
    pub fn for_console(venue: &Path) -> Result<Option<Self>> {
        create(venue)?;
        let (lock, deadline) = (open_folder(venue)?, Instant::now() + CONSOLE_PATIENCE);
        while !try_lock(&lock, venue)? {
            if Instant::now() > deadline {
                return Ok(None);
            }
            std::thread::sleep(RETRY_EVERY);
        }
        Ok(Some(Self { venue: venue.to_owned(), may_follow_links: false, _lock: lock }))
    }

    /// The folder of the exhibit that has this name, however it is spelled, or else where it would be.
    pub fn path_of(&self, name: &str) -> Result<PathBuf> {
        check_name(name)?;
        let mut path = self.venue.join(name);
        if !path.is_dir() {
            let (mut twins, wanted) = (folder::entries(&self.venue)?, folder::identity(name));
            twins.retain(|entry| {
                folder::identity(&folder::file_name(entry)) == wanted && entry.is_dir()
            });
            if let [one, other, ..] = &twins[..] {
                bail!("{name:?} could be {} or {}", one.display(), other.display());
            }
            path = twins.pop().unwrap_or_else(|| self.venue.join(name.trim()));
        }
        for path in [&path, &self.venue.join(REMOVED)] {
            ensure!(
                self.may_follow_links || !path.is_symlink(),
                "{} is a link, which the console does not write through",
                path.display()
            );
        }
        Ok(path)
    }

    pub fn existing_path(&self, name: &str) -> Result<PathBuf> {
        let exhibit = self.path_of(name)?;
        ensure!(exhibit.is_dir(), "{} has no exhibit named {name:?}", self.venue.display());
        Ok(exhibit)
    }

    /// Fails if the venue would then be over its limits. Otherwise it is `save`.
    pub fn add(&self, name: &str, change: Change) -> Result<Saved> {
        let is_new = !self.path_of(name)?.exists();
        Folder::read(&self.venue)?.has_room_for(usize::from(is_new), change.pictures.len())?;
        self.save(name, change)
    }

    /// Makes all of the change, and the exhibit if need be, or fails and changes nothing.
    pub fn save(
        &self,
        name: &str,
        Change { label, pictures, removed, record }: Change,
    ) -> Result<Saved> {
        let exhibit = self.path_of(name)?;
        let files = if exhibit.exists() { folder::entries(&exhibit)? } else { Vec::new() };
        let is_removed =
            |file: &PathBuf| folder::is_picture(file) && removed.contains(&folder::file_name(file));
        let (removed, files): (Vec<_>, Vec<_>) = files.into_iter().partition(is_removed);
        let mut transaction = Transaction::begin(&exhibit)?;
        let pictures = put_pictures(&mut transaction, pictures, &files)?;
        let replaced = match label {
            Some(label) => put_label(&mut transaction, &label, &files)?,
            None => None,
        };
        if let Some((file, text)) = record {
            transaction.put(file, text.as_bytes())?;
        }
        let name = folder::file_name(&exhibit);
        let mut copies = Vec::new();
        let keep_and_commit = || {
            for file in &removed {
                let stem = format!("{name}-{}", file.file_stem().unwrap_or_default().display());
                let ending = file.extension().map(|ending| format!(".{}", ending.display()));
                let stem = &stem[..stem.floor_char_boundary(MAX_NAME_BYTES)];
                copies.push(self.keep_copy(file, stem, &ending.unwrap_or_default())?);
                transaction.remove(&folder::file_name(file));
            }
            let kept = replaced.map(|file| self.keep_copy(file, &name, ".toml")).transpose()?;
            copies.extend(kept.clone());
            transaction.commit().map(|()| kept)
        };
        let kept = keep_and_commit();
        let kept =
            kept.inspect_err(|_| copies.iter().for_each(|copy| drop(fs::remove_file(copy))))?;
        Ok(Saved { name, pictures, kept })
    }

    /// Returns where it now is.
    pub fn remove(&self, name: &str) -> Result<PathBuf> {
        let exhibit = self.existing_path(name)?;
        let kept = self.place_among_removed(&folder::file_name(&exhibit), "")?;
        fs::rename(&exhibit, &kept)
            .with_context(|| format!("cannot move {}", exhibit.display()))?;
        Ok(kept)
    }

    fn keep_copy(&self, file: &Path, name: &str, ending: &str) -> Result<PathBuf> {
        let copy = self.place_among_removed(name, ending)?;
        fs::copy(file, &copy)
            .with_context(|| format!("cannot keep a copy of {}", file.display()))?;
        Ok(copy)
    }

    /// A path that nothing has yet.
    fn place_among_removed(&self, name: &str, ending: &str) -> Result<PathBuf> {
        let removed = self.venue.join(REMOVED);
        create(&removed)?;
        let is_taken = |name: &str| removed.join(name).symlink_metadata().is_ok();
        Ok(removed.join(unused(name, ending, is_taken)))
    }
}

/// Makes the folder if need be.
pub fn create(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))
}

/// The file of one of an exhibit's pictures, both by their exact names.
pub fn picture_path(venue: &Path, exhibit: &str, file: &str) -> Result<PathBuf> {
    check_name(exhibit)?;
    let files = folder::entries(&venue.join(exhibit))?;
    let path =
        files.into_iter().find(|path| folder::file_name(path) == file && folder::is_picture(path));
    path.with_context(|| format!("{exhibit} has no picture {file:?}"))
}

/// The label in an exhibit's folder.
pub fn read_label(exhibit: &Path) -> Result<Label> {
    let files = folder::entries(exhibit)?;
    let document = folder::text_file(&files, Label::FILE)?.map(|file| Document::read(file));
    Ok(document.transpose()?.unwrap_or_default().label(&mut Findings::default()))
}

pub fn check_name(name: &str) -> Result<()> {
    let is_plain = !name.contains(|c: char| c == '/' || c.is_control());
    let (is_short, name) = (name.len() <= MAX_NAME_BYTES, name.trim());
    ensure!(
        is_plain && is_short && !name.is_empty() && !name.starts_with('.') && !name.ends_with('~'),
        "{name:?} cannot name an exhibit: a name has 1 to {MAX_NAME_BYTES} bytes, no slash, no dot first and no ~ last"
    );
    ensure!(
        !folder::is_hidden(name) && !name.eq_ignore_ascii_case(Place::FILE),
        "{name:?} cannot name an exhibit: it has another use in a venue's folder"
    );
    Ok(())
}

/// `stem` and `ending`, with a number between them if that is taken.
pub(super) fn unused(stem: &str, ending: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let (mut name, mut number) = (format!("{stem}{ending}"), 1);
    while is_taken(&name) {
        number += 1;
        name = format!("{stem}-{number}{ending}");
    }
    name
}

fn open_folder(venue: &Path) -> Result<File> {
    File::open(venue).with_context(|| format!("cannot read {}", venue.display()))
}

/// Returns whether the lock was free.
fn try_lock(lock: &File, venue: &Path) -> Result<bool> {
    match lock.try_lock() {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => {
            Err(error).context(format!("cannot lock {}", venue.display()))
        }
    }
}

/// `files` are those that the exhibit has. Returns how many of `pictures` are not among them.
fn put_pictures(
    transaction: &mut Transaction,
    pictures: Vec<NewPicture>,
    files: &[PathBuf],
) -> Result<usize> {
    let mut held: Vec<_> = files.iter().filter(|file| folder::is_picture(file)).cloned().collect();
    let before = held.len();
    for picture in pictures {
        let (name, bytes) = picture.into_file()?;
        let is_same = |other: &PathBuf| {
            other.metadata().is_ok_and(|other| other.len() == bytes.len() as u64)
                && fs::read(other).is_ok_and(|other| other == bytes)
        };
        if !held.iter().any(is_same) {
            let (stem, ending) = name.split_at(name.rfind('.').unwrap_or(name.len()));
            let name = unused(stem, ending, |name| transaction.has(name));
            held.push(transaction.put(&name, &bytes)?);
        }
    }
    Ok(held.len() - before)
}

/// Returns the one of `files` that this replaces. One that cannot be read is replaced whole.
fn put_label<'a>(
    transaction: &mut Transaction,
    label: &Label,
    files: &'a [PathBuf],
) -> Result<Option<&'a Path>> {
    let file = folder::text_file(files, Label::FILE)?;
    let document = file.and_then(|file| Document::read(file).ok());
    if document.as_ref().is_some_and(|old| old.label(&mut Findings::default()) == *label) {
        return Ok(None);
    }
    let text = document.unwrap_or_default().with_label(label)?;
    transaction
        .put(&file.map_or(Label::FILE.into(), |file| folder::file_name(file)), text.as_bytes())?;
    Ok(file.map(PathBuf::as_path))
}
