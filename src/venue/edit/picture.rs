//! A picture on its way into an exhibit.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::capture::{Footage, Thumbnail, decode_still, read_full_size};
use crate::venue::folder;
use crate::venue::index::read_picture;

/// The most pictures that are taken from a video. On a walk round a work, that is one in each 30 degrees.
const VIDEO_FRAMES: usize = 12;

/// A picture that is known to be usable.
pub struct NewPicture {
    name: PathBuf,
    content: Content,
}

enum Content {
    File(PathBuf),
    Bytes(Vec<u8>),
}

impl NewPicture {
    /// A picture as it is, or frames of a video that are sharp and unlike the one before.
    pub fn all_in(path: &Path) -> Result<Vec<Self>> {
        if folder::is_picture(path) {
            return Ok(vec![Self::of_file(path)?]);
        }
        let Footage::Frames(video) = read_full_size(path, VIDEO_FRAMES)? else {
            anyhow::bail!("{} is too plain to recognise", path.display())
        };
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let mut frames =
            Vec::from_iter(video.pictures.iter().map(|frame| (frame, Thumbnail::of(frame))));
        if frames.iter().any(|(_, thumbnail)| !thumbnail.is_blurred()) {
            frames.retain(|(_, thumbnail)| !thumbnail.is_blurred());
        }
        frames.dedup_by(|(_, next), (_, last)| !next.has_moved_from(last));
        (1..)
            .zip(frames)
            .map(|(number, (frame, _))| {
                Ok(Self::jpeg(&format!("{stem}-{number}"), frame.to_jpeg()?))
            })
            .collect()
    }

    pub fn jpeg(stem: &str, bytes: Vec<u8>) -> Self {
        Self { name: format!("{stem}.jpg").into(), content: Content::Bytes(bytes) }
    }

    /// The bytes of a picture's file, which are kept as they are.
    pub fn photograph(bytes: Vec<u8>) -> Result<Self> {
        let picture = decode_still(&bytes).context("cannot read the photograph")?;
        ensure!(
            Thumbnail::of(&picture).blank().is_none(),
            "the photograph is too plain to recognise; use one with more detail"
        );
        let name = Path::new("photograph")
            .with_extension(image::guess_format(&bytes)?.extensions_str()[0]);
        Ok(Self { name, content: Content::Bytes(bytes) })
    }

    pub fn of_file(path: &Path) -> Result<Self> {
        read_picture(path)?;
        Ok(Self { name: folder::file_name(path).into(), content: Content::File(path.to_owned()) })
    }

    /// The name that its file should have, and its bytes.
    pub(super) fn into_file(self) -> Result<(String, Vec<u8>)> {
        let bytes = match self.content {
            Content::File(path) => {
                fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?
            }
            Content::Bytes(bytes) => bytes,
        };
        // A name that starts with a dot, or ends with a tilde, would hide it.
        let name = self.name.to_string_lossy();
        Ok((name.trim_start_matches('.').trim_end_matches('~').to_owned(), bytes))
    }
}
