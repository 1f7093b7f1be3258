//! ffmpeg's pipe of PPM images. Each is three lines of header, and then the pixels.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Take};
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
        let mut pixels = pixels(&mut self.pipe, width, height);
        let mut rgb = Vec::with_capacity(pixels.limit() as usize);
        pixels.read_to_end(&mut rgb)?;
        (pixels.limit() == 0).then(|| Picture::new(width, height, rgb)).transpose()
    }

    /// Drops the next picture. `false` once they stop.
    pub fn skip(&mut self) -> Result<bool> {
        let Some((width, height)) = self.read_size()? else { return Ok(false) };
        let mut pixels = pixels(&mut self.pipe, width, height);
        io::copy(&mut pixels, &mut self.null)?;
        Ok(pixels.limit() == 0)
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

/// The part of `pipe` that holds one picture's pixels.
fn pixels<R: Read>(pipe: R, width: u32, height: u32) -> Take<R> {
    pipe.take(3 * u64::from(width) * u64::from(height))
}
