//! A stricter check for the captions that nobody asked for, which say less rather than guess.

use anyhow::Result;

use super::categories::{ANIMALS, Category};
use super::{Evidence, is_sure};
use crate::api::command::Subject;
use crate::api::detail::Detail;
use crate::engine::dialogue::{Dialogue, Presence};
use crate::language::phrase::{self, Thing};
use crate::nn::Yield;
use crate::sys::text;

/// A thing with these log-odds needs no second look to confirm it, and the detector need not be sure of it.
const CERTAIN_FROM: f32 = 4.5;
const REWRITES: usize = 2;
/// A camera shows a place. The model takes one with overlays or an odd lens for these.
const MEDIA: &[&str] = &["video", "game", "virtual", "screenshot", "cartoon"];

/// A caption for narration, and the things in it that are less than certain, as `main_things` names them.
#[derive(Default)]
pub struct Draft {
    pub text: String,
    pub uncertain: Vec<String>,
    /// Whether the first attempt was unfounded, which shows a view that the model misreads.
    pub was_rewritten: bool,
}

impl Draft {
    /// Its text, up to the first of these things.
    pub fn without(&self, things: &[String]) -> String {
        let name = |thing: &Thing| phrase::canonical(thing.head()).into_owned();
        phrase::cut_before(&self.text, |thing| things.contains(&name(thing)))
    }
}

/// `caption`, written again without the people and animals that the detector does not see, and then
/// cut short before any doubtful thing.
pub fn for_narration(
    mut caption: String,
    (scene, detail): (&dyn Dialogue, Detail),
    evidence: &mut dyn Evidence,
    yield_now: Yield,
) -> Result<Draft> {
    let mut was_rewritten = false;
    for _ in 0..REWRITES {
        let unfounded = unfounded(&phrase::words(&caption), scene, evidence, yield_now)?;
        if unfounded.is_empty() {
            break;
        }
        log::debug!("narrating without {}: {caption}", unfounded[0]);
        was_rewritten = true;
        scene.ban(&unfounded);
        caption = scene.checked_caption(detail, yield_now)?;
    }
    let mut things = phrase::things(&phrase::words(&caption));
    things.retain(|thing| !phrase::is_person(thing.head()) && !phrase::is_minor(thing.head()));
    let odds = scene.odds(&things.iter().map(Thing::to_string).collect::<Vec<_>>(), yield_now)?;
    let those = |is_one: &dyn Fn(f32) -> bool| -> Vec<&Thing> {
        things
            .iter()
            .zip(&odds)
            .filter(|&(_, &odds)| is_one(odds))
            .map(|(thing, _)| thing)
            .collect()
    };
    let doubtful = those(&|odds| Presence::of(odds) != Presence::Sure);
    let uncertain = those(&|odds| odds < CERTAIN_FROM).into_iter();
    Ok(Draft {
        was_rewritten,
        text: phrase::cut_before(&caption, |thing| doubtful.contains(&thing)),
        uncertain: uncertain.map(|thing| phrase::canonical(thing.head()).into_owned()).collect(),
    })
}

/// The words that a caption of these `words` must do without.
fn unfounded(
    words: &[String],
    scene: &dyn Dialogue,
    evidence: &mut dyn Evidence,
    yield_now: Yield,
) -> Result<Vec<&'static str>> {
    // Somebody may well be playing or watching one.
    if text::has_any(words, MEDIA) && !phrase::has_people(words) {
        return Ok(MEDIA.into());
    }
    let mut claims = Vec::new();
    for (at, word) in words.iter().enumerate() {
        if at > 0 && ["hot", "teddy"].contains(&words[at - 1].as_str()) {
            continue;
        }
        let noun = vec![word.trim_end_matches("'s").to_owned()];
        let Some(Category { names, .. }) = Category::of(&Subject(noun.clone())) else { continue };
        let claim =
            if names == ["person"] { "a person".into() } else { phrase::with_article(&noun) };
        let is_alive = names == ["person"] || ANIMALS.contains(&names[0]);
        if is_alive {
            claims.push((names, scene.odds(&[claim], yield_now)?[0] >= CERTAIN_FROM));
        }
    }
    // A still animal is taken for a toy, however sure the check is.
    if words.iter().any(|word| word == "stuffed") {
        claims.push((vec!["teddy bear"], false));
    }
    if claims.is_empty() || !evidence.has_detector() {
        return Ok(Vec::new());
    }
    let Some(found) = evidence.detections(yield_now)? else { return Ok(Vec::new()) };
    let is_seen = |name: &str, is_certain: bool| {
        found.iter().any(|thing| thing.name == name && (is_certain || is_sure(thing)))
    };
    claims.retain(|(names, is_certain)| !names.iter().any(|name| is_seen(name, *is_certain)));
    let ban = |(names, _): &(Vec<&str>, bool)| match names[0] {
        "person" => phrase::words_for_people(),
        "teddy bear" => vec!["stuffed", "plush", "toy"],
        // Or the next guess would be another animal.
        _ => ANIMALS.iter().copied().filter(|name| !is_seen(name, false)).collect(),
    };
    Ok(claims.iter().flat_map(ban).collect())
}
