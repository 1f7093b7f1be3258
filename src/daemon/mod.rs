//! `docent run`: the threads, and the loop that carries messages between them and the narrator.

mod links;
mod reload;
mod service;
mod setup;
mod voice;
pub mod worker;

use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use crossbeam_channel::{Receiver, bounded, never, select};

use crate::capture::{Address, Feed, News, Ring};
use crate::command::Request;
use crate::event::{ErrorCode, Event, Kind, State};
use crate::heartbeat;
use crate::link::board::Board;
use crate::link::button;
use crate::link::keys::Keyboard;
use crate::link::terminal::{self, Printer, Style};
use crate::narrator::{Input, Narrator, Output};
use crate::notice::Notice;
use links::Links;
use reload::Candidate;
use service::Service;
pub use setup::Setup;
use voice::Voice;
use worker::{Asked, Report, SharedScene, Worker};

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
    worker: Worker,
    /// When the look and the question that are under way began, and the question's stage.
    looking: Option<Instant>,
    asking: Option<(Instant, &'static str)>,
    candidate: Option<Candidate>,
    board: Arc<Board>,
    links: Links,
    voice: Voice,
    ring: Ring,
    /// The short side of the frames that the feed delivers.
    side: u32,
    news: Receiver<News>,
    /// Why the source was last lost, while it still is.
    lost_because: Option<String>,
    commands: Receiver<Request>,
    printer: &'a mut Printer,
    code: ExitCode,
    feed: Option<Feed>,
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
    let narrator = Narrator::new(config, address.is_live());
    let board = Arc::new(Board::new(config.clone(), narrator.standing(Instant::now())));
    let links = Links::start(&setup, Arc::clone(&board), sender.clone())?;
    if let Some(device) = config.listening.button() {
        button::listen(device, config.listening.button_code, sender.clone());
    }
    let ring = Ring::new(config.window, config.most_keyframes());
    let worker = Worker::start(config.clone(), ring.clone());
    let mut daemon = Daemon {
        keyboard: terminal::listen(sender),
        narrator,
        voice: Voice::start(config, &worker),
        setup,
        read_setup,
        service: &mut service,
        worker,
        looking: None,
        asking: None,
        candidate: None,
        board,
        links,
        ring,
        side: 0,
        news: never(),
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
            let is_loading = self.feed.is_none() || self.candidate.is_some();
            self.service.supervise(patience, is_loading)?;
            if !is_loading && self.service.take_reload() {
                self.begin_reload();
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
        // News of the microphone comes after `ready`.
        let heard = if self.feed.is_some() { self.voice.news() } else { never() };
        let spoken = self.voice.progress();
        let loaded = self.candidate.as_ref().map_or_else(never, |new| new.worker.reports.clone());
        Ok(select! {
            recv(heard) -> notice => {
                let notice = notice.context("the listening thread crashed")?;
                self.voice.ear.take_if(|_| notice == Notice::Deaf);
                Input::Voice(notice)
            }
            recv(spoken) -> notice => Input::Voice(notice.context("the speaking thread crashed")?),
            recv(self.commands) -> request => Input::Command(request?),
            recv(self.news) -> news => self.on_news(news.context("the capture thread crashed")?),
            recv(self.worker.reports) -> report => self.on_report(report.context("the inference thread crashed")??),
            recv(loaded) -> report => {
                self.on_candidate(report.context("the inference thread crashed")?);
                Input::Tick
            }
            default(TICK) => Input::Tick,
        })
    }

    fn on_news(&mut self, news: News) -> Input<SharedScene> {
        match news {
            News::Frame(frame) => {
                self.board.metrics.frames.inc();
                let thumbnail = Arc::clone(&frame.thumbnail);
                (self.lost_because, self.board.posted().frame) = (None, Some(frame));
                Input::Frame(thumbnail)
            }
            News::Dropped(reason) => {
                self.board.metrics.drop_frame(reason);
                Input::Tick
            }
            News::Lost(reason) => {
                if self.lost_because.as_ref() != Some(&reason) {
                    log::warn!("{reason}; trying again until it is back");
                }
                self.lost_because = Some(reason);
                Input::CameraLost
            }
            News::Ended(Ok(())) => {
                self.news = never();
                Input::Ended
            }
            News::Ended(Err(error)) => {
                self.publish(Kind::error(ErrorCode::BadInput, format!("{error:#}")).into());
                self.code = ExitCode::FAILURE;
                Input::Tick
            }
        }
    }

    fn on_report(&mut self, report: Report) -> Input<SharedScene> {
        match report {
            Report::Loaded { side, device } => {
                self.start_feed(side);
                self.board.posted().device = Some(device);
                self.service.ready();
                heartbeat::begin_drill();
                Input::Loaded(device)
            }
            Report::Looked(sight) => {
                self.looking
                    .take()
                    .inspect(|began| self.board.metrics.time("encode", began.elapsed()));
                Input::Looked(sight)
            }
            Report::Replied(reply) => {
                self.asking
                    .take()
                    .inspect(|(began, stage)| self.board.metrics.time(stage, began.elapsed()));
                Input::Replied(reply)
            }
        }
    }

    fn start_feed(&mut self, side: u32) {
        // The old one must let go of the camera first.
        self.feed = None;
        self.ring.clear();
        self.board.posted().frame = None;
        let feed = self.setup.feed(side, self.links.node(), self.ring.clone());
        (self.news, self.side) = (feed.news.clone(), side);
        self.feed = Some(feed);
    }

    fn tell_narrator(&mut self, input: Input<SharedScene>) {
        let now = Instant::now();
        let outputs = self.narrator.handle(input, now);
        // First, so that whoever is answered finds the state that they have asked for.
        self.post(now);
        for output in outputs {
            // If the worker has gone, its last report says why.
            match output {
                Output::Event(event) => self.publish(event),
                Output::Answer(waiter, event) => drop(waiter.try_send(event)),
                Output::Ask { scene, question, is_answer } => {
                    self.asking = Some((now, if is_answer { "answer" } else { "caption" }));
                    drop(self.worker.questions.send(Asked { scene, question, is_answer }))
                }
                Output::Speak(order) => {
                    self.voice.speaker.iter().for_each(|speaker| speaker.order(order.clone()))
                }
                Output::Listen => self.voice.ear.iter().for_each(|ear| ear.push_to_talk()),
                Output::Look => self.looking = self.worker.looks.send(()).ok().map(|()| now),
            }
        }
    }

    fn post(&self, now: Instant) {
        let mut posted = self.board.posted();
        (posted.standing, posted.at) = (self.narrator.standing(now), now);
        posted.working_since =
            self.looking.into_iter().chain(self.asking.map(|(began, _)| began)).min();
        posted.hang = self.service.trouble.map(|trouble| trouble.to_string());
        self.voice.ear.iter().for_each(|ear| ear.cover(posted.is_robot_heard()));
    }

    fn publish(&mut self, event: Event) {
        if let Kind::Status { text, .. } = event.kind {
            self.service.show(text);
        }
        self.board.publish(event.clone());
        if !self.printer.send(event) {
            self.board.metrics.drop_events("stdout", 1);
        }
    }
}
