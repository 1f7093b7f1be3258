//! The cells of an xlsx, xls or ods file, as text that reads as the spreadsheet shows it.

use std::collections::BTreeMap;
use std::io::Cursor;

use anyhow::{Result, ensure};
use calamine::{Data, Dimensions, Reader, SheetType, SheetVisible, Sheets, Xlsx};

use crate::sys::table::Row;

/// The first bytes of a zip archive, and of the compound file of older Excel.
const SIGNATURES: [&[u8]; 2] = [b"PK\x03\x04", b"\xd0\xcf\x11\xe0"];
const MAX_CELLS: usize = 1_000_000;
const MAX_COLUMNS: u32 = 1_000;
/// Spreadsheets show this many digits of a number, which hides the error in its last bits.
const DIGITS: usize = 15;

pub struct Worksheet {
    pub name: String,
    pub is_hidden: bool,
    /// Those that are not empty. A row's line is its number.
    pub rows: Vec<Row>,
    /// The line and the column of each cell whose formula has no result.
    pub failed: Vec<(usize, usize)>,
}

/// By row and column. A formula with no result is `None`.
type Cells = BTreeMap<(u32, u32), Option<String>>;

pub fn is_workbook(head: &[u8]) -> bool {
    SIGNATURES.iter().any(|signature| head.starts_with(signature))
}

pub fn worksheets(bytes: &[u8]) -> Result<Vec<Worksheet>> {
    let mut workbook = calamine::open_workbook_auto_from_rs(Cursor::new(bytes))?;
    let mut sheets = workbook.sheets_metadata().to_vec();
    sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
    let read = |sheet: calamine::Sheet| {
        let cells = match &mut workbook {
            Sheets::Xlsx(xlsx) => cells_of_xlsx(xlsx, &sheet.name)?,
            other => {
                let range = other.worksheet_range(&sheet.name)?;
                let (top, left) = range.start().unwrap_or_default();
                let place = |row, column| (top + row as u32, left + column as u32);
                range
                    .used_cells()
                    .map(|(row, at, cell)| (place(row, at), shown(cell, "")))
                    .collect()
            }
        };
        Worksheet::new(sheet.name, sheet.visible != SheetVisible::Visible, cells)
    };
    sheets.into_iter().map(read).collect()
}

impl Worksheet {
    fn new(name: String, is_hidden: bool, cells: Cells) -> Result<Self> {
        let (mut rows, mut failed) = (Vec::<Row>::new(), Vec::new());
        for ((row, column), cell) in cells {
            let (line, at) = (row as usize + 1, column as usize);
            failed.extend(cell.is_none().then_some((line, at)));
            let Some(cell) = cell.filter(|cell| !cell.is_empty()) else { continue };
            ensure!(column < MAX_COLUMNS, "row {line} has a cell past column {MAX_COLUMNS}");
            let mut row =
                rows.pop_if(|row| row.line == line).unwrap_or(Row { line, cells: Vec::new() });
            row.cells.resize(at, String::new());
            row.cells.push(cell);
            rows.push(row);
        }
        Ok(Self { name, is_hidden, rows, failed })
    }
}

/// It reads cell by cell, since one stray cell far down a sheet would make a whole range huge.
fn cells_of_xlsx(workbook: &mut Xlsx<Cursor<&[u8]>>, name: &str) -> Result<Cells> {
    let mut cells = Cells::new();
    let mut reader = workbook.worksheet_cells_reader(name)?;
    while let Some((cell, style)) = reader.next_cell_with_style_id()? {
        let value = Data::from(cell.get_value().clone());
        let format = reader.styles().get(style).and_then(|style| style.number_format.as_ref());
        if value != Data::Empty {
            let code = format.map_or("", |format| &format.format_code);
            cells.insert(cell.get_position(), shown(&value, code));
        }
        ensure!(cells.len() <= MAX_CELLS, "it has over the limit of {MAX_CELLS} cells");
    }
    drop(reader);
    // A program that writes a workbook may store a formula and never work it out.
    let mut reader = workbook.worksheet_cells_reader(name)?;
    while let Some(formula) = reader.next_formula()? {
        if !formula.get_value().is_empty() {
            cells.entry(formula.get_position()).or_insert(None);
        }
    }
    drop(reader);
    // A cell that is merged down a column, such as a room's, holds for each row that it spans.
    let rows: std::collections::BTreeSet<u32> = cells.keys().map(|&(row, _)| row).collect();
    for Dimensions { start, end } in workbook.merge_cells_by_sheet_name(name)? {
        if let Some(cell) = cells.get(&start).cloned().filter(|_| start.0 < end.0) {
            cells.extend(rows.range(start.0..=end.0).map(|&row| ((row, start.1), cell.clone())));
        }
    }
    Ok(cells)
}

/// `format` is the cell's number format. It is `None` for an error, such as #REF!.
fn shown(cell: &Data, format: &str) -> Option<String> {
    Some(match cell {
        Data::Error(_) => return None,
        Data::Float(number) => with_zeros(*number, format),
        Data::Int(number) => with_zeros(*number as f64, format),
        Data::DateTime(time) => {
            let (year, month, day, ..) = time.to_ymd_hms_milli();
            format!("{year}-{month:02}-{day:02}")
        }
        Data::DateTimeIso(time) => time.trim_end_matches("T00:00:00").to_owned(),
        other => other.to_string().replace("\r\n", "\n").replace('\r', "\n").trim().to_owned(),
    })
}

/// The catalogue numbers 1921.40 and 007 are stored as 1921.4 and 7, with formats that show the zeros.
fn with_zeros(number: f64, format: &str) -> String {
    let plain = format!("{number:.*e}", DIGITS - 1).parse().unwrap_or(number).to_string();
    let (whole, fraction) = plain.split_once('.').unwrap_or((&plain, ""));
    let (before, after) = format.split_once('.').unwrap_or((format, ""));
    if number < 0.0 || !before.chars().chain(after.chars()).all(|c| c == '0') {
        return plain;
    }
    let [width, places] = [before.len(), after.len()];
    format!("{whole:0>width$}.{fraction:0<places$}").trim_end_matches('.').to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_keeps_the_zeros_that_its_format_shows_and_loses_no_digit() {
        for (number, format, text) in [
            (1650.0, "General", "1650"),
            (1921.4, "0.00", "1921.40"),
            (1921.456, "0.00", "1921.456"),
            (7.0, "000", "007"),
            (0.1 + 0.2, "", "0.3"),
        ] {
            assert_eq!(with_zeros(number, format), text);
        }
    }
}
