//! Where the daemon posts its events and its state, for the links to read at their own pace.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::broadcast::{self, error::RecvError, error::TryRecvError};
use tokio::sync::oneshot;

use super::alerts::{OpenAlert, OpenAlerts};
use super::metrics::Metrics;
use super::searched::SearchedFrames;
use super::thread::StopSignal;
use crate::api::config::Config;
use crate::api::event::{Event, Kind, State};
use crate::api::state::NarratorState;
use crate::capture::{Frame, Ring};
use crate::venue::Recognised;
use crate::venue::check::Finding;

/// A listener who is further behind than this loses their oldest events. Alerts are counted apart.
const UNREAD: usize = 512;
/// For a listener who is further behind than this, an alert overtakes the other events.
const OVERTAKE_FROM: usize = 16;
/// The events that are kept for clients who poll.
const RECENT: usize = 64;
/// If whoever said that the robot is speaking dies, docent must not stay deaf.
const LONGEST_SPEECH: Duration = Duration::from_secs(60);

pub struct EventBus {
    events: broadcast::Sender<RecentEvent>,
    /// Each alert is sent here too, where no other event can push it out.
    alerts: broadcast::Sender<RecentEvent>,
    open_alerts: Mutex<OpenAlerts>,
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
    pub reindex: Option<oneshot::Sender<Event>>,
    /// For the exhibits in the present view.
    pub recognise: Option<oneshot::Sender<anyhow::Result<Vec<Recognised>>>>,
    /// For what is amiss with the exhibit of this name.
    pub check: Option<(String, FindingsReply)>,
}

/// The findings are `None` if the venue in force has no such exhibit.
pub type FindingsReply = oneshot::Sender<anyhow::Result<Option<Vec<Finding>>>>;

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
    /// That of the venue in force, and whether its folder has changed since.
    pub venue_revision: Option<String>,
    pub is_venue_pending: bool,
    pub curator: CuratorRequests,
    pub searched: SearchedFrames,
    pub(super) has_broker: bool,
    robot_speaks_until: Option<Instant>,
}

pub struct Subscription {
    events: broadcast::Receiver<RecentEvent>,
    alerts: broadcast::Receiver<RecentEvent>,
    bus: Arc<EventBus>,
    link: &'static str,
    stop: StopSignal,
    /// The numbers of the last event before it began, of the last that it gave, and of its last alert.
    start: u64,
    last: u64,
    last_alert: u64,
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
            venue_revision: None,
            is_venue_pending: false,
            curator: CuratorRequests::default(),
            searched: SearchedFrames::default(),
            has_broker: false,
            robot_speaks_until,
        };
        Self {
            events: broadcast::Sender::new(UNREAD),
            alerts: broadcast::Sender::new(UNREAD),
            open_alerts: Mutex::default(),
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
        if let Kind::Alert { reason, .. } = event.kind {
            // The journal gets no event that holds a person's words, so this line stands for it there.
            log::warn!("alert: {}", <&str>::from(reason));
        }
        let mut recent = self.recent.lock();
        let number = recent.back().map_or(1, |last| last.number + 1);
        let posted = RecentEvent { number, at: Instant::now(), event: Arc::new(event) };
        if recent.len() == RECENT {
            recent.pop_front();
        }
        recent.push_back(posted.clone());
        // Neither channel need have a listener.
        if posted.event.is_alert() {
            let id = format!("{}-{number}", self.run);
            self.open_alerts.lock().raise(id, Event::clone(&posted.event));
            self.alerts.send(posted.clone()).ok();
        }
        self.events.send(posted).ok();
    }

    /// Those that nobody has acknowledged, oldest first.
    pub(super) fn open_alerts(&self) -> Vec<OpenAlert> {
        self.open_alerts.lock().all().to_vec()
    }

    pub(super) fn open_alert_count(&self) -> usize {
        self.open_alerts.lock().all().len()
    }

    /// Returns whether that alert was open.
    pub(super) fn acknowledge(&self, id: &str) -> bool {
        self.open_alerts.lock().acknowledge(id)
    }

    pub(super) fn events_after(&self, number: u64) -> Vec<RecentEvent> {
        self.recent.lock().iter().filter(|recent| recent.number > number).cloned().collect()
    }

    pub(super) fn subscribe(
        self: &Arc<Self>,
        link: &'static str,
        stop: StopSignal,
    ) -> Subscription {
        // Nothing is published while this lock is held.
        let recent = self.recent.lock();
        let start = recent.back().map_or(0, |last| last.number);
        Subscription {
            events: self.events.subscribe(),
            alerts: self.alerts.subscribe(),
            bus: Arc::clone(self),
            link,
            stop,
            start,
            last: start,
            last_alert: start,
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
            let received = match self.overtaking_alert() {
                Some(alert) => Ok(alert),
                None => tokio::select! {
                    biased;
                    received = self.events.recv() => received,
                    () = self.stop.wait() => return None,
                },
            };
            match received {
                Ok(RecentEvent { number, event, .. }) => {
                    if event.is_alert() {
                        if number <= self.last_alert {
                            continue;
                        }
                        self.last_alert = number;
                    }
                    self.last = number;
                    return Some(event);
                }
                Err(RecvError::Lagged(count)) => self.bus.metrics.drop_events(self.link, count),
                Err(RecvError::Closed) => return None,
            }
        }
    }

    /// Of the event last given, from 1, counting those that were lost or overtaken.
    pub fn number(&self) -> u64 {
        self.last - self.start
    }

    /// It may be one that has been given already.
    fn overtaking_alert(&mut self) -> Option<RecentEvent> {
        if self.events.len() <= OVERTAKE_FROM {
            return None;
        }
        loop {
            match self.alerts.try_recv() {
                Err(TryRecvError::Lagged(_)) => {}
                received => return received.ok(),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::detail::DetailMode;
    use crate::api::event::{AlertReason, ErrorCode};
    use crate::link::alerts::tests::alert;
    use crate::link::thread::LinkThread;

    /// The number of each event that a listener is given, if it reads only after all have been published.
    fn read_late(events: usize, alerts_at: &'static [usize]) -> Vec<u64> {
        let narrator = NarratorState {
            language: "en".into(),
            is_server_working: true,
            detail: DetailMode::Low,
            is_stopped: false,
            fault: None,
            is_failing: false,
            can_hear: false,
            can_speak: false,
            watches: Vec::new(),
            caption: None,
        };
        let config = Config::load(None, &[]).unwrap();
        let bus = Arc::new(EventBus::new(config, narrator, String::new()));
        let (sender, numbers) = crossbeam_channel::unbounded();
        let _thread = LinkThread::start("test", async move |stop| {
            let mut listener = bus.subscribe("http", stop);
            for number in 1..=events {
                bus.publish(match alerts_at.contains(&number) {
                    true => alert(AlertReason::Distress, "help me"),
                    false => Event::error(ErrorCode::Busy, ""),
                });
            }
            while listener.number() != events as u64 && listener.next().await.is_some() {
                sender.send(listener.number()).unwrap();
            }
        });
        numbers.iter().collect()
    }

    #[test]
    fn a_listener_who_keeps_up_gets_an_alert_in_its_place() {
        assert_eq!(read_late(4, &[3]), [1, 2, 3, 4]);
    }

    #[test]
    fn a_listener_who_is_behind_gets_each_alert_first_and_once_though_other_events_are_lost() {
        let others = (2000 - UNREAD as u64 + 1..=2000).filter(|&number| number != 1900);
        assert_eq!(
            read_late(2000, &[2, 1900]),
            Vec::from_iter([2, 1900].into_iter().chain(others))
        );
    }
}
