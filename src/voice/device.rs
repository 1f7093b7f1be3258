//! Sound devices, through cpal.
//!
//! When a sound server dies, a stream reports nothing and hangs when it is dropped. Each stream
//! therefore lives on a thread that can be left behind, and is judged by whether samples move.

use std::sync::Once;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use cpal::{BufferSize, Device, Stream, StreamConfig, SupportedBufferSize, SupportedStreamConfig};
use crossbeam_channel::{Sender, bounded};

/// A device that moves no samples for this long is lost. A Bluetooth one takes a second to wake.
pub const STALL: Duration = Duration::from_secs(3);
const BUFFERS_IN_A_SECOND: u32 = 50;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    In,
    Out,
}

/// Dropping it closes the stream.
pub struct StreamHandle(#[expect(dead_code, reason = "its thread waits for it to go")] Sender<()>);

/// Calls `$build::<T>` for the type of `$format`'s samples.
macro_rules! for_format {
    ($format:expr, $build:ident($($argument:expr),*)) => {
        match $format {
            cpal::SampleFormat::I8 => $build::<i8>($($argument),*),
            cpal::SampleFormat::I16 => $build::<i16>($($argument),*),
            cpal::SampleFormat::I24 => $build::<cpal::I24>($($argument),*),
            cpal::SampleFormat::I32 => $build::<i32>($($argument),*),
            cpal::SampleFormat::I64 => $build::<i64>($($argument),*),
            cpal::SampleFormat::U8 => $build::<u8>($($argument),*),
            cpal::SampleFormat::U16 => $build::<u16>($($argument),*),
            cpal::SampleFormat::U24 => $build::<cpal::U24>($($argument),*),
            cpal::SampleFormat::U32 => $build::<u32>($($argument),*),
            cpal::SampleFormat::U64 => $build::<u64>($($argument),*),
            cpal::SampleFormat::F32 => $build::<f32>($($argument),*),
            cpal::SampleFormat::F64 => $build::<f64>($($argument),*),
            other => anyhow::bail!("its samples are {other}"),
        }
    };
}
pub(super) use for_format;

/// Opens the device that ALSA calls `name`, or the default one, with the stream that `build` makes.
pub fn open<T: Send + 'static>(
    name: &str,
    direction: Direction,
    build: impl Fn(&Device, StreamConfig, cpal::SampleFormat) -> Result<(Stream, T)> + Send + 'static,
) -> Result<(StreamHandle, T)> {
    let ((closer, closed), (teller, told), name) = (bounded::<()>(0), bounded(1), name.to_owned());
    std::thread::spawn(move || {
        // ALSA would print each of its attempts.
        let _complaints = alsa::Output::local_error_handler();
        let started = find(&name, direction).and_then(|(device, format)| {
            // ALSA's dmix and dsnoop, which are the default with no sound server, take only their own period.
            let (stream, value) =
                build(&device, with_short_buffers(&format), format.sample_format())
                    .or_else(|_| build(&device, format.config(), format.sample_format()))?;
            stream.play()?;
            Ok((stream, value))
        });
        // If nobody is told, the wait for it has been given up, and the stream is closed at once.
        match started {
            Ok((_stream, value)) => drop(teller.send(Ok(value)).map(|()| closed.recv())),
            Err(error) => drop(teller.send(Err(error))),
        }
    });
    let value = told.recv_timeout(STALL).map_err(|_| anyhow!("it does not answer"))??;
    Ok((StreamHandle(closer), value))
}

fn find(name: &str, direction: Direction) -> Result<(Device, SupportedStreamConfig)> {
    let host = cpal::default_host();
    let wired = name.is_empty().then(|| wired_card(direction)).flatten();
    let name = wired.as_deref().unwrap_or(name);
    let device = match (name, direction) {
        ("" | "default", Direction::In) => host.default_input_device(),
        ("" | "default", Direction::Out) => host.default_output_device(),
        // cpal's own search adds ",DEV=0" to a name such as sysdefault:CARD=X, and so misses it.
        _ => host
            .devices()?
            .find(|device| device.id().is_ok_and(|id| id.id() == name))
            .or_else(|| host.device_by_id(&cpal::DeviceId::new(host.id(), name))),
    };
    let lister = if direction == Direction::In { "arecord" } else { "aplay" };
    let device =
        device.with_context(|| format!("there is no {name:?}; `{lister} -L` lists the names"))?;
    let format = if direction == Direction::In {
        device.default_input_config()
    } else {
        device.default_output_config()
    };
    Ok((device, format?))
}

/// The name of another card, if the default is a Jetson's audio hub, to which nothing is wired.
fn wired_card(direction: Direction) -> Option<String> {
    static SAID: [Once; 2] = [Once::new(), Once::new()];
    let stream = if direction == Direction::In {
        alsa::Direction::Capture
    } else {
        alsa::Direction::Playback
    };
    let id = |card: alsa::Card| {
        Some(alsa::Ctl::from_card(&card, false).ok()?.card_info().ok()?.get_id().ok()?.to_owned())
    };
    let cards: Vec<_> = alsa::card::Iter::new()
        .flatten()
        .filter_map(|card| Some((card.get_index(), id(card)?)))
        .collect();
    let (hub, _) = cards.iter().find(|(_, id)| id == "APE")?;
    // Behind a sound server, the default has no card.
    if alsa::PCM::new("default", stream, true).ok()?.info().ok()?.get_card() != *hub {
        return None;
    }
    // HDA is its HDMI socket.
    let others = cards.iter().filter(|(_, id)| id != "APE" && id != "HDA");
    let name = others
        .map(|(_, id)| format!("sysdefault:CARD={id}"))
        .find(|name| alsa::PCM::new(name, stream, true).is_ok())?;
    SAID[direction as usize]
        .call_once(|| log::info!("using {name}, since nothing is wired to the default card"));
    Some(name)
}

fn with_short_buffers(format: &SupportedStreamConfig) -> StreamConfig {
    let buffer_size = match *format.buffer_size() {
        SupportedBufferSize::Range { min, max } => {
            BufferSize::Fixed((format.sample_rate() / BUFFERS_IN_A_SECOND).max(min).min(max))
        }
        SupportedBufferSize::Unknown => BufferSize::Default,
    };
    StreamConfig { buffer_size, ..format.config() }
}
