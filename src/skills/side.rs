//! What is on the left, or on the right.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::question::{self, Finding};
use super::{Job, Skill, Step, Turn, World};
use crate::api::answer::{AnswerKind, Claim, Detection, Side};
use crate::api::event::ErrorCode;
use crate::api::intent::{Intent, Subject};
use crate::api::message::Message;
use crate::api::statement::Statement;
use crate::belief::{
    Belief, Evidence, Lacking, Verdict, box_support, brief_answer, presence, side_supports,
};
use crate::engine::{Resolution, area, prompts};
use crate::language::{self, english::phrase};
use crate::nn::Yield;
use crate::sys::text;

const MOST_LISTED: usize = 4;

pub struct LookToSide;

#[derive(Clone, Serialize, Deserialize)]
pub struct Listing {
    side: Side,
}

#[derive(Serialize, strum::EnumIter)]
#[serde(rename_all = "kebab-case")]
pub enum Says {
    OnSide { things: Vec<Message>, side: Side },
    NothingKnownOnSide { side: Side },
    SideNeeded,
}

impl Skill for LookToSide {
    type Job = Listing;
    type Says = Says;

    fn serve(&mut self, intent: &Intent, turn: &mut Turn) -> Step<Listing> {
        match intent.side {
            _ if !intent.is("side") => Step::Pass,
            Some(side) => question::about_the_view(intent, turn, Listing { side }),
            None => Statement::error(ErrorCode::BadCommand, Says::SideNeeded).into(),
        }
    }

    /// "It" is then the first thing of the list.
    fn finish(&mut self, job: Listing, finding: Finding, turn: &mut Turn) -> Step<Listing> {
        if let Finding::Answer { things, .. } = &finding {
            let (first, now) =
                (things.first().map(|thing| Subject(text::words(thing.name))), turn.now);
            turn.set_topic(first, false, now);
        }
        Step::Answer(turn.answer(&job, job.tell(finding)))
    }
}

impl Listing {
    /// The detector knows few things, so its silence must never pass for an empty side.
    fn guess(&self, world: &mut World, yield_now: Yield) -> Result<Finding> {
        let (side, scene) = (self.side, world.scene(yield_now)?);
        let unknown = Finding::unsure(Says::NothingKnownOnSide { side });
        let Some(model) = scene.as_ref().and_then(|scene| scene.vlm()) else { return Ok(unknown) };
        let words = text::words(&brief_answer(model, &prompts::what_is_on(side), yield_now)?.text);
        let Some(thing) = world
            .models
            .rules()
            .wording
            .vetted(&words)
            .and_then(|words| phrase::first_named(&words))
        else {
            return Ok(unknown);
        };
        let name = phrase::with_article(&thing.0);
        let found = side_supports(std::slice::from_ref(&name), model, yield_now)?.pop();
        let Some((_, support)) = found.filter(|(found, _)| *found == side) else {
            return Ok(unknown);
        };
        let belief =
            presence(&name, model, world, yield_now)?.and(world.verifier().verify(support));
        if belief.verdict() < Verdict::Likely {
            return Ok(unknown);
        }
        let (things, claim) = (
            vec![language::Says::SomeThings { count: 1, thing: thing.clone() }.into()],
            belief.claim(&name),
        );
        Ok(Finding::claiming(
            thing,
            Says::OnSide { things, side },
            vec![Claim { side: Some(side), ..claim }],
            Vec::new(),
        ))
    }
}

impl Job for Listing {
    type Result = Finding;
    const KIND: &'static str = "side";

    fn run(&self, world: &mut World, yield_now: Yield) -> Result<Finding> {
        let Some(mut things) = world.detections(Resolution::Full, yield_now)? else {
            return Ok(Lacking::Detector.into());
        };
        things.retain(|thing| {
            thing.side == self.side
                && world.verifier().verify(box_support(thing)).verdict() == Verdict::Sure
                && world.models.rules().wording.allows_all(&text::words(thing.name))
        });
        things.sort_by(|a, b| area(b.bounds).total_cmp(&area(a.bounds)));
        let (mut names, scene) = (Vec::<&str>::new(), world.scene(yield_now)?);
        let mut claims = Vec::new();
        for Detection { name, probability, .. } in &things {
            let claim = phrase::with_article(&text::words(name));
            let model = scene.as_ref().and_then(|scene| scene.vlm());
            let belief =
                model.map(|model| presence(&claim, model, world, yield_now)).transpose()?;
            let belief = belief.unwrap_or(Belief::from_probability(*probability));
            if belief.verdict() == Verdict::Sure
                && !names.contains(name)
                && names.len() < MOST_LISTED
            {
                names.push(name);
                claims.push(Claim { side: Some(self.side), ..belief.claim(name) });
            }
        }
        things.retain(|thing| names.contains(&thing.name));
        if names.is_empty() {
            return self.guess(world, yield_now);
        }
        let counted = |name: &&str| {
            let count = things.iter().filter(|thing| thing.name == *name).count();
            language::Says::SomeThings { count, thing: Subject(text::words(name)) }.into()
        };
        let says = Says::OnSide { things: names.iter().map(counted).collect(), side: self.side };
        Ok(Finding::claiming(names.join(", "), says, claims, things))
    }

    fn tell(&self, finding: Finding) -> Statement {
        finding.statement(AnswerKind::Where)
    }
}
