//! A receipt's total. Several of its amounts may be called one, so what was paid is used to choose among them.

use super::{Found, Page};
use crate::language::{FieldWords, ReadingWords};
use crate::sys::text;

/// Totals that differ by no more than this many hundredths differ only by rounding.
const ROUNDING: i64 = 5;

struct Amount {
    found: Found,
    hundredths: i64,
    /// The words between it and the amount before it on its line.
    label: Vec<String>,
}

pub fn find(page: &Page, field: &FieldWords, words: &ReadingWords) -> Option<Found> {
    let mut amounts = amounts(page, field);
    amounts.retain(|amount| {
        amount.hundredths > 0
            && (!field.other_labels.are_in(&amount.label) || words.inclusive.are_in(&amount.label))
    });
    let is_total = |amount: &&Amount| field.labels.are_in(&amount.label);
    let first = amounts.iter().position(|amount| is_total(&amount))?;
    // What follows the payment is a summary of tax, with totals of its own.
    let payment = (first + 1..amounts.len())
        .find(|&at| words.payments.are_in(&amounts[at].label) && !is_total(&&amounts[at]));
    let (bill, settlement) = amounts.split_at(payment.unwrap_or(amounts.len()));
    let change = settlement
        .iter()
        .find(|amount| words.change.are_in(&amount.label))
        .map_or(0, |change| change.hundredths);
    let paid = settlement.first().map(|payment| payment.hundredths - change);

    let totals: Vec<&Amount> = bill.iter().filter(is_total).collect();
    if let Some(total) = totals.iter().rfind(|total| Some(total.hundredths) == paid) {
        return Some(total.found.clone());
    }
    // The rounded total may have no label that says so. It is then quoted after the one that has.
    for rounded in amounts[first..].iter().filter(|amount| Some(amount.hundredths) == paid) {
        let is_near = |total: &&&Amount| (total.hundredths - rounded.hundredths).abs() <= ROUNDING;
        if let Some(total) = totals.iter().rfind(is_near) {
            let mut lines = vec![total.found.lines[0], rounded.found.lines[0]];
            lines.sort_unstable();
            lines.dedup();
            return Some(Found { lines, ..rounded.found.clone() });
        }
    }
    let largest = totals.iter().map(|total| total.hundredths).max()?;
    let total = totals.iter().rfind(|total| largest - total.hundredths <= ROUNDING)?;
    let is_last = totals.last().is_some_and(|last| last.hundredths == total.hundredths);
    Some(Found { is_sure: is_last || totals.len() == 1, ..total.found.clone() })
}

/// In reading order. Of several amounts that share a label, only the last counts.
fn amounts(page: &Page, field: &FieldWords) -> Vec<Amount> {
    let mut amounts = Vec::<Amount>::new();
    for (at, line) in page.lines.iter().enumerate() {
        let (text, mut end) = (line.text(), 0);
        for value in field.value.iter().flat_map(|pattern| pattern.find_iter(&text)) {
            let before = text[end..value.start()].replace(|c: char| c.is_ascii_digit(), " ");
            let mut label = Vec::from_iter(
                text::words(&before).iter().map(|word| field.labels.corrected(word)),
            );
            // A currency's sign is no label.
            if end > 0 && label.iter().all(|word| word.len() <= 2) {
                label = amounts.pop().map_or(label, |amount| amount.label);
            }
            let hundredths = value.as_str().replace(['.', ','], "").parse().unwrap_or(0);
            let found = Found { value: value.as_str().into(), lines: vec![at], is_sure: true };
            amounts.push(Amount { found, hundredths, label });
            end = value.end();
        }
    }
    amounts
}
