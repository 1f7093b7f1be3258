//! What is worked out from each exhibit's pictures. It is kept in docent's cache, one file to an
//! exhibit, and worked out again when one of those pictures changes.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::folder::{Exhibit, Folder};
use super::revision;
use super::vision::{Embedding, PictureEmbedder, Template};
use crate::api::config::{self, Config};
use crate::capture::{Footage, Picture, read_full_size};
use crate::sys::files;
use crate::sys::progress::Progress;

/// It is part of each file's name. Raise it when a template or an embedding would come out differently.
const VERSION: u32 = 2;

#[derive(Default, Serialize, Deserialize)]
pub struct Entry {
    /// One for each picture that could be read, with that picture's number.
    pub templates: Vec<(usize, Template)>,
    /// Only a solid exhibit has them.
    pub embeddings: Vec<Embedding>,
    /// Of the pictures' bytes, for the venue's revision.
    pub checksum: String,
    /// Whether it was made without the network that it needed, and is to be made again once that is there.
    lacks_network: bool,
}

pub struct Index {
    /// In the order of the folder's exhibits.
    pub entries: Vec<Entry>,
    /// It is kept only for a venue with a solid exhibit.
    pub embedder: Option<Arc<PictureEmbedder>>,
}

struct Indexer<'a> {
    config: &'a Config,
    /// `Some(None)` once it has failed to load.
    embedder: Option<Option<Arc<PictureEmbedder>>>,
    faults: &'a mut Vec<String>,
}

impl Index {
    /// Adds the pictures that cannot be used to the folder's faults. `loaded` saves loading the network again.
    pub fn of(
        folder: &mut Folder,
        config: &Config,
        loaded: Option<Arc<PictureEmbedder>>,
    ) -> Result<Self> {
        let venue = files::sha256(folder.path.canonicalize()?.as_os_str().as_encoded_bytes());
        let cache = config::cache_dir().ok().map(|cache| cache.join("exhibits").join(venue));
        let mut indexer =
            Indexer { config, embedder: loaded.map(Some), faults: &mut folder.faults };
        let mut progress = Progress::steps("indexing exhibits", 0, folder.exhibits.len());
        let (mut entries, mut used, mut unsaved) = (Vec::new(), HashSet::new(), None);
        for exhibit in &folder.exhibits {
            let file = cache.as_ref().map(|cache| cache.join(fingerprint(exhibit)));
            entries.push(
                match file
                    .as_deref()
                    .and_then(read)
                    .filter(|entry| !entry.lacks_network || indexer.embedder().is_none())
                {
                    Some(entry) => entry,
                    None => {
                        log::debug!("indexing {}", exhibit.name);
                        let (entry, is_whole) = indexer.entry(exhibit)?;
                        // One with a fault is not kept, so that the fault is named at every start.
                        if let Some(file) = file.as_deref().filter(|_| is_whole) {
                            unsaved = write(file, &entry).err().or(unsaved);
                        }
                        entry
                    }
                },
            );
            used.extend(file);
            progress.advance(1);
        }
        if let Some(error) = unsaved {
            log::warn!("the exhibits will be indexed again at each start: {error:#}");
        }
        cache.iter().for_each(|cache| prune(cache, &used));
        let has_solids = entries.iter().any(|entry| !entry.embeddings.is_empty());
        if has_solids {
            indexer.embedder();
        }
        Ok(Self { entries, embedder: indexer.embedder.flatten().filter(|_| has_solids) })
    }
}

impl Indexer<'_> {
    /// With whether nothing is missing from it.
    fn entry(&mut self, exhibit: &Exhibit) -> Result<(Entry, bool)> {
        let (mut entry, mut is_flat) =
            (Entry { checksum: revision::of_pictures(exhibit), ..Entry::default() }, true);
        for (number, path) in exhibit.pictures.iter().enumerate() {
            match read_picture(path) {
                Ok(picture) => {
                    // All pictures of a flat thing can be laid over each other.
                    if let Some((_, first)) = entry.templates.first() {
                        is_flat = is_flat && first.overlays(&picture)?;
                    }
                    entry.templates.push((number, Template::of(&picture)?));
                }
                Err(error) => self.faults.push(format!("{error:#}")),
            }
        }
        let is_whole = entry.templates.len() == exhibit.pictures.len();
        // One picture cannot be laid over another, so the network judges it.
        let is_solid = exhibit.label.solid.or((entry.templates.len() != 1).then_some(!is_flat));
        if is_solid != Some(false) {
            let Some(embedder) = self.embedder() else {
                return Ok((Entry { lacks_network: true, ..entry }, is_whole));
            };
            // They are read again, since an exhibit may have more than fit in memory.
            for (number, _) in &entry.templates {
                let picture = read_picture(&exhibit.pictures[*number])?;
                let middle = embedder.middle(&picture)?;
                if is_solid.unwrap_or(middle.seems_solid) {
                    entry.embeddings.push(embedder.closer(&picture, &middle, &mut || Ok(()))?);
                }
            }
        }
        Ok((entry, is_whole))
    }

    fn embedder(&mut self) -> Option<&PictureEmbedder> {
        let load = || {
            let fault = |error| {
                let effect =
                    "solid exhibits are known only from the sides that their pictures show";
                self.faults.push(format!("{effect}: {error:#}"));
            };
            PictureEmbedder::load(self.config).map(Arc::new).map_err(fault).ok()
        };
        self.embedder.get_or_insert_with(load).as_deref()
    }
}

pub fn read_picture(path: &Path) -> Result<Picture> {
    match read_full_size(path, 1)? {
        Footage::Frames(mut frames) => {
            frames.pictures.pop().map(Arc::unwrap_or_clone).context("it has no frames")
        }
        Footage::Blank(_) => {
            bail!("{} is too plain to recognise; use a picture with more detail", path.display())
        }
    }
}

/// It changes with anything that an entry is made from.
fn fingerprint(exhibit: &Exhibit) -> String {
    use std::os::unix::fs::MetadataExt;
    // The time of the last change is one that copying tools cannot set.
    let state = |file: fs::Metadata| (file.len(), file.ctime(), file.ctime_nsec());
    let pictures =
        exhibit.pictures.iter().map(|path| (path.file_name(), path.metadata().ok().map(state)));
    let sources = (VERSION, &exhibit.name, exhibit.label.solid, pictures.collect::<Vec<_>>());
    files::sha256(format!("{sources:?}"))
}

/// A file is the checksum of the rest, and then the entry.
fn read(file: &Path) -> Option<Entry> {
    let bytes = fs::read(file).ok()?;
    let (checksum, rest) = bytes.split_at_checked(64)?;
    (files::sha256(rest).as_bytes() == checksum).then(|| postcard::from_bytes(rest).ok())?
}

fn write(file: &Path, entry: &Entry) -> Result<()> {
    let bytes = postcard::to_stdvec(entry)?;
    files::write_atomically(file, &[files::sha256(&bytes).as_bytes(), &bytes].concat())
}

fn prune(cache: &Path, used: &HashSet<PathBuf>) {
    let files = cache.read_dir().into_iter().flatten().flatten().map(|file| file.path());
    // One with an extension is being written. One that stays only takes up room.
    for file in files.filter(|file| !used.contains(file) && file.extension().is_none()) {
        fs::remove_file(file).ok();
    }
}
