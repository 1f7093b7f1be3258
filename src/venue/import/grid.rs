//! A spreadsheet's file as its row of headings and the rows below, whatever its format.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use encoding_rs::Encoding;

use super::encoding;
use super::headings::{self, Choice};
use super::workbook::{self, Worksheet};
use crate::sys::files;
use crate::sys::table::{self, Format, HEADER_WITHIN, Row};
use crate::venue::folder::MAX_PICTURES;

/// A row may do no more than add a picture.
const MAX_ROWS: usize = MAX_PICTURES;
const NO_HEADINGS: &str = "it has no row of headings; name a column title or picture, \
    or say which one that is with --column \"HEADING=title\"";

/// How a spreadsheet is to be read, where that is not to be detected.
#[derive(Clone, Default)]
pub struct Reading {
    pub encoding: Option<&'static Encoding>,
    /// The name of a workbook's sheet.
    pub worksheet: Option<String>,
    pub columns: Vec<Choice>,
}

#[derive(Default)]
pub struct Grid {
    pub headings: Vec<String>,
    pub rows: Vec<Row>,
    pub notes: Vec<String>,
    /// What could not be read as it was meant.
    pub faults: Vec<String>,
}

impl Grid {
    pub fn read(path: &Path, reading: &Reading) -> Result<Self> {
        let in_file = || path.display().to_string();
        if let Some(bytes) = workbook_at(path)? {
            let sheets = workbook::worksheets(&bytes).context(
                "it cannot be read as xlsx, xls or ods; save it as one of those, with no password",
            );
            return sheets
                .and_then(|sheets| Self::of_workbook(sheets, reading))
                .with_context(in_file);
        }
        let (text, encoding_note) = encoding::read(path, reading.encoding)?;
        let mut grid = Self::of_text(&text, &reading.columns).with_context(in_file)?;
        grid.notes.extend(encoding_note);
        Ok(grid)
    }

    pub fn of_text(text: &str, choices: &[Choice]) -> Result<Self> {
        let headers = table::possible_headers(text)
            .filter_map(|(header, delimiter)| Some((rank(&header, choices)?, header, delimiter)));
        let (_, header, delimiter) = headers.min_by_key(|&(rank, ..)| rank).context(NO_HEADINGS)?;
        let mut grid = Self { headings: header.cells, ..Self::default() };
        let mut rows = Format { delimiter, is_multiline: true }.rows(text, header.line);
        while let Some(row) = rows.next() {
            let row = row.or_else(|error| {
                let row = rows.take_as_one_line(grid.headings.len()).ok_or(error)?;
                grid.faults.push(format!(
                    "line {}: a quotation mark opens here and is not closed, so it is taken as a part of the text",
                    row.line
                ));
                anyhow::Ok(row)
            })?;
            grid.add(row)?;
        }
        Ok(grid)
    }

    /// From the first sheet that has headings, unless another is named.
    fn of_workbook(mut sheets: Vec<Worksheet>, reading: &Reading) -> Result<Self> {
        if let Some(wanted) = &reading.worksheet {
            let names = Vec::from_iter(sheets.iter().map(|sheet| format!("{:?}", sheet.name)));
            sheets.retain(|sheet| table::heading(&sheet.name) == table::heading(wanted));
            ensure!(
                !sheets.is_empty(),
                "it has no sheet {wanted:?}, but only {}",
                names.join(", ")
            );
        }
        let header_of = |sheet: &Worksheet| {
            let rows = sheet.rows.iter().take(HEADER_WITHIN).enumerate();
            rows.filter_map(|(at, row)| Some((rank(row, &reading.columns)?, at))).min()
        };
        let mut headed: Vec<_> =
            sheets.into_iter().filter_map(|sheet| Some((header_of(&sheet)?, sheet))).collect();
        headed.sort_by_key(|(((is_weak, ..), _), sheet)| (sheet.is_hidden, *is_weak));
        let mut headed = headed.into_iter();
        let ((_, at), Worksheet { name, mut rows, failed, .. }) =
            headed.next().context(NO_HEADINGS)?;
        let mut grid = Self { headings: std::mem::take(&mut rows[at].cells), ..Self::default() };
        grid.notes.extend(headed.map(|(_, other)| {
            format!(
                "the sheet {name:?} is imported; for {:?}, import again with --sheet",
                other.name
            )
        }));
        for (line, column) in failed.into_iter().filter(|&(line, _)| line > rows[at].line) {
            grid.faults.extend(grid.headings.get(column).map(|heading| {
                format!("line {line}: the formula under {heading:?} has no result, so that cell is left out")
            }));
        }
        for mut row in rows.drain(at + 1..) {
            // Unlike in a text, a cell under no heading has not pushed the others along.
            let beside = row.cells.split_off(row.cells.len().min(grid.headings.len()));
            grid.notes.extend((!beside.is_empty()).then(|| {
                format!("line {} has a cell under no heading, which is not imported", row.line)
            }));
            grid.add(row)?;
        }
        Ok(grid)
    }

    /// A row of dashes is left out, as is a header that is repeated where sheets were joined.
    fn add(&mut self, row: Row) -> Result<()> {
        let is_rule = !row.cells.iter().any(|cell| cell.contains(char::is_alphanumeric));
        let is_same =
            |(cell, heading): (&String, &String)| table::heading(cell) == table::heading(heading);
        let is_header = row.cells.len() == self.headings.len()
            && row.cells.iter().zip(&self.headings).all(is_same);
        if !is_rule && !is_header {
            ensure!(self.rows.len() < MAX_ROWS, "it has over the limit of {MAX_ROWS} rows");
            self.rows.push(row);
        }
        Ok(())
    }
}

/// The file's bytes, if it is a workbook. Its extension may say otherwise.
fn workbook_at(path: &Path) -> Result<Option<Vec<u8>>> {
    let read = |most: u64| -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let read = files::open(path).and_then(|file| file.take(most).read_to_end(&mut bytes));
        read.map(|_| bytes).with_context(|| format!("cannot read {}", path.display()))
    };
    // A pipe can be read only once.
    if !path.is_file() || !workbook::is_workbook(&read(8)?) {
        return Ok(None);
    }
    let bytes = read(encoding::MAX_BYTES + 1)?;
    ensure!(
        bytes.len() as u64 <= encoding::MAX_BYTES,
        "{} is larger than the limit of {} MB",
        path.display(),
        encoding::MAX_BYTES >> 20
    );
    Ok(Some(bytes))
}

/// The lowest is of the first line that heads two known columns, or else one. It is `None` for a
/// line with no heading that would tell works apart.
fn rank(header: &Row, choices: &[Choice]) -> Option<(bool, usize, usize)> {
    let known =
        Vec::from_iter(headings::meanings(&header.cells, choices, |_| true).into_iter().flatten());
    let rank = (known.len() < 2, header.line, usize::MAX - known.len());
    known.iter().any(|meaning| meaning.column.is_naming()).then_some(rank)
}
