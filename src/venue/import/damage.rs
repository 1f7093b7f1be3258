//! Rows that were damaged on their way out of a catalogue. Each is named, and is mended only where
//! there is no doubt of what it held.

use super::grid::Grid;
use crate::sys::table::Row;

/// With fewer rows than this, there is no telling which columns a row should have.
const MANY_ROWS: usize = 20;

/// `naming` has the places of the columns that tell works apart.
pub fn mend(grid: &mut Grid, naming: &[usize]) {
    join_broken_rows(grid);
    let (columns, usual) = (grid.headings.len(), usual_length(&grid.rows));
    let mut follows_a_cut = false;
    for Row { line, cells } in std::mem::take(&mut grid.rows) {
        let is_cut = cells.len() < usual;
        let has_name = naming.iter().any(|&at| cells.get(at).is_some_and(|cell| !cell.is_empty()));
        if cells.len() > columns {
            grid.faults.push(format!(
                "line {line} is left out: it has {} cells under {columns} headings; put quotes round a text that holds the separator",
                cells.len()
            ));
        } else if is_cut && follows_a_cut && (!has_name || closes_a_cell(&cells[0])) {
            grid.faults.push(format!(
                "line {line} is left out: it is a piece of the row above, and no row of its own"
            ));
        } else {
            grid.notes.extend(is_cut.then(|| {
                let last = &grid.headings[cells.len().saturating_sub(1)];
                format!("line {line} may be cut short: unlike most rows, it ends at {last:?}")
            }));
            grid.rows.push(Row { line, cells });
        }
        follows_a_cut = is_cut;
    }
}

/// A spreadsheet program may open a CSV at every line break, also those inside a cell. The cell's
/// further lines then become rows, and the last has the cell's closing quote and the rest of the row.
fn join_broken_rows(grid: &mut Grid) {
    let mut rows: Vec<Row> = Vec::new();
    for row in std::mem::take(&mut grid.rows) {
        let head = rows.iter().rposition(|row| row.cells.len() > 1).filter(|&head| {
            let is_unbroken = rows.len() - head == row.line - rows[head].line;
            let fits = rows[head].cells.len() + row.cells.len() - 1 <= grid.headings.len();
            closes_a_cell(&row.cells[0]) && is_unbroken && fits
        });
        let Some(head) = head else {
            rows.push(row);
            continue;
        };
        let pieces: Vec<Row> = rows.drain(head + 1..).chain([row]).collect();
        let Row { line, cells } = &mut rows[head];
        let at = cells.len() - 1;
        let lines = Vec::from_iter(pieces.iter().map(|piece| format!("line {}", piece.line)));
        grid.notes.push(format!(
            "line {line} was broken inside its {:?}, and is joined again with {}",
            grid.headings[at],
            lines.join(", ")
        ));
        for piece in pieces {
            cells[at] = format!("{}\n{}", cells[at], piece.cells[0]);
            cells.extend(piece.cells.into_iter().skip(1));
        }
        cells[at].pop();
    }
    grid.rows = rows;
}

/// Whether `cell` ends in a quotation mark that nothing opened, and that is no sign for inches.
fn closes_a_cell(cell: &str) -> bool {
    cell.matches('"').count() % 2 == 1
        && cell.strip_suffix('"').is_some_and(|rest| !rest.ends_with(char::is_numeric))
}

/// A row with fewer cells than this lacks the last two columns that nearly all rows fill.
fn usual_length(rows: &[Row]) -> usize {
    let is_usual = |&at: &usize| {
        let filled =
            rows.iter().filter(|row| row.cells.get(at).is_some_and(|cell| !cell.is_empty()));
        rows.len() >= MANY_ROWS && 10 * filled.count() >= 9 * rows.len()
    };
    let longest = rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
    (0..longest).rev().filter(is_usual).nth(1).map_or(0, |at| at + 1)
}
