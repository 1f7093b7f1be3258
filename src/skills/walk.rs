//! Narration while the camera travels: the landmarks that are new, each with its side.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::describe::Captioned;
use super::{Observation, Turn, World};
use crate::api::answer::{Claim, Side};
use crate::api::detail::Detail;
use crate::api::intent::Subject;
use crate::api::message::Message;
use crate::belief::{self, Origin};
use crate::engine::Impression;
use crate::language::english::phrase;
use crate::language::{self, Concept, ConceptKind};
use crate::nn::Yield;
use crate::sys::text;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Survey {
    /// The landmarks that are no news.
    known: Vec<String>,
    /// Those that are told, and whether their sides are left out. Both are settled once the look has ended.
    told: Vec<String>,
    has_turned: bool,
}

pub struct Surveyed {
    /// Each that is at least likely.
    pub claims: Vec<Claim>,
    pub impression: Option<Impression>,
}

#[derive(Serialize, strum::EnumIter)]
#[serde(rename_all = "kebab-case")]
pub enum Says {
    Landmarks { things: Vec<Message> },
    ThingOnSide { thing: Subject, side: Side },
}

impl Survey {
    pub fn new(turn: &Turn) -> Self {
        Self { known: turn.beliefs.told(turn.now), ..Self::default() }
    }

    /// `None` if there were no frames.
    pub fn run(
        &self,
        world: &mut World,
        yield_now: Yield,
    ) -> Result<Option<(Observation, Surveyed)>> {
        let Some(observation) = world.look_quickly(yield_now)? else { return Ok(None) };
        let (scene, rules) = (&observation.scene, world.models.rules());
        let Some(model) = scene.vlm() else { return Ok(None) };
        let impression = world.glance(&scene.picture, yield_now)?;
        let mut proposed = belief::proposals(&impression.clone().unwrap_or_default(), &self.known);
        // Until the glance's model is there, a caption proposes what to look for.
        if impression.is_none() {
            let claims = belief::caption(scene, Detail::Medium, rules, world, yield_now)?
                .unwrap_or_default()
                .claims;
            let named = claims.iter().filter_map(|claim| Concept::named(&claim.name));
            proposed.extend(
                named
                    .filter(|one| one.kind != ConceptKind::Thing)
                    .map(|one| (one, Origin::Caption)),
            );
        }
        proposed.retain(|(one, _)| rules.wording.allows_all(&text::words(one.name)));
        let mut claims = belief::survey(&proposed, &self.known, model, world, yield_now)?;
        for claim in &mut claims {
            claim.side.take_if(|side| !rules.wording.allows_all(&text::words(phrase::side(*side))));
        }
        Ok(Some((observation, Surveyed { claims, impression })))
    }

    /// Adds what was found to the beliefs, and gives what is then news.
    pub fn settle(
        &mut self,
        surveyed: &Surveyed,
        observation: &Observation,
        turn: &mut Turn,
    ) -> Option<Captioned> {
        let now = turn.now;
        let news = turn.beliefs.add(&surveyed.claims, now);
        self.told = news.iter().map(|claim| claim.name.clone()).collect();
        self.has_turned = turn.has_turned_from(observation, surveyed.impression.as_ref());
        self.captioned(&news)
    }

    /// Of those of `claims` that are told. `None` if there are none.
    pub fn captioned(&self, claims: &[Claim]) -> Option<Captioned> {
        let told = claims.iter().filter(|claim| self.told.contains(&claim.name));
        let mut claims: Vec<_> = told
            .map(|claim| Claim { side: claim.side.filter(|_| !self.has_turned), ..claim.clone() })
            .collect();
        // A side at the end of a list would be taken for that of every thing in it.
        claims.sort_by_key(|claim| claim.side.is_none());
        let things: Vec<Message> = claims.iter().map(phrase_of).collect();
        (!things.is_empty()).then(|| Captioned {
            message: Says::Landmarks { things }.into(),
            claims,
            unsure: false,
        })
    }
}

/// "A sofa on the left", or "a sofa".
fn phrase_of(claim: &Claim) -> Message {
    let thing = Subject(text::words(&claim.name));
    match claim.side {
        Some(side) => Says::ThingOnSide { thing, side }.into(),
        None => language::Says::AThing { thing }.into(),
    }
}
