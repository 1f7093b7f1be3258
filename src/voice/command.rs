//! What a speaker is told to do. Each command cuts off the one before it.

#[derive(Clone, Debug, PartialEq)]
pub enum SpeechCommand {
    /// The speaker reports the `number` when it has ended.
    Say {
        number: u64,
        text: String,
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

impl VoiceSettings {
    pub const STEPS: std::ops::RangeInclusive<i32> = -3..=3;
}
