//! A frame reduced to a small grid, which is enough to tell whether it shows anything or has changed.

use super::Picture;
use super::focus::focus;

pub(super) const GRID: usize = 32;
pub(super) const CELLS: usize = GRID * GRID;
/// The change in a cell's mean, of 255, that compression and ordinary sensor noise do not reach.
pub(super) const CELL_CHANGE: i32 = 12;
/// A noisier sensor needs this many times the median change of the grain. That covers the blotches
/// of a small, compressed picture, and a moving camera's grain is still too fine to raise the limit.
const GRAINS: f32 = 6.0;
/// Squares along each side of a cell.
const SQUARES: usize = 4;
/// A change of light multiplies the picture by at most this, and mains bands each row by the second.
const MOST_GAIN: f32 = 2.0;
const MOST_BANDING: f32 = 1.25;
/// A tone curve has a knot for each of this many bands of shades.
const TONE_BANDS: usize = 8;
/// The share of a change of light by which a cell may miss the curve. One with clipped pixels may miss all of it.
const TONE_SLACK: f32 = 0.4;
/// Added to both shades before their ratio is taken, since an offset multiplies the darkest many times over.
const BLACK_LEVEL: f32 = 48.0;
/// Shares of the cells: something moved, and it is another view.
pub const MOVED: f32 = 0.01;
const CUT: f32 = 0.6;
/// The focus of a picture that is smeared over about a thirtieth of its side.
const BLURRED_BELOW: f32 = 0.31;

#[derive(Clone, Debug, PartialEq)]
pub struct Thumbnail {
    /// The mean colour of each cell.
    pub(super) means: Vec<[u8; 3]>,
    /// With a chessboard laid on each cell, the mean of its white squares less that of its black.
    /// Noise moves this as much as it moves the mean, and things that move do so far less.
    pub(super) grains: Vec<[i16; 3]>,
    /// The difference between each cell's brightest and darkest green.
    pub(super) ranges: Vec<u8>,
    focus: f32,
    /// Whether its source had frozen, so that it shows the past.
    pub(super) is_frozen: bool,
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
        let mut ranges = Vec::with_capacity(CELLS);
        for row in 0..GRID {
            let (mut least, mut most) = (vec![u8::MAX; 3 * width], vec![0; 3 * width]);
            let (mut bands, mut depths) = ([vec![[0; 3]; width], vec![[0; 3]; width]], [0; 2]);
            for (y, colour) in span(row, height) {
                let line = &picture.rgb()[y * width * 3..];
                for (sum, &value) in bands[colour].as_flattened_mut().iter_mut().zip(line) {
                    *sum += u32::from(value);
                }
                least.iter_mut().zip(line).for_each(|(least, &value)| *least = value.min(*least));
                most.iter_mut().zip(line).for_each(|(most, &value)| *most = value.max(*most));
                depths[colour] += 1;
            }
            for pixels in &columns {
                let greens = || pixels.iter().map(|(x, _)| (least[3 * x + 1], most[3 * x + 1]));
                let (darkest, brightest) =
                    greens().fold((u8::MAX, 0), |all, one| (all.0.min(one.0), all.1.max(one.1)));
                ranges.push(brightest - darkest);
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
        Self { means, grains, ranges, focus: focus(picture), is_frozen: false }
    }

    /// Higher for the crisper of two frames of one view.
    pub fn sharpness(&self) -> f32 {
        self.focus
    }

    pub fn is_blurred(&self) -> bool {
        self.focus < BLURRED_BELOW
    }

    /// The share of cells that differ, by more than noise, once a change of light is taken out.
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
        let offset = pairs().filter(differs).count();
        if (offset as f32) < MOVED * CELLS as f32 {
            return offset as f32 / CELLS as f32;
        }
        let relit = self
            .differing_but_for_gain(other, limits)
            .min(self.differing_but_for_tone(other, limits));
        offset.min(relit) as f32 / CELLS as f32
    }

    /// The count of cells that differ by more than `limits` once each row is made as bright as the other's.
    fn differing_but_for_gain(&self, other: &Self, limits: [i32; 3]) -> usize {
        let ratio = |(a, b): (&[u8; 3], &[u8; 3])| (luma(a) + 1) as f32 / (luma(b) + 1) as f32;
        let overall = median(self.means.iter().zip(&other.means).map(ratio))
            .clamp(1.0 / MOST_GAIN, MOST_GAIN);
        let differing = |(own, others): (&[[u8; 3]], &[[u8; 3]])| {
            let gain = median(own.iter().zip(others).map(ratio))
                .clamp(overall / MOST_BANDING, overall * MOST_BANDING);
            // The darker is made brighter, since the brighter may be clipped.
            let lit = |shade: u8, gain: f32| (f32::from(shade) * gain.max(1.0)).min(255.0) as i32;
            let differs = |(a, b): &(&[u8; 3], &[u8; 3])| {
                (0..3).any(|c| (lit(a[c], 1.0 / gain) - lit(b[c], gain)).abs() > limits[c])
            };
            own.iter().zip(others).filter(differs).count()
        };
        self.means.chunks(GRID).zip(other.means.chunks(GRID)).map(differing).sum()
    }

    /// The same once each colour has gone through one smooth curve, as it does at a step of exposure or of white
    /// balance.
    fn differing_but_for_tone(&self, other: &Self, limits: [i32; 3]) -> usize {
        let mut differs = [false; CELLS];
        for c in 0..3 {
            let mut pairs: Vec<(f32, f32, usize)> = self
                .means
                .iter()
                .zip(&other.means)
                .zip(0..)
                .map(|((a, b), cell)| (f32::from(a[c]), f32::from(b[c]), cell))
                .collect();
            // The brighter picture is predicted from the darker, since it may be clipped.
            let (mut darker, mut brighter) = (self, other);
            if pairs.iter().map(|(a, b, _)| a - b).sum::<f32>() > 0.0 {
                (darker, brighter) = (other, self);
                pairs.iter_mut().for_each(|(a, b, _)| std::mem::swap(a, b));
            }
            pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
            // The curve runs through the median of each band of shades, so a thing that moves cannot bend it.
            let knots = pairs
                .chunks(CELLS / TONE_BANDS)
                .map(|band| (band[band.len() / 2].0, median(band.iter().map(|pair| pair.1))));
            let knots: Vec<(f32, f32)> = knots.collect();
            let is_light = |&(dark, lit): &(f32, f32)| {
                (1.0 / MOST_BANDING..=MOST_GAIN)
                    .contains(&((lit + BLACK_LEVEL) / (dark + BLACK_LEVEL)))
            };
            if !knots.iter().all(is_light) {
                return CELLS;
            }
            for &(dark, lit, cell) in &pairs {
                let is_clipped = dark <= f32::from(darker.ranges[cell])
                    || lit + f32::from(brighter.ranges[cell]) >= 255.0;
                let slack = if is_clipped { 1.0 } else { TONE_SLACK };
                differs[cell] |= on_curve(&knots, dark).iter().all(|expected| {
                    (lit - expected).abs() > limits[c] as f32 + slack * (expected - dark).abs()
                });
            }
        }
        differs.into_iter().filter(|&differs| differs).count()
    }

    /// The brightness of each cell, by rows.
    pub(super) fn lumas(&self) -> Vec<f32> {
        self.means.iter().map(|cell| luma(cell) as f32).collect()
    }

    pub fn has_moved_from(&self, other: &Self) -> bool {
        self.change_from(other) >= MOVED
    }

    pub fn is_cut_from(&self, other: &Self) -> bool {
        self.change_from(other) >= CUT
    }
}

/// What the curve through `knots` makes of `shade`. Beyond its ends it may go on as a gain or as an offset.
fn on_curve(knots: &[(f32, f32)], shade: f32) -> [f32; 2] {
    let after = knots.partition_point(|knot| knot.0 < shade);
    let (low, high) = (knots[after.saturating_sub(1)], knots[after.min(knots.len() - 1)]);
    if low.0 < high.0 {
        return [low.1 + (high.1 - low.1) * (shade - low.0) / (high.0 - low.0); 2];
    }
    [shade * (low.1 + 1.0) / (low.0 + 1.0), shade + low.1 - low.0].map(|lit| lit.min(255.0))
}

pub(super) fn median(values: impl Iterator<Item = f32>) -> f32 {
    let mut values: Vec<f32> = values.collect();
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f32::total_cmp).1
}

pub(super) fn luma(&[r, g, b]: &[u8; 3]) -> i32 {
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
    fn steps_of_exposure_and_mains_bands_are_not_movement_and_hide_no_visitor() {
        let view = thumbnail(|x, _| stripes(x));
        let gains: [fn(u32) -> f32; 3] =
            [|_| 0.6, |_| 1.5, |y| 0.9 + 0.1 * (y as f32 / 12.0).sin()];
        for gain in gains {
            let lit = |x, y| (f32::from(stripes(x)) * gain(y)) as u8;
            assert!(!thumbnail(lit).has_moved_from(&view));
            assert!(
                thumbnail(|x, y| if x < 30 && y < 60 { 250 } else { lit(x, y) })
                    .has_moved_from(&view)
            );
        }
    }

    #[test]
    fn no_change_of_exposure_or_white_balance_is_movement_in_a_picture_with_highlights() {
        let scene = |x: u32, y: u32, c: usize| {
            let patch = fastrand::Rng::with_seed(u64::from(x / 13 * 100 + y / 11)).f32();
            (250.0 * patch * [1.0, 0.9, 0.7 + 0.3 * patch][c] + (x % 3 * 12) as f32).min(255.0)
        };
        let seen = |tone: &dyn Fn(f32, usize) -> f32, has_visitor: bool| {
            let value = |at: usize| {
                let (x, y, c) = ((at / 3 % 298) as u32, (at / 3 / 298) as u32, at % 3);
                tone(if has_visitor && x < 40 && y < 70 { 20.0 } else { scene(x, y, c) }, c) as u8
            };
            Thumbnail::of(&Picture::new(298, 224, (0..298 * 224 * 3).map(value).collect()).unwrap())
        };
        let view = seen(&|shade, _| shade, false);
        let tones: [fn(f32, usize) -> f32; 5] = [
            |shade, _| shade * 1.5,
            |shade, _| shade + 35.0,
            |shade, _| shade - 30.0,
            |shade, _| 255.0 * (shade / 255.0).powf(0.7),
            |shade, c| shade * [1.25, 1.0, 0.75][c],
        ];
        for (at, tone) in tones.iter().enumerate() {
            assert!(!seen(tone, false).has_moved_from(&view), "tone {at}");
            assert!(seen(tone, true).has_moved_from(&view), "tone {at}");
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
