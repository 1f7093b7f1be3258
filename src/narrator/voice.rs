//! What the narrator does with events from the microphone and the speaker.

use std::time::Instant;

use super::{Narrator, Output};
use crate::api::event::{ErrorCode, Kind, State};
use crate::api::request::Request;
use crate::language::parse_command;
use crate::voice::VoiceEvent;

impl<S: Clone> Narrator<S> {
    pub(super) fn on_voice(&mut self, event: VoiceEvent, now: Instant) {
        match event {
            VoiceEvent::Addressed(is_addressed) => self.speech.is_addressed = is_addressed,
            VoiceEvent::Woke => {
                self.speech.is_addressed = true;
                self.speech.give_way(now);
            }
            VoiceEvent::Waiting => self.say(Kind::status(State::Listening)),
            VoiceEvent::Heard { words, began } => {
                let command = parse_command(&words).map_err(|why| why.to_string());
                self.say(Kind::Heard { text: words.clone() });
                self.receive(Request { question: words, ..Request::new(command, began) }, now);
            }
            VoiceEvent::NotCaught => self.reply(Kind::not_caught(), None),
            VoiceEvent::Microphone { is_working } => {
                self.deafness = (!is_working).then(|| Kind::status(State::MicrophoneLost));
                self.say(self.deafness.clone().unwrap_or(Kind::status(State::MicrophoneBack)));
            }
            VoiceEvent::Deaf => {
                (self.deafness, self.speech.is_addressed) = (Some(Kind::deaf()), false);
                self.say(Kind::deaf());
            }
            VoiceEvent::Spoke { number, is_working } => {
                self.speech.ended(number, is_working, now);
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
