//! What holds whatever happens, and in whatever order.

use proptest::prelude::*;

use super::*;

const WORDS: &[&str] = &[
    "more",
    "less",
    "describe",
    "repeat",
    "stop",
    "start",
    "help",
    "listen",
    "a dog",
    "a yeti",
    "detail auto",
    "?",
];

#[derive(Clone, Debug)]
enum Step {
    Show(u64, u32),
    Darken,
    Unplug,
    Stall,
    Reload,
    Say(&'static str),
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        4 => (1..4u64, 0..3u32).prop_map(|(place, spot)| Step::Show(place, spot)),
        2 => prop::sample::select(vec![Step::Darken, Step::Unplug, Step::Stall, Step::Reload]),
        6 => prop::sample::select(WORDS).prop_map(Step::Say),
    ]
}

proptest! {
    #![proptest_config(crate::testing::seeded(96))]

    #[test]
    fn each_command_has_one_answer_and_no_old_frame_passes_for_the_present(
        steps in prop::collection::vec((step(), prop_oneof![0..4u32, 0..60u32]), 1..30), look_ms in 50..1500u64, is_aloud: bool,
    ) {
        let mut room = Room::new(if is_aloud { &["speech.output=auto"] } else { &[] });
        room.look_takes = Duration::from_millis(look_ms);
        let (mut asked, mut answered) = (Vec::new(), Vec::new());
        let (mut is_stopped, mut is_blind, mut since) = (false, false, Duration::ZERO);
        for (step, ticks) in steps.into_iter().chain([(Step::Show(1, 0), 200)]) {
            match step {
                Step::Show(place, spot) => drop(room.show(place, spot, &format!("place{place}"))),
                Step::Darken => drop(room.darken()),
                Step::Unplug => drop(room.unplug()),
                Step::Stall => room.showing = None,
                Step::Reload => drop(room.reload()),
                Step::Say(words) => {
                    asked.push(words.to_owned());
                    room.say(words);
                }
            }
            for tick in 0..=ticks {
                let now = room.now - room.start;
                for event in room.listen(if tick == 0 { 0.0 } else { 0.05 }) {
                    let id = event.request_id.as_ref().and_then(|id| id.as_str());
                    answered.extend(id.map(str::to_owned));
                    is_stopped = id == Some("stop") || (is_stopped && id != Some("start"));
                    let (timing, stale) = match event.kind {
                        Kind::Status { state, .. } if id.is_none() => {
                            (is_blind, since) = (!matches!(state, State::Ready | State::CameraBack), now);
                            continue;
                        }
                        Kind::Caption(ref caption) => (caption.timing, caption.stale),
                        Kind::Refined(ref refined) => (refined.timing, refined.stale),
                        _ => continue,
                    };
                    let is_for_a_prompt = room.narrator.waiting.front().is_some();
                    prop_assert!(!is_blind && (!is_stopped || id.is_some() || is_for_a_prompt), "{event:?}");
                    prop_assert!(timing.frame_time >= std::time::UNIX_EPOCH + since.saturating_sub(FRAME), "{event:?}");
                    let newest = room.ring.window().map(|window| window.newest().taken.instant);
                    let is_present = event.kind.to_string().contains(&room.filmed) && newest.is_some_and(|at| room.now - at < Duration::from_secs(12));
                    prop_assert!(stale || is_present, "{event:?} while it shows {}", room.filmed);
                }
            }
        }
        asked.sort();
        answered.sort();
        prop_assert_eq!(asked, answered);
    }
}
