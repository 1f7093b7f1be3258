//! Frames, from where they come to the window that an engine describes.

mod address;
mod camera;
mod feed;
mod ffmpeg;
mod file;
mod picture;
mod pixels;
mod ring;
mod still;
#[cfg(test)]
mod tests;
mod thumbnail;
mod window;

use anyhow::Result;

pub use address::{Address, Url};
pub use feed::{Feed, News};
pub use ffmpeg::last_lines;
pub use file::{Footage, read_footage};
pub use picture::Picture;
pub use ring::Ring;
pub use thumbnail::Thumbnail;
use window::evenly_spaced;
pub use window::{Frame, Stamp, Window};

/// How many pictures are held for an engine to choose `keyframes` from. Each takes up to 3 MB.
fn candidates(keyframes: usize) -> usize {
    4 * keyframes.max(3)
}

/// What a source is asked to deliver.
#[derive(Clone, Copy)]
pub struct Sampling {
    /// The short side, in pixels.
    pub side: u32,
    /// The most frames in a second.
    pub fps: f64,
}

pub trait Source {
    /// Waits for the next picture. `None` is the end.
    fn next_picture(&mut self) -> Result<Option<Picture>>;

    /// Makes a waiting `next_picture` return, from another thread, where that is possible.
    fn interrupter(&self) -> Box<dyn Fn() + Send> {
        Box::new(|| {})
    }
}
