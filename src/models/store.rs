//! Pretrained models on disk, fetched when they are missing.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use tokenizers::Tokenizer;

use super::catalogue::{Model, ModelFile};
use super::hub::{self, Download};
use crate::api::config::ModelsConfig;
use crate::sys::files::{self, AtomicFile};

pub struct Store {
    dir: PathBuf,
    may_download: bool,
}

impl Store {
    pub fn new(config: &ModelsConfig) -> Result<Self> {
        Ok(Self { dir: config.dir()?, may_download: config.download })
    }

    pub fn folder(&self, model: &Model) -> PathBuf {
        self.dir.join(model.repository)
    }

    /// The file of its parameters, which may be missing.
    pub fn path(&self, model: &Model) -> PathBuf {
        self.folder(model).join(model.parameters.name)
    }

    pub fn has(&self, model: &Model) -> bool {
        model.files().all(|file| self.folder(model).join(file.name).exists())
    }

    /// The file of its parameters, fetched if it is missing, and checked.
    pub fn get(&self, model: &Model) -> Result<PathBuf> {
        self.get_file(model, model.parameters)
    }

    /// The same for its other file.
    pub fn companion(&self, model: &Model) -> Result<PathBuf> {
        self.get_file(
            model,
            model.companion.with_context(|| format!("{} is one file", model.name))?,
        )
    }

    pub fn tokenizer(&self, model: &Model) -> Result<Tokenizer> {
        let path = self.companion(model)?;
        Tokenizer::from_file(&path)
            .map_err(|error| anyhow!("cannot read {}: {error}", path.display()))
    }

    /// Fetches the files that are missing, if downloads are allowed, and checks no others.
    pub fn fetch_missing(&self, model: &Model) -> Result<()> {
        let is_missing = |file: &ModelFile| !self.folder(model).join(file.name).exists();
        model.files().filter(is_missing).try_for_each(|file| self.get_file(model, file).map(drop))
    }

    pub fn verify(&self, model: &Model) -> Result<()> {
        model.files().try_for_each(|file| self.verify_file(model, file).map(drop))
    }

    /// Fetches each file unless a whole copy is there: `from` another store's folder or one that holds the
    /// file itself, or else from the hub.
    pub fn pull(&self, model: &Model, from: Option<&Path>) -> Result<()> {
        for file in model.files().filter(|&file| self.verify_file(model, file).is_err()) {
            let path = self.folder(model).join(file.name);
            match from {
                Some(from) if from.join(file.name).exists() => {
                    copy(&from.join(file.name), file, &path)?
                }
                Some(from) => copy(&from.join(model.repository).join(file.name), file, &path)?,
                None => fetch(Download { model, file, path: &path, is_explicit: true })?,
            }
        }
        Ok(())
    }

    fn get_file(&self, model: &Model, file: ModelFile) -> Result<PathBuf> {
        let path = self.folder(model).join(file.name);
        if self.may_download && !path.exists() {
            return fetch(Download { model, file, path: &path, is_explicit: false }).map(|()| path);
        }
        self.verify_file(model, file)
    }

    fn verify_file(&self, model: &Model, file: ModelFile) -> Result<PathBuf> {
        let path = self.folder(model).join(file.name);
        let remedy = format!("run `docent models pull {}`", model.name);
        ensure!(path.exists(), "{} is missing; {remedy}", path.display());
        ensure!(
            files::sha256_of_file(&path)? == file.sha256,
            "{} is damaged (its checksum is wrong); {remedy}",
            path.display()
        );
        Ok(path)
    }
}

/// From the cache of the hub's own clients if that has the file, and otherwise from the hub.
fn fetch(download: Download) -> Result<()> {
    let Download { model, file, path, .. } = download;
    let snapshots = hub::client_cache(model).and_then(|folder| fs::read_dir(folder).ok());
    for snapshot in snapshots.into_iter().flatten().flatten() {
        if copy(&snapshot.path().join(file.name), file, path).is_ok() {
            log::info!("copied {} from {}", file.name, snapshot.path().display());
            return Ok(());
        }
    }
    download.run().with_context(|| {
        let (name, file, path) = (model.repository, file.name, path.display());
        format!("cannot download {name} (without a network, copy its {file} to {path})")
    })
}

fn copy(source: &Path, file: ModelFile, target: &Path) -> Result<()> {
    let cannot_copy = || format!("cannot copy {}", source.display());
    let mut from = File::open(source).with_context(cannot_copy)?;
    let mut new = AtomicFile::create(target)?;
    std::io::copy(&mut from, &mut new.file).with_context(cannot_copy)?;
    ensure!(
        files::sha256_of_file(&new.partial)? == file.sha256,
        "{} is damaged or cut short; run `docent models pull` where it came from, and copy it again",
        source.display()
    );
    new.commit()
}
