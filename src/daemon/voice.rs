//! The ear and the speaker, as far as the config asks for them.

use crossbeam_channel::{Receiver, never};

use super::worker::Worker;
use crate::config::{Config, ListeningMode, SpeechOutput};
use crate::notice::Notice;
use crate::voice::{Ear, OwnVoice, Speaker};

pub struct Voice {
    pub ear: Option<Ear>,
    pub speaker: Option<Speaker>,
}

impl Voice {
    pub fn start(config: &Config, worker: &Worker) -> Self {
        let own = OwnVoice::default();
        let ear = || Ear::start(config.clone(), own.clone(), worker.recognising());
        let speaker = || Speaker::start(config.speech.clone(), own.clone());
        Self {
            ear: (config.listening.mode != ListeningMode::Off).then(ear),
            speaker: (config.speech.output != SpeechOutput::Off).then(speaker),
        }
    }

    pub fn news(&self) -> Receiver<Notice> {
        self.ear.as_ref().map_or_else(never, |ear| ear.news.clone())
    }

    pub fn progress(&self) -> Receiver<Notice> {
        self.speaker.as_ref().map_or_else(never, |speaker| speaker.progress.clone())
    }
}
