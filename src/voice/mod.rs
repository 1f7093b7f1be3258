//! Listening and speaking.
//!
//! ```text
//! microphone ─▶ ring ─▶ 16 kHz ─▶ echo canceller ─▶ utterances ─▶ Whisper ─▶ VoiceEvent
//!                                      ▲
//! SpeechCommand ─▶ speaker ─▶ what is being said
//! ```

mod command;
mod convert;
mod device;
mod echo;
mod event;
mod input;
mod listener;
mod microphone;
mod mixer;
mod natural;
mod piper;
mod player;
mod queue;
mod recogniser;
mod recording;
mod reference;
mod speaker;
mod spectrum;
mod speechd;
mod synthesiser;
mod utterance;
mod wav;

pub use command::{SpeechCommand, Urgency, VoiceChange, VoiceSettings};
pub use echo::Echo;
pub use event::VoiceEvent;
pub use input::VoiceInput;
pub use listener::Listener;
pub use microphone::Microphone;
pub use natural::voices_on_the_hub;
pub use queue::SpeechQueue;
pub use recogniser::{Recogniser, Recording, Transcript};
pub use recording::hear_file;
pub use reference::EchoReference;
pub use speaker::Speaker;

/// Samples in a second, of all sound past the microphone.
const RATE: usize = 16_000;
/// The samples in a frame, which lasts 16 ms.
const FRAME: usize = 256;

type Frame = [f32; FRAME];

fn duration(samples: usize) -> std::time::Duration {
    std::time::Duration::from_secs_f64(samples as f64 / RATE as f64)
}
