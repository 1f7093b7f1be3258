//! How ffmpeg is told of a network camera. Any local user can read a program's arguments, so an
//! address with a password goes to its standard input instead, as a playlist or a filter graph.

use std::process::Command;
use std::sync::{Arc, LazyLock, Once};

use anyhow::{Context, Result};

use super::Url;
use super::relay::Relay;
use crate::api::config::CaptureConfig;
use crate::sys::{secret, tls};

const PROTOCOLS: &str = "pipe,data,crypto,tcp,udp,rtp,srtp,http,httpproxy,https,tls";
/// Behind the relay there is no TLS of ffmpeg's own, so that no redirect can pass the check by.
const RELAYED_PROTOCOLS: &str = "pipe,data,crypto,tcp,http";

/// A playlist can hold options from ffmpeg 5 on, whose libavformat is 59.
static PLAYLISTS_HAVE_OPTIONS: LazyLock<bool> = LazyLock::new(|| {
    let said = Command::new("ffmpeg").arg("-version").output().map(|output| output.stdout);
    let said = String::from_utf8_lossy(&said.unwrap_or_default()).into_owned();
    let version = said.lines().find_map(|line| line.strip_prefix("libavformat"));
    let major = version.and_then(|version| version.split('.').next()?.trim().parse::<u32>().ok());
    major.is_none_or(|major| major >= 59)
});

#[derive(Clone, Copy)]
pub enum Format {
    /// ffmpeg finds it out.
    Detected,
    /// One picture for each request, so many times a second.
    Snapshots(f64),
    /// JPEGs, with whatever is between them skipped.
    Jpegs,
}

#[derive(Clone)]
pub struct Stream {
    /// The relay's, if there is one.
    pub url: Url,
    pub relay: Option<Arc<Relay>>,
}

pub struct Input {
    pub arguments: Vec<String>,
    /// For its standard input.
    pub script: Option<String>,
}

impl Stream {
    pub fn open(url: &Url, config: &CaptureConfig) -> Result<Self> {
        let ca_file = config.ca_file();
        if !url.has_tls() || !(config.check_certificate || ca_file.is_some()) {
            return Ok(Self { url: url.clone(), relay: None });
        }
        let tls = tls::camera_client(ca_file.as_deref()).context("capture.ca_file")?;
        let relay = Relay::start(url.tls_server()?, tls)?;
        Ok(Self { url: url.in_the_clear_at(relay.address), relay: Some(Arc::new(relay)) })
    }

    pub fn input(&self, format: Format) -> Input {
        let (url, mut options) = (self.url.with_password(), vec![("analyzeduration", "1000000")]);
        if self.url.is_rtsp() {
            let is_relayed = self.relay.is_some();
            options.push(if is_relayed {
                ("rtsp_transport", "tcp")
            } else {
                ("rtsp_flags", "prefer_tcp")
            });
        }
        if self.shows_password() {
            static WARNING: Once = Once::new();
            let risk = "other local users can read the camera's password, which ffmpeg 5 or later would hide";
            WARNING.call_once(|| log::warn!("{risk}"));
        }
        let protocols = if self.relay.is_some() { RELAYED_PROTOCOLS } else { PROTOCOLS };
        let (flags, script) = match format {
            _ if self.shows_password() || secret::hidden(url) == url => {
                let mut arguments = words(&direct_flags(format));
                options.extend(self.relay.as_ref().map(|_| ("protocol_whitelist", protocols)));
                arguments.extend(
                    options.iter().flat_map(|(key, value)| [format!("-{key}"), (*value).into()]),
                );
                arguments.extend(["-i".into(), url.into()]);
                return Input { arguments, script: None };
            }
            Format::Detected => (String::new(), entry(url, &options)),
            // With a single entry, the loop would show the first picture for ever.
            Format::Snapshots(fps) => {
                let entry = format!("{}duration {}\n", entry(url, &[]), fps.recip());
                ("-re -stream_loop -1".into(), entry.repeat(2))
            }
            Format::Jpegs => {
                let script = Some(format!("movie=f=mjpeg:filename={}", escaped(&escaped(url))));
                return Input { arguments: words("-f lavfi -graph_file pipe:0 -i graph"), script };
            }
        };
        let flags = format!(
            "{flags} -analyzeduration 1000000 -f concat -safe 0 -protocol_whitelist {protocols} -i pipe:0"
        );
        Input { arguments: words(&flags), script: Some(format!("ffconcat version 1.0\n{script}")) }
    }

    /// With ffmpeg 4, the only way to ask for RTSP over TCP is in the arguments.
    fn shows_password(&self) -> bool {
        let url = self.url.with_password();
        secret::hidden(url) != url
            && self.url.is_rtsp()
            && !self.url.has_tls()
            && !*PLAYLISTS_HAVE_OPTIONS
    }
}

fn direct_flags(format: Format) -> String {
    match format {
        Format::Detected => String::new(),
        Format::Snapshots(fps) => {
            format!("-f image2 -pattern_type none -loop 1 -re -framerate {fps}")
        }
        Format::Jpegs => "-f mjpeg".into(),
    }
}

fn entry(url: &str, options: &[(&str, &str)]) -> String {
    let options = options.iter().filter(|_| *PLAYLISTS_HAVE_OPTIONS);
    let options: String = options.map(|(key, value)| format!("option {key} {value}\n")).collect();
    format!("file {}\n{options}", escaped(url))
}

/// For ffmpeg's parsers, each of which takes one backslash off any character.
fn escaped(text: &str) -> String {
    text.chars()
        .flat_map(|c| (c.is_ascii_punctuation() || c == ' ').then_some('\\').into_iter().chain([c]))
        .collect()
}

fn words(line: &str) -> Vec<String> {
    line.split_whitespace().map(str::to_owned).collect()
}
