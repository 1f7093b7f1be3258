//! The state of a venue's files, by which a change is noticed without reading them.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::folder::{file_name, is_hidden};
use super::revision::SEAL;

/// A copying tool's file that has not grown for this long was left behind, and holds nothing up.
const ABANDONED_AFTER: Duration = Duration::from_secs(600);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Snapshot {
    /// Of each file's name, length and time of change.
    digest: u64,
    /// Whether rsync, Syncthing, git or docent itself is writing a file there.
    pub is_being_written: bool,
}

impl Snapshot {
    /// A folder that cannot be read counts as an empty one.
    pub fn of(venue: &Path) -> Self {
        let mut hasher = DefaultHasher::new();
        let mut is_being_written = scan(venue, true, &mut hasher);
        // The repository may hold more than the venue.
        let repository =
            venue.ancestors().map(|folder| folder.join(".git")).find(|git| git.is_dir());
        is_being_written |= repository.is_some_and(|git| is_recent(&git.join("index.lock")));
        Self { digest: hasher.finish(), is_being_written }
    }

    pub fn has_the_files_of(&self, other: &Self) -> bool {
        self.digest == other.digest
    }
}

/// Returns whether a file is being written in `folder`, or in one of the exhibits that it has if `is_top`.
fn scan(folder: &Path, is_top: bool, hasher: &mut DefaultHasher) -> bool {
    let mut paths =
        Vec::from_iter(folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()));
    paths.sort();
    let mut is_being_written = false;
    for path in paths {
        let name = file_name(&path);
        if is_temporary(&name) {
            is_being_written |= is_recent(&path);
        } else if let Some(state) =
            path.metadata().ok().filter(|_| !is_hidden(&name) || name == SEAL)
        {
            name.hash(hasher);
            match state.is_dir() {
                true => is_being_written |= is_top && scan(&path, false, hasher),
                false => (state.len(), state.ctime(), state.ctime_nsec()).hash(hasher),
            }
        }
    }
    is_being_written
}

/// Whether it is the name under which rsync, Syncthing or docent keeps a file until that is whole.
fn is_temporary(name: &str) -> bool {
    // rsync writes front.jpg as .front.jpg.Xy3k9Q.
    let is_of_rsync = name.strip_prefix('.').and_then(|rest| rest.rsplit_once('.')).is_some_and(
        |(file, random)| {
            !file.is_empty()
                && random.len() == 6
                && random.bytes().all(|c| c.is_ascii_alphanumeric())
        },
    );
    let is_of_syncthing = name.ends_with(".tmp")
        && [".syncthing.", "~syncthing~"].iter().any(|start| name.starts_with(start));
    is_of_rsync || is_of_syncthing || [".~tmp~", ".saving"].contains(&name)
}

fn is_recent(path: &Path) -> bool {
    let changed = path
        .symlink_metadata()
        .map(|state| SystemTime::UNIX_EPOCH + Duration::from_secs(state.ctime().max(0) as u64));
    changed.is_ok_and(|changed| changed.elapsed().unwrap_or_default() < ABANDONED_AFTER)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copying_tools_file_is_a_copy_under_way_and_litter_is_no_change() -> anyhow::Result<()> {
        let venue = tempfile::tempdir()?;
        ["eve", ".git"].iter().try_for_each(|name| std::fs::create_dir(venue.path().join(name)))?;
        let before = Snapshot::of(venue.path());
        for (file, is_a_change, is_being_written) in [
            ("eve/.front.jpg.Xy3k9Q", false, true),
            ("eve/.syncthing.front.jpg.tmp", false, true),
            (".git/index.lock", false, true),
            ("eve/.imported.toml", false, false),
            ("eve/Thumbs.db", false, false),
            ("eve/front.jpg", true, false),
            (SEAL, true, false),
        ] {
            std::fs::write(venue.path().join(file), "")?;
            let after = Snapshot::of(venue.path());
            assert_eq!(
                (!after.has_the_files_of(&before), after.is_being_written),
                (is_a_change, is_being_written),
                "{file}"
            );
            std::fs::remove_file(venue.path().join(file))?;
        }
        Ok(())
    }
}
