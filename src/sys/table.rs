//! Tables as spreadsheets save them and as people type them.
//!
//! The `csv` crate reads any input as some table. So each row is checked against the text that it
//! came from, and a quotation mark that may have been misread is an error that names its line.

use std::io::{Cursor, Read, Take};

use anyhow::{Context, Result, ensure};
use csv::{Reader, ReaderBuilder, StringRecord};

use super::text;

pub const DELIMITERS: [char; 4] = ['\t', ',', ';', '|'];
/// How far down a title can push the header.
pub const HEADER_WITHIN: usize = 20;
const MAX_ROW_BYTES: usize = 2 << 20;
/// As many as a spreadsheet program has.
const MAX_COLUMNS: usize = 16_384;

#[derive(Clone, Copy)]
pub struct Format {
    /// One of `DELIMITERS`.
    pub delimiter: char,
    /// Whether a quoted cell may hold delimiters and line breaks.
    pub is_multiline: bool,
}

pub struct Row {
    pub line: usize,
    /// Trimmed, and without the empty ones at the end.
    pub cells: Vec<String>,
}

/// The rows of a table that are not empty, read one at a time.
pub struct Rows {
    format: Format,
    reader: Reader<Take<Cursor<String>>>,
    record: StringRecord,
    /// The number of the line that the reader has reached.
    line: usize,
    /// The byte and the line at which the last row began.
    began: (usize, usize),
}

/// Each way to read one of the first lines as a header, with its delimiter.
pub fn possible_headers(text: &str) -> impl Iterator<Item = (Row, char)> {
    let lines = text.lines().zip(1..).take(HEADER_WITHIN);
    lines.filter(|(text, _)| text.len() <= MAX_ROW_BYTES).flat_map(|(text, line)| {
        DELIMITERS.into_iter().filter_map(move |delimiter| {
            let row = Format { delimiter, is_multiline: true }.rows(text, 0).next()?.ok()?;
            Some((Row { line, ..row }, delimiter))
        })
    })
}

/// A heading with no regard to letter case, spaces or punctuation: "filename" of "File Name".
pub fn heading(cell: &str) -> String {
    text::words(cell).concat()
}

impl Format {
    /// The rows after the first `skip` lines.
    pub fn rows(self, text: &str, skip: usize) -> Rows {
        let rest = text.splitn(skip + 1, '\n').nth(skip).unwrap_or_default();
        let reader = ReaderBuilder::new()
            .delimiter(self.delimiter as u8)
            .terminator(csv::Terminator::Any(b'\n'))
            .quoting(self.is_multiline)
            .has_headers(false)
            .flexible(true)
            .from_reader(Cursor::new(self.without_spaces_before_quotes(rest)).take(0));
        Rows { format: self, reader, record: StringRecord::new(), line: skip + 1, began: (0, 0) }
    }

    /// People type `a, "b"`, but to the `csv` crate a quote opens a cell only as its first byte.
    fn without_spaces_before_quotes(self, text: &str) -> String {
        // The reader would skip a byte-order mark, and its positions would then be off.
        let mut rest = text.trim_start_matches('\u{feff}');
        let mut tidy = String::with_capacity(rest.len());
        while let Some(at) = rest.find('"') {
            let (before, after) = (&rest[..at], rest[at..].trim_start_matches('"'));
            let (quotes, trimmed) =
                (&rest[at..rest.len() - after.len()], before.trim_end_matches(' '));
            let starts_cell = trimmed.ends_with([self.delimiter, '\n'])
                || (trimmed.is_empty() && tidy.is_empty());
            // An even number of quotes may be text inside a cell, and an odd number may close one.
            let opens = starts_cell && quotes.len() % 2 == 1 && !self.is_end_of_cell(after);
            tidy.extend([if opens { trimmed } else { before }, quotes]);
            rest = after;
        }
        tidy + rest
    }

    fn is_end_of_cell(self, rest: &str) -> bool {
        rest.trim_start_matches(' ').chars().next().is_none_or(|c| c == self.delimiter || c == '\n')
    }

    /// The cells of `record`, which the reader made of the text `typed`.
    fn cells(self, record: &StringRecord, mut typed: &str) -> Result<Vec<String>> {
        let count =
            record.len() - record.iter().rev().take_while(|cell| cell.trim().is_empty()).count();
        ensure!(count <= MAX_COLUMNS, "it has over the limit of {MAX_COLUMNS} columns");
        let mut cells = Vec::new();
        for read in record.iter().take(count) {
            let (cell, rest) = self.cell(read, typed)?;
            cells.push(cell.trim().to_owned());
            typed = rest.strip_prefix(self.delimiter).unwrap_or(rest);
        }
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        Ok(cells)
    }

    /// The cell that `typed` starts with, which the reader took for `read`, and the text after it.
    fn cell<'a>(self, read: &str, typed: &'a str) -> Result<(String, &'a str)> {
        if self.is_multiline && typed.starts_with('"') {
            // The reader adds the spaces after the closing quote to the cell.
            let inside = read.trim_end_matches(' ');
            let rest = typed[1..]
                .strip_prefix(&inside.replace('"', "\"\""))
                .and_then(|rest| rest.trim_start_matches(' ').strip_prefix('"'));
            if let Some(rest) = rest.filter(|rest| self.is_end_of_cell(rest)) {
                return Ok((inside.to_owned(), rest.trim_start_matches(' ')));
            }
        }
        let end = typed.find([self.delimiter, '\n']).unwrap_or(typed.len());
        let (cell, rest) = (typed[..end].trim(), &typed[end..]);
        let inside = cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"'));
        if let Some(inside) = inside.filter(|inside| !inside.replace("\"\"", "").contains('"')) {
            return Ok((inside.replace("\"\"", "\""), rest));
        }
        // In `"Eve" is`, the quotes are part of the text. The reader drops them, but ends the cell here too.
        let is_closed = |inside: &str| inside.replace("\"\"", "").contains('"');
        ensure!(
            !self.is_multiline || cell.strip_prefix('"').is_none_or(is_closed),
            "a quotation mark opens here and is not closed at the end of its cell"
        );
        Ok((cell.to_owned(), rest))
    }

    /// Whether `typed`, which was read as one row of `columns` cells, looks like several rows.
    /// That happens when a stray quote opens a cell, and another, as in `12"`, ends a later line.
    fn holds_several_rows(self, typed: &str, columns: usize) -> bool {
        // Prose has a space after a comma, or digits round it. A row may too, if it was typed so.
        let unquoted = typed.split('"').next().unwrap_or_default();
        let is_spaced =
            unquoted.split(self.delimiter).nth(1).is_some_and(|cell| cell.starts_with(' '));
        let is_row = |line: &&str| {
            let parts: Vec<&str> = line.split(self.delimiter).collect();
            let separators = parts
                .windows(2)
                .filter(|pair| self.delimiter == '\t' || is_spaced || !pair[1].starts_with(' '));
            let is_in_number = |pair: &[&str]| {
                self.delimiter == ','
                    && pair[0].ends_with(|c: char| c.is_ascii_digit())
                    && pair[1].starts_with(|c: char| c.is_ascii_digit())
            };
            separators.clone().count() >= columns.max(2) - 1
                && !separators.clone().all(is_in_number)
        };
        typed.lines().filter(is_row).count() > 1
    }
}

impl Rows {
    /// After an error, reads the row that failed as one line whose open quotation mark is text, and
    /// goes on below it. That is done only if it and the next line then have `columns` cells each.
    pub fn take_as_one_line(&mut self, columns: usize) -> Option<Row> {
        let (start, line) = self.began;
        let text = self.reader.get_ref().get_ref().get_ref().get(start..)?;
        let mut lines = text.lines().filter(|line| !line.trim().is_empty()).take(2);
        let is_whole = |line: &str| line.split(self.format.delimiter).count() == columns;
        if columns < 2 || !lines.all(is_whole) {
            return None;
        }
        let plain = Format { is_multiline: false, ..self.format };
        let row = plain.rows(text.lines().next()?, 0).next()?.ok()?;
        *self = Self { line: line + 1, ..self.format.rows(text, 1) };
        Some(Row { line, ..row })
    }

    /// The cells of the next row, which may be none, and `None` after the last row.
    fn read(&mut self) -> Result<Option<Row>> {
        let start = self.reader.position().byte() as usize;
        // The reader would hold a row of any length, at eight bytes for each delimiter.
        self.reader.get_mut().set_limit(MAX_ROW_BYTES as u64);
        let is_row = self.reader.read_record(&mut self.record);
        let (end, input) = (self.reader.position().byte() as usize, self.reader.get_ref());
        let read = input.get_ref().get_ref().get(start..end).unwrap_or_default();
        // The reader passes over empty lines.
        let typed = read.trim_start_matches('\n');
        let line = self.line + read.len() - typed.len();
        self.began = (end - typed.len(), line);
        self.line += read.matches('\n').count();
        let cells = || {
            ensure!(
                input.limit() > 0,
                "the row is over the limit of {} MB, or a quotation mark in it is not closed",
                MAX_ROW_BYTES >> 20
            );
            if !is_row? {
                return Ok(None);
            }
            let cells = self.format.cells(&self.record, typed)?;
            ensure!(
                !self.format.holds_several_rows(typed, self.record.len()),
                "a quotation mark opens here and runs over the rows below; close it, or remove it"
            );
            Ok(Some(Row { line, cells }))
        };
        cells().with_context(|| format!("line {line}"))
    }
}

impl Iterator for Rows {
    type Item = Result<Row>;

    fn next(&mut self) -> Option<Self::Item> {
        std::iter::from_fn(|| self.read().transpose())
            .find(|row| !row.as_ref().is_ok_and(|row| row.cells.is_empty()))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Each row as its line and its cells.
    fn read(text: &str, delimiter: char) -> Result<Vec<(usize, Vec<String>)>> {
        let rows = Format { delimiter, is_multiline: true }.rows(text, 0);
        rows.map(|row| row.map(|row| (row.line, row.cells))).collect()
    }

    #[test]
    fn quotes_around_a_cell_go_and_those_in_it_stay() {
        let text = "\na, \"b,\n\"\"c\"\"\" , \"\",\n,\n\n\"Eve\" is 5\" tall,\"x\" or \"y\"";
        let rows = read(text, ',').unwrap();
        let read: Vec<_> = rows.iter().map(|(line, cells)| (*line, cells.join("|"))).collect();
        assert_eq!(
            read,
            [(2, "a|b,\n\"c\"".into()), (6, "\"Eve\" is 5\" tall|\"x\" or \"y\"".into())]
        );
    }

    #[test]
    fn a_quote_that_is_left_open_names_its_line() {
        for text in [
            "a|b|c\nd|e|\"Lost\nf|g|Oak",
            "a|b|c\nd|e|\"Lost\nf|g|Oak\nh|i|It is 12\"",
            "a|b|c\nd|e|\"Lost\nf|g|\"Oak\"",
            "a|b|c\nd|\"Lost|e\nf|12\"|g",
            "a|b|c\n\"Lost|d|e\nf|g|12\"",
            "a|b|c\nd| e| \"Lost\nf| g| 12\"",
            "a|b\nd|\"Lost\nf|12\"",
        ] {
            for delimiter in DELIMITERS {
                let text = text.replace('|', &delimiter.to_string());
                let error = format!("{:#}", read(&text, delimiter).unwrap_err());
                assert!(error.starts_with("line 2: a quotation mark"), "{text}: {error}");
            }
        }
    }

    #[test]
    fn commas_in_the_lines_of_a_cell_are_not_taken_for_rows() {
        for cell in
            ["Eve, in oak\nRome, Italy, 1650", "Sold for\n1,000 pounds", "48,5 x\n72,5 x 3,5"]
        {
            assert_eq!(read(&format!("Eve,\"{cell}\""), ',').unwrap()[0].1, ["Eve", cell]);
        }
    }

    #[test]
    fn a_row_of_nothing_but_delimiters_is_refused_at_its_limit() {
        let error = read(&format!("a\n{}", ",".repeat(2 * MAX_ROW_BYTES)), ',').unwrap_err();
        assert!(format!("{error:#}").starts_with("line 2: the row is over the limit"));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(2048))]

        #[test]
        fn any_cell_that_is_quoted_comes_back(
            cells in prop::collection::vec("[aé\"]([aé\"\n ]|, ){0,6}[aé\"]", 1..4),
        ) {
            let quoted: Vec<_> = cells.iter().map(|cell| format!("\"{}\"", cell.replace('"', "\"\""))).collect();
            prop_assert_eq!(&read(&quoted.join(","), ',').unwrap()[0].1, &cells);
        }

        #[test]
        fn any_text_is_read_with_no_letter_lost_or_its_line_is_named(text in "[aé\",\n ]{0,20}") {
            let letters = |text: &str| text.replace(|c: char| !c.is_alphabetic(), "");
            match read(&text, ',') {
                Ok(rows) => {
                    let cells: String = rows.into_iter().flat_map(|(_, cells)| cells).collect();
                    prop_assert_eq!(letters(&cells), letters(&text));
                }
                Err(error) => prop_assert!(error.to_string().starts_with("line ")),
            }
        }
    }
}
