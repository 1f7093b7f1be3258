//! A spreadsheet with a row for each exhibit.

use anyhow::{Context, Result, ensure};

use crate::sys::table::{self, Format};
use crate::venue::Label;

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Name,
    Picture,
    Title,
    Low,
    Medium,
    High,
    Fact,
}

/// Of two headings for one column, the earlier wins. `Picture` and `Fact` take them all.
#[rustfmt::skip]
const HEADINGS: &[(Column, &[&str])] = &[
    (Column::Name, &["exhibit", "name", "id", "exhibitname", "exhibitid", "folder", "key"]),
    (Column::Picture, &["picture", "pictures", "image", "images", "photo", "photos", "photograph", "file", "files", "filename", "imagefile", "picturefile"]),
    (Column::Title, &["title"]),
    (Column::Low, &["low", "short", "brief", "shorttext", "shortdescription"]),
    (Column::Medium, &["medium", "text", "description", "label", "caption", "mediumtext", "mediumdescription"]),
    (Column::High, &["high", "long", "detailed", "longtext", "longdescription"]),
    (Column::Fact, &["fact", "facts"]),
];

#[derive(Debug, PartialEq)]
pub struct Sheet {
    pub rows: Vec<Row>,
    /// The headings of the columns that hold something and are not read.
    pub unread: Vec<String>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Row {
    pub line: usize,
    pub name: Option<String>,
    /// Each cell may name several.
    pub pictures: Vec<String>,
    pub label: Label,
}

pub fn parse(text: &str) -> Result<Sheet> {
    let known = |header: &table::Row| columns(&header.cells).iter().flatten().count();
    let headers = table::possible_headers(text).filter(|(header, _)| {
        let has = |column| columns(&header.cells).contains(&Some(column));
        has(Column::Name) || has(Column::Picture) || has(Column::Title)
    });
    let (header, delimiter) = headers.min_by_key(|(header, _)| (known(header) < 2, header.line, usize::MAX - known(header))).context(
        "it has no row of headings; name the columns picture, title, low, medium, high and fact, and save it as CSV",
    )?;
    let (columns, same_headings) = (columns(&header.cells), |cells: &[String]| {
        cells
            .iter()
            .map(|cell| table::heading(cell))
            .eq(header.cells.iter().map(|cell| table::heading(cell)))
    });
    let mut rows = Format { delimiter, is_multiline: true }.rows(text, header.line)?;
    rows.retain(|row| !same_headings(&row.cells));
    ensure!(!rows.is_empty(), "it has no rows below its headings");
    let is_unread = |&at: &usize| {
        columns[at].is_none()
            && rows.iter().any(|row| row.cells.get(at).is_some_and(|cell| !cell.is_empty()))
    };
    let unread = (0..columns.len()).filter(is_unread).map(|at| header.cells[at].clone()).collect();
    let read = |table::Row { line, cells }: table::Row| {
        ensure!(
            cells.len() <= columns.len(),
            "line {line} has {} cells under {} headings; put a text that holds {delimiter:?} in quotes",
            cells.len(),
            columns.len()
        );
        Ok(Row { line, ..row(&columns, cells) })
    };
    Ok(Sheet { rows: rows.into_iter().map(read).collect::<Result<_>>()?, unread })
}

fn columns(headings: &[String]) -> Vec<Option<Column>> {
    let headings: Vec<String> = headings.iter().map(|cell| table::heading(cell)).collect();
    let mut columns = vec![None; headings.len()];
    for &(column, names) in HEADINGS {
        let is_repeatable = [Column::Picture, Column::Fact].contains(&column);
        let mut names = names.to_vec();
        // In a catalogue, "medium" by itself is what a work is made of.
        let has_levels = headings.iter().any(|heading| ["low", "high"].contains(&heading.as_str()));
        if column == Column::Medium && !has_levels {
            names.rotate_left(1);
        }
        let found = names.iter().flat_map(|name| {
            let is_it = move |heading: &String| {
                heading.trim_end_matches(|c: char| is_repeatable && c.is_ascii_digit()) == *name
            };
            headings.iter().enumerate().filter(move |(_, heading)| is_it(heading))
        });
        found
            .take(if is_repeatable { usize::MAX } else { 1 })
            .for_each(|(at, _)| columns[at] = Some(column));
    }
    columns
}

fn row(columns: &[Option<Column>], cells: Vec<String>) -> Row {
    let mut row = Row::default();
    for (column, cell) in columns.iter().zip(cells).filter(|(_, cell)| !cell.is_empty()) {
        match column {
            Some(Column::Name) => row.name = Some(cell),
            Some(Column::Picture) => row.pictures.push(cell),
            Some(Column::Title) => row.label.title = Some(cell),
            Some(Column::Low) => row.label.low = Some(cell),
            Some(Column::Medium) => row.label.medium = Some(cell),
            Some(Column::High) => row.label.high = Some(cell),
            Some(Column::Fact) => {
                let facts = cell.split(['\n', '|']).map(str::trim).filter(|fact| !fact.is_empty());
                row.label.facts.extend(facts.map(str::to_owned));
            }
            None => {}
        }
    }
    row
}

#[cfg(test)]
mod tests {
    use super::*;

    fn contents(text: &str) -> Vec<Row> {
        parse(text).unwrap().rows.into_iter().map(|row| Row { line: 0, ..row }).collect()
    }

    #[test]
    fn untidy_sheets_read_like_a_clean_one() {
        let clean =
            contents("picture,title,medium,fact,fact\na.jpg,Eve,\"Eve, in wood.\",Old.,Oak.\n");
        assert_eq!(clean[0].label.medium.as_deref(), Some("Eve, in wood."));
        assert_eq!(clean[0].label.facts, ["Old.", "Oak."]);
        for sheet in [
            "Exhibit\n\n File Name ;TITLE;Description;Fact 1;Fact 2;\n;;\na.jpg;Eve;Eve, in wood.;Old.;Oak.;",
            "title\timage\ttext\tfacts\nEve\ta.jpg\tEve, in wood.\t\"Old.\nOak.\"\nTitle\tImage\tText\tFacts",
            "sep=,\nphoto, title, medium, label, facts\na.jpg, Eve, oak, \"Eve, in wood.\", Old. | Oak.",
        ] {
            assert_eq!(contents(sheet), clean, "{sheet}");
        }
    }

    #[test]
    fn what_is_not_read_is_named() {
        assert_eq!(parse("title,Insured for,Room\nEve,9000,").unwrap().unread, ["Insured for"]);
        for (sheet, cause) in [
            ("title,text\n\nEve,Eve, in wood.", "line 3 has 3 cells"),
            ("title,text\nEve,\"Eve\nAdam,Adam", "line 2: a quotation mark"),
            ("a.jpg,Eve", "no row of headings"),
            ("title,text", "no rows"),
        ] {
            let error = format!("{:#}", parse(sheet).unwrap_err());
            assert!(error.contains(cause), "{error}");
        }
    }
}
