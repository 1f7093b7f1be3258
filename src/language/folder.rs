//! The files of a language's folder, whether it is built in or a user's own.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::sys::files;

/// Each file under `languages/`, by its path there. `build.rs` lists them.
static BUILT_IN: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/languages.rs"));
const MAX_FILE_BYTES: u64 = 16 << 20;
const TEXTS: [&str; 5] = ["toml", "ftl", "tsv", "txt", "json"];

/// By their paths within it.
#[derive(Clone)]
pub struct PackFolder(BTreeMap<String, Cow<'static, [u8]>>);

impl PackFolder {
    pub const CLASSIFIERS: &str = "classifiers.bin";
    pub const MANIFEST: &str = "pack.toml";

    /// It is empty if there is no such folder.
    pub fn built_in(name: &str) -> Self {
        let own = |&(path, bytes): &(&str, &'static [u8])| {
            Some((path.strip_prefix(name)?.strip_prefix('/')?.to_owned(), bytes.into()))
        };
        Self(BUILT_IN.iter().filter_map(own).collect())
    }

    pub fn built_in_codes() -> impl Iterator<Item = &'static str> {
        BUILT_IN.iter().filter_map(|(path, _)| path.strip_suffix(Self::MANIFEST)?.strip_suffix('/'))
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let mut all = BTreeMap::new();
        for within in ["", "examples/", "words/"] {
            let Ok(found) = folder.join(within).read_dir() else { continue };
            for path in found.flatten().map(|file| file.path()) {
                let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
                let bytes = match name.rsplit_once('.') {
                    _ if name == Self::CLASSIFIERS => std::fs::read(&path)
                        .with_context(|| format!("cannot read {}", path.display()))?,
                    Some((_, ending)) if TEXTS.contains(&ending) && !name.starts_with('.') => {
                        files::read_text(&path, MAX_FILE_BYTES)?.into_bytes()
                    }
                    _ => continue,
                };
                all.insert(format!("{within}{name}"), bytes.into());
            }
        }
        ensure!(all.contains_key(Self::MANIFEST), "{} has no {}", folder.display(), Self::MANIFEST);
        Ok(Self(all))
    }

    /// The same, as it is before its classifiers are fitted.
    pub fn unfitted(mut self) -> Self {
        self.0.remove(Self::CLASSIFIERS);
        self
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        str::from_utf8(self.0.get(name)?).ok()
    }

    pub fn required(&self, name: &str) -> Result<&str> {
        self.text(name).with_context(|| format!("the pack has no {name}"))
    }

    /// Empty if they have not been fitted.
    pub fn classifiers(&self) -> Cow<'static, [u8]> {
        self.0.get(Self::CLASSIFIERS).cloned().unwrap_or_default()
    }

    /// The name and the text of each `.txt` file whose path starts with `prefix`.
    pub fn lists<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.0.keys().filter_map(move |path| {
            Some((path.strip_prefix(prefix)?.strip_suffix(".txt")?, self.text(path)?))
        })
    }

    /// The entries of a list or a file of examples: its lines, but for empty ones and comments.
    pub fn entries(file: &str) -> impl Iterator<Item = &str> {
        file.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))
    }

    /// What people say in the language, without the placeholders. Two of the intents have words of other languages.
    pub(super) fn sample(&self) -> impl Iterator<Item = &str> {
        let own =
            self.lists("examples/").filter(|(name, _)| !["language", "nonsense"].contains(name));
        let lines = own.flat_map(|(_, file)| Self::entries(file));
        lines.flat_map(|line| line.split(['{', '}']).step_by(2))
    }
}
