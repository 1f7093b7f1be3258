//! A frame reduced to a small grid, which is enough to tell whether it shows anything or has changed.

use super::Picture;
use crate::api::event::State;

const GRID: usize = 32;
const CELLS: usize = GRID * GRID;
/// The change in a cell's mean, of 255, that compression and ordinary sensor noise do not reach.
const CELL_CHANGE: i32 = 12;
/// A noisier sensor needs this many times the median change of the grain. That covers the blotches
/// of a small, compressed picture, and a moving camera's grain is still too fine to raise the limit.
const GRAINS: f32 = 6.0;
/// Squares along each side of a cell.
const SQUARES: usize = 4;
/// Shares of the cells: something moved, and it is another view.
const MOVED: f32 = 0.01;
const CUT: f32 = 0.6;

#[derive(Clone, Debug, PartialEq)]
pub struct Thumbnail {
    /// The mean colour of each cell.
    means: Vec<[u8; 3]>,
    /// With a chessboard laid on each cell, the mean of its white squares less that of its black.
    /// Noise moves this as much as it moves the mean, and things that move do so far less.
    grains: Vec<[i16; 3]>,
}

impl Thumbnail {
    pub fn of(picture: &Picture) -> Self {
        let (width, height) = (picture.size().0 as usize, picture.size().1 as usize);
        // The pixels of each cell along one side, each with the colour of its square.
        let span = |cell: usize, length: usize| {
            let start = cell * length / GRID;
            let count = ((cell + 1) * length / GRID).max(start + 1) - start;
            (0..count).map(move |at| (start + at, at * SQUARES.min(count) / count % 2))
        };
        let columns: Vec<Vec<_>> = (0..GRID).map(|cell| span(cell, width).collect()).collect();
        let (mut means, mut grains) = (Vec::with_capacity(CELLS), Vec::with_capacity(CELLS));
        for row in 0..GRID {
            let (mut bands, mut depths) = ([vec![[0; 3]; width], vec![[0; 3]; width]], [0; 2]);
            for (y, colour) in span(row, height) {
                let line = &picture.rgb()[y * width * 3..];
                for (sum, &value) in bands[colour].as_flattened_mut().iter_mut().zip(line) {
                    *sum += u32::from(value);
                }
                depths[colour] += 1;
            }
            for pixels in &columns {
                let (mut sums, mut counts) = ([[0; 3]; 2], [0; 2]);
                for (&(x, colour), band) in pixels.iter().flat_map(|pixel| [(pixel, 0), (pixel, 1)])
                {
                    let square = colour ^ band;
                    sums[square] = [0, 1, 2].map(|c| sums[square][c] + bands[band][x][c]);
                    counts[square] += depths[band];
                }
                let mean = |square: usize, c: usize| sums[square][c] as f32 / counts[square] as f32;
                means.push(
                    [0, 1, 2].map(|c| ((sums[0][c] + sums[1][c]) / (counts[0] + counts[1])) as u8),
                );
                // A cell of one pixel has no black square, and its grain comes out as 0.
                grains.push([0, 1, 2].map(|c| (mean(0, c) - mean(1, c)) as i16));
            }
        }
        Self { means, grains }
    }

    /// Why there is nothing to describe, if there is not.
    pub fn blank(&self) -> Option<State> {
        let mut lumas: Vec<i32> = self.means.iter().map(luma).collect();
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

    /// The share of cells that differ, by more than noise, once a change of exposure is taken out.
    pub fn change_from(&self, other: &Self) -> f32 {
        let pairs = || self.means.iter().zip(&other.means);
        let mut shifts: Vec<i32> = pairs().map(|(a, b)| luma(a) - luma(b)).collect();
        let exposure = (*shifts.select_nth_unstable(CELLS / 2).1).clamp(-CELL_CHANGE, CELL_CHANGE);
        let limits = [0, 1, 2].map(|c| {
            let pairs = self.grains.iter().zip(&other.grains);
            let mut changes: Vec<u16> = pairs.map(|(a, b)| a[c].abs_diff(b[c])).collect();
            CELL_CHANGE.max((GRAINS * f32::from(*changes.select_nth_unstable(CELLS / 2).1)) as i32)
        });
        let differs = |(a, b): &(&[u8; 3], &[u8; 3])| {
            (0..3).any(|c| (i32::from(a[c]) - i32::from(b[c]) - exposure).abs() > limits[c])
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
            let gaps = [0, 1, 2].map(|c| self.means[a][c].abs_diff(self.means[b][c]));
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
    fn the_worst_noise_is_not_movement_and_hides_neither_a_visitor_nor_a_cut() {
        let mut rng = fastrand::Rng::with_seed(3);
        let mut noisy = |shade: &dyn Fn(u32, u32) -> u8| {
            thumbnail(|x, y| (i32::from(shade(x, y)) + rng.i32(-120..=120)).clamp(0, 255) as u8)
        };
        let view = noisy(&|x, _| stripes(x));
        assert!((0..20).all(|_| !noisy(&|x, _| stripes(x)).has_moved_from(&view)));
        let visitor = noisy(&|x, y| if x < 30 && y < 60 { 250 } else { stripes(x) });
        assert!(visitor.has_moved_from(&view) && !visitor.is_cut_from(&view));
        assert!(noisy(&|x, _| stripes(x + 30)).is_cut_from(&view));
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
