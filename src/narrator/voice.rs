//! What the narrator does with news from the microphone and the speaker.

use std::time::Instant;

use super::{Narrator, Output};
use crate::command::{Command, Request};
use crate::event::{ErrorCode, Kind, State};
use crate::notice::Notice;

impl<S: Clone> Narrator<S> {
    pub(super) fn on_voice(&mut self, news: Notice, now: Instant) {
        match news {
            Notice::Addressed(is_addressed) => self.floor.is_addressed = is_addressed,
            Notice::Woke => {
                self.floor.is_addressed = true;
                self.floor.give_way(now);
            }
            Notice::Waiting => self.say(Kind::status(State::Listening)),
            Notice::Heard { words, began } => {
                let command = Command::parse(&words).map_err(|why| why.to_string());
                self.say(Kind::Heard { text: words });
                self.receive(Request::new(command, began), now);
            }
            Notice::NotCaught => self.reply(Kind::not_caught(), None),
            Notice::Microphone { is_working } => {
                self.deafness = (!is_working).then(|| Kind::status(State::MicrophoneLost));
                self.say(self.deafness.clone().unwrap_or(Kind::status(State::MicrophoneBack)));
            }
            Notice::Deaf => {
                (self.deafness, self.floor.is_addressed) = (Some(Kind::deaf()), false);
                self.say(Kind::deaf());
            }
            Notice::Spoke { number, is_working } => {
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
