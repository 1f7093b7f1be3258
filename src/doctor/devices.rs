//! The camera, the microphone and the speaker, each opened for real.

use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Result, bail};

use super::{Check, Finding};
use crate::api::config::{Config, ListeningMode, SpeechOutput};
use crate::api::event::Kind;
use crate::capture::{Address, CaptureEvent, Ring};
use crate::daemon::Setup;
use crate::sys::child::ChildProcess;
use crate::voice::{Microphone, Speaker};

/// Frames that a camera gets to settle its exposure in.
const SETTLING: usize = 30;
const SIDE: u32 = 224;

pub fn ffmpeg() -> Finding {
    let words = |flag| -> Result<Vec<String>> {
        let mut command = Command::new("ffmpeg");
        command.arg(flag).stdin(Stdio::null()).stdout(Stdio::piped());
        let program = ChildProcess::start(command, Duration::ZERO, |_| false)?;
        let said = std::io::read_to_string(program.take_output()?)?;
        Ok(said.split_whitespace().map(str::to_owned).collect())
    };
    let check = Check("ffmpeg");
    match words("-version").and_then(|version| Ok((version, words("-protocols")?))) {
        Ok((_, protocols)) if !protocols.contains(&"tls".into()) => check.warning(
            "it has no TLS, so it cannot read https:// or rtsps://",
            "for those, install the distribution's own ffmpeg in place of NVIDIA's",
        ),
        Ok((version, _)) => check.ok(version.get(1..3).unwrap_or_default().join(" ")),
        Err(error) => check.failed(&error, "sudo apt install ffmpeg"),
    }
}

pub fn camera(setup: &Setup) -> Finding {
    let (check, address) = (Check("camera"), &setup.address);
    let error = match blankness(setup) {
        Ok(None) => return check.ok(format!("{address} sends pictures")),
        Ok(Some(blank)) => {
            return check
                .warning(&format!("{address}: {blank}"), "uncover the lens, and light the scene");
        }
        Err(error) => error.to_string(),
    };
    let fix = match address {
        _ if error.contains("busy") => {
            "another program has it; if that is the service, `sudo systemctl stop docent`"
        }
        _ if error.contains("401") => "correct the user name and password in source",
        _ if error.contains("capture.ca_file") => {
            "save the camera's certificate as PEM, and name it in capture.ca_file"
        }
        Address::FirstCamera | Address::Camera(_) => {
            "plug it in, and set source to one of /dev/v4l/by-id/*; a CSI camera needs jetson.toml"
        }
        Address::File(_) => "set source to a video or a picture that this user can read",
        Address::Stream(_) => {
            "check the address and the network; for a slow start, raise capture.first_frame_seconds"
        }
        Address::Topic(_) => {
            "compare with `ros2 topic list`, and give docent the publisher's ROS_DOMAIN_ID"
        }
        Address::Pipeline(_) => {
            "try it with `gst-launch-1.0 PIPELINE ! fakesink`; on a Jetson, restart nvargus-daemon"
        }
    };
    check.failed(&error, fix)
}

/// Why the source's frames show nothing, if they do not.
fn blankness(setup: &Setup) -> Result<Option<Kind>> {
    let ring = Ring::new(setup.config.window, 1);
    let feed = setup.feed(SIDE, setup.join_ros()?, ring);
    let mut blank = None;
    for events in feed
        .events
        .iter()
        .filter(|events| !matches!(events, CaptureEvent::Dropped(_)))
        .take(SETTLING)
    {
        match events {
            CaptureEvent::Frame(frame) if frame.thumbnail.blank().is_none() => return Ok(None),
            CaptureEvent::Frame(frame) => blank = frame.thumbnail.blank(),
            CaptureEvent::Dropped(_) => {}
            CaptureEvent::Lost(reason) => bail!(reason),
            CaptureEvent::Ended(result) => result.map_err(|error| anyhow::anyhow!("{error:#}"))?,
        }
    }
    Ok(blank.map(Kind::status))
}

pub fn microphone(config: &Config) -> Finding {
    let check = Check("microphone");
    if config.listening.mode == ListeningMode::Off {
        return check.skipped("listening.mode is off");
    }
    match Microphone::open(&config.listening.microphone).and_then(Microphone::peak) {
        Ok(0.0) => check.warning("it sends pure silence", "unmute it, or set listening.microphone to another of `arecord -L`"),
        Ok(peak) => check.ok(format!("it hears sound, at up to {:.0} dB", 20.0 * peak.log10())),
        Err(error) => check.failed(&error, "plug one in and set listening.microphone to a name from `arecord -L`, or set listening.mode = \"off\""),
    }
}

pub fn speaker(config: &Config) -> Finding {
    let check = Check("speaker");
    if config.speech.output == SpeechOutput::Off {
        return check.skipped("speech.output is off");
    }
    match Speaker::check(config.speech.clone(), "This is docent.") {
        Ok(()) => check.ok("you should have heard \"This is docent.\""),
        Err(error) => check.failed(&error, "install espeak-ng and set speech.speaker to a name from `aplay -L`, or set speech.output = \"off\""),
    }
}
