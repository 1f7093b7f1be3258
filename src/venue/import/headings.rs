//! What each column of a spreadsheet holds, by its heading or by what the curator has said.

use std::fmt;
use std::str::FromStr;

use super::languages;
use crate::sys::{table, text};
use crate::venue::label::Field;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Column {
    /// The name of the exhibit's folder.
    Folder,
    /// A name or an id that is the sheet's own, which another sheet may give to another work.
    Id,
    Picture,
    Text(Field),
    /// The words before each maker's name, such as "Attributed to".
    Attribution,
    /// What each maker did, such as "Retailer".
    Role,
    Fact,
}

/// What a column holds, and the code of its language if that is not the label's own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Meaning {
    pub column: Column,
    pub language: Option<&'static str>,
}

/// One `--column`: the column with this heading has that meaning, or is not imported.
#[derive(Clone, Debug)]
pub struct Choice {
    pub heading: String,
    meaning: Option<Meaning>,
}

/// Of two headings for one column, the earlier wins. `Picture` and `Fact` take them all.
#[rustfmt::skip]
const HEADINGS: &[(Column, &[&str])] = &[
    (Column::Folder, &["exhibit", "exhibitname", "folder"]),
    (Column::Id, &["name", "id", "exhibitid", "key"]),
    (Column::Picture, &["picture", "pictures", "image", "images", "photo", "photos", "photograph", "file", "files", "filename", "imagefile", "picturefile"]),
    (Column::Text(Field::Title), &["title", "objecttitle", "worktitle", "objectname"]),
    (Column::Text(Field::Number), &["accessionnumber", "accessionno", "objectnumber", "objectno", "inventorynumber", "inventoryno", "invno", "cataloguenumber", "catalognumber", "number", "identifier"]),
    (Column::Text(Field::Maker), &["maker", "artist", "creator", "artistdisplayname", "artistname", "artistmaker", "artists", "author"]),
    (Column::Attribution, &["artistprefix"]),
    (Column::Role, &["artistrole"]),
    (Column::Text(Field::Date), &["date", "objectdate", "datetext", "displaydate", "datecreated", "datemade", "creationdate", "productiondate", "created", "dated", "year"]),
    (Column::Text(Field::Material), &["material", "materials", "technique", "materialsandtechniques"]),
    (Column::Text(Field::Size), &["size", "dimensions", "physicaldimensions", "measurements", "extent"]),
    (Column::Text(Field::Room), &["room", "gallery", "gallerynumber", "roomnumber", "currentlocation", "location", "onview"]),
    (Column::Text(Field::Low), &["low", "short", "brief", "shorttext", "shortdescription"]),
    (Column::Text(Field::Medium), &["text", "description", "label", "caption", "labeltext", "walltext", "walllabel", "mediumtext", "mediumdescription"]),
    (Column::Text(Field::High), &["high", "long", "detailed", "longtext", "longdescription"]),
    (Column::Fact, &["fact", "facts", "creditline"]),
];
/// Omeka and Dublin Core put the name of a vocabulary before a heading, as in "dc:title".
const VOCABULARIES: &[&str] = &["dublin core ", "dcterms ", "dc ", "item type metadata "];
/// It is docent's word for the usual text, and a catalogue's for what a work is made of.
const MEDIUM: &str = "medium";

impl Column {
    fn is_repeatable(self) -> bool {
        matches!(self, Self::Picture | Self::Fact)
    }

    /// Whether it tells one work from another.
    pub fn is_naming(self) -> bool {
        matches!(self, Self::Folder | Self::Id | Self::Picture | Self::Text(Field::Title))
    }
}

impl Choice {
    pub fn is_for(&self, heading: &str) -> bool {
        table::heading(heading) == table::heading(&self.heading)
    }
}

impl FromStr for Choice {
    type Err = &'static str;

    /// From `HEADING=FIELD`.
    fn from_str(typed: &str) -> Result<Self, Self::Err> {
        let expected = "expected HEADING=FIELD, where FIELD is exhibit, id, picture, title, number, maker, \
            date, material, size, room, low, text, high, fact or none; a text may add a language, as in text_de";
        let choice = |heading: &str, field: &str| {
            let meaning = match table::heading(field).as_str() {
                "" | "none" | "skip" | "ignore" => None,
                _ => Some(meanings(&[field.to_owned()], &[], |_| true)[0]?),
            };
            Some(Self { heading: heading.trim().to_owned(), meaning })
        };
        let (heading, field) = typed.rsplit_once('=').ok_or(expected)?;
        choice(heading, field).or_else(|| choice(field, heading)).ok_or(expected)
    }
}

impl fmt::Display for Meaning {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.column {
            Column::Folder => write!(f, "the exhibit's folder"),
            Column::Id => write!(f, "the id"),
            Column::Picture => write!(f, "a picture"),
            Column::Text(field @ (Field::Low | Field::Medium | Field::High)) => {
                write!(f, "the {} text", field.key())
            }
            Column::Text(field) => write!(f, "the {}", field.key()),
            Column::Attribution | Column::Role => write!(f, "a part of the maker"),
            Column::Fact => write!(f, "a fact"),
        }?;
        self.language.map_or(Ok(()), |code| write!(f, " in {code}"))
    }
}

/// One for each heading. `has_sentences` tells whether the column at a place holds prose.
pub fn meanings(
    headings: &[String],
    choices: &[Choice],
    has_sentences: impl Fn(usize) -> bool,
) -> Vec<Option<Meaning>> {
    let chosen = |heading: &String| choices.iter().rfind(|choice| choice.is_for(heading));
    let mut meanings: Vec<_> = headings.iter().map(|heading| chosen(heading)?.meaning).collect();
    let plain: Vec<_> = headings.iter().map(|heading| plain(heading)).collect();
    let open: Vec<usize> =
        (0..headings.len()).filter(|&at| chosen(&headings[at]).is_none()).collect();
    let mut named = Vec::new();
    for &(column, names) in HEADINGS {
        for name in names {
            for &at in &open {
                let (heading, language) = &plain[at];
                let heading = heading
                    .trim_end_matches(|c: char| column.is_repeatable() && c.is_ascii_digit());
                let meaning = Some(Meaning { column, language: *language });
                let is_free = column.is_repeatable() || !meanings.contains(&meaning);
                let has_words = matches!(column, Column::Text(_) | Column::Fact);
                if heading == *name && is_free && (has_words || language.is_none()) {
                    meanings[at] = meaning;
                    named.push(at);
                }
            }
        }
    }
    let has_levels = plain.iter().any(|(heading, _)| ["low", "high"].contains(&heading.as_str()));
    let mut mediums: Vec<usize> = open.into_iter().filter(|&at| plain[at].0 == MEDIUM).collect();
    // A translation follows the label's own column, so that one is settled first.
    mediums.sort_by_key(|&at| plain[at].1);
    let mut own = None;
    for at in mediums {
        let field = own.or_else(|| medium(&meanings, has_levels, has_sentences(at)));
        own = field;
        let meaning =
            field.map(|field| Meaning { column: Column::Text(field), language: plain[at].1 });
        match meanings.iter().position(|other| other.is_some() && *other == meaning) {
            Some(other) if !named.contains(&other) => continue,
            Some(other) => meanings[other] = None,
            None => {}
        }
        meanings[at] = meaning;
    }
    meanings
}

/// What a column headed "medium" holds. The other columns tell, or else whether its cells are
/// sentences. `None` if other columns have both of those parts.
fn medium(others: &[Option<Meaning>], has_levels: bool, has_sentences: bool) -> Option<Field> {
    let has =
        |field| others.contains(&Some(Meaning { column: Column::Text(field), language: None }));
    let is_catalogue = [Field::Maker, Field::Date, Field::Size].into_iter().any(has);
    match (has(Field::Medium), has(Field::Material)) {
        _ if has_levels => Some(Field::Medium),
        (true, true) => None,
        (true, false) => Some(Field::Material),
        (false, true) => Some(Field::Medium),
        (false, false) if has_sentences && !is_catalogue => Some(Field::Medium),
        (false, false) => Some(Field::Material),
    }
}

/// "title" and "de" of "Dublin Core:Title (German)".
fn plain(heading: &str) -> (String, Option<&'static str>) {
    let all = text::words(heading).join(" ");
    let own = VOCABULARIES.iter().find_map(|vocabulary| all.strip_prefix(vocabulary));
    let words = text::words(own.unwrap_or(&all));
    let (words, language) = languages::split(&words);
    (words.concat(), language)
}
