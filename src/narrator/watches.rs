//! Things that the listener wants to be told of, once each time that they come into view.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Job, JobId, Narrator, Priority};
use crate::api::command::Subject;
use crate::api::event::{ErrorCode, Kind, State};
use crate::api::task::Task;
use crate::capture::Thumbnail;
use crate::engine::dialogue::Presence;
use crate::engine::question::Outcome;
use crate::engine::things::Sighting;
use crate::language::inflection::singular;
use crate::language::{sentence, subject};
use crate::sys::text;

const MAX_WATCHES: usize = 8;
/// A thing has left once it has been absent for this long. A shorter absence may be a miss.
const GONE_AFTER: Duration = Duration::from_millis(1500);
/// The least time from the start of one check to the next.
const CHECK_EVERY: Duration = Duration::from_millis(400);

#[derive(Default)]
pub struct Watches {
    all: Vec<Watch>,
    /// The check that is under way, and its subjects.
    pub job: Option<(JobId, Vec<Subject>)>,
    /// The view that was last checked, and when.
    checked: Option<(Arc<Thumbnail>, Instant)>,
}

struct Watch {
    subject: Subject,
    is_told: bool,
    absent_since: Option<Instant>,
}

impl Watches {
    pub fn add(&mut self, subject: Subject) -> Kind {
        self.all.retain(|watch| watch.subject != subject);
        if self.all.len() == MAX_WATCHES {
            return Kind::error(
                ErrorCode::BadCommand,
                format!("I can watch for at most {MAX_WATCHES} things. Say stop watching."),
            );
        }
        let text = format!("I'll watch for {}.", subject::indefinite(&subject));
        self.all.push(Watch { subject, is_told: false, absent_since: None });
        self.checked = None;
        Kind::status_with(State::Watching, text)
    }

    /// `None` ends them all.
    pub fn remove(&mut self, subject: Option<&Subject>) -> Kind {
        self.all.retain(|watch| {
            subject
                .is_some_and(|subject| singular(subject.noun()) != singular(watch.subject.noun()))
        });
        let text = match &self.names()[..] {
            [] => "I am not watching for anything now.".into(),
            names => format!("I am still watching for {}.", sentence::list(names)),
        };
        Kind::status_with(State::Watching, text)
    }

    pub fn names(&self) -> Vec<String> {
        self.all.iter().map(|watch| subject::indefinite(&watch.subject)).collect()
    }

    /// Gives up the check that is under way, so that the next view is checked.
    pub fn interrupt(&mut self) -> Option<JobId> {
        self.checked = None;
        self.job.take().map(|(id, _)| id)
    }
}

impl Watch {
    /// Whether this is a new appearance. `at` is the time of the view.
    fn update(&mut self, presence: Presence, at: Instant) -> bool {
        if presence == Presence::Absent {
            self.absent_since.get_or_insert(at);
            return false;
        }
        self.is_told &= self.absent_since.take().is_none_or(|since| at < since + GONE_AFTER);
        presence == Presence::Sure && !std::mem::replace(&mut self.is_told, true)
    }
}

impl<S: Clone> Narrator<S> {
    pub(super) fn continue_watching(&mut self, now: Instant) {
        let Some(view) = self.camera.view().cloned() else { return };
        let Watches { all, job, checked } = &self.watches;
        let is_due = checked
            .as_ref()
            .is_none_or(|(last, at)| now >= *at + CHECK_EVERY && view.has_moved_from(last));
        if all.is_empty() || job.is_some() || !is_due {
            return;
        }
        let subjects: Vec<Subject> = all.iter().map(|watch| watch.subject.clone()).collect();
        let id = self.start(
            Priority::Narration,
            Job::Watch { subjects: subjects.clone(), scene: self.unchanged_scene() },
        );
        (self.watches.job, self.watches.checked) = (Some((id, subjects)), Some((view, now)));
    }

    pub(super) fn on_watched(
        &mut self,
        id: JobId,
        sightings: Vec<Result<Sighting, Outcome>>,
        now: Instant,
    ) {
        let Some((_, subjects)) = self.watches.job.take_if(|(job, _)| *job == id) else { return };
        let seen_at = self.watches.checked.as_ref().map_or(now, |(_, at)| *at);
        for (subject, sighting) in subjects.into_iter().zip(sightings) {
            let Some(at) = self.watches.all.iter().position(|watch| watch.subject == subject)
            else {
                continue;
            };
            let prompt = subject::indefinite(&subject);
            match sighting {
                Ok(Sighting { presence, side, is_side_sure, .. })
                    if self.watches.all[at].update(presence, seen_at) =>
                {
                    let side = side.filter(|_| is_side_sure);
                    let text = text::sentence(&[format!(
                        "{prompt}, {}",
                        side.map_or("in view", |side| side.phrase())
                    )]);
                    let id = self.next_id();
                    self.task = Some(Task::Watch { subject: subject.clone() });
                    self.topic = Some((subject, now));
                    self.say(Kind::Spotted { id, prompt, side, text });
                }
                // The listener must not go on waiting for it.
                Err(Outcome::CannotTell(reason, why)) => {
                    self.watches.all.remove(at);
                    self.say(Kind::CannotTell {
                        text: format!("I am no longer watching for {prompt}. {why}"),
                        question: prompt,
                        reason,
                    });
                }
                _ => {}
            }
        }
    }
}
