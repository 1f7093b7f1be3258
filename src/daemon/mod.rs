//! `docent run`: the threads, and the loop that carries messages between them and the narrator.

mod voice;
pub mod worker;

use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use crossbeam_channel::{Receiver, bounded, never, select};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::capture::{Address, Feed, News, Ring, Sampling};
use crate::command::Request;
use crate::config::Config;
use crate::event::{ErrorCode, Kind, State};
use crate::link::button;
use crate::link::keys::Keyboard;
use crate::link::terminal::{self, Printer, Style};
use crate::narrator::{Input, Narrator, Output};
use crate::notice::Notice;
use voice::Voice;
use worker::{Asked, Report, SharedScene, Worker};

/// The longest that the narrator goes without being told the time.
const TICK: Duration = Duration::from_millis(100);
/// The loop never blocks, so these only smooth bursts; a sender waits, and nothing is dropped.
const QUEUED: usize = 16;

struct Daemon<'a> {
    config: &'a Config,
    address: &'a Address,
    narrator: Narrator<SharedScene>,
    worker: Worker,
    voice: Voice,
    keyboard: Option<Keyboard>,
    ring: Ring,
    feed: Option<Feed>,
    news: Receiver<News>,
    commands: Receiver<Request>,
    printer: &'a mut Printer,
    code: ExitCode,
}

/// Narrates until a file ends, a signal comes, or standard output is closed.
pub fn run(config: &Config, address: &Address, style: Style) -> Result<ExitCode> {
    // A mistyped name should not have to wait for a download.
    if let Address::File(path) = address
        && let Err(error) = path.metadata()
    {
        let kind = Kind::error(ErrorCode::BadInput, format!("cannot read {address}: {error}"));
        terminal::print(&kind.into(), style)?;
        return Ok(ExitCode::FAILURE);
    }
    let is_ending = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&is_ending))?;
    }
    let mut printer = Printer::start(style);
    printer.send(Kind::status(State::Loading).into());
    let (sender, commands) = bounded(QUEUED);
    if let Some(device) = config.listening.button() {
        button::listen(device, config.listening.button_code, sender.clone());
    }
    let keyboard = terminal::listen(sender);
    let ring = Ring::new(config.window, config.most_keyframes());
    let worker = Worker::start(config.clone(), ring.clone());
    let daemon = Daemon {
        config,
        address,
        narrator: Narrator::new(config),
        voice: Voice::start(config, &worker),
        worker,
        keyboard,
        ring,
        feed: None,
        news: never(),
        commands,
        printer: &mut printer,
        code: ExitCode::SUCCESS,
    };
    let result = daemon.serve(&is_ending);
    let printed = printer.finish(|| {
        std::thread::sleep(TICK / 2);
        !is_ending.load(Ordering::Relaxed)
    });
    result.and_then(|code| Ok(printed.map(|()| code)?))
}

impl Daemon<'_> {
    fn serve(mut self, is_ending: &AtomicBool) -> Result<ExitCode> {
        while !is_ending.load(Ordering::Relaxed) && !self.printer.has_failed() {
            if self.code == ExitCode::FAILURE
                || (self.narrator.is_done() && self.commands.is_empty())
            {
                break;
            }
            self.keyboard.iter().for_each(Keyboard::keep);
            let input = self.next_input()?;
            self.tell_narrator(input);
        }
        Ok(self.code)
    }

    fn next_input(&mut self) -> Result<Input<SharedScene>> {
        // News of the microphone comes after `ready`.
        let heard = if self.feed.is_some() { self.voice.news() } else { never() };
        let spoken = self.voice.progress();
        Ok(select! {
            recv(heard) -> notice => {
                let notice = notice.context("the listening thread crashed")?;
                self.voice.ear.take_if(|_| notice == Notice::Deaf);
                Input::Voice(notice)
            }
            recv(spoken) -> notice => Input::Voice(notice.context("the speaking thread crashed")?),
            recv(self.commands) -> request => request.map_or_else(
                |_end_of_input| {
                    self.commands = never();
                    Input::Tick
                },
                Input::Command,
            ),
            recv(self.news) -> news => self.on_news(news.context("the capture thread crashed")?),
            recv(self.worker.reports) -> report => self.on_report(report.context("the inference thread crashed")??),
            default(TICK) => Input::Tick,
        })
    }

    fn on_news(&mut self, news: News) -> Input<SharedScene> {
        match news {
            News::Frame(thumbnail) => Input::Frame(thumbnail),
            News::Lost => Input::CameraLost,
            News::Ended(Ok(())) => {
                self.news = never();
                Input::Ended
            }
            News::Ended(Err(error)) => {
                self.printer.send(Kind::error(ErrorCode::BadInput, format!("{error:#}")).into());
                self.code = ExitCode::FAILURE;
                Input::Tick
            }
        }
    }

    fn on_report(&mut self, report: Report) -> Input<SharedScene> {
        match report {
            Report::Loaded { side, device } => {
                let (sender, news) = bounded(QUEUED);
                let (address, capture) = (self.address.clone(), self.config.capture.clone());
                let sampling = Sampling { side, fps: self.config.window.fps };
                self.feed =
                    Some(Feed::start(address, capture, sampling, self.ring.clone(), sender));
                self.news = news;
                Input::Loaded(device)
            }
            Report::Looked(sight) => Input::Looked(sight),
            Report::Replied(reply) => Input::Replied(reply),
        }
    }

    fn tell_narrator(&mut self, input: Input<SharedScene>) {
        for output in self.narrator.handle(input, Instant::now()) {
            // If the worker has gone, its last report says why.
            match output {
                Output::Event(event) => self.printer.send(event),
                Output::Ask { scene, question, is_answer } => {
                    drop(self.worker.questions.send(Asked { scene, question, is_answer }))
                }
                Output::Speak(order) => {
                    self.voice.speaker.iter().for_each(|speaker| speaker.order(order.clone()))
                }
                Output::Listen => self.voice.ear.iter().for_each(|ear| ear.push_to_talk()),
                Output::Look => drop(self.worker.looks.send(())),
            }
        }
    }
}
