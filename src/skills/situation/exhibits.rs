//! A venue's exhibits: which are in view, and which have been told of.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::MUCH_CHANGED;
use crate::api::detail::Detail;
use crate::api::event::Kind;
use crate::api::statement::Statement;
use crate::capture::Thumbnail;
use crate::history::JobInputs;
use crate::venue::{Label, Recognised, Surroundings};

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
pub struct Exhibits {
    /// The check that was last started, and the last that ended.
    pub checking: Option<Check>,
    pub checked: Option<Check>,
    /// Whether an answer or a caption waits for a check.
    pub is_check_wanted: bool,
    /// What the last check found, with the most prominent first.
    in_view: Vec<Recognised>,
    /// The exhibits that have been told of, by name.
    visits: HashMap<String, Visit>,
    /// The last of them.
    told: Option<(Recognised, Statement)>,
    /// The names of the last two of them, with the newest first.
    trail: Vec<String>,
}

/// One search of the view for exhibits.
pub struct Check {
    pub view: Arc<Thumbnail>,
    pub began: Instant,
    /// Whether the camera has cut to another view since.
    pub is_outdated: bool,
    pub inputs: JobInputs,
}

struct Visit {
    /// Its texts at the time, so that one that a curator has since changed is announced again.
    label: Label,
    /// When it left the view, if it has.
    left: Option<Instant>,
}

impl Exhibits {
    /// Takes note of a cut between two frames.
    pub fn compare(&mut self, before: Option<&Arc<Thumbnail>>, next: &Thumbnail) {
        for check in self.checking.iter_mut().chain(&mut self.checked) {
            check.is_outdated |= before.is_some_and(|before| next.is_cut_from(before));
        }
    }

    /// Forgets what is in view, but not what has been told.
    pub fn interrupt(&mut self, now: Instant) {
        self.see(Vec::new(), now);
        (self.checking, self.checked, self.told) = (None, None, None);
    }

    pub fn see(&mut self, in_view: Vec<Recognised>, at: Instant) {
        self.visits.retain(|name, Visit { label, left }| {
            let is_same_visit = left.is_none_or(|left| at < left + NEW_VISIT_AFTER);
            let seen = in_view.iter().find(|seen| seen.exhibit.name == *name);
            *left = seen.is_none().then(|| left.unwrap_or(at));
            is_same_visit && seen.is_none_or(|seen| *label == seen.exhibit.label)
        });
        self.in_view = in_view;
    }

    /// Takes note that `statement` has told of `seen`.
    pub fn visit(&mut self, seen: &Recognised, statement: &Statement, now: Instant) {
        let name = &seen.exhibit.name;
        let left = self
            .visits
            .get(name)
            .map_or(self.sight_of(name).is_none().then_some(now), |visit| visit.left);
        self.visits.insert(name.clone(), Visit { label: seen.exhibit.label.clone(), left });
        self.told = Some((seen.clone(), statement.clone()));
        self.trail.retain(|other| other != name);
        self.trail.insert(0, name.clone());
        self.trail.truncate(2);
    }

    pub fn is_check_current(&self, view: Option<&Arc<Thumbnail>>, now: Instant) -> bool {
        let (Some(check), Some(view)) = (&self.checked, view) else { return false };
        let is_recent = now < check.began + CHECK_LASTS && !check.is_outdated;
        is_recent || view.change_from(&check.view) < MUCH_CHANGED
    }

    /// Whether an exhibit stands in place of the caption.
    pub fn is_at_one(&self, now: Instant) -> bool {
        !self.in_view.is_empty() || !self.has_passed_the_last(now)
    }

    pub fn has_passed_the_last(&self, now: Instant) -> bool {
        self.told_within(PASSED_AFTER, now).is_none()
    }

    /// The last exhibit that was told of, while `more` would mean it.
    pub fn meant(&self, now: Instant) -> Option<&(Recognised, Statement)> {
        self.told_within(MEANT_FOR, now)
    }

    pub fn told_level(&self, now: Instant) -> Option<Detail> {
        let Kind::Exhibit(told) = &self.meant(now)?.1.kind else { return None };
        Some(told.detail)
    }

    pub fn sight_of(&self, name: &str) -> Option<&Recognised> {
        self.in_view.iter().find(|seen| seen.exhibit.name == name)
    }

    /// What "this" means: the last exhibit that was told of, as long as the robot faces it.
    pub fn this(&self) -> Option<&Recognised> {
        let is_last_told = |seen: &&Recognised| {
            self.told.as_ref().is_some_and(|(told, _)| told.exhibit.name == seen.exhibit.name)
        };
        self.faced().find(is_last_told).or(self.in_view.first())
    }

    /// The works that a question may mean.
    pub fn surroundings(&self) -> Surroundings {
        let exhibit = self.this().map(|seen| seen.exhibit.name.clone());
        let in_view =
            self.in_view.iter().map(|seen| (seen.exhibit.name.clone(), seen.middle())).collect();
        let before = self.trail.iter().find(|&name| Some(name) != exhibit.as_ref()).cloned();
        Surroundings { exhibit, in_view, before, discussed: None }
    }

    /// One that the robot faces, and that has not been told of.
    pub fn new_one(&self) -> Option<&Recognised> {
        self.faced().find(|seen| !self.visits.contains_key(&seen.exhibit.name))
    }

    fn faced(&self) -> impl Iterator<Item = &Recognised> {
        self.in_view
            .iter()
            .filter(|seen| seen.prominence() >= ALSO_FACED * self.in_view[0].prominence())
    }

    /// The last exhibit that was told of, unless it has been out of view for `period`.
    fn told_within(&self, period: Duration, now: Instant) -> Option<&(Recognised, Statement)> {
        let is_recent = |visit: &Visit| visit.left.is_none_or(|left| now < left + period);
        self.told
            .as_ref()
            .filter(|(seen, _)| self.visits.get(&seen.exhibit.name).is_some_and(is_recent))
    }
}
