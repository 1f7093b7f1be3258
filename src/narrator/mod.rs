//! Whose turn it is: each command gets one answer, in order, and skills do their chores in between.
//!
//! It is handed the time, and does no input or output of its own.

mod answers;
mod chores;
mod commands;
mod jobs;
mod language;
mod second_opinion;
mod settings;
#[cfg(test)]
mod tests;
mod voice;

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Instant;

use serde::Serialize;

use crate::api::answer::Source;
use crate::api::config::Config;
use crate::api::event::{Event, Kind, State};
use crate::api::intent::Intent;
use crate::api::message::Message;
use crate::api::request::{AnswerSender, Request};
use crate::api::state::NarratorState;
use crate::api::statement::Statement;
use crate::capture::Thumbnail;
use crate::history::{JobInputs, Record};
use crate::language::Languages;
use crate::skills::situation::Situation;
use crate::skills::{AnySkill, Reply, Skills, Turn};
use crate::voice::{SpeechCommand, VoiceEvent};
use chores::Setback;
use commands::Pending;
pub use jobs::{JobId, Misunderstanding, Priority, Update, Work};
use jobs::{Owner, Running};
pub use settings::Reload;

pub enum Input {
    /// The models are loaded, on this device. A venue may have its own answer to a call for a person.
    Loaded {
        device: &'static str,
        help: Option<Message>,
    },
    Reloaded(Box<Reload>),
    Voice(VoiceEvent),
    Frame(Arc<Thumbnail>),
    CameraLost,
    /// A file has run out.
    Ended,
    Command(Request),
    /// From a job that `Output::Start` began.
    Job(JobId, Update),
    /// Only time has passed.
    Tick,
}

pub enum Output {
    /// With the job that it came of, for the history.
    Event(Event, Option<Box<Record>>),
    /// The event just before, for the sender who waits for it.
    Answer(AnswerSender, Event),
    Start {
        id: JobId,
        priority: Priority,
        work: Work,
    },
    /// The job is no longer wanted, and any result of it is ignored.
    Cancel(JobId),
    Speak(SpeechCommand),
    /// Make the next utterance count.
    Listen,
}

pub struct Narrator {
    skills: Skills,
    situation: Situation,
    waiting: VecDeque<Pending>,
    /// When each command of the last second came.
    received: VecDeque<Instant>,
    /// The last question, for a follow-up, and when it was understood.
    previous: Option<(Intent, Instant)>,
    /// When the visitor whose language is being spoken last asked anything.
    last_addressed: Option<Instant>,
    running: Vec<Running>,
    last_job: JobId,
    /// By the number of each skill whose last chore failed.
    setbacks: HashMap<usize, Setback>,
    /// The answer to `listen`, while it cannot.
    deafness: Option<Statement>,
    can_speak: bool,
    is_server_working: bool,
    outputs: Vec<Output>,
}

#[derive(Serialize, strum::EnumIter)]
#[serde(rename_all = "kebab-case")]
pub enum Says {
    TooManyCommands { most: usize },
    StillAnswering,
    NoSentenceModel,
    AnswerFailed,
    LookingFailed,
    LookingAgain,
    NoSpeechModel,
    NotListening,
}

impl Narrator {
    pub fn new(config: &Config, languages: &Languages, is_live: bool) -> Self {
        Self::with(Skills::all(), languages, config, is_live)
    }

    pub fn with(skills: Skills, languages: &Languages, config: &Config, is_live: bool) -> Self {
        Self {
            skills,
            situation: Situation::new(config, languages, is_live),
            last_addressed: None,
            waiting: VecDeque::new(),
            received: VecDeque::new(),
            previous: None,
            running: Vec::new(),
            last_job: 0,
            setbacks: HashMap::new(),
            deafness: voice::deafness_by_choice(config),
            can_speak: true,
            is_server_working: true,
            outputs: Vec::new(),
        }
    }

    pub fn handle(&mut self, input: Input, now: Instant) -> Vec<Output> {
        self.situation.camera.age(now);
        self.forget_the_visitor(now);
        self.situation.is_loaded |= matches!(input, Input::Loaded { .. } | Input::Frame(_));
        match input {
            Input::Loaded { device, help } => {
                self.situation.help = help;
                let kind = Kind::Status { state: State::Ready, device: Some(device) };
                self.say(Statement { kind, ..Statement::status(State::Ready) });
                // Say so, since a listener takes silence to mean that nothing is there.
                if self.situation.is_stopped {
                    self.say(Statement::status(State::Stopped));
                }
            }
            Input::Reloaded(reload) => self.reload(*reload, now),
            Input::Voice(event) => self.on_voice(event, now),
            Input::Frame(thumbnail) => {
                let Situation { captions, exhibits, camera, .. } = &mut self.situation;
                captions.compare_with(&thumbnail, now);
                exhibits.compare(camera.view(), &thumbnail);
                let status = camera.saw(thumbnail, now);
                self.announce(status, now);
            }
            Input::CameraLost => {
                let status = self.situation.camera.lost();
                self.announce(status, now);
            }
            Input::Ended => self.situation.has_ended = true,
            Input::Command(request) => self.receive(request, now),
            Input::Job(id, update) => self.on_job(id, update, now),
            Input::Tick => {}
        }
        let status = self.situation.camera.judge(now, self.situation.has_ended);
        self.announce(status, now);
        self.understand_next(now);
        self.serve_commands(now);
        self.continue_chores(now);
        self.outputs.extend(self.situation.speech.commands().into_iter().map(Output::Speak));
        std::mem::take(&mut self.outputs)
    }

    /// Whether the source has ended and all that was owed has been said.
    pub fn is_done(&self) -> bool {
        let is_idle = self.waiting.is_empty() && self.running.is_empty();
        self.situation.has_ended && is_idle && self.situation.speech.is_silent()
    }

    pub fn state(&self, now: Instant) -> NarratorState {
        let situation = &self.situation;
        let mut state = NarratorState {
            detail: situation.mode,
            is_stopped: situation.is_stopped,
            fault: situation.camera.fault(),
            is_failing: self.is_failing(),
            can_hear: self.deafness.is_none(),
            can_speak: self.can_speak,
            is_server_working: self.is_server_working,
            watches: Vec::new(),
            caption: situation.latest_caption(now).map(|caption| situation.event(caption)),
            language: situation.language.code().into(),
        };
        self.skills.0.iter().for_each(|skill| skill.report(&mut state));
        state
    }

    /// Nothing seen before a fault or a recovery is described after it.
    fn announce(&mut self, status: Option<State>, now: Instant) {
        if let Some(state) = status {
            self.interrupt(now);
            self.say(Statement::status(state));
        }
    }

    /// Cancels every skill's job, and forgets what has been seen. The first waiting command is then served afresh.
    fn interrupt(&mut self, now: Instant) {
        self.cancel(|owner| owner != Owner::Understanding);
        self.skills.0.iter_mut().for_each(|skill| skill.interrupt());
        self.situation.forget_the_view(now);
    }

    fn start(&mut self, owner: Owner, priority: Priority, work: Work) -> &mut Running {
        self.last_job += 1;
        let (id, view, at) =
            (self.last_job, self.situation.camera.view().cloned(), self.running.len());
        let observation = if let Work::Job(_, given) = &work { given.clone() } else { None };
        self.outputs.push(Output::Start { id, priority, work });
        self.running.push(Running {
            id,
            owner,
            view,
            is_encoding: false,
            observation,
            local_answer: None,
        });
        &mut self.running[at]
    }

    fn cancel(&mut self, is_unwanted: impl Fn(Owner) -> bool) {
        let cancelled = self.running.extract_if(.., |job| is_unwanted(job.owner));
        self.outputs.extend(cancelled.map(|job| Output::Cancel(job.id)));
    }

    fn is_running(&self, is_wanted: impl Fn(Owner) -> bool) -> bool {
        self.running.iter().any(|job| is_wanted(job.owner))
    }

    fn on_job(&mut self, id: JobId, update: Update, now: Instant) {
        let Some(at) = self.running.iter().position(|job| job.id == id) else { return };
        match update {
            Update::Looked(observation) => {
                self.running[at].is_encoding = false;
                self.running[at].observation = Some(observation.clone());
                // A chore's look may end after that of an answer which went ahead of it.
                if self
                    .situation
                    .latest
                    .as_ref()
                    .is_none_or(|latest| latest.taken.instant <= observation.taken.instant)
                {
                    (self.situation.latest, self.situation.looked_at) =
                        (Some(observation), Some(now));
                }
            }
            Update::Understood(intents) => {
                self.running.remove(at);
                self.on_understood(intents, now);
            }
            Update::Consulted(opinion) => {
                let job = self.running.remove(at);
                self.on_second_opinion(job, opinion, now);
            }
            Update::Finished(finished, inputs) => match self.running.remove(at) {
                job @ Running { owner: Owner::Answer(skill), .. } => {
                    self.on_local_answer(skill, job, (finished, inputs), now)
                }
                Running { owner: Owner::Chore(skill), view, .. } => self.on_chore_done(
                    skill,
                    finished,
                    Seen { view, inputs, source: Source::Local },
                    now,
                ),
                Running { owner: Owner::Understanding, .. } => {}
            },
        }
    }

    /// Calls the skill with this number, and says whatever it says unasked. `seen` is of a job that has just finished.
    fn call<R>(
        &mut self,
        number: usize,
        Seen { view: view_then, inputs, source }: Seen,
        now: Instant,
        call: impl FnOnce(&mut dyn AnySkill, &mut Turn) -> R,
    ) -> R {
        let mut turn = Turn {
            now,
            began: self
                .waiting
                .iter()
                .find(|pending| pending.is_owed)
                .map_or(now, |pending| pending.request.began),
            view_then,
            inputs,
            source,
            is_answering: self.waiting.iter().any(|pending| pending.is_owed)
                && !self.is_waiting_for_the_server(),
            is_at_work: self.is_running(|owner| owner == Owner::Chore(number)),
            are_others_at_work: self
                .is_running(|owner| matches!(owner, Owner::Chore(other) if other != number)),
            is_encoding: self.running.iter().any(|job| job.is_encoding),
            said: Vec::new(),
            situation: &mut self.situation,
        };
        let result = call(self.skills.0[number].as_mut(), &mut turn);
        turn.said.into_iter().for_each(|reply| self.say(reply));
        result
    }

    /// Says something that answers no command.
    fn say(&mut self, reply: impl Into<Reply>) {
        let Reply { statement, record } = reply.into();
        let event = self.situation.event(statement);
        self.situation.speech.tell(&event, false);
        self.outputs.push(Output::Event(event, record.map(Box::new)));
    }
}

/// The view as a job began, what it read, and whose model it used.
#[derive(Default)]
struct Seen {
    view: Option<Arc<Thumbnail>>,
    inputs: JobInputs,
    source: Source,
}
