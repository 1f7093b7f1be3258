//! Frame features of whole files, cached under a key made of all that shaped them.

use std::path::{Path, PathBuf};
use std::thread;

use anyhow::{Context, Result, ensure};
use candle_core::{Device, Tensor};

use super::dataset::Item;
use crate::capture::{Footage, read_footage};
use crate::config::WindowConfig;
use crate::engine::{Encoder, keyframes};
use crate::files;
use crate::progress::Progress;

/// Raised whenever decoding, sampling or scaling changes the features of a file.
const REVISION: u32 = 1;
/// Files in hand at once, so that one is decoded while another is encoded.
const READERS: usize = 3;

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
                jobs.iter().all(|(index, item)| done.send((index, extractor.get(item))).is_ok())
            });
        }
        drop(done);
        for (index, result) in results {
            match result? {
                Ok(one) => extracted.push((index, one)),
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

struct Extractor<'a> {
    encoder: &'a dyn Encoder,
    count: usize,
    window: WindowConfig,
    folder: PathBuf,
}

impl Extractor<'_> {
    /// The inner error is this file's fault; the outer one would befall every file.
    fn get(&self, item: Item) -> Result<Result<Extracted>> {
        let Self { encoder, count, window, .. } = *self;
        let content = match files::sha256_of_file(&item.path) {
            Ok(content) => content,
            Err(error) => return Ok(Err(error)),
        };
        let key = files::sha256(format!(
            "{REVISION} {} {} {} {count} {content}",
            encoder.identity(),
            window.frames,
            window.fps
        ));
        let path = self.folder.join(format!("{key}.safetensors"));
        let cached = candle_core::safetensors::load(&path, &Device::Cpu).ok();
        if let Some(features) = cached.and_then(|mut tensors| tensors.remove("features")) {
            return Ok(Ok(Extracted { item, features, key }));
        }
        let window = match read_footage(&item.path, encoder.side(), window) {
            Ok(Footage::Window(window)) => window,
            Ok(Footage::Blank(_)) => {
                return Ok(None.context(format!("{} is blank", item.path.display())));
            }
            Err(error) => return Ok(Err(error)),
        };
        let features = keyframes::spread(encoder, &window, count, &mut || Ok(()))?;
        files::write_whole(&path, &safetensors::serialize([("features", &features)], None)?)?;
        Ok(Ok(Extracted { item, features, key }))
    }
}
