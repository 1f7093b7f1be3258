//! `exhibit.toml` and `venue.toml` as a curator typed them. A key that docent does not know, or
//! cannot use, is reported and costs nothing else.

mod rewrite;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use toml_edit::{DocumentMut, Item, TableLike, TomlError, Value};

use super::label::{Field, Label, Place, is_language_code};
use crate::sys::files;

const VERSION: i64 = 1;
const MAX_BYTES: u64 = 1 << 20;
const MAX_FACTS: usize = 200;
/// An unknown key this few edits from a known one may be a slip for it.
const SLIP_EDITS: usize = 2;

/// The file with its comments, its layout and all of its keys.
#[derive(Clone)]
pub struct Document(DocumentMut);

/// The keys at the top of a document, or those of one of its tables.
#[derive(Clone, Copy)]
struct Section<'a>(&'a dyn TableLike);

/// What was not read from a document, and why.
#[derive(Debug, Default, PartialEq)]
pub struct Findings {
    /// Keys that docent knows, whose values it cannot use.
    pub faults: Vec<String>,
    /// Keys that docent does not know.
    pub notes: Vec<String>,
}

impl Default for Document {
    fn default() -> Self {
        let mut document = DocumentMut::new();
        document["version"] = toml_edit::value(VERSION);
        Self(document)
    }
}

impl Document {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&files::read_text(path, MAX_BYTES)?).with_context(|| path.display().to_string())
    }

    pub fn parse(text: &str) -> Result<Self> {
        let document = Self(text.parse().map_err(|error| explained(&error, text))?);
        for (_, item) in document.top().items("version") {
            let version = item.as_value().and_then(text_of).unwrap_or_else(|| item.to_string());
            let is_known = ["", &VERSION.to_string()].contains(&version.trim());
            ensure!(is_known, "this docent reads version {VERSION}, not {}", version.trim());
        }
        let tables = document.top().languages().map(|(_, section)| section);
        for section in tables.chain([document.top()]) {
            let facts = section.facts(&mut Findings::default());
            ensure!(facts.len() <= MAX_FACTS, "it has over the limit of {MAX_FACTS} facts");
        }
        Ok(document)
    }

    pub fn label(&self, findings: &mut Findings) -> Label {
        let top = self.top();
        let mut label = top.label(&["version", "solid"], findings);
        label.solid = top.value("solid", "true or false", findings, |value| {
            value.as_bool().or_else(|| value.as_str()?.trim().to_lowercase().parse().ok())
        });
        label.translations = top.translations(findings, |table, own| table.label(&[], own));
        label
    }

    pub fn place(&self, findings: &mut Findings) -> Place {
        let translations = self.top().translations(findings, Section::place);
        Place { translations, ..self.top().place(findings) }
    }

    fn top(&self) -> Section<'_> {
        Section(self.0.as_table())
    }
}

impl<'a> Section<'a> {
    /// `others` are further keys that it may have.
    fn label(self, others: &[&str], findings: &mut Findings) -> Label {
        let mut label = Label::default();
        for &field in Field::ALL {
            label[field] = self.text(field.key(), findings);
        }
        label.facts = self.facts(findings);
        let keys = Field::ALL.iter().map(|field| field.key()).chain(["facts"]);
        self.note_unknown_keys(&Vec::from_iter(keys.chain(others.iter().copied())), findings);
        label
    }

    fn place(self, findings: &mut Findings) -> Place {
        self.note_unknown_keys(&["version", "name", "help", "facts", "say"], findings);
        Place {
            name: self.text("name", findings),
            help: self.text("help", findings),
            facts: self.facts(findings),
            say: self.pronunciations(findings),
            translations: BTreeMap::new(),
        }
    }

    fn pronunciations(self, findings: &mut Findings) -> BTreeMap<String, String> {
        let mut say = BTreeMap::new();
        for (_, item) in self.items("say") {
            let Some(table) = item.as_table_like() else {
                findings.faults.push("say is left out: it must be a table, headed [say]".into());
                continue;
            };
            for (spelling, sound) in table.iter() {
                match sound.as_value().and_then(text_of) {
                    Some(sound) => drop(say.insert(spelling.trim().to_owned(), sound)),
                    None => findings.faults.push(format!(
                        "[say] {spelling:?} is left out: it must be one text in quotes"
                    )),
                }
            }
        }
        say
    }

    /// Each table that is headed by a language's code, with that code.
    fn languages(self) -> impl Iterator<Item = (String, Section<'a>)> {
        self.0.iter().filter_map(|(typed, item)| {
            Some((language_code(typed)?, Section(item.as_table_like()?)))
        })
    }

    /// What `read` makes of each language's table, unless that is empty.
    fn translations<T: Default + PartialEq>(
        self,
        findings: &mut Findings,
        read: impl Fn(Self, &mut Findings) -> T,
    ) -> BTreeMap<String, T> {
        let mut translations = BTreeMap::new();
        for (code, table) in self.languages() {
            let mut own = Findings::default();
            let translation = read(table, &mut own);
            if translations.contains_key(&code) {
                own.faults.push("is left out: it is given twice".into());
            } else if translation != T::default() {
                translations.insert(code.clone(), translation);
            }
            let in_table = |finding| format!("[{code}] {finding}");
            findings.faults.extend(own.faults.into_iter().map(in_table));
            findings.notes.extend(own.notes.into_iter().map(in_table));
        }
        translations
    }

    /// Each spelling of `key`, in any letter case, with its item.
    fn items(self, key: &'a str) -> impl Iterator<Item = (&'a str, &'a Item)> {
        self.0.iter().filter(move |(typed, _)| typed.trim().eq_ignore_ascii_case(key))
    }

    /// The value of `key`, as `convert` takes it. An empty text counts as none.
    fn value<T>(
        self,
        key: &'a str,
        expected: &str,
        findings: &mut Findings,
        convert: impl Fn(&Value) -> Option<T>,
    ) -> Option<T> {
        let is_blank = |item: &Item| item.as_str().is_some_and(|text| text.trim().is_empty());
        let mut given = self.items(key).map(|(_, item)| item).filter(|item| !is_blank(item));
        let value = given.next()?.as_value().and_then(convert);
        let fault = match (given.next(), &value) {
            (None, Some(_)) => return value,
            (None, None) => format!("{key} is left out: it must be {expected}"),
            (Some(_), _) => format!("{key} is left out: it is given twice"),
        };
        findings.faults.push(fault);
        None
    }

    fn text(self, key: &'a str, findings: &mut Findings) -> Option<String> {
        self.value(key, "one text in quotes", findings, text_of)
    }

    fn facts(self, findings: &mut Findings) -> Vec<String> {
        let facts = self.value("facts", "a list of texts in quotes", findings, |value| match value
            .as_array()
        {
            Some(facts) => facts.iter().map(text_of).collect(),
            None => Some(vec![text_of(value)?]),
        });
        facts.into_iter().flatten().filter(|fact| !fact.trim().is_empty()).collect()
    }

    fn note_unknown_keys(self, known: &[&str], findings: &mut Findings) {
        for (typed, item) in self.0.iter() {
            let key = typed.trim().to_lowercase();
            let is_language = item.is_table_like() && language_code(typed).is_some();
            if is_language || known.contains(&key.as_str()) {
                continue;
            }
            let nearest =
                known.iter().map(|known| (strsim::osa_distance(known, &key), known)).min();
            let slip = nearest.filter(|&(edits, _)| edits <= SLIP_EDITS.min(key.len() / 3));
            let hint = slip.map(|(_, known)| format!("; did you mean {known}?"));
            findings
                .notes
                .push(format!("the key {typed:?} is not read{}", hint.unwrap_or_default()));
        }
    }
}

/// "pt-br" of "pt_BR".
fn language_code(typed: &str) -> Option<String> {
    Some(typed.trim().to_lowercase().replace('_', "-")).filter(|code| is_language_code(code))
}

/// A year, a date or a catalogue number may be typed without quotes, and 1921.40 is not 1921.4.
fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.value().clone()),
        Value::Integer(number) => Some(number.value().to_string()),
        Value::Float(number) => Some(number.display_repr().into_owned()),
        Value::Datetime(date) => Some(date.display_repr().into_owned()),
        Value::Boolean(_) | Value::Array(_) | Value::InlineTable(_) => None,
    }
}

fn explained(error: &TomlError, text: &str) -> anyhow::Error {
    let start = text.floor_char_boundary(error.span().map_or(0, |span| span.start));
    let number = text[..start].matches('\n').count();
    let mend = match text.lines().nth(number).unwrap_or_default() {
        line if line.contains('\u{a0}') => "; put a plain space in place of its no-break space",
        line if line.contains(['“', '”']) => "; put straight quotes (\") around a text",
        _ => "",
    };
    anyhow!("line {}: {}{mend}", number + 1, error.message().trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> (Label, Findings) {
        let mut findings = Findings::default();
        (Document::parse(text).unwrap().label(&mut findings), findings)
    }

    #[test]
    fn an_untidy_label_reads_like_a_clean_one() {
        let clean = read(
            "version = 1\ntitle = '1984'\nnumber = '1921.40'\nsolid = true\nfacts = ['It is old.']",
        );
        assert_eq!((clean.0.number.as_deref(), &clean.1), (Some("1921.40"), &Findings::default()));
        for untidy in [
            "TITLE = 1984\nlow = ' '\nNumber = 1921.40\nsolid = 'True'\nFacts = 'It is old.'",
            "Version = \"1\"\n\ntitle = '1984'\nnumber = '1921.40'\nsolid = true\nfacts = ['', 'It is old.',]",
        ] {
            assert_eq!(read(untidy), clean);
        }
    }

    #[test]
    fn a_key_that_is_unknown_or_wrong_is_named_and_the_rest_is_read() {
        for (line, finding) in [
            ("meduim = 'A bust.'", "\"meduim\" is not read; did you mean medium?"),
            ("[loan]\nuntil = 2031", "\"loan\" is not read"),
            ("low = 'a'\nLow = 'b'", "low is left out: it is given twice"),
            ("high = ['a', 'b']", "high is left out: it must be one text"),
            ("facts = [['a']]", "facts is left out"),
            ("solid = 'perhaps'", "solid is left out: it must be true or false"),
        ] {
            let (label, Findings { faults, notes }) = read(&format!("title = 'Eve'\n{line}"));
            assert_eq!(label, Label { title: Some("Eve".into()), ..Label::default() });
            let found = [faults, notes].concat();
            assert!(found.len() == 1 && found[0].contains(finding), "{found:?}");
        }
    }

    #[test]
    fn each_language_has_a_table_and_the_venue_says_how_names_sound() {
        let (label, findings) =
            read("low = 'Eve.'\n[DE]\nLow = 'Eva.'\nfacts = 'Alt.'\nlwo = 1\n[fr]");
        let german =
            Label { low: Some("Eva.".into()), facts: vec!["Alt.".into()], ..Label::default() };
        assert_eq!(label.translations, BTreeMap::from([("de".into(), german)]));
        assert_eq!(findings.notes, ["[de] the key \"lwo\" is not read; did you mean low?"]);

        let text = "[say]\n'Pietà' = 'pee-ay-TAH'\nEve = true\n[de]\nhelp = 'Hilfe kommt.'";
        let mut findings = Findings::default();
        let place = Document::parse(text).unwrap().place(&mut findings);
        assert_eq!(place.say, BTreeMap::from([("Pietà".into(), "pee-ay-TAH".into())]));
        assert_eq!(place.translations["de"].help.as_deref(), Some("Hilfe kommt."));
        assert_eq!((findings.faults.len(), findings.notes.len()), (1, 0));
    }

    #[test]
    fn a_file_that_cannot_be_read_names_the_cause() {
        for (text, cause) in [
            ("version = 2", "version 1, not 2"),
            ("\ntitle = “Minerva”", "line 2"),
            ("title = “Minerva”", "straight quotes"),
            ("title =\u{a0}'Minerva'", "no-break space"),
            (&format!("facts = [{}]", "'a',".repeat(201)), "200 facts"),
        ] {
            let error = Document::parse(text).err().unwrap().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
