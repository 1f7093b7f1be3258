//! V4L2 cameras, through nokhwa.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use nokhwa::utils::{CameraFormat, CameraIndex, FrameFormat, RequestedFormat, RequestedFormatType};

use super::ffmpeg::Ffmpeg;
use super::{Picture, Sampling, Source, pixels, still};

/// The formats that we convert, cheapest first.
const FORMATS: &[FrameFormat] = &[FrameFormat::YUYV, FrameFormat::NV12, FrameFormat::MJPEG];
/// Corrupt frames in a row that are put up with.
const MAX_CORRUPT: usize = 30;

pub struct Camera {
    camera: nokhwa::Camera,
    sampling: Sampling,
    next_due: Instant,
}

/// The video devices, in order of number. Not all of them are cameras.
pub fn devices() -> Vec<PathBuf> {
    let paths = std::fs::read_dir("/dev").into_iter().flatten().flatten().map(|entry| entry.path());
    let mut devices: Vec<PathBuf> = paths.filter(|path| number(path).is_some()).collect();
    devices.sort_by_key(|path| number(path));
    devices
}

/// The first of `devices` that nokhwa can open, or else the very first through ffmpeg.
pub fn open(devices: &[PathBuf], size: (u32, u32), sampling: Sampling) -> Result<Box<dyn Source>> {
    let first = devices.first().context("there is no /dev/video device")?;
    for device in devices {
        match Camera::open(device, size, sampling) {
            Ok(camera) => return Ok(Box::new(camera)),
            Err(error) => log::debug!("{}: {error:#}", device.display()),
        }
    }
    if let Err(error) = std::fs::File::open(first) {
        let is_forbidden = error.kind() == std::io::ErrorKind::PermissionDenied;
        bail!("{error}{}", if is_forbidden { "; add this user to the video group" } else { "" });
    }
    Ok(Box::new(Ffmpeg::camera(first, size, sampling)?))
}

impl Camera {
    fn open(device: &Path, (width, height): (u32, u32), sampling: Sampling) -> Result<Self> {
        // nokhwa opens by number only, and finds a mode only when it is named exactly.
        let index =
            CameraIndex::Index(number(&device.canonicalize()?).context("it is not /dev/videoN")?);
        let open = |format| {
            nokhwa::Camera::new(index.clone(), RequestedFormat::with_formats(format, FORMATS))
        };
        let modes = open(RequestedFormatType::None)?.compatible_camera_formats()?;
        let misfit = |mode: &CameraFormat| {
            let (rate, wanted) = (mode.frame_rate(), sampling.fps.ceil() as u32);
            (
                mode.width().abs_diff(width) + mode.height().abs_diff(height),
                wanted.saturating_sub(rate),
                FORMATS.iter().position(|&format| format == mode.format()),
                rate,
            )
        };
        let modes = modes.into_iter().filter(|mode| FORMATS.contains(&mode.format()));
        let mode = modes.min_by_key(misfit).context("it has no YUYV, NV12 or MJPEG mode")?;
        let mut camera = open(RequestedFormatType::Exact(mode))?;
        camera.open_stream()?;
        log::info!("camera: {} ({}), {mode}", device.display(), camera.info().human_name());
        Ok(Self { camera, sampling, next_due: Instant::now() })
    }
}

impl Source for Camera {
    /// Every frame is taken from the driver, which would otherwise queue old ones. A corrupt frame
    /// is skipped.
    fn next_picture(&mut self) -> Result<Option<Picture>> {
        let period = Duration::from_secs_f64(1.0 / self.sampling.fps);
        let mut corrupt = 0;
        loop {
            let frame = self.camera.frame()?;
            let now = Instant::now();
            if now < self.next_due {
                continue;
            }
            let (width, height) =
                (frame.resolution().width() as usize, frame.resolution().height() as usize);
            let picture = match frame.source_frame_format() {
                FrameFormat::YUYV => pixels::from_yuyv(frame.buffer(), width, height),
                FrameFormat::NV12 => pixels::from_nv12(frame.buffer(), width, height),
                _ => still::decode(frame.buffer()),
            };
            self.next_due = (self.next_due + period).max(now);
            match picture {
                Ok(picture) => return picture.scaled(self.sampling.side).map(Some),
                Err(error) if corrupt == MAX_CORRUPT => {
                    return Err(error.context("its frames are corrupt"));
                }
                Err(_) => corrupt += 1,
            }
        }
    }
}

fn number(device: &Path) -> Option<u32> {
    device.to_str()?.strip_prefix("/dev/video")?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[ignore = "needs the vivid driver: scripts/test-camera runs it"]
    fn nokhwa_delivers_the_drivers_colour_bars() {
        let mut camera =
            Camera::open(&devices()[0], (640, 360), Sampling { side: 224, fps: 20.0 }).unwrap();
        // White, yellow, cyan, green, magenta, red, blue and black, by which channels are lit.
        let bars = [
            [1, 1, 1],
            [1, 1, 0],
            [0, 1, 1],
            [0, 1, 0],
            [1, 0, 1],
            [1, 0, 0],
            [0, 0, 1],
            [0, 0, 0],
        ];
        for _ in 0..10 {
            let picture = camera.next_picture().unwrap().unwrap();
            assert_eq!(picture.size(), (398, 224));
            for (bar, lit) in bars.into_iter().enumerate() {
                let pixel = &picture.rgb()[(210 * 398 + (2 * bar + 1) * 398 / 16) * 3..][..3];
                assert!(
                    (0..3).all(|c| pixel[c].abs_diff(191 * lit[c]) < 12),
                    "bar {bar} is {pixel:?}"
                );
            }
        }
    }
}
