//! Barcodes, QR codes and Data Matrix codes. What they hold is only ever text.

use rxing::{BarcodeFormat, DecodeHints, Point, RXingResult};

use super::union;
use crate::capture::Picture;

/// Formats with no check digit are left out, since stripes of any kind can pass for them.
const FORMATS: [BarcodeFormat; 7] = [
    BarcodeFormat::QR_CODE,
    BarcodeFormat::DATA_MATRIX,
    BarcodeFormat::EAN_13,
    BarcodeFormat::EAN_8,
    BarcodeFormat::UPC_A,
    BarcodeFormat::UPC_E,
    BarcodeFormat::CODE_128,
];

/// The second row of a barcode is at least this share of its length from the first.
const BAND: f32 = 0.03;

#[derive(Clone, Debug, PartialEq)]
pub struct Code {
    pub text: String,
    pub is_square: bool,
}

/// `is_thorough` tries every row and a quarter turn, and takes several times as long.
pub fn read(picture: &Picture, is_thorough: bool) -> Vec<Code> {
    let mut green: Vec<u8> = picture.rgb().iter().skip(1).step_by(3).copied().collect();
    let mut found = decode(green.clone(), picture.size(), is_thorough);
    // One row of any picture can pass a check digit by chance, so bars must read the same on another row.
    if !found.iter().all(is_square) {
        for bars in found.iter().filter(|one| !is_square(one)) {
            erase(bars.getPoints(), &mut green, picture.size().0 as usize);
        }
        let again = decode(green, picture.size(), true);
        found.retain(|one| {
            is_square(one) || again.iter().any(|other| other.getText() == one.getText())
        });
    }
    found.iter().map(|one| Code { text: one.getText().into(), is_square: is_square(one) }).collect()
}

fn is_square(code: &RXingResult) -> bool {
    FORMATS[..2].contains(code.getBarcodeFormat())
}

fn decode(shades: Vec<u8>, (width, height): (u32, u32), is_thorough: bool) -> Vec<RXingResult> {
    let mut hints = DecodeHints {
        TryHarder: Some(is_thorough),
        PossibleFormats: Some(FORMATS.into()),
        ..DecodeHints::default()
    };
    // Its error says only that it found none.
    rxing::helpers::detect_multiple_in_luma_with_hints(shades, width, height, &mut hints)
        .unwrap_or_default()
}

/// Whitens a band along the line between `ends`.
fn erase(ends: &[Point], shades: &mut [u8], width: usize) {
    let Some([left, top, right, bottom]) =
        ends.iter().map(|end| [end.x, end.y, end.x, end.y]).reduce(union)
    else {
        return;
    };
    let margin = 2.0 + BAND * (right - left).max(bottom - top);
    let columns = ((left - margin) as usize).min(width)..((right + margin) as usize).min(width);
    for row in
        shades.chunks_mut(width).take((bottom + margin) as usize + 1).skip((top - margin) as usize)
    {
        row[columns.clone()].fill(u8::MAX);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bars_are_a_code_only_if_they_have_height() {
        let ean_8 = b"1010001011010111101111010110111010101001110111001010001001011100101";
        for (rows, texts) in [(20..80, &["96385074"][..]), (48..53, &[])] {
            let is_bar = |x: usize, y: usize| {
                rows.contains(&y) && ean_8.get((x / 3).wrapping_sub(16)) == Some(&b'1')
            };
            let rgb =
                (0..30_000).flat_map(|at| [if is_bar(at % 300, at / 300) { 0 } else { 255 }; 3]);
            let codes = read(&Picture::new(300, 100, rgb.collect()).unwrap(), true);
            assert_eq!(Vec::from_iter(codes.iter().map(|code| &code.text)), texts);
        }
    }
}
