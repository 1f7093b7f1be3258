//! A venue's revision: a checksum of its texts and pictures, which is the same for every copy of it.

use std::path::Path;

use anyhow::Result;

use super::folder::{Exhibit, Folder, identity};
use crate::sys::files;

/// The file in which a venue states the revision that a whole copy of it has.
pub const SEAL: &str = ".revision";
const DIGITS: usize = 12;

/// `pictures` has, for each of the folder's exhibits, what `of_pictures` gives.
pub fn of(folder: &Folder, pictures: impl Iterator<Item = String>) -> String {
    let exhibits = folder.exhibits.iter().zip(pictures);
    let mut lines = Vec::from_iter(exhibits.map(|(exhibit, pictures)| {
        format!("{} {} {pictures}", identity(&exhibit.name), exhibit.label.revision())
    }));
    // File systems differ in how they store an accent, and so in the order of names.
    lines.sort();
    lines.push(serde_json::json!(folder.place).to_string());
    files::sha256(lines.join("\n"))[..DIGITS].to_owned()
}

/// It reads every picture.
pub fn of_files(folder: &Folder) -> String {
    of(folder, folder.exhibits.iter().map(|exhibit| of_pictures(exhibit)))
}

/// A checksum of the bytes of its pictures, whatever their names.
pub fn of_pictures(exhibit: &Exhibit) -> String {
    let mut checksums = Vec::from_iter(
        exhibit.pictures.iter().map(|path| files::sha256_of_file(path).unwrap_or_default()),
    );
    checksums.sort();
    files::sha256(checksums.concat())
}

pub fn sealed(venue: &Path) -> Option<String> {
    Some(files::read_text(&venue.join(SEAL), 1 << 10).ok()?.trim().to_owned())
}

pub fn seal(venue: &Path, revision: &str) -> Result<()> {
    files::write_atomically(&venue.join(SEAL), format!("{revision}\n").as_bytes())
}
