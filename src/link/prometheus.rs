//! The metrics and the status, in the text that Prometheus reads.

use std::sync::atomic::AtomicU64;

use prometheus_client::encoding::prometheus_text;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use super::metrics::{Label, Metrics};
use super::status::{PartState, Status};

impl Metrics {
    pub(super) fn text(&self, status: &Status) -> Result<String, std::fmt::Error> {
        let mut all = Registry::default();
        all.register("docent_frames", "Frames taken from the source", self.frames.clone());
        all.register(
            "docent_dropped_frames",
            "Frames not fit to describe",
            self.dropped_frames.clone(),
        );
        all.register("docent_events", "Events given out", self.events.clone());
        all.register("docent_alerts", "Calls for a person", self.alerts.clone());
        all.register(
            "docent_dropped_events",
            "Events that a slow or absent listener lost",
            self.dropped_events.clone(),
        );
        all.register(
            "docent_stage_seconds",
            "Time that each kind of job takes",
            self.stages.clone(),
        );
        all.register(
            "docent_server_questions",
            "Questions put to the model server",
            self.consultations.clone(),
        );
        let lost = Family::<Label, Gauge>::default();
        for (part, state) in status.parts() {
            lost.get_or_create(&[("part", part)]).set((state == PartState::Lost).into());
        }
        all.register("docent_lost", "1 if a part that is switched on does not work", lost);
        let venue = Family::<[(&str, String); 1], Gauge>::default();
        if let Some(revision) = &status.venue_revision {
            venue.get_or_create(&[("revision", revision.clone())]).set(1);
        }
        all.register("docent_venue_info", "The revision of the venue in force", venue);
        let process = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let field = |name| {
            process.lines().find_map(|line| {
                line.strip_prefix(name)?.split_whitespace().next()?.parse::<f64>().ok()
            })
        };
        let files = std::fs::read_dir("/proc/self/fd").ok().map(|files| files.count() as f64);
        for (name, help, value) in [
            ("docent_healthy", "1 if /healthz passes", Some(u8::from(status.healthy).into())),
            (
                "docent_frame_age_seconds",
                "Time since the newest frame",
                status.frame_age_ms.map(|age| age as f64 / 1000.0),
            ),
            (
                "process_resident_memory_bytes",
                "Resident memory, with mapped weights",
                field("VmRSS:").map(|size| size * 1024.0),
            ),
            (
                "docent_watches",
                "Things that are being watched for",
                Some(status.watches.len() as f64),
            ),
            (
                "docent_unacknowledged_alerts",
                "Alerts that nobody has acknowledged",
                Some(status.alerts as f64),
            ),
            (
                "docent_venue_pending",
                "1 if the venue's folder has a change that is not in force yet",
                Some(u8::from(status.venue_pending).into()),
            ),
            ("process_threads", "Threads", field("Threads:")),
            ("process_open_fds", "Open files", files),
        ] {
            let gauge = Gauge::<f64, AtomicU64>::default();
            gauge.set(value.unwrap_or(f64::NAN));
            all.register(name, help, gauge);
        }
        let mut text = String::new();
        prometheus_text::encode(&mut text, &all).map(|()| text)
    }
}
