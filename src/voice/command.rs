//! What a speaker is told to do. Each order cuts off the one before it.

#[derive(Clone, Debug, PartialEq)]
pub enum SpeechCommand {
    /// The speaker reports the `number` when it has ended.
    Say {
        number: u64,
        text: String,
        urgency: Urgency,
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
    Answer,
    /// That all is well again.
    Recovery,
    Fault,
}
