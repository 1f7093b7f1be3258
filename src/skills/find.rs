//! Where a thing is.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::question::{self, Finding};
use super::{Job, Skill, Step, Turn, World};
use crate::api::answer::{AnswerKind, Side};
use crate::api::intent::{Intent, Subject};
use crate::api::statement::Statement;
use crate::belief::{Lacking, Sighting, Verdict, sight};
use crate::language::english::phrase;
use crate::nn::Yield;

pub struct Find;

#[derive(Clone, Serialize, Deserialize)]
pub struct Search {
    subject: Subject,
}

#[derive(Serialize, strum::EnumIter)]
#[serde(rename_all = "kebab-case")]
pub enum Says {
    Found { thing: Subject, side: Side },
    FoundSeveral { side: Side },
    SideUnknown { thing: Subject },
}

impl Skill for Find {
    type Job = Search;
    type Says = Says;

    fn serve(&mut self, intent: &Intent, turn: &mut Turn) -> Step<Search> {
        if !intent.is("find") {
            return Step::Pass;
        }
        question::about_a_subject(intent, turn, |subject| Search { subject })
    }
}

impl Job for Search {
    type Result = Result<Sighting, Lacking>;
    const KIND: &'static str = "where";

    fn run(&self, world: &mut World, yield_now: Yield) -> Result<Self::Result> {
        sight(&self.subject, world, yield_now)
    }

    fn tell(&self, sighting: Self::Result) -> Statement {
        let (thing, what) = (self.subject.clone(), phrase::with_article(&self.subject.0));
        let sighting = match sighting {
            Ok(sighting) => sighting,
            Err(lacking) => return Finding::from(lacking).statement(AnswerKind::Where),
        };
        let claim = sighting.claim(&thing);
        let finding = match (sighting.presence.verdict(), sighting.side) {
            (Verdict::Denied, _) => Finding::NotSeen(what),
            (Verdict::Unknown, _) | (Verdict::Likely, None) => {
                Finding::unsure(question::Says::PresenceUnknown { what })
            }
            (_, None) => Finding::unsure(Says::SideUnknown { thing }),
            (_, Some(side)) => {
                let is_alone = sighting.things.iter().all(|thing| thing.side == side);
                let says = if is_alone {
                    Says::Found { thing, side }
                } else {
                    Says::FoundSeveral { side }
                };
                Finding::claiming(<&str>::from(side), says, vec![claim], sighting.things)
            }
        };
        finding.statement(AnswerKind::Where)
    }
}
