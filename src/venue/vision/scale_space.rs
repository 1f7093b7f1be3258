//! Grey images, blurred step by step, and the blobs that stand out among them (Lowe, 2004).

use rayon::prelude::*;

use crate::capture::Picture;
use docent_kernel::vectorised;

/// Steps in which the blur doubles.
const STEPS: usize = 3;
/// The blur of an octave's first level, and that which a picture comes with, in pixels.
const FIRST_BLUR: f32 = 1.6;
const OWN_BLUR: f32 = 0.8;
const BORDER: usize = 5;
const SMALLEST_OCTAVE: usize = 24;
/// A blob's least contrast, in shades of 255. It is low, since galleries are dim.
const LEAST_CONTRAST: f32 = 0.6;
/// A blob that is this many times more curved across than along is an edge, and has no clear place.
const EDGE_RATIO: f32 = 10.0;

#[derive(Clone)]
pub struct Grey {
    pub width: usize,
    pub height: usize,
    pub shades: Vec<f32>,
}

/// For each octave, the `STEPS` levels that blobs are found in. Each octave is half the size of the last.
pub struct ScaleSpace(Vec<Vec<Grey>>);

/// Its place and size are in the pixels of its octave.
#[derive(Clone, Copy)]
pub struct Blob {
    pub octave: usize,
    step: usize,
    pub x: f32,
    pub y: f32,
    pub size: f32,
    /// Its contrast for the brightness around it, so that a dark painting counts beside a white label.
    pub strength: f32,
}

impl Grey {
    pub fn of(picture: &Picture) -> Self {
        let luma = |&[r, g, b]: &[u8; 3]| {
            0.299 * f32::from(r) + 0.587 * f32::from(g) + 0.114 * f32::from(b)
        };
        let (width, height) = picture.size();
        let shades = picture.rgb().as_chunks().0.iter().map(luma).collect();
        Self { width: width as usize, height: height as usize, shades }
    }

    pub fn holds(&self, x: f32, y: f32) -> bool {
        (0.0..self.width as f32).contains(&x) && (0.0..self.height as f32).contains(&y)
    }

    /// Interpolated. Outside the image it is the shade of the nearest edge.
    #[inline(always)]
    pub fn at(&self, x: f32, y: f32) -> f32 {
        let (x, y) =
            (x.clamp(0.0, (self.width - 1) as f32), y.clamp(0.0, (self.height - 1) as f32));
        let (left, top) = (x as usize, y as usize);
        let (right, bottom) = ((left + 1).min(self.width - 1), (top + 1).min(self.height - 1));
        let along = |row: usize| {
            let [a, b] = [left, right].map(|column| self.shades[row * self.width + column]);
            a + (x - left as f32) * (b - a)
        };
        let above = along(top);
        above + (y - top as f32) * (along(bottom) - above)
    }

    pub fn blurred(&self, deviation: f32) -> Self {
        let (width, radius) = (self.width, (3.0 * deviation).ceil() as usize);
        let bell = |at: usize| (-0.5 * ((at as f32 - radius as f32) / deviation).powi(2)).exp();
        let total: f32 = (0..=2 * radius).map(bell).sum();
        let weights: Vec<f32> = (0..=2 * radius).map(|at| bell(at) / total).collect();
        let mut shades = vec![0.0; self.shades.len()];
        let blur_row = |padded: &mut Vec<f32>, (y, row): (usize, &mut [f32])| {
            vectorised(
                #[inline(always)]
                || {
                    padded.fill(0.0);
                    for (at, &weight) in weights.iter().enumerate() {
                        let source = (y + at).saturating_sub(radius).min(self.height - 1);
                        add_times(&mut padded[radius..][..width], self.row(source), weight);
                    }
                    let (first, last) = (padded[radius], padded[radius + width - 1]);
                    padded[..radius].fill(first);
                    padded[radius + width..].fill(last);
                    for (at, &weight) in weights.iter().enumerate() {
                        add_times(row, &padded[at..], weight);
                    }
                },
            )
        };
        let rows = shades.par_chunks_mut(width).enumerate();
        rows.for_each_init(|| vec![0.0; width + 2 * radius], blur_row);
        Self { shades, ..*self }
    }

    #[inline(always)]
    fn row(&self, y: usize) -> &[f32] {
        &self.shades[y * self.width..][..self.width]
    }

    fn halved(&self) -> Self {
        let rows = (0..self.height).step_by(2);
        let shades = rows.flat_map(|y| self.row(y).iter().step_by(2).copied()).collect();
        Self { width: self.width.div_ceil(2), height: self.height.div_ceil(2), shades }
    }
}

#[inline(always)]
fn add_times(sums: &mut [f32], values: &[f32], weight: f32) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value);
}

impl ScaleSpace {
    pub fn with_blobs(image: &Grey) -> (Self, Vec<Blob>) {
        let (mut octaves, mut blobs) = (Vec::new(), Vec::new());
        let mut first = image.blurred((FIRST_BLUR.powi(2) - OWN_BLUR.powi(2)).sqrt());
        while first.width.min(first.height) >= SMALLEST_OCTAVE {
            let mut levels = vec![first];
            for step in 0..STEPS + 2 {
                let [from, to] = [step, step + 1].map(|step| blur_at(step as f32));
                levels.push(levels[step].blurred((to * to - from * from).sqrt()));
            }
            for step in 1..=STEPS {
                let rows = (BORDER..levels[0].height - BORDER).into_par_iter();
                let octave = octaves.len();
                blobs.par_extend(rows.flat_map_iter(|y| blobs_in_row(&levels, octave, step, y)));
            }
            first = levels[STEPS].halved();
            octaves.push(levels.drain(1..=STEPS).collect());
        }
        (Self(octaves), blobs)
    }

    pub fn level_of(&self, blob: &Blob) -> &Grey {
        &self.0[blob.octave][blob.step - 1]
    }

    /// The most detailed level that is smooth enough to be sampled every `spacing` pixels of the
    /// picture, and how many of those pixels one of its own is.
    pub fn level_for(&self, spacing: f32) -> Option<(&Grey, f32)> {
        let steps =
            (STEPS as f32 * (spacing / 2.0 / blur_at(1.0)).log2()).round().max(0.0) as usize;
        let octave = (steps / STEPS).min(self.0.len().checked_sub(1)?);
        Some((&self.0[octave][steps % STEPS], (1 << octave) as f32))
    }
}

fn blur_at(step: f32) -> f32 {
    FIRST_BLUR * (step / STEPS as f32).exp2()
}

/// The places where the difference of two levels is more extreme than at all 26 neighbours.
fn blobs_in_row(levels: &[Grey], octave: usize, step: usize, y: usize) -> Vec<Blob> {
    let (width, lower, upper) = (levels[0].width, levels[step].row(y), levels[step + 1].row(y));
    let mut blobs = Vec::new();
    for x in BORDER..width - BORDER {
        let [before, value, after] = [x - 1, x, x + 1].map(|x| upper[x] - lower[x]);
        if value.abs() < LEAST_CONTRAST || (value - before) * (value - after) <= 0.0 {
            continue;
        }
        let difference = |[dx, dy, ds]: [isize; 3]| {
            let at = y.wrapping_add_signed(dy) * width + x.wrapping_add_signed(dx);
            let level = step.wrapping_add_signed(ds);
            levels[level + 1].shades[at] - levels[level].shades[at]
        };
        let mut neighbours =
            (0..27).map(|at| [at / 3 % 3 - 1, at % 3 - 1, [0, -1, 1][at as usize / 9]]);
        if neighbours.any(|offset| (difference(offset) - value) * value > 0.0) {
            continue;
        }
        // Along x, y and scale: the curvature, and where a parabola has its top.
        let [(xx, dx), (yy, dy), (_, ds)] = [[1, 0, 0], [0, 1, 0], [0, 0, 1]].map(|axis| {
            let (ahead, behind) = (difference(axis), difference(axis.map(|unit| -unit)));
            let curvature = ahead + behind - 2.0 * value;
            (curvature, 0.5 * (behind - ahead) / curvature)
        });
        let corners = [[1, 1, 0], [-1, -1, 0], [1, -1, 0], [-1, 1, 0]].map(difference);
        let xy = (corners[0] + corners[1] - corners[2] - corners[3]) / 4.0;
        let is_round =
            (xx + yy).powi(2) * EDGE_RATIO < (EDGE_RATIO + 1.0).powi(2) * (xx * yy - xy * xy);
        if is_round && ds.is_finite() {
            blobs.push(Blob {
                octave,
                step,
                x: x as f32 + dx,
                y: y as f32 + dy,
                size: blur_at(step as f32 + ds),
                strength: value.abs() / (levels[STEPS + 2].row(y)[x] + 20.0),
            });
        }
    }
    blobs
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::picture;

    #[test]
    fn a_spot_is_found_at_its_place_and_size() {
        for deviation in [3.0f32, 5.0, 11.0] {
            let spot = picture((200, 160), |x, y| {
                let away = (x as f32 - 90.0).hypot(y as f32 - 71.0) / deviation;
                (30.0 + 200.0 * (-0.5 * away * away).exp()) as u8
            });
            let (_, blobs) = ScaleSpace::with_blobs(&Grey::of(&spot));
            let blob = blobs.iter().max_by(|a, b| a.strength.total_cmp(&b.strength)).unwrap();
            let [x, y, size] = [blob.x, blob.y, blob.size].map(|v| v * (1 << blob.octave) as f32);
            assert!((x - 90.0).hypot(y - 71.0) < 0.5, "{x}, {y}");
            assert!((0.8..1.05).contains(&(size / deviation)), "{size} for {deviation}");
        }
    }
}
