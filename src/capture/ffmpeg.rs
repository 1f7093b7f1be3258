//! Frames from an `ffmpeg` child, which sends them upright, scaled and at a fixed rate.

use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::path::Path;
use std::process::{ChildStdout, Command, Stdio};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use parking_lot::Mutex;

use super::picture::MAX_ASPECT;
use super::stream::{Format, Input, Stream};
use super::{
    Clock, FULL_SIDE, FrameMetadata, MAX_FILE_PIXELS, MAX_LIVE_PIXELS, Picture, Sampling, Source,
};
use crate::sys::child::{ChildProcess, GRACE, ffmpeg_input};
use crate::sys::secret;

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
const UNTIMED: &[&str] =
    &["mpjpeg", "mjpeg", "jpeg_pipe", "png_pipe", "image2", "h264", "hevc", "lavfi"];
const PICTURES: &[&str] = &["jpeg_pipe", "png_pipe", "image2"];

pub struct Ffmpeg {
    /// Closed first, or ffmpeg could be too busy writing to end.
    frames: BufReader<ChildStdout>,
    program: Arc<ChildProcess>,
    log: Arc<Mutex<Log>>,
    stream: Option<Stream>,
    max_side: u32,
    delivered: usize,
}

/// What ffmpeg has said of the source so far.
struct Log {
    clock: Clock,
    damaged_at: Option<Instant>,
    is_too_large: bool,
    format: Option<String>,
    has_invalid_data: bool,
    /// A playlist hides its entries' format, so that is told from the codec.
    is_playlist_of_pictures: bool,
    /// To end it once its frames are too large, since it would go on trying.
    program: Weak<ChildProcess>,
}

impl Ffmpeg {
    /// Without `is_turned`, it leaves any rotation that the file asks for to the caller.
    pub fn file(file: File, is_turned: bool, sampling: Sampling) -> Result<Self> {
        let mut command = command(MAX_FILE_PIXELS);
        command.args((!is_turned).then_some("-noautorotate"));
        command.args(ffmpeg_input(&file)?).stdin(file);
        Self::spawn(command, sampling, Clock::File)
    }

    pub fn stream(stream: &Stream, format: Format, sampling: Sampling) -> Result<Self> {
        let (mut command, Input { arguments, script }) =
            (command(MAX_LIVE_PIXELS), stream.input(format));
        command.args(arguments).stdin(Stdio::piped());
        let clock = if stream.url.is_rtsp() { Clock::Live } else { Clock::LiveOrFile };
        let ffmpeg = Self::spawn(command, sampling, clock)?;
        // If ffmpeg has already ended, the first frame says why.
        ffmpeg.program.take_input()?.write_all(script.unwrap_or_default().as_bytes()).ok();
        Ok(Self { stream: Some(stream.clone()), ..ffmpeg })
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
        Self::spawn(command, sampling, Clock::Live)
    }

    fn spawn(mut command: Command, sampling: Sampling, clock: Clock) -> Result<Self> {
        let (side, fps) = (sampling.side.unwrap_or(FULL_SIDE), sampling.fps);
        let max_side = side * MAX_ASPECT;
        // `dar` is the shape on display, so pixels that are not square are stretched to be.
        let height = format!("min(max({side},{side}/dar),min({max_side},{max_side}/dar))");
        let height = if sampling.side.is_some() { height } else { format!("min(ih,{height})") };
        let filter = format!(
            "fps={fps}:eof_action=pass,scale=w='max(1,round({height}*dar))':h='max(1,round({height}))'"
        );
        // A capital V leaves out the cover art of a sound file.
        command.args(["-map", "0:V:0", "-vf", &filter, "-pix_fmt", "rgb24"]);
        command.args("-c:v ppm -threads 1 -f image2pipe -flush_packets 1 -".split(' '));
        let log = Arc::new(Mutex::new(Log {
            clock,
            damaged_at: None,
            is_too_large: false,
            format: None,
            has_invalid_data: false,
            is_playlist_of_pictures: false,
            program: Weak::new(),
        }));
        let written = Arc::clone(&log);
        let read = move |line: &str| written.lock().read(line);
        let grace = if clock == Clock::File { Duration::ZERO } else { GRACE };
        let program = Arc::new(ChildProcess::start(command, grace, read)?);
        log.lock().program = Arc::downgrade(&program);
        let frames = BufReader::new(program.take_output()?);
        Ok(Self { frames, program, log, stream: None, max_side, delivered: 0 })
    }

    pub fn is_reading_pictures(&self) -> bool {
        let log = self.log.lock();
        let has_their_format =
            log.format.as_deref().is_some_and(|format| PICTURES.contains(&format));
        (has_their_format && self.delivered > 0)
            || (log.is_playlist_of_pictures && self.delivered == 1)
    }

    pub fn found_no_format(&self) -> bool {
        let log = self.log.lock();
        log.has_invalid_data && log.format.is_none()
    }

    /// Reads one PPM image: three lines of header, then the pixels. `None` once they stop.
    fn read_picture(&mut self) -> Result<Option<Picture>> {
        let mut header = String::new();
        for _ in 0..3 {
            if self.frames.by_ref().take(32).read_line(&mut header)? == 0 {
                return Ok(None);
            }
        }
        let numbers: Vec<u32> = header.split_whitespace().flat_map(str::parse).collect();
        let (width, height) = match numbers[..] {
            [width, height, 255] if width.max(height) <= self.max_side => (width, height),
            _ => bail!("ffmpeg sent {header:?} in place of a frame"),
        };
        let mut rgb = vec![0; (width * height * 3) as usize];
        match self.frames.read_exact(&mut rgb) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(None),
            read => {
                read.map_err(Into::into).and_then(|()| Picture::new(width, height, rgb).map(Some))
            }
        }
    }

    /// Says why the frames stopped, unless they simply ran out.
    fn finish(&mut self) -> Result<()> {
        let (status, said) = self.program.finish()?;
        let url = self.stream.as_ref().map_or("", |stream| stream.url.with_password());
        // A filter graph is quoted with its escapes, which cannot be told from a password's own backslashes.
        let [url, said] = [url, &said].map(|text| text.replace('\\', ""));
        let said = secret::hidden_from(&url, &said.replace("pipe:0: ", ""));
        if let Some(fault) = self.stream.as_ref().and_then(|stream| stream.relay.as_ref()?.fault())
        {
            bail!(fault);
        }
        let log = self.log.lock();
        if log.is_too_large {
            let most = if log.clock == Clock::File { MAX_FILE_PIXELS } else { MAX_LIVE_PIXELS };
            bail!("its frames are over the limit of {} megapixels", most / 1_000_000);
        }
        if said.contains("matches no streams") {
            bail!("it has no video stream");
        }
        match (status.success(), self.delivered > 0) {
            (true, true) if said.is_empty() => {}
            // A stream that drops a thousand times in a week would fill the log.
            (true, true) if log.clock != Clock::File => bail!("it has ended (ffmpeg: {said})"),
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
        let picture = self.read_picture()?;
        match &picture {
            Some(picture) => {
                self.delivered += 1;
                let mut log = self.log.lock();
                if log.is_damaged() && is_mostly_grey(picture) {
                    log.damaged_at = Some(Instant::now());
                }
            }
            None => self.finish()?,
        }
        Ok(picture)
    }

    fn metadata(&self) -> FrameMetadata {
        let log = self.log.lock();
        FrameMetadata { clock: log.clock, is_damaged: log.is_damaged(), time: None }
    }

    fn interrupter(&self) -> Box<dyn Fn() + Send> {
        let program = Arc::clone(&self.program);
        Box::new(move || program.end())
    }
}

impl Log {
    fn is_damaged(&self) -> bool {
        self.clock != Clock::File && self.damaged_at.is_some_and(|at| at.elapsed() < DAMAGE_LASTS)
    }

    /// Returns whether the line is a complaint.
    fn read(&mut self, line: &str) -> bool {
        let format = line.strip_prefix("[info] Input #0, ").and_then(|rest| rest.split(',').next());
        let is_entry = self.format.as_deref() == Some("concat") && line.contains("Stream #0:");
        let has = |marks: &[&str]| is_entry && marks.iter().any(|mark| line.contains(mark));
        self.is_playlist_of_pictures |= has(&["Video: mjpeg", "Video: png"]);
        // Only raw H.264 and H.265 have that time base.
        let is_untimed = self.is_playlist_of_pictures
            || has(&["1200k tbn"])
            || format.is_some_and(|format| UNTIMED.contains(&format));
        if self.clock == Clock::LiveOrFile && is_untimed {
            self.clock = Clock::None;
        }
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
    // With this set, ffmpeg would keep a log of its own, with the password in it.
    command.env_remove("FFREPORT").stdin(Stdio::null()).stdout(Stdio::piped());
    command
}
