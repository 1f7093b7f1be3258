//! Looking again before a prompt is denied. Frames are usually encoded smaller than the model can take
//! in, which misses small things.

use anyhow::Result;

use super::question::{Question, Reply};
use super::{Engine, SharedScene};
use crate::nn::Yield;

/// Log-odds from the presence check, set on validation prompts. A thing below the first is denied at once.
/// Any other gets the second look, in which it must reach the second.
const WORTH_A_LOOK_FROM: f32 = -5.0;
const FOUND_FROM: f32 = -2.0;

/// The reply to a prompt whose `claim`, such as "a dog", `scene` has denied, if a closer look finds it.
pub fn reply(
    engine: &Engine,
    scene: &SharedScene,
    (question, claim): (&Question, &str),
    yield_now: Yield,
) -> Result<Option<Reply>> {
    let claims = [claim.to_owned()];
    let Some(first) = scene.dialogue() else { return Ok(None) };
    if first.odds(&claims, yield_now)?[0] < WORTH_A_LOOK_FROM {
        return Ok(None);
    }
    let Some(detailed) = scene.detailed(engine, yield_now)? else { return Ok(None) };
    let Some(second) = detailed.dialogue() else { return Ok(None) };
    if second.odds(&claims, yield_now)?[0] < FOUND_FROM {
        return Ok(None);
    }
    // The two looks disagree, so it is never sure.
    let text = detailed.ask(question, yield_now)?.into_sentence();
    Ok(text.map(|text| Reply::Sentence { text, unsure: true }))
}
