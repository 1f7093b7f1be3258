//! Reading the files that people write, and writing ours so that none is ever seen half done.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

/// Reads text saved as UTF-8, as UTF-16 with a byte-order mark, or as Windows-1252.
/// Every line comes back ending in `\n`.
pub fn read_text(path: &Path, max_bytes: u64) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(max_bytes + 1).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(
        bytes.len() as u64 <= max_bytes,
        "{} is larger than the limit of {} MB",
        path.display(),
        max_bytes >> 20
    );
    let (mut text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed {
        text = encoding_rs::WINDOWS_1252.decode(&bytes).0;
    }
    ensure!(!text.contains('\0'), "{} is not a text file; save it as UTF-8", path.display());
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Replaces `path` in one step, creating its folder if need be.
pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> io::Result<()> {
        let folder = path.parent().unwrap_or(Path::new(""));
        fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(folder)?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

pub fn sha256_of_file(path: &Path) -> Result<String> {
    let mut hasher = Sha256::new();
    File::open(path)
        .and_then(|mut file| io::copy(&mut file, &mut hasher))
        .with_context(|| format!("cannot read {}", path.display()))?;
    Ok(format!("{:x}", hasher.finalize()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_reads_the_same_however_it_was_saved() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("deep/text");
        let utf16 = "\u{feff}café\r\n".encode_utf16().flat_map(u16::to_le_bytes);
        for bytes in ["\u{feff}café\r\n".as_bytes(), b"caf\xe9\r", &utf16.collect::<Vec<_>>()] {
            write_whole(&path, bytes).unwrap();
            assert_eq!(read_text(&path, 100).unwrap(), "café\n");
        }
        assert!(read_text(&path, 4).is_err());
    }
}
