//! Finding the file that a caption names.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

const MAX_DEPTH: usize = 3;
/// Files that share a clip's name and are not the clip.
const SIDECARS: &[&str] = &["csv", "json", "npy", "safetensors", "srt", "tsv", "txt", "vtt", "xml"];

/// The folders to look in. One that was named earlier wins.
pub struct Media(Vec<Root>);

struct Root {
    path: PathBuf,
    /// Files by their lower-case name, with and without its extension.
    by_name: HashMap<String, BTreeSet<PathBuf>>,
}

impl Media {
    pub fn index(beside: &Path, folders: &[PathBuf]) -> Result<Self> {
        let index = |folder: &Path| {
            let path = folder
                .canonicalize()
                .with_context(|| format!("cannot read {}", folder.display()))?;
            let mut root = Root { path: path.clone(), by_name: HashMap::new() };
            root.add(&path, MAX_DEPTH);
            Ok(root)
        };
        folders
            .iter()
            .map(PathBuf::as_path)
            .chain([beside])
            .map(index)
            .collect::<Result<_>>()
            .map(Self)
    }

    /// The file at the relative path `name`, or else the only one called that.
    pub fn find(&self, name: &str) -> Result<Option<PathBuf>> {
        let name = name.replace('\\', "/");
        if let Some(path) =
            self.0.iter().map(|root| root.path.join(&name)).find(|path| path.is_file())
        {
            return Ok(Some(path));
        }
        let last = name.rsplit('/').next().unwrap_or_default().to_lowercase();
        let mut found =
            self.0.iter().find_map(|root| root.by_name.get(&last)).into_iter().flatten();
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
    fn add(&mut self, folder: &Path, depth: usize) {
        for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
            let lower = |part: Option<&std::ffi::OsStr>| {
                part.unwrap_or_default().to_string_lossy().to_lowercase()
            };
            if path.is_dir() {
                if depth > 0 {
                    self.add(&path, depth - 1);
                }
            } else if !SIDECARS.contains(&lower(path.extension()).as_str()) {
                for name in [lower(path.file_name()), lower(path.file_stem())] {
                    self.by_name.entry(name).or_default().insert(path.clone());
                }
            }
        }
    }
}
