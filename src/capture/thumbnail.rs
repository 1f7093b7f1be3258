//! A frame reduced to a small grid, which is enough to tell whether it shows anything or has changed.

use super::Picture;
use crate::event::State;

const GRID: usize = 32;
const CELLS: usize = GRID * GRID;
/// The change in a cell's mean, of 255, that sensor noise and compression do not reach.
const CELL_CHANGE: i32 = 12;
/// Shares of the cells: something moved, and it is another view.
const MOVED: f32 = 0.01;
const CUT: f32 = 0.6;

/// The mean colour of each cell.
#[derive(Clone, Debug, PartialEq)]
pub struct Thumbnail(Vec<[u8; 3]>);

impl Thumbnail {
    pub fn of(picture: &Picture) -> Self {
        let (width, height) = (picture.size().0 as usize, picture.size().1 as usize);
        let span = |cell: usize, length: usize| {
            let start = cell * length / GRID;
            start..((cell + 1) * length / GRID).max(start + 1)
        };
        let mean = |cell: usize| {
            let (rows, columns) = (span(cell / GRID, height), span(cell % GRID, width));
            let count = rows.len() * columns.len();
            let mut sums = [0; 3];
            for row in rows {
                let line = &picture.rgb()[(row * width + columns.start) * 3..][..columns.len() * 3];
                for pixel in line.chunks_exact(3) {
                    sums = [0, 1, 2].map(|c| sums[c] + usize::from(pixel[c]));
                }
            }
            sums.map(|sum| (sum / count) as u8)
        };
        Self((0..CELLS).map(mean).collect())
    }

    /// Why there is nothing to describe, if there is not.
    pub fn blank(&self) -> Option<State> {
        let mut lumas: Vec<i32> = self.0.iter().map(luma).collect();
        let mut edges: Vec<i32> = self.edges().collect();
        lumas.sort_unstable();
        edges.sort_unstable();
        // A few odd cells, such as a status light, do not make a picture.
        let (darkest, brightest) = (lumas[CELLS / 200], lumas[CELLS - 1 - CELLS / 200]);
        let is_flat = edges[edges.len() - 1 - edges.len() / 200] < 6;
        let typical = lumas[CELLS / 2];
        if brightest < 24 || (is_flat && typical < 24) {
            Some(State::TooDark)
        } else if darkest > 240 || (is_flat && typical > 235) {
            Some(State::TooBright)
        } else {
            is_flat.then_some(State::NoDetail)
        }
    }

    /// Higher for the crisper of two frames of one view.
    pub fn sharpness(&self) -> f32 {
        self.edges().map(|edge| (edge * edge) as f32).sum::<f32>().sqrt()
    }

    /// The share of cells that differ, once a change of exposure is taken out.
    pub fn change_from(&self, other: &Self) -> f32 {
        let pairs = || self.0.iter().zip(&other.0);
        let mut shifts: Vec<i32> = pairs().map(|(a, b)| luma(a) - luma(b)).collect();
        let exposure = (*shifts.select_nth_unstable(CELLS / 2).1).clamp(-CELL_CHANGE, CELL_CHANGE);
        let differs = |(a, b): &(&[u8; 3], &[u8; 3])| {
            (0..3).any(|c| (i32::from(a[c]) - i32::from(b[c]) - exposure).abs() > CELL_CHANGE)
        };
        pairs().filter(differs).count() as f32 / CELLS as f32
    }

    pub fn has_moved_from(&self, other: &Self) -> bool {
        self.change_from(other) >= MOVED
    }

    pub fn is_cut_from(&self, other: &Self) -> bool {
        self.change_from(other) >= CUT
    }

    /// The largest channel difference between each cell and its neighbours left and above.
    fn edges(&self) -> impl Iterator<Item = i32> {
        let across = (0..CELLS).filter(|cell| cell % GRID > 0).map(|cell| (cell, cell - 1));
        let down = (GRID..CELLS).map(|cell| (cell, cell - GRID));
        across.chain(down).map(|(a, b)| {
            let gaps = [0, 1, 2].map(|c| self.0[a][c].abs_diff(self.0[b][c]));
            i32::from(gaps[0].max(gaps[1]).max(gaps[2]))
        })
    }
}

fn luma(&[r, g, b]: &[u8; 3]) -> i32 {
    (77 * i32::from(r) + 150 * i32::from(g) + 29 * i32::from(b)) >> 8
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::picture;

    fn thumbnail(shade: impl FnMut(u32, u32) -> u8) -> Thumbnail {
        Thumbnail::of(&picture((298, 224), shade))
    }

    fn stripes(x: u32) -> u8 {
        60 + (x / 30 % 2) as u8 * 120
    }

    #[test]
    fn blank_pictures_say_why() {
        let mut rng = fastrand::Rng::with_seed(1);
        assert_eq!(thumbnail(|_, _| rng.u8(0..20)).blank(), Some(State::TooDark));
        assert_eq!(thumbnail(|_, _| 255).blank(), Some(State::TooBright));
        assert_eq!(thumbnail(|x, _| 90 + (x / 5) as u8).blank(), Some(State::NoDetail));
    }

    #[test]
    fn a_small_thing_on_a_plain_ground_is_not_blank() {
        for ground in [0, 255] {
            let thing = |x, y| if x / 40 == 3 && y / 40 == 2 { 128 } else { ground };
            assert_eq!(thumbnail(thing).blank(), None);
        }
    }

    #[test]
    fn noise_and_exposure_are_not_movement() {
        let mut rng = fastrand::Rng::with_seed(2);
        let view = thumbnail(|x, _| stripes(x));
        assert!(!thumbnail(|x, _| stripes(x) + rng.u8(0..30)).has_moved_from(&view));
        let visitor = thumbnail(|x, y| if x < 30 && y < 60 { 250 } else { stripes(x) });
        assert!(visitor.has_moved_from(&view) && !visitor.is_cut_from(&view));
        assert!(thumbnail(|x, _| stripes(x + 30)).is_cut_from(&view));
    }
}
