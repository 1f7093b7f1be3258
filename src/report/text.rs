//! A report for a terminal.

use super::Report;
use super::tables::{Cell, Table};
use crate::sys::text::printable;

/// A table shows this many rows, and a column is padded to at most this width.
const MOST_ROWS: usize = 31;
const WIDEST: usize = 48;

pub fn render(report: &Report) -> String {
    let mut lines = vec![printable(&report.title()), report.summary()];
    lines.extend(report.notes.iter().map(|note| printable(note)));
    lines.extend(report.tables().iter().flat_map(table));
    lines.join("\n") + "\n"
}

fn table(Table { title, headings, rows }: &Table) -> Vec<String> {
    let shown = |cell: &Cell| match cell {
        Cell::Text(text) => printable(text),
        Cell::Count(count) => count.to_string(),
    };
    let mut texts = vec![Vec::from_iter(headings.iter().map(|&heading| heading.to_owned()))];
    texts.extend(rows.iter().take(MOST_ROWS).map(|row| row.iter().map(shown).collect()));
    let padded = |(at, text): (usize, &String)| {
        let width = texts.iter().map(|row| row[at].chars().count()).max().unwrap_or(0).min(WIDEST);
        match rows[0][at] {
            Cell::Text(_) => format!("  {text:width$}"),
            Cell::Count(_) => format!("  {text:>width$}"),
        }
    };
    let line = |row: &Vec<String>| {
        String::from_iter(row.iter().enumerate().map(padded)).trim_end().to_owned()
    };
    let more = (rows.len() > MOST_ROWS)
        .then(|| format!("  and {} more, which --html and --csv show", rows.len() - MOST_ROWS));
    [String::new(), (*title).to_owned()]
        .into_iter()
        .chain(texts.iter().map(line))
        .chain(more)
        .collect()
}
