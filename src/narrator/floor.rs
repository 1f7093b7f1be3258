//! Who has the floor: what is said aloud, in what order, and when narration must wait.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::event::{Kind, State};
use crate::order::{Order, Urgency};

/// Sentences that may wait their turn. Beyond that, the oldest is dropped.
const MAX_QUEUED: usize = 4;

pub struct Floor {
    has_speaker: bool,
    quiet: Duration,
    /// The number of the order that is under way.
    speaking: Option<(u64, Urgency)>,
    last_number: u64,
    queued: VecDeque<(String, Urgency)>,
    quiet_until: Option<Instant>,
    pub is_addressed: bool,
    orders: Vec<Order>,
}

impl Floor {
    pub fn new(has_speaker: bool, quiet: Duration) -> Self {
        let (speaking, last_number, queued, quiet_until, is_addressed, orders) = Default::default();
        Self {
            has_speaker,
            quiet,
            speaking,
            last_number,
            queued,
            quiet_until,
            is_addressed,
            orders,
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
            Kind::Status { state: State::Stopped, .. } => return self.hush(),
            Kind::Status { state: State::Listening, .. } => {
                return self.start(Urgency::Answer, |number| Order::Tone { number });
            }
            Kind::Heard { .. }
            | Kind::Status { state: State::SpeakerLost | State::SpeakerBack, .. } => return,
            _ if is_answer => Urgency::Answer,
            Kind::Status {
                state: State::Ready | State::CameraBack | State::MicrophoneBack,
                ..
            } => Urgency::News,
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

    pub fn hush(&mut self) {
        self.queued.clear();
        self.orders.extend(self.speaking.take().map(|_| Order::Hush));
    }

    /// Someone has begun to ask. What is waiting is said after their answer.
    pub fn give_way(&mut self, now: Instant) {
        if self.speaking.take().is_some() {
            self.quiet_until = Some(now + self.quiet);
            self.orders.push(Order::Hush);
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
    pub fn orders(&mut self) -> Vec<Order> {
        if self.is_silent()
            && !self.is_addressed
            && let Some((text, urgency)) = self.queued.pop_front()
        {
            self.say(text, urgency);
        }
        std::mem::take(&mut self.orders)
    }

    fn say(&mut self, text: String, urgency: Urgency) {
        self.start(urgency, |number| Order::Say { number, text, urgency });
    }

    fn start(&mut self, urgency: Urgency, order: impl FnOnce(u64) -> Order) {
        self.last_number += 1;
        self.speaking = Some((self.last_number, urgency));
        self.orders.push(order(self.last_number));
    }
}
