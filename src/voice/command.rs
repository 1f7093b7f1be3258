//! What a speaker is told to do. Each command cuts off the one before it.

use crate::api::event::Quote;

#[derive(Clone, Debug, PartialEq)]
pub enum SpeechCommand {
    /// The speaker reports the `number` when it has ended.
    Say {
        number: u64,
        words: Quote,
        urgency: Urgency,
        voice: VoiceSettings,
    },
    /// The sign that docent is listening.
    Tone {
        number: u64,
    },
    Cancel,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Urgency {
    Narration,
    /// Another program's text.
    Announcement,
    Answer,
    /// A fault has ended, or a watched thing is in view.
    Alert,
    Fault,
}

/// Steps up or down from the voice's own settings.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct VoiceSettings {
    pub rate: i32,
    pub volume: i32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum VoiceChange {
    #[default]
    Slower,
    Faster,
    Quieter,
    Louder,
}

impl VoiceChange {
    pub fn is_of_rate(self) -> bool {
        matches!(self, Self::Slower | Self::Faster)
    }
}

impl VoiceSettings {
    const MOST_STEPS: i32 = 3;
    /// Practised listeners go to three times the usual speed.
    const MOST_STEPS_FASTER: i32 = 6;

    /// As a multiple of the voice's own.
    pub fn speed(self) -> f32 {
        3f32.powf(self.rate as f32 / Self::MOST_STEPS_FASTER as f32)
    }

    /// Returns false, and changes nothing, at the limit.
    pub fn step(&mut self, change: VoiceChange) -> bool {
        let setting = if change.is_of_rate() { &mut self.rate } else { &mut self.volume };
        let next = *setting
            + if matches!(change, VoiceChange::Faster | VoiceChange::Louder) { 1 } else { -1 };
        let most = if change.is_of_rate() { Self::MOST_STEPS_FASTER } else { Self::MOST_STEPS };
        let is_within = (-Self::MOST_STEPS..=most).contains(&next);
        *setting = if is_within { next } else { *setting };
        is_within
    }
}
