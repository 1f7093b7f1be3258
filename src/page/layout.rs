//! Reading order: columns of prose one after the other, and all else row by row.

use crate::engine::reader::{Span, union};

/// Two spans are on one row if they overlap by this share of the lower one's height.
const SAME_ROW_FROM: f32 = 0.55;
/// A column of prose has at least this many rows. Most have this many words, and fill this share of its width.
const LEAST_ROWS: usize = 2;
const LEAST_WORDS: usize = 3;
const LEAST_FILL: f32 = 0.55;
/// The most places that are tried as the gutter between two columns.
const MOST_GUTTERS: usize = 48;

/// A span, with its bounds on the upright page.
type Placed<'a> = (&'a Span, [f32; 4]);

/// Each line's spans, from the left. The page's lines run at `angle`.
pub fn in_reading_order<'a>(spans: &[&'a Span], angle: f32) -> Vec<Vec<&'a Span>> {
    let placed = spans.iter().map(|&span| {
        let [left, top, right, bottom] = span.region.bounds(angle);
        // The bounds of a long span that slants against the page would take in the rows beside it.
        let (middle, half) = ((top + bottom) / 2.0, span.region.height.min(bottom - top) / 2.0);
        (span, [left, middle - half, right, middle + half])
    });
    let lines = ordered(placed.collect()).into_iter();
    lines.map(|row| row.into_iter().map(|(span, _)| span).collect()).collect()
}

fn ordered(mut spans: Vec<Placed>) -> Vec<Vec<Placed>> {
    spans.sort_by(|a, b| middle(a.1).total_cmp(&middle(b.1)));
    let all = rows(&spans);
    let gaps = all
        .iter()
        .flat_map(|row| row.windows(2).map(|pair| pair[1].1[0] - height(pair[1].1) / 4.0));
    let gaps: Vec<f32> = gaps.collect();
    let tried = gaps.iter().step_by(gaps.len().div_ceil(MOST_GUTTERS).max(1));
    let bands = tried.flat_map(|&gutter| two_columns(&all, gutter).map(move |band| (band, gutter)));
    let Some((band, gutter)) = bands.max_by_key(|(band, _)| band.len()) else { return all };
    let (left, right) = all[band.clone()]
        .concat()
        .into_iter()
        .partition(|(_, bounds)| bounds[0] + bounds[2] < 2.0 * gutter);
    [all[..band.start].concat(), left, right, all[band.end..].concat()]
        .into_iter()
        .flat_map(ordered)
        .collect()
}

/// Each run of rows that no span crosses at `gutter`, and that has prose on both sides of it.
fn two_columns<'a>(
    rows: &'a [Vec<Placed>],
    gutter: f32,
) -> impl Iterator<Item = std::ops::Range<usize>> + 'a {
    let crosses = move |(_, bounds): &Placed| {
        bounds[0] + height(*bounds) / 2.0 < gutter && gutter < bounds[2] - height(*bounds) / 2.0
    };
    let mut start = 0;
    rows.split(move |row| row.iter().any(crosses)).filter_map(move |band| {
        let place = start..start + band.len();
        start = place.end + 1;
        let (left, right): (Vec<_>, Vec<_>) = band
            .iter()
            .flatten()
            .copied()
            .partition(|(_, bounds)| bounds[0] + bounds[2] < 2.0 * gutter);
        (is_prose(&left) && is_prose(&right)).then_some(place)
    })
}

/// A table's cells are short, or are numbers.
fn is_prose(spans: &[Placed]) -> bool {
    let width = |spans: &[Placed]| {
        spans.iter().map(|one| one.1).reduce(union).map_or(0.0, |all| all[2] - all[0])
    };
    let is_full = |row: &&Vec<Placed>| {
        let words = row.iter().flat_map(|(span, _)| &span.words);
        let has_label = words.clone().next_back().is_some_and(|word| word.text.ends_with(':'));
        let count = words
            .filter(|word| {
                word.text.contains(char::is_lowercase) || word.text.chars().all(char::is_alphabetic)
            })
            .count();
        count >= LEAST_WORDS && !has_label && width(row) >= LEAST_FILL * width(spans)
    };
    let rows = rows(spans);
    let full = rows.iter().filter(is_full).count();
    full >= LEAST_ROWS && 2 * full >= rows.len()
}

/// `spans` are roughly in order from the top.
fn rows<'a>(spans: &[Placed<'a>]) -> Vec<Vec<Placed<'a>>> {
    let mut rows: Vec<Vec<Placed>> = Vec::new();
    for &(span, own) in spans {
        let overlap = |row: &Vec<Placed>| {
            let gap = |other: [f32; 4]| (other[0] - own[2]).max(own[0] - other[2]);
            let Some(&(_, nearest)) = row.iter().min_by(|a, b| gap(a.1).total_cmp(&gap(b.1)))
            else {
                return 0.0;
            };
            let least = height(own).min(height(nearest));
            // One that lies over or under a span of the row is on another.
            if gap(nearest) < -least {
                0.0
            } else {
                (own[3].min(nearest[3]) - own[1].max(nearest[1])) / least
            }
        };
        let recent = rows.iter_mut().rev().take(3);
        match recent
            .max_by(|a, b| overlap(a).total_cmp(&overlap(b)))
            .filter(|row| overlap(row) >= SAME_ROW_FROM)
        {
            Some(row) => row.push((span, own)),
            None => rows.push(vec![(span, own)]),
        }
    }
    rows.iter_mut().for_each(|row| row.sort_by(|a, b| a.1[0].total_cmp(&b.1[0])));
    rows
}

fn middle(bounds: [f32; 4]) -> f32 {
    (bounds[1] + bounds[3]) / 2.0
}

fn height(bounds: [f32; 4]) -> f32 {
    bounds[3] - bounds[1]
}
