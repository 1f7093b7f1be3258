//! The works that a spreadsheet's rows describe, each with its pictures.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::pictures::{LISTED_BY, Pictures, key};
use super::sheet::Row;
use crate::venue::{Label, folder};

/// A name that docent makes up is cut to this length.
const MADE_NAME_BYTES: usize = 80;

pub struct Plan {
    pub works: Vec<Work>,
    /// The pictures that a row names and the folder lacks.
    pub missing: Vec<String>,
    /// The rows that nothing tells apart from others.
    pub nameless: Vec<String>,
    pub unused: Vec<PathBuf>,
}

pub struct Work {
    /// What it would be called in a venue that had no other.
    pub name: String,
    pub naming: Naming,
    pub line: usize,
    pub label: Label,
    pub pictures: Vec<PathBuf>,
    /// Whether its row names pictures, even if none of them is there.
    pub names_pictures: bool,
}

/// Where a work's name comes from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Naming {
    /// The row says which folder it means.
    Folder,
    /// The row has an id.
    Id,
    /// From its picture or its title, which another work may have too.
    Made,
}

/// `files` are the pictures under `root`.
pub fn plan(rows: Vec<Row>, root: &Path, files: &[PathBuf]) -> Result<Plan> {
    let names =
        rows.iter().flat_map(|row| [&row.folder, &row.id, &row.label.title, &row.label.number]);
    let pictures = Pictures::new(root, files, &names.flatten().map(|name| key(name)).collect());
    let (mut works, mut missing, mut nameless) = (Vec::<Work>::new(), Vec::new(), Vec::new());
    for row in rows {
        let line = row.line;
        let mut lacks = |wanted: &str| {
            missing.push(format!("line {line}: {} has no picture {wanted:?}", root.display()));
        };
        let found =
            pictures_of(&row, &pictures, &mut lacks).with_context(|| format!("line {line}"))?;
        let Some(work) = Work::new(row, found) else {
            nameless
                .push(format!("line {line} is left out: it has no name, picture, title or number"));
            continue;
        };
        match works.iter_mut().find(|known| known.is_continued_by(&work)) {
            None => works.push(work),
            // A further row may add a picture.
            Some(known) if work.says_no_more_than(known) => known.pictures.extend(work.pictures),
            Some(known) => bail!(
                "lines {} and {line} both have text for {:?}; give each exhibit its own name",
                known.line,
                work.name
            ),
        }
    }
    // Such a row, as one of totals, is among `missing`, and would make an empty exhibit.
    works.retain(|work| work.naming != Naming::Made || !work.names_pictures || work.has_content());
    check_no_guess_is_shared(&works)?;
    let used: HashSet<_> = works.iter().flat_map(|work| &work.pictures).collect();
    let unused = files.iter().filter(|file| !used.contains(file)).cloned().collect();
    Ok(Plan { works, missing, nameless, unused })
}

impl Work {
    fn new(
        Row { line, folder, id, pictures: cells, label }: Row,
        pictures: Vec<PathBuf>,
    ) -> Option<Self> {
        let made = || {
            let of_picture = cells.first().map(|cell| name_of_picture(cell, pictures.first()));
            let names = of_picture
                .into_iter()
                .chain(label.title.as_deref().map(key))
                .chain(label.catalogue_key().map(str::to_owned));
            names.map(|name| usable(&name)).find(|name| !name.is_empty()).unwrap_or_default()
        };
        let (name, naming) = match (folder, id) {
            (Some(folder), _) => (folder.replace('/', "-"), Naming::Folder),
            (None, Some(id)) => (id.replace('/', "-"), Naming::Id),
            (None, None) => (made(), Naming::Made),
        };
        let names_pictures = !cells.is_empty();
        (!name.is_empty()).then_some(Self { name, naming, line, label, pictures, names_pictures })
    }

    /// Whether `later` is a further row about this work. A title or a file's name does not show that.
    fn is_continued_by(&self, later: &Self) -> bool {
        let is_named_so = || folder::identity(&self.name) == folder::identity(&later.name);
        if later.naming != Naming::Made {
            return self.naming != Naming::Made && is_named_so();
        }
        match (self.label.catalogue_key(), later.label.catalogue_key()) {
            (Some(own), Some(other)) => own == other && later.says_no_more_than(self),
            _ if self.naming != Naming::Made => false,
            _ if later.names_pictures && !later.pictures.is_empty() => {
                self.pictures.first() == later.pictures.first()
            }
            _ => self.pictures == later.pictures && self.label == later.label && is_named_so(),
        }
    }

    fn has_content(&self) -> bool {
        self.label.title.is_some() || self.label.has_words() || !self.pictures.is_empty()
    }

    fn says_no_more_than(&self, earlier: &Self) -> bool {
        self.label == earlier.label
            || (self.label.is_bare()
                && [&None, &earlier.label.number].contains(&&self.label.number))
    }
}

/// Those that the row names, or else those that are called as it is. `lacks` is told of each that is not there.
fn pictures_of(
    row: &Row,
    pictures: &Pictures,
    lacks: &mut dyn FnMut(&str),
) -> Result<Vec<PathBuf>> {
    let mut all = Vec::new();
    for cell in &row.pictures {
        let is_one = !pictures.named(cell)?.is_empty();
        let listed = cell.split(|c| !is_one && LISTED_BY.contains(&c)).map(str::trim);
        for wanted in listed.filter(|one| !one.is_empty()) {
            let found = pictures.named(wanted)?;
            if found.is_empty() {
                lacks(wanted);
            }
            all.extend(found);
        }
    }
    if row.pictures.is_empty() {
        let names = [row.folder.as_ref().or(row.id.as_ref()), row.label.title.as_ref()];
        all = pictures.called(&Vec::from_iter(names.into_iter().flatten()))?;
        if all.is_empty() {
            all = pictures.called(&Vec::from_iter(&row.label.number))?;
        }
    }
    Ok(all)
}

/// A picture that was found by its name alone must fit only one work.
fn check_no_guess_is_shared(works: &[Work]) -> Result<()> {
    let mut owners = HashMap::new();
    for (work, picture) in
        works.iter().flat_map(|work| work.pictures.iter().map(move |one| (work, one)))
    {
        let owner: &Work = owners.entry(picture).or_insert(work);
        ensure!(
            owner.line == work.line || (owner.names_pictures && work.names_pictures),
            "lines {} and {} could both be {}; name each one's picture in a column \"picture\"",
            owner.line,
            work.line,
            picture.display()
        );
    }
    Ok(())
}

/// The first name in `cell`, less its folders and its extension. `found` is the picture that it led to.
fn name_of_picture(cell: &str, found: Option<&PathBuf>) -> String {
    let first = cell.split(LISTED_BY).next().unwrap_or_default().trim().replace('\\', "/");
    let path = Path::new(&first);
    // What follows the dot of "1984.12" is no extension.
    let is_extension = |typed: &std::ffi::OsStr| match found.and_then(|file| file.extension()) {
        Some(own) => own.eq_ignore_ascii_case(typed),
        None => typed.to_string_lossy().starts_with(char::is_alphabetic),
    };
    let name = if path.extension().is_some_and(is_extension) {
        path.file_stem()
    } else {
        path.file_name()
    };
    name.unwrap_or_default().to_string_lossy().into_owned()
}

/// `name`, changed as little as it must be to name a folder.
fn usable(name: &str) -> String {
    let name = name.replace(|c: char| c == '/' || c.is_control(), "-");
    name[..name.floor_char_boundary(MADE_NAME_BYTES)].trim_matches(['.', '~', '-', ' ']).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::venue::import::sheet;

    fn planned(sheet: &str) -> Result<Vec<String>> {
        let files = [
            "Eve.JPG",
            "eve_2.png",
            "room-1.jpg",
            "room-2.jpg",
            "adam/front.jpg",
            "cain/front.jpg",
            "1984.12.jpg",
            "1984.13.jpg",
        ];
        let files = files.map(|file| Path::new("/p").join(file));
        let plan = plan(sheet::parse_text(sheet)?.rows, Path::new("/p"), &files)?;
        let lines = plan
            .works
            .iter()
            .map(|one| format!("{} {:?}", one.name, one.pictures).replace(['"'], ""));
        Ok(lines.chain(plan.missing).chain(plan.nameless).collect())
    }

    #[test]
    fn pictures_are_found_by_a_column_or_by_their_names() {
        assert_eq!(
            planned("title,text\nEve\nRoom 1\nAdam").unwrap(),
            [
                "eve [/p/Eve.JPG, /p/eve_2.png]",
                "room-1 [/p/room-1.jpg]",
                "adam [/p/adam/front.jpg]"
            ]
        );
        assert_eq!(
            planned("id,picture\n74/1,C:\\Hall\\eve.jpg; EVE_2\n74/1,adam\nb,abel.jpg").unwrap(),
            [
                "74-1 [/p/Eve.JPG, /p/eve_2.png, /p/adam/front.jpg]",
                "b []",
                "line 4: /p has no picture \"abel.jpg\""
            ]
        );
    }

    #[test]
    fn rows_are_not_joined_for_a_name_or_a_title_that_they_happen_to_share() {
        assert_eq!(
            planned("picture,title\nadam/front.jpg,Untitled\ncain/front.jpg,Untitled\n1984.12,Untitled\n1984.13,Untitled").unwrap(),
            [
                "front [/p/adam/front.jpg]",
                "front [/p/cain/front.jpg]",
                "1984.12 [/p/1984.12.jpg]",
                "1984.13 [/p/1984.13.jpg]"
            ]
        );
        assert_eq!(
            planned("title,number\n1984,7\nUntitled,1984.12\nUntitled,1984.13").unwrap(),
            ["1984 []", "untitled [/p/1984.12.jpg]", "untitled [/p/1984.13.jpg]"]
        );
    }

    #[test]
    fn a_doubt_is_not_settled_by_guessing() {
        for (sheet, cause) in [
            ("title,picture\nAdam,front.jpg", "could be /p/adam/front.jpg or /p/cain/front.jpg"),
            ("title,text\nFront,Red.", "could be /p/adam/front.jpg or /p/cain/front.jpg"),
            ("title,text\nEve,Red.\neve,Blue.", "lines 2 and 3 could both be /p/Eve.JPG"),
            ("id,text\nA,Red.\na,Blue.", "lines 2 and 3 both have text"),
            ("picture,text\neve.jpg,Red.\neve,Blue.", "lines 2 and 3 both have text"),
        ] {
            let error = format!("{:#}", planned(sheet).unwrap_err());
            assert!(error.contains(cause), "{error}");
        }
        assert!(planned("title,text\n,Red.").unwrap()[0].starts_with("line 2 is left out"));
    }
}
