//! Telling of each of a venue's exhibits once as the robot comes to it, and again when asked.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::situation::{Check, LastAnswer};
use super::{Chore, Failure, Job, Reply, Skill, Step, Turn, World, catalogue};
use crate::api::answer::Reason;
use crate::api::detail::Detail;
use crate::api::event::{Exhibit, Kind};
use crate::api::intent::Intent;
use crate::api::statement::Statement;
use crate::history::JobInputs;
use crate::nn::Yield;
use crate::venue::{Agreement, Recognised};

/// From the start of one check to the next there is at least this long, and this many times what it took.
const CHECK_EVERY: Duration = Duration::from_millis(400);
const CHECK_SPACING: u32 = 4;

#[derive(Default)]
pub struct Tour {
    next_due: Option<Instant>,
    agreement: Agreement,
}

/// Finds the exhibits in view. `exhibit` is the one that was then told of.
#[derive(Clone, Serialize, Deserialize)]
pub struct Recognise {
    exhibit: Option<String>,
    detail: Detail,
}

#[derive(Serialize, strum::EnumIter)]
#[serde(rename_all = "kebab-case")]
pub enum Says {
    NoExhibit,
}

impl Skill for Tour {
    type Job = Recognise;
    type Says = Says;

    fn serve(&mut self, intent: &Intent, turn: &mut Turn) -> Step<Recognise> {
        let (began, now) = (turn.began, turn.now);
        let is_again = intent.is("reword") && turn.captions.recent_meant_at(began, now).is_none();
        if !(intent.is("describe") || is_again) || turn.camera.fault().is_some() {
            return Step::Pass;
        }
        if !turn.knows_exhibits(began, now) {
            return Step::Wait;
        }
        let passed = turn.exhibits.meant(now).filter(|_| is_again).map(|(seen, _)| seen);
        match turn.exhibits.this().or(passed).cloned() {
            Some(seen) => Step::Answer(tell_of(&seen, turn)),
            None => Step::Pass,
        }
    }

    fn chore(&mut self, turn: &mut Turn) -> Chore<Recognise> {
        let is_wanted = std::mem::take(&mut turn.exhibits.is_check_wanted);
        let Some(view) = turn.camera.view().filter(|_| turn.has_venue()).map(Arc::clone) else {
            return Chore::None;
        };
        let is_touring = !turn.is_stopped && !turn.is_answering;
        if is_touring {
            announce(turn);
        }
        // A check would delay the caption that is under way.
        let is_due = !turn.are_others_at_work && self.next_due.is_none_or(|due| turn.now >= due);
        let has_moved =
            turn.exhibits.checked.as_ref().is_none_or(|check| view.has_moved_from(&check.view));
        if turn.is_at_work
            || !has_moved
            || !(is_wanted || (is_touring && (is_due || turn.has_ended)))
        {
            return Chore::None;
        }
        turn.exhibits.checking =
            Some(Check { view, began: turn.now, is_outdated: false, inputs: JobInputs::default() });
        let job = Recognise { exhibit: None, detail: turn.level(turn.now) };
        if is_wanted { Chore::StartFirst(job) } else { Chore::Start(job, None) }
    }

    /// A check that has failed has found nothing, so that no command waits for it for ever.
    fn finish_chore(
        &mut self,
        _: Recognise,
        in_view: Result<Vec<Recognised>, Failure>,
        turn: &mut Turn,
    ) {
        let Some(check) = turn.exhibits.checking.take() else { return };
        self.next_due =
            Some(check.began + CHECK_EVERY.max(CHECK_SPACING * (turn.now - check.began)));
        turn.exhibits.see(self.agreement.confirmed(in_view.unwrap_or_default()), check.began);
        turn.exhibits.checked = Some(Check { inputs: turn.inputs.clone(), ..check });
        if turn.exhibits.is_at_one(turn.now) && !turn.is_answering {
            turn.captions.described = None;
            if turn.captions.last().is_some_and(|told| !told.was_asked_for) {
                turn.captions.set_aside();
            }
        }
    }

    fn interrupt(&mut self) {
        *self = Self::default();
    }
}

fn announce(turn: &mut Turn) {
    // It cuts off a caption, or the text of an exhibit that has been passed.
    let may_cut_off =
        turn.exhibits.has_passed_the_last(turn.now) && turn.speech.is_only_narrating();
    let is_free = may_cut_off || turn.speech.is_free(turn.has_ended, turn.now);
    let is_current = turn.exhibits.is_check_current(turn.camera.view(), turn.now);
    if let Some(seen) = turn.exhibits.new_one().filter(|_| is_free && is_current).cloned() {
        let reply = tell_of(&seen, turn);
        turn.say(reply);
    }
}

/// Tells of an exhibit, which from now on is what commands are about.
fn tell_of(seen: &Recognised, turn: &mut Turn) -> Reply {
    let (now, detail) = (turn.now, turn.level(turn.now));
    let present = turn.exhibits.sight_of(&seen.exhibit.name).cloned();
    let mut statement = exhibit_statement(present.as_ref().unwrap_or(seen), detail);
    statement.kind.set_stale(present.is_none());
    turn.stamp(&mut statement);
    turn.exhibits.visit(seen, &statement, now);
    turn.captions.set_aside();
    turn.forget_topic();
    turn.last_answer = Some(LastAnswer { statement: statement.clone(), view: None, at: now });
    // One that has been passed is in no frame of the last check.
    let job = Recognise { exhibit: Some(seen.exhibit.name.clone()), detail };
    let record = present.and(turn.exhibits.checked.as_ref()).map(|check| job.record(&check.inputs));
    Reply { statement, record }
}

pub fn exhibit_statement(seen: &Recognised, detail: Detail) -> Statement {
    let (exhibit, title) = (seen.exhibit.name.clone(), seen.exhibit.title());
    let kind =
        Kind::Exhibit(Exhibit { id: 0, exhibit, title, detail, side: seen.side(), stale: false });
    Statement::new(kind, catalogue::introduction(&seen.exhibit, detail))
}

impl Job for Recognise {
    type Result = Vec<Recognised>;
    const KIND: &'static str = "exhibit";
    const STAGE: &'static str = "exhibits";

    fn run(&self, world: &mut World, yield_now: Yield) -> Result<Vec<Recognised>> {
        world
            .newest()?
            .map_or(Ok(Vec::new()), |picture| world.models.recognise(&picture, yield_now))
    }

    fn tell(&self, in_view: Vec<Recognised>) -> Statement {
        let named = in_view.iter().find(|seen| Some(&seen.exhibit.name) == self.exhibit.as_ref());
        match named.or(in_view.iter().find(|seen| seen.is_sure)) {
            Some(seen) => exhibit_statement(seen, self.detail),
            None => Statement::cannot_tell_with(Reason::Unsure, Says::NoExhibit),
        }
    }
}
