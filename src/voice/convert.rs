//! Changing the rate of a sound, and mixing its channels down.

use anyhow::{Context, Result, ensure};
use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{Fft, FixedSync, Resampler};

use super::mixer::Mixer;

const RATES: std::ops::RangeInclusive<usize> = 4_000..=768_000;
const CHANNELS: std::ops::RangeInclusive<usize> = 1..=256;
/// Every usual rate is a multiple of this. Any other is rounded to one, or a chunk could be a whole second.
const RATE_STEP: usize = 25;

/// To one channel at another rate.
pub struct Converter {
    resampler: Option<Fft<f32>>,
    channels: usize,
    mixer: Mixer,
    /// What has not made up a whole sample of each channel, and then a whole chunk.
    unmixed: Vec<f32>,
    mixed: Vec<f32>,
}

impl Converter {
    pub fn new(channels: usize, from: usize, to: usize) -> Result<Self> {
        ensure!(
            CHANNELS.contains(&channels) && RATES.contains(&from),
            "it has {channels} channels at {from} Hz"
        );
        let usual = (from + RATE_STEP / 2) / RATE_STEP * RATE_STEP;
        let resampler = (from != to).then(|| Fft::new(usual, to, usual / 100, 1, FixedSync::Both));
        let resampler =
            resampler.transpose().with_context(|| format!("cannot resample {from} Hz"))?;
        Ok(Self {
            resampler,
            channels,
            mixer: Mixer::new(channels),
            unmixed: Vec::new(),
            mixed: Vec::new(),
        })
    }

    /// Adds to `converted` all that `interleaved` completes.
    pub fn push(&mut self, interleaved: &[f32], converted: &mut Vec<f32>) -> Result<()> {
        let sound = |&sample: &f32| if sample.is_finite() { sample.clamp(-1.0, 1.0) } else { 0.0 };
        self.unmixed.extend(interleaved.iter().map(sound));
        self.mixer.mix(&self.unmixed, &mut self.mixed);
        self.unmixed.drain(..self.unmixed.len() / self.channels * self.channels);
        let Some(resampler) = &mut self.resampler else {
            converted.append(&mut self.mixed);
            return Ok(());
        };
        let (taken, given) = (resampler.input_frames_next(), resampler.output_frames_next());
        for chunk in self.mixed.chunks_exact(taken) {
            let start = converted.len();
            converted.resize(start + given, 0.0);
            let mut output = InterleavedSlice::new_mut(&mut converted[start..], 1, given)?;
            resampler.process_into_buffer(
                &InterleavedSlice::new(chunk, 1, taken)?,
                &mut output,
                None,
            )?;
        }
        self.mixed.drain(..self.mixed.len() / taken * taken);
        Ok(())
    }

    /// A whole sound, and the little silence that brings out its end.
    pub fn whole(mut self, interleaved: &[f32]) -> Result<Vec<f32>> {
        let tail = self.resampler.as_ref().map_or(0, |resampler| 2 * resampler.input_frames_next());
        let mut converted = Vec::new();
        self.push(interleaved, &mut converted)?;
        self.mixed.resize(self.mixed.len() + tail, 0.0);
        self.push(&[], &mut converted)?;
        // The result lasts exactly as long, so that pieces can be joined.
        if let Some(resampler) = &self.resampler {
            let frames = (interleaved.len() / self.channels) as f64 * resampler.resample_ratio();
            converted.drain(..resampler.output_delay().min(converted.len()));
            converted.resize(frames.round() as usize, 0.0);
        }
        Ok(converted)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_note_keeps_its_pitch_and_level_from_any_rate_in_any_pieces() -> Result<()> {
        for (channels, rate) in [(1, 8_000), (1, 16_000), (2, 22_050), (2, 44_100), (6, 96_000)] {
            let note = |at: usize| {
                0.5 * (std::f32::consts::TAU * 500.0 * (at / channels) as f32 / rate as f32).sin()
            };
            let (mut converter, mut converted) =
                (Converter::new(channels, rate, 16_000)?, Vec::new());
            for piece in (0..rate * channels).map(note).collect::<Vec<_>>().chunks(333) {
                converter.push(piece, &mut converted)?;
            }
            assert!((15_600..=16_000).contains(&converted.len()), "{rate}");
            let middle = &converted[4_000..12_000];
            let rises = middle.windows(2).filter(|pair| pair[0] < 0.01 && pair[1] >= 0.01).count();
            let peak = middle.iter().copied().fold(0.0, f32::max);
            assert!(
                rises.abs_diff(250) <= 1 && (peak - 0.5).abs() < 0.01,
                "{rate}: {rises}, {peak}"
            );
        }
        assert!(
            Converter::new(0, 16_000, 16_000).is_err() && Converter::new(1, 0, 16_000).is_err()
        );
        Ok(())
    }

    #[test]
    fn an_odd_header_costs_little() -> Result<()> {
        assert!(Converter::new(65_535, 22_050, 16_000).is_err());
        assert!(Converter::new(256, 767_957, 16_000)?.whole(&[0.5; 256])?.len() < 2000);
        Ok(())
    }
}
