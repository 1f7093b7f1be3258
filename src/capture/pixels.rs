//! Cameras' formats, to RGB.

use anyhow::{Result, ensure};

use super::{MAX_LIVE_PIXELS, Picture, check_size, still};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    /// Two pixels in four bytes: Y, U, Y, V.
    Yuyv,
    /// A plane of Y, then a plane of U and V pairs at half the resolution.
    Nv12,
    /// A plane of Y, then one of U and one of V, each with half the stride.
    I420,
    /// U, Y, V, Y.
    Uyvy,
    /// Pixels of this many bytes, with red, green and blue at these places.
    Packed(usize, [usize; 3]),
}

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub format: Format,
    pub width: usize,
    pub height: usize,
    /// Bytes from one row to the next, with any padding.
    pub stride: usize,
}

/// A live source's JPEG or PNG.
pub fn decode(bytes: &[u8]) -> Result<Picture> {
    still::decode(bytes, MAX_LIVE_PIXELS)
}

pub fn convert(bytes: &[u8], layout: Layout) -> Result<Picture> {
    let Layout { format, width, height, stride } = layout;
    check_size(width as u64, height as u64, MAX_LIVE_PIXELS)?;
    let (row, rows) = layout.least();
    ensure!(stride >= row, "a row of {width} pixels does not fit in {stride} bytes");
    let needed = stride.saturating_mul(rows);
    ensure!(bytes.len() >= needed, "a frame has {} bytes, not {needed}", bytes.len());
    match format {
        Format::Yuyv => each(layout, |x, y| {
            let pair = &bytes[y * stride + x / 2 * 4..];
            rgb_of(pair[x % 2 * 2], pair[1], pair[3])
        }),
        Format::Uyvy => each(layout, |x, y| {
            let pair = &bytes[y * stride + x / 2 * 4..];
            rgb_of(pair[x % 2 * 2 + 1], pair[0], pair[2])
        }),
        Format::Packed(size, places) => {
            each(layout, |x, y| places.map(|place| bytes[y * stride + x * size + place]))
        }
        Format::Nv12 => each(layout, |x, y| {
            let chroma = &bytes[(height + y / 2) * stride + x / 2 * 2..];
            rgb_of(bytes[y * stride + x], chroma[0], chroma[1])
        }),
        Format::I420 => each(layout, |x, y| {
            let chroma = &bytes[height * stride + y / 2 * (stride / 2) + x / 2..];
            rgb_of(bytes[y * stride + x], chroma[0], chroma[height.div_ceil(2) * (stride / 2)])
        }),
    }
}

impl Layout {
    /// The bytes in a row without its padding, and the rows in all planes.
    fn least(self) -> (usize, usize) {
        let Self { width, height, .. } = self;
        match self.format {
            Format::Yuyv | Format::Uyvy => (4 * width.div_ceil(2), height),
            Format::Packed(size, _) => (size * width, height),
            Format::Nv12 | Format::I420 => (width.next_multiple_of(2), height + height.div_ceil(2)),
        }
    }
}

fn each(
    Layout { width, height, .. }: Layout,
    pixel: impl Fn(usize, usize) -> [u8; 3],
) -> Result<Picture> {
    let mut rgb = vec![[0; 3]; width * height];
    for (y, row) in rgb.chunks_exact_mut(width).enumerate() {
        row.iter_mut().enumerate().for_each(|(x, place)| *place = pixel(x, y));
    }
    Picture::new(width as u32, height as u32, rgb.into_flattened())
}

/// BT.601 with limited range, which is what webcams send.
fn rgb_of(luma: u8, u: u8, v: u8) -> [u8; 3] {
    let (luma, u, v) = (298 * (i32::from(luma) - 16) + 128, i32::from(u) - 128, i32::from(v) - 128);
    [luma + 409 * v, luma - 100 * u - 208 * v, luma + 516 * u]
        .map(|channel| (channel >> 8).clamp(0, 255) as u8)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const FORMATS: &[Format] =
        &[Format::Yuyv, Format::Uyvy, Format::Nv12, Format::I420, Format::Packed(3, [2, 1, 0])];

    /// The standard's own equations, the other way.
    fn yuv_of(rgb: [u8; 3]) -> [u8; 3] {
        let [r, g, b] = rgb.map(|channel| f64::from(channel) / 255.0);
        let luma = 0.299 * r + 0.587 * g + 0.114 * b;
        [
            16.0 + 219.0 * luma,
            128.0 + 224.0 * (b - luma) / 1.772,
            128.0 + 224.0 * (r - luma) / 1.402,
        ]
        .map(|value| value.round() as u8)
    }

    /// Each 2×2 square has one colour, with a lighter right half, so every format can hold it.
    fn colour(seed: u64, x: usize, y: usize) -> [u8; 3] {
        let mut rng = fastrand::Rng::with_seed(seed ^ (y / 2 * 64 + x / 2) as u64);
        [(); 3].map(|()| rng.u8(..200) + 50 * (x % 2) as u8)
    }

    fn packed(Layout { format, width, height, stride }: Layout, seed: u64) -> Vec<u8> {
        let plane =
            |rows: usize, count: usize, stride: usize, bytes: &dyn Fn(usize, usize) -> Vec<u8>| {
                let row = |y| {
                    (0..count).flat_map(move |x| bytes(x, y)).chain([7].repeat(stride)).take(stride)
                };
                (0..rows).flat_map(row).collect::<Vec<u8>>()
            };
        let yuv = |x, y| yuv_of(colour(seed, x, y));
        let (pairs, halves) = (width.div_ceil(2), height.div_ceil(2));
        let luma = plane(height, width, stride, &|x, y| vec![yuv(x, y)[0]]);
        let chroma =
            |at: usize| plane(halves, pairs, stride / 2, &|x, y| vec![yuv(2 * x, 2 * y)[at]]);
        match format {
            Format::Yuyv => {
                plane(height, 2 * pairs, stride, &|x, y| vec![yuv(x, y)[0], yuv(x, y)[1 + x % 2]])
            }
            Format::Nv12 => {
                [luma, plane(halves, pairs, stride, &|x, y| yuv(2 * x, 2 * y)[1..].to_vec())]
                    .concat()
            }
            Format::Uyvy => {
                plane(height, 2 * pairs, stride, &|x, y| vec![yuv(x, y)[1 + x % 2], yuv(x, y)[0]])
            }
            Format::Packed(..) => {
                plane(height, width, stride, &|x, y| colour(seed, x, y).into_iter().rev().collect())
            }
            Format::I420 => [luma, chroma(1), chroma(2)].concat(),
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(512))]

        #[test]
        fn every_format_size_and_padding_gives_the_colours_back(
            format in prop::sample::select(FORMATS), width in 1..20usize, height in 1..20usize, padding in 0..9usize, seed: u64,
        ) {
            let tight = Layout { format, width, height, stride: 0 };
            let layout = Layout { stride: tight.least().0 + 2 * padding, ..tight };
            let bytes = packed(layout, seed);
            let picture = convert(&bytes, layout).unwrap();
            for (at, pixel) in picture.rgb().chunks(3).enumerate() {
                let expected = colour(seed, at % width, at / width);
                prop_assert!((0..3).all(|c| pixel[c].abs_diff(expected[c]) <= 3), "{pixel:?} for {expected:?}");
            }
            prop_assert!(convert(&bytes[1..], layout).is_err());
        }

        #[test]
        fn any_claim_about_any_bytes_is_a_picture_or_an_error(
            format in prop::sample::select(FORMATS),
            [width, height, stride] in prop::array::uniform3(prop_oneof![4 => 0..24usize, 1 => any::<usize>()]),
            bytes in prop::collection::vec(any::<u8>(), 0..600),
        ) {
            if let Ok(picture) = convert(&bytes, Layout { format, width, height, stride }) {
                prop_assert_eq!(picture.size(), (width as u32, height as u32));
            }
        }
    }
}
