//! Frame features of whole files, cached under a key made of all that shaped them.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;

use anyhow::{Result, bail, ensure};
use candle_core::{Device, Tensor};

use super::dataset::Item;
use super::npy;
use crate::api::config::WindowConfig;
use crate::capture::{Footage, Picture, evenly_spaced, read_footage};
use crate::engine::Encoder;
use crate::sys::files;
use crate::sys::progress::Progress;

/// Raised whenever decoding, sampling or scaling changes the features of a file.
const REVISION: u32 = 2;
/// Threads that decode files while the caller's encodes them.
const READERS: usize = 2;

pub struct Extracted {
    pub item: Item,
    /// (frames, features), in the order of the frames.
    pub features: Tensor,
    /// Differs whenever the features may.
    pub key: String,
}

/// The features of `count` frames of each item, in order. Unreadable and blank files are reported and left out.
pub fn extract(
    items: Vec<Item>,
    encoder: &dyn Encoder,
    count: usize,
    window: WindowConfig,
    cache: &Path,
) -> Result<Vec<Extracted>> {
    let extractor = Extractor { encoder, count, window, folder: cache.join("features") };
    let total = items.len();
    let mut progress = Progress::steps("features", 0, total);
    let (to_do, jobs) = crossbeam_channel::bounded(total);
    items.into_iter().enumerate().try_for_each(|job| to_do.send(job))?;
    drop(to_do);
    let mut extracted = Vec::new();
    thread::scope(|scope| -> Result<()> {
        let (done, results) = crossbeam_channel::bounded(READERS);
        for _ in 0..READERS {
            let (done, jobs, extractor) = (done.clone(), &jobs, &extractor);
            scope.spawn(move || {
                jobs.iter().all(|(index, item)| done.send((index, extractor.read(item))).is_ok())
            });
        }
        drop(done);
        for (index, result) in results {
            match result {
                Ok(found) => extracted.push((index, extractor.encode(found)?)),
                Err(why) => progress.aside(|| log::warn!("left out: {why:#}")),
            }
            progress.advance(1);
        }
        Ok(())
    })?;
    ensure!(!extracted.is_empty(), "none of the {total} files could be used");
    extracted.sort_by_key(|&(index, _)| index);
    Ok(extracted.into_iter().map(|(_, one)| one).collect())
}

/// The same for items that are `.npy` files.
pub fn precomputed(items: Vec<Item>, count: usize) -> Result<Vec<Extracted>> {
    let (total, mut extracted) = (items.len(), Vec::<Extracted>::new());
    for item in items {
        let Ok(all) = npy::read(&item.path).inspect_err(|why| log::warn!("left out: {why:#}"))
        else {
            continue;
        };
        let (frames, width) = all.dims2()?;
        if let Some(first) = extracted.first().filter(|first| first.features.dims()[1] != width) {
            let [one, other] = [&first.item, &item].map(|item| item.path.display());
            bail!(
                "{one} has {} features a frame, and {other} has {width}",
                first.features.dims()[1]
            );
        }
        let rows =
            Tensor::from_iter(evenly_spaced(frames, count).map(|row| row as u32), &Device::Cpu)?;
        let key = format!("{count} {}", files::sha256_of_file(&item.path)?);
        extracted.push(Extracted { item, features: all.index_select(&rows, 0)?, key });
    }
    ensure!(!extracted.is_empty(), "none of the {total} files could be used");
    Ok(extracted)
}

struct Extractor<'a> {
    encoder: &'a dyn Encoder,
    count: usize,
    window: WindowConfig,
    folder: PathBuf,
}

enum Found {
    Cached(Extracted),
    Pictures { item: Item, key: String, pictures: Vec<Arc<Picture>> },
}

impl Extractor<'_> {
    /// An error is this file's fault.
    fn read(&self, item: Item) -> Result<Found> {
        let Self { encoder, count, window, .. } = *self;
        let content = files::sha256_of_file(&item.path)?;
        let key = files::sha256(format!(
            "{REVISION} {} {} {} {count} {content}",
            encoder.identity(),
            window.frames,
            window.fps
        ));
        let cached = candle_core::safetensors::load(self.path(&key), &Device::Cpu).ok();
        if let Some(features) = cached.and_then(|mut tensors| tensors.remove("features")) {
            return Ok(Found::Cached(Extracted { item, features, key }));
        }
        match read_footage(&item.path, encoder.side(), window, count)? {
            Footage::Frames(seen) => Ok(Found::Pictures { item, key, pictures: seen.pictures }),
            Footage::Blank(_) => bail!("{} is blank", item.path.display()),
        }
    }

    /// An error would befall every file.
    fn encode(&self, found: Found) -> Result<Extracted> {
        match found {
            Found::Cached(extracted) => Ok(extracted),
            Found::Pictures { item, key, pictures } => {
                let features = self.encoder.features_of_all(&pictures)?;
                let bytes = safetensors::serialize([("features", &features)], None)?;
                files::write_atomically(&self.path(&key), &bytes)?;
                Ok(Extracted { item, features, key })
            }
        }
    }

    fn path(&self, key: &str) -> PathBuf {
        self.folder.join(format!("{key}.safetensors"))
    }
}
