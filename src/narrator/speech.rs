//! The speech queue: what is said aloud, in what order, and when narration must wait.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::api::event::{Kind, State};
use crate::voice::{SpeechCommand, Urgency};

/// Sentences that may wait their turn. Beyond that, the oldest is dropped.
const MAX_QUEUED: usize = 4;

pub struct SpeechQueue {
    has_speaker: bool,
    quiet: Duration,
    /// The number of the speech command that is under way.
    speaking: Option<(u64, Urgency)>,
    last_number: u64,
    queued: VecDeque<(String, Urgency)>,
    quiet_until: Option<Instant>,
    pub is_addressed: bool,
    commands: Vec<SpeechCommand>,
}

impl SpeechQueue {
    pub fn new(has_speaker: bool, quiet: Duration) -> Self {
        let (speaking, last_number, queued, quiet_until, is_addressed, commands) =
            Default::default();
        Self {
            has_speaker,
            quiet,
            speaking,
            last_number,
            queued,
            quiet_until,
            is_addressed,
            commands,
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
            | Kind::Status { state: State::SpeakerLost | State::SpeakerBack, .. } => return,
            _ if is_answer => Urgency::Answer,
            Kind::Status {
                state: State::Ready | State::CameraBack | State::MicrophoneBack,
                ..
            } => Urgency::Recovery,
            Kind::Status { .. } => Urgency::Fault,
            _ => Urgency::Narration,
        };
        // An answer outdates an earlier one, but a fault is heard out, and does not cut off an answer.
        if urgency == Urgency::Answer {
            self.queued.retain(|&(_, queued)| queued != Urgency::Answer);
        }
        let may_cut_off = match self.speaking {
            None | Some((_, Urgency::Narration)) => true,
            Some((_, present)) => urgency == Urgency::Answer && present != Urgency::Fault,
        };
        if may_cut_off {
            return self.say(kind.to_string(), urgency);
        }
        if self.queued.len() == MAX_QUEUED {
            self.queued.pop_front();
        }
        self.queued.push_back((kind.to_string(), urgency));
    }

    pub fn cancel(&mut self) {
        self.queued.clear();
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
        if let Some((_, urgency)) = self.speaking.take_if(|(present, _)| *present == number)
            && was_heard
            && matches!(urgency, Urgency::Narration | Urgency::Answer)
        {
            self.quiet_until = Some(now + self.quiet);
        }
    }

    /// What the speaker is now to be told.
    pub fn commands(&mut self) -> Vec<SpeechCommand> {
        if self.is_silent()
            && !self.is_addressed
            && let Some((text, urgency)) = self.queued.pop_front()
        {
            self.say(text, urgency);
        }
        std::mem::take(&mut self.commands)
    }

    fn say(&mut self, text: String, urgency: Urgency) {
        self.start(urgency, |number| SpeechCommand::Say { number, text, urgency });
    }

    fn start(&mut self, urgency: Urgency, order: impl FnOnce(u64) -> SpeechCommand) {
        self.last_number += 1;
        self.speaking = Some((self.last_number, urgency));
        self.commands.push(order(self.last_number));
    }
}
