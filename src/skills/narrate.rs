//! The captions that nobody asked for: a sentence of a view that holds, and the new landmarks of a walk.
//!
//! One look is under way at a time, always at the newest window, so a slow device skips frames and never
//! falls behind.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::describe::{Captioned, caption_statement, note_caption};
use super::walk::{Survey, Surveyed};
use super::{Chore, Failure, Job, Observation, Reply, Skill, Step, Turn, World, walk};
use crate::api::answer::Reason;
use crate::api::config::EngineKind;
use crate::api::detail::Detail;
use crate::api::event::State;
use crate::api::intent::Intent;
use crate::api::message::Message;
use crate::api::statement::Statement;
use crate::belief::{self, are_alike};
use crate::engine::Impression;
use crate::nn::Yield;

/// While the view moves, the same thing is not said twice within this time.
const NOT_AGAIN_WITHIN: Duration = Duration::from_secs(15);
/// A thing at the very edge of the view is mistaken for another, so it gets this long to come in.
const TO_COME_IN: Duration = Duration::from_millis(700);
/// A walk whose glimpses stay alike is looked at only this often, in case something small has come into view.
const ALIKE_FOR: Duration = Duration::from_secs(6);

#[derive(Default)]
pub struct Narrate {
    /// Whether an answer has gone ahead of the caption that is being written.
    was_preempted: bool,
    /// Whether the last look was a survey, so that the view gets a caption once the camera rests.
    owes_a_caption: bool,
    /// What the glance made of the last survey's frame, and when.
    surveyed: Option<(Impression, Instant)>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Narration {
    detail: Detail,
    /// On a walk, this takes the place of a caption.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    survey: Option<Survey>,
}

pub enum Seen {
    Caption(Captioned),
    Landmarks(Surveyed),
}

impl Skill for Narrate {
    type Job = Narration;
    type Says = walk::Says;

    fn serve(&mut self, intent: &Intent, turn: &mut Turn) -> Step<Narration> {
        if !intent.is("start") {
            return Step::Pass;
        }
        if std::mem::take(&mut turn.is_stopped) {
            (turn.captions.described, turn.last_active) = (None, None);
        }
        Statement::status(turn.camera.fault().unwrap_or(State::Ready)).into()
    }

    fn chore(&mut self, turn: &mut Turn) -> Chore<Narration> {
        let (now, detail) = (turn.now, turn.level(turn.now));
        let is_at_an_exhibit = turn.exhibits.is_at_one(now);
        if turn.is_at_work {
            self.was_preempted |= turn.is_answering;
            // An answer may be waiting for the frame that is being encoded.
            let is_unwanted = (self.was_preempted && !turn.is_encoding)
                || (is_at_an_exhibit && !turn.is_answering);
            return if is_unwanted { Chore::Cancel } else { Chore::None };
        }
        let interval = Duration::from_secs_f64(turn.config.narration.interval_seconds);
        let has_rested =
            turn.has_ended || turn.last_active.is_none_or(|last| now >= last + interval);
        let is_free = turn.speech.is_free(turn.has_ended, now) && !turn.is_answering;
        if turn.is_stopped
            || is_at_an_exhibit
            || !has_rested
            || !is_free
            || turn.camera.view().is_none()
        {
            return Chore::None;
        }
        let is_travelling = turn.camera.is_travelling(now) && turn.config.engine == EngineKind::Vlm;
        match &turn.captions.described {
            Some(_)
                if self.owes_a_caption
                    && !is_travelling
                    && !turn.has_ended
                    && !is_blurred(turn) => {}
            // `auto` has more to say of a view that now holds still.
            Some((observation, level))
                if turn.is_current(observation) && detail as u8 <= *level as u8 =>
            {
                return Chore::None;
            }
            Some((observation, _)) if turn.is_current(observation) => {}
            _ if is_blurred(turn) => return Chore::None,
            _ if is_travelling && self.has_seen_the_like(turn) => return Chore::None,
            _ if !is_travelling && is_something_entering(turn) => return Chore::None,
            _ => turn.last_active = Some(now),
        }
        // The check goes first, so that an exhibit never gets a caption.
        turn.exhibits.is_check_wanted = true;
        self.was_preempted = false;
        let scene = turn.current_scene();
        // The first look is always a caption, since a listener takes silence to mean that nothing is there.
        let is_survey = is_travelling && turn.captions.described.is_some();
        let job = Narration { detail, survey: is_survey.then(|| Survey::new(turn)) };
        if scene.is_some() { Chore::Start(job, scene) } else { Chore::StartLooking(job) }
    }

    fn finish_chore(
        &mut self,
        mut job: Narration,
        result: Result<Option<(Observation, Seen)>, Failure>,
        turn: &mut Turn,
    ) {
        let Ok(Some((observation, seen))) = result else { return };
        let now = turn.now;
        // It is asked for again at its turn if it still holds, and the scene then remembers it.
        if self.was_preempted
            || !turn.speech.is_free(turn.has_ended, now)
            || turn.exhibits.is_at_one(now)
        {
            return;
        }
        let is_first = turn.captions.described.replace((observation.clone(), job.detail)).is_none();
        self.owes_a_caption = job.survey.is_some();
        let news = match (seen, &mut job.survey) {
            (Seen::Landmarks(surveyed), Some(survey)) => {
                self.surveyed = surveyed.impression.clone().map(|impression| (impression, now));
                survey.settle(&surveyed, &observation, turn)
            }
            (Seen::Landmarks(_), None) => None,
            (Seen::Caption(captioned), _) => {
                let text = turn.pack.text(captioned.message.clone());
                // Another language leaves out the actions, so captions that differ in English may be the same in it.
                let worded = |message: &Message| {
                    turn.language.translation().and(turn.language.phrase(message.clone()))
                };
                let last = turn.captions.last().and_then(|told| worded(&told.caption.message));
                let is_the_same = last.is_some() && last == worded(&captioned.message);
                let is_repeat = turn.captions.confirm(&text, &observation)
                    || is_the_same
                    || (observation.has_movement()
                        && turn.captions.said_within(&text, NOT_AGAIN_WITHIN, now));
                (is_first || !is_repeat).then_some(captioned)
            }
        };
        if let Some(captioned) = news {
            turn.began = observation.taken.instant;
            let told = note_caption(observation, job.detail, captioned, turn);
            turn.say(Reply {
                statement: told.caption.clone(),
                record: Some(job.record(&turn.inputs)),
            });
            turn.captions.push(told);
        }
    }
}

impl Narrate {
    /// Whether the glance finds the view much as it was at the last survey, so that another is not worth its cost.
    fn has_seen_the_like(&self, turn: &Turn) -> bool {
        let (Some((then, at)), Some((glimpse, taken))) = (&self.surveyed, &turn.glimpse) else {
            return false;
        };
        taken > at && turn.now < *at + ALIKE_FOR && are_alike(then, &glimpse.impression)
    }
}

/// A file's last frame gets no better, so it is described as it is.
fn is_blurred(turn: &Turn) -> bool {
    !turn.has_ended && turn.camera.view().is_some_and(|view| view.is_blurred())
}

fn is_something_entering(turn: &Turn) -> bool {
    let (Some(told), Some(view)) = (turn.captions.last(), turn.camera.view()) else { return false };
    let has_just_moved = told.moved_at.is_some_and(|moved| turn.now < moved + TO_COME_IN);
    has_just_moved && !turn.has_ended && !view.is_cut_from(&told.observation.thumbnail)
}

impl Job for Narration {
    /// `None` if there were no frames.
    type Result = Option<(Observation, Seen)>;
    const KIND: &'static str = "narration";
    const STAGE: &'static str = "caption";

    fn run(&self, world: &mut World, yield_now: Yield) -> Result<Self::Result> {
        if let Some(survey) = &self.survey {
            let found = survey.run(world, yield_now)?;
            return Ok(
                found.map(|(observation, surveyed)| (observation, Seen::Landmarks(surveyed)))
            );
        }
        let Some(observation) = world.look(yield_now)? else { return Ok(None) };
        let description = belief::caption(
            &observation.scene,
            self.detail,
            world.models.rules(),
            world,
            yield_now,
        )?;
        Ok(Some((observation, Seen::Caption(description.into()))))
    }

    fn tell(&self, result: Self::Result) -> Statement {
        let statement = result.and_then(|(observation, seen)| {
            let captioned = match seen {
                Seen::Caption(captioned) => captioned,
                Seen::Landmarks(surveyed) => self.survey.as_ref()?.captioned(&surveyed.claims)?,
            };
            Some(caption_statement(&observation, self.detail, captioned))
        });
        statement.unwrap_or(Statement::cannot_tell(Reason::Unsure))
    }
}
