//! How sharp a picture is, whatever it shows.

use super::Picture;

/// Pixels that are sampled along each side.
const SAMPLES: usize = 96;
const FAR: usize = 4;
/// Added to both mean squares, so that a faint gradient does not count as a blurred edge.
const FAINT: f32 = 3.0;

/// The difference between neighbouring samples, as a share of that between samples `FAR` apart, in
/// the more blurred direction. Crisp edges give 0.5 or more, and a heavy blur nears 0.25.
pub fn focus(picture: &Picture) -> f32 {
    let (width, height) = (picture.size().0 as usize, picture.size().1 as usize);
    let green = |x: usize, y: usize| {
        f32::from(picture.rgb()[(y * height / SAMPLES * width + x * width / SAMPLES) * 3 + 1])
    };
    let along = |sample: &dyn Fn(usize, usize) -> f32| {
        let places = || (0..SAMPLES).flat_map(|line| (0..SAMPLES - FAR).map(move |at| (line, at)));
        let mean_square = |step: usize| {
            let square = |(line, at)| (sample(at + step, line) - sample(at, line)).powi(2);
            places().map(square).sum::<f32>() / (SAMPLES * (SAMPLES - FAR)) as f32 + FAINT
        };
        (mean_square(1) / mean_square(FAR)).sqrt()
    };
    along(&green).min(along(&|y, x| green(x, y)))
}
