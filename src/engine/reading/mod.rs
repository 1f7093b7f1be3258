//! Reading signs, labels and pages from a full-size frame.

mod crops;
mod regions;
mod transcript;

use anyhow::Result;

use super::Engine;
use super::dialogue::Dialogue;
use super::question::Outcome;
use crate::api::answer::Reason;
use crate::api::event::marked;
use crate::capture::Picture;
use crate::nn::{Clip, Yield};
use transcript::{TextLine, Transcript};

const REQUEST: &str = "What does the text in the image say? Transcribe all of it exactly.";
/// With no text in view the model invents some. It reads from the first log-odds that there is any, and warily below the second.
const TEXT_FROM: f32 = -3.7;
const SURELY_TEXT_FROM: f32 = 0.0;
const MOST_TOKENS: usize = 120;
const MOST_CROPS: usize = 12;
const ADVICE: [&str; 4] = [
    "It runs off to the left: turn left.",
    "It runs off the top: aim higher.",
    "It runs off to the right: turn right.",
    "It runs off the bottom: aim lower.",
];

/// `speak` is given the answer's text in parts, each as soon as it is read.
pub fn read(
    engine: &Engine,
    picture: &Picture,
    speak: &mut dyn FnMut(String),
    yield_now: Yield,
) -> Result<Outcome> {
    for place in crops::places(picture) {
        let (mut lines, mut is_whole) = (Vec::new(), place.crops.len() <= MOST_CROPS);
        for &crop in place.crops.iter().take(MOST_CROPS) {
            log::debug!("reading at {crop:.2?}");
            let features = engine.encoder.close_up(picture, crop, yield_now)?;
            let scene = engine.scene(Clip::evenly(features)?, yield_now)?;
            let Some(dialogue) = scene.dialogue() else { return Ok(Reason::Unsupported.into()) };
            let transcript = match dialogue.odds(&["any text".into()], yield_now)?[0] {
                SURELY_TEXT_FROM.. => Transcript::default(),
                TEXT_FROM.. => Transcript::wary(),
                _ => continue,
            };
            is_whole &= transcribe(dialogue, transcript, &mut lines, speak, yield_now)?;
        }
        if lines.iter().any(|line| !line.words.is_empty()) {
            let advice = advice(place.is_cut, is_whole);
            advice.iter().for_each(|&advice| speak(advice.into()));
            let text = lines.iter().map(|line| line.marked.as_str()).collect::<Vec<_>>().join(" ");
            let short = lines
                .iter()
                .filter(|line| !line.words.is_empty())
                .map(|line| line.words.join(" "))
                .collect::<Vec<_>>()
                .join(" ");
            let stop = if text.ends_with(['.', '!', '?']) { "" } else { "." };
            let text = format!("It says: {text}{stop} {}", advice.unwrap_or_default());
            return Ok(Outcome::answer(
                short,
                text.trim_end().into(),
                lines.iter().any(|line| line.unsure),
            ));
        }
    }
    Ok(Reason::NoText.into())
}

/// Adds to `lines`. Returns false if there was more text than it could read.
fn transcribe(
    scene: &dyn Dialogue,
    mut transcript: Transcript,
    lines: &mut Vec<TextLine>,
    speak: &mut dyn FnMut(String),
    yield_now: Yield,
) -> Result<bool> {
    let mut is_loop = false;
    let mut hand_over = |transcript: &mut Transcript| {
        for line in transcript.lines.drain(..) {
            // Nothing is said until a word has been made out, since another place may be read instead.
            let has_begun = lines.iter().any(|line| !line.words.is_empty());
            if has_begun || !line.words.is_empty() {
                speak(marked(&line.marked, false, line.unsure));
            }
            lines.push(line);
        }
    };
    let mut take = |piece: &str, probability| {
        let flow = transcript.push(piece, probability);
        is_loop = flow.is_break();
        hand_over(&mut transcript);
        flow
    };
    let has_ended = scene.reply(REQUEST, MOST_TOKENS, &mut take, yield_now)?;
    transcript.finish();
    hand_over(&mut transcript);
    Ok((has_ended || is_loop) && !transcript.gave_up)
}

fn advice(is_cut: [bool; 4], is_whole: bool) -> Option<&'static str> {
    match is_cut {
        [true, _, true, _] | [_, true, _, true] => Some("It runs off both sides: move back."),
        _ => is_cut
            .iter()
            .position(|&is_cut| is_cut)
            .map(|edge| ADVICE[edge])
            .or((!is_whole).then_some("There is more than I could read.")),
    }
}
