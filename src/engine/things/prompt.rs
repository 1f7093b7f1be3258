//! Judging a prompt. Where the presence check is in doubt, the detector and a closer look have a say.

use anyhow::Result;

use super::categories::Category;
use super::count::{Quantity, check_quantity};
use super::{Evidence, detected, is_sure};
use crate::api::command::{Prompt, Subject};
use crate::api::detail::Detail;
use crate::engine::dialogue::{ABSENT_BELOW, Dialogue, Presence};
use crate::engine::question::Reply;
use crate::nn::Yield;
use crate::sys::text;

/// What is added to a claim's log-odds if the detector sees the very thing, and if it sees none of its kind.
const DETECTED: f32 = 1.5;
const UNDETECTED: f32 = -2.0;
/// Further than this from the limit of `Presence::Absent`, a closer look hardly ever changes the verdict.
const CLOSE_CALL: f32 = 2.0;

pub fn refine(
    prompt: &Prompt,
    (scene, detail): (&dyn Dialogue, Detail),
    evidence: &mut dyn Evidence,
    yield_now: Yield,
) -> Result<Reply> {
    let is_number_doubtful = match check_quantity(prompt, scene, evidence, yield_now)? {
        Quantity::Settled(reply) => return Ok(reply),
        quantity => matches!(quantity, Quantity::Doubtful),
    };
    let reply = scene.refine(
        prompt,
        detail,
        &mut |claim, odds, yield_now| weigh(claim, odds, evidence, yield_now),
        yield_now,
    )?;
    Ok(match reply {
        Reply::NotSeen(claim) => second_opinion(prompt, claim, evidence, yield_now)?,
        Reply::Sentence { text, unsure } => {
            Reply::Sentence { text, unsure: unsure || is_number_doubtful }
        }
        other => other,
    })
}

/// The log-odds of `claim`, such as "a dog", from those of the check and all else that is known.
fn weigh(claim: &str, odds: f32, evidence: &mut dyn Evidence, yield_now: Yield) -> Result<f32> {
    if Presence::of(odds) == Presence::Sure {
        return Ok(odds);
    }
    let mut support = 0.0;
    if let Some(category) = category_of(claim).filter(|_| evidence.has_detector())
        && let Some(found) = detected(&category, evidence, yield_now)?
    {
        support = match (found.is_empty(), category.is_exact) {
            (true, _) => UNDETECTED,
            (false, true) => DETECTED,
            // A person does not show that there is a woman.
            (false, false) => 0.0,
        };
    }
    let is_close_call = (odds + support - ABSENT_BELOW).abs() < CLOSE_CALL;
    let closer = if is_close_call { evidence.closer_look(yield_now)? } else { None };
    Ok(match closer.as_ref().and_then(|scene| scene.dialogue()) {
        Some(closer) => (odds + closer.odds(&[claim.into()], yield_now)?[0]) / 2.0 + support,
        None => odds + support,
    })
}

/// The reply once `claim` has been denied. The language model cannot describe a thing that it does not
/// see, so one that the detector is sure of gets the prompt alone.
fn second_opinion(
    prompt: &Prompt,
    claim: String,
    evidence: &mut dyn Evidence,
    yield_now: Yield,
) -> Result<Reply> {
    let is_whole_prompt = text::words(&claim).last() == prompt.words().last();
    let category = category_of(&claim).filter(|category| category.is_exact);
    if let Some(category) = category.filter(|_| is_whole_prompt && evidence.has_detector())
        && detected(&category, evidence, yield_now)?.is_some_and(|all| all.iter().any(is_sure))
    {
        return Ok(Reply::Sentence { text: text::sentence(prompt.words()), unsure: true });
    }
    Ok(Reply::NotSeen(claim))
}

/// Only if the noun is all of the claim: the last word of "a car orange" or "a toilet seat" names something else.
fn category_of(claim: &str) -> Option<Category> {
    let mut words = text::words(claim);
    words.retain(|word| !["a", "an"].contains(&word.as_str()));
    let is_one_word = words.len() == 1;
    Category::of(&Subject(words)).filter(|category| category.is_exact || is_one_word)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_detector_judges_only_a_claim_that_is_one_of_its_kinds() {
        for (claim, kind) in [
            ("a hot dog", Some("hot dog")),
            ("a woman", Some("person")),
            ("a man wearing orange", None),
            ("a trash bag", None),
        ] {
            assert_eq!(super::category_of(claim).map(|found| found.names[0]), kind, "{claim}");
        }
    }
}
