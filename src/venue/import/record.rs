//! What imports have given an exhibit, in a hidden file in its folder. By it, an import tells a cell
//! that has changed in the sheet from a text that a curator has corrected since.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::plan::{Naming, Work};
use crate::sys::files;
use crate::venue::label::Label;

/// Version 2 added the translations of a label.
const VERSION: i64 = 2;
const MAX_BYTES: u64 = 32 << 20;
/// The oldest sheet is forgotten after this many.
const MAX_SHEETS: usize = 20;
const HEADER: &str =
    "# What `docent exhibits import` has given this exhibit. Texts are changed in exhibit.toml.\n";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The checksums of the pictures' bytes.
    pub pictures: BTreeSet<String>,
    /// The checksums of the paths that they came from.
    pub sources: BTreeSet<String>,
    /// One for each sheet, with the newest last.
    pub rows: Vec<ImportedRow>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImportedRow {
    /// The checksum of the sheet's path.
    pub sheet: String,
    pub name: String,
    pub naming: Naming,
    pub label: Label,
}

impl Record {
    pub const FILE: &str = ".imported.toml";

    /// An exhibit that was never imported, or only by a release that kept no record, has an empty one.
    pub fn read(exhibit: &Path) -> Result<Self> {
        let path = exhibit.join(Self::FILE);
        if !path.exists() {
            return Ok(Self::default());
        }
        Self::parse(&files::read_text(&path, MAX_BYTES)?).with_context(|| {
            format!("cannot use {}; an import can do without it, if you delete it", path.display())
        })
    }

    fn parse(text: &str) -> Result<Self> {
        let table: toml::Table = text.parse()?;
        let version = table.get("version").context("it has no version")?;
        ensure!(
            version.as_integer().is_some_and(|version| (1..=VERSION).contains(&version)),
            "this docent reads up to version {VERSION}, not {version}"
        );
        Ok(table.try_into()?)
    }

    pub fn to_toml(&self) -> Result<String> {
        Ok(format!("{HEADER}version = {VERSION}\n{}", toml::to_string_pretty(self)?))
    }

    /// The same record, of what was given in the language with this code.
    pub fn in_language(&self, code: &str) -> Self {
        let mut record = self.clone();
        for row in &mut record.rows {
            row.label = row.label.translations.remove(code).unwrap_or_default();
        }
        record
    }

    pub fn row_of(&self, sheet: &str) -> Option<&ImportedRow> {
        self.rows.iter().find(|row| row.sheet == sheet)
    }

    /// Whether `sheet` gave this part of the label last time. If it has never given that part,
    /// whether any sheet did, since a sheet may be saved under a new name.
    pub fn has_given<T: PartialEq + Default>(
        &self,
        sheet: &str,
        new: &Label,
        part: impl Fn(&Label) -> &T,
    ) -> bool {
        match self.row_of(sheet).filter(|row| *part(&row.label) != T::default()) {
            Some(row) => part(&row.label) == part(new),
            None => self.rows.iter().any(|row| part(&row.label) == part(new)),
        }
    }

    /// The facts that `sheet` gave last time, or else those of the newest sheet that gave any.
    pub fn last_facts(&self, sheet: &str) -> &[String] {
        let rows = self.row_of(sheet).into_iter().chain(self.rows.iter().rev());
        rows.map(|row| &row.label.facts[..]).find(|facts| !facts.is_empty()).unwrap_or_default()
    }

    /// Takes note that `sheet` has given `label` to `work`. An empty cell forgets nothing.
    pub fn add_row(&mut self, sheet: &str, work: &Work, mut label: Label) {
        if let Some(old) = self.row_of(sheet) {
            label = old.label.overlaid_with(&label);
        }
        let row = ImportedRow {
            sheet: sheet.into(),
            name: work.name.clone(),
            naming: work.naming,
            label,
        };
        if !self.rows.contains(&row) {
            self.rows.retain(|row| row.sheet != sheet);
            self.rows.push(row);
            self.rows.drain(..self.rows.len().saturating_sub(MAX_SHEETS));
        }
    }
}

/// It stands for a path in a record, which is copied to other machines with the venue.
pub fn checksum_of_path(path: &Path) -> String {
    let whole = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    files::sha256(whole.as_os_str().as_encoded_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_1_is_read_and_a_later_one_is_named() {
        let text = "version = 1\npictures = ['a']\nsources = ['b']\n\
            [[rows]]\nsheet = 'c'\nname = 'eve'\nnaming = 'id'\n[rows.label]\ntitle = 'Eve'\nfacts = ['Old.']";
        let record = Record::parse(text).unwrap();
        assert_eq!(record.last_facts("c"), ["Old."]);
        assert_eq!(Record::parse(&record.to_toml().unwrap()).unwrap(), record);
        let error = Record::parse(&text.replace("= 1", "= 3")).unwrap_err();
        assert!(error.to_string().contains("version 2, not 3"));
    }
}
