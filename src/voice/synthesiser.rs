//! A program that is given a sentence on standard input, and writes a WAV or plays it itself.

use std::io::{ErrorKind, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::thread::{self, JoinHandle};

use anyhow::{Context, Result, bail, ensure};
use rustix::process::{Pid, Signal, kill_process_group};

use super::convert::Converter;
use super::player::Sound;
use super::wav::Wav;
use crate::capture::last_lines;

pub const ESPEAK: [&str; 4] = ["espeak-ng", "-b", "1", "--stdout"];
const MOST_BYTES: u64 = 64 << 20;

/// A child process. Dropping it ends the child, and any that it started.
pub struct Program(pub Child);

pub struct Synthesiser {
    name: String,
    program: Program,
    output: JoinHandle<(std::io::Result<Vec<u8>>, String)>,
}

impl Program {
    pub fn start(arguments: &[impl AsRef<str>], complaints: Stdio) -> Result<Self> {
        let name = arguments.first().context("the command is empty")?.as_ref();
        let mut command = Command::new(name);
        command.args(arguments[1..].iter().map(AsRef::as_ref)).process_group(0);
        match command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(complaints).spawn() {
            Err(error) if error.kind() == ErrorKind::NotFound => bail!("{name} is not installed"),
            spawned => spawned.map(Self).with_context(|| format!("cannot start {name}")),
        }
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // Once it has been waited for, its number may be another's.
        if matches!(self.0.try_wait(), Ok(None)) {
            kill_process_group(Pid::from_child(&self.0), Signal::KILL).ok();
            self.0.wait().ok();
        }
    }
}

impl Synthesiser {
    pub fn start(arguments: &[impl AsRef<str>], text: &str) -> Result<Self> {
        let mut program = Program::start(arguments, Stdio::piped())?;
        let Child { stdin, stdout, stderr, .. } = &mut program.0;
        let pipes = stdin.take().zip(stdout.take()).zip(stderr.take());
        let ((mut stdin, stdout), stderr) = pipes.context("it has no pipes")?;
        let line = format!("{text}\n");
        let output = thread::spawn(move || {
            let complaints = thread::spawn(|| last_lines(stderr));
            // One that does not read its input says so by its exit code, if it minds.
            stdin.write_all(line.as_bytes()).ok();
            drop(stdin);
            let mut bytes = Vec::new();
            let read = stdout.take(MOST_BYTES).read_to_end(&mut bytes).map(|_| bytes);
            (read, Vec::from(complaints.join().unwrap_or_default()).join("; "))
        });
        Ok(Self { name: arguments[0].as_ref().into(), program, output })
    }

    pub fn has_ended(&mut self) -> Result<bool> {
        Ok(self.output.is_finished() && self.program.0.try_wait()?.is_some())
    }

    /// `None` if it wrote nothing, and so has played the sentence itself.
    pub fn finish(mut self) -> Result<Option<Sound>> {
        let (bytes, said) = self.output.join().ok().context("its reader crashed")?;
        let (status, bytes, name) = (self.program.0.wait()?, bytes?, self.name);
        ensure!(status.success(), "{name} ended with {status}: {said}");
        let read = || {
            let mut wav = Wav::new(&bytes[..])?;
            let samples = Converter::new(wav.channels, wav.rate, wav.rate)?
                .whole(&wav.samples(bytes.len())?)?;
            anyhow::Ok(Sound { samples, rate: wav.rate })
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
    synthesiser.finish().unwrap().unwrap().at(super::RATE).unwrap()
}
