//! Cameras' uncompressed formats, to RGB.

use anyhow::{Result, ensure};

use super::Picture;

/// Two pixels in four bytes: Y, U, Y, V.
pub fn from_yuyv(bytes: &[u8], width: usize, height: usize) -> Result<Picture> {
    let stride = stride(bytes, 4 * width.div_ceil(2), height)?;
    convert(width, height, |x, y| {
        let pair = &bytes[y * stride + x / 2 * 4..];
        [pair[x % 2 * 2], pair[1], pair[3]]
    })
}

/// A plane of Y, then a plane of U and V pairs at half the resolution.
pub fn from_nv12(bytes: &[u8], width: usize, height: usize) -> Result<Picture> {
    let stride = stride(bytes, width.next_multiple_of(2), height + height.div_ceil(2))?;
    convert(width, height, |x, y| {
        let chroma = &bytes[(height + y / 2) * stride + x / 2 * 2..];
        [bytes[y * stride + x], chroma[0], chroma[1]]
    })
}

/// nokhwa does not report the stride, so padding is taken from a size that the rows divide.
fn stride(bytes: &[u8], row: usize, rows: usize) -> Result<usize> {
    ensure!(
        rows > 0 && bytes.len() >= row * rows,
        "a frame has {} bytes, not {}",
        bytes.len(),
        row * rows
    );
    Ok(if bytes.len().is_multiple_of(rows) { bytes.len() / rows } else { row })
}

/// BT.601 with limited range, which is what webcams send.
fn convert(width: usize, height: usize, yuv: impl Fn(usize, usize) -> [u8; 3]) -> Result<Picture> {
    let mut rgb = Vec::with_capacity(width * height * 3);
    for y in 0..height {
        for x in 0..width {
            let [luma, u, v] = yuv(x, y).map(i32::from);
            let (luma, u, v) = (298 * (luma - 16) + 128, u - 128, v - 128);
            let channels = [luma + 409 * v, luma - 100 * u - 208 * v, luma + 516 * u];
            rgb.extend(channels.map(|channel| (channel >> 8).clamp(0, 255) as u8));
        }
    }
    Picture::new(width as u32, height as u32, rgb)
}

#[cfg(test)]
mod tests {
    use super::*;

    const RED: [u8; 3] = [255, 0, 0];

    #[test]
    fn yuyv_with_padded_rows() {
        let bytes = [81, 90, 81, 240, 7, 7, 16, 128, 235, 128, 7, 7];
        assert_eq!(from_yuyv(&bytes, 2, 2).unwrap().rgb(), [RED, RED, [0; 3], [255; 3]].concat());
        assert!(from_yuyv(&bytes[..7], 2, 2).is_err());
    }

    #[test]
    fn nv12_with_padded_rows() {
        let bytes = [81, 81, 7, 81, 81, 7, 90, 240, 7];
        assert_eq!(from_nv12(&bytes, 2, 2).unwrap().rgb(), RED.repeat(4));
        assert!(from_nv12(&bytes[..5], 2, 2).is_err());
    }
}
