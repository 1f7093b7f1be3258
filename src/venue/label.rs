//! What a curator writes: `exhibit.toml` and `venue.toml`.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use crate::api::detail::Detail;
use crate::sys::files;

const VERSION: i64 = 1;
const MAX_BYTES: u64 = 1 << 20;
const MAX_FACTS: usize = 200;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Label {
    pub title: Option<String>,
    pub low: Option<String>,
    pub medium: Option<String>,
    pub high: Option<String>,
    /// Whether it looks different from each side. Unset, its pictures tell.
    pub solid: Option<bool>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub facts: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Place {
    pub name: Option<String>,
    pub facts: Vec<String>,
}

impl Label {
    pub const FILE: &str = "exhibit.toml";

    /// A level that is missing takes the nearest one, and the shorter of two.
    pub fn text(&self, detail: Detail) -> Option<&str> {
        let Self { low, medium, high, .. } = self;
        let nearest = match detail {
            Detail::Low => [low, medium, high],
            Detail::Medium => [medium, low, high],
            Detail::High => [high, medium, low],
        };
        nearest.into_iter().find_map(Option::as_deref)
    }

    /// It fails where reading the result would.
    pub fn to_toml(&self) -> Result<String> {
        let text = format!("version = {VERSION}\n{}", toml::to_string_pretty(self)?);
        ensure!(text.len() as u64 <= MAX_BYTES, "its text is over the limit of 1 MB");
        parse::<Self>(&text).map(|_| text)
    }
}

impl Place {
    pub const FILE: &str = "venue.toml";
}

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    parse(&files::read_text(path, MAX_BYTES)?).with_context(|| path.display().to_string())
}

/// Keys may be in any letter case, and an empty text counts as none.
pub(super) fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    let typed: Table = text.parse().map_err(|error| explained(&error, text))?;
    let mut table = Table::new();
    for (key, value) in typed {
        let (key, is_blank) = (key.trim().to_lowercase(), |value: &Value| {
            value.as_str().is_some_and(|text| text.trim().is_empty())
        });
        let value = match (key.as_str(), value) {
            (_, blank) if is_blank(&blank) => continue,
            ("version", version) => {
                let is_known = version.to_string().trim_matches('"') == VERSION.to_string();
                ensure!(is_known, "this docent reads version {VERSION}, not {version}");
                continue;
            }
            ("facts", Value::Array(mut facts)) => {
                facts.retain(|fact| !is_blank(fact));
                ensure!(facts.len() <= MAX_FACTS, "it has over the limit of {MAX_FACTS} facts");
                Value::Array(facts)
            }
            ("facts", fact) => Value::Array(vec![fact]),
            ("title", Value::Integer(year)) => year.to_string().into(),
            (_, value) => value,
        };
        if table.insert(key.clone(), value).is_some() {
            bail!("{key} is given twice");
        }
    }
    table.try_into().map_err(|error| anyhow!("{}", error.to_string().trim().replace('\n', " ")))
}

fn explained(error: &toml::de::Error, text: &str) -> anyhow::Error {
    let start = text.floor_char_boundary(error.span().map_or(0, |span| span.start));
    let number = text[..start].matches('\n').count();
    let is_curly = text.lines().nth(number).is_some_and(|line| line.contains(['“', '”']));
    let mend = if is_curly { "; put straight quotes (\") around a text" } else { "" };
    anyhow!("line {}: {}{mend}", number + 1, error.message().trim())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn an_untidy_label_reads_like_a_clean_one() {
        let clean: Label = parse("version = 1\ntitle = '1984'\nfacts = ['It is old.']").unwrap();
        for untidy in [
            "TITLE = 1984\nlow = ' '\nFacts = 'It is old.'",
            "Version = \"1\"\n\ntitle = '1984'\nfacts = ['', 'It is old.',]",
        ] {
            assert_eq!(parse::<Label>(untidy).unwrap(), clean);
        }
    }

    #[test]
    fn a_fault_is_named() {
        for (text, cause) in [
            ("version = 2", "version 1, not 2"),
            ("meduim = 'A bust.'", "unknown field `meduim`"),
            ("\ntitle = “Minerva”", "line 2"),
            ("title = “Minerva”", "straight quotes"),
            ("low = 'a'\nLow = 'b'", "low is given twice"),
            ("facts = [1650]", "facts"),
        ] {
            let error = parse::<Label>(text).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }

    #[test]
    fn a_missing_level_takes_the_nearest() {
        for (text, expected) in [
            ("low = 'l'\nhigh = 'h'", ["l", "l", "h"]),
            ("medium = 'm'\nhigh = 'h'", ["m", "m", "h"]),
            ("low = 'l'\nmedium = 'm'", ["l", "m", "m"]),
        ] {
            let label: Label = parse(text).unwrap();
            let texts: Vec<_> = Detail::ALL.iter().filter_map(|&one| label.text(one)).collect();
            assert_eq!(texts, expected);
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(512))]

        #[test]
        fn any_text_is_kept_word_for_word(text in "(?s).{0,20}[a-z].{0,20}") {
            let label = Label { high: Some(text.clone()), facts: vec![text], ..Label::default() };
            prop_assert_eq!(parse::<Label>(&label.to_toml().unwrap()).unwrap(), label);
        }
    }
}
