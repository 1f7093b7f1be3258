//! Where a thing is, and how many there are: from the detector where it knows the thing, and
//! otherwise from the presence check.

mod categories;
mod count;
mod detector;
mod draft;
mod narration;
mod prompt;

use std::sync::Arc;

use anyhow::Result;

pub use count::count;
pub use detector::{Detector, area};
pub use draft::Draft;
pub use narration::for_narration;
pub use prompt::refine;

use super::dialogue::{Dialogue, Presence};
use super::open::brief_answer;
use super::question::Outcome;
use super::{Scene, SharedScene};
use crate::api::answer::{AnswerContent, Detection, Reason, Side};
use crate::api::command::Subject;
use crate::language::wording::Wording;
use crate::language::{phrase, sentence, subject};
use crate::nn::Yield;
use crate::sys::text;
use categories::Category;

/// A detection below this probability is doubtful.
const SURE_FROM: f32 = 0.8;
/// A box with less than this share of the picture is often wrong, so it needs the second probability to give a side.
const SMALL_BELOW: f32 = 0.01;
const SMALL_TRUSTED_FROM: f32 = 0.9;
/// The side is that of the largest box among those this near to the likeliest.
const AS_LIKELY_WITHIN: f32 = 0.05;
/// The side with the highest log-odds must lead by this much to be named, and by the second to be sure.
const LEAD_TO_NAME: f32 = 0.5;
const LEAD_TO_BE_SURE: f32 = 2.0;
const MOST_LISTED: usize = 4;
/// A side's list leaves out things with a smaller share of the picture.
const LEAST_LISTED_AREA: f32 = 0.003;

/// What is known of the present view. Each is worked out only when it is asked for.
pub trait Evidence {
    /// Whether `detections` needs no download.
    fn has_detector(&self) -> bool;

    /// `None` if the detector cannot be had.
    fn detections(&mut self, yield_now: Yield) -> Result<Option<Vec<Detection>>>;

    /// It may be `None` from an engine with no `Dialogue`.
    fn scene(&mut self, yield_now: Yield) -> Result<Option<SharedScene>>;

    /// The same in more detail, if there is more to be had. It takes longer than the first look did.
    fn closer_look(&mut self, yield_now: Yield) -> Result<Option<Arc<dyn Scene>>>;
}

/// Whether a thing is in view, and where.
#[derive(Clone, Debug, PartialEq)]
pub struct Sighting {
    pub presence: Presence,
    pub side: Option<Side>,
    pub is_side_sure: bool,
    /// The one that `side` is of comes first.
    pub things: Vec<Detection>,
}

/// `Err` inside, if the models that it needs cannot be had.
pub fn sight(
    subject: &Subject,
    evidence: &mut dyn Evidence,
    yield_now: Yield,
) -> Result<Result<Sighting, Outcome>> {
    let (category, mut things) = (Category::of(subject), Vec::new());
    if let Some(category) = &category {
        let Some(found) = detected(category, evidence, yield_now)? else {
            return Ok(Err(no_detector()));
        };
        things = found;
    }
    let was_detected = !things.is_empty();
    things.retain(|thing| {
        area(thing.bounds) >= SMALL_BELOW || thing.probability >= SMALL_TRUSTED_FROM
    });
    let (has_sure, best) =
        (things.iter().any(is_sure), things.first().map_or(0.0, |thing| thing.probability));
    things.retain(|thing| is_sure(thing) || !has_sure);
    let rank = |thing: &Detection| {
        f32::from(thing.probability >= best - AS_LIKELY_WITHIN) + area(thing.bounds)
    };
    things.sort_by(|a, b| rank(b).total_cmp(&rank(a)));
    let (side, is_exact) = (
        things.first().map(|thing| thing.side),
        category.as_ref().is_some_and(|category| category.is_exact),
    );
    if has_sure && is_exact {
        return Ok(Ok(Sighting { presence: Presence::Sure, side, is_side_sure: true, things }));
    }
    let scene = evidence.scene(yield_now)?;
    let Some(dialogue) = scene.as_ref().and_then(|scene| scene.dialogue()) else {
        let presence = if was_detected { Presence::Doubtful } else { Presence::Absent };
        return Ok(category
            .map(|_| Sighting { presence, side, is_side_sure: false, things })
            .ok_or(Reason::Unsupported.into()));
    };
    let name = subject::indefinite(subject);
    let presence = match dialogue.presence(&name, yield_now)? {
        // The detector would have found it.
        Presence::Doubtful if category.is_some() && !was_detected => Presence::Absent,
        Presence::Sure if category.is_some() && !was_detected => Presence::Doubtful,
        presence => presence,
    };
    let is_settled =
        was_detected && (is_exact || things.iter().all(|thing| Some(thing.side) == side));
    if presence == Presence::Absent || is_settled {
        return Ok(Ok(Sighting { presence, side, is_side_sure: true, things }));
    }
    let ranked = ranked_sides(dialogue, &name, yield_now)?;
    let lead = ranked[0].1 - ranked[1].1;
    let fills_the_view = Presence::of(ranked[2].1) == Presence::Sure;
    let side =
        (lead >= LEAD_TO_NAME).then_some(ranked[0].0).or(fills_the_view.then_some(Side::Ahead));
    Ok(Ok(Sighting { presence, side, is_side_sure: lead >= LEAD_TO_BE_SURE, things: Vec::new() }))
}

/// Each side with the log-odds that `name` is there, likeliest first.
fn ranked_sides(scene: &dyn Dialogue, name: &str, yield_now: Yield) -> Result<[(Side, f32); 3]> {
    let odds = scene.odds_by_side(name, yield_now)?;
    let mut ranked = Side::ALL.map(|side| (side, odds[side as usize]));
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    Ok(ranked)
}

pub fn find(subject: &Subject, evidence: &mut dyn Evidence, yield_now: Yield) -> Result<Outcome> {
    let Sighting { presence, side, is_side_sure, things } =
        match sight(subject, evidence, yield_now)? {
            Ok(sighting) => sighting,
            Err(outcome) => return Ok(outcome),
        };
    let name = subject::indefinite(subject);
    let side = match (presence, side) {
        (Presence::Absent, _) => return Ok(Outcome::NotSeen(name)),
        (Presence::Doubtful, None) => {
            return Ok(Outcome::CannotTell(
                Reason::Unsure,
                format!("I can't tell whether I see {name}."),
            ));
        }
        (Presence::Sure, None) => {
            return Ok(Outcome::CannotTell(
                Reason::Unsure,
                format!("I see {name}, but I can't tell on which side."),
            ));
        }
        (_, Some(side)) => side,
    };
    let text = match things.iter().all(|thing| thing.side == side) {
        true => format!("I see {name} {}.", side.phrase()),
        false => format!("I see more than one. The clearest is {}.", side.phrase()),
    };
    let (short, unsure): (&str, _) = (side.into(), presence != Presence::Sure || !is_side_sure);
    Ok(Outcome::Answer(AnswerContent { short: short.into(), text, unsure, things }))
}

pub fn on_side(
    side: Side,
    evidence: &mut dyn Evidence,
    wording: &Wording,
    yield_now: Yield,
) -> Result<Outcome> {
    let Some(mut things) = evidence.detections(yield_now)? else { return Ok(no_detector()) };
    things.retain(|thing| {
        thing.side == side
            && is_sure(thing)
            && area(thing.bounds) >= LEAST_LISTED_AREA
            && wording.allows_all(&text::words(thing.name))
    });
    things.sort_by(|a, b| area(b.bounds).total_cmp(&area(a.bounds)));
    let mut names: Vec<&str> = Vec::new();
    for thing in &things {
        if !names.contains(&thing.name) && names.len() < MOST_LISTED {
            names.push(thing.name);
        }
    }
    if names.is_empty() {
        return guess_on_side(side, evidence, wording, yield_now);
    }
    let counted = |name: &&str| match things.iter().filter(|thing| thing.name == *name).count() {
        1 => phrase::with_article(&text::words(name)),
        count => sentence::counted(count, &text::words(name)),
    };
    let text = format!(
        "I see {} {}.",
        sentence::list(&names.iter().map(counted).collect::<Vec<_>>()),
        side.phrase()
    );
    Ok(Outcome::Answer(AnswerContent { short: names.join(", "), text, unsure: false, things }))
}

/// The detector knows few things, so its silence must never pass for an empty side.
fn guess_on_side(
    side: Side,
    evidence: &mut dyn Evidence,
    wording: &Wording,
    yield_now: Yield,
) -> Result<Outcome> {
    let unknown =
        Outcome::CannotTell(Reason::Unsure, format!("I can't tell what is {}.", side.phrase()));
    let scene = evidence.scene(yield_now)?;
    let Some(dialogue) = scene.as_ref().and_then(|scene| scene.dialogue()) else {
        return Ok(unknown);
    };
    let question = text::words(&format!("what is {} side of the image", side.phrase()));
    let guess = wording.vetted(&text::words(&brief_answer(dialogue, &question, yield_now)?.text));
    let Some(guess) = guess.and_then(|words| subject::first_named(&words)) else {
        return Ok(unknown);
    };
    let name = subject::indefinite(&guess);
    Ok(match Presence::of(dialogue.odds_by_side(&name, yield_now)?[side as usize]) {
        Presence::Sure => {
            Outcome::answer(guess.to_string(), format!("I see {name} {}.", side.phrase()), true)
        }
        _ => unknown,
    })
}

fn detected(
    category: &Category,
    evidence: &mut dyn Evidence,
    yield_now: Yield,
) -> Result<Option<Vec<Detection>>> {
    let of_category = |all: Vec<Detection>| {
        all.into_iter().filter(|thing| category.names.contains(&thing.name)).collect()
    };
    Ok(evidence.detections(yield_now)?.map(of_category))
}

fn is_sure(thing: &Detection) -> bool {
    thing.probability >= SURE_FROM
}

fn no_detector() -> Outcome {
    Outcome::CannotTell(
        Reason::Unsupported,
        "I can't find or count that, because my detector's model is missing.".into(),
    )
}
