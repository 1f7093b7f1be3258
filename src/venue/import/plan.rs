//! Which exhibit each row of a spreadsheet is, and which pictures are its own.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::sheet::Row;
use crate::sys::text;
use crate::sys::text::folded;
use crate::venue::{Label, folder};

pub struct Plan {
    pub exhibits: Vec<Planned>,
    /// The pictures that a row names and the folder lacks.
    pub missing: Vec<String>,
    pub unused: Vec<PathBuf>,
}

pub struct Planned {
    pub name: String,
    pub line: usize,
    pub label: Label,
    pub pictures: Vec<PathBuf>,
}

/// `files` are the pictures under `root`.
pub fn plan(rows: Vec<Row>, root: &Path, files: &[PathBuf]) -> Result<Plan> {
    let names = rows.iter().map(name).collect::<Result<Vec<_>>>()?;
    let taken: HashSet<String> = names.iter().map(|name| key(name)).collect();
    let files: Vec<_> = files.iter().map(|path| File::new(path, root, &taken)).collect();
    let (mut exhibits, mut missing) = (Vec::<Planned>::new(), Vec::new());
    for (Row { line, pictures: cells, label, .. }, name) in rows.into_iter().zip(names) {
        let mut pictures = Vec::new();
        for cell in &cells {
            let find = |wanted| named(wanted, &files).with_context(|| format!("line {line}"));
            let is_one = !find(cell)?.is_empty();
            for wanted in cell
                .split(|c| !is_one && LISTED_BY.contains(&c))
                .map(str::trim)
                .filter(|one| !one.is_empty())
            {
                let found = find(wanted)?;
                missing.extend(
                    found.is_empty().then(|| {
                        format!("line {line}: {} has no picture {wanted:?}", root.display())
                    }),
                );
                pictures.extend(found);
            }
        }
        if cells.is_empty() {
            let keys: Vec<String> =
                [&name].into_iter().chain(&label.title).map(|name| key(name)).collect();
            pictures.extend(
                files
                    .iter()
                    .filter(|file| keys.contains(&file.owner))
                    .map(|file| file.path.clone()),
            );
        }
        match exhibits.iter_mut().find(|known| folded(&known.name) == folded(&name)) {
            None => exhibits.push(Planned { name, line, label, pictures }),
            // A further row may add a picture.
            Some(known) if label == known.label || label == Label::default() => {
                known.pictures.extend(pictures)
            }
            Some(known) => bail!(
                "lines {} and {line} both have text for {name:?}; give each exhibit its own name",
                known.line
            ),
        }
    }
    let used: HashSet<_> = exhibits.iter().flat_map(|exhibit| &exhibit.pictures).collect();
    let unused = files
        .iter()
        .filter(|file| !used.contains(&file.path))
        .map(|file| file.path.clone())
        .collect();
    Ok(Plan { exhibits, missing, unused })
}

const LISTED_BY: [char; 4] = [';', ',', '|', '\n'];

/// A picture, and the keys that a row may know it by.
struct File {
    path: PathBuf,
    /// From the root, and in lower case.
    relative: PathBuf,
    /// That of its folder, or else of its name, less a number at the end that is in no exhibit's name.
    owner: String,
}

impl File {
    fn new(path: &Path, root: &Path, taken: &HashSet<String>) -> Self {
        let relative =
            PathBuf::from(folded(&path.strip_prefix(root).unwrap_or(path).to_string_lossy()));
        let stem = key(&relative.file_stem().unwrap_or_default().to_string_lossy());
        let parent = relative
            .parent()
            .map(|parent| key(&folder::file_name(parent)))
            .filter(|key| taken.contains(key));
        let owner = match stem.rsplit_once('-') {
            Some((start, number)) if !taken.contains(&stem) && number.parse::<u8>().is_ok() => {
                start.to_owned()
            }
            _ => stem,
        };
        Self { path: path.to_owned(), owner: parent.unwrap_or(owner), relative }
    }
}

/// The picture that `wanted` names, with or without its folders and its extension, or those of the folder that it names.
fn named(wanted: &str, files: &[File]) -> Result<Vec<PathBuf>> {
    let path = PathBuf::from(folded(wanted).replace('\\', "/"));
    let those = |is_it: &dyn Fn(&Path) -> bool| -> Vec<PathBuf> {
        files.iter().filter(|file| is_it(&file.relative)).map(|file| file.path.clone()).collect()
    };
    let mut found = those(&|file| file == path);
    if found.is_empty() {
        found = those(&|file| {
            path.ends_with(file)
                || file.ends_with(&path)
                || file.with_extension("").ends_with(&path)
        });
    }
    if let [one, other, ..] = &found[..] {
        bail!("{wanted:?} could be {} or {}", one.display(), other.display());
    }
    Ok(if found.is_empty() { those(&|file| file.parent() == Some(&path)) } else { found })
}

/// The row's own, or else that of its first picture, or else its title.
fn name(row: &Row) -> Result<String> {
    let of_picture = || {
        let first = row.pictures.first()?.split(LISTED_BY).next()?.replace('\\', "/");
        Some(Path::new(first.trim()).file_stem()?.to_string_lossy().into_owned())
    };
    let of_title = || row.label.title.as_deref().map(key);
    let own = row.name.as_ref().map(|name| name.replace('/', "-"));
    let name = own.or_else(of_picture).or_else(of_title).unwrap_or_default();
    ensure!(!name.is_empty(), "line {} has no name, picture or title", row.line);
    Ok(name)
}

/// "the-kiss" of "The Kiss" and of "the_kiss".
fn key(name: &str) -> String {
    text::words(name).join("-").replace('\'', "")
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
        ];
        let files = files.map(|file| Path::new("/p").join(file));
        let plan = plan(sheet::parse(sheet)?.rows, Path::new("/p"), &files)?;
        let lines = plan
            .exhibits
            .iter()
            .map(|one| format!("{} {:?}", one.name, one.pictures).replace(['"'], ""));
        Ok(lines.chain(plan.missing).collect())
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
    fn a_doubt_is_not_settled_by_guessing() {
        for (sheet, cause) in [
            ("title,picture\nAdam,front.jpg", "could be /p/adam/front.jpg or /p/cain/front.jpg"),
            ("title,text\nUntitled,Red.\nuntitled,Blue.", "lines 2 and 3 both have text"),
            ("title,text\n,Red.", "line 2 has no name"),
        ] {
            let error = format!("{:#}", planned(sheet).unwrap_err());
            assert!(error.contains(cause), "{error}");
        }
    }
}
