//! Decides what is said and when. It is handed the time, and does no input or output of its own.
//!
//! At most one look and one question are ever under way, and each look is at the newest window, so
//! a slow device skips frames and never falls behind.

mod answers;
mod camera;
mod floor;
mod history;
mod narration;
mod state;
#[cfg(test)]
mod tests;
mod voice;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::capture::{Stamp, Thumbnail, Window};
use crate::command::{Answers, Command, Prompt, Request};
use crate::config::{Config, EngineKind, ListeningMode, SpeechOutput};
use crate::detail::{Detail, DetailMode};
use crate::event::{Caption, ErrorCode, Event, Kind, State, Timing};
use crate::notice::Notice;
use crate::order::Order;
use crate::question::{Question, Reply};
use crate::wording::Wording;
use camera::Camera;
use floor::Floor;
use history::{History, Told};
pub use state::Restarted;

/// Commands that may wait for an answer. One more is told that docent is busy.
const MAX_WAITING: usize = 64;
/// So is one more than this in a second, unless it is `stop`.
const MAX_IN_A_SECOND: usize = 200;

/// An encoded window. The narrator only passes its `scene` around, so that can be of any type.
#[derive(Clone)]
pub struct Sight<S> {
    pub scene: S,
    frames: usize,
    encoded: usize,
    /// The newest frame and its time.
    thumbnail: Arc<Thumbnail>,
    taken: Stamp,
    has_movement: bool,
}

pub enum Input<S> {
    /// The models are loaded, on this device.
    Loaded(&'static str),
    Voice(Notice),
    Frame(Arc<Thumbnail>),
    CameraLost,
    /// A file has run out.
    Ended,
    Command(Request),
    /// The result of `Output::Look`; `None` if there were no frames.
    Looked(Option<Sight<S>>),
    /// The result of `Output::Ask`.
    Replied(Reply),
    /// Only time has passed.
    Tick,
}

pub enum Output<S> {
    Event(Event),
    /// The event just before, for the sender who waits for it.
    Answer(Answers, Event),
    /// Encode the newest window.
    Look,
    Ask {
        scene: S,
        question: Question,
        is_answer: bool,
    },
    Speak(Order),
    /// Make the next utterance count.
    Listen,
}

/// Why the question that is under way was asked.
enum Purpose<S> {
    Narrate(Sight<S>, Detail),
    /// The next three are for the first waiting command. This one is of the present view.
    Describe(Sight<S>, Detail),
    /// An earlier caption at another level.
    Reword(Box<Told<S>>, Detail),
    Refine(Box<Told<S>>, Prompt, Detail),
    /// Its reply is no longer wanted.
    Withdrawn,
}

#[derive(PartialEq)]
enum Looking {
    No,
    Yes,
    Withdrawn,
}

pub struct Narrator<S> {
    engine: EngineKind,
    wording: Wording,
    interval: Duration,
    span: Duration,
    mode: DetailMode,
    is_stopped: bool,
    has_ended: bool,
    camera: Camera,
    floor: Floor,
    /// The answer to `listen`, while it cannot.
    deafness: Option<Kind>,
    can_speak: bool,
    history: History<S>,
    waiting: VecDeque<Request>,
    /// When each command of the last second came.
    received: VecDeque<Instant>,
    asking: Option<Purpose<S>>,
    looking: Looking,
    /// A look's result that nothing has been asked of yet.
    unread: Option<Sight<S>>,
    /// Whether that has had to wait for the floor.
    was_held: bool,
    /// The newest sight that was captioned, aloud or not, and the level.
    described: Option<(Sight<S>, Detail)>,
    /// When narration last looked, or an answer was last given.
    last_active: Option<Instant>,
    last_id: u64,
    outputs: Vec<Output<S>>,
}

impl<S> Sight<S> {
    pub fn new(scene: S, encoded: usize, window: &Window) -> Self {
        let (newest, frames) = (window.newest(), window.frames());
        Self {
            scene,
            frames: frames.len(),
            encoded,
            thumbnail: Arc::clone(&newest.thumbnail),
            taken: newest.taken,
            has_movement: frames
                .iter()
                .any(|frame| frame.thumbnail.has_moved_from(&newest.thumbnail)),
        }
    }

    fn timing(&self, since: Instant, now: Instant) -> Timing {
        let latency = now.saturating_duration_since(since);
        Timing { frame_time: self.taken.wall, stamp: self.taken.source, latency }
    }
}

impl<S: Clone> Narrator<S> {
    pub fn new(config: &Config, is_live: bool) -> Self {
        let mut camera = Camera::default();
        camera.configure(config, is_live);
        Self {
            engine: config.engine,
            wording: Wording::new(&config.wording),
            interval: Duration::from_secs_f64(config.narration.interval_seconds),
            span: config.window.span(),
            mode: config.detail,
            is_stopped: false,
            has_ended: false,
            camera,
            floor: Floor::new(
                config.speech.output != SpeechOutput::Off,
                Duration::from_secs_f64(config.speech.quiet_seconds),
            ),
            deafness: (config.listening.mode == ListeningMode::Off).then(voice::listening_is_off),
            can_speak: true,
            history: History::new(),
            waiting: VecDeque::new(),
            received: VecDeque::new(),
            asking: None,
            looking: Looking::No,
            unread: None,
            was_held: false,
            described: None,
            last_active: None,
            last_id: 0,
            outputs: Vec::new(),
        }
    }

    pub fn handle(&mut self, input: Input<S>, now: Instant) -> Vec<Output<S>> {
        self.camera.age(now);
        match input {
            Input::Loaded(device) => self.say(Kind::ready(device)),
            Input::Voice(news) => self.on_voice(news, now),
            Input::Frame(thumbnail) => {
                self.history.compare_with(&thumbnail, now);
                let status = self.camera.saw(thumbnail, now);
                self.announce(status);
            }
            Input::CameraLost => {
                let status = self.camera.lost();
                self.announce(status);
            }
            Input::Ended => self.has_ended = true,
            Input::Command(request) => self.receive(request, now),
            Input::Looked(sight) => {
                let is_wanted = std::mem::replace(&mut self.looking, Looking::No) == Looking::Yes;
                (self.unread, self.was_held) = (sight.filter(|_| is_wanted), false);
            }
            Input::Replied(reply) => match self.asking.take() {
                Some(Purpose::Narrate(sight, detail)) => self.narrate(sight, detail, reply, now),
                Some(purpose) => self.answer_with(purpose, reply, now),
                None => {}
            },
            Input::Tick => {}
        }
        let status = self.camera.judge(now, self.has_ended);
        self.announce(status);
        self.serve_commands(now);
        self.continue_narration(now);
        self.outputs.extend(self.floor.orders().into_iter().map(Output::Speak));
        std::mem::take(&mut self.outputs)
    }

    /// Whether the source has ended and all that was owed has been said.
    pub fn is_done(&self) -> bool {
        self.has_ended
            && self.waiting.is_empty()
            && self.asking.is_none()
            && self.looking == Looking::No
            && self.floor.is_silent()
    }

    fn receive(&mut self, mut request: Request, now: Instant) {
        self.received.retain(|&at| now < at + Duration::from_secs(1));
        if self.received.len() < MAX_IN_A_SECOND {
            self.received.push_back(now);
        } else if request.command != Ok(Command::Stop) {
            let text = format!("I take at most {MAX_IN_A_SECOND} commands in a second.");
            return self.reply(Kind::error(ErrorCode::Busy, text), Some(request));
        }
        if let Ok(Command::Prompt(prompt)) = &request.command {
            request.command = self.wording.prompt(prompt).map(Command::Prompt);
        }
        if request.command == Ok(Command::Stop) {
            self.is_stopped = true;
            self.withdraw();
            self.waiting.push_back(request);
            while !self.waiting.is_empty() {
                self.answer(Kind::status(State::Stopped));
            }
        } else if request.command == Ok(Command::Listen) {
            let answer = self.listen();
            self.reply(answer, Some(request));
        } else if self.waiting.len() < MAX_WAITING {
            self.waiting.push_back(request);
        } else {
            let kind = Kind::error(ErrorCode::Busy, "I am still answering earlier commands.");
            self.reply(kind, Some(request));
        }
    }

    /// A result that has waited for the floor is dropped if the view has moved on meanwhile.
    fn take_unread(&mut self) -> Option<Sight<S>> {
        let is_current = |sight: &Sight<S>| {
            self.camera.view().is_some_and(|view| !view.has_moved_from(&sight.thumbnail))
        };
        self.unread.take().filter(|sight| !self.was_held || is_current(sight))
    }

    /// Nothing seen before a fault or a recovery is described after it.
    fn announce(&mut self, status: Option<State>) {
        if let Some(state) = status {
            self.withdraw();
            self.history = History::new();
            self.say(Kind::status(state));
        }
    }

    fn withdraw(&mut self) {
        if self.looking == Looking::Yes {
            self.looking = Looking::Withdrawn;
        }
        self.asking = self.asking.take().map(|_| Purpose::Withdrawn);
        (self.unread, self.described) = (None, None);
    }

    fn look(&mut self, now: Instant) {
        if self.looking == Looking::No && self.camera.view().is_some() {
            (self.looking, self.last_active) = (Looking::Yes, Some(now));
            self.outputs.push(Output::Look);
        }
    }

    fn ask(&mut self, scene: S, question: Question, purpose: Purpose<S>) {
        let is_answer = !matches!(purpose, Purpose::Narrate(..));
        self.asking = Some(purpose);
        self.outputs.push(Output::Ask { scene, question, is_answer });
    }

    fn say(&mut self, kind: Kind) {
        self.floor.tell(&kind, false);
        self.outputs.push(Output::Event(kind.into()));
    }

    fn reply(&mut self, kind: Kind, request: Option<Request>) {
        self.floor.tell(&kind, true);
        let (request_id, waiter) =
            request.map_or((None, None), |asked| (asked.id, asked.answer_to));
        let event = Event { request_id, ..kind.into() };
        self.outputs.push(Output::Event(event.clone()));
        self.outputs.extend(waiter.map(|waiter| Output::Answer(waiter, event)));
    }

    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    /// A caption as it is about to be told, timed from `since`.
    fn caption(
        &mut self,
        sight: Sight<S>,
        detail: Detail,
        text: String,
        since: Instant,
        now: Instant,
    ) -> Told<S> {
        let caption = Caption {
            id: self.next_id(),
            text,
            detail,
            engine: self.engine,
            frames: sight.frames,
            encoded: sight.encoded,
            stale: self.camera.view().is_none_or(|view| view.is_cut_from(&sight.thumbnail)),
            timing: sight.timing(since, now),
        };
        Told { sight, caption, refinement: None, at: now, was_asked_for: false, moved_at: None }
    }
}
