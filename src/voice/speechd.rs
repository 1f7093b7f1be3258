//! A client of speech-dispatcher. It starts from the user's own voice, rate and volume.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use crossbeam_channel::{Receiver, TryRecvError, bounded};

use crate::voice::{Urgency, VoiceSettings};

const REPLY_WITHIN: Duration = Duration::from_secs(5);
/// Rates and volumes go from -100 to 100.
const STEP: i32 = 25;
const ENDED: u16 = 702;
const CANCELLED: u16 = 703;

/// Its code, and the text of its first line.
type Message = (u16, String);

pub struct Dispatcher {
    socket: UnixStream,
    replies: Receiver<Message>,
    events: Receiver<Message>,
    /// The number of the last sentence, and its last event.
    sentence: (String, u16),
    voice: VoiceSettings,
    /// The user's own rate and volume, once they have been asked for.
    usual: Option<[i32; 2]>,
}

impl Dispatcher {
    /// It does not start one.
    pub fn connect() -> Result<Self> {
        let path = socket_path()?;
        let socket = UnixStream::connect(&path)
            .with_context(|| format!("speech-dispatcher is not at {}", path.display()))?;
        socket.set_write_timeout(Some(REPLY_WITHIN))?;
        let ((replier, replies), (notifier, events)) = (bounded(1), bounded(64));
        let lines = BufReader::new(socket.try_clone()?).lines();
        std::thread::spawn(move || {
            let mut first = None;
            for line in lines.map_while(Result::ok) {
                let text = first
                    .get_or_insert_with(|| line.get(4..).unwrap_or_default().to_owned())
                    .clone();
                if let Some((code, _)) = line.split_once(' ').filter(|(code, _)| code.len() == 3) {
                    let queue = if code.starts_with('7') { &notifier } else { &replier };
                    first = None;
                    if queue.send((code.parse().unwrap_or_default(), text)).is_err() {
                        break;
                    }
                }
            }
        });
        let mut dispatcher = Self {
            socket,
            replies,
            events,
            sentence: Default::default(),
            voice: VoiceSettings::default(),
            usual: None,
        };
        for setting in ["CLIENT_NAME user:docent:main", "SSML_MODE off", "NOTIFICATION all on"] {
            dispatcher.ask(&format!("SET self {setting}"))?;
        }
        Ok(dispatcher)
    }

    pub fn set_voice(&mut self, voice: VoiceSettings) -> Result<()> {
        if std::mem::replace(&mut self.voice, voice) == voice {
            return Ok(());
        }
        let usual = match self.usual {
            Some(usual) => usual,
            None => {
                [self.ask("GET RATE")?.trim().parse()?, self.ask("GET VOLUME")?.trim().parse()?]
            }
        };
        self.usual = Some(usual);
        for (name, value) in
            [("RATE", usual[0] + STEP * voice.rate), ("VOLUME", usual[1] + STEP * voice.volume)]
        {
            if value.abs() > 100 {
                log::warn!("speech-dispatcher's {name} is at its limit");
            }
            self.ask(&format!("SET self {name} {}", value.clamp(-100, 100)))?;
        }
        Ok(())
    }

    /// `code` has only letters.
    pub fn set_language(&mut self, code: &str) -> Result<()> {
        self.ask(&format!("SET self LANGUAGE {code}")).map(drop)
    }

    /// `text` is one line. Narration gives way to a screen reader, and is dropped if that is speaking.
    pub fn say(&mut self, text: &str, urgency: Urgency) -> Result<()> {
        let priority = match urgency {
            Urgency::Narration => "notification",
            Urgency::Announcement | Urgency::Answer | Urgency::Alert => "message",
            Urgency::Fault => "important",
        };
        self.ask(&format!("SET self PRIORITY {priority}"))?;
        self.ask("SPEAK")?;
        // A line that starts with a full stop would end the text.
        self.sentence = (self.ask(&format!(" {text}\r\n."))?, 0);
        Ok(())
    }

    pub fn cancel(&mut self) -> Result<()> {
        self.ask("CANCEL self").map(drop)
    }

    pub fn has_ended(&mut self) -> Result<bool> {
        match self.events.try_recv() {
            Ok((code, number)) if number == self.sentence.0 => self.sentence.1 = code,
            Err(TryRecvError::Disconnected) => bail!("speech-dispatcher has gone"),
            _ => {}
        }
        Ok([ENDED, CANCELLED].contains(&self.sentence.1))
    }

    fn ask(&mut self, command: &str) -> Result<String> {
        self.socket
            .write_all(format!("{command}\r\n").as_bytes())
            .context("speech-dispatcher has gone")?;
        let (code, text) = self
            .replies
            .recv_timeout(REPLY_WITHIN)
            .map_err(|_| anyhow!("speech-dispatcher does not answer"))?;
        ensure!((200..300).contains(&code), "speech-dispatcher says {code} {text}");
        Ok(text)
    }
}

impl Drop for Dispatcher {
    fn drop(&mut self) {
        // This ends the reading thread, unless the other side already has.
        self.socket.shutdown(std::net::Shutdown::Both).ok();
    }
}

fn socket_path() -> Result<PathBuf> {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    match variable("SPEECHD_ADDRESS").as_deref() {
        None | Some("unix_socket") => {}
        Some(address) => {
            let path = address
                .strip_prefix("unix_socket:")
                .context("SPEECHD_ADDRESS is not a unix_socket")?;
            return Ok(path.into());
        }
    }
    let folder =
        variable("XDG_RUNTIME_DIR").or_else(|| variable("XDG_CACHE_HOME")).map(PathBuf::from);
    let folder =
        folder.or_else(|| Some(std::env::home_dir()?.join(".cache"))).context("HOME is not set")?;
    Ok(folder.join("speech-dispatcher/speechd.sock"))
}
