//! The rotation that an AVIF picture asks for, which ffmpeg ignores before version 7.

use anyhow::Result;

use super::{Picture, Source};

/// The properties come before the pixels, and within this many bytes.
pub const HEAD_BYTES: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Orientation {
    clockwise_degrees: u32,
    /// Left for right, after the rotation.
    is_mirrored: bool,
}

pub struct Oriented<S>(pub S, pub Orientation);

/// `None` unless `head` starts an AVIF that is to be turned or mirrored.
pub fn orientation(head: &[u8]) -> Option<Orientation> {
    content(head, b"ftyp").filter(|brands| brands.starts_with(b"avi"))?;
    // `meta` starts with a version and flags.
    let properties = content(content(content(head, b"meta")?.get(4..)?, b"iprp")?, b"ipco")?;
    let value = |name| content(properties, name)?.first().map(|&byte| u32::from(byte));
    let (anticlockwise, mirror) = (value(b"irot"), value(b"imir"));
    anticlockwise.or(mirror)?;
    // Top for bottom, which is 0, is the same as half a turn and then left for right.
    let half_turn = if mirror.is_some_and(|axis| axis & 1 == 0) { 2 } else { 0 };
    let quarters = (4 + half_turn - anticlockwise.unwrap_or(0) % 4) % 4;
    Some(Orientation { clockwise_degrees: 90 * quarters, is_mirrored: mirror.is_some() })
}

/// That of the first box of this name. Each box is its length, its name and its content.
fn content<'a>(mut boxes: &'a [u8], name: &[u8; 4]) -> Option<&'a [u8]> {
    loop {
        let (whole, rest) =
            boxes.split_at_checked(u32::from_be_bytes(*boxes.first_chunk()?) as usize)?;
        if whole.get(4..8)? == name {
            return Some(&whole[8..]);
        }
        boxes = rest;
    }
}

impl<S: Source> Source for Oriented<S> {
    fn next_picture(&mut self) -> Result<Option<Picture>> {
        let Orientation { clockwise_degrees, is_mirrored } = self.1;
        let rotated = self.0.next_picture()?.map(|picture| picture.rotated(clockwise_degrees));
        Ok(rotated.map(|picture| if is_mirrored { picture.mirrored() } else { picture }))
    }

    fn interrupter(&self) -> Box<dyn Fn() + Send> {
        self.0.interrupter()
    }
}

#[cfg(test)]
mod tests {
    use crate::capture::{Footage, read_full_size};
    use crate::testing::fixture;

    #[test]
    fn fuzz_avif_boxes() {
        let seeds =
            [2, 6].map(|exif| std::fs::read(fixture(&format!("avif/{exif}.avif"))).unwrap());
        crate::testing::fuzz(&seeds, |head| {
            assert!(super::orientation(head).is_none_or(|found| found.clockwise_degrees < 360));
        });
    }

    #[test]
    fn each_of_the_eight_orientations_comes_out_upright() {
        for exif in 1..=8 {
            let read = read_full_size(&fixture(&format!("avif/{exif}.avif")), 1).unwrap();
            let Footage::Frames(frames) = read else { panic!("{exif} is blank") };
            assert_eq!(frames.pictures[0].size(), (96, 64), "{exif}");
            let red = |x: usize, y: usize| frames.pictures[0].rgb()[3 * (96 * y + x)] > 128;
            assert_eq!(
                [red(8, 8), red(88, 8), red(8, 56), red(88, 56)],
                [true, false, false, false],
                "{exif}"
            );
        }
    }
}
