//! Putting several files in an exhibit's folder: all of them, or none.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// The name is fixed, so that killed runs leave at most one behind in a folder.
const STAGING: &str = ".saving";

/// The files wait in a hidden folder until all are on the disk. The caller holds the venue's lock.
pub struct Transaction {
    folder: PathBuf,
    staging: PathBuf,
    is_new: bool,
    names: Vec<String>,
}

impl Transaction {
    pub fn begin(folder: &Path) -> Result<Self> {
        let is_new = !folder.exists();
        // An exhibit may be a link to another file system, and a rename cannot cross into one.
        let staging = if is_new { folder.with_file_name(STAGING) } else { folder.join(STAGING) };
        fs::remove_dir_all(&staging).ok();
        fs::create_dir(&staging).with_context(|| format!("cannot write {}", folder.display()))?;
        Ok(Self { folder: folder.to_owned(), staging, is_new, names: Vec::new() })
    }

    /// Whether the folder would have something of this name.
    pub fn has(&self, name: &str) -> bool {
        [&self.folder, &self.staging]
            .iter()
            .any(|folder| folder.join(name).symlink_metadata().is_ok())
    }

    /// Returns where the file waits. One that it replaces gives it its permissions.
    pub fn put(&mut self, name: &str, bytes: &[u8]) -> Result<PathBuf> {
        let (staged, target) = (self.staging.join(name), self.folder.join(name));
        let write = || -> io::Result<()> {
            let mut file = File::create_new(&staged)?;
            file.write_all(bytes)?;
            if let Ok(old) = target.metadata() {
                // Some file systems have no permissions to set.
                file.set_permissions(old.permissions()).ok();
            }
            file.sync_all()
        };
        write().with_context(|| format!("cannot write {}", target.display()))?;
        self.names.push(name.to_owned());
        Ok(staged)
    }

    /// The folder is to lose this file.
    pub fn remove(&mut self, name: &str) {
        self.names.push(name.to_owned());
    }

    /// A new folder appears whole, in one step. In an old one, each file is renamed into place, and
    /// if one fails then those before it are taken back.
    pub fn commit(self) -> Result<()> {
        if self.is_new {
            sync(&self.staging);
            fs::rename(&self.staging, &self.folder)
                .with_context(|| format!("cannot make {}", self.folder.display()))?;
            self.folder.parent().into_iter().for_each(sync);
            return Ok(());
        }
        for (at, name) in self.names.iter().enumerate() {
            if let Err(error) = self.place(at) {
                (0..at).for_each(|placed| self.take_back(placed));
                return Err(error)
                    .context(format!("cannot write {}", self.folder.join(name).display()));
            }
        }
        sync(&self.folder);
        Ok(())
    }

    fn place(&self, at: usize) -> io::Result<()> {
        let target = self.folder.join(&self.names[at]);
        if target.is_file() {
            fs::copy(&target, self.backup(at))?;
        }
        let staged = self.staging.join(&self.names[at]);
        if staged.exists() { fs::rename(staged, target) } else { fs::remove_file(target) }
    }

    fn take_back(&self, at: usize) {
        let (target, backup) = (self.folder.join(&self.names[at]), self.backup(at));
        let undone =
            if backup.exists() { fs::rename(backup, &target) } else { fs::remove_file(&target) };
        if let Err(error) = undone {
            log::error!("cannot take back the change to {}: {error}", target.display());
        }
    }

    fn backup(&self, at: usize) -> PathBuf {
        self.staging.join(format!(".replaced-{at}"))
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        fs::remove_dir_all(&self.staging).ok();
    }
}

/// Makes a folder's new names last through a power cut, on the file systems that can.
fn sync(folder: &Path) {
    File::open(folder).and_then(|folder| folder.sync_all()).ok();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_at_the_last_file_takes_back_the_others() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let path = |name| folder.path().join(name);
        fs::write(path("old"), "before")?;
        fs::create_dir(path("blocked"))?;
        fs::write(path("unwanted"), "")?;
        let mut transaction = Transaction::begin(folder.path())?;
        transaction.remove("unwanted");
        for name in ["new", "old", "blocked"] {
            transaction.put(name, b"after")?;
        }
        assert!(transaction.commit().is_err());
        assert_eq!(
            (fs::read(path("old"))?, folder.path().read_dir()?.count()),
            ("before".into(), 3)
        );
        Ok(())
    }
}
