//! A report as one table for a spreadsheet, in which the first column says what each row is.

use anyhow::Result;

use super::{Counts, Report};

const HEADINGS: [&str; 7] =
    ["section", "name", "presented", "questions", "unanswered", "about", "detail"];
/// By this Excel knows the file for UTF-8.
const BYTE_ORDER_MARK: &str = "\u{feff}";

pub fn render(report: &Report) -> Result<Vec<u8>> {
    let mut table = csv::Writer::from_writer(Vec::from(BYTE_ORDER_MARK));
    table.write_record(HEADINGS)?;
    let mut row =
        |section: &str, name: String, numbers: [Option<u64>; 3], about: &str, detail: &str| {
            let numbers =
                numbers.map(|number| number.map(|number| number.to_string()).unwrap_or_default());
            table.write_record(
                [section.to_owned(), name]
                    .into_iter()
                    .chain(numbers)
                    .chain([as_text(about), as_text(detail)]),
            )
        };
    let all = |counts: Counts| [counts.presented, counts.questions, counts.unanswered].map(Some);
    row("total", String::new(), all(report.total), "", &report.summary())?;
    for work in &report.works {
        row(
            "work",
            as_text(&work.title),
            [work.presented, work.questions, work.unanswered].map(Some),
            &work.exhibit,
            "",
        )?;
    }
    for group in &report.unanswered {
        let (works, wordings) = (group.works.join(" | "), group.wordings.join(" | "));
        row(
            "unanswered",
            as_text(&group.question),
            [None, None, Some(group.count)],
            &works,
            &wordings,
        )?;
    }
    for (section, shares) in [("hour", &report.hours), ("day", &report.days)] {
        shares
            .iter()
            .try_for_each(|share| row(section, share.name.clone(), all(share.counts), "", ""))?;
    }
    for (section, shares) in [("language", &report.languages), ("robot", &report.robots)] {
        shares
            .iter()
            .try_for_each(|share| row(section, as_text(&share.name), all(share.counts), "", ""))?;
    }
    for alert in &report.alerts.latest {
        row("alert", alert.time.clone(), [None; 3], &alert.reason, &alert.question)?;
    }
    report.notes.iter().try_for_each(|note| row("note", String::new(), [None; 3], "", note))?;
    Ok(table.into_inner()?)
}

/// A spreadsheet takes a cell that starts with anything but a letter for a formula, a number or a
/// date, unless an apostrophe comes first. Some also start a new cell at a semicolon.
fn as_text(words: &str) -> String {
    let guarded = |part: &str| {
        let is_plain = part.trim_start().chars().next().is_none_or(char::is_alphabetic);
        format!("{}{part}", if is_plain { "" } else { "'" })
    };
    Vec::from_iter(words.replace(char::is_control, " ").split(';').map(guarded)).join(";")
}
