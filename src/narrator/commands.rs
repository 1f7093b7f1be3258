//! Commands: each is understood as soon as it comes, and is served in its turn. `stop`, `listen` and a call
//! for a person do not wait.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::jobs::Owner;
use super::language::Spoken;
use super::{Misunderstanding, Narrator, Priority, Says, Seen, Work};
use crate::api::answer::Reason;
use crate::api::event::{ErrorCode, State};
use crate::api::intent::Intent;
use crate::api::request::Request;
use crate::api::statement::Statement;
use crate::skills::{AnyJob, Failure, Finished, Reply, Step, forbidden_words};

/// Commands that may wait for an answer. The next one is told that docent is busy.
pub(super) const MAX_WAITING: usize = 64;
/// So is one more than this in a second, unless it is `stop` or calls for a person.
const MAX_IN_A_SECOND: usize = 200;
/// For this long, "and the floor?" leans on the last question.
const FOLLOW_UP_WITHIN: Duration = Duration::from_secs(60);

/// Each is an intent to serve, or a refusal to give.
type Steps = VecDeque<Result<Intent, Box<Statement>>>;

/// A command that waits for its answer.
pub(super) struct Pending {
    pub request: Request,
    pub spoken: Spoken,
    /// What is left to do. `None` until it has been understood.
    pub steps: Option<Steps>,
    /// The number of the first skill to which the next intent is offered.
    pub first_skill: usize,
    /// One for each step that has been served.
    pub answers: Vec<Reply>,
    /// Whether any of its answer has gone to the voice.
    pub has_spoken: bool,
    /// False if it is only understood in case it calls for a person: it was overheard, or `stop` has answered it.
    pub is_owed: bool,
}

impl Pending {
    fn new(request: Request, spoken: Spoken) -> Self {
        Self {
            request,
            spoken,
            steps: None,
            first_skill: 0,
            answers: Vec::new(),
            has_spoken: false,
            is_owed: true,
        }
    }
}

impl Narrator {
    pub(super) fn receive(&mut self, request: Request, now: Instant) {
        let mut spoken = self.languages_of(&request);
        let switch = self.request_for_a_language(&request.command, &mut spoken, false);
        let understood =
            switch.map(Ok).or_else(|| spoken.read_in.language.understand_at_once(&request.command));
        let intent = understood.as_ref().and_then(|result| result.as_ref().ok());
        let is_vital = intent.is_some_and(|intent| intent.is("stop") || intent.is_alert());
        let is_urgent = is_vital || intent.is_some_and(|intent| intent.is("listen"));
        self.received.retain(|&at| now < at + Duration::from_secs(1));
        if self.received.len() < MAX_IN_A_SECOND {
            self.received.push_back(now);
        } else if !is_vital {
            return self.answer_at_once(
                request,
                &spoken,
                Statement::error(ErrorCode::Busy, Says::TooManyCommands { most: MAX_IN_A_SECOND }),
            );
        }
        if self.waiting.len() >= MAX_WAITING && !is_urgent {
            if understood.is_none() {
                self.overhear(Request::new(request.command.clone(), request.began));
            }
            return self.answer_at_once(
                request,
                &spoken,
                Statement::error(ErrorCode::Busy, Says::StillAnswering),
            );
        }
        self.waiting.push_back(Pending::new(request, spoken));
        if let Some(result) = understood {
            let intents = result
                .map(|intent| vec![intent])
                .map_err(|why| Statement::error(ErrorCode::BadCommand, why));
            self.admit(self.waiting.len() - 1, intents, now);
        }
    }

    /// Has words that were not addressed to docent understood, in case they call for a person.
    pub(super) fn overhear(&mut self, request: Request) {
        if self.waiting.len() < 2 * MAX_WAITING {
            let spoken = self.languages_of(&request);
            self.waiting.push_back(Pending { is_owed: false, ..Pending::new(request, spoken) });
        }
    }

    pub(super) fn understand_next(&mut self, now: Instant) {
        let next = self.waiting.iter().find(|pending| pending.steps.is_none());
        if let Some(pending) =
            next.filter(|_| !self.is_running(|owner| owner == Owner::Understanding))
        {
            let previous = self.previous.clone().filter(|(_, at)| now < *at + FOLLOW_UP_WITHIN);
            let work = Work::Understand {
                command: pending.request.command.clone(),
                read_in: pending.spoken.read_in.clone(),
                previous: previous.map(|(intent, _)| intent),
            };
            self.start(Owner::Understanding, Priority::Hearing, work);
        }
    }

    pub(super) fn on_understood(
        &mut self,
        intents: Result<Vec<Intent>, Misunderstanding>,
        now: Instant,
    ) {
        let Some(at) = self.waiting.iter().position(|pending| pending.steps.is_none()) else {
            return;
        };
        let (command, mut spoken) =
            (self.waiting[at].request.command.clone(), self.waiting[at].spoken.clone());
        let plain = spoken.read_in.language.understand_without_model(&command);
        let intents = match (intents, plain) {
            (Ok(intents), _) if intents.iter().all(|intent| intent.is("language")) => {
                let switch = self.request_for_a_language(&command, &mut spoken, true);
                self.waiting[at].spoken = spoken;
                Ok(switch.map_or(intents, |switch| vec![switch]))
            }
            (Ok(intents), _) => Ok(intents),
            (Err(_), Some(intent)) => Ok(spoken.read_in.vetted(&command, vec![intent])),
            (Err(Misunderstanding::NoModel), None) => {
                Err(Statement::cannot_tell_with(Reason::Unsupported, Says::NoSentenceModel))
            }
            (Err(Misunderstanding::Failed(failure)), None) => Err(failed(failure)),
        };
        self.admit(at, intents, now);
    }

    /// Gives the waiting command at `at` its steps, and acts at once on one that must not wait.
    fn admit(&mut self, at: usize, intents: Result<Vec<Intent>, Statement>, now: Instant) {
        let first =
            intents.as_ref().ok().and_then(|intents| intents.first()).cloned().unwrap_or_default();
        if self.waiting[at].is_owed || first.is_alert() {
            self.follow(at, &first, now);
        }
        if first.is_alert() || first.is("listen") || !self.waiting[at].is_owed {
            let Some(Pending { request, spoken, is_owed, .. }) = self.waiting.remove(at) else {
                return;
            };
            let answer = if first.is_alert() {
                self.served_at_once(&first, now)
            } else {
                is_owed.then(|| self.listen())
            };
            return answer
                .into_iter()
                .for_each(|answer| self.answer_at_once(request.clone(), &spoken, answer));
        }
        self.waiting[at].steps = Some(match intents {
            Ok(intents) => {
                intents.iter().for_each(|intent| log::debug!("command: {}", intent.name));
                let question = intents.iter().rfind(|intent| intent.can_be_followed_up());
                self.previous =
                    question.map(|intent| (intent.clone(), now)).or(self.previous.take());
                intents
                    .into_iter()
                    .map(|intent| {
                        self.situation
                            .wording
                            .intent(intent)
                            .ok_or_else(|| forbidden_words().into())
                    })
                    .collect()
            }
            Err(refusal) => [Err(refusal.into())].into(),
        });
        if first.is("stop") {
            self.stop_before(at);
        }
    }

    /// The answer of a skill that needs no job.
    fn served_at_once(&mut self, intent: &Intent, now: Instant) -> Option<Statement> {
        match self.offer(intent, 0, now)? {
            (_, Step::Answer(reply)) => Some(reply.statement),
            _ => None,
        }
    }

    /// Answers `stopped` to each command before the one at `at`.
    fn stop_before(&mut self, at: usize) {
        self.stop();
        let later = self.waiting.split_off(at);
        for pending in std::mem::take(&mut self.waiting) {
            if pending.is_owed {
                self.answer_at_once(
                    pending.request.clone(),
                    &pending.spoken,
                    Statement::status(State::Stopped),
                );
            }
            if pending.steps.is_none() {
                let request = Request::new(pending.request.command, pending.request.began);
                self.waiting
                    .push_back(Pending { is_owed: false, ..Pending::new(request, pending.spoken) });
            }
        }
        self.waiting.extend(later);
    }

    fn stop(&mut self) {
        let goes_on: Vec<bool> = self.skills.0.iter().map(|skill| skill.outlasts_stop()).collect();
        self.cancel(|owner| match owner {
            Owner::Understanding => false,
            Owner::Answer(_) => true,
            Owner::Chore(number) => !goes_on[number],
        });
        (self.situation.is_stopped, self.situation.captions.described) = (true, None);
    }

    /// The command whose turn it is.
    pub(super) fn first_owed(&mut self) -> Option<&mut Pending> {
        self.waiting.iter_mut().find(|pending| pending.is_owed)
    }

    pub(super) fn serve_commands(&mut self, now: Instant) {
        while !self.is_running(|owner| matches!(owner, Owner::Answer(_)))
            && let Some(Pending { steps: Some(steps), first_skill, .. }) = self.first_owed()
            && let Some(next) = steps.front().cloned()
        {
            let first_skill = *first_skill;
            let (number, step) = match next {
                Err(refusal) => (0, (*refusal).into()),
                Ok(intent) if intent.is("stop") => {
                    self.stop();
                    (0, Statement::status(State::Stopped).into())
                }
                Ok(intent) => self
                    .offer(&intent, first_skill, now)
                    .unwrap_or((0, Statement::cannot_tell(Reason::NotUnderstood).into())),
            };
            if !self.take(number, step) {
                break;
            }
        }
    }

    /// The first skill, from the number `first` on, that does not pass `intent` by, and what it does.
    fn offer(
        &mut self,
        intent: &Intent,
        first: usize,
        now: Instant,
    ) -> Option<(usize, Step<Box<dyn AnyJob>>)> {
        let mut steps = (first..self.skills.0.len()).map(|number| {
            (
                number,
                self.call(number, Seen::default(), now, |skill, turn| skill.serve(intent, turn)),
            )
        });
        steps.find(|(_, step)| !matches!(step, Step::Pass))
    }

    pub(super) fn on_answered(
        &mut self,
        number: usize,
        finished: Box<dyn Finished>,
        seen: Seen,
        now: Instant,
    ) {
        let step = self.call(number, seen, now, |skill, turn| skill.finish(finished, turn));
        self.take(number, step.unwrap_or_else(|failure| failed(failure).into()));
    }

    /// Takes the step of the skill with this number. Returns whether anything has come of it.
    fn take(&mut self, number: usize, step: Step<Box<dyn AnyJob>>) -> bool {
        let is_loaded = self.situation.is_loaded;
        let Some(Pending { steps: Some(steps), first_skill, .. }) = self.first_owed() else {
            return false;
        };
        match step {
            Step::Wait => return false,
            Step::Run(..) if !is_loaded => return false,
            Step::Run(job, scene) => {
                _ = self.start(Owner::Answer(number), Priority::Answer, Work::Job(job, scene))
            }
            Step::Pass => *first_skill = number + 1,
            Step::Instead(intent) => (steps[0], *first_skill) = (Ok(intent), number),
            Step::Answer(reply) => self.answer_step(reply),
        }
        true
    }
}

fn failed(failure: Failure) -> Statement {
    match failure {
        Failure::Downloading => Statement::cannot_tell(Reason::Loading),
        Failure::Fault => Statement::error(ErrorCode::Failed, Says::AnswerFailed),
    }
}
