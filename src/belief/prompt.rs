//! Judging a prompt.

use anyhow::Result;

use super::quantity::{Quantity, check_quantity};
use super::{CaptionRules, Evidence, Origin, Refinement, Verdict, claims, presence, presences};
use crate::api::answer::Description;
use crate::api::detail::Detail;
use crate::api::intent::Prompt;
use crate::engine::{CaptionRequest, Scene, UnknownWord};
use crate::nn::Yield;

/// A caption that starts with `prompt`, if what that claims is likely. The listener was told `earlier`.
pub fn refine(
    prompt: &Prompt,
    (scene, detail, earlier): (&dyn Scene, Detail, &str),
    rules: &CaptionRules,
    evidence: &mut dyn Evidence,
    yield_now: Yield,
) -> Result<Refinement> {
    // An engine with no `Vlm` cannot tell whether the prompt is in view.
    let (mut unsure, mut of_prompt) = (true, Vec::new());
    if let Some(model) = scene.vlm() {
        unsure = match check_quantity(prompt, model, evidence, yield_now)? {
            Quantity::Settled(refinement) => return Ok(refinement),
            quantity => matches!(quantity, Quantity::Doubtful),
        };
        if !rules.quoting.allows_all(prompt.words()) {
            return Ok(Refinement::Quotes);
        }
        let mut weakest = (Verdict::Sure, String::new());
        for claim in claims::of_prompt(prompt.words()) {
            let mut belief = presence(&claim, model, evidence, yield_now)?;
            // A listener who has been told of a parrot must not then hear a doubt of "a bird".
            if let Some(told) =
                claims::implying(&claim, earlier).filter(|_| belief.verdict() < Verdict::Sure)
            {
                belief =
                    belief
                        .or(presences(&[(told, Origin::Caption)], model, evidence, yield_now)?[0]);
            }
            of_prompt.push(belief.claim(&claim));
            match belief.verdict() {
                Verdict::Denied => return Ok(Refinement::NotSeen(claim)),
                verdict if verdict < weakest.0 => weakest = (verdict, claim),
                _ => {}
            }
        }
        match weakest {
            (Verdict::Unknown, claim) => return Ok(Refinement::Unknown(claim)),
            (verdict, _) => unsure |= verdict == Verdict::Likely,
        }
    }
    let request = CaptionRequest { detail, opening: prompt.words(), earlier };
    match rules.write(scene, request, evidence, yield_now) {
        Ok(None) => Ok(Refinement::Unknown(prompt.to_string())),
        Ok(Some(Description { text, claims, unsure: is_hedged })) => {
            Ok(Refinement::Caption(Description {
                text,
                claims: [of_prompt, claims].concat(),
                unsure: unsure || is_hedged,
            }))
        }
        Err(error) => error.downcast().map(|UnknownWord(word)| Refinement::UnknownWord(word)),
    }
}
