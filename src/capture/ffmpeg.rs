//! Frames from an `ffmpeg` child, which sends them upright, scaled and at a fixed rate.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind, Read};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, ChildStderr, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};

use anyhow::{Context, Result, bail};

use super::picture::MAX_ASPECT;
use super::{Picture, Sampling, Source, Url};

/// How many of ffmpeg's last complaints are kept for quoting.
const COMPLAINTS: usize = 3;

pub struct Ffmpeg {
    child: Arc<Mutex<Child>>,
    frames: BufReader<ChildStdout>,
    complaints: Option<JoinHandle<VecDeque<String>>>,
    url: Option<Url>,
    max_side: u32,
    delivered: bool,
}

impl Ffmpeg {
    /// The file goes in as standard input, so that no name is read as an option, a protocol or a
    /// numbered sequence, and no extension decides the format.
    pub fn file(file: File, sampling: Sampling) -> Result<Self> {
        let mut command = command();
        command.args(["-protocol_whitelist", "file", "-i", "file:/dev/stdin"]).stdin(file);
        Self::spawn(command, sampling, None)
    }

    pub fn stream(url: &Url, sampling: Sampling) -> Result<Self> {
        let mut command = command();
        if url.is_rtsp() {
            command.args(["-rtsp_flags", "prefer_tcp"]);
        }
        command.args(["-analyzeduration", "1000000", "-i", url.with_password()]);
        Self::spawn(command, sampling, Some(url.clone()))
    }

    pub fn camera(device: &Path, (width, height): (u32, u32), sampling: Sampling) -> Result<Self> {
        let mut command = command();
        command.args(["-f", "v4l2", "-video_size", &format!("{width}x{height}"), "-i"]).arg(device);
        Self::spawn(command, sampling, None)
    }

    fn spawn(
        mut command: Command,
        Sampling { side, fps }: Sampling,
        url: Option<Url>,
    ) -> Result<Self> {
        let max_side = side * MAX_ASPECT;
        // `dar` is the shape on display, so pixels that are not square are stretched to be.
        let height = format!("min(max({side},{side}/dar),min({max_side},{max_side}/dar))");
        let filter = format!(
            "fps={fps}:eof_action=pass,scale=w='max(1,round({height}*dar))':h='max(1,round({height}))'"
        );
        // A capital V leaves out the cover art of a sound file.
        command.args(["-map", "0:V:0", "-vf", &filter, "-pix_fmt", "rgb24"]);
        command.args([
            "-c:v",
            "ppm",
            "-threads",
            "1",
            "-f",
            "image2pipe",
            "-flush_packets",
            "1",
            "-",
        ]);
        let mut child = match command.spawn() {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                bail!("ffmpeg is not installed (apt install ffmpeg)")
            }
            spawned => spawned.context("cannot start ffmpeg")?,
        };
        let pipes = child.stdout.take().zip(child.stderr.take());
        let (stdout, stderr) = pipes.context("ffmpeg has no pipes")?;
        Ok(Self {
            child: Arc::new(Mutex::new(child)),
            frames: BufReader::new(stdout),
            complaints: Some(thread::spawn(|| last_lines(stderr))),
            url,
            max_side,
            delivered: false,
        })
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
        let lines =
            self.complaints.take().and_then(|thread| thread.join().ok()).unwrap_or_default();
        let status = self.child.lock().unwrap_or_else(PoisonError::into_inner).wait()?;
        let mut said = Vec::from(lines).join("; ");
        if let Some(url) = &self.url {
            said = url.hide_password_in(&said);
        }
        if said.contains("matches no streams") {
            bail!("it has no video stream");
        }
        match (status.success(), self.delivered) {
            (true, true) if said.is_empty() => {}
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
        match picture {
            Some(_) => self.delivered = true,
            None => self.finish()?,
        }
        Ok(picture)
    }

    fn interrupter(&self) -> Box<dyn Fn() + Send> {
        let child = Arc::clone(&self.child);
        Box::new(move || end(&child))
    }
}

impl Drop for Ffmpeg {
    fn drop(&mut self) {
        end(&self.child);
    }
}

fn command() -> Command {
    let mut command = Command::new("ffmpeg");
    command.args(["-nostdin", "-hide_banner", "-loglevel", "error"]);
    // In a group of its own, Ctrl-C reaches it through us and is not mistaken for a fault.
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    command
}

fn end(child: &Mutex<Child>) {
    let mut child = child.lock().unwrap_or_else(PoisonError::into_inner);
    if let Err(error) = child.kill().and_then(|()| child.wait()) {
        log::warn!("cannot end ffmpeg: {error}");
    }
}

/// Drains standard error, and keeps its last lines without their `[demuxer @ address]` prefixes.
pub fn last_lines(stderr: ChildStderr) -> VecDeque<String> {
    let mut lines = VecDeque::new();
    for bytes in BufReader::new(stderr).split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&bytes).replace("file:/dev/stdin: ", "");
        let unprefixed = line.strip_prefix('[').and_then(|rest| rest.split_once("] "));
        lines.push_back(unprefixed.map_or(line.as_str(), |(_, rest)| rest).trim().to_owned());
        if lines.len() > COMPLAINTS {
            lines.pop_front();
        }
    }
    lines
}
