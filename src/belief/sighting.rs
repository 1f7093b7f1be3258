//! Whether a thing is in view, and where. Its side comes from the detector where that knows the thing, and
//! otherwise from the presence check on each third of the view.

use anyhow::Result;

use super::{Belief, Evidence, Support, Verdict, detected, presence};
use crate::api::answer::{Claim, Detection, Side};
use crate::api::intent::Subject;
use crate::engine::categories::Category;
use crate::engine::{Resolution, Vlm, area};
use crate::language::english::phrase;
use crate::nn::Yield;

/// The side is that of the largest box among those this near to the likeliest.
const AS_LIKELY_WITHIN: f32 = 0.05;

/// Why a thing cannot be looked for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lacking {
    Detector,
    /// The detector does not know the thing, and the engine has no `Vlm`.
    Vlm,
}

/// Whether a thing is in view, and where.
#[derive(Clone, Debug, PartialEq)]
pub struct Sighting {
    pub presence: Belief,
    /// Only if it is likely.
    pub side: Option<Side>,
    pub is_side_sure: bool,
    /// The one that `side` is of comes first.
    pub things: Vec<Detection>,
}

impl Sighting {
    /// That the thing is on its side.
    pub fn claim(&self, subject: &Subject) -> Claim {
        let belief = if self.is_side_sure { self.presence } else { self.presence.hedged() };
        Claim { side: self.side, ..belief.claim(&subject.to_string()) }
    }
}

pub fn sight(
    subject: &Subject,
    evidence: &mut dyn Evidence,
    yield_now: Yield,
) -> Result<Result<Sighting, Lacking>> {
    let (category, mut things) = (Category::of(subject), Vec::new());
    if let Some(category) = &category {
        let Some(found) = detected(category, Resolution::Full, evidence, yield_now)? else {
            return Ok(Err(Lacking::Detector));
        };
        things = found;
    }
    let best_box = things.first().map(|thing| thing.probability);
    let verdict = |thing: &Detection| evidence.verifier().verify(box_support(thing)).verdict();
    let of_side = things.iter().map(verdict).max().unwrap_or(Verdict::Unknown);
    things.retain(|thing| verdict(thing) >= of_side.max(Verdict::Likely));
    let best = things.first().map_or(0.0, |thing| thing.probability);
    let rank = |thing: &Detection| {
        f32::from(thing.probability >= best - AS_LIKELY_WITHIN) + area(thing.bounds)
    };
    things.sort_by(|a, b| rank(b).total_cmp(&rank(a)));
    let (side, is_exact) = (
        things.first().map(|thing| thing.side),
        category.as_ref().is_some_and(|category| category.is_exact),
    );
    let scene = evidence.scene(yield_now)?;
    let Some(model) = scene.as_ref().and_then(|scene| scene.vlm()) else {
        // A person does not show that there is a woman.
        let presence = Belief::from_probability(best_box.unwrap_or(0.0));
        let presence = if is_exact { presence } else { presence.hedged() };
        let sighting =
            Sighting { presence, side, is_side_sure: is_exact && of_side == Verdict::Sure, things };
        return Ok(category.map(|_| sighting).ok_or(Lacking::Vlm));
    };
    let name = phrase::with_article(&subject.0);
    let presence = presence(&name, model, evidence, yield_now)?;
    let is_settled =
        side.is_some() && (is_exact || things.iter().all(|thing| Some(thing.side) == side));
    if presence.verdict() < Verdict::Likely || is_settled {
        return Ok(Ok(Sighting { presence, side, is_side_sure: of_side == Verdict::Sure, things }));
    }
    let found = side_supports(&[name], model, yield_now)?.pop();
    let found = found.map(|(side, support)| (side, evidence.verifier().verify(support).verdict()));
    let (side, verdict) = found.filter(|&(_, verdict)| verdict >= Verdict::Likely).unzip();
    Ok(Ok(Sighting {
        presence,
        side,
        is_side_sure: verdict == Some(Verdict::Sure),
        things: Vec::new(),
    }))
}

/// The likeliest side of each of `phrases`, with the evidence for it. Empty if the model cannot mask a side.
pub fn side_supports(
    phrases: &[String],
    model: &dyn Vlm,
    yield_now: Yield,
) -> Result<Vec<(Side, Support)>> {
    let likeliest = |log_odds: [f32; 3]| {
        let mut ranked = Side::ALL.map(|side| (side, log_odds[side as usize]));
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        let [(side, own), (_, next), _] = ranked;
        (side, Support::OnSide { own, lead: own - next })
    };
    Ok(model.log_odds_by_side(phrases, yield_now)?.into_iter().flatten().map(likeliest).collect())
}

pub fn box_support(thing: &Detection) -> Support {
    let clearance = Side::clearance((thing.bounds[0] + thing.bounds[2]) / 2.0);
    Support::InBox { probability: thing.probability, area: area(thing.bounds), clearance }
}
