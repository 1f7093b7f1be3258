//! Times in the past, as people type them.

use std::time::SystemTime;

use chrono::{DateTime, Days, NaiveDate, NaiveTime, TimeZone};

/// A length of time before `now`, a time of day, a date, or both. Without an offset, it is in the zone of `now`.
pub fn parse_past<Z: TimeZone>(typed: &str, now: DateTime<Z>) -> Result<SystemTime, String> {
    let typed = typed.trim().to_lowercase();
    if let Ok(time) = DateTime::parse_from_rfc3339(&typed) {
        return Ok(time.into());
    }
    if let Ok(length) = humantime::parse_duration(typed.trim_end_matches("ago")) {
        return Ok(SystemTime::from(now).checked_sub(length).unwrap_or(SystemTime::UNIX_EPOCH));
    }
    let today = now.date_naive();
    let yesterday = today - Days::new(1);
    let date = |text: &str| match text {
        "today" => Some(today),
        "yesterday" => Some(yesterday),
        // 03/04/2026 could be either month, so the year must come first.
        _ if !text.get(..4).is_some_and(|year| year.bytes().all(|c| c.is_ascii_digit())) => None,
        _ => NaiveDate::parse_from_str(&text.replace(['/', '.'], "-"), "%Y-%m-%d").ok(),
    };
    let time = |text: &str| {
        let formats = ["%H:%M:%S%.f", "%H:%M", "%I:%M %p"];
        formats.iter().find_map(|format| NaiveTime::parse_from_str(text.trim(), format).ok())
    };
    let both = || {
        let (day, hour) = typed.split_once(' ').or_else(|| typed.split_once('t'))?;
        Some(date(day)?.and_time(time(hour)?))
    };
    let last_such = |time| if time <= now.time() { today } else { yesterday }.and_time(time);
    let midnight = date(&typed).map(|day| day.and_time(NaiveTime::MIN));
    let local = midnight.or_else(|| time(&typed).map(last_such)).or_else(both);
    let time = local.and_then(|local| now.timezone().from_local_datetime(&local).earliest());
    let forms = "expected a time such as 10m, \"2 hours\", 14:30, yesterday or \"2026-12-24 14:30\", with the year first";
    time.map(Into::into).ok_or(forms.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_of_saying_when_is_read_and_a_doubtful_date_is_refused() {
        let now = DateTime::parse_from_rfc3339("2026-12-24T12:00:00+01:00").unwrap();
        for (typed, utc) in [
            ("10m", "24T10:50"),
            ("2 Hours ago", "24T09:00"),
            ("9:30", "24T08:30"),
            ("14:30", "23T13:30"),
            ("2:30 PM", "23T13:30"),
            ("Today", "23T23:00"),
            ("yesterday 14:30", "23T13:30"),
            ("2026/12/20", "19T23:00"),
            ("2026-12-20 14:30", "20T13:30"),
            ("2026-12-20T14:30:00", "20T13:30"),
            ("2026-12-20T14:30:00.000Z", "20T14:30"),
        ] {
            let expected = humantime::parse_rfc3339(&format!("2026-12-{utc}:00Z")).unwrap();
            assert_eq!(parse_past(typed, now), Ok(expected), "{typed}");
        }
        for refused in ["", "03/04/2026", "12-11-10", "10", "soon"] {
            assert!(parse_past(refused, now).is_err(), "{refused}");
        }
    }
}
