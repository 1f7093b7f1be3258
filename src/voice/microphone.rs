//! The microphone, as frames at 16 kHz.

use std::time::Instant;

use anyhow::{Result, anyhow};
use cpal::traits::DeviceTrait;
use cpal::{Device, FromSample, SizedSample, Stream, StreamConfig};
use crossbeam_channel::{Receiver, Sender, bounded};
use ringbuf::traits::{Consumer, Observer, Producer, Split};
use ringbuf::{HeapCons, HeapProd, HeapRb};

use super::convert::Converter;
use super::device::{self, Direction, STALL, StreamHandle, for_format};
use super::{FRAME, Frame, RATE, duration};

/// How much can wait while an utterance is recognised. Beyond that, the newest sound is dropped.
const RING_SECONDS: usize = 6;

pub struct Microphone {
    _stream: StreamHandle,
    ring: HeapCons<f32>,
    /// Rung when the ring has more.
    bell: Receiver<()>,
    converter: Converter,
    samples: Vec<f32>,
    /// When the last of `samples` was heard.
    newest: Instant,
}

impl Microphone {
    pub fn open(name: &str) -> Result<Self> {
        let (ringer, bell) = bounded(1);
        let (open, (ring, converter)) =
            device::open(name, Direction::In, move |device, config, format| {
                let (channels, rate) = (usize::from(config.channels), config.sample_rate as usize);
                let converter = Converter::new(channels, rate, RATE)?;
                let (producer, ring) = HeapRb::new(RING_SECONDS * rate * channels).split();
                Ok((
                    for_format!(format, stream(device, config, producer, ringer.clone()))?,
                    (ring, converter),
                ))
            })?;
        let mut microphone = Self {
            _stream: open,
            ring,
            bell,
            converter,
            samples: Vec::new(),
            newest: Instant::now(),
        };
        microphone.wait()?;
        Ok(microphone)
    }

    /// Waits for more sound.
    pub fn wait(&mut self) -> Result<()> {
        self.bell.recv_timeout(STALL).map_err(|_| anyhow!("it has stopped sending sound"))?;
        let interleaved: Vec<f32> = self.ring.pop_iter().collect();
        self.newest = Instant::now();
        self.converter.push(&interleaved, &mut self.samples)
    }

    /// The loudest sample of the next second, where 1 is full scale.
    pub fn peak(mut self) -> Result<f32> {
        while self.samples.len() < RATE {
            self.wait()?;
        }
        Ok(self.samples.iter().fold(0.0, |peak, sample| sample.abs().max(peak)))
    }

    /// Frames that are ready.
    pub fn backlog(&self) -> usize {
        self.samples.len() / FRAME
    }

    /// The oldest frame, and when it began.
    pub fn next_frame(&mut self) -> Option<(Frame, Instant)> {
        let frame = *self.samples.first_chunk()?;
        let time = self.newest.checked_sub(duration(self.samples.len())).unwrap_or(self.newest);
        self.samples.drain(..FRAME);
        Some((frame, time))
    }
}

fn stream<T: SizedSample>(
    device: &Device,
    config: StreamConfig,
    mut ring: HeapProd<f32>,
    bell: Sender<()>,
) -> Result<Stream>
where
    f32: FromSample<T>,
{
    let take = move |samples: &[T], _: &_| {
        // Whole buffers only, so that the channels stay in step.
        if ring.vacant_len() >= samples.len() {
            ring.push_iter(samples.iter().map(|sample| sample.to_sample::<f32>()));
        }
        bell.try_send(()).ok();
    };
    Ok(device.build_input_stream(config, take, pace, None)?)
}

/// A dead stream can report errors without end, and must not take a core until it is closed.
pub fn pace(_: cpal::Error) {
    std::thread::sleep(std::time::Duration::from_millis(5));
}
