//! A caption when asked: of the present view, or of the last one again at another level.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::situation::Told;
use super::{Job, Observation, Reply, Silent, Skill, Step, Turn, World};
use crate::api::answer::{Claim, Description, Reason, Source};
use crate::api::detail::Detail;
use crate::api::event::{self, Kind, Timing};
use crate::api::intent::Intent;
use crate::api::message::Message;
use crate::api::statement::{Says, Statement};
use crate::belief::{self, Verdict};
use crate::capture::Timestamp;
use crate::language::english::phrase;
use crate::nn::Yield;

pub struct Describe;

#[derive(Clone, Serialize, Deserialize)]
pub struct Caption {
    pub detail: Detail,
    /// Whether it is of the scene of an earlier caption.
    #[serde(skip)]
    pub is_rewording: bool,
}

/// A caption before it has its id and its marks.
#[derive(Clone)]
pub struct Captioned {
    pub message: Message,
    pub claims: Vec<Claim>,
    pub unsure: bool,
}

impl From<Option<Description>> for Captioned {
    fn from(description: Option<Description>) -> Self {
        let message = description.as_ref().map_or(Says::ViewUnclear.into(), message_of);
        let Description { claims, unsure, .. } = description.unwrap_or_default();
        Self { message, claims, unsure }
    }
}

/// That of an engine which verifies nothing has no claims, so the things that it names stand in for them.
pub(super) fn message_of(Description { text, claims, .. }: &Description) -> Message {
    match claims.is_empty() {
        true => Message::caption(
            text,
            phrase::things(&phrase::words(text)).iter().map(ToString::to_string),
        ),
        false => Message::caption(text, claims.iter().map(|claim| claim.name.clone())),
    }
}

impl Skill for Describe {
    type Job = Caption;
    type Says = Silent;

    fn serve(&mut self, intent: &Intent, turn: &mut Turn) -> Step<Caption> {
        if !intent.is("describe") && !intent.is("reword") {
            return Step::Pass;
        }
        let run = |scene: Option<Observation>, is_rewording, turn: &Turn| {
            Step::Run(Caption { detail: turn.level(turn.now), is_rewording }, scene)
        };
        match turn.captions.recent_meant_at(turn.began, turn.now).filter(|_| intent.is("reword")) {
            Some(told) => run(Some(told.observation.clone()), true, turn),
            None => with_a_new_scene(turn, |scene, turn| run(scene, false, turn)),
        }
    }

    fn finish(
        &mut self,
        job: Caption,
        result: Option<(Observation, Captioned)>,
        turn: &mut Turn,
    ) -> Step<Caption> {
        let Some((observation, captioned)) = result else { return Step::Wait };
        let before = turn.captions.of(&observation).filter(|_| job.is_rewording).cloned();
        if !job.is_rewording {
            turn.captions.described = Some((observation.clone(), job.detail));
        }
        let mut told = note_caption(observation, job.detail, captioned, turn);
        if let Some(before) = before {
            told.caption.kind.set_stale(turn.is_stale(&before, turn.now));
            told.moved_at = before.moved_at;
        }
        let statement = told.caption.clone();
        keep_as_answer(told, turn);
        Step::Answer(Reply { statement, record: Some(job.record(&turn.inputs)) })
    }
}

/// What `run` gives for the present view's scene, or for `None` if its job must look. It waits for a look that
/// narration has begun, and does not encode the same frame again.
pub(super) fn with_a_new_scene<J>(
    turn: &mut Turn,
    run: impl FnOnce(Option<Observation>, &Turn) -> Step<J>,
) -> Step<J> {
    turn.with_a_view(|turn| {
        let since_asked =
            turn.latest.clone().filter(|_| turn.looked_at.is_some_and(|at| at >= turn.began));
        match turn.current_scene().or(since_asked) {
            None if turn.is_encoding => Step::Wait,
            scene => run(scene, turn),
        }
    })
}

/// With no latency yet.
pub(super) fn timing(taken: Timestamp) -> Timing {
    Timing { frame_time: taken.wall, stamp: taken.source, latency: std::time::Duration::ZERO }
}

pub(super) fn caption_statement(
    observation: &Observation,
    detail: Detail,
    Captioned { message, claims, unsure }: Captioned,
) -> Statement {
    let (&Observation { engine, frames, taken, .. }, encoded) =
        (observation, observation.scene.encoded());
    let caption = event::Caption {
        id: 0,
        detail,
        engine,
        source: Source::Local,
        frames,
        encoded,
        claims,
        unsure,
        stale: false,
        timing: timing(taken),
    };
    Statement::new(Kind::Caption(caption), message)
}

/// A caption as it is about to be told.
pub(super) fn note_caption(
    observation: Observation,
    detail: Detail,
    captioned: Captioned,
    turn: &mut Turn,
) -> Told {
    let (text, now) = (turn.pack.text(captioned.message.clone()), turn.now);
    turn.beliefs.tell(&captioned.claims, now);
    let has_gone = turn.has_gone(&captioned.claims, &observation);
    let mut caption = caption_statement(&observation, detail, captioned);
    caption.kind.set_stale(has_gone);
    turn.stamp(&mut caption);
    let id = turn.last_id;
    Told {
        observation,
        caption,
        id,
        text,
        detail,
        refinement: None,
        at: now,
        was_asked_for: false,
        moved_at: None,
    }
}

/// An answer is the last word on an unchanged view, whatever level narration had reached.
pub(super) fn keep_as_answer(told: Told, turn: &mut Turn) {
    let (level, now) = (turn.level(turn.now), turn.now);
    turn.captions.described.iter_mut().for_each(|(_, described)| *described = level);
    turn.last_active = Some(now);
    turn.captions.push(Told { at: now, was_asked_for: true, ..told });
}

impl Job for Caption {
    /// `None` if there were no frames.
    type Result = Option<(Observation, Captioned)>;
    const KIND: &'static str = "caption";
    const STAGE: &'static str = "answer";

    fn run(&self, world: &mut World, yield_now: Yield) -> Result<Self::Result> {
        let Some(observation) = world.look(yield_now)? else { return Ok(None) };
        let description = belief::caption(
            &world.scene_of(&observation),
            self.detail,
            world.models.rules(),
            world,
            yield_now,
        )?;
        Ok(Some((observation, description.into())))
    }

    /// Only `high` is worth a server's time, and a local caption is never so doubtful as to need it.
    fn certainty(&self, result: &Self::Result) -> Option<Verdict> {
        let (_, captioned) = result.as_ref().filter(|_| self.detail == Detail::High)?;
        Some(if captioned.message.claims_of_caption().is_some() {
            Verdict::Sure
        } else {
            Verdict::Unknown
        })
    }

    fn tell(&self, result: Self::Result) -> Statement {
        match result {
            Some((observation, captioned)) => {
                caption_statement(&observation, self.detail, captioned)
            }
            None => Statement::cannot_tell(Reason::Unsure),
        }
    }
}
