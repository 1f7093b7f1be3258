//! A receipt's total. Several of its lines may be called one, so what was paid is used to choose among them.

use super::{Found, Page};
use crate::language::{FieldWords, ReadingWords};

/// Totals that differ by no more than this many hundredths differ only by rounding.
const ROUNDING: i64 = 5;

/// The last amount of a line, in hundredths.
struct Amount {
    found: Found,
    hundredths: i64,
    words: Vec<String>,
}

pub fn find(page: &Page, field: &FieldWords, words: &ReadingWords) -> Option<Found> {
    let amount = |line: &[Found]| {
        let found = line.last()?.clone();
        let hundredths =
            found.value.replace(['.', ','], "").parse().ok().filter(|&amount| amount > 0)?;
        Some(Amount { words: page.lines[found.lines[0]].plain_words(), found, hundredths })
    };
    let amounts: Vec<Amount> =
        page.values(field).chunk_by(|a, b| a.lines == b.lines).filter_map(amount).collect();
    let is_total = |amount: &&Amount| field.labels.are_in(&amount.words);
    let first = amounts.iter().position(|amount| is_total(&amount))?;
    // What follows the payment is a summary of tax, with totals of its own.
    let payment = (first + 1..amounts.len())
        .find(|&at| words.payments.are_in(&amounts[at].words) && !is_total(&&amounts[at]));
    let (bill, settlement) = amounts.split_at(payment.unwrap_or(amounts.len()));
    let change = settlement
        .iter()
        .find(|amount| words.change.are_in(&amount.words))
        .map_or(0, |change| change.hundredths);
    let paid = settlement.first().map(|payment| payment.hundredths - change);

    let totals: Vec<&Amount> = bill.iter().filter(is_total).collect();
    let is_rounded_total = |amount: &&Amount| {
        totals.iter().any(|total| (total.hundredths - amount.hundredths).abs() <= ROUNDING)
    };
    let confirmed = totals.iter().copied().rfind(|total| Some(total.hundredths) == paid);
    if let Some(total) = confirmed.or(amounts[first..]
        .iter()
        .filter(is_rounded_total)
        .find(|amount| Some(amount.hundredths) == paid))
    {
        return Some(total.found.clone());
    }
    let largest = totals.iter().map(|total| total.hundredths).max()?;
    let total = totals.iter().rfind(|total| largest - total.hundredths <= ROUNDING)?;
    let is_last = totals.last().is_some_and(|last| last.hundredths == total.hundredths);
    Some(Found { is_sure: is_last || totals.len() == 1, ..total.found.clone() })
}
