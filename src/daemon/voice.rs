//! The ear and the speaker, as far as the config asks for them.

use crossbeam_channel::{Receiver, never};

use super::worker::Worker;
use crate::config::{Config, ListeningMode, SpeechOutput};
use crate::narrator::VoiceNews;
use crate::voice::{Ear, News, Notice, OwnVoice, Progress, Speaker};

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

    pub fn news(&self) -> Receiver<News> {
        self.ear.as_ref().map_or_else(never, |ear| ear.news.clone())
    }

    pub fn progress(&self) -> Receiver<Progress> {
        self.speaker.as_ref().map_or_else(never, |speaker| speaker.progress.clone())
    }

    pub fn on_news(&mut self, news: News) -> VoiceNews {
        match news {
            News::Notice(Notice::Addressed(is_addressed)) => VoiceNews::Addressed(is_addressed),
            News::Notice(Notice::Woke) => VoiceNews::Woke,
            News::Notice(Notice::Waiting) => VoiceNews::Waiting,
            News::Notice(Notice::Heard { words, began }) => VoiceNews::Heard { words, began },
            News::Notice(Notice::NotCaught) => VoiceNews::NotCaught,
            News::Microphone { is_working } => VoiceNews::Microphone { is_working },
            News::Deaf => {
                self.ear = None;
                VoiceNews::Deaf
            }
        }
    }
}
