//! The ear and the speaker, as far as the config asks for them.

use crossbeam_channel::{Receiver, never};

use super::worker::Worker;
use crate::config::{Config, ListeningMode, SpeechOutput};
use crate::notice::Notice;
use crate::voice::{Ear, OwnVoice, Speaker};

#[derive(Default)]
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

    pub fn differs(old: &Config, new: &Config) -> bool {
        (&old.listening, &old.speech, &old.models, old.device)
            != (&new.listening, &new.speech, &new.models, new.device)
    }

    /// Lets go of the microphone and the speaker, for another to open them.
    pub fn close(&mut self) {
        std::mem::take(self).ear.into_iter().for_each(Ear::close);
    }

    pub fn news(&self) -> Receiver<Notice> {
        self.ear.as_ref().map_or_else(never, |ear| ear.news.clone())
    }

    pub fn progress(&self) -> Receiver<Notice> {
        self.speaker.as_ref().map_or_else(never, |speaker| speaker.progress.clone())
    }
}
