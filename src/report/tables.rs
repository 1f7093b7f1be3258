//! A report as the tables that a person reads, which the text and the page both show.

use super::{Report, Share};

pub struct Table {
    pub title: &'static str,
    pub headings: &'static [&'static str],
    pub rows: Vec<Vec<Cell>>,
}

pub enum Cell {
    Text(String),
    Count(u64),
}

impl Report {
    pub(super) fn title(&self) -> String {
        self.venue
            .as_ref()
            .map_or("Visitors' report".into(), |venue| format!("{venue}: visitors' report"))
    }

    /// The period and the totals, in a sentence.
    pub(super) fn summary(&self) -> String {
        let Some((from, to)) = self.from.as_ref().zip(self.to.as_ref()) else {
            return "Nothing was recorded in this period.".into();
        };
        let (total, alerts) = (self.total, &self.alerts);
        format!(
            "From {} to {}. Works presented: {}. Questions: {}, of which {} got no answer. Alerts: {} of distress and {} for staff.",
            minute(from),
            minute(to),
            total.presented,
            total.questions,
            total.unanswered,
            alerts.distress,
            alerts.staff
        )
    }

    /// Those that have any rows.
    pub(super) fn tables(&self) -> Vec<Table> {
        let text = |text: &str| Cell::Text(text.into());
        let shares = |shares: &[Share], suffix: &str| {
            let row = |Share { name, counts }: &Share| {
                let numbers =
                    [counts.presented, counts.questions, counts.unanswered].map(Cell::Count);
                [Cell::Text(format!("{name}{suffix}"))].into_iter().chain(numbers).collect()
            };
            shares.iter().map(row).collect()
        };
        let unanswered = self.unanswered.iter().map(|group| {
            vec![
                text(&group.question),
                Cell::Count(group.count),
                text(&group.works.join("; ")),
                text(&group.wordings.join("; ")),
            ]
        });
        let works = self.works.iter().map(|work| {
            let is_shared = self.works.iter().filter(|other| other.title == work.title).count() > 1;
            let name = if is_shared {
                format!("{} ({})", work.title, work.exhibit)
            } else {
                work.title.clone()
            };
            let numbers = [work.presented, work.questions, work.unanswered].map(Cell::Count);
            [Cell::Text(name)].into_iter().chain(numbers).collect()
        });
        let alerts = self.alerts.latest.iter().map(|alert| {
            vec![
                text(&minute(&alert.time)),
                text(&alert.reason),
                text(&alert.robot),
                text(&alert.question),
            ]
        });
        let is_busy = |hour: &Share| hour.counts.presented + hour.counts.questions > 0;
        let busy = self.hours.iter().position(is_busy).zip(self.hours.iter().rposition(is_busy));
        let hours = busy.map_or(&[][..], |(first, last)| &self.hours[first..=last]);
        let table = |title, headings, rows| Table { title, headings, rows };
        let mut tables = vec![
            table(
                "Questions that got no answer",
                &["Question", "Times", "About", "Also asked as"][..],
                unanswered.collect(),
            ),
            table("Works", &["Work", "Presented", "Questions", "Unanswered"], works.collect()),
            table("Hours", &["Hour", "Presented", "Questions", "Unanswered"], shares(hours, ":00")),
            table("Days", &["Day", "Presented", "Questions", "Unanswered"], shares(&self.days, "")),
            table(
                "Languages",
                &["Language", "Presented", "Questions", "Unanswered"],
                shares(&self.languages, ""),
            ),
            table(
                "Robots",
                &["History", "Presented", "Questions", "Unanswered"],
                shares(&self.robots, ""),
            ),
            table("Latest alerts", &["Time", "Reason", "History", "Words"], alerts.collect()),
        ];
        tables.retain(|table| !table.rows.is_empty());
        tables
    }
}

/// "2026-12-24 14:30" of a time in RFC 3339.
fn minute(time: &str) -> String {
    time.get(..16).unwrap_or(time).replace('T', " ")
}
