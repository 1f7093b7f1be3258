//! Decides what is said and when. It is handed the time, and does no input or output of its own.
//!
//! At most one look, one caption, one answer and one check each of the watches and the exhibits are
//! ever under way. Each look is at the newest window, so a slow device skips frames and never
//! falls behind.

mod answers;
mod camera;
mod facts;
mod history;
mod job;
mod mentions;
mod narration;
mod questions;
mod speech;
mod state;
#[cfg(test)]
mod tests;
mod tour;
mod voice;
mod watches;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::api::command::{Command, Prompt, Subject};
use crate::api::config::{Config, EngineKind, ListeningMode};
use crate::api::detail::{Detail, DetailMode};
use crate::api::event::{Caption, ErrorCode, Event, Kind, State};
use crate::api::request::{AnswerSender, Request};
use crate::api::task::Task;
use crate::capture::Thumbnail;
use crate::language::wording::Wording;
use crate::voice::SpeechCommand;
use crate::voice::VoiceEvent;
use camera::CameraMonitor;
use history::{History, HistoryEntry};
pub use job::{Job, JobId, JobResult, JobUpdate, Observation, Priority};
use mentions::Mentions;
use questions::PendingQuery;
use speech::SpeechQueue;
pub use state::Restarted;
use tour::Tour;
use watches::Watches;

/// Commands that may wait for an answer. The next one is told that docent is busy.
const MAX_WAITING: usize = 64;
/// So is one more than this in a second, unless it is `stop`.
const MAX_IN_A_SECOND: usize = 200;

pub enum Input<S> {
    /// The models are loaded, on this device.
    Loaded(&'static str),
    Voice(VoiceEvent),
    Frame(Arc<Thumbnail>),
    CameraLost,
    /// A file has run out.
    Ended,
    Command(Request),
    /// From a job that `Output::Start` began.
    Job(JobUpdate<S>),
    /// Only time has passed.
    Tick,
}

pub enum Output<S> {
    Event(Event),
    /// The event just before, for the sender who waits for it.
    Answer(AnswerSender, Event),
    Start {
        id: JobId,
        priority: Priority,
        job: Job<S>,
    },
    /// The job is no longer wanted, and any result of it is ignored.
    Cancel(JobId),
    Speak(SpeechCommand),
    /// Make the next utterance count.
    Listen,
}

/// What the job for the first waiting command is to give.
enum Purpose<S> {
    /// A caption of the present view.
    Describe(Observation<S>, Detail),
    /// An earlier caption at another level.
    Reword(Box<HistoryEntry<S>>, Detail),
    Refine(Box<HistoryEntry<S>>, Prompt, Detail),
    Interpret,
    LookUp,
    Query(PendingQuery),
}

/// A caption that nobody asked for, while it is being written.
struct Narration<S> {
    observation: Observation<S>,
    detail: Detail,
    known: Vec<String>,
    /// Whether an answer has gone ahead of it.
    was_preempted: bool,
}

pub struct Narrator<S> {
    engine: EngineKind,
    wording: Wording,
    interval: Duration,
    span: Duration,
    mode: DetailMode,
    /// No job can start before this.
    is_loaded: bool,
    is_stopped: bool,
    has_ended: bool,
    camera: CameraMonitor,
    speech: SpeechQueue,
    /// The answer to `listen`, while it cannot.
    deafness: Option<Kind>,
    can_speak: bool,
    history: History<S>,
    mentions: Mentions,
    waiting: VecDeque<Request>,
    /// When each command of the last second came.
    received: VecDeque<Instant>,
    /// The jobs that are under way.
    looking: Option<JobId>,
    narrating: Option<(JobId, Narration<S>)>,
    answering: Option<(JobId, Purpose<S>)>,
    last_job: JobId,
    /// A look's result that nothing has been asked of yet.
    unread: Option<Observation<S>>,
    /// Whether that has had to wait for its turn to be spoken.
    was_held: bool,
    /// The newest observation that was captioned, aloud or not, and the level.
    described: Option<(Observation<S>, Detail)>,
    /// The newest observation of any job.
    latest: Option<Observation<S>>,
    /// What "it" means, and since when.
    topic: Option<(Subject, Instant)>,
    /// For `repeat`: the answer to the last question, its view and its time.
    last_answer: Option<(Kind, Arc<Thumbnail>, Instant)>,
    watches: Watches,
    tour: Tour,
    /// When narration last looked, or an answer was last given.
    last_active: Option<Instant>,
    last_id: u64,
    /// For the next event, if that comes of a job's result.
    task: Option<Task>,
    outputs: Vec<Output<S>>,
}

impl<S: Clone> Narrator<S> {
    pub fn new(config: &Config, is_live: bool) -> Self {
        let mut camera = CameraMonitor::default();
        camera.configure(config, is_live);
        Self {
            engine: config.engine,
            wording: Wording::new(&config.wording),
            interval: Duration::from_secs_f64(config.narration.interval_seconds),
            span: config.window.span(),
            mode: config.detail,
            is_loaded: false,
            is_stopped: false,
            has_ended: false,
            camera,
            speech: SpeechQueue::new(&config.speech),
            deafness: (config.listening.mode == ListeningMode::Off).then(voice::listening_is_off),
            can_speak: true,
            history: History::new(),
            mentions: Mentions::default(),
            waiting: VecDeque::new(),
            received: VecDeque::new(),
            looking: None,
            narrating: None,
            answering: None,
            last_job: 0,
            unread: None,
            was_held: false,
            described: None,
            latest: None,
            topic: None,
            last_answer: None,
            watches: Watches::default(),
            tour: Tour::new(config),
            last_active: None,
            last_id: 0,
            task: None,
            outputs: Vec::new(),
        }
    }

    pub fn handle(&mut self, input: Input<S>, now: Instant) -> Vec<Output<S>> {
        self.camera.age(now);
        self.is_loaded |= matches!(input, Input::Loaded(_) | Input::Frame(_));
        match input {
            Input::Loaded(device) => {
                self.say(Kind::ready(device));
                // Or its silence would pass for an empty view.
                if self.is_stopped {
                    self.say(Kind::status(State::Stopped));
                }
            }
            Input::Voice(event) => self.on_voice(event, now),
            Input::Frame(thumbnail) => {
                self.history.compare_with(&thumbnail, now);
                self.tour.compare(self.camera.view(), &thumbnail);
                let status = self.camera.saw(thumbnail, now);
                self.announce(status, now);
            }
            Input::CameraLost => {
                let status = self.camera.lost();
                self.announce(status, now);
            }
            Input::Ended => self.has_ended = true,
            Input::Command(request) => self.receive(request, now),
            Input::Job(update) => self.on_job(update, now),
            Input::Tick => {}
        }
        let status = self.camera.judge(now, self.has_ended);
        self.announce(status, now);
        self.serve_commands(now);
        self.continue_watching(now);
        self.continue_tour(now);
        self.continue_narration(now);
        self.outputs.extend(self.speech.commands().into_iter().map(Output::Speak));
        std::mem::take(&mut self.outputs)
    }

    /// Whether the source has ended and all that was owed has been said.
    pub fn is_done(&self) -> bool {
        self.has_ended
            && self.waiting.is_empty()
            && self.narrating.is_none()
            && self.looking.is_none()
            && self.watches.job.is_none()
            && self.tour.job.is_none()
            && self.speech.is_silent()
    }

    fn receive(&mut self, mut request: Request, now: Instant) {
        self.received.retain(|&at| now < at + Duration::from_secs(1));
        if self.received.len() < MAX_IN_A_SECOND {
            self.received.push_back(now);
        } else if request.command != Ok(Command::Stop) {
            let text = format!("I take at most {MAX_IN_A_SECOND} commands in a second.");
            return self.reply(Kind::error(ErrorCode::Busy, text), Some(request));
        }
        request.command = request.command.and_then(|command| self.admit(command));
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

    fn admit(&self, command: Command) -> Result<Command, String> {
        log::debug!("command: {}", command.name());
        self.wording.command(command)
    }

    /// A result that has waited for its turn to be spoken is dropped if the view has moved on meanwhile.
    fn take_unread(&mut self) -> Option<Observation<S>> {
        let is_current = |observation: &Observation<S>| {
            self.camera.view().is_some_and(|view| !view.has_moved_from(&observation.thumbnail))
        };
        self.unread.take().filter(|observation| !self.was_held || is_current(observation))
    }

    /// Nothing seen before a fault or a recovery is described after it.
    fn announce(&mut self, status: Option<State>, now: Instant) {
        if let Some(state) = status {
            self.withdraw();
            self.outputs.extend(self.watches.interrupt().map(Output::Cancel));
            self.tour.interrupt(now);
            (self.history, self.latest, self.last_answer) = (History::new(), None, None);
            self.mentions = Mentions::default();
            self.say(Kind::status(state));
        }
    }

    /// Cancels every job but that of the watches, and forgets what has been seen.
    fn withdraw(&mut self) {
        let narrating = self.narrating.take().map(|(id, _)| id);
        let answering = self.answering.take().map(|(id, _)| id);
        let checking = self.tour.job.take().map(|(id, _)| id);
        let jobs = [self.looking.take(), narrating, answering, checking];
        self.outputs.extend(jobs.into_iter().flatten().map(Output::Cancel));
        (self.unread, self.described) = (None, None);
    }

    fn look(&mut self, now: Instant) {
        if self.looking.is_none() && self.camera.view().is_some() {
            self.looking = Some(self.start(Priority::Narration, Job::Look));
            self.last_active = Some(now);
        }
    }

    fn start(&mut self, priority: Priority, job: Job<S>) -> JobId {
        self.last_job += 1;
        self.outputs.push(Output::Start { id: self.last_job, priority, job });
        self.last_job
    }

    fn on_job(&mut self, JobUpdate { id, result, .. }: JobUpdate<S>, now: Instant) {
        match result {
            JobResult::Looked(observation) => {
                self.latest.clone_from(&observation);
                if self.looking.take_if(|job| *job == id).is_some() {
                    (self.unread, self.was_held) = (observation, false);
                }
            }
            JobResult::Drafted(draft) => {
                if let Some((_, narration)) = self.narrating.take_if(|(job, _)| *job == id) {
                    self.narrate(narration, draft, now);
                }
            }
            JobResult::Replied(reply) => {
                if let Some((_, purpose)) = self.answering.take_if(|(job, _)| *job == id) {
                    self.answer_with(purpose, reply, now);
                }
            }
            JobResult::Interpreted(command) => {
                let command = self.admit(command);
                if let Some((_, purpose)) = self.answering.take_if(|(job, _)| *job == id)
                    && let Some(request) = self.waiting.front_mut()
                {
                    request.command = command;
                    request.was_looked_up = matches!(purpose, Purpose::LookUp);
                }
            }
            JobResult::Part(text) => {
                if let Some((job, Purpose::Query(pending))) = &mut self.answering
                    && *job == id
                {
                    self.speech.tell_part(&text, !std::mem::replace(&mut pending.is_spoken, true));
                }
            }
            JobResult::Answered(outcome) => {
                if let Some((_, Purpose::Query(pending))) =
                    self.answering.take_if(|(job, _)| *job == id)
                {
                    self.answer_query(pending, outcome, now);
                }
            }
            JobResult::Watched(sightings) => self.on_watched(id, sightings, now),
            JobResult::Recognised(in_view) => self.on_recognised(id, in_view, now),
        }
        self.task = None;
    }

    fn say(&mut self, kind: Kind) {
        self.speech.tell(&kind, false);
        let task = self.task.take().map(Box::new);
        self.outputs.push(Output::Event(Event { task, ..kind.into() }));
    }

    fn reply(&mut self, kind: Kind, request: Option<Request>) {
        self.speech.tell(&kind, true);
        self.reply_silently(kind, request);
    }

    fn reply_silently(&mut self, kind: Kind, request: Option<Request>) {
        let (request_id, waiter) =
            request.map_or((None, None), |asked| (asked.id, asked.answer_to));
        let event = Event { request_id, task: self.task.take().map(Box::new), ..kind.into() };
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
        observation: Observation<S>,
        detail: Detail,
        text: String,
        since: Instant,
        now: Instant,
    ) -> HistoryEntry<S> {
        self.mentions.add(&text, now);
        let caption = Caption {
            id: self.next_id(),
            text,
            detail,
            engine: self.engine,
            frames: observation.frames,
            encoded: observation.encoded,
            stale: self.camera.has_left(&observation.thumbnail),
            timing: observation.timing(since, now),
        };
        HistoryEntry {
            observation,
            caption,
            refinement: None,
            at: now,
            was_asked_for: false,
            moved_at: None,
        }
    }
}
