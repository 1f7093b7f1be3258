//! Questions that a venue's catalogue may answer. Any that it leaves go on to the memory or the picture.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::question::Finding;
use super::{Job, Skill, Step, Turn, World, catalogue};
use crate::api::answer::{AnswerKind, Reason};
use crate::api::intent::Intent;
use crate::api::message::Message;
use crate::api::statement::Statement;
use crate::nn::Yield;
use crate::venue::{Found, Lookup, Surroundings, may_want_a_fact};

/// With no exhibit in view, "it" means one that was asked about by name for this long.
const DISCUSSED_FOR: Duration = Duration::from_secs(20);

#[derive(Default)]
pub struct Facts {
    /// The last exhibit that was asked about while it was not in view, and when.
    discussed: Option<(String, Instant)>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct FactSearch {
    intent: Intent,
    #[serde(flatten)]
    surroundings: Surroundings,
    /// The exhibit that the question turned out to be about, which `docent report` counts.
    #[serde(default)]
    about: Option<String>,
}

#[derive(Serialize, strum::EnumIter)]
#[serde(rename_all = "kebab-case")]
pub enum Says {
    NoFact,
    NoFactModel,
    WhichWork,
}

impl Skill for Facts {
    type Job = FactSearch;
    type Says = Says;

    fn serve(&mut self, intent: &Intent, turn: &mut Turn) -> Step<FactSearch> {
        let (began, now) = (turn.began, turn.now);
        if !turn.has_venue() || !may_want_a_fact(intent) {
            return Step::Pass;
        }
        if !turn.knows_exhibits(began, now) {
            return Step::Wait;
        }
        let discussed = self.discussed.clone().filter(|&(_, at)| began < at + DISCUSSED_FOR);
        let surroundings = Surroundings {
            discussed: discussed.map(|(name, _)| name),
            ..turn.exhibits.surroundings()
        };
        Step::Run(FactSearch { intent: intent.clone(), surroundings, about: None }, None)
    }

    fn finish(&mut self, mut job: FactSearch, found: Found, turn: &mut Turn) -> Step<FactSearch> {
        if found.lookup == Lookup::Elsewhere {
            return Step::Pass;
        }
        job.about.clone_from(&found.about);
        let away = found.about.clone().filter(|name| turn.exhibits.sight_of(name).is_none());
        self.discussed = away.map(|name| (name, turn.now));
        // The history shows the frame in which the exhibit was recognised.
        if let Some(check) =
            turn.exhibits.checked.as_ref().filter(|_| job.surroundings.exhibit.is_some())
        {
            turn.inputs = check.inputs.clone();
        }
        Step::Answer(turn.answer(&job, job.tell(found)))
    }
}

impl Job for FactSearch {
    type Result = Found;
    const KIND: &'static str = "fact";

    fn run(&self, world: &mut World, yield_now: Yield) -> Result<Found> {
        world.models.look_up(&self.intent, &self.surroundings, yield_now)
    }

    fn tell(&self, found: Found) -> Statement {
        let (short, message) = match found.lookup {
            Lookup::Fact(fact) => (fact.clone(), Message::verbatim(fact)),
            Lookup::FactOf(work, fact) => {
                (fact.clone(), catalogue::fact_of(&work, Message::verbatim(fact)))
            }
            Lookup::InALanguage { text, message, named: None } => (text, message),
            Lookup::InALanguage { text, message, named: Some(work) } => {
                (text, catalogue::fact_of(&work, message))
            }
            Lookup::Fields(work, fields) => {
                let values = Vec::from_iter(fields.iter().filter_map(|&field| {
                    work.label.in_any_language().find_map(|label| label[field].as_deref())
                }));
                let messages = fields.iter().map(|&field| catalogue::field(&work, field));
                (values.join("; "), Message::joined(messages, ""))
            }
            Lookup::Introduction(work) => (work.title(), catalogue::named_introduction(&work)),
            Lookup::Works(works) => {
                let short = match &works[..] {
                    [(work, _)] => work.label.room.clone().unwrap_or_else(|| work.title()),
                    several => several.len().to_string(),
                };
                (short, catalogue::whereabouts(&works))
            }
            Lookup::Ambiguous => {
                return Statement::cannot_tell_with(Reason::Unsure, Says::WhichWork);
            }
            Lookup::NoFact | Lookup::Elsewhere => {
                return Statement::cannot_tell_with(Reason::NotVisual, Says::NoFact);
            }
            Lookup::NoModel => {
                return Statement::cannot_tell_with(Reason::Unsupported, Says::NoFactModel);
            }
        };
        Finding::answer(short, message, false).statement(AnswerKind::Fact)
    }
}
