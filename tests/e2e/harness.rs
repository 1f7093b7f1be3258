//! Runs docent in a folder of its own, with a cache of its own and a config that chooses the
//! `scvc` engine, which starts faster, and has no voice.

#![allow(dead_code, reason = "two test programs each use a part of it")]

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::OnceLock;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

const DOCENT: &str = env!("CARGO_BIN_EXE_docent");
/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(180);

pub struct Home(TempDir);

pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub struct Running {
    child: Child,
    lines: Receiver<String>,
}

/// A file of the public data sets.
pub fn data(name: &str) -> String {
    format!("{}/{name}", std::env::var("DOCENT_TEST_DATA").expect("DOCENT_TEST_DATA is not set"))
}

/// The user's own model folder, holding every model that can be downloaded.
pub fn models() -> &'static Path {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| {
        let pulled = finish(Command::new(DOCENT).args([
            "models",
            "pull",
            "resnet50",
            "resnet18",
            "smolvlm2-256m",
            "smolvlm2-500m",
            "whisper-base",
        ]))
        .expect(0);
        let line = pulled.stdout.lines().next().unwrap();
        Path::new(&line[line.find('/').unwrap()..]).ancestors().nth(3).unwrap().to_owned()
    })
}

pub fn finish(command: &mut Command) -> Finished {
    let output = command.output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(!stderr.contains("panicked"), "{stderr}");
    Finished { code: output.status.code(), stdout, stderr }
}

impl Home {
    pub fn new() -> Self {
        let home = Self(tempfile::tempdir().unwrap());
        home.write(
            "config/docent/docent.toml",
            format!("engine = 'scvc'\nlistening.mode = 'off'\nspeech.output = 'off'\n[models]\ndir = {:?}\ndownload = false", models()),
        );
        home
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    /// Saves what an ffmpeg filter graph draws.
    pub fn draw(&self, name: &str, graph: &str) {
        let mut ffmpeg = Command::new("ffmpeg");
        ffmpeg.args(["-v", "error", "-f", "lavfi", "-i", graph, "-preset", "ultrafast"]);
        finish(ffmpeg.arg(self.path(name))).expect(0);
    }

    /// `arguments` are parted by spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(DOCENT);
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command
            .env("XDG_CONFIG_HOME", self.path("config"))
            .env("XDG_CACHE_HOME", self.path("cache"));
        command
    }

    pub fn docent(&self, arguments: &str) -> Finished {
        finish(&mut self.command(arguments))
    }

    /// Starts `docent run --json` on `source`.
    pub fn run(&self, source: &str, arguments: &str) -> Running {
        Running::start(self.command(&format!("run --json {arguments} --source")).arg(source))
    }
}

impl Finished {
    #[track_caller]
    pub fn expect(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.stderr.contains(words), "no {words:?} in: {}", self.stderr);
        self
    }

    pub fn events(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let (sender, lines) = channel();
        std::thread::spawn(move || {
            stdout.lines().map_while(Result::ok).all(|line| sender.send(line).is_ok())
        });
        Self { child, lines }
    }

    /// The events of the next `seconds`.
    pub fn during(&mut self, seconds: f64) -> Vec<Value> {
        let deadline = Instant::now() + Duration::from_secs_f64(seconds);
        let next =
            || self.lines.recv_timeout(deadline.checked_duration_since(Instant::now())?).ok();
        std::iter::from_fn(next).map(|line| serde_json::from_str(&line).unwrap()).collect()
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// The most that has been resident, mapped files included, in millions of bytes.
    pub fn peak_megabytes(&self) -> f64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.id())).unwrap();
        let line = status.lines().find(|line| line.starts_with("VmHWM")).unwrap();
        line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() * 1024.0 / 1e6
    }

    pub fn say(&mut self, line: &str) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    /// Sends `text` and waits for the event that answers it.
    pub fn ask(&mut self, text: &str) -> Value {
        self.say(&serde_json::json!({"text": text, "request_id": text}).to_string());
        self.until("request_id", text)
    }

    pub fn close_input(&mut self) {
        self.child.stdin = None;
    }

    #[track_caller]
    pub fn next(&mut self) -> Value {
        serde_json::from_str(&self.lines.recv_timeout(PATIENCE).expect("no more events")).unwrap()
    }

    /// The next event whose `field` is `value`.
    #[track_caller]
    pub fn until(&mut self, field: &str, value: &str) -> Value {
        loop {
            let event = self.next();
            if event[field] == value {
                return event;
            }
        }
    }

    /// Waits for the end, and returns the exit code and the events not yet read.
    pub fn end(mut self) -> (Option<i32>, Vec<Value>) {
        let lines = std::iter::from_fn(|| match self.lines.recv_timeout(PATIENCE) {
            Err(std::sync::mpsc::RecvTimeoutError::Timeout) => panic!("docent did not end"),
            line => line.ok(),
        });
        let events = lines.map(|line| serde_json::from_str(&line).unwrap()).collect();
        (self.child.wait().unwrap().code(), events)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

pub fn text(event: &Value) -> &str {
    event["text"].as_str().unwrap()
}
