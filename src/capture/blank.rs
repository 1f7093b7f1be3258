//! Whether a frame shows nothing: darkness, glare, a plain surface or noise, perhaps under burnt-in text.

use std::ops::Range;

use super::thumbnail::{CELL_CHANGE, CELLS, GRID, Thumbnail, luma, median};
use crate::api::event::State;

/// A few odd cells, such as a status light, do not make a picture.
const ODD_CELLS: usize = CELLS / 200;
/// Neighbouring cells of a plain surface differ by less than this, of 255.
const FAINT_EDGE: f32 = 6.0;
/// Those of pure noise differ by up to this many times its median grain.
const NOISE_EDGES: f32 = 4.5;
/// Compression smooths the grain away, and leaves blotches that differ by up to this. So do the
/// cells of a dim scene, which only their correlation tells apart.
const BLOTCH_EDGE: f32 = 64.0;
/// Neighbouring cells correlate by about 0.1 in noise, and by 0.45 in the busiest of 2,000 photographs.
const UNCORRELATED_BELOW: f32 = 0.3;
/// The rows at the top and the bottom in which a camera burns in its name and the time, and the most cells that those fill.
const OVERLAY_ROWS: usize = 4;
const OVERLAY_CELLS: usize = 96;
/// Lettering is at least this many cells wide, and differs from its ground by this much, of 255.
const LETTERING_CELLS: usize = 3;
const STROKE_CONTRAST: f32 = 50.0;

impl Thumbnail {
    /// Why there is nothing to describe, if there is not.
    pub fn blank(&self) -> Option<State> {
        self.featureless().or(self.is_frozen.then_some(State::Frozen))
    }

    fn featureless(&self) -> Option<State> {
        let state = self.blank_in(0..CELLS).or_else(|| {
            let middle = OVERLAY_ROWS * GRID..CELLS - OVERLAY_ROWS * GRID;
            let state = self.blank_in(middle.clone())?;
            let (darkest, _, brightest) = self.luma_range(middle);
            let ground = darkest - CELL_CHANGE..=brightest + CELL_CHANGE;
            let overlaid = self.means.iter().filter(|cell| !ground.contains(&luma(cell))).count();
            (overlaid <= OVERLAY_CELLS).then_some(state)
        });
        state.filter(|&state| state == State::TooDark || !self.has_lettering())
    }

    /// Whether several cells in a row, away from any overlay, have strokes that stand out from the ground. A few
    /// small words do, though they hardly change any cell's mean.
    fn has_lettering(&self) -> bool {
        let middle = &self.ranges[OVERLAY_ROWS * GRID..CELLS - OVERLAY_ROWS * GRID];
        let least = STROKE_CONTRAST + 2.0 * median(middle.iter().map(|&range| range.into()));
        middle
            .chunks(GRID)
            .flat_map(|row| row.windows(LETTERING_CELLS))
            .any(|run| run.iter().all(|&range| f32::from(range) >= least))
    }

    fn blank_in(&self, cells: Range<usize>) -> Option<State> {
        let (darkest, typical, brightest) = self.luma_range(cells.clone());
        let is_flat = self.is_flat(cells);
        if brightest < 24 || (is_flat && typical < 24) {
            Some(State::TooDark)
        } else if darkest > 240 || (is_flat && typical > 235) {
            Some(State::TooBright)
        } else {
            is_flat.then_some(State::NoDetail)
        }
    }

    /// The least, the median and the greatest brightness, odd cells aside.
    fn luma_range(&self, cells: Range<usize>) -> (i32, i32, i32) {
        let mut lumas: Vec<i32> = self.means[cells].iter().map(luma).collect();
        lumas.sort_unstable();
        (lumas[ODD_CELLS], lumas[lumas.len() / 2], lumas[lumas.len() - 1 - ODD_CELLS])
    }

    /// Whether it has no edge that noise would not give.
    fn is_flat(&self, cells: Range<usize>) -> bool {
        let gap = |(a, b): (usize, usize)| {
            (0..3).map(|c| self.means[a][c].abs_diff(self.means[b][c])).fold(0, u8::max)
        };
        let mut edges: Vec<u8> = neighbours(&cells).concat().into_iter().map(gap).collect();
        edges.sort_unstable();
        let edge = f32::from(edges[edges.len() - 1 - edges.len() / 200]);
        let strongest = |grain: &[i16; 3]| grain.map(i16::abs).into_iter().fold(0, i16::max).into();
        let grain = median(self.grains[cells.clone()].iter().map(strongest));
        edge < (NOISE_EDGES * grain).max(FAINT_EDGE)
            || (edge < BLOTCH_EDGE && self.correlation(cells) < UNCORRELATED_BELOW)
    }

    /// That of the brightness of neighbouring cells, across or down, whichever is stronger.
    fn correlation(&self, cells: Range<usize>) -> f32 {
        let (lumas, count) = (self.lumas(), cells.len() as f32);
        let mean = lumas[cells.clone()].iter().sum::<f32>() / count;
        let product = |&(a, b): &(usize, usize)| (lumas[a] - mean) * (lumas[b] - mean);
        let variance = cells.clone().map(|cell| product(&(cell, cell))).sum::<f32>() / count;
        let [across, down] = neighbours(&cells)
            .map(|pairs| pairs.iter().map(product).sum::<f32>().abs() / pairs.len() as f32);
        across.max(down) / variance
    }
}

/// The pairs of `cells`, which are whole rows, that lie side by side, and those that lie one above the other.
fn neighbours(cells: &Range<usize>) -> [Vec<(usize, usize)>; 2] {
    let across = cells.clone().filter(|cell| cell % GRID > 0).map(|cell| (cell, cell - 1));
    let down = cells.clone().skip(GRID).map(|cell| (cell, cell - GRID));
    [across.collect(), down.collect()]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::picture;

    fn blank(shade: impl FnMut(u32, u32) -> u8) -> Option<State> {
        Thumbnail::of(&picture((298, 224), shade)).blank()
    }

    /// Noise with no grain, as after heavy compression. Each blotch fills a cell.
    fn blotches(x: u32, y: u32) -> u8 {
        fastrand::Rng::with_seed(u64::from(x * 32 / 298 * 32 + y / 7)).u8(0..24)
    }

    #[test]
    fn a_blank_picture_says_why_with_or_without_a_clock() {
        type Ground = fn(u32, u32) -> u8;
        let grounds: [(Ground, u8, State); 6] = [
            (|_, _| fastrand::u8(0..20), 255, State::TooDark),
            (|_, _| 255, 0, State::TooBright),
            (|_, _| 128, 255, State::NoDetail),
            (|x, _| 90 + (x / 5) as u8, 255, State::NoDetail),
            (|_, _| fastrand::u8(28..228), 255, State::NoDetail),
            (|x, y| 80 + blotches(x, y), 255, State::NoDetail),
        ];
        fastrand::seed(1);
        for (at, (ground, ink, state)) in grounds.into_iter().enumerate() {
            for rows in [0..0, 6..20, 204..218] {
                let is_clock = |x, y| x < 150 && x % 3 == 0 && rows.contains(&y);
                let found = blank(|x, y| if is_clock(x, y) { ink } else { ground(x, y) });
                assert_eq!(found, Some(state), "ground {at}, rows {rows:?}");
            }
        }
    }

    #[test]
    fn a_small_thing_on_a_plain_ground_is_not_blank() {
        for ground in [0, 255] {
            assert_eq!(blank(|x, y| if x / 40 == 3 && y / 40 == 2 { 128 } else { ground }), None);
        }
    }

    #[test]
    fn a_few_small_words_on_a_wall_are_not_blank() {
        for ground in [150, 255] {
            let is_stroke = |x, y| (130..160).contains(&x) && (106..109).contains(&y) && x % 5 == 0;
            assert_eq!(blank(|x, y| if is_stroke(x, y) { ground - 70 } else { ground }), None);
        }
    }

    #[test]
    fn a_faint_scene_under_blotches_is_not_blank() {
        assert_eq!(blank(|x, y| 40 + (x / 60 % 2 * 14) as u8 + blotches(x, y)), None);
    }
}
