//! Glancing at each new view: to name a place as it is entered, and to keep a glimpse for `recall`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::describe::timing;
use super::situation::{LastAnswer, MUCH_CHANGED};
use super::{Chore, Failure, Job, Reply, Skill, Step, Turn, World};
use crate::api::answer::Reason;
use crate::api::config::EngineKind;
use crate::api::detail::Detail;
use crate::api::event::{Caption, Kind, State};
use crate::api::intent::{Intent, Subject};
use crate::api::statement::Statement;
use crate::belief::{Evidence, Glimpse, Support, Verdict};
use crate::capture::{Thumbnail, Timestamp};
use crate::nn::Yield;
use crate::sys::text;

/// The least time between glances at a view that has changed much, and at one in which something has moved.
const AFTER_A_CHANGE: Duration = Duration::from_millis(700);
const AFTER_A_MOVEMENT: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Glances {
    /// The view that was last glanced at, and when.
    glanced: Option<(Arc<Thumbnail>, Instant)>,
    /// Whether that view is the memory's newest glimpse.
    is_kept: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Glancing {
    /// Whether the listener has lately been in its place before. It is settled once the glance has ended.
    #[serde(default)]
    is_return: bool,
}

#[derive(Serialize, strum::EnumIter)]
#[serde(rename_all = "kebab-case")]
pub enum Says {
    Forgotten,
    PlaceEntered { place: Subject },
    PlaceEnteredAgain { place: Subject },
}

impl Skill for Glances {
    type Job = Glancing;
    type Says = Says;
    const OUTLASTS_STOP: bool = true;

    fn serve(&mut self, intent: &Intent, turn: &mut Turn) -> Step<Glancing> {
        if !intent.is("forget") {
            return Step::Pass;
        }
        (*self, turn.memory, turn.beliefs, turn.glimpse, turn.text, turn.last_answer) =
            Default::default();
        Statement::status_with(State::Noted, Says::Forgotten).into()
    }

    fn chore(&mut self, turn: &mut Turn) -> Chore<Glancing> {
        let (now, span) = (turn.now, turn.config.memory.span());
        turn.memory.forget_older_than(span, now);
        turn.beliefs.forget_signs_older_than(span, now);
        let Some(view) = turn
            .camera
            .view()
            .cloned()
            .filter(|_| turn.config.remembers() || (turn.config.glances() && !turn.is_stopped))
        else {
            return Chore::None;
        };
        if turn.is_at_work {
            // A glance that began before `forget` must not be kept.
            return if self.glanced.is_none() { Chore::Cancel } else { Chore::None };
        }
        if let Some((last, at)) = &self.glanced {
            if self.is_kept && !view.has_moved_from(last) {
                turn.memory.prolong(now);
                return Chore::None;
            }
            let is_new = self.is_kept && view.change_from(last) >= MUCH_CHANGED;
            if turn.has_ended || now < *at + if is_new { AFTER_A_CHANGE } else { AFTER_A_MOVEMENT }
            {
                return Chore::None;
            }
        }
        (self.glanced, self.is_kept) = (Some((view, now)), false);
        // A place must not wait for the look that is under way.
        let job = Glancing { is_return: false };
        if may_name_a_place(turn) { Chore::StartFirst(job) } else { Chore::Start(job, None) }
    }

    fn finish_chore(
        &mut self,
        _: Glancing,
        result: Result<Option<(Arc<Glimpse>, Timestamp)>, Failure>,
        turn: &mut Turn,
    ) {
        let (Ok(Some((glimpse, taken))), Some(_), now) = (result, &self.glanced, turn.now) else {
            return;
        };
        (self.is_kept, turn.glimpse) = (true, Some((Arc::clone(&glimpse), taken.instant)));
        if turn.config.remembers() {
            turn.memory.add(Arc::clone(&glimpse), now);
        }
        let Some(place) = glimpse.place.clone().filter(|_| may_name_a_place(turn)) else { return };
        let Some(is_return) = turn.beliefs.enter(&place, now) else { return };
        turn.beliefs.tell(&[place], now);
        let job = Glancing { is_return };
        let mut statement = job.tell(Some((glimpse, taken)));
        turn.began = taken.instant;
        turn.stamp(&mut statement);
        turn.last_answer = Some(LastAnswer {
            statement: statement.clone(),
            view: turn.view_then.clone(),
            at: now,
        });
        turn.say(Reply { statement, record: Some(job.record(&turn.inputs)) });
    }

    fn interrupt(&mut self) {
        self.glanced = None;
    }
}

/// The first caption, and that of a view which holds, name their own place. One that is entered may cut off narration.
fn may_name_a_place(turn: &Turn) -> bool {
    let is_narrating = !turn.is_stopped && !turn.is_answering && !turn.exhibits.is_at_one(turn.now);
    is_narrating
        && turn.config.narration.glance
        && turn.camera.is_travelling(turn.now)
        && turn.speech.is_only_narrating()
}

impl Job for Glancing {
    /// `None` if there was no frame, or its model has not been fetched.
    type Result = Option<(Arc<Glimpse>, Timestamp)>;
    const KIND: &'static str = "glance";

    fn run(&self, world: &mut World, yield_now: Yield) -> Result<Self::Result> {
        let Some((picture, taken)) = world.present() else { return Ok(None) };
        let Some(impression) = world.glance(&picture, yield_now)? else { return Ok(None) };
        let place = impression.place.and_then(|(place, probability)| {
            let belief = world.verifier().verify(Support::Place(probability));
            log::debug!("glanced at {}: {:.2}", place.name, belief.probability());
            let may_be_said = world.models.rules().wording.allows_all(&text::words(place.name));
            (may_be_said && belief.verdict() == Verdict::Sure).then(|| belief.claim(place.name))
        });
        let mut jpeg = picture.to_jpeg()?;
        jpeg.shrink_to_fit();
        Ok(Some((Arc::new(Glimpse { jpeg, impression, place }), taken)))
    }

    fn tell(&self, result: Self::Result) -> Statement {
        let Some((claim, taken)) =
            result.and_then(|(glimpse, taken)| Some((glimpse.place.clone()?, taken)))
        else {
            return Statement::cannot_tell(Reason::Unsure);
        };
        let place = Subject(text::words(&claim.name));
        let (detail, engine, claims, timing) =
            (Detail::Low, EngineKind::Vlm, vec![claim], timing(taken));
        let caption = Caption {
            id: 0,
            detail,
            engine,
            source: Default::default(),
            frames: 1,
            encoded: 1,
            claims,
            unsure: false,
            stale: false,
            timing,
        };
        let says = if self.is_return {
            Says::PlaceEnteredAgain { place }
        } else {
            Says::PlaceEntered { place }
        };
        Statement::new(Kind::Caption(caption), says)
    }
}
