//! Tables as spreadsheets save them and as people type them.
//!
//! The `csv` crate is not used, because it keeps the quotes of `a, "b"` and drops those of `"Eve" is`.

use anyhow::{Result, ensure};

use super::text;

pub const DELIMITERS: [char; 4] = ['\t', ',', ';', '|'];
/// How far down a title can push the header.
const HEADER_WITHIN: usize = 20;

#[derive(Clone, Copy)]
pub struct Format {
    pub delimiter: char,
    /// Whether a quoted cell may hold line breaks.
    pub is_multiline: bool,
}

pub struct Row {
    pub line: usize,
    /// Trimmed, and without the empty ones at the end.
    pub cells: Vec<String>,
}

/// Each way to read one of the first lines as a header, with its delimiter.
pub fn possible_headers(text: &str) -> impl Iterator<Item = (Row, char)> {
    text.lines().take(HEADER_WITHIN).zip(1..).flat_map(|(text, line)| {
        DELIMITERS.into_iter().filter_map(move |delimiter| {
            let cells = Format { delimiter, is_multiline: false }.row(text).ok()?.0;
            Some((Row { line, cells }, delimiter))
        })
    })
}

/// A heading with no regard to letter case, spaces or punctuation: "filename" of "File Name".
pub fn heading(cell: &str) -> String {
    text::words(cell).concat()
}

impl Format {
    /// Those after the first `skip` lines that are not empty.
    pub fn rows(self, text: &str, skip: usize) -> Result<Vec<Row>> {
        let mut rest = text.splitn(skip + 1, '\n').nth(skip).unwrap_or_default();
        let (mut rows, mut line) = (Vec::new(), skip + 1);
        while !rest.is_empty() {
            let (cells, after) =
                self.row(rest).map_err(|error| error.context(format!("line {line}")))?;
            if !cells.is_empty() {
                rows.push(Row { line, cells });
            }
            line += rest[..rest.len() - after.len()].matches('\n').count();
            rest = after;
        }
        Ok(rows)
    }

    /// The cells that `text` starts with, and the lines after them.
    fn row(self, mut text: &str) -> Result<(Vec<String>, &str)> {
        let mut cells = Vec::new();
        loop {
            text = text.trim_start_matches(' ');
            let (cell, rest) = self.quoted(text).map_or_else(|| self.bare(text), Ok)?;
            cells.push(cell.trim().to_owned());
            let Some(more) = rest.strip_prefix(self.delimiter) else {
                while cells.pop_if(|cell| cell.is_empty()).is_some() {}
                return Ok((cells, rest.strip_prefix('\n').unwrap_or(rest)));
            };
            text = more;
        }
    }

    /// `None` unless the quotes go around the whole cell.
    fn quoted(self, text: &str) -> Option<(String, &str)> {
        let (inside, mut end) = (text.strip_prefix('"')?, 0);
        loop {
            end += inside[end..].find('"')?;
            if !inside[end..].starts_with("\"\"") {
                break;
            }
            end += 2;
        }
        let (cell, rest) = (&inside[..end], inside[end + 1..].trim_start_matches(' '));
        let is_whole = rest.is_empty() || rest.starts_with([self.delimiter, '\n']);
        (is_whole && (self.is_multiline || !cell.contains('\n')))
            .then(|| (cell.replace("\"\"", "\""), rest))
    }

    fn bare(self, text: &str) -> Result<(String, &str)> {
        let (cell, rest) = text.split_at(text.find([self.delimiter, '\n']).unwrap_or(text.len()));
        // With tabs, no text needs quotes, so one that is left open cuts nothing short.
        let is_open =
            cell.starts_with('"') && cell.matches('"').count() == 1 && self.delimiter != '\t';
        ensure!(!is_open, "a quotation mark opens here and is not closed at the end of its cell");
        Ok((cell.to_owned(), rest))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const CSV: Format = Format { delimiter: ',', is_multiline: true };

    #[test]
    fn quotes_around_a_cell_go_and_those_in_it_stay() {
        let rows = CSV.rows("title\na, \"b,\n\"\"c\"\"\" ,,\n,\n\"Eve\" is 5\" tall", 1).unwrap();
        let read: Vec<_> = rows.iter().map(|row| (row.line, row.cells.join("|"))).collect();
        assert_eq!(read, [(2, "a|b,\n\"c\"".into()), (5, "\"Eve\" is 5\" tall".into())]);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(2048))]

        #[test]
        fn any_cell_that_is_quoted_comes_back(cells in prop::collection::vec("[aé\"][aé\",\n ]{0,6}[aé\"]", 1..4)) {
            let quoted: Vec<_> = cells.iter().map(|cell| format!("\"{}\"", cell.replace('"', "\"\""))).collect();
            prop_assert_eq!(&CSV.rows(&quoted.join(","), 0).unwrap()[0].cells, &cells);
        }

        #[test]
        fn any_text_is_read_or_its_line_is_named(text in "[aé\",\n ]{0,20}", skip in 0..3usize) {
            prop_assert!(CSV.rows(&text, skip).err().is_none_or(|error| error.to_string().starts_with("line ")));
        }
    }
}
