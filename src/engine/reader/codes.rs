//! Barcodes, QR codes and Data Matrix codes. What they hold is only ever text.

use rxing::{BarcodeFormat, DecodeHints};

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

#[derive(Clone, Debug, PartialEq)]
pub struct Code {
    pub text: String,
    pub is_square: bool,
}

/// `is_thorough` tries every row and a quarter turn, and takes several times as long.
pub fn read(picture: &Picture, is_thorough: bool) -> Vec<Code> {
    let (width, height) = picture.size();
    let green = picture.rgb().iter().skip(1).step_by(3).copied().collect();
    let mut hints = DecodeHints {
        TryHarder: Some(is_thorough),
        PossibleFormats: Some(FORMATS.into()),
        ..DecodeHints::default()
    };
    // Its error says only that it found none.
    let found =
        rxing::helpers::detect_multiple_in_luma_with_hints(green, width, height, &mut hints)
            .unwrap_or_default();
    let code = |one: &rxing::RXingResult| Code {
        text: one.getText().into(),
        is_square: FORMATS[..2].contains(one.getBarcodeFormat()),
    };
    found.iter().map(code).collect()
}
