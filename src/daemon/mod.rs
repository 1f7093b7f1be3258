//! `docent run`: the threads, and the loop that carries messages between them and the narrator.

mod choices;
mod curator;
mod links;
pub mod models;
pub mod offline;
pub mod queue;
mod reload;
pub mod replay;
mod service;
mod setup;
pub mod still_view;
mod venue_watch;
mod voice;
pub mod work;
pub mod worker;

use std::collections::VecDeque;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use crossbeam_channel::{Receiver, bounded, never, select};

use crate::api::event::{ErrorCode, Event, Kind, State};
use crate::api::request::{Command, Request};
use crate::api::statement::Statement;
use crate::capture::{Address, CaptureEvent, Feed, Ring};
use crate::history::{self, Record, Recorder};
use crate::link::alerts::MAX_ALERTS;
use crate::link::bus::EventBus;
use crate::link::button;
use crate::link::keys::Keyboard;
use crate::link::terminal::{self, Printer, Style};
use crate::models::on_demand::Patience;
use crate::narrator::{Input, Narrator, Output, Update};
use crate::skills::watch;
use crate::voice::VoiceEvent;
use choices::ChoicesFile;
use links::Links;
use queue::JobQueue;
use reload::Loading;
use service::Service;
pub use setup::Setup;

use venue_watch::VenueWatch;
use voice::Voice;
use work::Interpreter;
use worker::Worker;

/// The longest that the narrator goes without being told the time.
const TICK: Duration = Duration::from_millis(100);
/// The loop never blocks, so this only smooths bursts. Past it a sender waits, or is told `busy`.
const QUEUED: usize = 256;

/// The fields end in this order: the terminal is given back first, and the slowest comes last.
struct Daemon<'a> {
    keyboard: Option<Keyboard>,
    setup: Setup,
    read_setup: &'a dyn Fn() -> Result<Setup>,
    service: &'a mut Service,
    narrator: Narrator,
    choices: ChoicesFile,
    queue: JobQueue,
    worker: Worker,
    loading: Option<Loading>,
    venue_watch: Option<VenueWatch>,
    bus: Arc<EventBus>,
    links: Links,
    voice: Voice,
    /// The short side of the frames that the feed delivers.
    side: u32,
    capture: Receiver<CaptureEvent>,
    /// Why the source was last lost, while it still is.
    lost_because: Option<String>,
    commands: Receiver<Request>,
    printer: &'a mut Printer,
    /// The alerts for which the printer has had no room. One too many pushes out the oldest.
    unprinted_alerts: VecDeque<Event>,
    code: ExitCode,
    feed: Option<Feed>,
    recorder: Option<Recorder>,
}

/// Narrates until a file ends, a signal comes, or standard output is closed.
/// SIGHUP calls `read_setup` for new settings.
pub fn run(setup: Setup, read_setup: &dyn Fn() -> Result<Setup>, style: Style) -> Result<ExitCode> {
    let Setup { config, address, languages } = &setup;
    // A mistyped name should not have to wait for a download.
    if let Address::File(path) = address
        && let Err(error) = path.metadata()
    {
        let event = Event::error(ErrorCode::BadInput, format!("cannot read {address}: {error}"));
        terminal::print(&event, style)?;
        return Ok(ExitCode::FAILURE);
    }
    let (mut service, mut printer) = (Service::start()?, Printer::start(style));
    let (sender, commands) = bounded(QUEUED);
    let (mut narrator, choices) =
        (Narrator::new(config, languages, address.is_live()), ChoicesFile::open());
    narrator.restore(choices.saved.is_stopped, choices.saved.detail);
    let bus = Arc::new(EventBus::new(
        config.clone(),
        narrator.state(Instant::now()),
        history::run_name(),
    ));
    let links = Links::start(&setup, Arc::clone(&bus), sender.clone())?;
    if let Some(device) = config.listening.button() {
        button::listen(device, config.listening.button_code, sender.clone());
    }
    let ring = Ring::new(config.window, config.most_keyframes());
    let queue = JobQueue::start();
    let loading = Some(Loading::start(setup.clone(), ring.clone(), None));
    let mut daemon = Daemon {
        keyboard: terminal::listen(sender),
        narrator,
        choices,
        recorder: Recorder::new(config, &bus.run),
        voice: Voice::start(config, languages, &queue),
        worker: Worker::new(
            queue.clone(),
            Interpreter::new(config, languages, Patience::GoOn),
            ring,
        ),
        setup,
        read_setup,
        service: &mut service,
        queue,
        loading,
        venue_watch: None,
        bus,
        links,
        side: 0,
        capture: never(),
        lost_because: None,
        commands,
        printer: &mut printer,
        unprinted_alerts: VecDeque::new(),
        code: ExitCode::SUCCESS,
        feed: None,
    };
    let result = daemon.serve();
    daemon.end_watches();
    daemon.service.stopping(result.as_ref().err());
    daemon.feed.iter_mut().for_each(Feed::stop);
    drop(daemon);
    let printed = printer.finish(|| {
        std::thread::sleep(TICK / 2);
        !service.is_ending()
    });
    result.and_then(|code| Ok(printed.map(|()| code)?))
}

impl Daemon<'_> {
    fn serve(&mut self) -> Result<ExitCode> {
        let watches = std::mem::take(&mut self.choices.saved.watches);
        self.say(Statement::status(State::Loading));
        for watch in watches {
            self.tell_narrator(Input::Command(Request::new(
                Command::Intent(watch),
                Instant::now(),
            )));
        }
        while !self.is_over() {
            let patience = Duration::from_secs_f64(self.setup.config.service.hang_seconds);
            let is_loading = self.loading.is_some();
            self.service.supervise(patience, is_loading)?;
            if !is_loading && self.service.take_reload() {
                self.begin_reload();
            }
            self.serve_curator();
            self.follow_venue();
            if let Some(news) = self.recorder.as_mut().and_then(Recorder::news) {
                self.post(Instant::now());
                self.say(news);
            }
            self.print_alerts();
            self.keyboard.iter().for_each(Keyboard::keep);
            let input = self.next_input()?;
            self.tell_narrator(input);
        }
        // A file whose narration was failing has not been described.
        let has_failed = self.narrator.is_done() && self.narrator.state(Instant::now()).is_failing;
        Ok(if has_failed { ExitCode::FAILURE } else { self.code })
    }

    /// A restart of the service takes the watches up again, but nothing says that one will follow.
    fn end_watches(&mut self) {
        let Some(ending) = watch::ending(&self.narrator.state(Instant::now()).watches) else {
            return;
        };
        let event = self.narrator.event(ending);
        self.publish(event.clone(), None);
        self.voice.say_last_words(&self.setup, &event);
    }

    /// A closed terminal's SIGHUP is no reload.
    fn is_over(&self) -> bool {
        self.service.is_ending()
            || self.printer.has_failed()
            || self.code == ExitCode::FAILURE
            || (self.narrator.is_done() && self.commands.is_empty())
            || self.keyboard.as_ref().is_some_and(Keyboard::is_gone)
    }

    fn next_input(&mut self) -> Result<Input> {
        // What the microphone reports comes after `ready`.
        let heard = if self.feed.is_some() { self.voice.input_events() } else { never() };
        let spoken = self.voice.progress();
        let loaded = self.loading.as_ref().map_or_else(never, |loading| loading.models.clone());
        let reports = self.worker.reports.clone();
        Ok(select! {
            recv(heard) -> event => {
                let event = event.context("the listening thread crashed")?;
                self.voice.input.take_if(|_| event == VoiceEvent::Deaf);
                Input::Voice(event)
            }
            recv(spoken) -> event => Input::Voice(event.context("the speaking thread crashed")?),
            recv(self.commands) -> request => Input::Command(request?),
            recv(self.capture) -> capture => self.on_capture(capture.context("the capture thread crashed")?),
            recv(reports) -> report => self.on_report(report?),
            recv(loaded) -> models => self.on_loaded(models.context("the loading thread crashed")?)?,
            default(TICK) => Input::Tick,
        })
    }

    fn on_capture(&mut self, capture: CaptureEvent) -> Input {
        match capture {
            CaptureEvent::Frame(frame) => {
                self.bus.metrics.frames.inc();
                let thumbnail = Arc::clone(&frame.thumbnail);
                (self.lost_because, self.bus.state().frame) = (None, Some(frame));
                Input::Frame(thumbnail)
            }
            CaptureEvent::Dropped(reason) => {
                self.bus.metrics.drop_frame(reason);
                Input::Tick
            }
            CaptureEvent::Lost(reason) => {
                if self.lost_because.as_ref() != Some(&reason) {
                    log::warn!("{reason}; trying again until it is back");
                }
                self.lost_because = Some(reason);
                Input::CameraLost
            }
            CaptureEvent::Ended(Ok(())) => {
                self.capture = never();
                Input::Ended
            }
            CaptureEvent::Ended(Err(error)) => {
                self.publish(Event::error(ErrorCode::BadInput, format!("{error:#}")), None);
                self.code = ExitCode::FAILURE;
                Input::Tick
            }
        }
    }

    fn on_report(&mut self, report: worker::Report) -> Input {
        let update = self.worker.accept(report, |stage, took| self.bus.metrics.time(stage, took));
        if let Some((_, Update::Consulted(opinion))) = &update {
            self.bus.metrics.count_consultation(opinion.as_ref().err().copied());
        }
        update.map_or(Input::Tick, |(id, update)| Input::Job(id, update))
    }

    fn start_feed(&mut self, side: u32) {
        // The old one must let go of the camera first.
        self.feed = None;
        self.worker.ring.clear();
        self.bus.state().frame = None;
        self.bus.state().ring = Some(self.worker.ring.clone());
        let feed = self.setup.feed(side, self.links.node(), self.worker.ring.clone());
        (self.capture, self.side) = (feed.events.clone(), side);
        self.feed = Some(feed);
    }

    fn tell_narrator(&mut self, input: Input) {
        let now = Instant::now();
        let outputs = self.narrator.handle(input, now);
        // First, so that whoever is answered finds the state that they have asked for.
        self.post(now);
        for output in outputs {
            match output {
                Output::Event(event, record) => self.publish(event, record.as_deref()),
                Output::Answer(waiter, event) => drop(waiter.try_send(event)),
                Output::Start { id, priority, work } => self.worker.start(id, priority, work),
                Output::Cancel(id) => self.worker.cancel(id),
                Output::Speak(command) => {
                    let venue = self.worker.models.as_ref().and_then(|all| all.venue.as_ref());
                    self.voice.speak(command, venue.map(|venue| &venue.place));
                }
                Output::Listen => self.voice.input.iter().for_each(|input| input.push_to_talk()),
            }
        }
    }

    fn post(&mut self, now: Instant) {
        let narrator = self.narrator.state(now);
        // Before the lock, so that no link waits for the write.
        self.choices.save(&narrator, self.setup.config.detail);
        let mut state = self.bus.state();
        (state.narrator, state.at) = (narrator, now);
        state.searched.forget_old(now);
        state.working_since = self.worker.busy_since();
        state.has_recorder = self.recorder.as_ref().is_some_and(|recorder| !recorder.is_lost());
        state.hang = self.service.fault.map(|fault| fault.to_string());
        self.voice.input.iter().for_each(|input| input.cover(state.is_robot_heard()));
        self.voice.input.iter().for_each(|input| input.expect(&state.narrator.language));
    }

    /// Publishes what is not the narrator's to say, and so is not spoken.
    fn say(&mut self, statement: Statement) {
        self.publish(self.narrator.event(statement), None);
    }

    fn publish(&mut self, event: Event, record: Option<&Record>) {
        self.recorder.iter_mut().for_each(|recorder| recorder.record(&event, record));
        // An answer to small talk is not the state of the service.
        if let Kind::Status { state, .. } = &event.kind
            && !matches!(state, State::Watching | State::VoiceChanged | State::Noted)
        {
            self.service.show(&event.text);
        }
        if let Some(record) = record.filter(|_| self.setup.config.http.listen.address().is_some()) {
            self.bus.state().searched.keep(&event.kind, &record.inputs, Instant::now());
        }
        self.bus.publish(event.clone());
        let is_dropped = if event.is_alert() {
            self.unprinted_alerts.push_back(event);
            self.print_alerts();
            self.unprinted_alerts.len() > MAX_ALERTS && self.unprinted_alerts.pop_front().is_some()
        } else {
            !self.print_alerts() || !self.printer.send(event)
        };
        if is_dropped {
            self.bus.metrics.drop_events("stdout", 1);
        }
    }

    /// Returns whether the printer has taken them all.
    fn print_alerts(&mut self) -> bool {
        while self.unprinted_alerts.front().is_some_and(|alert| self.printer.send(alert.clone())) {
            self.unprinted_alerts.pop_front();
        }
        self.unprinted_alerts.is_empty()
    }
}
