//! What the narrator does with news from the microphone and the speaker.

use std::time::Instant;

use super::{Narrator, Output};
use crate::command::{Command, Request};
use crate::event::{ErrorCode, Kind, State};

pub enum VoiceNews {
    /// Whether someone is, or may be, addressing docent.
    Addressed(bool),
    /// The wake word has been heard.
    Woke,
    /// Nothing followed it, so the next utterance counts.
    Waiting,
    Heard {
        words: String,
        began: Instant,
    },
    NotCaught,
    Microphone {
        is_working: bool,
    },
    /// The speech model cannot be used.
    Deaf,
    /// The speaker's order with this number has ended.
    Spoke {
        number: u64,
        is_working: bool,
    },
}

impl<S: Clone> Narrator<S> {
    pub(super) fn on_voice(&mut self, news: VoiceNews, now: Instant) {
        match news {
            VoiceNews::Addressed(is_addressed) => self.floor.is_addressed = is_addressed,
            VoiceNews::Woke => {
                self.floor.is_addressed = true;
                self.floor.give_way(now);
            }
            VoiceNews::Waiting => self.say(Kind::status(State::Listening)),
            VoiceNews::Heard { words, began } => {
                let command = Command::parse(&words).map_err(|why| why.to_string());
                self.say(Kind::Heard { text: words });
                self.receive(Request { command, id: None, began });
            }
            VoiceNews::NotCaught => self.reply(Kind::not_caught(), None),
            VoiceNews::Microphone { is_working } => {
                self.deafness = (!is_working).then(|| Kind::status(State::MicrophoneLost));
                self.say(self.deafness.clone().unwrap_or(Kind::status(State::MicrophoneBack)));
            }
            VoiceNews::Deaf => {
                (self.deafness, self.floor.is_addressed) = (Some(Kind::deaf()), false);
                self.say(Kind::deaf());
            }
            VoiceNews::Spoke { number, is_working } => {
                self.floor.ended(number, is_working, now);
                if std::mem::replace(&mut self.can_speak, is_working) != is_working {
                    self.say(Kind::status(if is_working {
                        State::SpeakerBack
                    } else {
                        State::SpeakerLost
                    }));
                }
            }
        }
    }

    /// The answer to `listen`, which cuts off any speech.
    pub(super) fn listen(&mut self) -> Kind {
        self.deafness.clone().unwrap_or_else(|| {
            self.outputs.push(Output::Listen);
            Kind::status(State::Listening)
        })
    }
}

pub fn listening_is_off() -> Kind {
    Kind::error(ErrorCode::BadCommand, "I am set not to listen.")
}
