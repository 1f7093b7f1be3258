//! The alerts that nobody has acknowledged. They are kept in RAM alone.

use std::time::SystemTime;

use schemars::JsonSchema;
use serde::Serialize;

use crate::api::event::{AlertReason, Event, Kind, rfc3339};

/// One more takes the place of the oldest request for staff, or else of the oldest alert.
pub const MAX_ALERTS: usize = 32;

/// An alert that nobody has acknowledged.
#[derive(Clone, Serialize, JsonSchema)]
pub struct OpenAlert {
    /// No other alert has it, in this run or in another.
    pub id: String,
    /// When it was raised.
    #[serde(serialize_with = "rfc3339")]
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub time: SystemTime,
    pub event: Event,
}

/// Oldest first.
#[derive(Default)]
pub struct OpenAlerts(Vec<OpenAlert>);

impl OpenAlerts {
    /// Words that are said again replace their earlier alert, so that they cannot crowd out another person's.
    pub fn raise(&mut self, id: String, event: Event) {
        self.0.retain(|open| open.event.kind != event.kind);
        if self.0.len() == MAX_ALERTS {
            let is_for_staff = |open: &OpenAlert| {
                matches!(open.event.kind, Kind::Alert { reason: AlertReason::Staff, .. })
            };
            self.0.remove(self.0.iter().position(is_for_staff).unwrap_or(0));
        }
        self.0.push(OpenAlert { id, time: SystemTime::now(), event });
    }

    /// Returns whether that alert was open.
    pub fn acknowledge(&mut self, id: &str) -> bool {
        let at = self.0.iter().position(|open| open.id == id);
        at.map(|at| self.0.remove(at)).is_some()
    }

    pub fn all(&self) -> &[OpenAlert] {
        &self.0
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn alert(reason: AlertReason, words: impl ToString) -> Event {
        let kind = Kind::Alert { reason, question: words.to_string() };
        Event::new(kind, String::new())
    }

    fn ids(alerts: &OpenAlerts) -> Vec<&str> {
        alerts.all().iter().map(|open| open.id.as_str()).collect()
    }

    #[test]
    fn acknowledging_words_does_not_acknowledge_their_repetition() {
        let mut alerts = OpenAlerts::default();
        for (id, words) in [("a", "help me"), ("b", "fire"), ("c", "help me")] {
            alerts.raise(id.into(), alert(AlertReason::Distress, words));
        }
        assert_eq!(["a", "b", "b"].map(|id| alerts.acknowledge(id)), [false, true, false]);
        assert_eq!(ids(&alerts), ["c"]);
    }

    #[test]
    fn requests_for_staff_give_way_before_distress() {
        let mut alerts = OpenAlerts::default();
        alerts.raise("hurt".into(), alert(AlertReason::Distress, "help me"));
        for number in 1..=MAX_ALERTS {
            alerts.raise(number.to_string(), alert(AlertReason::Staff, number));
        }
        assert_eq!((ids(&alerts).len(), &ids(&alerts)[..2]), (MAX_ALERTS, &["hurt", "2"][..]));
    }
}
