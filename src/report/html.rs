//! A report as one page that needs no other file, no script and no network.

use super::Report;
use super::tables::{Cell, Table};

const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="content-security-policy" content="default-src 'none'; style-src 'unsafe-inline'">
"#;

pub fn render(report: &Report) -> String {
    let (title, style) = (escaped(&report.title()), include_str!("report.css"));
    let notes = String::from_iter(
        report.notes.iter().map(|note| format!("<p class=note>{}</p>\n", escaped(note))),
    );
    let tables = String::from_iter(report.tables().iter().map(table));
    let summary = escaped(&report.summary());
    format!(
        "{HEAD}<title>{title}</title>\n<style>\n{style}</style>\n<main>\n<h1>{title}</h1>\n<p>{summary}</p>\n{notes}{tables}</main>\n</html>\n"
    )
}

/// Each count has a bar, on one scale for the whole table, so that the table is its own chart.
fn table(Table { title, headings, rows }: &Table) -> String {
    let counts = rows
        .iter()
        .flatten()
        .filter_map(|cell| if let Cell::Count(count) = cell { Some(*count) } else { None });
    let most = counts.max().unwrap_or(0).max(1);
    let cell = |(cell, heading): (&Cell, &&str)| match cell {
        Cell::Text(text) => format!("<td>{}</td>", escaped(text)),
        Cell::Count(count) => format!(
            "<td class=\"count {}\"><span>{count}</span><svg aria-hidden=\"true\"><rect width=\"{:.1}%\" height=\"100%\"/></svg></td>",
            heading.to_lowercase(),
            100.0 * *count as f64 / most as f64
        ),
    };
    let row = |row: &Vec<Cell>| {
        format!("<tr>{}</tr>\n", String::from_iter(row.iter().zip(*headings).map(cell)))
    };
    let head =
        String::from_iter(headings.iter().map(|heading| format!("<th scope=col>{heading}</th>")));
    format!(
        "<h2>{title}</h2>\n<table>\n<tr>{head}</tr>\n{}</table>\n",
        String::from_iter(rows.iter().map(row))
    )
}

fn escaped(text: &str) -> String {
    let text = text.replace(char::is_control, " ").replace('&', "&amp;");
    text.replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
