//! Bringing a row's text into an exhibit's label, with no later correction undone.

use super::record::Record;
use crate::venue::label::{Field, Label};

#[derive(Debug, Default, PartialEq)]
pub struct Merged {
    pub label: Label,
    /// The keys whose values stay, although the row has others.
    pub kept: Vec<String>,
    /// Whether the row and a curator have both reworded facts. The curator's then stay.
    pub facts_conflict: bool,
}

/// A cell is taken if it has changed since the last import. An empty one leaves the text as it was.
/// With no record there is no telling which side has changed, so only what is missing is taken.
pub fn merge(present: &Label, row: &Label, record: &Record, sheet: &str) -> Merged {
    let mut merged = merge_language(present, row, record, sheet);
    for (code, row) in &row.translations {
        let present = merged.label.in_language(Some(code));
        let own = merge_language(present, row, &record.in_language(code), sheet);
        *present = own.label;
        merged.kept.extend(own.kept.iter().map(|key| format!("{key} in {code}")));
        merged.facts_conflict |= own.facts_conflict;
    }
    merged.label.drop_empty_translations();
    merged
}

/// As `merge`, without the row's translations.
fn merge_language(present: &Label, row: &Label, record: &Record, sheet: &str) -> Merged {
    let mut merged = Merged { label: present.clone(), ..Merged::default() };
    let has_record = !record.rows.is_empty();
    for &field in
        Field::ALL.iter().filter(|&&field| row[field].is_some() && row[field] != present[field])
    {
        let is_old = record.has_given(sheet, row, |label| &label[field]);
        if is_old || (!has_record && present[field].is_some()) {
            merged.kept.push(field.key().into());
        } else {
            merged.label[field].clone_from(&row[field]);
        }
    }
    if row.facts.is_empty() || row.facts == present.facts {
        return merged;
    }
    let is_old = record.has_given(sheet, row, |label| &label.facts);
    if !is_old && (has_record || present.facts.is_empty()) {
        match merge_facts(&present.facts, &row.facts, record.last_facts(sheet)) {
            Some(facts) => merged.label.facts = facts,
            None => merged.facts_conflict = true,
        }
    }
    let lacks_one = row.facts.iter().any(|fact| !merged.label.facts.contains(fact));
    merged.kept.extend((lacks_one && !merged.facts_conflict).then(|| "facts".into()));
    merged
}

/// What each side has added to `base` or dropped from it holds. `None` if both have dropped one
/// fact and added others, which may be two corrections that contradict each other.
fn merge_facts(present: &[String], row: &[String], base: &[String]) -> Option<Vec<String>> {
    let only_in = |own: &[String], other: &[String]| -> Vec<String> {
        own.iter().filter(|fact| !other.contains(fact) && !base.contains(fact)).cloned().collect()
    };
    let (curators, sheets) = (only_in(present, row), only_in(row, present));
    let both_dropped = base.iter().any(|fact| !present.contains(fact) && !row.contains(fact));
    if both_dropped && !curators.is_empty() && !sheets.is_empty() {
        return None;
    }
    let wanted = row.iter().filter(|fact| present.contains(fact) || !base.contains(fact));
    Some(wanted.cloned().chain(curators).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn facts_take_the_changes_of_both_sides_unless_both_reword_one() {
        let list = |letters: &str| Vec::from_iter(letters.chars().map(String::from));
        for (present, row, merged) in [
            ("ab", "ac", Some("ac")),
            ("abx", "ac", Some("acx")),
            ("xb", "ac", Some("cx")),
            ("b", "abc", Some("bc")),
            ("xby", "xb", Some("xby")),
            ("xb", "yb", None),
        ] {
            assert_eq!(merge_facts(&list(present), &list(row), &list("ab")), merged.map(list));
        }
    }
}
