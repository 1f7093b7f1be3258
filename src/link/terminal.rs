//! Commands from standard input, and events to standard output.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::thread::JoinHandle;
use std::time::Instant;

use crossbeam_channel::{Sender, TrySendError, bounded};

use super::journal;
use super::keys::{Keyboard, Keys};
use super::wire::{self, MAX_BYTES};
use crate::api::event::{ErrorCode, Event, Kind};
use crate::api::request::Request;
use crate::api::statement::Says;
use crate::language::{Language, Pack};
use crate::sys::heartbeat::{self, Heartbeat};
use crate::sys::text::printable;

/// Events that may wait for a reader. Beyond that, new ones are dropped.
const MAX_UNREAD: usize = 1024;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Json,
    Sentences,
    /// Each sentence follows the name of its file.
    Labelled,
}

/// Prints events from a thread of its own, so that a reader who stops reading delays nobody.
pub struct Printer {
    events: Sender<Event>,
    thread: JoinHandle<io::Result<()>>,
    is_dropping: bool,
}

impl Style {
    pub fn for_files(is_json: bool, count: usize) -> Self {
        match (is_json, count) {
            (true, _) => Self::Json,
            (false, 1) => Self::Sentences,
            (false, _) => Self::Labelled,
        }
    }
}

/// Sends each line that is not empty. The end of input ends only this thread.
/// On a terminal, single keys are commands too, for as long as the result is kept.
pub fn listen(commands: Sender<Request>) -> Option<Keyboard> {
    let keyboard = Keyboard::take();
    let has_keys = keyboard.is_some();
    heartbeat::spawn("input", move |heartbeat| {
        let mut input: Box<dyn BufRead> = match has_keys {
            true => Box::new(BufReader::new(Keys::new(io::stdin(), echo()))),
            false => Box::new(io::stdin().lock()),
        };
        while let Ok(Some(request)) = heartbeat.excused(|| next_request(&mut input)) {
            if commands.send(request).is_err() {
                break;
            }
        }
    });
    keyboard
}

/// The terminal itself, wherever the output goes.
fn echo() -> Box<dyn Write> {
    match File::options().write(true).open("/dev/stdin") {
        Ok(terminal) => Box::new(terminal),
        Err(_) => Box::new(io::stderr()),
    }
}

fn next_request(input: &mut impl BufRead) -> io::Result<Option<Request>> {
    let mut line = Vec::new();
    while line.trim_ascii().is_empty() {
        line.clear();
        if input.by_ref().take(MAX_BYTES as u64 + 1).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
    }
    let began = Instant::now();
    if line.len() > MAX_BYTES && !line.ends_with(b"\n") {
        input.skip_until(b'\n')?;
    }
    Ok(Some(wire::request(line.strip_suffix(b"\n").unwrap_or(&line), began)))
}

/// As a sentence, the error for a bad file goes to standard error, so that it is not taken for a caption.
pub fn print(event: &Event, style: Style) -> io::Result<()> {
    let line = match (style, &event.kind, &event.file) {
        (Style::Json, ..) => event.to_json(),
        (_, Kind::Error { code: ErrorCode::BadInput }, _) => {
            return writeln!(io::stderr(), "docent: error: {}", printable(&event.text));
        }
        (Style::Labelled, _, Some(file)) => printable(&format!("{file}: {}", event.sentence)),
        (_, Kind::Heard, None) => {
            let heard = || Says::Heard { text: event.text.clone() };
            let own =
                Language::built_in(&event.language).and_then(|language| language.phrase(heard()));
            printable(&own.unwrap_or_else(|| Pack::english().text(heard())))
        }
        _ => printable(&event.sentence),
    };
    writeln!(io::stdout(), "{line}")
}

impl Printer {
    pub fn start(style: Style) -> Self {
        let (events, queue) = bounded(MAX_UNREAD);
        let print_all = move |heartbeat: Heartbeat| {
            let is_stored = journal::is_standard_output();
            let events = std::iter::from_fn(|| heartbeat.receive(&queue));
            let mut events = events.filter(|event| !is_stored || journal::may_store(event));
            events.try_for_each(|event| heartbeat.excused(|| print(&event, style)))
        };
        let thread = heartbeat::spawn("output", print_all);
        Self { events, thread, is_dropping: false }
    }

    /// Returns whether there was room for it.
    pub fn send(&mut self, event: Event) -> bool {
        let is_full = matches!(self.events.try_send(event), Err(TrySendError::Full(_)));
        if is_full && !self.is_dropping {
            log::warn!("standard output is not being read, so events are being dropped");
        }
        self.is_dropping = is_full || (self.is_dropping && !self.events.is_empty());
        !is_full
    }

    /// Whether writing has failed; `finish` says how.
    pub fn has_failed(&self) -> bool {
        self.thread.is_finished()
    }

    /// Waits for the last events to be written, for as long as `keep_waiting`, which should pause, allows.
    pub fn finish(self, mut keep_waiting: impl FnMut() -> bool) -> io::Result<()> {
        drop(self.events);
        while !self.thread.is_finished() {
            if !keep_waiting() && !self.thread.is_finished() {
                return Ok(());
            }
        }
        self.thread.join().unwrap_or_else(|_| Err(io::Error::other("the printer crashed")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::request::Command;

    #[test]
    fn each_line_is_one_request_whatever_it_holds() {
        let bytes =
            [b"\n \r\nmore\r\n", "less ".repeat(9000).as_bytes(), b"\n\xff\xfe\nstop"].concat();
        let mut input = bytes.as_slice();
        let commands = std::iter::from_fn(|| next_request(&mut input).unwrap());
        let commands: Vec<_> = commands.map(|request| request.command).collect();
        let [Command::Words(more), Command::Unreadable(_), Command::Words(_), Command::Words(stop)] =
            &commands[..]
        else {
            panic!("{commands:?}")
        };
        assert_eq!([more, stop], ["more", "stop"]);
    }
}
