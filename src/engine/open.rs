//! Open questions: a brief answer from the language model, trusted as far as its probability goes.

use std::ops::ControlFlow;

use anyhow::Result;

use super::dialogue::{Dialogue, Presence};
use super::question::Outcome;
use crate::api::answer::Reason;
use crate::language::wording::Wording;
use crate::language::{asks_yes_or_no, sentence, subject};
use crate::nn::Yield;
use crate::sys::text;

const MOST_TOKENS: usize = 12;

/// Probabilities from which an answer is given as possible, and as sure. They are set on validation questions.
struct Thresholds {
    possible: f32,
    sure: f32,
}

const YES_OR_NO: Thresholds = Thresholds { possible: 0.52, sure: 0.6 };
const OTHER: Thresholds = Thresholds { possible: 0.3, sure: 0.6 };
/// The model's own ways of not answering.
const NO_ANSWER: &[&str] = &[
    "unanswerable",
    "unknown",
    "unclear",
    "not sure",
    "cannot",
    "can't",
    "don't know",
    "nothing",
    "none",
    "no idea",
];

/// The model's answer, in lower case and with no full stop.
pub struct BriefAnswer {
    pub text: String,
    pub probability: f32,
}

pub fn answer(
    scene: &dyn Dialogue,
    question: &[String],
    wording: &Wording,
    yield_now: Yield,
) -> Result<Outcome> {
    let subjects: Vec<String> =
        subject::presupposed(question).iter().map(subject::indefinite).collect();
    let odds = scene.odds(&subjects, yield_now)?.into_iter().reduce(f32::max);
    let presence = odds.map(Presence::of);
    if let (Some(Presence::Absent), Some(subject), Some(odds)) = (presence, subjects.last(), odds) {
        return Ok(Outcome::absent(subject.clone(), odds));
    }
    let BriefAnswer { text: short, probability } = brief_answer(scene, question, yield_now)?;
    let words = text::words(&short);
    let thresholds = if short == "yes" || short == "no" { YES_OR_NO } else { OTHER };
    let Some(vetted) = wording.vetted(&words) else { return Ok(Reason::Unsure.into()) };
    if words.is_empty() || probability < thresholds.possible || text::has_any(&words, NO_ANSWER) {
        return Ok(Reason::Unsure.into());
    }
    let short = if vetted == words { short } else { vetted.join(" ") };
    let unsure = probability < thresholds.sure || presence == Some(Presence::Doubtful);
    Ok(Outcome::answer(&short, sentence::answer(question, &short), unsure))
}

pub fn brief_answer(
    scene: &dyn Dialogue,
    question: &[String],
    yield_now: Yield,
) -> Result<BriefAnswer> {
    // The model does not know that it is the listener's camera.
    let place = text::words("what kind of place is this");
    let asks_for_the_place = text::has_any(question, &["where am i", "where are we"]);
    let american: Vec<&str> = if asks_for_the_place { &place } else { question }
        .iter()
        .map(|word| match word.as_str() {
            "colour" => "color",
            "colours" => "colors",
            "i" => "I",
            word => word,
        })
        .collect();
    let request = format!("{}?\nGive a very brief answer.", text::capitalised(&american.join(" ")));
    let (mut written, mut probability, mut has_ended) = (String::new(), 1.0, false);
    let mut take = |piece: &str, chance: f32| {
        let is_in_a_number = written.ends_with(|c: char| c.is_ascii_digit());
        has_ended = piece.contains('\n') || (piece.starts_with('.') && !is_in_a_number);
        if !has_ended {
            (written, probability) =
                (written.clone() + &piece.to_lowercase(), probability * chance);
            has_ended = [" yes", " no"].contains(&written.as_str()) && asks_yes_or_no(question);
        }
        if has_ended { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let is_whole = scene.reply(&request, MOST_TOKENS, &mut take, yield_now)? || has_ended;
    let text = written.trim().trim_end_matches('.').to_owned();
    log::debug!("brief answer: {text} ({probability:.3})");
    Ok(BriefAnswer { text, probability: if is_whole { probability } else { 0.0 } })
}
