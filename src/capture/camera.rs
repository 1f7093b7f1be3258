//! V4L2 cameras. nokhwa lists their modes and sets one. The frames are read with the crate beneath
//! it, since nokhwa's own read has no time-out, and drops the stride and the mark of a corrupt frame.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use nokhwa::utils::{CameraFormat, CameraIndex, FrameFormat, RequestedFormat, RequestedFormatType};
use v4l::FourCC;
use v4l::buffer::{Flags, Type};
use v4l::io::traits::CaptureStream;
use v4l::prelude::MmapStream;
use v4l::video::Capture;

use super::ffmpeg::Ffmpeg;
use super::pixels::{self, Format, Layout};
use super::{MAX_LIVE_PIXELS, Picture, RateLimiter, Sampling, Source, check_size};
use crate::api::config::{CameraFormatKind, CaptureConfig};

/// The formats that we convert, cheapest first.
const FORMATS: &[FrameFormat] = &[FrameFormat::YUYV, FrameFormat::NV12, FrameFormat::MJPEG];
/// Corrupt frames in a row that are put up with.
const MAX_CORRUPT: usize = 30;

pub struct V4l2Camera {
    stream: MmapStream<'static>,
    /// `None` is MJPEG.
    layout: Option<Layout>,
    sampling: Sampling,
    limiter: RateLimiter,
    stall: Duration,
}

/// The video devices, in order of number. Not all of them are cameras.
pub fn devices() -> Vec<PathBuf> {
    let paths = std::fs::read_dir("/dev").into_iter().flatten().flatten().map(|entry| entry.path());
    let mut devices: Vec<PathBuf> = paths.filter(|path| number(path).is_some()).collect();
    devices.sort_by_key(|path| number(path));
    devices
}

/// The first of `devices` that nokhwa can open, or else through ffmpeg the first that has any format.
pub fn open(
    devices: &[PathBuf],
    config: &CaptureConfig,
    sampling: Sampling,
) -> Result<Box<dyn Source>> {
    let first = devices.first().context("there is no /dev/video device")?;
    for device in devices {
        match V4l2Camera::open(device, config, sampling) {
            Ok(camera) => return Ok(Box::new(camera)),
            Err(error) => log::debug!("{}: {error:#}", device.display()),
        }
    }
    // A codec's node, or one for metadata, may come before the camera's.
    let first = devices.iter().find(|device| !formats(device).is_empty()).unwrap_or(first);
    if let Err(error) = std::fs::File::open(first) {
        let is_forbidden = error.kind() == std::io::ErrorKind::PermissionDenied;
        bail!("{error}{}", if is_forbidden { "; add this user to the video group" } else { "" });
    }
    let preferred = match config.format {
        CameraFormatKind::Auto => None,
        CameraFormatKind::Yuyv => Some((b"YUYV", "yuyv422")),
        CameraFormatKind::Nv12 => Some((b"NV12", "nv12")),
        CameraFormatKind::Mjpeg => Some((b"MJPG", "mjpeg")),
    };
    let offered = preferred.filter(|(code, _)| formats(first).contains(&FourCC::new(code)));
    let size = (config.width, config.height);
    Ok(Box::new(Ffmpeg::camera(first, size, offered.map(|(_, name)| name), sampling)?))
}

fn formats(device: &Path) -> Vec<FourCC> {
    let listed = v4l::Device::with_path(device).and_then(|device| device.enum_formats());
    listed.into_iter().flatten().map(|format| format.fourcc).collect()
}

/// nokhwa cannot open a camera that another program has left in a format such as H.264 or UYVY.
fn leave_foreign_format(path: &Path) -> Result<()> {
    let is_ours = |code: &FourCC| [b"YUYV", b"NV12", b"MJPG"].contains(&&code.repr);
    let device = v4l::Device::with_path(path)?;
    let present = device.format()?;
    if let Some(code) =
        formats(path).into_iter().find(is_ours).filter(|_| !is_ours(&present.fourcc))
    {
        device.set_format(&v4l::Format::new(present.width, present.height, code))?;
    }
    Ok(())
}

impl V4l2Camera {
    fn open(path: &Path, config: &CaptureConfig, sampling: Sampling) -> Result<Self> {
        let path = path.canonicalize()?;
        leave_foreign_format(&path)?;
        let (name, mode) = set_mode(&path, config, sampling.fps)?;
        let device = v4l::Device::with_path(&path)?;
        let set = device.format()?;
        check_size(set.width.into(), set.height.into(), MAX_LIVE_PIXELS)?;
        let format = match &set.fourcc.repr {
            b"YUYV" => Some(Format::Yuyv),
            b"NV12" => Some(Format::Nv12),
            b"MJPG" => None,
            _ => bail!("it stayed in {}", set.fourcc),
        };
        let [width, height, stride] =
            [set.width, set.height, set.stride].map(|count| count as usize);
        let mut stream = MmapStream::new(&device, Type::VideoCapture)?;
        stream.set_timeout(Duration::from_secs_f64(config.first_frame_seconds));
        log::info!("camera: {} ({name}), {mode}", path.display());
        Ok(Self {
            stream,
            layout: format.map(|format| Layout { format, width, height, stride }),
            sampling,
            limiter: RateLimiter::new(sampling.fps),
            stall: Duration::from_secs_f64(config.stall_seconds),
        })
    }
}

impl Source for V4l2Camera {
    fn skip_picture(&mut self) -> Result<bool> {
        dequeue(&mut self.stream).map(|_| true)
    }

    /// Every frame is taken from the driver, which would otherwise queue old ones. A corrupt frame
    /// is skipped.
    fn next_picture(&mut self) -> Result<Option<Picture>> {
        let mut corrupt = 0;
        loop {
            let (bytes, flags) = dequeue(&mut self.stream)?;
            let picture = self.limiter.takes(Instant::now()).then(|| match self.layout {
                _ if flags.contains(Flags::ERROR) => bail!("the driver says so"),
                Some(layout) => pixels::convert(bytes, layout),
                None => pixels::decode(bytes),
            });
            self.stream.set_timeout(self.stall);
            match picture {
                Some(Ok(picture)) => return self.sampling.fit(picture).map(Some),
                Some(Err(error)) if corrupt == MAX_CORRUPT => {
                    return Err(error.context("its frames are corrupt"));
                }
                Some(Err(_)) => corrupt += 1,
                None => {}
            }
        }
    }
}

/// Waits for the driver's next frame.
fn dequeue<'a>(stream: &'a mut MmapStream) -> Result<(&'a [u8], Flags)> {
    let (buffer, about) =
        stream.next().map_err(|error| anyhow!("its frames have stopped: {error}"))?;
    Ok((buffer.get(..about.bytesused as usize).unwrap_or(buffer), about.flags))
}

/// Returns the camera's name, and the mode that it has been left in.
fn set_mode(device: &Path, config: &CaptureConfig, fps: f64) -> Result<(String, CameraFormat)> {
    // nokhwa opens by number only, and finds a mode only when it is named exactly.
    let index = CameraIndex::Index(number(device).context("it is not /dev/videoN")?);
    let open =
        |format| nokhwa::Camera::new(index.clone(), RequestedFormat::with_formats(format, FORMATS));
    let modes = open(RequestedFormatType::None)?.compatible_camera_formats()?;
    let preferred = match config.format {
        CameraFormatKind::Auto => None,
        CameraFormatKind::Yuyv => Some(FrameFormat::YUYV),
        CameraFormatKind::Nv12 => Some(FrameFormat::NV12),
        CameraFormatKind::Mjpeg => Some(FrameFormat::MJPEG),
    };
    let misfit = |mode: &CameraFormat| {
        (
            Some(mode.format()) != preferred,
            mode.width().abs_diff(config.width) + mode.height().abs_diff(config.height),
            (fps.ceil() as u32).saturating_sub(mode.frame_rate()),
            FORMATS.iter().position(|&format| format == mode.format()),
            mode.frame_rate(),
        )
    };
    let modes = modes.into_iter().filter(|mode| FORMATS.contains(&mode.format()));
    let mode = modes.min_by_key(misfit).context("it has no YUYV, NV12 or MJPEG mode")?;
    Ok((open(RequestedFormatType::Exact(mode))?.info().human_name(), mode))
}

fn number(device: &Path) -> Option<u32> {
    device.to_str()?.strip_prefix("/dev/video")?.parse().ok()
}
