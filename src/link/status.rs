//! The state of each part, as every link reports it.

use std::time::Instant;

use serde::Serialize;

use super::bus::{DaemonState, EventBus};
use crate::api::config::{EngineKind, ListeningMode, SpeechOutput};
use crate::api::detail::DetailMode;
use crate::api::event::{Kind, State};

/// `openapi.json` describes each field.
#[derive(Serialize)]
pub struct Status {
    pub version: &'static str,
    pub run: String,
    pub state: State,
    pub healthy: bool,
    pub problem: Option<String>,
    pub engine: EngineKind,
    pub device: Option<&'static str>,
    pub detail: DetailMode,
    pub stopped: bool,
    pub watches: Vec<String>,
    pub source: String,
    pub camera: &'static str,
    pub microphone: &'static str,
    pub speaker: &'static str,
    pub broker: &'static str,
    pub recorder: &'static str,
    pub venue: &'static str,
    pub frame_age_ms: Option<u64>,
    pub uptime_seconds: u64,
}

impl EventBus {
    pub fn status(&self) -> Status {
        let state = self.state();
        let DaemonState { config, narrator, device, frame, .. } = &*state;
        let part = |is_off, works| match (is_off, works) {
            (true, _) => "off",
            (false, true) => "ok",
            (false, false) => "lost",
        };
        let camera = match narrator.fault {
            Some(State::CameraLost) => "lost",
            Some(State::Frozen) => "frozen",
            _ if frame.is_none() => "starting",
            _ => "ok",
        };
        let calm = if narrator.is_stopped { State::Stopped } else { State::Ready };
        let problem = state.problem();
        Status {
            version: env!("CARGO_PKG_VERSION"),
            run: self.run.clone(),
            state: device.map_or(State::Loading, |_| narrator.fault.unwrap_or(calm)),
            healthy: problem.is_none(),
            problem,
            engine: config.engine,
            device: *device,
            detail: narrator.detail,
            stopped: narrator.is_stopped,
            watches: narrator.watches.clone(),
            source: config.source.clone(),
            camera,
            microphone: part(config.listening.mode == ListeningMode::Off, narrator.can_hear),
            speaker: part(config.speech.output == SpeechOutput::Off, narrator.can_speak),
            broker: part(
                config.mqtt.broker().is_ok_and(|broker| broker.is_none()),
                state.has_broker,
            ),
            recorder: part(config.history.dir().is_none(), state.has_recorder),
            venue: match config.venue.dir() {
                None => "off",
                Some(_) if config.venue.editable => "editable",
                Some(_) => "read_only",
            },
            frame_age_ms: frame
                .as_ref()
                .map(|frame| frame.taken.instant.elapsed().as_millis() as u64),
            uptime_seconds: self.started.elapsed().as_secs(),
        }
    }
}

impl Status {
    /// Those that can be lost while it stays healthy, each with its state.
    pub(super) fn parts(&self) -> [(&'static str, &'static str); 4] {
        [
            ("microphone", self.microphone),
            ("speaker", self.speaker),
            ("broker", self.broker),
            ("recorder", self.recorder),
        ]
    }

    pub fn to_json(&self) -> String {
        // Only a map with keys that are not text could fail.
        serde_json::to_string(self).unwrap_or_default()
    }
}

impl DaemonState {
    /// Why what it says cannot be relied on. A dark or quiet scene is no reason.
    fn problem(&self) -> Option<String> {
        let is_overdue =
            |since: Instant| since.elapsed().as_secs_f64() > self.config.service.hang_seconds;
        if let Some(hang) = &self.hang {
            return Some(crate::sys::text::sentence(&[hang]));
        }
        Some(match self.narrator.fault {
            _ if is_overdue(self.at) => "The main thread has hung.".into(),
            _ if self.device.is_none() => Kind::status(State::Loading).to_string(),
            Some(fault @ (State::CameraLost | State::Frozen)) => Kind::status(fault).to_string(),
            _ if self.present_frame().is_none() => "No frame has come.".into(),
            _ if self.working_since.is_some_and(is_overdue) => "A job is overdue.".into(),
            _ => return None,
        })
    }
}
