//! Safety, which docent never judges. It may say that it sees a hazard, and never that one is absent.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::question::Finding;
use super::{Job, Skill, Step, Turn, World, count, refine};
use crate::api::answer::{Answer, AnswerKind, Reason, Side};
use crate::api::event::Kind;
use crate::api::intent::{Intent, Subject};
use crate::api::message::Message;
use crate::api::statement::Statement;
use crate::belief::{Evidence, Sighting, Verdict, sight};
use crate::language::Pack;
use crate::nn::Yield;
use crate::sys::text;

pub struct Safety;

#[derive(Clone, Serialize, Deserialize)]
pub struct HazardSearch {
    subject: Subject,
}

#[derive(Serialize, strum::EnumIter)]
#[serde(rename_all = "kebab-case")]
pub enum Says {
    HazardSeen { thing: Subject },
    HazardSeenOnSide { thing: Subject, side: Side },
    HazardNotRuledOut,
    WithCaveat { said: Message },
}

impl Skill for Safety {
    type Job = HazardSearch;
    type Says = Says;

    fn serve(&mut self, intent: &Intent, turn: &mut Turn) -> Step<HazardSearch> {
        match intent.subject.clone().filter(|_| turn.camera.view().is_some()) {
            _ if !intent.is("safety") => Step::Pass,
            Some(subject) => Step::Run(HazardSearch { subject }, turn.present_scene(turn.now)),
            None => Statement::cannot_tell(Reason::Safety).into(),
        }
    }
}

/// The last check on every answer to `intent`, whichever skill gave it: `statement`, unless it is false comfort.
pub fn screened(statement: Statement, intent: &Intent, pack: &Pack) -> Statement {
    let is_comfort = match &statement.kind {
        Kind::NotSeen { prompt, .. } => {
            let is_denial = !refine::affirms(&statement.message);
            is_denial && (intent.is_hazardous || pack.names_a_hazard(&text::words(prompt)))
        }
        Kind::Answer(Answer { kind: AnswerKind::Open, short, .. }) => {
            let (answer, subject) =
                (text::words(short), intent.subject.clone().unwrap_or_default());
            // "Is the car red" takes the car for granted, so "no" does not deny it.
            let others: Vec<String> =
                intent.words.iter().filter(|word| !subject.0.contains(word)).cloned().collect();
            let is_hazard_asked =
                pack.names_a_hazard(&others) || (intent.is_hazardous && intent.subject.is_none());
            (is_hazard_asked && pack.states_an_absence(&answer))
                || pack.gives_comfort(&answer)
                || (pack.is_an_assurance(&answer)
                    && pack.gives_comfort(&[&intent.words[..], &answer].concat()))
        }
        Kind::CannotTell { .. } => intent.is_hazardous && count::denies_a_side(&statement.message),
        _ => false,
    };
    if is_comfort {
        return Statement::cannot_tell_with(Reason::Safety, Says::HazardNotRuledOut);
    }
    // A listener who is told of one hazard could take it for the only one.
    let is_seen = matches!(statement.kind, Kind::Answer(_) | Kind::Refined(_));
    if is_seen
        && intent.is_hazardous
        && ["find", "presence", "recall"].contains(&intent.name.as_str())
    {
        let message = Says::WithCaveat { said: statement.message }.into();
        return Statement { message, ..statement };
    }
    statement
}

impl Job for HazardSearch {
    /// `None` unless it is surely in view.
    type Result = Option<Sighting>;
    const KIND: &'static str = "hazard";

    fn run(&self, world: &mut World, yield_now: Yield) -> Result<Option<Sighting>> {
        // A refusal never waits for a download.
        if !world.has_detector() {
            return Ok(None);
        }
        Ok(sight(&self.subject, world, yield_now)?
            .ok()
            .filter(|sighting| sighting.presence.verdict() == Verdict::Sure))
    }

    fn tell(&self, sighting: Option<Sighting>) -> Statement {
        let claims =
            Vec::from_iter(sighting.as_ref().map(|sighting| sighting.claim(&self.subject)));
        let Some(Sighting { side, is_side_sure, things, .. }) = sighting else {
            return Statement::cannot_tell(Reason::Safety);
        };
        // With more on other sides, to name one side would say that the rest is clear.
        let side =
            side.filter(|&side| is_side_sure && things.iter().all(|thing| thing.side == side));
        let thing = self.subject.clone();
        match side {
            Some(side) => Finding::claiming(
                <&str>::from(side),
                Says::HazardSeenOnSide { thing, side },
                claims,
                things,
            )
            .statement(AnswerKind::Where),
            None => Statement::cannot_tell_with(Reason::Safety, Says::HazardSeen { thing }),
        }
    }
}
