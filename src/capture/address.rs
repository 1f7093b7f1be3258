//! What `--source` names.

use std::fmt;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::api::config::is_ros_name;
use crate::sys::secret;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b':');

#[derive(Clone, PartialEq)]
pub enum Address {
    FirstCamera,
    Camera(PathBuf),
    File(PathBuf),
    Stream(Url),
    /// GStreamer's elements, without a sink.
    Pipeline(String),
    /// A ROS 2 topic.
    Topic(String),
}

/// A stream's address, with its password.
#[derive(Clone, PartialEq)]
pub struct Url(String);

impl Address {
    pub fn parse(typed: &str) -> Result<Self> {
        ensure!(!typed.is_empty(), "the source is empty; \"auto\" is the first camera");
        if typed.eq_ignore_ascii_case("auto") {
            return Ok(Self::FirstCamera);
        }
        if let Ok(number) = typed.parse::<u16>() {
            return Ok(Self::Camera(format!("/dev/video{number}").into()));
        }
        match typed.split_once(':').map(|(kind, rest)| (kind.to_lowercase(), rest.trim())) {
            Some((kind, rest)) if kind == "gst" => {
                ensure!(!rest.is_empty(), "gst: needs a pipeline, such as gst:videotestsrc");
                return Ok(Self::Pipeline(rest.into()));
            }
            Some((kind, rest)) if kind == "ros" => {
                ensure!(
                    is_ros_name(rest),
                    "{rest:?} is not a topic's name, such as /camera/image_raw"
                );
                return Ok(Self::Topic(rest.into()));
            }
            _ => {}
        }
        if let Some((scheme, rest)) = typed.trim().split_once("://") {
            return match scheme.to_lowercase().as_str() {
                "file" => Ok(Self::File(rest.into())),
                scheme @ ("rtsp" | "rtsps" | "http" | "https") => {
                    ensure!(
                        !rest.contains(char::is_control),
                        "the address has a line break or a tab in it"
                    );
                    Ok(Self::Stream(Url(format!("{scheme}://{}", escape_login(rest)))))
                }
                _ => bail!("{scheme}:// streams are not supported; use rtsp:// or http://"),
            };
        }
        // A camera's path need not exist yet, and may be a link of the user's own.
        let path = PathBuf::from(typed);
        let is_device = path
            .metadata()
            .map_or(path.starts_with("/dev") && !path.starts_with("/dev/shm"), |found| {
                std::os::unix::fs::FileTypeExt::is_char_device(&found.file_type())
            });
        Ok(if is_device { Self::Camera(path) } else { Self::File(path) })
    }

    pub fn is_live(&self) -> bool {
        !matches!(self, Self::File(_))
    }
}

impl Url {
    pub fn with_password(&self) -> &str {
        &self.0
    }

    pub fn is_rtsp(&self) -> bool {
        self.0.starts_with("rtsp")
    }

    pub fn has_tls(&self) -> bool {
        self.0.starts_with("rtsps:") || self.0.starts_with("https:")
    }

    /// The host and the port of an address that has TLS.
    pub fn tls_server(&self) -> Result<(String, u16)> {
        let server = self.parts().1;
        let usual = if self.is_rtsp() { 322 } else { 443 };
        let (host, port) = match server.rsplit_once(':').filter(|_| !server.ends_with(']')) {
            Some((host, port)) => {
                (host, port.parse().context("its port is not a number up to 65535")?)
            }
            None => (server, usual),
        };
        Ok((host.trim_matches(['[', ']']).into(), port))
    }

    /// The same login and path without TLS, at another address.
    pub fn in_the_clear_at(&self, address: SocketAddr) -> Self {
        let ((login, _, path), scheme) =
            (self.parts(), if self.is_rtsp() { "rtsp" } else { "http" });
        Self(format!("{scheme}://{login}{address}{path}"))
    }

    /// The login with its `@`, the host with its port, and the rest.
    fn parts(&self) -> (&str, &str, &str) {
        let rest = self.0.split_once("://").map_or("", |(_, rest)| rest);
        let (authority, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        let (login, server) = authority.split_at(authority.rfind('@').map_or(0, |at| at + 1));
        (login, server, path)
    }
}

/// People paste a password as it is, and ffmpeg would end it at the first `/`, `?` or `#`.
fn escape_login(address: &str) -> String {
    let Some((login, place)) = address.rsplit_once('@') else { return address.into() };
    let is_host = |text: &str| {
        let has_port = text.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
        has_port || text.ends_with(']') || text.parse::<Ipv4Addr>().is_ok()
    };
    // Whether the last @ is in the path or the query, after an address that is whole without it.
    let is_path = login.split_once('/').is_some_and(|(start, path)| match start.rsplit_once('@') {
        None => !start.contains(':') || is_host(start),
        Some(_) if start.contains(['#', '?']) => false,
        Some((_, host)) => {
            is_host(host) || path.contains('=') || !(place.contains('/') || is_host(place))
        }
    });
    if is_path {
        return address.into();
    }
    let plain = percent_decode_str(login).decode_utf8().unwrap_or(login.into());
    format!("{}@{place}", utf8_percent_encode(&plain, RESERVED))
}

/// Never with a password.
impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::FirstCamera => f.write_str("the first camera"),
            Self::Camera(path) | Self::File(path) => path.display().fmt(f),
            Self::Stream(url) => f.write_str(&secret::hidden(&url.0)),
            Self::Topic(topic) => write!(f, "ros:{topic}"),
            Self::Pipeline(text) => write!(f, "gst:{}", secret::hidden(text)),
        }
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_source_is_told_apart() {
        let stable = "/dev/v4l/by-id/usb-absent";
        assert_eq!(Address::parse("Auto").unwrap(), Address::FirstCamera);
        assert_eq!(Address::parse("2").unwrap(), Address::Camera("/dev/video2".into()));
        assert_eq!(Address::parse(stable).unwrap(), Address::Camera(stable.into()));
        assert_eq!(Address::parse("a:b.mp4").unwrap(), Address::File("a:b.mp4".into()));
        let pipeline = "rtspsrc location=rtsp://camera ! decodebin";
        assert_eq!(
            Address::parse(&format!("GST: {pipeline}")).unwrap(),
            Address::Pipeline(pipeline.into())
        );
        for refused in ["", "ftp://host/clip", "gst: ", "ros:"] {
            assert!(Address::parse(refused).is_err(), "{refused}");
        }
    }

    #[test]
    fn the_relay_gets_the_server_and_ffmpeg_all_the_rest() {
        for (typed, host, port, relayed) in [
            ("rtsps://me:a%40b@cam/live?x=@", "cam", 322, "rtsp://me:a%40b@127.0.0.1:9/live?x=@"),
            ("https://[::1]", "::1", 443, "http://127.0.0.1:9"),
            ("https://[::1]:8443?v=1", "::1", 8443, "http://127.0.0.1:9?v=1"),
        ] {
            let url = Url(typed.into());
            assert_eq!(url.tls_server().unwrap(), (host.into(), port));
            assert_eq!(url.in_the_clear_at(([127, 0, 0, 1], 9).into()).0, relayed);
        }
    }

    #[test]
    fn a_password_is_escaped_and_never_shown() {
        for (typed, sent, shown) in [
            (
                "RTSP://me:a@b#c/d e@cam/live",
                "rtsp://me:a%40b%23c%2Fd%20e@cam/live",
                "rtsp://***@cam/live",
            ),
            ("rtsp://me:a%40b@cam", "rtsp://me:a%40b@cam", "rtsp://***@cam"),
            ("rtsp://me:a@b/c@cam/live", "rtsp://me:a%40b%2Fc@cam/live", "rtsp://***@cam/live"),
            ("http://me:a@cam/v?to=b@c/d", "http://me:a@cam/v?to=b@c/d", "http://***@c/d"),
            ("http://me:a@cam/a@2x", "http://me:a@cam/a@2x", "http://***@2x"),
            ("rtsp://me:50%@cam", "rtsp://me:50%25@cam", "rtsp://***@cam"),
            ("http://cam/a@2x.jpg", "http://cam/a@2x.jpg", "http://cam/a@2x.jpg"),
            ("http://cam:80/a@2x.jpg", "http://cam:80/a@2x.jpg", "http://***@2x.jpg"),
        ] {
            let address = Address::parse(typed).unwrap();
            assert_eq!(address.to_string(), shown);
            assert_eq!(address, Address::Stream(Url(sent.into())), "{typed}");
        }
    }

    #[test]
    fn fuzz_addresses() {
        let seeds = [
            "rtsps://me:a@b#c/d%20e@cam:322/live?x=1",
            "https://[::1]:8/v?user=me&PWD=\"a b\"&n=2",
            "gst:rtspsrc user-pw='a b' ! 'video/x-raw' ! appsink",
            "ros:/camera/image_raw",
            "file:///dev/video0",
        ];
        crate::testing::fuzz(&seeds, |bytes| {
            let typed = String::from_utf8_lossy(bytes);
            secret::hidden_from(&typed, &secret::hidden_source(&typed));
            let Ok(address) = Address::parse(&typed) else { return };
            assert!(!address.to_string().is_empty() || typed.trim().ends_with("://"));
            if let Address::Stream(url) = address {
                url.tls_server().ok();
                assert!(!url.in_the_clear_at(([127, 0, 0, 1], 9).into()).0.contains('\n'));
            }
        });
    }
}
