//! Counts and times, for Prometheus.

use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use strum::VariantArray;

use crate::api::event::{AlertReason, Kind};
use crate::engine::server::ServerFault;

const ANSWERED: &str = "answered";

pub(super) type Label = [(&'static str, &'static str); 1];

pub struct Metrics {
    pub frames: Counter,
    pub(super) dropped_frames: Family<Label, Counter>,
    pub(super) events: Family<Label, Counter>,
    pub(super) alerts: Family<Label, Counter>,
    pub(super) dropped_events: Family<Label, Counter>,
    pub(super) consultations: Family<Label, Counter>,
    pub(super) stages: Family<Label, Histogram>,
}

impl Metrics {
    pub(super) fn new() -> Self {
        let (frames, dropped_frames, events, alerts, dropped_events, consultations) =
            Default::default();
        let stages = Family::<_, _>::new_with_constructor(|| {
            Histogram::new(exponential_buckets(1.0 / 64.0, 2.0, 12))
        });
        let metrics =
            Self { frames, dropped_frames, events, alerts, dropped_events, consultations, stages };
        // A rate can be taken only of a series that is already there.
        for reason in ["corrupt", "late"] {
            metrics.dropped_frames.get_or_create(&[("reason", reason)]).inc_by(0);
        }
        for reason in AlertReason::VARIANTS {
            metrics.alerts.get_or_create(&[("reason", reason.into())]).inc_by(0);
        }
        for outcome in ServerFault::VARIANTS.iter().map(<&str>::from).chain([ANSWERED]) {
            metrics.consultations.get_or_create(&[("outcome", outcome)]).inc_by(0);
        }
        for link in ["stdout", "http", "ros", "mqtt"] {
            metrics.drop_events(link, 0);
        }
        metrics
    }

    pub fn drop_frame(&self, reason: &'static str) {
        self.dropped_frames.get_or_create(&[("reason", reason)]).inc();
    }

    pub fn drop_events(&self, link: &'static str, count: u64) {
        self.dropped_events.get_or_create(&[("link", link)]).inc_by(count);
    }

    pub fn count_consultation(&self, fault: Option<ServerFault>) {
        self.consultations
            .get_or_create(&[("outcome", fault.map_or(ANSWERED, <&str>::from))])
            .inc();
    }

    pub fn time(&self, stage: &'static str, took: Duration) {
        self.stages.get_or_create(&[("stage", stage)]).observe(took.as_secs_f64());
    }

    pub(super) fn count_event(&self, kind: &Kind) {
        self.events.get_or_create(&[("type", kind.into())]).inc();
        if let Kind::Alert { reason, .. } = kind {
            self.alerts.get_or_create(&[("reason", reason.into())]).inc();
        }
    }
}
