//! What `--source` names.

use std::fmt;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

#[derive(Clone, Debug, PartialEq)]
pub enum Address {
    FirstCamera,
    Camera(PathBuf),
    File(PathBuf),
    Stream(Url),
}

/// A stream's address. It prints without its user name and password.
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
        if let Some((scheme, rest)) = typed.split_once("://") {
            return match scheme.to_lowercase().as_str() {
                "file" => Ok(Self::File(rest.into())),
                scheme @ ("rtsp" | "rtsps" | "http" | "https") => {
                    Ok(Self::Stream(Url(format!("{scheme}://{rest}"))))
                }
                _ => bail!("{scheme}:// streams are not supported; use rtsp:// or http://"),
            };
        }
        if let Some((kind @ ("gst" | "ros"), _)) = typed.split_once(':') {
            bail!("{kind}: sources are not supported; use a camera, a file or a stream");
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

    pub fn hide_password_in(&self, text: &str) -> String {
        let Some((credentials, _)) =
            self.0.split_once("://").and_then(|(_, rest)| rest.rsplit_once('@'))
        else {
            return text.to_owned();
        };
        // ffmpeg cuts an address at these marks, and may quote any piece of it.
        let password = credentials.split_once(':').map_or("", |(_, password)| password);
        let pieces = password.split(['@', '#', '/', '?', ':']).filter(|piece| !piece.is_empty());
        let text = text.replace(&format!("{credentials}@"), "***@");
        pieces.fold(text, |text, piece| text.replace(piece, "***"))
    }
}

impl fmt::Debug for Url {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0.split_once("://").zip(self.0.rsplit_once('@')) {
            Some(((scheme, _), (_, place))) => write!(f, "{scheme}://***@{place}"),
            None => f.write_str(&self.0),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::FirstCamera => f.write_str("the first camera"),
            Self::Camera(path) | Self::File(path) => path.display().fmt(f),
            Self::Stream(url) => write!(f, "{url:?}"),
        }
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
        for refused in ["", "ftp://host/clip", "gst:videotestsrc", "ros:/image"] {
            assert!(Address::parse(refused).is_err(), "{refused}");
        }
    }

    #[test]
    fn a_password_is_never_shown() {
        let address = Address::parse("RTSP://me:top@se#cret@camera/live").unwrap();
        assert_eq!(address.to_string(), "rtsp://***@camera/live");
        let Address::Stream(url) = address else { panic!("not a stream") };
        let said = format!("{}: no host 'cret'", url.with_password());
        assert_eq!(url.hide_password_in(&said), "rtsp://***@camera/live: no host '***'");
    }
}
