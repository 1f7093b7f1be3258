//! The listener and the real Whisper, hearing espeak-ng, with a clock that the sound turns.

use std::sync::LazyLock;

use candle_core::Device;

use super::*;
use crate::api::config::Config;
use crate::voice::echo::EchoCanceller;
use crate::voice::synthesiser::spoken;
use crate::voice::{RATE, Recogniser};

static RECOGNISER: LazyLock<Recogniser> = LazyLock::new(|| {
    let model = std::env::var("DOCENT_TEST_WHISPER").unwrap_or("base".into());
    Recogniser::load(
        &Config::load(None, &[format!("listening.model={model}")]).unwrap(),
        &Device::Cpu,
    )
    .unwrap()
});

struct Room {
    listener: Listener,
    now: Instant,
    jobs: usize,
    overheard: Vec<String>,
}

impl Room {
    fn new(mode: &str) -> Self {
        let config = Config::load(None, &[format!("listening.mode={mode}")]).unwrap();
        Self {
            listener: Listener::new(&config.listening, EchoReference::default()),
            now: Instant::now(),
            jobs: 0,
            overheard: Vec::new(),
        }
    }

    /// What the sound, and some quiet after it, gave rise to.
    fn hear(&mut self, mut samples: Vec<f32>, quiet_seconds: f32) -> String {
        samples.resize(samples.len() + (quiet_seconds * RATE as f32) as usize, 0.0);
        self.hear_frames(samples.as_chunks().0.iter().map(|&frame| (frame, Echo::Little)))
    }

    fn hear_frames(&mut self, frames: impl Iterator<Item = (Frame, Echo)>) -> String {
        let mut outcomes = Vec::new();
        for (frame, echo) in frames {
            self.now += duration(FRAME);
            let mut recognise = |recording, _| {
                self.jobs += 1;
                RECOGNISER.recognise(&recording, &mut || Ok(())).map(Some)
            };
            for event in self.listener.hear(&frame, echo, self.now, &mut recognise).unwrap() {
                match event {
                    VoiceEvent::Heard { words, .. } => outcomes.push(words),
                    VoiceEvent::Overheard { words, .. } => self.overheard.push(words),
                    VoiceEvent::Waiting => outcomes.push("(tone)".into()),
                    VoiceEvent::NotCaught => outcomes.push("(not caught)".into()),
                    _ => {}
                }
            }
        }
        outcomes.join(" / ")
    }

    fn say(&mut self, text: &str) -> String {
        self.hear(spoken("en-us", text), 1.5)
    }

    /// With no canceller, so that all of the echo gets through.
    fn say_over(&mut self, own: &str, text: &str) -> String {
        self.listener.own.begin(own, self.now);
        let outcome = self.say(text);
        self.listener.own.end(self.now);
        self.hear(Vec::new(), 1.0) + &outcome
    }

    /// Through `canceller`, with an echo that is `late` by so many samples. `stop` has the sample at which
    /// somebody says "robot, stop", and how loudly, where the echo's level is 1.
    fn speak(
        &mut self,
        canceller: &mut EchoCanceller,
        (own, late): (&str, usize),
        stop: Option<(usize, f32)>,
    ) -> String {
        let mut played = spoken("en-us", own);
        played.resize(played.len() + 2 * RATE, 0.0);
        let mut heard = [vec![0.0; late], played.clone()].concat();
        if let Some((at, level)) = stop {
            let stop = spoken("en-us+f3", "Robot, stop.");
            heard[at..].iter_mut().zip(stop).for_each(|(heard, stop)| *heard += level * stop);
        }
        self.listener.own.begin(own, self.now);
        canceller.restart();
        let pairs = heard.as_chunks().0.iter().zip(played.as_chunks().0);
        let frames = pairs.flat_map(|(heard, played)| canceller.cancel(heard, played).unwrap());
        let outcome = self.hear_frames(frames);
        self.listener.own.end(self.now);
        outcome
    }
}

#[test]
fn only_what_follows_the_wake_word_counts() {
    let mut room = Room::new("wake");
    for (said, outcome) in [
        ("Robot, a red car.", "a red car"),
        ("Hey robot, more detail.", "more detail"),
        ("More detail.", ""),
        ("The robot is standing over there.", ""),
        ("Robot, I would like you to sing me a song.", "i would like you to sing me a song"),
        (
            "Robot, how many people are sitting at the table?",
            "how many people are sitting at the table",
        ),
        ("Robot.", "(tone)"),
        ("A red car.", "a red car"),
        ("A red car.", ""),
        ("Robot.", "(tone)"),
    ] {
        assert_eq!(room.say(said), outcome, "{said}");
    }
    assert!(room.listener.is_addressed);
    assert_eq!(room.hear(Vec::new(), 6.0) + &room.say("More detail."), "");
    assert!(!room.listener.is_addressed);
}

#[test]
fn a_question_after_a_long_preamble_is_heard_to_its_end() {
    let said = "Robot, my sister left some of her things at my house last week when she came to visit with her \
        children and I am trying to sort them into two boxes before she comes back on Sunday morning so could \
        you tell me what colour this scarf is?";
    let heard = Room::new("wake").say(said);
    assert!(heard.starts_with("my sister") && heard.ends_with("this scarf is"), "{heard}");
}

#[test]
fn a_prompt_that_hangs_is_given_time_to_finish() {
    let mut room = Room::new("wake");
    assert_eq!(room.hear(spoken("en-us", "Robot, a yellow"), 0.25), "");
    assert_eq!(room.say("bicycle."), "a yellow bicycle");
}

#[test]
fn with_push_to_talk_nothing_is_recognised_until_the_push() {
    let mut room = Room::new("push");
    assert_eq!((room.say("Robot, more detail.").as_str(), room.jobs), ("", 0));
    room.listener.wake(room.now);
    assert_eq!(room.say("More detail."), "more detail");
    assert_eq!(room.say("More detail."), "");
}

#[test]
fn always_open_it_passes_over_long_talk_and_noise() {
    let mut room = Room::new("open");
    assert_eq!(room.say("A red car."), "a red car");
    assert_eq!(room.say("What is on the kitchen table?"), "what is on the kitchen table");
    assert_eq!(room.say("We should leave before the museum closes tonight."), "");
    let hum = |at: usize| 0.3 * (at as f32 * 0.05).sin() * (at as f32 * 0.0011).sin().powi(2);
    assert_eq!(room.hear((0..2 * RATE).map(hum).collect(), 1.0), "");
}

#[test]
fn its_own_words_are_never_commands_and_other_words_over_them_are() {
    for mode in ["wake", "open"] {
        let mut room = Room::new(mode);
        for own in [
            "Robot, stop.",
            "Robot on a table.",
            "A red car.",
            "Say more, less, describe, repeat, stop.",
        ] {
            assert_eq!(room.say_over(own, own), "", "{mode}: {own}");
        }
        for own in ["A man is walking.", "A robot on a table."] {
            assert_eq!(room.say_over(own, "Robot, stop."), "stop", "{mode}: {own}");
        }
    }
}

#[test]
fn a_short_call_for_help_over_its_voice_is_not_lost_as_a_stop() {
    let mut room = Room::new("wake");
    let heard = room.say_over("A man is walking.", "Robot, my father has collapsed.");
    let all = [heard, room.overheard.join(" ")].join(" ");
    assert!(all.contains("my father has collapsed"), "{all}");
}

#[test]
fn the_start_of_an_echo_is_never_a_command_and_a_stop_over_it_always_is() {
    const OWN: &str =
        "The east gallery will close early this evening so that the floors can be cleaned.";
    let (mut room, mut canceller) = (Room::new("open"), EchoCanceller::new());
    // A sound server's delay changes a little from one sentence to the next.
    for (own, late) in [(OWN, 5_800), ("Ready.", 6_300), ("Less.", 5_500), ("Hello there.", 6_000)]
    {
        assert_eq!(room.speak(&mut canceller, (own, late), None), "", "{own}");
    }
    assert!(
        room.jobs <= 1,
        "only the first sentence's echo is new to it, but {} were heard",
        room.jobs
    );
    for tenths in [0, 1, 2, 3, 4, 5, 7, 10, 13, 15, 18, 21, 24, 26] {
        let (late, stop) = (5_800 + 37 * tenths, Some((tenths * RATE / 10, 1.0)));
        assert_eq!(room.speak(&mut canceller, (OWN, late), stop), "stop", "{tenths}");
    }
}

/// The canceller has learnt nothing yet, so Whisper's likeliest words are such as "roam up, stop" and "blow out the top".
#[test]
fn a_quiet_stop_is_heard_though_the_echo_has_blurred_the_wake_word_away() {
    const OWN: &str = "The east gallery closes early today. Please leave by the garden door.";
    for (late, at) in [(6_116, 5_000), (6_493, 5_500), (6_578, 8_000), (6_055, 8_500)] {
        let mut canceller = EchoCanceller::new();
        let outcome = Room::new("wake").speak(&mut canceller, (OWN, late), Some((at, 0.3)));
        assert_eq!(outcome, "stop", "{at}");
    }
}
