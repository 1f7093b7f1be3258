//! WAV from a pipe, whose header cannot know how long it is.

use std::io::{self, Read};

use anyhow::{Context, Result, bail, ensure};

const FLOAT: u16 = 3;
const EXTENSIBLE: u16 = 0xfffe;

pub struct Wav<R> {
    reader: io::Take<R>,
    pub channels: usize,
    pub rate: usize,
    is_float: bool,
}

impl<R: Read> Wav<R> {
    /// Of 16-bit or float samples.
    pub fn new(mut reader: R) -> Result<Self> {
        let mut bytes = |count: u32| -> Result<Vec<u8>> {
            let mut bytes = Vec::new();
            reader.by_ref().take(count.into()).read_to_end(&mut bytes)?;
            ensure!(bytes.len() == count as usize, "it is not a whole WAV");
            Ok(bytes)
        };
        let start = bytes(12)?;
        ensure!(start.starts_with(b"RIFF") && start.ends_with(b"WAVE"), "it is not a WAV");
        let mut format = Vec::new();
        let length = loop {
            let head = bytes(8)?;
            let length = u32::from_le_bytes([head[4], head[5], head[6], head[7]]);
            match &head[..4] {
                b"data" => break length,
                b"fmt " => format = bytes(length)?,
                _ => drop(bytes(length.saturating_add(length % 2))?),
            }
        };
        let half = |at: usize| {
            let pair =
                format.get(at..).and_then(<[u8]>::first_chunk).context("it has no format")?;
            anyhow::Ok(u16::from_le_bytes(*pair))
        };
        let kind = if half(0)? == EXTENSIBLE { half(24)? } else { half(0)? };
        let is_float = match (kind, half(14)?) {
            (1, 16) => false,
            (FLOAT, 32) => true,
            _ => bail!("its samples are neither 16-bit nor float"),
        };
        let is_unknown = length == 0 || length >= 0x7fff_0000;
        let reader = reader.take(if is_unknown { u64::MAX } else { length.into() });
        let rate = usize::from(half(4)?) + (usize::from(half(6)?) << 16);
        Ok(Self { reader, channels: half(2)?.into(), rate, is_float })
    }

    /// Up to `count` more, interleaved. None are left if it returns none.
    pub fn samples(&mut self, count: usize) -> io::Result<Vec<f32>> {
        let (mut bytes, width) = (Vec::new(), if self.is_float { 4 } else { 2 });
        self.reader.by_ref().take(width * count as u64).read_to_end(&mut bytes)?;
        Ok(if self.is_float {
            bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
        } else {
            from_16_bits(&bytes).collect()
        })
    }
}

pub fn from_16_bits(bytes: &[u8]) -> impl Iterator<Item = f32> {
    bytes.as_chunks().0.iter().map(|&bytes| f32::from(i16::from_le_bytes(bytes)) / 32768.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_kinds_are_read_and_one_cut_anywhere_never_panics() {
        for codec in ["pcm_s16le", "pcm_f32le"] {
            let flags = format!(
                "-v error -f lavfi -i aevalsrc=0.25|-0.5:s=96000:d=0.01 -c:a {codec} -f wav -"
            );
            let bytes = std::process::Command::new("ffmpeg")
                .args(flags.split(' '))
                .output()
                .unwrap()
                .stdout;
            let mut wav = Wav::new(&bytes[..]).unwrap();
            assert_eq!((wav.channels, wav.rate), (2, 96_000));
            assert_eq!(wav.samples(9999).unwrap(), [0.25, -0.5].repeat(960));
            assert!((0..44).all(|end| Wav::new(&bytes[..end]).is_err()));
        }
    }

    #[test]
    fn fuzz_wav() {
        let seeds = ["pcm_s16le -ar 22050", "pcm_f32le -ac 3"].map(|codec| {
            let flags = format!("-v error -f lavfi -i sine=d=0.003 -c:a {codec} -f wav -");
            std::process::Command::new("ffmpeg").args(flags.split(' ')).output().unwrap().stdout
        });
        crate::testing::fuzz(&seeds, |bytes| {
            let convert = |mut wav: Wav<&[u8]>| {
                let converter =
                    crate::voice::convert::Converter::new(wav.channels, wav.rate, 16_000)?;
                converter.whole(&wav.samples(bytes.len())?)
            };
            assert!(
                Wav::new(bytes).and_then(convert).unwrap_or_default().iter().all(|x| x.is_finite())
            );
        });
    }
}
