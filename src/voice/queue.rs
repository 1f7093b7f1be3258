//! The speech queue: what is said aloud, in what order, and when narration must wait.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::{SpeechCommand, Urgency, VoiceSettings};
use crate::api::config::{SpeechConfig, SpeechOutput};
use crate::api::event::{ErrorCode, Event, Kind, Quote, State};
use crate::language::{Language, Languages};

/// Faults and alerts that may wait their turn. Beyond that, the oldest is dropped.
const MAX_QUEUED: usize = 12;
/// The same for parts of announcements. Beyond that, a new announcement is refused.
const MAX_ANNOUNCED: usize = 16;

pub struct SpeechQueue {
    languages: Languages,
    has_speaker: bool,
    quiet: Duration,
    pub voice: VoiceSettings,
    /// The number of the speech command that is under way.
    speaking: Option<(u64, Urgency)>,
    last_number: u64,
    queued: VecDeque<(Quote, Urgency)>,
    /// They wait for all else. The first stays here while it is spoken, so that it starts again if it is cut off.
    announced: VecDeque<Quote>,
    /// The same for an exhibit's text, which goes before them.
    curated: VecDeque<Quote>,
    /// The number of the last speech command for that text.
    curated_number: u64,
    quiet_until: Option<Instant>,
    pub is_addressed: bool,
    commands: Vec<SpeechCommand>,
}

impl SpeechQueue {
    pub fn new(config: &SpeechConfig, languages: &Languages) -> Self {
        Self {
            languages: languages.clone(),
            has_speaker: config.output != SpeechOutput::Off,
            quiet: Duration::from_secs_f64(config.quiet_seconds),
            voice: VoiceSettings::default(),
            speaking: None,
            last_number: 0,
            queued: VecDeque::new(),
            announced: VecDeque::new(),
            curated: VecDeque::new(),
            curated_number: 0,
            quiet_until: None,
            is_addressed: false,
            commands: Vec::new(),
        }
    }

    pub fn is_silent(&self) -> bool {
        self.speaking.is_none()
    }

    /// Whether narration may speak, if need be without the quiet after the last sentence.
    pub fn is_free(&self, is_last_chance: bool, now: Instant) -> bool {
        let has_rested = self.quiet_until.is_none_or(|until| now >= until);
        self.is_silent() && (is_last_chance || (has_rested && !self.is_addressed))
    }

    /// Whether no answer, fault or announcement would be cut off or kept waiting by a new exhibit.
    pub fn is_only_narrating(&self) -> bool {
        let is_narration = |urgency| urgency == Urgency::Narration;
        !self.is_addressed
            && self.speaking.is_none_or(|(_, urgency)| is_narration(urgency))
            && self.queued.iter().all(|&(_, urgency)| is_narration(urgency))
    }

    pub fn tell(&mut self, event: &Event, is_answer: bool) {
        let kind = &event.kind;
        let urgency = match kind {
            _ if !self.has_speaker => return,
            Kind::Status { state: State::Stopped, .. } => return self.cancel(),
            Kind::Status { state: State::Listening, .. } => {
                return self.start(Urgency::Answer, |number| SpeechCommand::Tone { number });
            }
            Kind::Heard
            | Kind::Said
            | Kind::Status { state: State::SpeakerLost | State::SpeakerBack, .. } => return,
            // It cuts off anything, and is heard out.
            Kind::Alert { .. } => {
                (self.speaking, self.curated) = Default::default();
                self.queued.retain(|&(_, queued)| queued == Urgency::Fault);
                Urgency::Fault
            }
            _ if is_answer => Urgency::Answer,
            Kind::Status {
                state: State::Ready | State::CameraBack | State::MicrophoneBack,
                ..
            }
            | Kind::Spotted { .. } => Urgency::Alert,
            Kind::Status { .. }
            | Kind::CannotTell { .. }
            | Kind::Error { code: ErrorCode::Failed } => Urgency::Fault,
            _ => Urgency::Narration,
        };
        if matches!(kind, Kind::Caption(_) | Kind::Refined(_) | Kind::Exhibit(_)) {
            self.curated.clear();
        }
        match kind {
            Kind::Exhibit(_) => self.add_curated(event, urgency),
            _ => self.add(event, urgency),
        }
    }

    /// However it was asked for, it is spoken as narration, so that a fault need not wait for its end.
    fn add_curated(&mut self, event: &Event, urgency: Urgency) {
        self.queued.retain(|&(_, queued)| queued != Urgency::Narration && queued != urgency);
        self.curated = self.parts(event.by_language()).into();
        if self.may_cut_off(urgency) {
            self.say_curated();
        }
    }

    /// The answer to a second request of one utterance, which waits for that to the first.
    pub fn tell_after(&mut self, event: &Event) {
        if self.has_speaker {
            self.queued.extend(
                self.parts(event.by_language()).into_iter().map(|part| (part, Urgency::Answer)),
            );
        }
    }

    /// Another program's text, in the voice of its own language. Returns whether there was room for it.
    pub fn announce(&mut self, text: &str, expected: &Language) -> bool {
        let has_room = self.announced.len() < MAX_ANNOUNCED;
        if has_room && self.has_speaker {
            let language = self.languages.of_text(text, expected).code().into();
            self.announced.extend(self.parts(vec![Quote { language, text: text.into() }]));
        }
        has_room
    }

    /// A long text is cut between its sentences.
    fn parts(&self, quotes: Vec<Quote>) -> Vec<Quote> {
        let cut = |Quote { language, text }: Quote| {
            let parts =
                self.languages.get(&language).cloned().unwrap_or_default().diction().parts(&text);
            parts.into_iter().map(move |text| Quote { language: language.clone(), text })
        };
        quotes.into_iter().flat_map(cut).collect()
    }

    fn add(&mut self, event: &Event, urgency: Urgency) {
        // An answer outdates an earlier one.
        if urgency == Urgency::Answer {
            self.queued.retain(|&(_, queued)| queued != Urgency::Answer);
        }
        let mut parts = self.parts(event.by_language()).into_iter();
        if self.may_cut_off(urgency)
            && let Some(first) = parts.next()
        {
            self.say(first, urgency);
        }
        let others =
            || self.queued.iter().enumerate().filter(|(_, (_, queued))| *queued != Urgency::Answer);
        if let Some((oldest, _)) = others().next().filter(|_| others().count() >= MAX_QUEUED) {
            self.queued.remove(oldest);
        }
        self.queued.extend(parts.map(|part| (part, urgency)));
    }

    /// A fault is heard out, and does not cut off an answer.
    fn may_cut_off(&self, urgency: Urgency) -> bool {
        match self.speaking {
            None | Some((_, Urgency::Narration)) => true,
            Some((_, present)) => urgency == Urgency::Answer && present != Urgency::Fault,
        }
    }

    pub fn cancel(&mut self) {
        self.curated.clear();
        self.queued.clear();
        self.announced.clear();
        self.commands.extend(self.speaking.take().map(|_| SpeechCommand::Cancel));
    }

    /// Someone has begun to ask. What is waiting is said after their answer.
    pub fn give_way(&mut self, now: Instant) {
        if self.speaking.take().is_some() {
            self.quiet_until = Some(now + self.quiet);
            self.commands.push(SpeechCommand::Cancel);
        }
    }

    pub fn ended(&mut self, number: u64, was_heard: bool, now: Instant) {
        let Some((_, urgency)) = self.speaking.take_if(|(present, _)| *present == number) else {
            return;
        };
        if urgency == Urgency::Announcement {
            self.announced.pop_front();
        } else if number == self.curated_number {
            self.curated.pop_front();
        }
        if was_heard && matches!(urgency, Urgency::Narration | Urgency::Answer) {
            self.quiet_until = Some(now + self.quiet);
        }
    }

    /// What the speaker is now to be told.
    pub fn commands(&mut self) -> Vec<SpeechCommand> {
        if self.is_silent() && !self.is_addressed {
            if let Some((text, urgency)) = self.queued.pop_front() {
                self.say(text, urgency);
            } else if !self.curated.is_empty() {
                self.say_curated();
            } else if let Some(text) = self.announced.front() {
                self.say(text.clone(), Urgency::Announcement);
            }
        }
        std::mem::take(&mut self.commands)
    }

    fn say_curated(&mut self) {
        if let Some(text) = self.curated.front() {
            self.say(text.clone(), Urgency::Narration);
            self.curated_number = self.last_number;
        }
    }

    fn say(&mut self, words: Quote, urgency: Urgency) {
        let voice = self.voice;
        self.start(urgency, |number| SpeechCommand::Say { number, words, urgency, voice });
    }

    fn start(&mut self, urgency: Urgency, command: impl FnOnce(u64) -> SpeechCommand) {
        self.last_number += 1;
        self.speaking = Some((self.last_number, urgency));
        self.commands.push(command(self.last_number));
    }
}
