//! `docent run`: the threads, and the loop that carries messages between them and the narrator.

mod choices;
mod curator;
mod links;
mod noting_view;
pub mod offline;
pub mod queue;
mod reload;
pub mod replay;
mod service;
mod setup;
pub mod skills;
pub mod still_view;
mod voice;
pub mod worker;

use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use crossbeam_channel::{Receiver, bounded, never, select};

use crate::api::event::{ErrorCode, Event, Kind, State};
use crate::api::request::Request;
use crate::capture::{Address, CaptureEvent, Feed, Ring};
use crate::engine::SharedScene;
use crate::history::{self, JobInputs, Recorder};
use crate::link::bus::EventBus;
use crate::link::button;
use crate::link::keys::Keyboard;
use crate::link::terminal::{self, Printer, Style};
use crate::narrator::{Input, Narrator, Output};
use crate::voice::VoiceEvent;
use choices::ChoicesFile;
use links::Links;
use queue::JobQueue;
use reload::Loading;
use service::Service;
pub use setup::Setup;

use voice::Voice;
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
    narrator: Narrator<SharedScene>,
    choices: ChoicesFile,
    queue: JobQueue,
    /// `None` until the models have loaded. The narrator starts no job before that.
    worker: Option<Worker>,
    loading: Option<Loading>,
    bus: Arc<EventBus>,
    links: Links,
    voice: Voice,
    ring: Ring,
    /// The short side of the frames that the feed delivers.
    side: u32,
    capture: Receiver<CaptureEvent>,
    /// Why the source was last lost, while it still is.
    lost_because: Option<String>,
    commands: Receiver<Request>,
    printer: &'a mut Printer,
    code: ExitCode,
    feed: Option<Feed>,
    recorder: Option<Recorder>,
}

/// Narrates until a file ends, a signal comes, or standard output is closed.
/// SIGHUP calls `read_setup` for new settings.
pub fn run(setup: Setup, read_setup: &dyn Fn() -> Result<Setup>, style: Style) -> Result<ExitCode> {
    let Setup { config, address } = &setup;
    // A mistyped name should not have to wait for a download.
    if let Address::File(path) = address
        && let Err(error) = path.metadata()
    {
        let kind = Kind::error(ErrorCode::BadInput, format!("cannot read {address}: {error}"));
        terminal::print(&kind.into(), style)?;
        return Ok(ExitCode::FAILURE);
    }
    let (mut service, mut printer) = (Service::start()?, Printer::start(style));
    let (sender, commands) = bounded(QUEUED);
    let (mut narrator, choices) = (Narrator::new(config, address.is_live()), ChoicesFile::open());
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
    let loading = Some(Loading::start(setup.clone(), ring.clone()));
    let mut daemon = Daemon {
        keyboard: terminal::listen(sender),
        narrator,
        choices,
        recorder: Recorder::new(config, &bus.run),
        voice: Voice::start(config, &queue),
        setup,
        read_setup,
        service: &mut service,
        queue,
        worker: None,
        loading,
        bus,
        links,
        ring,
        side: 0,
        capture: never(),
        lost_because: None,
        commands,
        printer: &mut printer,
        code: ExitCode::SUCCESS,
        feed: None,
    };
    let result = daemon.serve();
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
        self.publish(Kind::status(State::Loading).into());
        while !self.is_over() {
            let patience = Duration::from_secs_f64(self.setup.config.service.hang_seconds);
            let is_loading = self.loading.is_some();
            self.service.supervise(patience, is_loading)?;
            if !is_loading && self.service.take_reload() {
                self.begin_reload();
            }
            self.serve_curator();
            if let Some(news) = self.recorder.as_mut().and_then(Recorder::news) {
                self.post(Instant::now());
                self.publish(news.into());
            }
            self.keyboard.iter().for_each(Keyboard::keep);
            let input = self.next_input()?;
            self.tell_narrator(input);
        }
        Ok(self.code)
    }

    /// A closed terminal's SIGHUP is no reload.
    fn is_over(&self) -> bool {
        self.service.is_ending()
            || self.printer.has_failed()
            || self.code == ExitCode::FAILURE
            || (self.narrator.is_done() && self.commands.is_empty())
            || self.keyboard.as_ref().is_some_and(Keyboard::is_gone)
    }

    fn next_input(&mut self) -> Result<Input<SharedScene>> {
        // What the microphone reports comes after `ready`.
        let heard = if self.feed.is_some() { self.voice.input_events() } else { never() };
        let spoken = self.voice.progress();
        let loaded = self.loading.as_ref().map_or_else(never, |loading| loading.skills.clone());
        let reports = self.worker.as_ref().map_or_else(never, |worker| worker.reports.clone());
        Ok(select! {
            recv(heard) -> event => {
                let event = event.context("the listening thread crashed")?;
                self.voice.input.take_if(|_| event == VoiceEvent::Deaf);
                Input::Voice(event)
            }
            recv(spoken) -> event => Input::Voice(event.context("the speaking thread crashed")?),
            recv(self.commands) -> request => Input::Command(request?),
            recv(self.capture) -> capture => self.on_capture(capture.context("the capture thread crashed")?),
            recv(reports) -> report => self.on_report(report?)?,
            recv(loaded) -> skills => self.on_loaded(skills.context("the loading thread crashed")?)?,
            default(TICK) => Input::Tick,
        })
    }

    fn on_capture(&mut self, capture: CaptureEvent) -> Input<SharedScene> {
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
                self.publish(Kind::error(ErrorCode::BadInput, format!("{error:#}")).into());
                self.code = ExitCode::FAILURE;
                Input::Tick
            }
        }
    }

    fn on_report(&mut self, report: worker::Report) -> Result<Input<SharedScene>> {
        let time = |stage, took| self.bus.metrics.time(stage, took);
        let update = self.worker.as_mut().map(|worker| worker.accept(report, time)).transpose()?;
        Ok(update.flatten().map_or(Input::Tick, Input::Job))
    }

    fn start_feed(&mut self, side: u32) {
        // The old one must let go of the camera first.
        self.feed = None;
        self.ring.clear();
        self.bus.state().frame = None;
        self.bus.state().ring = Some(self.ring.clone());
        let feed = self.setup.feed(side, self.links.node(), self.ring.clone());
        (self.capture, self.side) = (feed.events.clone(), side);
        self.feed = Some(feed);
    }

    fn tell_narrator(&mut self, input: Input<SharedScene>) {
        let now = Instant::now();
        let outputs = self.narrator.handle(input, now);
        // First, so that whoever is answered finds the state that they have asked for.
        self.post(now);
        for output in outputs {
            match (output, &mut self.worker) {
                (Output::Event(event), _) => self.publish(event),
                (Output::Answer(waiter, event), _) => drop(waiter.try_send(event)),
                (Output::Start { id, priority, job }, Some(worker)) => {
                    worker.start(id, priority, job)
                }
                (Output::Cancel(id), Some(worker)) => worker.cancel(id),
                (Output::Start { .. } | Output::Cancel(_), None) => {}
                (Output::Speak(command), _) => {
                    self.voice.speaker.iter().for_each(|speaker| speaker.send(command.clone()))
                }
                (Output::Listen, _) => {
                    self.voice.input.iter().for_each(|input| input.push_to_talk())
                }
            }
        }
    }

    fn post(&mut self, now: Instant) {
        let narrator = self.narrator.state(now);
        // Before the lock, so that no link waits for the write.
        self.choices.save(&narrator, self.setup.config.detail);
        let mut state = self.bus.state();
        (state.narrator, state.at) = (narrator, now);
        state.working_since = self.worker.as_ref().and_then(Worker::busy_since);
        state.has_recorder = self.recorder.as_ref().is_some_and(|recorder| !recorder.is_lost());
        state.hang = self.service.fault.map(|fault| fault.to_string());
        self.voice.input.iter().for_each(|input| input.cover(state.is_robot_heard()));
    }

    fn publish(&mut self, event: Event) {
        if let Some(recorder) = &mut self.recorder {
            let task = self.worker.as_ref().zip(event.task.as_deref());
            let inputs = task.and_then(|(worker, task)| worker.inputs_of(task));
            recorder.record(&event, inputs.unwrap_or(&JobInputs::default()));
        }
        // An answer to small talk is not the state of the service.
        if let Kind::Status { state, text, .. } = &event.kind
            && !matches!(state, State::Watching | State::VoiceChanged | State::Noted)
        {
            self.service.show(text);
        }
        self.bus.publish(event.clone());
        if !self.printer.send(event) {
            self.bus.metrics.drop_events("stdout", 1);
        }
    }
}
