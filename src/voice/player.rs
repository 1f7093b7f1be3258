//! Playing one sound, which may come in pieces. The device is open only meanwhile, so silence costs nothing.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use cpal::traits::DeviceTrait;
use cpal::{Device, FromSample, SizedSample, Stream, StreamConfig};
use parking_lot::Mutex;

use super::convert::Converter;
use super::device::{self, Direction, STALL, StreamHandle, for_format};
use super::microphone::pace;

/// Silence after the sound, so that closing the device does not cut off its end.
const TAIL: Duration = Duration::from_millis(200);

/// A piece that comes late starts this long after it has come, so that the echo canceller has it first.
const LATE_START_FIFTIETHS: usize = 5;

pub struct Sound {
    /// One channel.
    pub samples: Vec<f32>,
    pub rate: usize,
    /// Whether its first and last fiftieth of a second belong to its neighbours. They are not played, and let it
    /// be resampled with no click at either end.
    pub has_margins: bool,
}

/// Dropping it stops the sound.
pub struct Playback {
    _stream: StreamHandle,
    /// At the device's rate.
    samples: Arc<Mutex<Vec<f32>>>,
    rate: usize,
    /// How many the device has taken. It takes silence past their end.
    taken: Arc<AtomicUsize>,
    /// When it last took any, and how many it had then.
    moved: (Instant, usize),
}

impl Sound {
    pub fn whole(samples: Vec<f32>, rate: usize) -> Self {
        Self { samples, rate, has_margins: false }
    }

    /// Two rising notes.
    pub fn tone() -> Self {
        const RATE: usize = 16_000;
        const NOTE: usize = RATE / 14;
        let sample = |at: usize| {
            let swell = (std::f32::consts::PI * (at % NOTE) as f32 / NOTE as f32).sin();
            let pitch = if at < NOTE { 880.0 } else { 1320.0 };
            0.25 * swell * (std::f32::consts::TAU * pitch * at as f32 / RATE as f32).sin()
        };
        Self::whole((0..2 * NOTE).map(sample).collect(), RATE)
    }

    /// A step is about 4 dB. Peaks that would clip are rounded off.
    pub fn at_volume(mut self, steps: i32) -> Self {
        let gain = 1.6f32.powi(steps);
        for sample in &mut self.samples {
            *sample = if steps > 0 { (*sample * gain).tanh() } else { *sample * gain };
        }
        self
    }

    pub fn at(&self, rate: usize) -> Result<Vec<f32>> {
        let (mut samples, margin) =
            (Converter::new(1, self.rate, rate)?.whole(&self.samples)?, rate / 50);
        if self.has_margins {
            samples.resize((self.samples.len() / (self.rate / 50) - 1) * margin, 0.0);
            samples.drain(..margin);
        }
        Ok(samples)
    }
}

impl Playback {
    pub fn start(speaker: &str, sound: Sound) -> Result<Self> {
        let (taken, samples) = (Arc::new(AtomicUsize::new(0)), Arc::new(Mutex::new(Vec::new())));
        let (counter, shared) = (Arc::clone(&taken), Arc::clone(&samples));
        let (open, rate) = device::open(speaker, Direction::Out, move |device, config, format| {
            let rate = config.sample_rate as usize;
            *shared.lock() = sound.at(rate)?;
            Ok((
                for_format!(
                    format,
                    stream(device, config, Arc::clone(&shared), Arc::clone(&counter))
                )?,
                rate,
            ))
        })?;
        Ok(Self { _stream: open, samples, rate, taken, moved: (Instant::now(), 0) })
    }

    /// Plays `sound` after all the rest. If that has run out, it returns the silence between them, in fiftieths of
    /// a second.
    pub fn extend(&mut self, sound: &Sound) -> Result<usize> {
        let (more, fiftieth) = (sound.at(self.rate)?, self.rate / 50);
        let mut samples = self.samples.lock();
        let earliest = self.taken.load(Ordering::Relaxed) + LATE_START_FIFTIETHS * fiftieth;
        let gap = earliest.saturating_sub(samples.len()).div_ceil(fiftieth);
        samples.extend(std::iter::repeat_n(0.0, gap * fiftieth).chain(more));
        Ok(gap)
    }

    pub fn has_begun(&self) -> bool {
        self.taken.load(Ordering::Relaxed) > 0
    }

    pub fn has_ended(&mut self) -> Result<bool> {
        let taken = self.taken.load(Ordering::Relaxed);
        if taken > self.moved.1 {
            self.moved = (Instant::now(), taken);
        }
        ensure!(self.moved.0.elapsed() < STALL, "it has stopped taking sound");
        Ok(taken >= self.samples.lock().len() + (TAIL.as_secs_f64() * self.rate as f64) as usize)
    }
}

fn stream<T: SizedSample + FromSample<f32>>(
    device: &Device,
    config: StreamConfig,
    samples: Arc<Mutex<Vec<f32>>>,
    taken: Arc<AtomicUsize>,
) -> Result<Stream> {
    let channels = usize::from(config.channels);
    let give = move |buffer: &mut [T], _: &_| {
        let samples = samples.lock();
        let first = taken.fetch_add(buffer.len() / channels, Ordering::Relaxed);
        for (places, at) in buffer.chunks_mut(channels).zip(first..) {
            places.fill(T::from_sample(
                samples.get(at).map_or(0.0, |sample| sample.clamp(-1.0, 0.9999)),
            ));
        }
    };
    Ok(device.build_output_stream(config, give, pace, None)?)
}
