//! A venue's exhibits: which are in view, and telling of each once as the robot comes to it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::history::{History, MUCH_CHANGED};
use super::{Job, JobId, Narrator, Output, Priority};
use crate::api::command::Command;
use crate::api::config::Config;
use crate::api::detail::Detail;
use crate::api::event::{Exhibit, Kind};
use crate::api::task::Task;
use crate::capture::Thumbnail;
use crate::venue::{Label, Recognised};

/// From the start of one check to the next there is at least this long, and this many times what it took.
const CHECK_EVERY: Duration = Duration::from_millis(400);
const CHECK_SPACING: u32 = 4;
/// While the view moves, a check stands for the present for this long.
const CHECK_LASTS: Duration = Duration::from_secs(1);
/// An exhibit has been passed once it has been absent for this long. A shorter absence may be a miss.
const PASSED_AFTER: Duration = Duration::from_secs(2);
/// `more` and `less` go on meaning it for this long, and it is announced again only after the second.
const MEANT_FOR: Duration = Duration::from_secs(15);
const NEW_VISIT_AFTER: Duration = Duration::from_secs(60);
/// Beside the most prominent exhibit, the robot faces those with this share of its prominence.
const ALSO_FACED: f32 = 0.8;

#[derive(Default)]
pub struct Tour {
    /// Whether there is a venue.
    pub is_on: bool,
    /// The check that is under way, and the last that ended.
    pub job: Option<(JobId, Check)>,
    checked: Option<Check>,
    next_due: Option<Instant>,
    /// What that found, with the most prominent first.
    in_view: Vec<Recognised>,
    /// The exhibits that have been told of, by name, each with when it left the view if it has.
    visited: HashMap<String, Option<Instant>>,
    /// Their texts at the time, so that one that a curator has since changed is announced again.
    labels: HashMap<String, Label>,
    /// The last of them.
    told: Option<(Recognised, Exhibit)>,
}

pub struct Check {
    view: Arc<Thumbnail>,
    began: Instant,
    /// Whether the camera has cut to another view since.
    is_outdated: bool,
}

impl Tour {
    pub fn new(config: &Config) -> Self {
        Self { is_on: config.venue.dir().is_some(), ..Self::default() }
    }

    /// After a reload, what has been told of is not announced again unless its label has changed.
    pub fn resume(&mut self, before: Self, now: Instant) {
        (self.visited, self.labels) = (before.visited, before.labels);
        self.interrupt(now);
    }

    /// Takes note of a cut between two frames.
    pub fn compare(&mut self, before: Option<&Arc<Thumbnail>>, next: &Thumbnail) {
        if self.is_on && before.is_some_and(|before| next.is_cut_from(before)) {
            let checks = self.job.iter_mut().map(|(_, check)| check).chain(&mut self.checked);
            checks.for_each(|check| check.is_outdated = true);
        }
    }

    /// Forgets what is in view, but not what has been told.
    pub fn interrupt(&mut self, now: Instant) {
        self.see(Vec::new(), now);
        (self.checked, self.next_due, self.told) = (None, None, None);
    }

    /// Whether an exhibit stands in place of the caption.
    pub fn is_at_an_exhibit(&self, now: Instant) -> bool {
        !self.in_view.is_empty() || self.meant(PASSED_AFTER, now).is_some()
    }

    /// The exhibit that `describe`, `repeat` or a change of detail is about.
    pub fn subject_of(&self, command: &Command, now: Instant) -> Option<Recognised> {
        let told = self.meant(MEANT_FOR, now).filter(|_| *command != Command::Describe);
        self.this().or(told.map(|(seen, _)| seen)).cloned()
    }

    pub fn told_level(&self, now: Instant) -> Option<Detail> {
        self.meant(MEANT_FOR, now).map(|(_, told)| told.detail)
    }

    pub fn sight_of(&self, name: &str) -> Option<&Recognised> {
        self.in_view.iter().find(|seen| seen.exhibit.name == name)
    }

    /// What "this" means: the last exhibit that was told of, as long as the robot faces it.
    pub fn this(&self) -> Option<&Recognised> {
        let is_last_told = |seen: &&Recognised| {
            self.told.as_ref().is_some_and(|(_, told)| told.exhibit == seen.exhibit.name)
        };
        self.faced().find(is_last_told).or(self.in_view.first())
    }

    fn faced(&self) -> impl Iterator<Item = &Recognised> {
        self.in_view
            .iter()
            .filter(|seen| seen.prominence() >= ALSO_FACED * self.in_view[0].prominence())
    }

    /// The last exhibit that was told of, unless it has been out of view for `period`.
    fn meant(&self, period: Duration, now: Instant) -> Option<&(Recognised, Exhibit)> {
        let is_recent = |left: &Option<Instant>| left.is_none_or(|left| now < left + period);
        self.told
            .as_ref()
            .filter(|(_, told)| self.visited.get(&told.exhibit).is_some_and(is_recent))
    }

    fn see(&mut self, in_view: Vec<Recognised>, at: Instant) {
        self.visited.retain(|name, left| {
            let is_same_visit = left.is_none_or(|left| at < left + NEW_VISIT_AFTER);
            let seen = in_view.iter().find(|seen| seen.exhibit.name == *name);
            *left = seen.is_none().then(|| left.unwrap_or(at));
            is_same_visit
                && seen.is_none_or(|seen| self.labels.get(name) == Some(&seen.exhibit.label))
        });
        self.in_view = in_view;
    }
}

impl<S: Clone> Narrator<S> {
    pub(super) fn continue_tour(&mut self, now: Instant) {
        if !self.tour.is_on || self.is_stopped || !self.waiting.is_empty() {
            return;
        }
        self.announce_exhibit(now);
        // A check would delay the caption that is under way.
        let is_captioning = self.looking.is_some()
            || self.narrating.is_some()
            || (self.unread.is_some() && !self.was_held);
        if self.has_ended || (!is_captioning && self.tour.next_due.is_none_or(|due| now >= due)) {
            self.check_exhibits(Priority::Narration, now);
        }
    }

    /// Starts a check, unless one is under way or nothing has moved since the last.
    pub(super) fn check_exhibits(&mut self, priority: Priority, now: Instant) {
        let Some(view) = self.camera.view().cloned() else { return };
        let has_moved =
            self.tour.checked.as_ref().is_none_or(|check| view.has_moved_from(&check.view));
        if self.tour.is_on && self.tour.job.is_none() && has_moved {
            let id = self.start(priority, Job::Recognise);
            self.tour.job = Some((id, Check { view, began: now, is_outdated: false }));
        }
    }

    pub(super) fn on_recognised(&mut self, id: JobId, in_view: Vec<Recognised>, now: Instant) {
        let Some((_, check)) = self.tour.job.take_if(|(job, _)| *job == id) else { return };
        self.tour.next_due =
            Some(check.began + CHECK_EVERY.max(CHECK_SPACING * (now - check.began)));
        self.tour.see(in_view, check.began);
        self.tour.checked = Some(check);
        if self.tour.is_at_an_exhibit(now) && self.waiting.is_empty() {
            let jobs = [self.looking.take(), self.narrating.take().map(|(id, _)| id)];
            self.outputs.extend(jobs.into_iter().flatten().map(Output::Cancel));
            (self.unread, self.described) = (None, None);
            // From here on, `more` means the exhibit, and not a caption from before it.
            if self.history.last().is_some_and(|entry| !entry.was_asked_for) {
                self.history = History::new();
            }
        }
    }

    /// Whether the exhibits in view are known for a command that `began` then. If not, they will be.
    pub(super) fn knows_exhibits(&mut self, began: Instant, now: Instant) -> bool {
        let is_after_command = self.tour.checked.as_ref().is_some_and(|check| check.began >= began);
        let is_known = !self.tour.is_on
            || self.camera.fault().is_some()
            || is_after_command
            || self.is_check_current(now);
        if !is_known {
            self.check_exhibits(Priority::Answer, now);
        }
        is_known
    }

    fn is_check_current(&self, now: Instant) -> bool {
        let (Some(check), Some(view)) = (&self.tour.checked, self.camera.view()) else {
            return false;
        };
        let is_recent = now < check.began + CHECK_LASTS && !check.is_outdated;
        is_recent || view.change_from(&check.view) < MUCH_CHANGED
    }

    fn announce_exhibit(&mut self, now: Instant) {
        // It cuts off a caption, or the text of an exhibit that has been passed.
        let may_cut_off = self.tour.meant(PASSED_AFTER, now).is_none();
        let is_free = self.speech.is_free(self.has_ended, now)
            || (may_cut_off && self.speech.is_only_narrating());
        let new =
            self.tour.faced().find(|seen| !self.tour.visited.contains_key(&seen.exhibit.name));
        if let Some(seen) = new.filter(|_| is_free && self.is_check_current(now)).cloned() {
            let kind = self.tell_of(&seen, self.level(now), now);
            self.say(kind);
        }
    }

    /// The event for an exhibit, which from now on is what commands are about.
    pub(super) fn tell_of(&mut self, seen: &Recognised, detail: Detail, now: Instant) -> Kind {
        let present = self.tour.sight_of(&seen.exhibit.name).cloned();
        let told = Exhibit {
            stale: present.is_none(),
            ..self.exhibit_event(present.as_ref().unwrap_or(seen), detail)
        };
        self.tour.visited.entry(told.exhibit.clone()).or_insert(told.stale.then_some(now));
        self.tour.labels.insert(told.exhibit.clone(), seen.exhibit.label.clone());
        self.tour.told = Some((seen.clone(), told.clone()));
        (self.history, self.described, self.topic) = (History::new(), None, None);
        // One that has been passed is in no frame of the last check.
        self.task = present.map(|_| Task::Exhibit { exhibit: told.exhibit.clone(), detail });
        let kind = Kind::Exhibit(told);
        self.remember(&kind, now);
        kind
    }

    /// The last exhibit that was told of, while `more` would mean it.
    pub(super) fn latest_exhibit(&self, now: Instant) -> Option<Kind> {
        let (_, told) = self.tour.meant(MEANT_FOR, now)?;
        let is_unknown = self.is_stopped && !self.is_check_current(now);
        let stale = is_unknown || self.tour.sight_of(&told.exhibit).is_none();
        Some(Kind::Exhibit(Exhibit { stale, ..told.clone() }))
    }

    pub fn exhibit_event(&mut self, seen: &Recognised, detail: Detail) -> Exhibit {
        Exhibit {
            id: self.next_id(),
            exhibit: seen.exhibit.name.clone(),
            title: seen.exhibit.title(),
            detail,
            side: seen.side(),
            text: seen.exhibit.text(detail),
            stale: false,
        }
    }
}
