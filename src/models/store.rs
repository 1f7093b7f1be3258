//! Pretrained models on disk, fetched when they are missing.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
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
        // To hash gigabytes at each start takes seconds, so a file that has not changed since it was checked is trusted.
        let (record, identity) = (path.with_added_extension("checked"), identity(&path, file));
        if identity.is_some() && fs::read_to_string(&record).ok() == identity {
            return Ok(path);
        }
        self.verify_file(model, file)?;
        // In a folder that cannot be written to, it is hashed each time.
        identity.into_iter().for_each(|identity| drop(fs::write(&record, identity)));
        Ok(path)
    }

    fn verify_file(&self, model: &Model, file: ModelFile) -> Result<PathBuf> {
        let path = self.folder(model).join(file.name);
        let remedy = format!("run `docent models pull {}`", model.name);
        ensure!(path.exists(), "{} is missing; {remedy}", path.display());
        ensure!(
            file.accepts(&files::sha256_of_file(&path)?),
            "{} is damaged (its checksum is wrong); {remedy}",
            path.display()
        );
        Ok(path)
    }
}

/// Differs after any write to `path`, since no program can set a file's change time.
fn identity(path: &Path, file: ModelFile) -> Option<String> {
    let found = path.metadata().ok()?;
    let (inode, size, seconds, nanoseconds) =
        (found.ino(), found.size(), found.ctime(), found.ctime_nsec());
    Some(format!("{} {inode} {size} {seconds}.{nanoseconds:09}\n", file.sha256))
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
        file.accepts(&files::sha256_of_file(&new.partial)?),
        "{} is damaged or cut short; run `docent models pull` where it came from, and copy it again",
        source.display()
    );
    new.commit()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::models::catalogue::ModelName;

    #[test]
    fn a_checked_file_is_hashed_again_once_it_has_been_written_to() -> Result<()> {
        let dir = tempfile::tempdir()?;
        let store = Store { dir: dir.path().into(), may_download: false };
        let mut model = Model::of(ModelName::ResNet18);
        model.parameters.sha256 = files::sha256("whole").leak();
        let path = store.path(&model);
        fs::create_dir_all(store.folder(&model))?;
        fs::write(&path, "whole")?;
        store.get(&model)?;
        let record = path.with_added_extension("checked");
        assert_eq!(fs::read_to_string(&record).ok(), identity(&path, model.parameters));
        // A file's times move in ticks of a few milliseconds.
        std::thread::sleep(std::time::Duration::from_millis(20));
        fs::write(&path, "wrong")?;
        assert!(store.get(&model).unwrap_err().to_string().contains("damaged"));
        // The record alone is what spares the hash, and `verify` never goes by it.
        fs::write(&record, identity(&path, model.parameters).unwrap())?;
        assert!(store.get(&model).is_ok() && store.verify(&model).is_err());
        Ok(())
    }
}
