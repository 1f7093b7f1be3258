//! Finding the line that answers a question, and the value on it.

use serde::Serialize;

use super::{Found, Legibility, Line, Page, legibility, total};
use crate::language::english::inflection::singular;
use crate::language::english::phrase;
use crate::language::{Field, FieldWords, ReadingWords};
use crate::sys::text;

/// The most lines of one statement, such as a list of allergens.
const LONGEST_STATEMENT: usize = 8;
/// A word that is this like the one that is looked for is taken for it, since either may be misspelt.
const ALIKE_FROM: f64 = 0.8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Receipt,
    Letter,
    #[default]
    Text,
}

impl Page {
    pub fn kind(&self, words: &ReadingWords) -> Kind {
        let has_amounts =
            || words.fields.get(&Field::Total).is_some_and(|total| self.values(total).len() >= 3);
        if self.find(Field::Total, &[], words).is_some() && has_amounts() {
            Kind::Receipt
        } else if self.after_a_closing(words).is_some() {
            Kind::Letter
        } else {
            Kind::Text
        }
    }

    /// `question` is what asks for `field`.
    pub fn find(&self, field: Field, question: &[String], words: &ReadingWords) -> Option<Found> {
        let own = words.fields.get(&field)?;
        let unlabelled = || self.one_of(self.values(own));
        let mut found = match field {
            Field::Code => None,
            Field::Allergens | Field::Dose => self.statements(own),
            Field::Total => total::find(self, own, words),
            Field::Sender => self.sender(own, words),
            Field::UseBy => self.one_of(self.labelled(own)),
            Field::CookingTime => {
                self.all_of(self.labelled(own)).or_else(|| unlabelled().map(doubted))
            }
            Field::Date => self.one_of(self.labelled(own)).or_else(unlabelled),
            Field::Phone => self.one_of(self.labelled(own)),
            Field::Price => self.price(own, question),
            Field::Number => unlabelled().filter(|found| found.is_sure).map(doubted),
        }?;
        // A value is only as sure as the words that it was read from.
        let mut read = found.lines.iter().flat_map(|&at| &self.lines[at].words);
        found.is_sure &= !read.any(|word| {
            legibility(word) < Legibility::Sure
                && (word.text.contains(&found.value) || found.value.contains(&word.text))
        });
        Some(found)
    }

    /// The lines that have the most of the words of `question`, from the line `from` on and then from the top.
    pub fn search(&self, question: &[String], from: usize) -> Option<Found> {
        let best = self.best_lines(question);
        let at = *best.iter().find(|&&at| at >= from).or(best.first())?;
        // A label may have its value on the next line.
        let is_label = self.lines[at].text().ends_with(':') && at + 1 < self.lines.len();
        Some(self.quoting((at..=at + usize::from(is_label)).collect()))
    }

    fn best_lines(&self, question: &[String]) -> Vec<usize> {
        let wanted: Vec<&String> = question
            .iter()
            .filter(|word| phrase::is_content(word) && word.chars().count() > 2)
            .collect();
        let score = |line: &Line| {
            let own = text::words(&line.text());
            let is_alike = |a: &str, b: &str| {
                strsim::normalized_levenshtein(&singular(a), &singular(b)) >= ALIKE_FROM
            };
            wanted.iter().filter(|word| own.iter().any(|other| is_alike(word, other))).count()
        };
        let scores: Vec<usize> = self.lines.iter().map(score).collect();
        let best = scores.iter().copied().max().unwrap_or(0);
        (0..scores.len()).filter(|&at| best > 0 && scores[at] == best).collect()
    }

    fn quoting(&self, lines: Vec<usize>) -> Found {
        Found {
            value: Vec::from_iter(lines.iter().map(|&at| self.lines[at].text())).join(" "),
            lines,
            is_sure: true,
        }
    }

    /// Every value of `field`, on lines that no other label rules out.
    pub(super) fn values(&self, field: &FieldWords) -> Vec<Found> {
        let on_line = |(at, line): (usize, &Line)| {
            let text = line.text();
            let values = field.value.iter().flat_map(|pattern| pattern.find_iter(&text));
            Vec::from_iter(values.map(|value| Found {
                value: value.as_str().trim_end_matches(',').into(),
                lines: vec![at],
                is_sure: true,
            }))
        };
        let is_ruled_out = |line: &Line| field.other_labels.are_in(&line.plain_words());
        self.lines
            .iter()
            .enumerate()
            .filter(|(_, line)| !is_ruled_out(line))
            .flat_map(on_line)
            .collect()
    }

    /// For each line with a label of `field`, the first value after the label, or else the first on the next line.
    fn labelled(&self, field: &FieldWords) -> Vec<Found> {
        let values = self.values(field);
        let of_label = |at: usize| {
            let text = self.lines[at].text();
            let follows_label = |found: &&Found| {
                found.lines == [at]
                    && field
                        .labels
                        .are_in(&text::words(text.split(&found.value).next().unwrap_or_default()))
            };
            let on_the_next = || {
                values
                    .iter()
                    .find(|found| found.lines == [at + 1])
                    .map(|found| Found { lines: vec![at, at + 1], ..found.clone() })
            };
            values.iter().find(follows_label).cloned().or_else(on_the_next)
        };
        let has_label = |&at: &usize| field.labels.are_in(&self.lines[at].plain_words());
        (0..self.lines.len()).filter(has_label).filter_map(of_label).collect()
    }

    /// The first, which is sure if the others agree with it.
    fn one_of(&self, all: Vec<Found>) -> Option<Found> {
        let first = all.first()?;
        Some(Found { is_sure: all.iter().all(|other| other.value == first.value), ..first.clone() })
    }

    /// The same, but every line is quoted, since an oven and a microwave have different times.
    fn all_of(&self, all: Vec<Found>) -> Option<Found> {
        let mut lines: Vec<usize> = all.iter().flat_map(|found| found.lines.clone()).collect();
        lines.dedup();
        self.one_of(all).map(|found| Found { lines, ..found })
    }

    /// Each line with a label or a word of `field`, and all the rest of its sentence.
    fn statements(&self, field: &FieldWords) -> Option<Found> {
        let ends = |at: usize| self.lines[at].text().ends_with(['.', '!']);
        let mut lines = Vec::new();
        for (at, line) in self.lines.iter().enumerate() {
            if field.labels.are_in(&line.plain_words()) || field.asked.are_in(&line.plain_words()) {
                // "Do not" at the end of the line before would change all that follows.
                let first = (at.saturating_sub(2)..at)
                    .rev()
                    .take_while(|&before| !ends(before))
                    .last()
                    .unwrap_or(at);
                let limit = self.lines.len().min(at + LONGEST_STATEMENT);
                lines.extend(first..=(at..limit).find(|&last| ends(last)).unwrap_or(limit - 1));
            }
        }
        lines.sort_unstable();
        lines.dedup();
        (!lines.is_empty()).then(|| self.quoting(lines))
    }

    fn after_a_closing(&self, words: &ReadingWords) -> Option<usize> {
        let closing =
            self.lines.iter().rposition(|line| words.closings.are_in(&line.plain_words()))?;
        (closing + 1..self.lines.len()).find(|&at| {
            self.lines[at].words.iter().all(|word| legibility(word) == Legibility::Sure)
        })
    }

    /// A line that starts with a label, or else the name under a letter, or else perhaps the letterhead.
    fn sender(&self, field: &FieldWords, words: &ReadingWords) -> Option<Found> {
        let is_label = |line: &Line| {
            line.text()
                .split_once(':')
                .is_some_and(|(label, _)| field.labels.contains(&text::words(label)))
        };
        if let Some(at) = self.lines.iter().position(is_label) {
            let name = self.lines[at].text().split_once(':')?.1.trim().to_owned();
            let next = self.lines.get(at + 1).filter(|_| name.is_empty());
            return Some(Found {
                value: next.map_or(name, Line::text),
                lines: (at..=at + usize::from(next.is_some())).collect(),
                is_sure: true,
            });
        }
        let letterhead = || (self.lines.len() > 3).then(|| doubted(self.quoting(vec![0])));
        self.after_a_closing(words).map(|at| self.quoting(vec![at])).or_else(letterhead)
    }

    /// The last amount on the line that names the item. With no item named, the only amount that there is.
    fn price(&self, field: &FieldWords, question: &[String]) -> Option<Found> {
        let (item, values) = (field.asked.removed_from(question), self.values(field));
        if !item.iter().any(|word| phrase::is_content(word) && word != "what's") {
            return self.one_of(values).filter(|found| found.is_sure);
        }
        let on = |at: usize| values.iter().rfind(|found| found.lines == [at]).cloned();
        let of_item = |at: usize| {
            on(at).or_else(|| {
                on(at + 1).map(|found| doubted(Found { lines: vec![at, at + 1], ..found }))
            })
        };
        let all: Vec<Found> = self.best_lines(&item).into_iter().filter_map(of_item).collect();
        let is_sure = all.iter().all(|found| found.is_sure);
        self.all_of(all).map(|found| Found { is_sure: found.is_sure && is_sure, ..found })
    }
}

fn doubted(found: Found) -> Found {
    Found { is_sure: false, ..found }
}
