//! Frames from an `ffmpeg` child, which sends them upright, scaled and thinned.

use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use crossbeam_channel::{Receiver, unbounded};
use parking_lot::Mutex;

use super::picture::MAX_ASPECT;
use super::ppm::PpmPipe;
use super::stream::{Format, Stream};
use super::thinning;
use super::{
    Clock, FULL_SIDE, FrameMetadata, MAX_FILE_PIXELS, MAX_LIVE_PIXELS, Picture, Sampling, Source,
};
use crate::sys::child::{ChildProcess, GRACE, bypass_proxies, ffmpeg_input};

/// What a decoder says when it has made up part of a frame.
const DAMAGE: &[&str] = &[
    "concealing",
    "corrupt decoded frame",
    "error while decoding MB",
    "error y=",
    "Could not find ref",
];
/// The frames that follow a damaged one are built on it.
const DAMAGE_LASTS: Duration = Duration::from_secs(1);
/// Formats without times, for which ffmpeg makes up 25 frames a second.
const UNTIMED: &[&str] = &["mpjpeg", "mjpeg", "jpeg_pipe", "png_pipe", "image2", "h264", "hevc"];
const PICTURES: &[&str] = &["jpeg_pipe", "png_pipe", "image2"];
/// ffmpeg logs a frame's timestamp before it sends the frame, so only a busy machine makes the line late.
const STAMP_PATIENCE: Duration = Duration::from_secs(1);

pub struct Ffmpeg {
    /// Closed first, or ffmpeg could be too busy writing to end.
    frames: PpmPipe,
    program: Arc<ChildProcess>,
    log: Arc<Mutex<Log>>,
    input: Input,
    /// The timestamp of each frame of a live source, in order, and that of the last one read.
    stamps: Receiver<Option<f64>>,
    stamp: Option<f64>,
    delivered: usize,
}

enum Input {
    File,
    Device,
    Stream(Stream),
}

/// What ffmpeg has said of the source so far.
#[derive(Default)]
struct Log {
    damaged_at: Option<Instant>,
    is_too_large: bool,
    format: Option<String>,
    has_invalid_data: bool,
    /// To end it once its frames are too large, since it would go on trying.
    program: Weak<ChildProcess>,
}

impl Ffmpeg {
    /// Without `is_turned`, it leaves any rotation that the file asks for to the caller.
    pub fn file(file: File, is_turned: bool, sampling: Sampling) -> Result<Self> {
        let mut command = command(MAX_FILE_PIXELS);
        command.args((!is_turned).then_some("-noautorotate"));
        command.args(ffmpeg_input(&file)?).stdin(file);
        Self::spawn(command, sampling, Input::File)
    }

    pub fn stream(stream: &Stream, format: Format, sampling: Sampling) -> Result<Self> {
        let mut command = command(MAX_LIVE_PIXELS);
        bypass_proxies(command.args(stream.ffmpeg_arguments(format)));
        Self::spawn(command, sampling, Input::Stream(stream.clone()))
    }

    pub fn camera(
        device: &Path,
        (width, height): (u32, u32),
        format: Option<&str>,
        sampling: Sampling,
    ) -> Result<Self> {
        let mut command = command(MAX_LIVE_PIXELS);
        command.args(format.iter().flat_map(|format| ["-input_format", format]));
        command.args(["-f", "v4l2", "-video_size", &format!("{width}x{height}"), "-i"]).arg(device);
        Self::spawn(command, sampling, Input::Device)
    }

    fn spawn(mut command: Command, sampling: Sampling, input: Input) -> Result<Self> {
        let (side, fps) = (sampling.side.unwrap_or(FULL_SIDE), sampling.fps);
        let max_side = side * MAX_ASPECT;
        // `dar` is the shape on display, so pixels that are not square are stretched to be.
        let height = format!("min(max({side},{side}/dar),min({max_side},{max_side}/dar))");
        let height = if sampling.side.is_some() { height } else { format!("min(ih,{height})") };
        let is_file = matches!(input, Input::File);
        let thin = match is_file {
            true => format!("fps={fps}:eof_action=pass"),
            false => thinning::filters(fps),
        };
        let filter =
            format!("{thin},scale=w='max(1,round({height}*dar))':h='max(1,round({height}))'");
        // A capital V leaves out the cover art of a sound file.
        command.args(["-map", "0:V:0", "-vf", &filter, "-pix_fmt", "rgb24"]);
        if !is_file {
            command.args(thinning::output_arguments());
        }
        command.args("-c:v ppm -threads 1 -f image2pipe -flush_packets 1 -".split(' '));
        // The pipe of frames bounds this queue, since each stamp is taken out with its frame.
        let (log, (stamper, stamps)) = (Arc::<Mutex<Log>>::default(), unbounded());
        let written = Arc::clone(&log);
        let read = move |line: &str| {
            thinning::stamp_in(line).map(|stamp| stamper.send(stamp));
            written.lock().read(line)
        };
        let grace = if is_file { Duration::ZERO } else { GRACE };
        let program = Arc::new(ChildProcess::start(command, grace, read)?);
        log.lock().program = Arc::downgrade(&program);
        let frames = PpmPipe::new(program.take_output()?, max_side)?;
        Ok(Self { frames, program, log, input, stamps, stamp: None, delivered: 0 })
    }

    pub fn is_reading_pictures(&self) -> bool {
        self.delivered > 0 && self.log.lock().has_format_in(PICTURES)
    }

    pub fn found_no_format(&self) -> bool {
        let log = self.log.lock();
        log.has_invalid_data && log.format.is_none()
    }

    fn is_live(&self) -> bool {
        !matches!(self.input, Input::File)
    }

    /// Counts a frame that has been read or skipped.
    fn count_frame(&mut self) {
        self.delivered += 1;
        if self.is_live() {
            self.stamp = self.stamps.recv_timeout(STAMP_PATIENCE).ok().flatten();
        }
    }

    /// Says why the frames stopped, unless they simply ran out.
    fn finish(&mut self) -> Result<()> {
        let (status, said) = self.program.finish()?;
        let said = said.replace("pipe:0: ", "");
        let said = match &self.input {
            Input::Stream(stream) => match stream.relay.fault() {
                Some(fault) => bail!(fault),
                None => stream.relay.translated(&said),
            },
            Input::File | Input::Device => said,
        };
        let log = self.log.lock();
        if log.is_too_large {
            let most = if self.is_live() { MAX_LIVE_PIXELS } else { MAX_FILE_PIXELS };
            bail!("its frames are over the limit of {} megapixels", most / 1_000_000);
        }
        if said.contains("matches no streams") {
            bail!("it has no video stream");
        }
        match (status.success(), self.delivered > 0) {
            (true, true) if said.is_empty() => {}
            // A stream that drops a thousand times in a week would fill the log.
            (true, true) if self.is_live() => bail!("it has ended (ffmpeg: {said})"),
            (true, true) => log::warn!("part of the video is damaged or missing (ffmpeg: {said})"),
            (true, false) if said.is_empty() => bail!("it has no frames"),
            (false, _) if said.is_empty() => bail!("ffmpeg ended with {status}"),
            _ if said.contains("moov atom") => bail!("it is cut short (ffmpeg: {said})"),
            _ if said.contains("Invalid data") => {
                bail!("it is not a video or a picture, or it is damaged (ffmpeg: {said})")
            }
            _ => bail!("ffmpeg: {said}"),
        }
        Ok(())
    }
}

impl Source for Ffmpeg {
    fn next_picture(&mut self) -> Result<Option<Picture>> {
        let picture = self.frames.read()?;
        match &picture {
            Some(picture) => {
                self.count_frame();
                let mut log = self.log.lock();
                if log.is_damaged() && is_mostly_grey(picture) {
                    log.damaged_at = Some(Instant::now());
                }
            }
            None => self.finish()?,
        }
        Ok(picture)
    }

    fn skip_picture(&mut self) -> Result<bool> {
        // Only its pixels tell whether the damage goes on.
        if self.log.lock().is_damaged() {
            return Ok(self.next_picture()?.is_some());
        }
        let has_come = self.frames.skip()?;
        match has_come {
            true => self.count_frame(),
            false => self.finish()?,
        }
        Ok(has_come)
    }

    fn metadata(&self) -> FrameMetadata {
        let log = self.log.lock();
        let clock = match &self.input {
            Input::File => Clock::File,
            Input::Device => Clock::Driver(self.stamp),
            Input::Stream(_) if log.has_format_in(UNTIMED) => Clock::None,
            Input::Stream(stream) => Clock::Stream(self.stamp, stream.relay.link()),
        };
        FrameMetadata { clock, is_damaged: self.is_live() && log.is_damaged(), time: None }
    }

    fn interrupter(&self) -> Box<dyn Fn() + Send> {
        let program = Arc::clone(&self.program);
        Box::new(move || program.end())
    }
}

impl Log {
    fn is_damaged(&self) -> bool {
        self.damaged_at.is_some_and(|at| at.elapsed() < DAMAGE_LASTS)
    }

    fn has_format_in(&self, formats: &[&str]) -> bool {
        self.format.as_deref().is_some_and(|format| formats.contains(&format))
    }

    /// Returns whether the line is a complaint.
    fn read(&mut self, line: &str) -> bool {
        let format = line.strip_prefix("[info] Input #0, ").and_then(|rest| rest.split(',').next());
        // A line of the source's own, such as its title, has no decoder's name before it.
        if !line.starts_with("[info]") && DAMAGE.iter().any(|words| line.contains(words)) {
            self.damaged_at = Some(Instant::now());
        }
        self.format = self.format.take().or(format.map(str::to_owned));
        self.has_invalid_data |= line.contains("[error]") && line.contains("Invalid data");
        if line.contains("max pixel count") && !std::mem::replace(&mut self.is_too_large, true) {
            // Not on this thread, which must go on reading for ffmpeg to end.
            let program = self.program.clone();
            std::thread::spawn(move || {
                program.upgrade().inspect(|program| program.end()).is_some()
            });
        }
        ["[error] ", "[fatal] "].iter().any(|level| line.contains(level))
            && !line.contains("Conversion failed")
    }
}

/// A decoder stands mid-grey in for a keyframe that was lost, and says nothing of the frames built on that.
fn is_mostly_grey(picture: &Picture) -> bool {
    let pixels = picture.rgb().as_chunks::<3>().0.iter().step_by(97);
    let grey = pixels.clone().filter(|pixel| pixel.iter().all(|shade| shade.abs_diff(129) < 12));
    3 * grey.count() > pixels.count()
}

fn command(most_pixels: u64) -> Command {
    let mut command = Command::new("ffmpeg");
    command.args("-nostdin -hide_banner -nostats -loglevel repeat+level+info".split(' '));
    command.args(["-max_pixels", &most_pixels.to_string()]).env("AV_LOG_FORCE_NOCOLOR", "1");
    // With this set, ffmpeg would keep a log of its own, with any password that is in the address's path.
    command.env_remove("FFREPORT").stdin(Stdio::null()).stdout(Stdio::piped());
    command
}
