//! Frames from a topic.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use futures_util::StreamExt;
use parking_lot::Mutex;
use rustdds::no_key::SimpleDataReaderCdr;
use serde::de::DeserializeOwned;
use tokio::runtime::Runtime;

use super::messages::{CompressedImage, Image, Message};
use super::node::{Node, Qos};
use crate::api::event::SourceTime;
use crate::capture::pixels::{self, Format, Layout};
use crate::capture::{FrameMetadata, Opener, Picture, RateLimiter, Sampling, Source};

/// The time in which a publisher that is there is found.
const DISCOVERY: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(100);
/// Unreadable frames in a row that are put up with.
const MAX_CORRUPT: usize = 10;

enum Reader {
    Raw(SimpleDataReaderCdr<Image>),
    Compressed(SimpleDataReaderCdr<CompressedImage>),
}

struct TopicSource {
    reader: Arc<Reader>,
    runtime: Runtime,
    sampling: Sampling,
    limiter: RateLimiter,
    is_interrupted: Arc<AtomicBool>,
    time: Option<SourceTime>,
}

/// The subscription lasts from one opening to the next, so that it need not be discovered again.
pub fn opener(node: Arc<Node>, topic: &str, sampling: Sampling) -> Opener {
    let (topic, kept) = (format!("rt{}", node.resolve(topic)), Mutex::new(None));
    Arc::new(move || {
        let mut kept = kept.lock();
        let reader = kept.take().map_or_else(|| subscribe(&node, &topic).map(Arc::new), Ok)?;
        // What came while nobody was reading is not the present.
        match &**kept.insert(Arc::clone(&reader)) {
            Reader::Raw(reader) => drop(newest(reader)),
            Reader::Compressed(reader) => drop(newest(reader)),
        }
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
        let (limiter, is_interrupted) = (RateLimiter::new(sampling.fps), Arc::default());
        Ok(Box::new(TopicSource { reader, runtime, sampling, limiter, is_interrupted, time: None }))
    })
}

fn subscribe(node: &Node, topic: &str) -> Result<Reader> {
    let deadline = Instant::now() + DISCOVERY;
    loop {
        let published = node.published();
        match published.iter().find(|(name, _)| name == topic).map(|(_, kind)| kind.as_str()) {
            Some(Image::TYPE) => return node.reader(topic, Qos::Newest).map(Reader::Raw),
            Some(CompressedImage::TYPE) => {
                return node.reader(topic, Qos::Newest).map(Reader::Compressed);
            }
            Some(other) => bail!("it carries {other}, not Image or CompressedImage"),
            None if Instant::now() < deadline => std::thread::sleep(POLL),
            None => {
                let images = published.iter().filter(|(_, kind)| {
                    [Image::TYPE, CompressedImage::TYPE].contains(&kind.as_str())
                });
                let mut names: Vec<_> =
                    images.map(|(name, _)| name.trim_start_matches("rt")).collect();
                names.sort_unstable();
                bail!(
                    "nobody publishes it (image topics in this ROS_DOMAIN_ID: [{}])",
                    names.join(", ")
                )
            }
        }
    }
}

fn newest<M: DeserializeOwned + 'static>(reader: &SimpleDataReaderCdr<M>) -> Option<M> {
    reader.drain_read_notifications();
    std::iter::from_fn(|| reader.try_take_one().ok()?).last().map(|sample| sample.into_value())
}

impl TopicSource {
    /// The newest message, after a short wait for one.
    fn take<M: DeserializeOwned + 'static>(
        &mut self,
        reader: &SimpleDataReaderCdr<M>,
    ) -> Option<Result<M>> {
        let next = async {
            tokio::time::timeout(POLL, std::pin::pin!(reader.as_async_stream()).next()).await
        };
        let first = self.runtime.block_on(next).ok()??.map(|sample| sample.into_value());
        let message = newest(reader).map_or(first.context("a message cannot be read"), Ok);
        self.limiter.takes(Instant::now()).then_some(message)
    }
}

impl Source for TopicSource {
    fn next_picture(&mut self) -> Result<Option<Picture>> {
        let mut corrupt = 0;
        while !self.is_interrupted.load(Ordering::Relaxed) {
            let taken = match &*Arc::clone(&self.reader) {
                Reader::Raw(reader) => self.take(reader).map(|image| {
                    image.and_then(|image| Ok((convert(&image)?, image.header.stamp)))
                }),
                Reader::Compressed(reader) => self.take(reader).map(|image| {
                    image.and_then(|image| Ok((pixels::decode(&image.data)?, image.header.stamp)))
                }),
            };
            match taken {
                Some(Ok((picture, time))) => {
                    self.time = Some(time);
                    return self.sampling.fit(picture).map(Some);
                }
                Some(Err(error)) if corrupt == MAX_CORRUPT => return Err(error),
                Some(Err(_)) => corrupt += 1,
                None => {}
            }
        }
        Ok(None)
    }

    fn metadata(&self) -> FrameMetadata {
        FrameMetadata::taken_at(self.time)
    }

    fn interrupter(&self) -> Box<dyn Fn() + Send> {
        let is_interrupted = Arc::clone(&self.is_interrupted);
        Box::new(move || is_interrupted.store(true, Ordering::Relaxed))
    }
}

fn convert(image: &Image) -> Result<Picture> {
    let format = match image.encoding.as_str() {
        "rgb8" => Format::Packed(3, [0, 1, 2]),
        "bgr8" | "8UC3" => Format::Packed(3, [2, 1, 0]),
        "rgba8" => Format::Packed(4, [0, 1, 2]),
        "bgra8" => Format::Packed(4, [2, 1, 0]),
        "mono8" | "8UC1" => Format::Packed(1, [0; 3]),
        "yuv422" | "uyvy" => Format::Uyvy,
        "yuv422_yuy2" | "yuyv" => Format::Yuyv,
        "nv12" => Format::Nv12,
        other => bail!(
            "its encoding is {other:.32}, not rgb8, bgr8, rgba8, bgra8, mono8, yuv422, yuv422_yuy2 or nv12"
        ),
    };
    let [width, height, stride] =
        [image.width, image.height, image.step].map(|count| count as usize);
    pixels::convert(&image.data, Layout { format, width, height, stride })
}

#[cfg(test)]
mod tests {
    use rustdds::RepresentationIdentifier;
    use rustdds::serialization::deserialize_from_cdr_with_rep_id;

    use super::super::messages::Head;
    use super::super::parameters::Value;
    use super::*;

    fn read<M: DeserializeOwned>(bytes: &[u8]) -> Result<M> {
        Ok(deserialize_from_cdr_with_rep_id(bytes, RepresentationIdentifier::CDR_LE)?.0)
    }

    #[test]
    fn fuzz_ros_messages() {
        let numbers = |all: &[u32]| all.iter().flat_map(|number| number.to_le_bytes()).collect();
        let sized = |bytes: &[u8]| [numbers(&[bytes.len() as u32]), bytes.to_vec()].concat();
        let header = || [numbers(&[1, 2]), sized(b"cam\0")].concat();
        // The three bytes after an encoding of four letters are `is_bigendian` and padding.
        let raw = |encoding: &[u8]| {
            [
                header(),
                numbers(&[2, 2]),
                sized(encoding),
                vec![0; 3],
                numbers(&[6]),
                sized(&[9; 18]),
            ]
            .concat()
        };
        let jpeg = crate::testing::picture((8, 8), |x, _| x as u8).to_jpeg().unwrap();
        let seeds = [
            raw(b"rgb8\0"),
            raw(b"nv12\0"),
            raw(b"yuyv\0"),
            [header(), sized(b"jpg\0"), sized(&jpeg)].concat(),
            [numbers(&[1]), sized(b"detail\0"), vec![0; 64]].concat(),
        ];
        assert!(seeds[..3].iter().all(|raw| read(raw).and_then(|image| convert(&image)).is_ok()));
        crate::testing::fuzz(&seeds, |bytes| {
            read(bytes).and_then(|image| convert(&image)).ok();
            read(bytes).and_then(|image: CompressedImage| pixels::decode(&image.data)).ok();
            read::<Vec<(String, Value)>>(bytes).ok();
            read::<Head>(bytes).ok();
        });
    }
}
