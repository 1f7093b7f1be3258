//! Putting a new label in a document. Only the values that differ are touched, so comments, layout
//! and unknown keys stay.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use toml_edit::{Array, Decor, Item, RawString, TableLike, Value};

use super::{Document, Findings, MAX_BYTES, Section, language_code, text_of};
use crate::venue::label::{Field, Label, is_language_code};

const INDENT: &str = "\n    ";

/// One fact of a list, with the comments that belong to it.
#[derive(Default)]
struct Fact {
    text: String,
    above: Vec<String>,
    beside: Vec<String>,
}

impl Document {
    /// The text of the file with `new` as its label. It fails where reading the result would.
    pub fn with_label(&self, new: &Label) -> Result<String> {
        let (old, mut document) = (self.label(&mut Findings::default()), self.clone());
        rewrite(document.0.as_table_mut(), &old, new);
        let none = Label::default();
        for code in BTreeSet::from_iter(old.translations.keys().chain(new.translations.keys())) {
            let [old, new] = [&old, new].map(|label| label.translations.get(code).unwrap_or(&none));
            ensure!(is_language_code(code), "{code:?} is no language's code, such as de or pt-br");
            ensure!(
                new.solid.is_none() && new.translations.is_empty(),
                "the part in {code} can have only texts and facts"
            );
            if old != new {
                rewrite(document.table_of(code)?, old, new);
            }
        }
        let text = document.0.to_string();
        ensure!(text.len() as u64 <= MAX_BYTES, "its text is over the limit of 1 MB");
        Self::parse(&text).map(|_| text)
    }

    /// The table of the language with this code, which is added if need be.
    fn table_of(&mut self, code: &str) -> Result<&mut dyn TableLike> {
        let is_it = |(typed, _): &(&str, _)| language_code(typed).is_some_and(|own| own == code);
        let typed = self.0.iter().find(is_it).map_or(code, |(typed, _)| typed).to_owned();
        let table = self.0.entry(&typed).or_insert(toml_edit::table()).as_table_like_mut();
        table.with_context(|| format!("its file has a key {typed} that is not a table"))
    }
}

/// Changes the values of `table`, which holds `old`, to those of `new`.
fn rewrite(table: &mut dyn TableLike, old: &Label, new: &Label) {
    for &field in Field::ALL.iter().filter(|&&field| new[field] != old[field]) {
        set(table, field.key(), new[field].as_deref().map(Value::from));
    }
    if new.solid != old.solid {
        set(table, "solid", new.solid.map(Value::from));
    }
    if new.facts != old.facts {
        let typed = Section(table).items("facts").find_map(|(_, item)| item.as_array());
        let facts = list(&new.facts, typed.unwrap_or(&Array::new()));
        set(table, "facts", Some(facts.into()));
    }
}

/// A key that loses its value stays, with an empty one, since its comments would go with it.
fn set(table: &mut dyn TableLike, key: &str, mut value: Option<Value>) {
    for (_, item) in table.iter_mut().filter(|(typed, _)| typed.trim().eq_ignore_ascii_case(key)) {
        let mut new = value.take().unwrap_or_else(|| "".into());
        if let Some(old) = item.as_value() {
            new.decor_mut().clone_from(old.decor());
        }
        *item = Item::Value(new);
    }
    if let Some(value) = value {
        table.insert(key, Item::Value(value));
    }
}

/// `facts`, one on each line, with the comments of the list `typed` that they replace.
fn list(facts: &[String], typed: &Array) -> Array {
    let (old, mut at_end) = commented(typed);
    let mut old: Vec<Option<Fact>> = old.into_iter().map(Some).collect();
    let mut take =
        |fact: &String| old.iter_mut().find_map(|one| one.take_if(|one| one.text == *fact));
    let kept: Vec<Option<Fact>> = facts.iter().map(&mut take).collect();
    let (mut array, mut before) = (Array::new(), String::new());
    for (at, (text, kept)) in facts.iter().zip(kept).enumerate() {
        // A fact that is reworded keeps the comments of its place.
        let fact = kept.or_else(|| old.get_mut(at)?.take()).unwrap_or_default();
        before.extend(fact.above.iter().map(|comment| format!("{INDENT}{comment}")));
        array.push_formatted(Value::from(text).decorated(before + INDENT, ""));
        before = fact.beside.iter().map(|comment| format!(" {comment}")).collect();
    }
    let orphans = old.into_iter().flatten().flat_map(|fact| [fact.above, fact.beside].concat());
    at_end.splice(..0, orphans);
    before.extend(at_end.iter().map(|comment| format!("{INDENT}{comment}")));
    array.set_trailing(before + "\n");
    array.set_trailing_comma(true);
    array
}

/// The facts of a list, and the comments below the last of them.
fn commented(typed: &Array) -> (Vec<Fact>, Vec<String>) {
    let raw = |space: Option<&RawString>| {
        space.and_then(RawString::as_str).unwrap_or_default().to_owned()
    };
    let mut facts: Vec<Fact> = Vec::new();
    let mut space = String::new();
    for value in typed {
        let decor: &Decor = value.decor();
        let above = comments_below(facts.last_mut(), &(space + &raw(decor.prefix())));
        facts.push(Fact { text: text_of(value).unwrap_or_default(), above, beside: Vec::new() });
        space = raw(decor.suffix());
    }
    let at_end = comments_below(facts.last_mut(), &(space + &raw(Some(typed.trailing()))));
    (facts, at_end)
}

/// The comments in `space`, less the one on the line of the fact before it, which that fact gets.
fn comments_below(before: Option<&mut Fact>, space: &str) -> Vec<String> {
    let mut lines = space.lines().map(|line| line.trim().to_owned());
    if let Some(fact) = before {
        fact.beside.extend(lines.next().filter(|comment| !comment.is_empty()));
    }
    lines.filter(|comment| !comment.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const TYPED: &str = r#"# Checked by Ada.
Title = 'Eve'   # As on the frame.
# For children.
low = "Eve."
insured = 9000
facts = [
    # From the archive.
    "It is old.", # Ask Bo.
    "It is oak.", # Perhaps ash.
    "It is small." # Measured.
]

[de]
low = "Eva."
"#;

    fn rewritten(text: &str, change: impl FnOnce(&mut Label)) -> String {
        let document = Document::parse(text).unwrap();
        let mut label = document.label(&mut Findings::default());
        change(&mut label);
        let text = document.with_label(&label).unwrap();
        assert_eq!(Document::parse(&text).unwrap().label(&mut Findings::default()), label);
        text
    }

    #[test]
    fn only_what_changes_is_touched() {
        assert_eq!(rewritten(TYPED, |_| {}), TYPED);
        let text = rewritten(TYPED, |label| {
            (label.title, label.low, label.room) = (Some("Eva".into()), None, Some("7".into()));
        });
        let expected = TYPED.replace("'Eve'", "\"Eva\"").replace("\"Eve.\"", "\"\"");
        assert_eq!(text, expected.replace("]\n\n[de]", "]\nroom = \"7\"\n\n[de]"));
    }

    #[test]
    fn a_language_is_changed_in_its_table_or_gets_one() {
        let text = rewritten(TYPED, |label| {
            label.in_language(Some("de")).low = Some("Eva, kurz.".into());
            label.in_language(Some("fr")).title = Some("Ève".into());
        });
        assert_eq!(text, TYPED.replace("Eva.", "Eva, kurz.") + "\n[fr]\ntitle = \"Ève\"\n");
        assert!(rewritten(TYPED, |label| label.translations.clear()).ends_with("low = \"\"\n"));
    }

    #[test]
    fn a_comment_stays_with_its_fact_and_outlasts_it() {
        let text = rewritten(TYPED, |label| {
            label.facts = vec!["It is small.".into(), "It is ash.".into()]
        });
        let facts = r#"facts = [
    "It is small.", # Measured.
    "It is ash.", # Perhaps ash.
    # From the archive.
    # Ask Bo.
]"#;
        assert!(text.contains(facts), "{text}");
        assert_eq!(rewritten(TYPED, |label| label.facts.clear()).matches('#').count(), 7);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(512))]

        #[test]
        fn any_text_is_kept_word_for_word(text in "(?s).{0,20}[a-z].{0,20}") {
            let label = Label { high: Some(text.clone()), facts: vec![text], ..Label::default() };
            for document in [Document::default(), Document::parse(TYPED).unwrap()] {
                let written = Document::parse(&document.with_label(&label).unwrap()).unwrap();
                prop_assert_eq!(&written.label(&mut Findings::default()), &label);
            }
        }
    }
}
