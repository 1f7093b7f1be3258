//! Counting a history's entries one by one, in memory that does not grow with their number.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use chrono::{DateTime, Local, NaiveDate, SecondsFormat, Timelike};

use super::{Alerts, Counts, RecordedAlert, Report, Share, Unanswered, Work};
use crate::api::request::Command;
use crate::history::Outline;
use crate::language::Pack;
use crate::sys::text::{self, counted};
use crate::venue::Folder;

const VERSION: u32 = 1;
/// A question that the catalogue was not asked is put down to a work presented this long before.
const AT_A_WORK_FOR: Duration = Duration::from_secs(60);
/// Past this many pairs of a wording and a work, the rarer half are forgotten.
const MOST_HELD: usize = 100_000;
const LONGEST_WORDING: usize = 200;
/// This many wordings are grouped, and so many groups, examples and alerts are listed.
const MOST_GROUPED: usize = 2_000;
const MOST_GROUPS: usize = 200;
const MOST_EXAMPLES: usize = 5;
const MOST_ALERTS: usize = 100;

#[derive(Default)]
pub struct Tally {
    span: Option<(SystemTime, SystemTime)>,
    total: Counts,
    hours: [Counts; 24],
    days: BTreeMap<NaiveDate, Counts>,
    languages: BTreeMap<String, Counts>,
    robots: Vec<Share>,
    works: Vec<Work>,
    /// The place of each work among `works`, by its folder's name.
    places: HashMap<String, usize>,
    /// By the wording, and the place of the work that it was about.
    unanswered: HashMap<(String, Option<usize>), u64>,
    alerts: Alerts,
    latest_alerts: Vec<(SystemTime, RecordedAlert)>,
    damaged: usize,
    run: Run,
}

/// What the entries so far tell of the present run.
#[derive(Default)]
struct Run {
    name: String,
    last_id: Option<u64>,
    /// The place of the work that was last told of, and when.
    told: Option<(usize, SystemTime)>,
}

impl Counts {
    fn add(&mut self, more: Self) {
        self.events += more.events;
        self.presented += more.presented;
        self.questions += more.questions;
        self.unanswered += more.unanswered;
    }
}

impl Tally {
    pub fn begin_robot(&mut self, name: String) {
        self.robots.push(Share { name, counts: Counts::default() });
        self.run = Run::default();
    }

    /// `None` is a line that could not be read.
    pub fn count(&mut self, outline: Option<Outline>) {
        let Some(entry) = outline else { return self.damaged += 1 };
        if entry.run != self.run.name {
            self.run = Run { name: entry.run.clone(), ..Run::default() };
        }
        // `repeat` says an event again, with the same id and no job.
        let is_repeated = entry.event.id.is_some()
            && entry.event.id == self.run.last_id
            && entry.origin.is_none();
        self.run.last_id = entry.event.id.or(self.run.last_id);
        let mut counts = Counts { events: 1, ..Counts::default() };
        match entry.event.kind.as_str() {
            _ if is_repeated => {}
            "exhibit" => counts.presented = self.count_exhibit(&entry).into(),
            "answer" | "not_seen" | "cannot_tell" => self.count_question(&entry, &mut counts),
            "alert" => self.count_alert(&entry),
            _ => {}
        }
        let (time, local) = (entry.time, DateTime::<Local>::from(entry.time));
        self.span =
            Some(self.span.map_or((time, time), |(from, to)| (from.min(time), to.max(time))));
        self.total.add(counts);
        self.hours[local.hour() as usize].add(counts);
        self.days.entry(local.date_naive()).or_default().add(counts);
        self.languages.entry(entry.event.language.unwrap_or("en".into())).or_default().add(counts);
        self.robots.last_mut().into_iter().for_each(|robot| robot.counts.add(counts));
    }

    /// Returns whether it introduces its work. "More" and "less" only go on with the same one.
    fn count_exhibit(&mut self, Outline { event, origin, time, .. }: &Outline) -> bool {
        let Some(place) = event.exhibit.as_deref().map(|name| self.place_of(name)) else {
            return false;
        };
        let was_asked_for =
            event.stale || origin.as_ref().is_some_and(|origin| origin.intent.is_some());
        let is_the_same =
            self.run.told.replace((place, *time)).is_some_and(|(last, _)| last == place);
        let (work, is_new) = (&mut self.works[place], !(was_asked_for && is_the_same));
        event.title.iter().for_each(|title| work.title.clone_from(title));
        work.presented += u64::from(is_new);
        is_new
    }

    fn count_question(
        &mut self,
        Outline { event, origin, time, .. }: &Outline,
        counts: &mut Counts,
    ) {
        let Some(question) = event.question.as_ref().filter(|words| !words.is_empty()) else {
            return;
        };
        let is_unanswered =
            event.kind == "cannot_tell" && event.reason.as_deref() != Some("loading");
        if origin.is_none() && is_a_repeat(question) {
            return;
        }
        let task = origin.as_ref().map(|origin| &origin.task).filter(|task| task.kind == "fact");
        let is_recent = |&(_, at): &(usize, SystemTime)| {
            time.duration_since(at).is_ok_and(|since| since < AT_A_WORK_FOR)
        };
        let place = match task {
            Some(task) => task
                .about
                .as_ref()
                .unwrap_or(&task.exhibit)
                .as_deref()
                .map(|name| self.place_of(name)),
            None => self.run.told.filter(is_recent).map(|(place, _)| place),
        };
        (counts.questions, counts.unanswered) = (1, is_unanswered.into());
        if let Some(work) = place.map(|place| &mut self.works[place]) {
            work.questions += 1;
            work.unanswered += counts.unanswered;
        }
        if is_unanswered {
            *self.unanswered.entry((wording(question), place)).or_default() += 1;
            self.forget_rare_wordings();
        }
    }

    fn forget_rare_wordings(&mut self) {
        if self.unanswered.len() > MOST_HELD {
            let mut counts = Vec::from_iter(self.unanswered.values().copied());
            let median = *counts.select_nth_unstable(MOST_HELD / 2).1;
            self.unanswered.retain(|_, count| *count > median);
        }
    }

    fn count_alert(&mut self, Outline { event, time, .. }: &Outline) {
        let reason = event.reason.clone().unwrap_or_default();
        *if reason == "staff" { &mut self.alerts.staff } else { &mut self.alerts.distress } += 1;
        let robot = self.robots.last().map(|robot| robot.name.clone()).unwrap_or_default();
        let question = event.question.clone().unwrap_or_default();
        let alerts = &mut self.latest_alerts;
        let place = alerts.partition_point(|(other, _)| other > time);
        alerts
            .insert(place, (*time, RecordedAlert { time: local(*time), robot, reason, question }));
        alerts.truncate(MOST_ALERTS);
    }

    fn place_of(&mut self, name: &str) -> usize {
        if let Some(&place) = self.places.get(name) {
            return place;
        }
        self.works.push(Work { exhibit: name.into(), title: name.into(), ..Work::default() });
        self.places.insert(name.into(), self.works.len() - 1);
        self.works.len() - 1
    }

    /// `group` gives, for each of some wordings, the place of the first one that means the same, or why it cannot.
    pub fn into_report(
        mut self,
        venue: Option<Folder>,
        group: impl FnOnce(&[&str]) -> Result<Vec<usize>>,
    ) -> Report {
        for exhibit in venue.iter().flat_map(|venue| &venue.exhibits) {
            if let Some(&place) = self.places.get(&exhibit.name) {
                self.works[place].title = exhibit.title();
            }
        }
        let mut notes = Vec::new();
        let unanswered = self.groups(group, &mut notes);
        let unlisted =
            self.total.unanswered - unanswered.iter().map(|group| group.count).sum::<u64>();
        notes.extend((unlisted > 0).then(|| {
            format!("Rarer questions that got no answer are counted but not listed: {unlisted}.")
        }));
        notes.extend((self.damaged > 0).then(|| {
            format!(
                "Left out, as damaged or from a later release: {}.",
                counted(self.damaged, "line")
            )
        }));
        self.works.sort_by_cached_key(|work| {
            (Reverse((work.presented, work.questions)), work.exhibit.clone())
        });
        let share = |(name, counts)| Share { name, counts };
        Report {
            version: VERSION,
            venue: venue.and_then(|venue| venue.place.name),
            from: self.span.map(|(from, _)| local(from)),
            to: self.span.map(|(_, to)| local(to)),
            total: self.total,
            works: self.works,
            unanswered,
            hours: (0..24).map(|hour| format!("{hour:02}")).zip(self.hours).map(share).collect(),
            days: self
                .days
                .into_iter()
                .map(|(day, counts)| share((day.to_string(), counts)))
                .collect(),
            languages: self.languages.into_iter().map(share).collect(),
            robots: self.robots,
            alerts: Alerts {
                latest: self.latest_alerts.into_iter().map(|(_, alert)| alert).collect(),
                ..self.alerts
            },
            notes,
        }
    }

    fn groups(
        &self,
        group: impl FnOnce(&[&str]) -> Result<Vec<usize>>,
        notes: &mut Vec<String>,
    ) -> Vec<Unanswered> {
        let mut counts = HashMap::<&str, u64>::new();
        self.unanswered
            .iter()
            .for_each(|((wording, _), count)| *counts.entry(wording).or_default() += count);
        let wordings = commonest(counts.clone(), MOST_GROUPED);
        let firsts = group(&wordings).unwrap_or_else(|error| {
            notes.push(format!(
                "Questions are grouped only if their words are the same: {error:#}."
            ));
            (0..wordings.len()).collect()
        });
        let first_of: HashMap<&str, usize> =
            wordings.iter().copied().zip(firsts.iter().copied()).collect();
        let mut works = vec![HashMap::<usize, u64>::new(); wordings.len()];
        for ((wording, place), count) in &self.unanswered {
            if let Some((&first, place)) = first_of.get(wording.as_str()).zip(*place) {
                *works[first].entry(place).or_default() += count;
            }
        }
        let groups = works
            .into_iter()
            .enumerate()
            .filter(|&(first, _)| firsts[first] == first)
            .map(|(first, works)| {
                let members = || {
                    wordings
                        .iter()
                        .zip(&firsts)
                        .filter(|&(_, &own)| own == first)
                        .map(|(&wording, _)| wording)
                };
                Unanswered {
                    question: wordings[first].to_owned(),
                    count: members().map(|wording| counts[wording]).sum(),
                    wordings: members().skip(1).take(MOST_EXAMPLES).map(str::to_owned).collect(),
                    works: commonest(works, MOST_EXAMPLES)
                        .into_iter()
                        .map(|place| self.works[place].title.clone())
                        .collect(),
                }
            });
        let mut groups = Vec::from_iter(groups);
        groups.sort_by_key(|group| Reverse(group.count));
        groups.truncate(MOST_GROUPS);
        groups
    }
}

/// Up to `most` keys, with the highest count first.
fn commonest<K: Copy + Ord>(counts: HashMap<K, u64>, most: usize) -> Vec<K> {
    let mut all = Vec::from_iter(counts);
    all.sort_by_key(|&(key, count)| (Reverse(count), key));
    all.into_iter().take(most).map(|(key, _)| key).collect()
}

/// A refusal that is said again has "repeat" as its question.
fn is_a_repeat(question: &str) -> bool {
    let is_short = question.split(' ').count() <= 4;
    let intent = || Pack::english().understand_at_once(&Command::Words(question.into()));
    is_short && intent().is_some_and(|intent| intent.is_ok_and(|intent| intent.is("repeat")))
}

/// In lower case, on one line, and with no mark at its end.
fn wording(question: &str) -> String {
    let line = Vec::from_iter(text::folded(question).split_whitespace()).join(" ");
    line[..line.floor_char_boundary(LONGEST_WORDING)]
        .trim_end_matches(['?', '.', '!', ' '])
        .to_owned()
}

fn local(time: SystemTime) -> String {
    DateTime::<Local>::from(time).to_rfc3339_opts(SecondsFormat::Secs, false)
}
