//! The label of a thing that is held up: its own largest text, and not that of the shelf behind it.

use super::{Legibility, Page, is_text, legibility};
use crate::engine::reader::{Scan, Span};

/// Its largest text has at least this share of the picture's short side, and lies this near the middle.
const LEAST_HEIGHT: f32 = 0.045;
const CENTRAL_WITHIN: f32 = 0.33;
/// Its other text has at least this share of that height, and is at most this many such heights above or below.
const OTHERS_FROM: f32 = 0.3;
const REACH: f32 = 4.0;
const MOST_SPANS: usize = 4;

/// It has no lines if there is no such text.
pub fn label(scan: &Scan, size: (u32, u32)) -> Page {
    let (width, height) = (size.0 as f32, size.1 as f32);
    let is_clear = |span: &&Span| {
        let letters = span
            .words
            .iter()
            .flat_map(|word| word.text.chars())
            .filter(|c| c.is_alphabetic())
            .count();
        is_text(span)
            && letters > 2
            && span.words.iter().all(|word| legibility(word) == Legibility::Sure)
    };
    let off_centre = |span: &Span| {
        (span.region.centre[0] / width - 0.5).hypot(span.region.centre[1] / height - 0.5)
    };
    let prominence =
        |span: &&Span| span.region.height * (1.0 - off_centre(span) / CENTRAL_WITHIN / 2.0);
    let central =
        scan.spans.iter().filter(is_clear).filter(|span| off_centre(span) <= CENTRAL_WITHIN);
    let largest = central.max_by(|a, b| prominence(a).total_cmp(&prominence(b)));
    let Some(Span { region: main, .. }) =
        largest.filter(|span| span.region.height >= LEAST_HEIGHT * width.min(height))
    else {
        return Page::default();
    };

    let [left, top, right, bottom] = main.bounds(main.angle);
    let is_on_it = |span: &&Span| {
        let own = span.region.bounds(main.angle);
        let is_in_line = (left..right).contains(&((own[0] + own[2]) / 2.0));
        let is_near = own[3] > top - REACH * main.height && own[1] < bottom + REACH * main.height;
        is_in_line
            && is_near
            && span.region.height >= OTHERS_FROM * main.height
            && (span.region.angle - main.angle).cos() > 0.97
    };
    let mut spans: Vec<Span> =
        scan.spans.iter().filter(is_clear).filter(is_on_it).cloned().collect();
    spans.sort_by(|a, b| b.region.height.total_cmp(&a.region.height));
    spans.truncate(MOST_SPANS);
    Page::of(&Scan { spans, angle: main.angle, is_cut_short: false }, size)
}
