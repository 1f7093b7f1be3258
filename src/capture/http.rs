//! Cameras behind an HTTP address. Some send no stream that ffmpeg knows, so it is told what they are.

use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;

use super::ffmpeg::Ffmpeg;
use super::stream::{Format, Stream};
use super::{FrameMetadata, Picture, Sampling, Source};

/// The most requests in a second to an address that gives one picture each time.
const SNAPSHOTS_IN_A_SECOND: f64 = 4.0;

type Interrupter = Box<dyn Fn() + Send>;

pub struct HttpCamera {
    stream: Stream,
    sampling: Sampling,
    ffmpeg: Ffmpeg,
    /// Whether ffmpeg has been left to find the format.
    is_first_try: bool,
    /// That of the present ffmpeg, and `None` once it has been used.
    interrupter: Arc<Mutex<Option<Interrupter>>>,
}

impl HttpCamera {
    pub fn open(stream: Stream, sampling: Sampling) -> Result<Self> {
        let ffmpeg = Ffmpeg::stream(&stream, Format::Detected, sampling)?;
        let interrupter = Arc::new(Mutex::new(Some(ffmpeg.interrupter())));
        Ok(Self { stream, sampling, ffmpeg, is_first_try: true, interrupter })
    }

    fn reopen(&mut self, format: Format, sampling: Sampling) -> Result<Option<Picture>> {
        self.is_first_try = false;
        self.ffmpeg = Ffmpeg::stream(&self.stream, format, sampling)?;
        match &mut *self.interrupter.lock() {
            Some(interrupter) => *interrupter = self.ffmpeg.interrupter(),
            None => return Ok(None),
        }
        self.ffmpeg.next_picture()
    }
}

impl Source for HttpCamera {
    fn next_picture(&mut self) -> Result<Option<Picture>> {
        match self.ffmpeg.next_picture() {
            // ffmpeg may complain of the end of a picture whose length was not given.
            Ok(None) | Err(_) if self.is_first_try && self.ffmpeg.is_reading_pictures() => {
                let fps = self.sampling.fps.min(SNAPSHOTS_IN_A_SECOND);
                self.reopen(Format::Snapshots(fps), Sampling { fps, ..self.sampling })
            }
            // JPEGs with a boundary that is missing or wrong.
            Err(error) if self.is_first_try && self.ffmpeg.found_no_format() => {
                self.reopen(Format::Jpegs, self.sampling).ok().flatten().map(Some).ok_or(error)
            }
            other => other,
        }
    }

    fn skip_picture(&mut self) -> Result<bool> {
        // After a single picture, only `next_picture` knows to ask again.
        match self.is_first_try && self.ffmpeg.is_reading_pictures() {
            true => Ok(self.next_picture()?.is_some()),
            false => self.ffmpeg.skip_picture(),
        }
    }

    fn metadata(&self) -> FrameMetadata {
        self.ffmpeg.metadata()
    }

    fn interrupter(&self) -> Interrupter {
        let interrupter = Arc::clone(&self.interrupter);
        Box::new(move || interrupter.lock().take().into_iter().for_each(|interrupt| interrupt()))
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use super::*;
    use crate::api::config::Config;
    use crate::capture::Url;
    use crate::testing::view;

    #[test]
    fn a_camera_that_gives_one_picture_at_a_time_is_asked_again_after_a_skip() -> Result<()> {
        let (server, jpeg) = (TcpListener::bind("127.0.0.1:0")?, view(1, 0).to_jpeg()?);
        let url = Url::parse(&format!("http://{}/now.jpg", server.local_addr()?))?;
        let head = "HTTP/1.1 200 OK\r\nContent-Type: image/jpeg\r\nConnection: close";
        let head = format!("{head}\r\nContent-Length: {}\r\n\r\n", jpeg.len());
        let reply = [head.as_bytes(), &jpeg].concat();
        std::thread::spawn(move || {
            for mut client in server.incoming().flatten() {
                let mut request = BufReader::new(&client).lines().map_while(Result::ok);
                request.find(String::is_empty);
                client.write_all(&reply).ok();
            }
        });
        let stream = Stream::open(&url, &Config::load(None, &[])?.capture)?;
        let mut camera = HttpCamera::open(stream, Sampling { side: None, fps: 20.0 })?;
        let first = camera.next_picture()?;
        assert!(first.is_some() && camera.skip_picture()? && camera.skip_picture()?);
        assert!(camera.next_picture()? == first);
        Ok(())
    }
}
