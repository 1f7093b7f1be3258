//! The speech queue: what is said aloud, in what order, and when narration must wait.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::api::command::VoiceChange;
use crate::api::config::{SpeechConfig, SpeechOutput};
use crate::api::event::{ErrorCode, Kind, State};
use crate::voice::{SpeechCommand, Urgency, VoiceSettings};

/// Faults and alerts that may wait their turn. Beyond that, the oldest is dropped.
const MAX_QUEUED: usize = 12;
/// The same for parts of announcements. Beyond that, a new announcement is refused.
const MAX_ANNOUNCED: usize = 16;
/// A longer text is spoken in parts, so that each starts soon and none looks like a hung voice.
const MAX_PART_BYTES: usize = 200;

#[derive(Default)]
pub struct SpeechQueue {
    has_speaker: bool,
    /// `speech.command` has no known way to set its rate.
    can_change_rate: bool,
    quiet: Duration,
    pub voice: VoiceSettings,
    /// The number of the speech command that is under way.
    speaking: Option<(u64, Urgency)>,
    last_number: u64,
    queued: VecDeque<(String, Urgency)>,
    /// They wait for all else. The first stays here while it is spoken, so that it starts again if it is cut off.
    announced: VecDeque<String>,
    quiet_until: Option<Instant>,
    pub is_addressed: bool,
    commands: Vec<SpeechCommand>,
}

impl SpeechQueue {
    pub fn new(config: &SpeechConfig) -> Self {
        Self {
            has_speaker: config.output != SpeechOutput::Off,
            can_change_rate: config.command.is_empty(),
            quiet: Duration::from_secs_f64(config.quiet_seconds),
            ..Self::default()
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

    pub fn tell(&mut self, kind: &Kind, is_answer: bool) {
        let urgency = match kind {
            _ if !self.has_speaker => return,
            Kind::Status { state: State::Stopped, .. } => return self.cancel(),
            Kind::Status { state: State::Listening, .. } => {
                return self.start(Urgency::Answer, |number| SpeechCommand::Tone { number });
            }
            Kind::Heard { .. }
            | Kind::Said { .. }
            | Kind::Status { state: State::SpeakerLost | State::SpeakerBack, .. } => return,
            _ if is_answer => Urgency::Answer,
            Kind::Status {
                state: State::Ready | State::CameraBack | State::MicrophoneBack,
                ..
            }
            | Kind::Spotted { .. } => Urgency::Alert,
            Kind::Status { .. } | Kind::CannotTell { .. } => Urgency::Fault,
            _ => Urgency::Narration,
        };
        self.add(&kind.to_string(), urgency);
    }

    /// A part of an answer. All but the first wait for those before them.
    pub fn tell_part(&mut self, text: &str, is_first: bool) {
        match is_first {
            _ if !self.has_speaker => {}
            true => self.add(text, Urgency::Answer),
            false => self.queued.push_back((text.into(), Urgency::Answer)),
        }
    }

    /// Returns the answer to it.
    pub fn announce(&mut self, text: String) -> Kind {
        if self.announced.len() >= MAX_ANNOUNCED {
            return Kind::error(ErrorCode::Busy, "I still have earlier texts to say.");
        }
        self.announced.extend(parts(&text).into_iter().filter(|_| self.has_speaker));
        Kind::Said { text }
    }

    /// Returns what to reply, or why it cannot be done.
    pub fn change_voice(&mut self, change: VoiceChange) -> Result<&'static str, &'static str> {
        let (setting, step, done, at_limit) = match change {
            VoiceChange::Slower | VoiceChange::Faster if !self.can_change_rate => {
                return Err("I can't change the speed of this voice.");
            }
            VoiceChange::Slower => (&mut self.voice.rate, -1, "Slower.", "That is my slowest."),
            VoiceChange::Faster => (&mut self.voice.rate, 1, "Faster.", "That is my fastest."),
            VoiceChange::Quieter => {
                (&mut self.voice.volume, -1, "Quieter.", "That is my quietest.")
            }
            VoiceChange::Louder => (&mut self.voice.volume, 1, "Louder.", "That is my loudest."),
        };
        if !VoiceSettings::STEPS.contains(&(*setting + step)) {
            return Ok(at_limit);
        }
        *setting += step;
        Ok(done)
    }

    fn add(&mut self, text: &str, urgency: Urgency) {
        // An answer outdates an earlier one, but a fault is heard out, and does not cut off an answer.
        if urgency == Urgency::Answer {
            self.queued.retain(|&(_, queued)| queued != Urgency::Answer);
        }
        let may_cut_off = match self.speaking {
            None | Some((_, Urgency::Narration)) => true,
            Some((_, present)) => urgency == Urgency::Answer && present != Urgency::Fault,
        };
        let mut parts = parts(text).into_iter();
        if may_cut_off && let Some(first) = parts.next() {
            self.say(first, urgency);
        }
        let others =
            || self.queued.iter().enumerate().filter(|(_, (_, queued))| *queued != Urgency::Answer);
        if let Some((oldest, _)) = others().next().filter(|_| others().count() >= MAX_QUEUED) {
            self.queued.remove(oldest);
        }
        self.queued.extend(parts.map(|part| (part, urgency)));
    }

    pub fn cancel(&mut self) {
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
        }
        if was_heard && matches!(urgency, Urgency::Narration | Urgency::Answer) {
            self.quiet_until = Some(now + self.quiet);
        }
    }

    /// What the speaker is now to be told.
    pub fn commands(&mut self) -> Vec<SpeechCommand> {
        if self.is_silent()
            && !self.is_addressed
            && let Some((text, urgency)) = self
                .queued
                .pop_front()
                .or_else(|| Some((self.announced.front()?.clone(), Urgency::Announcement)))
        {
            self.say(text, urgency);
        }
        std::mem::take(&mut self.commands)
    }

    fn say(&mut self, text: String, urgency: Urgency) {
        let voice = self.voice;
        self.start(urgency, |number| SpeechCommand::Say { number, text, urgency, voice });
    }

    fn start(&mut self, urgency: Urgency, command: impl FnOnce(u64) -> SpeechCommand) {
        self.last_number += 1;
        self.speaking = Some((self.last_number, urgency));
        self.commands.push(command(self.last_number));
    }
}

/// A short text whole, and a long one broken after sentences where that is possible.
fn parts(mut text: &str) -> Vec<String> {
    let mut parts = Vec::new();
    while text.len() > MAX_PART_BYTES {
        let start = &text[..text.floor_char_boundary(MAX_PART_BYTES)];
        let sentence_end = [". ", "? ", "! "].iter().filter_map(|end| start.rfind(end)).max();
        let (part, rest) =
            text.split_at(sentence_end.or(start.rfind(' ')).map_or(start.len(), |at| at + 1));
        parts.push(part.trim().to_owned());
        text = rest.trim_start();
    }
    parts.push(text.to_owned());
    parts
}
