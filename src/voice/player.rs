//! Playing one sound. The device is open only meanwhile, so silence costs nothing.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use cpal::traits::DeviceTrait;
use cpal::{Device, FromSample, SizedSample, Stream, StreamConfig};

use super::convert::Converter;
use super::device::{self, Direction, STALL, StreamHandle, for_format};
use super::microphone::pace;

/// Silence after the sound, so that closing the device does not cut off its end.
const TAIL: Duration = Duration::from_millis(200);

pub struct Sound {
    /// One channel.
    pub samples: Vec<f32>,
    pub rate: usize,
}

/// Dropping it stops the sound.
pub struct Playback {
    _stream: StreamHandle,
    /// Samples taken by the device, and how many there are.
    taken: Arc<AtomicUsize>,
    length: usize,
    /// When it last took any, and how many it had then.
    moved: (Instant, usize),
}

impl Sound {
    /// Two rising notes.
    pub fn tone() -> Self {
        const RATE: usize = 16_000;
        const NOTE: usize = RATE / 14;
        let sample = |at: usize| {
            let swell = (std::f32::consts::PI * (at % NOTE) as f32 / NOTE as f32).sin();
            let pitch = if at < NOTE { 880.0 } else { 1320.0 };
            0.25 * swell * (std::f32::consts::TAU * pitch * at as f32 / RATE as f32).sin()
        };
        Self { samples: (0..2 * NOTE).map(sample).collect(), rate: RATE }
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
        Converter::new(1, self.rate, rate)?.whole(&self.samples)
    }
}

impl Playback {
    pub fn start(speaker: &str, sound: Sound) -> Result<Self> {
        let taken = Arc::new(AtomicUsize::new(0));
        let counter = Arc::clone(&taken);
        let (open, length) =
            device::open(speaker, Direction::Out, move |device, config, format| {
                let samples = sound.at(config.sample_rate as usize)?;
                let length =
                    samples.len() + (TAIL.as_secs_f64() * f64::from(config.sample_rate)) as usize;
                Ok((
                    for_format!(format, stream(device, config, samples, Arc::clone(&counter)))?,
                    length,
                ))
            })?;
        Ok(Self { _stream: open, taken, length, moved: (Instant::now(), 0) })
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
        Ok(taken >= self.length)
    }
}

fn stream<T: SizedSample + FromSample<f32>>(
    device: &Device,
    config: StreamConfig,
    samples: Vec<f32>,
    taken: Arc<AtomicUsize>,
) -> Result<Stream> {
    let channels = usize::from(config.channels);
    let give = move |buffer: &mut [T], _: &_| {
        let first = taken.fetch_add(buffer.len() / channels, Ordering::Relaxed);
        for (places, at) in buffer.chunks_mut(channels).zip(first..) {
            places.fill(T::from_sample(
                samples.get(at).map_or(0.0, |sample| sample.clamp(-1.0, 0.9999)),
            ));
        }
    };
    Ok(device.build_output_stream(config, give, pace, None)?)
}
