//! How a language reads numbers and abbreviations aloud: the rules of a pack's `pronunciation.toml`.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use regex::{Captures, Regex};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    tables: BTreeMap<String, Table>,
    rules: Vec<Written>,
}

type Table = BTreeMap<String, String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    find: String,
    say: String,
    table: Option<String>,
}

pub(super) struct Pronunciation(Vec<Rule>);

struct Rule {
    find: Regex,
    say: String,
    table: Option<Table>,
}

impl Pronunciation {
    pub fn new(file: &str) -> Result<Self> {
        let File { tables, rules } = toml::from_str(file)?;
        let rule = |Written { find, say, table }| {
            let table = table
                .map(|name| {
                    tables
                        .get(&name)
                        .cloned()
                        .with_context(|| format!("there is no table {name:?}"))
                })
                .transpose()?;
            ensure!(
                find.contains("{key}") == table.is_some(),
                "{find:?} needs both a table and {{key}}, or neither"
            );
            let mut keys = Vec::from_iter(table.iter().flat_map(Table::keys));
            keys.sort_by_key(|key| std::cmp::Reverse(key.len()));
            let keys = Vec::from_iter(keys.into_iter().map(|key| regex::escape(key))).join("|");
            Ok(Rule {
                find: Regex::new(&find.replace("{key}", &format!("(?<key>{keys})")))?,
                say,
                table,
            })
        };
        rules.into_iter().map(rule).collect::<Result<_>>().map(Self)
    }

    pub fn apply(&self, text: String) -> String {
        self.0.iter().fold(text, |text, rule| {
            rule.find.replace_all(&text, |found: &Captures| rule.said(found)).into_owned()
        })
    }
}

impl Rule {
    fn said(&self, found: &Captures) -> String {
        let group = |name| found.name(name).map_or("", |group| group.as_str());
        let forms = self
            .table
            .as_ref()
            .and_then(|table| table.get(group("key")))
            .map_or("", String::as_str);
        let (one, many) = forms.split_once('|').unwrap_or((forms, forms));
        let runs =
            group("digits").split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty());
        let digits = runs.map(|run| Vec::from_iter(run.chars().map(String::from)).join(" "));
        let say = self.say.replace("{word}", if group("count") == "1" { one } else { many });
        let mut said = String::new();
        found.expand(&say.replace("{digits}", &Vec::from_iter(digits).join(", ")), &mut said);
        said
    }
}
