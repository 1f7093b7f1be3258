//! Checking the number in a prompt, or its "no", by counting.

use anyhow::Result;

use super::{Evidence, Refinement, Tally, Verdict, detected, presence};
use crate::api::intent::{Prompt, Subject};
use crate::engine::categories::Category;
use crate::engine::{Resolution, Vlm};
use crate::language::english::phrase;
use crate::nn::Yield;
use crate::sys::text;

/// What a prompt's number, or its "no", comes to.
pub enum Quantity {
    /// It has none, or it is right.
    Holds,
    Doubtful,
    /// The prompt needs no caption: this is its reply.
    Settled(Refinement),
}

pub fn check_quantity(
    prompt: &Prompt,
    model: &dyn Vlm,
    evidence: &mut dyn Evidence,
    yield_now: Yield,
) -> Result<Quantity> {
    let words = match prompt.words().join(" ").as_str() {
        "no one" | "nobody" | "a nobody" => text::words("no people"),
        _ => prompt.words().to_vec(),
    };
    let claimed = |word: &String| if word == "no" { Some(0) } else { phrase::number(word) };
    let Some((at, claimed)) =
        words.iter().enumerate().find_map(|(at, word)| Some((at, claimed(word)?)))
    else {
        return Ok(Quantity::Holds);
    };
    let Some(noun) = phrase::noun_phrases(&words[at + 1..]).into_iter().next() else {
        return Ok(Quantity::Doubtful);
    };
    let subject = Subject(words[at + 1..][noun].to_vec());
    if claimed == 0 {
        let what = phrase::with_article(&subject.0);
        return Ok(Quantity::Settled(
            match presence(&what, model, evidence, yield_now)?.verdict() {
                Verdict::Sure => Refinement::Seen(subject),
                Verdict::Denied => Refinement::None(subject),
                Verdict::Likely | Verdict::Unknown => Refinement::Unknown(what),
            },
        ));
    }
    let Some(category) = Category::of(&subject) else { return Ok(Quantity::Doubtful) };
    let Some(things) = detected(&category, Resolution::Full, evidence, yield_now)? else {
        return Ok(Quantity::Doubtful);
    };
    let (possible, what) = (things.len(), format!("{} {subject}", words[at]));
    // With no box at all, the presence check has the last word.
    let Some(Tally { things, support, .. }) = Tally::of(things) else {
        return Ok(Quantity::Doubtful);
    };
    let is_sure = evidence.verifier().verify(support).verdict() == Verdict::Sure;
    Ok(match (possible < claimed, is_sure) {
        (true, true) => Quantity::Settled(Refinement::NotSeen(what)),
        (true, false) => Quantity::Settled(Refinement::Unknown(what)),
        (false, true) if things.len() == claimed => Quantity::Holds,
        (false, _) => Quantity::Doubtful,
    })
}
