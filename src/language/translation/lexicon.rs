//! A language's words for things and colours, in both directions: `nouns.tsv`, `colours.tsv` and the classes of nouns.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use anyhow::{Context, Result, ensure};

use crate::language::english::inflection::{is_plural, plural, singular};
use crate::language::english::phrase;
use crate::language::{Concept, PackFolder, identifier};
use crate::sys::{table, text};

/// The most words of a noun.
const LONGEST: usize = 5;
/// The models' other spellings of the keys of `colours.tsv`.
const COLOUR_SPELLINGS: [(&str, &str); 2] = [("gray", "grey"), ("golden", "gold")];

/// Its cells, by the names of their columns.
type Row = BTreeMap<String, String>;

pub struct Lexicon {
    /// By their English names, in the order of their files.
    nouns: Vec<(String, Row)>,
    colours: Vec<(String, Row)>,
    /// For each class of noun, the template of each form.
    classes: BTreeMap<String, BTreeMap<String, String>>,
    /// The English name for each run of words.
    heard_nouns: HashMap<Vec<String>, String>,
    heard_colours: HashMap<Vec<String>, String>,
}

/// A noun or a colour among an utterance's words.
pub struct Mention<'a> {
    pub place: Range<usize>,
    pub english: &'a str,
}

/// An English noun phrase, all of which the lexicon has words for.
#[derive(Clone, Copy)]
pub struct Thing<'a> {
    pub name: &'a str,
    pub colour: Option<&'a str>,
    pub count: Option<usize>,
    pub is_plural: bool,
}

impl Lexicon {
    pub fn new(
        folder: &PackFolder,
        classes: BTreeMap<String, BTreeMap<String, String>>,
    ) -> Result<Self> {
        let read = |name, columns| {
            folder.text(name).map_or(Ok(Vec::new()), |file| rows(file, columns)).context(name)
        };
        let nouns = read("nouns.tsv", &["concept", "class", "singular", "plural"])?;
        let colours = read("colours.tsv", &["colour", "plain"])?;
        let named = nouns.iter().map(|(_, row)| &row["class"]);
        for class in named.chain(classes.values().filter_map(|forms| forms.get("plural"))) {
            ensure!(classes.contains_key(class), "pack.toml has no [classes.{class}]");
        }
        let heard = |rows: &[(String, Row)]| {
            // Of two rows with one word, the earlier is the one that is meant.
            let each = rows.iter().rev().flat_map(|(english, row)| {
                spellings(row).map(|word| (identifier::words(word), english.clone()))
            });
            each.filter(|(words, _)| !words.is_empty()).collect()
        };
        Ok(Self {
            heard_nouns: heard(&nouns),
            heard_colours: heard(&colours),
            nouns,
            colours,
            classes,
        })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.nouns.iter().map(|(english, _)| english.as_str())
    }

    pub(super) fn spellings(&self) -> impl Iterator<Item = &str> {
        self.nouns.iter().chain(&self.colours).flat_map(|(_, row)| spellings(row))
    }

    /// In order, and with no overlap.
    pub fn nouns_in(&self, words: &[String]) -> Vec<Mention<'_>> {
        mentions(&self.heard_nouns, words)
    }

    pub fn colours_in(&self, words: &[String]) -> Vec<Mention<'_>> {
        mentions(&self.heard_colours, words)
    }

    /// `None` if any of it would be lost, since to deny "a big dog" is not to deny a dog.
    pub fn thing(&self, english: &str) -> Option<Thing<'_>> {
        let words = text::words(english);
        let (mut rest, mut count) = (&words[..], None);
        if let [first, others @ ..] = rest
            && (["a", "an", "the"].contains(&first.as_str()) || phrase::number(first).is_some())
        {
            (rest, count) = (others, phrase::number(first));
        }
        let named = |words: &[String], colour| {
            let name = words.join(" ");
            let candidates =
                [Some(&*name), Concept::named(&name).map(|one| one.name), Some(&*singular(&name))]
                    .map(|name| self.names().find(|own| Some(*own) == name));
            let name = candidates.into_iter().flatten().next()?;
            // "Stairs" and "glasses" are one thing each.
            let is_plural = is_plural(words.last()?) && !is_plural(name);
            Some(Thing { name, colour, count, is_plural })
        };
        named(rest, None).or_else(|| named(&rest[1..], Some(self.colour(rest.first()?)?)))
    }

    /// Its key for an English word for a colour.
    pub fn colour(&self, english: &str) -> Option<&str> {
        let key = COLOUR_SPELLINGS
            .iter()
            .find(|(other, _)| *other == english)
            .map_or(english, |pair| pair.1);
        self.colours.iter().map(|(own, _)| own.as_str()).find(|own| *own == key)
    }

    pub fn colour_in_form(&self, english: &str, column: &str) -> Result<&str> {
        let row = self.colours.iter().find(|(own, _)| own == english).map(|(_, row)| row);
        let word = row.and_then(|row| row.get(&table::heading(column)));
        Ok(word.with_context(|| format!("colours.tsv has no {column:?} for {english}"))?)
    }

    /// The noun with its colour, in the form of this name.
    pub fn inflected(&self, thing: Thing, form: &str) -> Result<String> {
        let row = self.nouns.iter().find(|(own, _)| own == thing.name).map(|(_, row)| row);
        let row = row.with_context(|| format!("nouns.tsv has no {}", thing.name))?;
        let own = &row["class"];
        let class = self.classes[own].get("plural").filter(|_| thing.is_plural).unwrap_or(own);
        let template = self.classes[class].get(form);
        let template =
            template.with_context(|| format!("[classes.{class}] has no form {form:?}"))?;
        let mut filled = String::new();
        for (at, part) in template.split(['{', '}']).enumerate() {
            filled += match (part, part.strip_prefix("colour:").zip(thing.colour)) {
                _ if at % 2 == 0 => part,
                ("noun", _) if !thing.is_plural => &row["singular"],
                ("noun" | "plural", _) => &row["plural"],
                (_, Some((column, colour))) => self.colour_in_form(colour, column)?,
                _ => "",
            };
        }
        Ok(Vec::from_iter(filled.split_whitespace()).join(" "))
    }

    /// Its words for the thing with this English name, with no article.
    pub fn singular(&self, english: &str) -> Option<&str> {
        self.nouns.iter().find(|(own, _)| own == english).map(|(_, row)| row["singular"].as_str())
    }
}

impl Thing<'_> {
    /// With no article or number, so that a message can select on it.
    pub fn english(self) -> String {
        let noun = if self.is_plural { plural(self.name) } else { self.name.into() };
        self.colour.map_or(noun.clone(), |colour| format!("{colour} {noun}"))
    }
}

/// Each by its first column. `columns` must all be filled in.
fn rows(file: &str, columns: &[&str]) -> Result<Vec<(String, Row)>> {
    let names =
        |row: &table::Row| Vec::from_iter(row.cells.iter().map(|cell| table::heading(cell)));
    let is_header = |(row, _): &(table::Row, char)| {
        columns.iter().all(|column| names(row).iter().any(|name| name == column))
    };
    let header = table::possible_headers(file).find(is_header);
    let (header, delimiter) =
        header.with_context(|| format!("no line has the columns {columns:?}"))?;
    let read = |row: Result<table::Row>| {
        let table::Row { line, cells } = row?;
        let mut row = Row::from_iter(names(&header).into_iter().zip(cells));
        for &column in columns {
            ensure!(
                row.get(column).is_some_and(|cell| !cell.is_empty()),
                "line {line} has no {column}"
            );
        }
        row.entry("class".into()).and_modify(|class| *class = class.to_lowercase());
        Ok((row.remove(columns[0]).unwrap_or_default().to_lowercase(), row))
    };
    table::Format { delimiter, is_multiline: true }.rows(file, header.line).map(read).collect()
}

fn spellings(row: &Row) -> impl Iterator<Item = &str> {
    row.iter().filter(|(column, _)| *column != "class").flat_map(|(_, cell)| cell.split([',', ';']))
}

fn mentions<'a>(heard: &'a HashMap<Vec<String>, String>, words: &[String]) -> Vec<Mention<'a>> {
    let (mut found, mut at) = (Vec::new(), 0);
    while at < words.len() {
        let mut ends = (at + 1..=words.len().min(at + LONGEST)).rev();
        let longest = ends
            .find_map(|end| Some(Mention { place: at..end, english: heard.get(&words[at..end])? }));
        at = longest.as_ref().map_or(at + 1, |mention| mention.place.end);
        found.extend(longest);
    }
    found
}
