//! News from the microphone and the speaker.

use std::time::Instant;

#[derive(Clone, Debug, PartialEq)]
pub enum VoiceEvent {
    /// Whether someone is, or may be, addressing docent.
    Addressed(bool),
    /// The wake word has been heard, so someone is.
    Woke,
    /// Nothing followed it, so the next utterance counts.
    Waiting,
    Heard {
        words: String,
        /// The code of their language, which may be one that docent lacks.
        language: String,
        began: Instant,
    },
    /// In `open` mode, talk that is no request. It counts only if it calls for a person.
    Overheard {
        words: String,
        language: String,
        began: Instant,
    },
    NotCaught,
    Microphone {
        is_working: bool,
    },
    /// The speech model cannot be used, and the log says why.
    Deaf,
    /// The speaker's order with this number has ended.
    Spoke {
        number: u64,
        is_working: bool,
    },
}
