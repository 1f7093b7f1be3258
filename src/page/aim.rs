//! Why a text is hard to read, and which way to move.

use serde::Serialize;

use super::{Legibility, Page, legibility};
use crate::capture::{Picture, Thumbnail};
use crate::engine::reader::{Scan, union};

/// A hint is given if this share of the words is not sure, or if there are none.
const HARD_FROM: f32 = 0.25;
/// A picture whose bright parts are darker than this, of 255, lacks light. Pixels from the second are clipped.
const DARK_BELOW: u8 = 70;
const CLIPPED_FROM: u8 = 253;
/// Glare clips this share of the picture. More than that is only white paper.
const GLARE: std::ops::Range<f32> = 0.02..0.35;
/// Lines that are less high than this, in pixels, are too small to read.
const SMALL_BELOW: f32 = 14.0;
/// A line that ends this near an edge, as a share of the picture, runs off it.
const AT_THE_EDGE: f32 = 0.002;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Hint {
    Nearer,
    Dark,
    Glare,
    #[default]
    Blurred,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Edge {
    Left,
    Top,
    Right,
    Bottom,
    #[default]
    Both,
}

pub fn hint(scan: &Scan, picture: &Picture) -> Option<Hint> {
    let words = || scan.spans.iter().flat_map(|span| &span.words);
    let unsure = words().filter(|word| legibility(word) < Legibility::Sure).count();
    if (unsure as f32) < HARD_FROM * words().count() as f32 {
        return None;
    }
    let mut shades: Vec<u8> = picture
        .rgb()
        .as_chunks::<3>()
        .0
        .iter()
        .step_by(7)
        .map(|pixel| pixel[0].min(pixel[1]).min(pixel[2]))
        .collect();
    shades.sort_unstable();
    let clipped =
        1.0 - shades.partition_point(|&shade| shade < CLIPPED_FROM) as f32 / shades.len() as f32;
    let small = scan.spans.iter().filter(|span| span.region.height < SMALL_BELOW).count();
    if shades[shades.len() * 95 / 100] < DARK_BELOW {
        Some(Hint::Dark)
    } else if 2 * small > scan.spans.len() {
        Some(Hint::Nearer)
    } else if GLARE.contains(&clipped) && !scan.spans.is_empty() {
        Some(Hint::Glare)
    } else {
        Thumbnail::of(picture).is_blurred().then_some(Hint::Blurred)
    }
}

/// The edge that the page's main text runs off.
pub fn runs_off(page: &Page) -> Option<Edge> {
    let longest = page.lines.iter().map(|line| line.text().len()).max()?;
    let main = page.lines.iter().filter(|line| 3 * line.text().len() >= longest);
    let [left, top, right, bottom] = main.map(|line| line.bounds).reduce(union)?;
    match [left, top, 1.0 - right, 1.0 - bottom].map(|margin| margin <= AT_THE_EDGE) {
        [true, _, true, _] | [_, true, _, true] => Some(Edge::Both),
        [true, ..] => Some(Edge::Left),
        [_, true, ..] => Some(Edge::Top),
        [_, _, true, _] => Some(Edge::Right),
        [.., is_cut] => is_cut.then_some(Edge::Bottom),
    }
}
