//! Finding the file that a caption names.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::sys::text::folded;

const FORMATS: &[&str] = &["avi", "jpeg", "jpg", "mkv", "mov", "mp4", "png", "webm"];
const MAX_DEPTH: usize = 3;
/// Files that share a clip's name and are not the clip.
const SIDECARS: &[&str] = &["csv", "json", "npy", "safetensors", "srt", "tsv", "txt", "vtt", "xml"];

/// What a caption's file is taken to be.
#[derive(Clone, Copy)]
pub enum Files<'a> {
    /// A video or a picture, under these folders or beside the captions.
    Media(&'a [PathBuf]),
    /// Its features, as `NAME.npy` under this folder.
    Features(&'a Path),
    /// Only a name.
    Absent,
}

/// The folders to look in. One that was named earlier wins. With none, a name is its own path.
pub struct Media(Vec<Root>);

struct Root {
    path: PathBuf,
    has_features: bool,
    /// Files by their lower-case name, with and without its extension.
    by_name: HashMap<String, BTreeSet<PathBuf>>,
}

impl Media {
    pub fn index(beside: &Path, files: Files) -> Result<Self> {
        let has_features = matches!(files, Files::Features(_));
        let index = |folder: &Path| {
            let path = folder
                .canonicalize()
                .with_context(|| format!("cannot read {}", folder.display()))?;
            let mut root = Root { path: path.clone(), has_features, by_name: HashMap::new() };
            root.add(&path, MAX_DEPTH);
            Ok(root)
        };
        let folders = match files {
            Files::Media(folders) => folders.iter().map(PathBuf::as_path).chain([beside]).collect(),
            Files::Features(folder) => vec![folder],
            Files::Absent => Vec::new(),
        };
        folders.into_iter().map(index).collect::<Result<_>>().map(Self)
    }

    /// The file at the relative path `name`, or else the only one called that.
    pub fn find(&self, name: &str) -> Result<Option<PathBuf>> {
        let name = name.replace('\\', "/");
        if self.0.is_empty() {
            return Ok(Some(name.into()));
        }
        let plain = self.0.iter().filter(|root| !root.has_features);
        if let Some(path) = plain.map(|root| root.path.join(&name)).find(|path| path.is_file()) {
            return Ok(Some(path));
        }
        let last = folded(name.rsplit('/').next().unwrap_or_default());
        let mut found = self.0.iter().find_map(|root| root.named(&last)).into_iter().flatten();
        match (found.next(), found.next()) {
            (Some(one), Some(other)) => {
                bail!(
                    "{name:?} could be {} or {}; name the right folder with --media",
                    one.display(),
                    other.display()
                )
            }
            (one, _) => Ok(one.cloned()),
        }
    }
}

impl Root {
    fn named(&self, name: &str) -> Option<&BTreeSet<PathBuf>> {
        self.by_name.get(if self.has_features { without_format(name) } else { name })
    }

    fn add(&mut self, folder: &Path, depth: usize) {
        for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
            let lower = |part: Option<&std::ffi::OsStr>| {
                folded(&part.unwrap_or_default().to_string_lossy())
            };
            if path.is_dir() {
                if depth > 0 {
                    self.add(&path, depth - 1);
                }
                continue;
            }
            let extension = lower(path.extension());
            // Features are often named after the whole of their clip's name: clip.avi.npy.
            let (name, stem) = (lower(path.file_name()), lower(path.file_stem()));
            let names = match self.has_features {
                true if extension == "npy" => vec![without_format(&stem).to_owned()],
                false if !SIDECARS.contains(&extension.as_str()) => vec![name, stem],
                _ => continue,
            };
            for name in names {
                self.by_name.entry(name).or_default().insert(path.clone());
            }
        }
    }
}

fn without_format(name: &str) -> &str {
    name.rsplit_once('.')
        .filter(|(_, format)| FORMATS.contains(format))
        .map_or(name, |(stem, _)| stem)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_found_however_its_accents_are_stored() -> Result<()> {
        for [stored, typed] in [["cafe\u{301}.jpg", "Café.jpg"], ["café.jpg", "cafe\u{301}.jpg"]]
        {
            let folder = tempfile::tempdir()?;
            fs::write(folder.path().join(stored), "")?;
            let found = Media::index(folder.path(), Files::Media(&[]))?.find(typed)?;
            assert!(found.is_some_and(|path| path.ends_with(stored)));
        }
        Ok(())
    }
}
