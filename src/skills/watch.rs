//! Things that the listener wants to be told of, once each time that they come into view.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::question::{self, Finding};
use super::{Chore, Failure, Job, Reply, Skill, Step, Turn, World};
use crate::api::answer::{AnswerKind, Reason, Side};
use crate::api::event::{ErrorCode, Kind, State};
use crate::api::intent::{Intent, Subject};
use crate::api::message::Message;
use crate::api::state::NarratorState;
use crate::api::statement::Statement;
use crate::belief::{Lacking, Sighting, Verdict, sight};
use crate::capture::Thumbnail;
use crate::language::english::inflection::singular;
use crate::language::{self, english::phrase};
use crate::nn::Yield;

const MAX_WATCHES: usize = 8;
/// A thing has left once it has been absent for this long. A shorter absence may be a miss.
const GONE_AFTER: Duration = Duration::from_millis(1500);
/// The least time from the start of one check to the next.
const CHECK_EVERY: Duration = Duration::from_millis(400);

#[derive(Default)]
pub struct Watch {
    watched: Vec<Watched>,
    /// The view that was last checked, and when.
    checked: Option<(Arc<Thumbnail>, Instant)>,
    /// Whether the listener has been told that the watches wait for a download.
    is_told_to_wait: bool,
}

struct Watched {
    subject: Subject,
    is_hazardous: bool,
    is_told: bool,
    absent_since: Option<Instant>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Check {
    subjects: Vec<Subject>,
}

#[derive(Serialize, strum::EnumIter)]
#[serde(rename_all = "kebab-case")]
pub enum Says {
    Watching { thing: Subject },
    WatchingForHazard { thing: Subject },
    WatchingLater,
    TooManyWatches { most: usize },
    NotWatching,
    StillWatching { things: Vec<Message> },
    WatchEnded { thing: Subject, why: Message },
    WatchesEnding { things: Vec<Message> },
    Spotted { thing: Subject },
    SpottedOnSide { thing: Subject, side: Side },
    NotSpotted { thing: Subject },
}

/// What is said of `watches` as docent ends, so that nobody goes on waiting for them.
pub fn ending(watches: &[Intent]) -> Option<Statement> {
    let things = listed(watches.iter().flat_map(|watch| &watch.subject));
    (!things.is_empty())
        .then(|| Statement::status_with(State::Watching, Says::WatchesEnding { things }))
}

fn listed<'a>(subjects: impl Iterator<Item = &'a Subject>) -> Vec<Message> {
    subjects.map(|thing| language::Says::AThing { thing: thing.clone() }.into()).collect()
}

impl Watch {
    fn add(&mut self, subject: Subject, is_hazardous: bool) -> Statement {
        self.watched.retain(|watched| watched.subject != subject);
        if self.watched.len() == MAX_WATCHES {
            return Statement::error(
                ErrorCode::BadCommand,
                Says::TooManyWatches { most: MAX_WATCHES },
            );
        }
        let thing = subject.clone();
        self.watched.push(Watched { subject, is_hazardous, is_told: false, absent_since: None });
        (self.checked, self.is_told_to_wait) = (None, false);
        // Its silence must not pass for the hazard's absence.
        let says =
            if is_hazardous { Says::WatchingForHazard { thing } } else { Says::Watching { thing } };
        Statement::status_with(State::Watching, says)
    }

    /// `None` ends them all.
    fn remove(&mut self, subject: Option<&Subject>) -> Statement {
        let is_another = |watched: &Watched| {
            subject.is_some_and(|one| singular(one.noun()) != singular(watched.subject.noun()))
        };
        self.watched.retain(is_another);
        let things = listed(self.watched.iter().map(|watched| &watched.subject));
        Statement::status_with(
            State::Watching,
            if things.is_empty() { Says::NotWatching } else { Says::StillWatching { things } },
        )
    }
}

impl Watched {
    /// Whether this is a new appearance. `at` is the time of the view.
    fn update(&mut self, presence: Verdict, at: Instant) -> bool {
        if presence < Verdict::Likely {
            self.absent_since.get_or_insert(at);
            return false;
        }
        self.is_told &= self.absent_since.take().is_none_or(|since| at < since + GONE_AFTER);
        presence == Verdict::Sure && !std::mem::replace(&mut self.is_told, true)
    }
}

impl Skill for Watch {
    type Job = Check;
    type Says = Says;
    const OUTLASTS_STOP: bool = true;

    fn serve(&mut self, intent: &Intent, turn: &mut Turn) -> Step<Check> {
        match (intent.name.as_str(), &intent.subject) {
            ("watch", Some(subject)) => self.add(subject.clone(), intent.is_hazardous).into(),
            ("watch", None) => turn
                .with_topic(intent, true, turn.began)
                .map_or(question::no_subject().into(), Step::Instead),
            ("unwatch", subject) => self.remove(subject.as_ref()).into(),
            _ => Step::Pass,
        }
    }

    fn chore(&mut self, turn: &mut Turn) -> Chore<Check> {
        let Some(view) =
            turn.camera.view().filter(|_| !self.watched.is_empty() && !turn.is_at_work)
        else {
            return Chore::None;
        };
        if self
            .checked
            .as_ref()
            .is_some_and(|(last, at)| turn.now < *at + CHECK_EVERY || !view.has_moved_from(last))
        {
            return Chore::None;
        }
        self.checked = Some((Arc::clone(view), turn.now));
        let subjects = self.watched.iter().map(|watched| watched.subject.clone()).collect();
        Chore::Start(
            Check { subjects },
            turn.latest.clone().filter(|latest| turn.has_not_moved_from(latest)),
        )
    }

    fn finish_chore(
        &mut self,
        job: Check,
        result: Result<Vec<Result<Sighting, Lacking>>, Failure>,
        turn: &mut Turn,
    ) {
        let seen_at = self.checked.as_ref().map_or(turn.now, |(_, at)| *at);
        let sightings = result.unwrap_or_else(|failure| {
            self.checked = None;
            if failure == Failure::Downloading
                && !std::mem::replace(&mut self.is_told_to_wait, true)
            {
                turn.say(Statement::cannot_tell_with(Reason::Loading, Says::WatchingLater));
            }
            Vec::new()
        });
        for (subject, sighting) in job.subjects.into_iter().zip(sightings) {
            let Some(at) = self.watched.iter().position(|watched| watched.subject == subject)
            else {
                continue;
            };
            if sighting.as_ref().is_ok_and(|sighting| {
                !self.watched[at].update(sighting.presence.verdict(), seen_at)
            }) {
                continue;
            }
            let (now, job) = (turn.now, Check { subjects: vec![subject.clone()] });
            match sighting {
                Ok(_) => turn.set_topic(Some(subject), self.watched[at].is_hazardous, now),
                // The listener must not go on waiting for it.
                Err(_) => drop(self.watched.remove(at)),
            }
            let mut statement = job.tell(vec![sighting]);
            turn.stamp(&mut statement);
            turn.say(Reply { statement, record: Some(job.record(&turn.inputs)) });
        }
    }

    fn interrupt(&mut self) {
        self.checked = None;
    }

    fn report(&self, state: &mut NarratorState) {
        state.watches.extend(self.watched.iter().map(
            |Watched { subject, is_hazardous, .. }| Intent {
                subject: Some(subject.clone()),
                is_hazardous: *is_hazardous,
                ..Intent::named("watch")
            },
        ));
    }
}

impl Job for Check {
    /// One for each subject.
    type Result = Vec<Result<Sighting, Lacking>>;
    const KIND: &'static str = "watch";

    fn run(&self, world: &mut World, yield_now: Yield) -> Result<Self::Result> {
        self.subjects.iter().map(|subject| sight(subject, world, yield_now)).collect()
    }

    /// Of the first subject.
    fn tell(&self, sightings: Self::Result) -> Statement {
        let thing = self.subjects.first().cloned().unwrap_or_default();
        let prompt = phrase::with_article(&thing.0);
        match sightings.into_iter().next() {
            Some(Ok(Sighting { presence, side, is_side_sure, .. }))
                if presence.verdict() == Verdict::Sure =>
            {
                let side = side.filter(|_| is_side_sure);
                let says = side.map_or(Says::Spotted { thing: thing.clone() }, |side| {
                    Says::SpottedOnSide { thing, side }
                });
                Statement::new(Kind::Spotted { id: 0, prompt, side }, says)
            }
            Some(Err(lacking)) => {
                let why = Finding::from(lacking).statement(AnswerKind::Where).message;
                let kind = Kind::CannotTell { question: prompt, reason: Reason::Unsupported };
                Statement::new(kind, Says::WatchEnded { thing, why })
            }
            _ => Statement::cannot_tell_with(Reason::Unsure, Says::NotSpotted { thing }),
        }
    }
}
