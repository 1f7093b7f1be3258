//! A user's own table of barcodes and the names of their products.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::sys::files;
use crate::sys::table::{self, Format, Row};

const MAX_BYTES: u64 = 64 << 20;
const CODE_HEADINGS: [&str; 7] = ["barcode", "code", "ean", "ean13", "upc", "gtin", "productcode"];
const NAME_HEADINGS: [&str; 5] = ["name", "productname", "product", "title", "description"];

#[derive(Default)]
pub struct Products(HashMap<String, String>);

impl Products {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&files::read_text(path, MAX_BYTES)?)
            .with_context(|| format!("cannot use {}", path.display()))
    }

    fn parse(text: &str) -> Result<Self> {
        let columns = |(row, delimiter): (Row, char)| {
            let column = |names: &[&str]| {
                names.iter().find_map(|name| {
                    row.cells.iter().position(|cell| table::heading(cell) == *name)
                })
            };
            Some((
                column(&CODE_HEADINGS)?,
                column(&NAME_HEADINGS)?,
                row.line,
                row.cells.len(),
                delimiter,
            ))
        };
        let (code, name, header, width, delimiter) = table::possible_headers(text)
            .find_map(columns)
            .context("it needs a heading \"barcode\" and a heading \"name\"")?;
        let mut names = HashMap::new();
        for row in (Format { delimiter, is_multiline: true }).rows(text, header) {
            let Row { line, cells } = row?;
            ensure!(
                cells.len() <= width,
                "line {line} has more cells than the header; put a name with a {delimiter:?} in quotes"
            );
            let [Some(code), Some(name)] =
                [code, name].map(|at| cells.get(at).filter(|cell| !cell.is_empty()))
            else {
                bail!("line {line} needs a barcode and a name")
            };
            ensure!(
                !code.to_uppercase().contains("E+"),
                "line {line}: a spreadsheet has rounded the barcode to {code}; format that column as text"
            );
            if let Some(other) = names.insert(key(code), name.clone()).filter(|other| other != name)
            {
                bail!("line {line}: {code} is both {other:?} and {name:?}");
            }
        }
        Ok(Self(names))
    }

    pub fn name_of(&self, code: &str) -> Option<&str> {
        self.0.get(&key(code)).map(String::as_str)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// A UPC is an EAN that starts with a zero, and spreadsheets drop such zeros or add ".0".
fn key(code: &str) -> String {
    let digits =
        code.trim_start_matches('\'').trim_end_matches(".0").replace([' ', '-', '\u{a0}'], "");
    if digits.chars().all(|c| c.is_ascii_digit()) {
        digits.trim_start_matches('0').into()
    } else {
        code.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_is_read_however_it_was_saved_or_refused_with_the_cause() {
        for table in [
            "barcode,name\n0036000291452,\"Soup, tomato\"",
            "My pantry\r\n\r\nProduct Name;EAN\r\nSoup, tomato;36000291452\r\n;\r\n",
            "UPC\tName\n0 36000 29145 2\tSoup, tomato",
        ] {
            assert_eq!(
                Products::parse(table).unwrap().name_of("036000291452"),
                Some("Soup, tomato"),
                "{table}"
            );
        }
        for (table, cause) in [
            ("1,Soup", "heading"),
            ("code,name\n5.01E+12,Soup", "line 2: a spreadsheet has rounded"),
            ("code,name\n1,Soup\n01,Bleach", "both"),
            ("code,name\n1,Soup, tomato", "in quotes"),
        ] {
            assert!(Products::parse(table).err().unwrap().to_string().contains(cause), "{table}");
        }
    }
}
