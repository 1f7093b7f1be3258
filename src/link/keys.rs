//! Commands from a terminal: a single key at the start of a line, or a typed line.
//!
//! No letter is a key, since any may begin a prompt. Nothing but what is typed is echoed, and the
//! cursor is never moved, so a screen reader sees plain lines.

use std::io::{self, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::termios::{self, LocalModes, OptionalActions, SpecialCodeIndex, Termios};

const ESCAPE: u8 = 0x1b;
const END_OF_INPUT: u8 = 4;
const ERASE_LINE: u8 = 0x15;

/// While it lasts, the terminal passes on each key as it is pressed.
pub struct Keyboard {
    usual: Termios,
    /// A shell sets the terminal back when it suspends a program.
    was_resumed: Arc<AtomicBool>,
}

/// Turns keys into lines.
pub struct Keys<R, W> {
    input: R,
    echo: W,
    typed: String,
    /// Of a character that is not yet whole.
    bytes: Vec<u8>,
    lines: Vec<u8>,
}

impl Keyboard {
    /// `None` unless standard input is a terminal that this process has to itself.
    pub fn take() -> Option<Self> {
        let keyboard =
            Self { usual: termios::tcgetattr(io::stdin()).ok()?, was_resumed: Arc::default() };
        signal_hook::flag::register(
            signal_hook::consts::SIGCONT,
            Arc::clone(&keyboard.was_resumed),
        )
        .ok()?;
        keyboard.pass_keys().then_some(keyboard)
    }

    /// Whether the terminal has been closed.
    pub fn is_gone(&self) -> bool {
        termios::tcgetattr(io::stdin()).is_err()
    }

    pub fn keep(&self) {
        if self.was_resumed.swap(false, Ordering::Relaxed) {
            self.pass_keys();
        }
    }

    fn pass_keys(&self) -> bool {
        let mut modes = self.usual.clone();
        modes.local_modes.remove(LocalModes::ICANON | LocalModes::ECHO);
        modes.special_codes[SpecialCodeIndex::VMIN] = 1;
        modes.special_codes[SpecialCodeIndex::VTIME] = 0;
        set(&modes)
    }
}

impl Drop for Keyboard {
    fn drop(&mut self) {
        set(&self.usual);
    }
}

/// In the background, trying would stop the process.
fn set(modes: &Termios) -> bool {
    let is_in_background =
        termios::tcgetpgrp(io::stdin()).is_ok_and(|group| group != rustix::process::getpgrp());
    !is_in_background && termios::tcsetattr(io::stdin(), OptionalActions::Now, modes).is_ok()
}

impl<R: Read, W: Write> Keys<R, W> {
    pub fn new(input: R, echo: W) -> Self {
        Self { input, echo, typed: String::new(), bytes: Vec::new(), lines: Vec::new() }
    }

    /// Takes one key from the start of `pressed`, and returns the rest.
    fn press<'a>(&mut self, pressed: &'a [u8]) -> &'a [u8] {
        let length = match pressed {
            [ESCAPE, b'[' | b'O', rest @ ..] => {
                rest.iter().position(|&byte| byte >= b'@').map_or(pressed.len(), |at| at + 3)
            }
            _ => 1,
        };
        let (key, rest) = pressed.split_at(length);
        match (key, self.typed.is_empty()) {
            ([ESCAPE], _) => self.send("stop"),
            ([b'+' | b'='] | [ESCAPE, _, b'A'], true) => self.send("more"),
            ([b'-'] | [ESCAPE, _, b'B'], true) => self.send("less"),
            ([b'/' | b'?'], true) => self.send("describe"),
            ([b'.'], true) => self.send("repeat"),
            ([b' '], true) => self.send("listen"),
            ([b'\n' | b'\r'], _) => {
                let line = std::mem::take(&mut self.typed);
                self.show("\n");
                self.send(&line);
            }
            ([0x7f | 8], _) => self.erase(1),
            ([ERASE_LINE], _) => self.erase(usize::MAX),
            (&[byte], _) if byte >= b' ' && self.typed.len() <= super::wire::MAX_BYTES => {
                self.bytes.push(byte);
                let is_unfinished =
                    str::from_utf8(&self.bytes).is_err_and(|error| error.error_len().is_none());
                if !is_unfinished {
                    let character = String::from_utf8_lossy(&std::mem::take(&mut self.bytes))
                        .replace(char::is_control, "");
                    self.show(&character);
                    self.typed += &character;
                }
            }
            _ => {}
        }
        rest
    }

    fn send(&mut self, line: &str) {
        self.lines.extend(line.bytes().chain([b'\n']));
    }

    fn erase(&mut self, count: usize) {
        let erased = std::iter::from_fn(|| self.typed.pop()).take(count).count();
        self.show(&"\x08 \x08".repeat(erased));
    }

    fn show(&mut self, text: &str) {
        // Typing works without its echo.
        self.echo.write_all(text.as_bytes()).ok();
    }
}

impl<R: Read, W: Write> Read for Keys<R, W> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut pressed = [0; 4096];
        while self.lines.is_empty() {
            let count = self.input.read(&mut pressed)?;
            if count == 0 || (pressed[0] == END_OF_INPUT && self.typed.is_empty()) {
                return Ok(0);
            }
            let mut rest = &pressed[..count];
            while !rest.is_empty() {
                rest = self.press(rest);
            }
        }
        let count = self.lines.as_slice().read(buffer)?;
        self.lines.drain(..count);
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_a_command_only_at_the_start_of_a_line() {
        let (mut lines, mut echo) = (String::new(), Vec::new());
        let pressed = "+-/. \x1b[A\x1bOB\x1b[3~more\ra t-shirx\x7ft.\njunk\x15café\n\x1b";
        Keys::new(pressed.as_bytes(), &mut echo).read_to_string(&mut lines).unwrap();
        assert_eq!(
            lines.replace('\n', "|"),
            "more|less|describe|repeat|listen|more|less|more|a t-shirt.|café|stop|"
        );
        assert!(echo.starts_with(b"more\na t-shirx\x08 \x08t.\n"));
    }
}
