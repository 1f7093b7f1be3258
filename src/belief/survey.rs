//! A look for a walk: which landmarks are in view, and on which side. It writes no caption.

use anyhow::Result;

use super::{Belief, Evidence, Origin, Verdict, presences, side_supports};
use crate::api::answer::Claim;
use crate::engine::{Impression, Vlm};
use crate::language::english::phrase;
use crate::language::{Concept, ConceptKind};
use crate::nn::Yield;
use crate::sys::text;

/// These are looked for at every look, and are told first.
pub const VITAL: [&str; 3] = ["stairs", "person", "door"];
/// How many of the glance's other proposals are checked in one look.
const MOST_CHECKED: usize = 13;
/// The most landmarks that get a side, since no more than that are told at once.
pub const MOST_TOLD: usize = 3;

/// What is worth checking in a picture, apart from the landmarks that are `known`.
pub fn proposals(impression: &Impression, known: &[String]) -> Vec<(&'static Concept, Origin)> {
    let vital = VITAL.into_iter().filter_map(Concept::named);
    let vital = vital
        .map(|one| (one, impression.fit_of(one.name).map_or(Origin::Listener, Origin::Glance)));
    let is_new = |one: &Concept| {
        !VITAL.contains(&one.name)
            && !known.iter().any(|name| {
                one.is_a(name) || Concept::named(name).is_some_and(|other| other.is_a(one.name))
            })
    };
    let others = impression.landmarks.iter().filter(|(one, _)| is_new(one)).take(MOST_CHECKED);
    vital.chain(others.map(|&(one, fit)| (one, Origin::Glance(fit)))).collect()
}

/// Those of `proposed` that are at least likely, in the order in which to tell them. The first few that are not
/// `known` have their side, if that is sure.
pub fn survey(
    proposed: &[(&'static Concept, Origin)],
    known: &[String],
    model: &dyn Vlm,
    evidence: &mut dyn Evidence,
    yield_now: Yield,
) -> Result<Vec<Claim>> {
    let phrase = |name: &str| phrase::with_article(&text::words(name));
    let claims: Vec<_> = proposed.iter().map(|&(one, origin)| (phrase(one.name), origin)).collect();
    let beliefs = presences(&claims, model, evidence, yield_now)?;
    let mut found: Vec<(&Concept, Belief)> =
        proposed.iter().map(|&(one, _)| one).zip(beliefs).collect();
    found.retain(|(_, belief)| belief.verdict() >= Verdict::Likely);
    let rank = |(one, belief): &(&Concept, Belief)| {
        (belief.verdict(), VITAL.contains(&one.name), belief.log_odds())
    };
    found.sort_by(|a, b| rank(b).partial_cmp(&rank(a)).unwrap_or(std::cmp::Ordering::Equal));

    // "A desk" and "a table" are one thing, and the likelier word stands for it.
    let mut claims: Vec<Claim> = Vec::new();
    for (at, (one, belief)) in found.iter().enumerate() {
        if !found[..at].iter().any(|(other, _)| one.is_a(other.name) || other.is_a(one.name)) {
            claims.push(belief.claim(one.name));
        }
    }
    log::debug!(
        "surveyed: {:.2?}",
        Vec::from_iter(claims.iter().map(|one| (&one.name, one.confidence)))
    );
    let mut new: Vec<&mut Claim> =
        claims.iter_mut().filter(|claim| !known.contains(&claim.name)).take(MOST_TOLD).collect();
    // A place is all round.
    new.retain(|claim| {
        Concept::named(&claim.name).is_some_and(|one| one.kind != ConceptKind::Place)
    });
    let sides = side_supports(
        &Vec::from_iter(new.iter().map(|claim| phrase(&claim.name))),
        model,
        yield_now,
    )?;
    for (claim, (side, support)) in new.into_iter().zip(sides) {
        claim.side =
            (evidence.verifier().verify(support).verdict() == Verdict::Sure).then_some(side);
    }
    Ok(claims)
}
