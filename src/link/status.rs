//! The state of each part, as every link reports it.

use std::time::Instant;

use schemars::JsonSchema;
use serde::Serialize;

use super::bus::{DaemonState, EventBus};
use crate::api::config::{EngineKind, ListeningMode, SpeechOutput};
use crate::api::detail::DetailMode;
use crate::api::event::State;
use crate::api::statement::Says;
use crate::language::{self, Pack};

/// The state of each part.
#[derive(Serialize, JsonSchema)]
pub struct Status {
    pub version: &'static str,
    /// It differs at each start.
    pub run: String,
    pub state: State,
    /// Whether `/healthz` passes.
    pub healthy: bool,
    /// Why it does not.
    pub problem: Option<String>,
    pub engine: EngineKind,
    /// It is null while the models load.
    #[schemars(extend("enum" = ["cpu", "cuda", null]))]
    pub device: Option<&'static str>,
    pub detail: DetailMode,
    /// The code of the language that it is speaking.
    pub language: String,
    /// Whether narration is stopped.
    pub stopped: bool,
    /// What is being watched for.
    pub watches: Vec<String>,
    /// How many alerts nobody has acknowledged.
    pub alerts: usize,
    /// Without any password.
    pub source: String,
    pub camera: CameraState,
    pub microphone: PartState,
    pub speaker: PartState,
    pub broker: PartState,
    /// Whether the model server answered when it was last asked.
    pub server: PartState,
    /// Whether the history is being kept.
    pub recorder: PartState,
    pub venue: VenueAccess,
    /// A checksum of the venue in force, which is the same on every robot that has the same one.
    pub venue_revision: Option<String>,
    /// Whether the venue's folder has a change that is not in force yet.
    pub venue_pending: bool,
    /// The time since the newest frame.
    pub frame_age_ms: Option<u64>,
    pub uptime_seconds: u64,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CameraState {
    Ok,
    Starting,
    Lost,
    Frozen,
}

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PartState {
    Ok,
    Lost,
    Off,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum VenueAccess {
    Editable,
    ReadOnly,
    Off,
}

impl EventBus {
    pub fn status(&self) -> Status {
        let state = self.state();
        let DaemonState { config, narrator, device, frame, .. } = &*state;
        let part = |is_off, works| match (is_off, works) {
            (true, _) => PartState::Off,
            (false, true) => PartState::Ok,
            (false, false) => PartState::Lost,
        };
        let camera = match narrator.fault {
            Some(State::CameraLost) => CameraState::Lost,
            Some(State::Frozen) => CameraState::Frozen,
            _ if frame.is_none() => CameraState::Starting,
            _ => CameraState::Ok,
        };
        let calm = if narrator.is_stopped { State::Stopped } else { State::Ready };
        let watched = narrator.watches.iter().filter_map(|watch| watch.subject.clone());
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
            language: narrator.language.clone(),
            stopped: narrator.is_stopped,
            watches: watched
                .map(|thing| Pack::english().phrase(language::Says::AThing { thing }))
                .collect(),
            alerts: self.open_alert_count(),
            source: config.source.clone(),
            camera,
            microphone: part(config.listening.mode == ListeningMode::Off, narrator.can_hear),
            speaker: part(config.speech.output == SpeechOutput::Off, narrator.can_speak),
            broker: part(
                config.mqtt.broker().is_ok_and(|broker| broker.is_none()),
                state.has_broker,
            ),
            server: part(config.server.url().is_none(), narrator.is_server_working),
            recorder: part(config.history.dir().is_none(), state.has_recorder),
            venue: match config.venue.dir() {
                None => VenueAccess::Off,
                Some(_) if config.venue.editable => VenueAccess::Editable,
                Some(_) => VenueAccess::ReadOnly,
            },
            venue_revision: state.venue_revision.clone(),
            venue_pending: state.is_venue_pending,
            frame_age_ms: frame
                .as_ref()
                .map(|frame| frame.taken.instant.elapsed().as_millis() as u64),
            uptime_seconds: self.started.elapsed().as_secs(),
        }
    }
}

impl Status {
    /// Those that can be lost while it stays healthy, each with its state.
    pub(super) fn parts(&self) -> [(&'static str, PartState); 5] {
        [
            ("microphone", self.microphone),
            ("speaker", self.speaker),
            ("broker", self.broker),
            ("server", self.server),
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
            _ if self.device.is_none() => {
                Pack::english().text(Says::Status { state: State::Loading })
            }
            Some(state @ (State::CameraLost | State::Frozen)) => {
                Pack::english().text(Says::Status { state })
            }
            _ if self.present_frame().is_none() => "No frame has come.".into(),
            _ if self.narrator.is_failing => "A job has failed; see the log.".into(),
            _ if self.working_since.is_some_and(is_overdue) => "A job is overdue.".into(),
            _ => return None,
        })
    }
}
