//! Reading a spreadsheet's file, and showing what became of its letters if it was not Unicode.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, bail};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::sys::files::{self, Decoded};
use crate::sys::table::DELIMITERS;

pub const MAX_BYTES: u64 = 32 << 20;
const SAMPLE_WORDS: usize = 12;
const SAMPLE_WORD_LETTERS: usize = 30;

/// The text, and a note if the encoding is one that could be mistaken for another.
pub fn read(sheet: &Path, encoding: Option<&'static Encoding>) -> Result<(String, Option<String>)> {
    let Decoded { text, encoding, is_malformed } = files::read_encoded(sheet, MAX_BYTES, encoding)?;
    let (sheet, name) = (sheet.display(), encoding.name());
    if is_malformed {
        let line = text.lines().position(|line| line.contains(char::REPLACEMENT_CHARACTER));
        bail!(
            "{sheet}: line {} has bytes that are not {name}; save it as UTF-8",
            line.unwrap_or(0) + 1
        );
    }
    let note = (![UTF_8, UTF_16LE, UTF_16BE].contains(&encoding)).then(|| {
        format!(
            "{sheet} is not Unicode, and was read as {name}, which gives: {}. If that is wrong, save it \
             as UTF-8 or name another with --encoding, such as macintosh, and import it again",
            sample(&text)
        )
    });
    Ok((text, note))
}

/// Words that each show a letter outside ASCII that no word before them does.
fn sample(text: &str) -> String {
    let mut shown = HashSet::new();
    let words = text.split(|c: char| c.is_ascii_whitespace() || DELIMITERS.contains(&c));
    let telling =
        words.filter(|word| word.chars().filter(|&c| !c.is_ascii() && shown.insert(c)).count() > 0);
    let cut = telling
        .take(SAMPLE_WORDS)
        .map(|word| String::from_iter(word.chars().take(SAMPLE_WORD_LETTERS)));
    Vec::from_iter(cut).join(" / ")
}
