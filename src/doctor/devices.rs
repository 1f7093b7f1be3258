//! The camera, the microphone and the speaker, each opened for real.

use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Result, bail};

use super::{Check, Finding};
use crate::api::config::{Config, ListeningMode, SpeechOutput};
use crate::api::event::Quote;
use crate::api::statement::Says;
use crate::capture::{Address, CaptureEvent, Ring};
use crate::daemon::Setup;
use crate::language::{Languages, Pack};
use crate::sys::child::ChildProcess;
use crate::voice::{Microphone, Speaker};

/// Frames that a camera gets to settle its exposure in.
const SETTLING: usize = 30;
const SIDE: u32 = 224;

pub fn ffmpeg() -> Finding {
    let version = || -> Result<String> {
        let mut command = Command::new("ffmpeg");
        command.arg("-version").stdin(Stdio::null()).stdout(Stdio::piped());
        let program = ChildProcess::start(command, Duration::ZERO, |_| false)?;
        let said = std::io::read_to_string(program.take_output()?)?;
        Ok(said.split_whitespace().skip(1).take(2).collect::<Vec<_>>().join(" "))
    };
    let check = Check("ffmpeg");
    match version() {
        Ok(version) => check.ok(version),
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
        _ if error.contains("docent trust") => {
            "compare that fingerprint with the one on the camera's own page, and then run that command"
        }
        _ if error.contains("pinned") => {
            "make that file one that this user can read and write, or set capture.ca_file"
        }
        _ if error.contains("Unauthorized") || error.contains(" 401 ") => {
            "correct the user name and password in source"
        }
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
fn blankness(setup: &Setup) -> Result<Option<String>> {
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
    Ok(blank.map(|state| Pack::english().text(Says::Status { state })))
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
    let words = Quote { language: "en".into(), text: "This is docent.".into() };
    match Speaker::say_whole(config, &Languages::default(), vec![words]) {
        Ok(()) => check.ok("you should have heard \"This is docent.\""),
        Err(error) => check.failed(&error, "install espeak-ng and set speech.speaker to a name from `aplay -L`, or set speech.output = \"off\""),
    }
}
