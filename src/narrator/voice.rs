//! What the narrator does with events from the microphone and the speaker.

use std::time::Instant;

use super::{Narrator, Output, Says};
use crate::api::config::{Config, ListeningMode};
use crate::api::event::{ErrorCode, Event, State};
use crate::api::request::{Command, Request};
use crate::api::statement::Statement;
use crate::voice::VoiceEvent;

impl Narrator {
    pub(super) fn on_voice(&mut self, event: VoiceEvent, now: Instant) {
        let speech = &mut self.situation.speech;
        match event {
            VoiceEvent::Addressed(is_addressed) => speech.is_addressed = is_addressed,
            VoiceEvent::Woke => {
                speech.is_addressed = true;
                speech.give_way(now);
            }
            VoiceEvent::Waiting => self.say(Statement::status(State::Listening)),
            VoiceEvent::Heard { words, language, began } => {
                let heard = Event::heard(&words, &language);
                self.outputs.push(Output::Event(heard, None));
                self.receive(Request::spoken(words, language, began), now);
            }
            VoiceEvent::Overheard { words, language, began } => {
                self.overhear(Request::spoken(words, language, began))
            }
            VoiceEvent::NotCaught => {
                let request = Request::new(Command::Words(String::new()), now);
                let spoken = self.languages_of(&request);
                self.answer_at_once(request, &spoken, Statement::not_caught());
            }
            VoiceEvent::Microphone { is_working } => {
                self.deafness = (!is_working).then(|| Statement::status(State::MicrophoneLost));
                self.say(self.deafness.clone().unwrap_or(Statement::status(State::MicrophoneBack)));
            }
            VoiceEvent::Deaf => {
                let deafness = Statement::status_with(State::MicrophoneLost, Says::NoSpeechModel);
                (self.deafness, speech.is_addressed) = (Some(deafness.clone()), false);
                self.say(deafness);
            }
            VoiceEvent::Spoke { number, is_working } => {
                speech.ended(number, is_working, now);
                if std::mem::replace(&mut self.can_speak, is_working) != is_working {
                    self.say(Statement::status(if is_working {
                        State::SpeakerBack
                    } else {
                        State::SpeakerLost
                    }));
                }
            }
        }
    }

    /// The answer to `listen`, which cuts off any speech.
    pub(super) fn listen(&mut self) -> Statement {
        self.deafness.clone().unwrap_or_else(|| {
            self.outputs.push(Output::Listen);
            Statement::status(State::Listening)
        })
    }
}

/// The answer to `listen`, if the settings say not to.
pub(super) fn deafness_by_choice(config: &Config) -> Option<Statement> {
    let is_off = config.listening.mode == ListeningMode::Off;
    is_off.then(|| Statement::error(ErrorCode::BadCommand, Says::NotListening))
}
