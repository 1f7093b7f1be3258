//! A stricter check for the captions that nobody asked for, which say less rather than guess.

use anyhow::Result;

use super::categories::{ANIMALS, Category};
use super::{Evidence, is_sure};
use crate::api::command::Subject;
use crate::api::detail::Detail;
use crate::engine::dialogue::{Dialogue, Presence};
use crate::language::phrase::{self, FEMALE, MALE, PEOPLE, PRONOUNS, Thing};
use crate::nn::Yield;

/// A person or an animal with these log-odds needs no detector, which takes a third as long as a look.
const CERTAIN_FROM: f32 = 4.5;
const REWRITES: usize = 2;
/// A camera shows a place. The model takes one with overlays or an odd lens for these.
const MEDIA: [&str; 4] = ["game", "character", "screenshot", "cartoon"];

/// `caption`, written again without the people and animals that the detector does not see, and then
/// cut short before any doubtful thing.
pub fn for_narration(
    mut caption: String,
    (scene, detail): (&dyn Dialogue, Detail),
    evidence: &mut dyn Evidence,
    yield_now: Yield,
) -> Result<String> {
    for _ in 0..REWRITES {
        let unfounded = unfounded(&phrase::words(&caption), scene, evidence, yield_now)?;
        if unfounded.is_empty() {
            break;
        }
        log::debug!("narrating without {}: {caption}", unfounded[0]);
        caption = scene.caption_without(&unfounded, detail, yield_now)?;
    }
    let mut things = phrase::things(&phrase::words(&caption));
    things.retain(|thing| !phrase::is_person(thing.head()));
    let odds = scene.odds(&things.iter().map(Thing::to_string).collect::<Vec<_>>(), yield_now)?;
    let is_doubtful = |thing: &Thing| {
        things
            .iter()
            .zip(&odds)
            .any(|(one, &odds)| one == thing && Presence::of(odds) != Presence::Sure)
    };
    Ok(phrase::cut_before(&caption, is_doubtful))
}

/// The words that a caption of these `words` must do without.
fn unfounded(
    words: &[String],
    scene: &dyn Dialogue,
    evidence: &mut dyn Evidence,
    yield_now: Yield,
) -> Result<Vec<&'static str>> {
    let things = phrase::things(words);
    if things.first().is_some_and(|subject| MEDIA.contains(&subject.head())) {
        return Ok([&MEDIA[..], &["video"]].concat());
    }
    let mut claims = Vec::new();
    for thing in things {
        let Some(Category { names, .. }) = Category::of(&Subject(vec![thing.head().into()])) else {
            continue;
        };
        let claim = if names == ["person"] { Thing::person() } else { thing };
        let is_alive = names == ["person"] || ANIMALS.contains(&names[0]);
        if is_alive && scene.odds(&[claim.to_string()], yield_now)?[0] < CERTAIN_FROM {
            claims.push(names);
        }
    }
    // A still animal is taken for a toy, however sure the check is.
    if words.iter().any(|word| word == "stuffed") {
        claims.push(vec!["teddy bear"]);
    }
    if claims.is_empty() || !evidence.has_detector() {
        return Ok(Vec::new());
    }
    let Some(found) = evidence.detections(yield_now)? else { return Ok(Vec::new()) };
    let is_seen = |name: &&str| found.iter().any(|thing| thing.name == *name && is_sure(thing));
    let ban = |names: &Vec<&str>| match names[0] {
        "person" => [MALE, FEMALE, PEOPLE, PRONOUNS].concat(),
        "teddy bear" => vec!["stuffed", "plush", "toy"],
        // Or the next guess would be another animal.
        _ => ANIMALS.iter().copied().filter(|name| !is_seen(name)).collect(),
    };
    Ok(claims.iter().filter(|names| !names.iter().any(is_seen)).flat_map(ban).collect())
}
