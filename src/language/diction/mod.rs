//! Text on its way to a voice: cutting it into parts, and writing out what a voice would skip.

mod pronunciation;

use anyhow::{Context, Result};
use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

use crate::sys::text::one_line;
use pronunciation::Pronunciation;

/// A longer text is spoken in parts, so that each starts soon and none looks like a hung voice.
const MAX_PART_BYTES: usize = 200;
/// A shorter clause is spoken with the next, since alone it would sound like a list.
const MIN_CLAUSE_BYTES: usize = 8;
/// A synthesiser may read these as markup, phonemes or a command.
const MARKUP: &str = "<>[]{}\\`|^_*";
const DASHES: &str = "-\u{2010}\u{2011}\u{2012}\u{2013}\u{2014}\u{2212}";
/// Soft hyphens and the like, which stand inside a word.
const INVISIBLE: &str = "\u{ad}\u{200b}\u{200c}\u{200d}\u{2060}\u{feff}";

pub struct Diction {
    code: String,
    signs: Option<Signs>,
    pronunciation: Option<Pronunciation>,
}

/// A pack's words for the signs that voices skip or misread.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Signs {
    minus: String,
    range: String,
    dimensions: String,
    times: String,
    less_than: String,
    more_than: String,
    about: String,
    squared: String,
    cubed: String,
    feet: String,
    inches: String,
    per_mille: String,
    and: String,
}

impl Diction {
    /// `rules` is the text of a pack's `pronunciation.toml`.
    pub(super) fn new(code: &str, signs: Option<Signs>, rules: Option<&str>) -> Result<Self> {
        let pronunciation =
            rules.map(Pronunciation::new).transpose().context("pronunciation.toml")?;
        Ok(Self { code: code.into(), signs, pronunciation })
    }

    /// A short text whole, and a long one cut between its sentences.
    pub fn parts(&self, text: &str) -> Vec<String> {
        let mut parts: Vec<String> = Vec::new();
        for piece in sentencex::segment(&self.code, text).into_iter().flat_map(pieces) {
            match parts.last_mut().filter(|last| last.len() + piece.len() < MAX_PART_BYTES) {
                Some(last) => *last = format!("{last} {piece}"),
                None => parts.push(piece.into()),
            }
        }
        parts
    }

    /// One line that means what `text` does, with nothing that a synthesiser reads as markup.
    pub fn speakable(&self, text: &str) -> String {
        let chars: Vec<char> = text.nfc().filter(|&c| !INVISIBLE.contains(c)).collect();
        let mut spoken = String::new();
        for (at, &c) in chars.iter().enumerate() {
            match self
                .signs
                .as_ref()
                .and_then(|signs| signs.word_for(c, &chars[..at], &chars[at + 1..]))
            {
                Some(word) => spoken.extend([" ", word, " "]),
                None if c.is_control() || MARKUP.contains(c) => spoken.push(' '),
                None => spoken.push(match c {
                    '\u{2018}' | '\u{2019}' | '\u{2bc}' | '\u{b4}' => '\'',
                    '\u{201c}' | '\u{201d}' => '"',
                    '\u{2010}' | '\u{2011}' => '-',
                    '\u{2044}' => '/',
                    other => other,
                }),
            }
        }
        one_line(
            &self.pronunciation.iter().fold(one_line(&spoken), |text, rules| rules.apply(text)),
        )
    }

    /// `text` cut where a speaker would draw breath, so that a voice can start before it has made the whole.
    pub fn clauses(&self, text: &str) -> Vec<String> {
        let mut clauses = Vec::<String>::new();
        for sentence in sentencex::segment(&self.code, text) {
            let first = clauses.len();
            for word in sentence.split_whitespace() {
                let goes_on = |clause: &&mut String| {
                    clause.len() < MIN_CLAUSE_BYTES || !clause.ends_with([',', ';', ':'])
                };
                match clauses[first..].last_mut().filter(goes_on) {
                    Some(clause) => clause.extend([" ", word]),
                    None => clauses.push(word.into()),
                }
            }
        }
        clauses
    }
}

impl Signs {
    /// The word for a sign that voices skip or misread, where it stands between `before` and `after`.
    fn word_for(&self, sign: char, before: &[char], after: &[char]) -> Option<&str> {
        let is_digit = |c: Option<&char>| c.is_some_and(|c| c.is_numeric());
        let follows_number = is_digit(before.iter().rfind(|c| !c.is_whitespace()));
        let leads_number =
            is_digit(after.iter().find(|c| !c.is_whitespace() && !".€$£".contains(**c)));
        let starts_word = before.last().is_none_or(|c| c.is_whitespace() || "(/=".contains(*c));
        let is_signed = starts_word && after.first().is_some_and(|c| !c.is_whitespace());
        Some(match sign {
            '\u{2212}' => &self.minus,
            _ if DASHES.contains(sign) && is_signed && leads_number && !follows_number => {
                &self.minus
            }
            // A hyphen between numbers may be a date's or a telephone number's.
            '\u{2012}' | '\u{2013}' if follows_number && leads_number => &self.range,
            '×' | '*' if follows_number && leads_number => &self.dimensions,
            '×' => &self.times,
            '<' if leads_number => &self.less_than,
            '>' if leads_number && (starts_word || follows_number) => &self.more_than,
            '~' if leads_number => &self.about,
            '²' if before.ends_with(&['m']) => &self.squared,
            '³' if before.ends_with(&['m']) => &self.cubed,
            '′' if follows_number => &self.feet,
            '″' if follows_number => &self.inches,
            '‰' => &self.per_mille,
            '℃' => "°C",
            '℉' => "°F",
            '&' => &self.and,
            _ => return None,
        })
    }
}

/// A sentence that is too long is cut after a clause, or else between words, but never after an abbreviation.
fn pieces(sentence: &str) -> Vec<&str> {
    let (mut clauses, mut rest) = (Vec::new(), sentence.trim());
    while rest.len() > MAX_PART_BYTES {
        let start = &rest[..rest.floor_char_boundary(MAX_PART_BYTES)];
        let gaps = || start.rmatch_indices(char::is_whitespace).map(|(at, _)| at);
        let after_clause = gaps().find(|&at| start[..at].ends_with([',', ';', ':']));
        let after_word = gaps().find(|&at| start[..at].ends_with(char::is_alphabetic));
        let (clause, next) =
            rest.split_at(after_clause.or(after_word).or(gaps().next()).unwrap_or(start.len()));
        clauses.push(clause);
        rest = next.trim_start();
    }
    clauses.extend(Some(rest).filter(|rest| !rest.is_empty()));
    clauses
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::Pack;

    #[test]
    fn no_sign_that_carries_meaning_is_lost() {
        for (written, spoken) in [
            ("It isn’t the painter’s copy.", "It isn't the painter's copy."),
            (
                "Kept at −18 °C, or –4 °F (-20 °C).",
                "Kept at minus 18 degrees Celsius, or minus 4 degrees Fahrenheit ( minus 20 degrees Celsius).",
            ),
            (
                "He lived 1606–1669, or 1606 – 1669.",
                "He lived 16 oh 6 to 16 69, or 16 oh 6 to 16 69.",
            ),
            ("It is 3 × 2 m, or 6 m².", "It is 3 by 2 metres, or 6 square metres ."),
            (
                "Take <5 mg if >65 or ≥80 kg, ±2.",
                "Take less than 5 milligrams if more than 65 or ≥80 kilograms, ±2.",
            ),
            ("Add ½ cup, and ring 020-7946-0000.", "Add ½ cup, and ring 0 2 0, 7 9 4 6, 0 0 0 0."),
            ("Du\u{308}rer's wood\u{ad}cut – a copy", "Dürer's woodcut – a copy"),
            (
                "€4.50, $3/kg, ₹20, 20°C, 9:30, R&D",
                "4 euros and 50 cents, 3 dollars per kilogram, ₹20, 20 degrees Celsius, 9 30, R and D",
            ),
        ] {
            assert_eq!(Pack::english().diction.speakable(written), spoken);
        }
    }

    #[test]
    fn numbers_and_abbreviations_are_said_as_a_guide_would() {
        for (written, spoken) in [
            (
                "Made for Henry VIII c. 1540, and mended in 1832.",
                "Made for Henry the Eighth circa 15 40, and mended in 18 32.",
            ),
            (
                "Rembrandt (1606-1669), 1900, 2005, 2015, the 1880s",
                "Rembrandt (16 oh 6 to 16 69), 19 hundred, 2005, 20 15, the 18 eighties",
            ),
            (
                "XVII century, 17th c., World War II, no. 12",
                "Seventeenth century, 17th century, World War 2, number 12",
            ),
            (
                "61 x 50.5 x 3 cm, 1 m, 1500 kg, 1200 × 900 mm",
                "61 by 50.5 by 3 centimetres, 1 metre, 1,500 kilograms, 1,200 by 900 millimetres",
            ),
            (
                "£1.00, £1.05, £0.50, $5m, 4,20 €, £1200",
                "1 pound, 1 pound and 5 pence, 50 pence, 5 million dollars, 4 euros and 20 cents, 1,200 pounds",
            ),
            ("At 9:00, 9:05, 10:00 am and 17:00.", "At 9 o'clock, 9 oh 5, 10 a-m and 17 hundred."),
            ("Ring +44 20 7946 0000.", "Ring plus 4 4, 2 0, 7 9 4 6, 0 0 0 0."),
        ] {
            assert_eq!(Pack::english().diction.speakable(written), spoken);
        }
    }

    #[test]
    fn what_only_looks_like_a_year_a_ruler_or_a_unit_is_left_alone() {
        for text in [
            "Give IV fluids, as I said.",
            "1540.25, 0.1540, 12,1540x",
            "On 2018-03-21 or 21/03/2018 at 15:32:47",
            "5m viewers on 4G",
            "It is 0.125 or 37.2",
        ] {
            assert_eq!(Pack::english().diction.speakable(text), text);
        }
    }

    #[test]
    fn clauses_end_at_punctuation_but_not_inside_a_number_or_after_a_title() {
        let clauses =
            Pack::english().diction.clauses("Yes, St. Mary has 1,200 tiles; see them. A door.");
        assert_eq!(clauses, ["Yes, St. Mary has 1,200 tiles;", "see them.", "A door."]);
    }

    #[test]
    fn text_is_never_markup() {
        let spoken = Pack::english().diction.speakable("<audio src='x'/>[[h@]]\x0150A\r\n.\r\n`x`");
        assert_eq!(spoken, "audio src='x'/ h@ 50A . x");
    }

    #[test]
    fn a_long_text_is_cut_between_sentences_wherever_its_abbreviations_fall() {
        let sentence = "It was made for St. Mary’s c. 1540 by Mr. J. Smith, and is no. 12 here.";
        for length in 20..45 {
            let opening = format!("It is{} old.", " very".repeat(length));
            let text = format!("{opening} {sentence} {sentence} {sentence}");
            let parts = Pack::english().diction.parts(&text);
            assert_eq!(parts.join(" "), text);
            assert!(parts.iter().all(|part| part.len() <= MAX_PART_BYTES), "{parts:?}");
            let ends_well =
                |part: &String| ["old.", "here.", "very"].iter().any(|end| part.ends_with(end));
            assert!(parts.iter().all(ends_well), "{parts:?}");
        }
    }
}
