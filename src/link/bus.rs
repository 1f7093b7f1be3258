//! Where the daemon posts its events and its state, for the links to read at their own pace.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::broadcast::{self, error::RecvError};
use tokio::sync::oneshot;

use super::metrics::Metrics;
use super::thread::StopSignal;
use crate::api::config::Config;
use crate::api::event::{Event, Kind, State};
use crate::api::state::NarratorState;
use crate::capture::{Frame, Ring};
use crate::venue::Recognised;

/// A listener who is further behind than this loses their oldest events.
const UNREAD: usize = 512;
/// The events that are kept for clients who poll.
const RECENT: usize = 64;
/// If whoever said that the robot is speaking dies, docent must not stay deaf.
const LONGEST_SPEECH: Duration = Duration::from_secs(60);

pub struct EventBus {
    events: broadcast::Sender<Arc<Event>>,
    state: Mutex<DaemonState>,
    /// Oldest first.
    recent: Mutex<VecDeque<RecentEvent>>,
    pub(super) started: Instant,
    /// Its name, which differs at each start.
    pub run: String,
    pub metrics: Metrics,
}

#[derive(Clone)]
pub(super) struct RecentEvent {
    /// Counted from 1 in each run.
    pub number: u64,
    pub at: Instant,
    pub event: Arc<Event>,
}

/// What the console's curator waits for. A second request of a kind takes the place of the first.
#[derive(Default)]
pub struct CuratorRequests {
    /// For the venue to be read again. The reply is the event that ends the reload.
    pub reindex: Option<oneshot::Sender<Kind>>,
    /// For the exhibits in the present view.
    pub recognise: Option<oneshot::Sender<anyhow::Result<Vec<Recognised>>>>,
}

pub struct DaemonState {
    /// Without its secrets.
    pub config: Config,
    pub narrator: NarratorState,
    /// When that was last brought up to date.
    pub at: Instant,
    /// `None` while the models load.
    pub device: Option<&'static str>,
    /// The newest that has come from this source.
    pub frame: Option<Frame>,
    /// It has that frame at full size.
    pub ring: Option<Ring>,
    /// When the oldest job that is under way began.
    pub working_since: Option<Instant>,
    pub hang: Option<String>,
    pub has_recorder: bool,
    pub curator: CuratorRequests,
    pub(super) has_broker: bool,
    robot_speaks_until: Option<Instant>,
}

pub struct Subscription {
    events: broadcast::Receiver<Arc<Event>>,
    bus: Arc<EventBus>,
    link: &'static str,
    stop: StopSignal,
    /// Of the event last given, counting those that were lost.
    pub number: u64,
}

impl EventBus {
    pub fn new(config: Config, narrator: NarratorState, run: String) -> Self {
        let started = Instant::now();
        let (device, frame, ring, working_since, hang, robot_speaks_until) = Default::default();
        let config = config.without_secrets();
        let state = DaemonState {
            config,
            narrator,
            at: started,
            device,
            frame,
            ring,
            working_since,
            hang,
            has_recorder: true,
            curator: CuratorRequests::default(),
            has_broker: false,
            robot_speaks_until,
        };
        Self {
            events: broadcast::Sender::new(UNREAD),
            state: state.into(),
            recent: Mutex::default(),
            started,
            run,
            metrics: Metrics::new(),
        }
    }

    pub fn state(&self) -> MutexGuard<'_, DaemonState> {
        self.state.lock()
    }

    pub fn publish(&self, event: Event) {
        self.metrics.count_event(&event.kind);
        let (event, mut recent) = (Arc::new(event), self.recent.lock());
        let number = recent.back().map_or(1, |last| last.number + 1);
        if recent.len() == RECENT {
            recent.pop_front();
        }
        recent.push_back(RecentEvent { number, at: Instant::now(), event: Arc::clone(&event) });
        // There may be no listener.
        self.events.send(event).ok();
    }

    pub(super) fn events_after(&self, number: u64) -> Vec<RecentEvent> {
        self.recent.lock().iter().filter(|recent| recent.number > number).cloned().collect()
    }

    pub(super) fn subscribe(
        self: &Arc<Self>,
        link: &'static str,
        stop: StopSignal,
    ) -> Subscription {
        Subscription {
            events: self.events.subscribe(),
            bus: Arc::clone(self),
            link,
            stop,
            number: 0,
        }
    }

    pub(super) fn set_robot_speaking(&self, is_speaking: bool) {
        let (now, until) = (Instant::now(), &mut self.state().robot_speaks_until);
        *until = if is_speaking {
            Some(now + LONGEST_SPEECH)
        } else {
            until.map(|until| until.min(now))
        };
    }
}

impl DaemonState {
    /// Whether the robot's own voice, or its echo, may be at the microphone.
    pub fn is_robot_heard(&self) -> bool {
        let echo = Duration::from_secs_f64(self.config.listening.echo_seconds);
        self.robot_speaks_until.is_some_and(|until| Instant::now() < until + echo)
    }

    /// The newest frame, unless it is not of the present.
    pub fn present_frame(&self) -> Option<&Frame> {
        let stall = self.config.capture.stall_seconds;
        let is_live = |frame: &&Frame| frame.taken.instant.elapsed().as_secs_f64() <= stall;
        self.frame
            .as_ref()
            .filter(is_live)
            .filter(|_| !matches!(self.narrator.fault, Some(State::Frozen | State::CameraLost)))
    }
}

impl Subscription {
    /// `None` once the link is stopping and every event has been given. It may be cancelled.
    pub async fn next(&mut self) -> Option<Arc<Event>> {
        loop {
            let received = tokio::select! {
                biased;
                received = self.events.recv() => received,
                () = self.stop.wait() => return None,
            };
            match received {
                Ok(event) => {
                    self.number += 1;
                    return Some(event);
                }
                Err(RecvError::Lagged(count)) => {
                    self.number += count;
                    self.bus.metrics.drop_events(self.link, count);
                }
                Err(RecvError::Closed) => return None,
            }
        }
    }
}
