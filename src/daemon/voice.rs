//! The microphone and the speaker, as far as the config asks for them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use crossbeam_channel::{Receiver, bounded, never};

use super::Setup;
use super::queue::JobQueue;
use crate::api::config::{Config, ListeningMode, SpeechOutput};
use crate::api::event::Event;
use crate::language::Languages;
use crate::narrator::Priority;
use crate::venue::Place;
use crate::voice::{EchoReference, Recogniser, Recording, Speaker, Transcript, VoiceInput};
use crate::voice::{SpeechCommand, VoiceEvent};

#[derive(Default)]
pub struct Voice {
    pub input: Option<VoiceInput>,
    pub speaker: Option<Speaker>,
}

impl Voice {
    pub fn start(config: &Config, languages: &Languages, queue: &JobQueue) -> Self {
        let own = EchoReference::default();
        let input = || {
            let queue = queue.clone();
            VoiceInput::start(
                config.clone(),
                own.clone(),
                move |recogniser: &Arc<Recogniser>, recording| {
                    recognise(&queue, Arc::clone(recogniser), recording)
                },
            )
        };
        let speaker = || Speaker::start(config.clone(), languages.clone(), own.clone());
        Self {
            input: (config.listening.mode != ListeningMode::Off).then(input),
            speaker: (config.speech.output != SpeechOutput::Off).then(speaker),
        }
    }

    pub fn differs(old: &Config, new: &Config) -> bool {
        (&old.listening, &old.speech, &old.models, old.device, &old.languages, old.packs())
            != (&new.listening, &new.speech, &new.models, new.device, &new.languages, new.packs())
    }

    /// Lets go of the microphone and the speaker, for another to open them.
    pub fn close(&mut self) {
        std::mem::take(self).input.into_iter().for_each(VoiceInput::close);
    }

    pub fn speak(&self, mut command: SpeechCommand, place: Option<&Place>) {
        if let (SpeechCommand::Say { words, .. }, Some(place)) = (&mut command, place) {
            // The main table spells its sounds for the English voice.
            let table = place
                .translations
                .get(&words.language)
                .or((words.language == "en").then_some(place));
            table.into_iter().for_each(|table| words.text = table.respelt(&words.text));
        }
        if let Some(speaker) = &self.speaker {
            speaker.send(command);
        }
    }

    /// Cuts off any speech, and returns once `event` has been said.
    pub fn say_last_words(&mut self, setup: &Setup, event: &Event) {
        self.input = None;
        if self.speaker.take().is_some()
            && let Err(error) =
                Speaker::say_whole(&setup.config, &setup.languages, event.by_language())
        {
            log::warn!("cannot speak: {error:#}");
        }
    }

    pub fn input_events(&self) -> Receiver<VoiceEvent> {
        self.input.as_ref().map_or_else(never, |input| input.events.clone())
    }

    pub fn progress(&self) -> Receiver<VoiceEvent> {
        self.speaker.as_ref().map_or_else(never, |speaker| speaker.progress.clone())
    }
}

/// Waits for the queue to transcribe `recording`, and says how long that took once it had begun.
fn recognise(
    queue: &JobQueue,
    recogniser: Arc<Recogniser>,
    recording: Recording,
) -> Result<(Transcript, Duration)> {
    let (sender, result) = bounded(1);
    let _handle = queue.submit(Priority::Hearing, move |yield_now| {
        let began = Instant::now();
        let transcript = recogniser.recognise(&recording, yield_now);
        sender.send(transcript.map(|transcript| (transcript, began.elapsed()))).ok();
    });
    result.recv().context("the inference thread has ended")?
}
