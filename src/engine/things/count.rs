//! How many there are, as a question and as a claim in a prompt.

use anyhow::Result;

use super::categories::Category;
use super::detector::area;
use super::{Evidence, detected, is_sure, no_detector};
use crate::api::answer::{AnswerContent, Detection, Reason};
use crate::api::command::{Prompt, Subject};
use crate::engine::dialogue::{Dialogue, Presence};
use crate::engine::open::brief_answer;
use crate::engine::question::{Outcome, Reply};
use crate::language::inflection::plural;
use crate::language::{phrase, sentence, subject};
use crate::nn::Yield;
use crate::sys::text;

/// Of more than this, some are usually hidden or missed.
const MOST_SURE: usize = 5;
/// Things are counted from this probability.
const COUNTED_FROM: f32 = 0.65;
/// Those with less than this share of the picture are too often wrong to be counted beside larger ones.
const TINY_BELOW: f32 = 0.005;
/// The language model counts badly, so its count is never sure, and needs this probability to be given.
const GUESS_FROM: f32 = 0.5;

/// What a prompt's number, or its "no", comes to.
pub enum Quantity {
    /// It has none, or it is right.
    Holds,
    Doubtful,
    /// The prompt needs no caption: this is its reply.
    Settled(Reply),
}

/// `subset` is the whole question, if only some of the things are meant.
pub fn count(
    subject: &Subject,
    subset: Option<&[String]>,
    evidence: &mut dyn Evidence,
    yield_now: Yield,
) -> Result<Outcome> {
    let (category, several) = (Category::of(subject), in_the_plural(subject));
    if let Some(category) =
        category.as_ref().filter(|category| category.is_exact && subset.is_none())
    {
        let Some(mut things) = detected(category, evidence, yield_now)? else {
            return Ok(no_detector());
        };
        let possible = things.len();
        things.retain(|thing| thing.probability >= COUNTED_FROM);
        let is_large = |thing: &Detection| area(thing.bounds) >= TINY_BELOW;
        let has_tiny = things.iter().any(is_large) && !things.iter().all(is_large);
        things.retain(|thing| is_large(thing) || !has_tiny);
        if let count @ 1.. = things.len() {
            let others = if has_tiny { ", and perhaps more further off" } else { "" };
            return Ok(Outcome::Answer(AnswerContent {
                short: count.to_string(),
                text: format!("I see {}{others}.", sentence::counted(count, &subject.0)),
                unsure: possible > count || count > MOST_SURE || !things.iter().all(is_sure),
                things,
            }));
        }
    }
    let scene = evidence.scene(yield_now)?;
    let Some(dialogue) = scene.as_ref().and_then(|scene| scene.dialogue()) else {
        let is_counted = category.is_some_and(|category| category.is_exact && subset.is_none());
        return Ok(if is_counted { Outcome::NotSeen(several) } else { Reason::Unsupported.into() });
    };
    let odds = dialogue.odds(&[subject::indefinite(subject)], yield_now)?[0];
    if Presence::of(odds) == Presence::Absent {
        return Ok(Outcome::absent(several, odds));
    }
    let whole = text::words(&format!("how many {several} are there"));
    let guess = brief_answer(dialogue, subset.unwrap_or(&whole), yield_now)?;
    Ok(
        match phrase::number(&guess.text)
            .filter(|&count| (1..=MOST_SURE).contains(&count) && guess.probability >= GUESS_FROM)
        {
            Some(count) if subset.is_some() => Outcome::answer(
                count.to_string(),
                format!("I count {}.", phrase::spelt(count)),
                true,
            ),
            Some(count) => Outcome::answer(
                count.to_string(),
                format!("I see {}.", sentence::counted(count, &subject.0)),
                true,
            ),
            None => Outcome::CannotTell(Reason::Unsure, "I can't tell how many.".into()),
        },
    )
}

pub fn check_quantity(
    prompt: &Prompt,
    dialogue: &dyn Dialogue,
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
    let Some((subject, _)) = subject::find(&words[at + 1..]) else { return Ok(Quantity::Doubtful) };
    if claimed == 0 {
        let name = subject::indefinite(&subject);
        let text = text::sentence(&[format!("no {subject} that I can see")]);
        return Ok(Quantity::Settled(match dialogue.presence(&name, yield_now)? {
            Presence::Sure => Reply::Seen(name),
            presence => Reply::Sentence { text, unsure: presence == Presence::Doubtful },
        }));
    }
    let Some(category) = Category::of(&subject) else { return Ok(Quantity::Doubtful) };
    let Some(things) = detected(&category, evidence, yield_now)? else {
        return Ok(Quantity::Doubtful);
    };
    Ok(match things.iter().filter(|thing| is_sure(thing)).count() {
        _ if things.len() < claimed => {
            Quantity::Settled(Reply::NotSeen(format!("{} {subject}", words[at])))
        }
        sure if sure == claimed => Quantity::Holds,
        _ => Quantity::Doubtful,
    })
}

fn in_the_plural(subject: &Subject) -> String {
    let before = &subject.0[..subject.0.len().saturating_sub(1)];
    [before, &[plural(subject.noun())]].concat().join(" ")
}
