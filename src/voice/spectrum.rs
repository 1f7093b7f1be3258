//! The log-mel spectrum that Whisper was trained on.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use candle_core::{Device, Tensor};
use realfft::{RealFftPlanner, RealToComplex};

use super::RATE;
use crate::nn::Whisper;

const SPAN: usize = 400;
pub const HOP: usize = 160;
/// Anything this many powers of ten below the loudest is raised to that level.
const RANGE: f32 = 8.0;

pub struct Spectrum {
    fft: Arc<dyn RealToComplex<f32>>,
    hann: Vec<f32>,
    /// The bins under each band's triangle, and their weights.
    bands: Vec<(Range<usize>, Vec<f32>)>,
}

impl Spectrum {
    pub fn new() -> Self {
        // Slaney's scale is linear up to 1 kHz, which is 15 mels, and logarithmic above.
        let step = 6.4f64.ln() / 27.0;
        let top = 15.0 + (RATE as f64 / 2000.0).ln() / step;
        let edge = |index: usize| match top * index as f64 / (Whisper::BANDS + 1) as f64 {
            mel if mel < 15.0 => mel * 200.0 / 3.0,
            mel => 1000.0 * ((mel - 15.0) * step).exp(),
        };
        let band = |index| {
            let ([low, middle, high], bin) =
                ([0, 1, 2].map(|at| edge(index + at)), RATE as f64 / SPAN as f64);
            let bins = (low / bin).ceil() as usize..(high / bin).ceil() as usize;
            let weight = |at: usize| {
                let hertz = at as f64 * bin;
                let height =
                    f64::min((hertz - low) / (middle - low), (high - hertz) / (high - middle));
                (height * 2.0 / (high - low)) as f32
            };
            (bins.clone(), bins.map(weight).collect())
        };
        Self {
            fft: RealFftPlanner::new().plan_fft_forward(SPAN),
            hann: (0..SPAN)
                .map(|at| (std::f32::consts::PI * at as f32 / SPAN as f32).sin().powi(2))
                .collect(),
            bands: (0..Whisper::BANDS).map(band).collect(),
        }
    }

    /// Of `samples` and then silence: (frames, bands).
    pub fn of(&self, samples: &[f32], frames: usize) -> Result<Tensor> {
        const SILENCE: f32 = 1e-10;
        let mut levels = vec![[SILENCE.log10(); Whisper::BANDS]; frames];
        let (mut part, mut bins) = (self.fft.make_input_vec(), self.fft.make_output_vec());
        let centres = (0..samples.len() + SPAN / 2).step_by(HOP);
        for (levels, centre) in levels.iter_mut().zip(centres) {
            for (at, (value, weight)) in part.iter_mut().zip(&self.hann).enumerate() {
                // Before the start, the sound is mirrored.
                *value = weight * samples.get((centre + at).abs_diff(SPAN / 2)).unwrap_or(&0.0);
            }
            self.fft.process(&mut part, &mut bins)?;
            for (level, (under, weights)) in levels.iter_mut().zip(&self.bands) {
                let power = bins[under.clone()]
                    .iter()
                    .zip(weights)
                    .map(|(bin, weight)| bin.norm_sqr() * weight);
                *level = power.sum::<f32>().max(SILENCE).log10();
            }
        }
        let floor = levels.as_flattened().iter().copied().fold(f32::MIN, f32::max) - RANGE;
        let scaled = levels.as_flattened().iter().map(|level| (level.max(floor) + 4.0) / 4.0);
        Ok(Tensor::from_vec(scaled.collect(), (frames, Whisper::BANDS), &Device::Cpu)?)
    }
}
