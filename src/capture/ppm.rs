//! ffmpeg's pipe of PPM images. Each is three lines of header, and then the pixels.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::process::ChildStdout;

use anyhow::{Result, bail};

use super::Picture;

pub struct PpmPipe {
    pipe: BufReader<ChildStdout>,
    max_side: u32,
    /// The kernel moves a skipped frame here without copying it.
    null: File,
}

impl PpmPipe {
    pub fn new(pipe: ChildStdout, max_side: u32) -> Result<Self> {
        let null = File::options().write(true).open("/dev/null")?;
        Ok(Self { pipe: BufReader::new(pipe), max_side, null })
    }

    /// `None` once the pictures stop.
    pub fn read(&mut self) -> Result<Option<Picture>> {
        let Some((width, height)) = self.read_size()? else { return Ok(None) };
        let bytes = 3 * width as usize * height as usize;
        let mut rgb = Vec::with_capacity(bytes);
        let is_whole = self.pipe.by_ref().take(bytes as u64).read_to_end(&mut rgb)? == bytes;
        is_whole.then(|| Picture::new(width, height, rgb)).transpose()
    }

    /// Drops the next picture. `false` once they stop.
    pub fn skip(&mut self) -> Result<bool> {
        let Some((width, height)) = self.read_size()? else { return Ok(false) };
        let bytes = 3 * u64::from(width) * u64::from(height);
        Ok(io::copy(&mut self.pipe.by_ref().take(bytes), &mut self.null)? == bytes)
    }

    fn read_size(&mut self) -> Result<Option<(u32, u32)>> {
        let mut header = String::new();
        for _ in 0..3 {
            if self.pipe.by_ref().take(32).read_line(&mut header)? == 0 {
                return Ok(None);
            }
        }
        let numbers: Vec<u32> = header.split_whitespace().flat_map(str::parse).collect();
        match numbers[..] {
            [width, height, 255] if width.max(height) <= self.max_side => Ok(Some((width, height))),
            _ => bail!("ffmpeg sent {header:?} in place of a frame"),
        }
    }
}
