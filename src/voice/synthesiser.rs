//! A program that is given a sentence on standard input, and writes a WAV or plays it itself.

use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::convert::Converter;
use super::player::Sound;
use super::wav::Wav;
use crate::sys::child::ChildProcess;

const ESPEAK: [&str; 4] = ["espeak-ng", "-b", "1", "--stdout"];
/// espeak-ng's own rate, in words a minute.
const USUAL_RATE: f32 = 175.0;
const MOST_BYTES: u64 = 64 << 20;

pub struct Synthesiser {
    program: ChildProcess,
    output: JoinHandle<std::io::Result<Vec<u8>>>,
}

pub fn espeak(language: &str, speed: f32) -> Vec<String> {
    let rate = format!("{:.0}", USUAL_RATE * speed);
    ESPEAK.into_iter().chain(["-v", language, "-s", &rate]).map(str::to_owned).collect()
}

/// With pipes to and from it. It is killed at once when it is dropped.
pub fn start(arguments: &[impl AsRef<str>]) -> Result<ChildProcess> {
    let mut command = Command::new(arguments.first().context("the command is empty")?.as_ref());
    command
        .args(arguments[1..].iter().map(AsRef::as_ref))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    ChildProcess::start(command, Duration::ZERO, |_| true)
}

impl Synthesiser {
    pub fn start(arguments: &[impl AsRef<str>], text: &str) -> Result<Self> {
        let program = start(arguments)?;
        let (mut stdin, stdout) = (program.take_input()?, program.take_output()?);
        let line = format!("{text}\n");
        let output = thread::spawn(move || {
            // One that does not read its input says so by its exit code, if it minds.
            stdin.write_all(line.as_bytes()).ok();
            drop(stdin);
            let mut bytes = Vec::new();
            stdout.take(MOST_BYTES).read_to_end(&mut bytes).map(|_| bytes)
        });
        Ok(Self { program, output })
    }

    pub fn has_ended(&self) -> bool {
        self.output.is_finished() && self.program.has_ended()
    }

    /// All that it wrote, once it has ended well.
    pub fn output(self) -> Result<Vec<u8>> {
        let bytes = self.output.join().ok().context("its reader crashed")??;
        let ((status, said), name) = (self.program.finish()?, self.program.name());
        ensure!(status.success(), "{name} ended with {status}: {said}");
        Ok(bytes)
    }

    /// `None` if it wrote nothing, and so has played the sentence itself.
    pub fn finish(self) -> Result<Option<Sound>> {
        let name = self.program.name().to_owned();
        let bytes = self.output()?;
        let read = || {
            let mut wav = Wav::new(&bytes[..])?;
            let samples = Converter::new(wav.channels, wav.rate, wav.rate)?
                .whole(&wav.samples(bytes.len())?)?;
            anyhow::Ok(Sound::whole(samples, wav.rate))
        };
        (!bytes.is_empty())
            .then(read)
            .transpose()
            .with_context(|| format!("cannot play what {name} wrote"))
    }
}

/// At 16 kHz.
#[cfg(test)]
pub fn spoken(voice: &str, text: &str) -> Vec<f32> {
    let synthesiser =
        Synthesiser::start(&[&ESPEAK[..], &["-v", voice, "-s", "150"]].concat(), text).unwrap();
    let (mut sound, mut heard) = (synthesiser.finish().unwrap().unwrap(), Vec::new());
    // It is converted as a microphone's sound is, which some silence must follow to bring out its end.
    sound.samples.resize(sound.samples.len() + sound.rate / 25, 0.0);
    Converter::new(1, sound.rate, super::RATE).unwrap().push(&sound.samples, &mut heard).unwrap();
    heard
}
