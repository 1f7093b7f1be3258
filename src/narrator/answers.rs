//! What is said when asked. Commands are served in order, and each gets exactly one answer.

use std::time::Instant;

use super::{HistoryEntry, Job, Narrator, Output, Priority, Purpose};
use crate::api::answer::Reason;
use crate::api::command::{Command, Prompt};
use crate::api::detail::{Detail, DetailMode};
use crate::api::event::{Caption, ErrorCode, Kind, Refined, State};
use crate::api::task::Task;
use crate::engine::question::{Question, Reply};
use crate::language::subject;

impl<S: Clone> Narrator<S> {
    pub(super) fn serve_commands(&mut self, now: Instant) {
        while self.answering.is_none()
            && let Some(request) = self.waiting.front()
        {
            let answer = match request.command.clone() {
                Ok(command) if self.wants_a_fact(request) => {
                    self.look_up(command, now);
                    None
                }
                Ok(command) => self.serve(command, request.began, now),
                Err(why) => Some(Kind::error(ErrorCode::BadCommand, why)),
            };
            let Some(answer) = answer else { break };
            self.answer(answer);
        }
    }

    /// Answers the first waiting command.
    pub(super) fn answer(&mut self, kind: Kind) {
        let request = self.waiting.pop_front();
        self.reply(kind, request);
    }

    /// The answer, or `None` after starting the work that it needs. It is called again until then.
    fn serve(&mut self, command: Command, began: Instant, now: Instant) -> Option<Kind> {
        let meant = self.history.meant_at(began).cloned();
        let level = match (self.mode, &meant) {
            (DetailMode::Auto, Some(entry)) => entry.caption.detail,
            (DetailMode::Auto, None) => self.tour.told_level(now).unwrap_or(self.level(now)),
            _ => self.level(now),
        };
        match command {
            Command::Help => return Some(Kind::help()),
            Command::Listen => return Some(self.listen()),
            // Only a stop that had to be interpreted comes this way.
            Command::Stop => {
                self.is_stopped = true;
                self.withdraw();
                return Some(Kind::status(State::Stopped));
            }
            Command::Utterance(words) => {
                self.interpret(words, began);
                return None;
            }
            Command::Ask(query) => return self.query(query, now),
            Command::Refuse(reason) => return Some(self.cannot_tell(reason, reason.text())),
            Command::Fact(fact) => return self.fact(fact, now),
            Command::NoFact => return Some(self.no_fact()),
            Command::Unavailable(why) => return Some(self.cannot_tell(Reason::Unsupported, why)),
            Command::Reject(why) => return Some(Kind::error(ErrorCode::BadCommand, why)),
            Command::Chat(reply) => return Some(Kind::status_with(State::Noted, reply)),
            Command::Watch(subject) => return Some(self.watches.add(subject)),
            Command::Unwatch(subject) => return Some(self.watches.remove(subject.as_ref())),
            Command::Voice(change) => {
                return Some(match self.speech.change_voice(change) {
                    Ok(reply) => Kind::status_with(State::VoiceChanged, reply),
                    Err(why) => self.cannot_tell(Reason::Unsupported, why),
                });
            }
            Command::Say(text) => return Some(self.speech.announce(text)),
            Command::Start => {
                if std::mem::take(&mut self.is_stopped) {
                    (self.described, self.last_active) = (None, None);
                }
                return Some(Kind::status(self.camera.fault().unwrap_or(State::Ready)));
            }
            // From here on it is a plain setting, so serving it again does not step again.
            Command::More | Command::Less => {
                let level = if command == Command::More { level.more() } else { level.less() };
                let command = Command::Detail(level.into());
                self.waiting.front_mut()?.command = Ok(command.clone());
                return self.serve(command, began, now);
            }
            Command::Detail(mode) => self.mode = mode,
            Command::Describe | Command::Repeat | Command::Prompt(_) => {}
        }
        if let Some(fault) = self.camera.fault() {
            return Some(Kind::status(fault));
        }
        if command == Command::Repeat
            && let Some(answer) = self.repeated_answer(meant.as_ref())
        {
            return Some(answer);
        }
        if let Command::Prompt(prompt) = &command
            && let Some(subject) = subject::first_named(prompt.words())
        {
            self.topic = Some((subject, now));
        }
        let meant = meant.filter(|entry| command == Command::Repeat || !entry.is_too_old(now));
        let is_of_the_present = command == Command::Describe || meant.is_none();
        if is_of_the_present && !matches!(command, Command::Prompt(_)) {
            if !self.knows_exhibits(began, now) {
                return None;
            }
            if let Some(seen) = self.tour.subject_of(&command, now) {
                return Some(self.tell_of(&seen, self.level(now), now));
            }
        }
        match (command, meant) {
            (Command::Repeat, Some(entry)) => return Some(self.repeated(entry, began, now)),
            (Command::Prompt(prompt), Some(entry)) => self.ask_to_refine(entry, prompt, level),
            (Command::Detail(_), Some(entry)) => match entry.refinement.clone() {
                Some((prompt, _)) => self.ask_to_refine(entry, prompt, self.level(now)),
                None => {
                    let (detail, scene) = (self.level(now), entry.observation.scene.clone());
                    self.ask(
                        scene,
                        Question::Caption(detail),
                        Purpose::Reword(Box::new(entry), detail),
                    );
                }
            },
            _ => self.describe_afresh(now),
        }
        None
    }

    fn describe_afresh(&mut self, now: Instant) {
        let current = self.current().map(|(observation, _)| observation.clone());
        let narrated = self.narrating.take().map(|(id, narration)| {
            self.outputs.push(Output::Cancel(id));
            narration.observation
        });
        match self.take_unread().or(narrated).or(current) {
            Some(observation) => {
                let detail = self.level(now);
                self.ask(
                    observation.scene.clone(),
                    Question::Caption(detail),
                    Purpose::Describe(observation, detail),
                );
            }
            None => self.look(now),
        }
    }

    fn ask(&mut self, scene: S, question: Question, purpose: Purpose<S>) {
        self.start_answer(Job::Ask { scene, question }, purpose);
    }

    pub(super) fn start_answer(&mut self, job: Job<S>, purpose: Purpose<S>) {
        self.narrating.iter_mut().for_each(|(_, narration)| narration.was_preempted = true);
        self.answering = Some((self.start(Priority::Answer, job), purpose));
    }

    fn ask_to_refine(&mut self, entry: HistoryEntry<S>, prompt: Prompt, detail: Detail) {
        let question = Question::Refine {
            caption: entry.caption.text.clone(),
            prompt: prompt.clone(),
            detail,
        };
        self.ask(
            entry.observation.scene.clone(),
            question,
            Purpose::Refine(Box::new(entry), prompt, detail),
        );
    }

    fn repeated(&self, entry: HistoryEntry<S>, began: Instant, now: Instant) -> Kind {
        let (stale, timing) = (self.is_stale(&entry, now), entry.observation.timing(began, now));
        match entry.refinement {
            Some((_, refined)) => Kind::Refined(Refined { stale, timing, ..refined }),
            None => Kind::Caption(Caption { stale, timing, ..entry.caption }),
        }
    }

    pub(super) fn answer_with(&mut self, purpose: Purpose<S>, reply: Reply, now: Instant) {
        let Some(request) = self.waiting.front() else { return };
        let (began, is_prompt) = (request.began, matches!(request.command, Ok(Command::Prompt(_))));
        self.task = match purpose {
            Purpose::Describe(_, detail) | Purpose::Reword(_, detail) => {
                Some(Task::Caption { detail })
            }
            Purpose::Refine(ref entry, ref prompt, detail) => {
                let (prompt, caption) = (prompt.to_string(), entry.caption.text.clone());
                Some(Task::Prompt { prompt, caption, detail })
            }
            Purpose::Interpret | Purpose::LookUp | Purpose::Query(_) => None,
        };
        let entry = match (purpose, reply) {
            (_, Reply::UnknownWord(word)) => return self.answer(Kind::unknown_word(&word)),
            (_, Reply::Declined(why)) => {
                return self.answer(Kind::error(ErrorCode::BadCommand, why));
            }
            (Purpose::Refine(entry, prompt, _), Reply::NotSeen(subject)) => {
                return self.answer(Kind::not_seen(&prompt, &subject, self.is_stale(&entry, now)));
            }
            (Purpose::Refine(entry, prompt, _), Reply::Seen(subject)) => {
                let (text, stale) = (format!("I do see {subject}."), self.is_stale(&entry, now));
                return self.answer(Kind::NotSeen {
                    prompt: prompt.to_string(),
                    question: None,
                    text,
                    stale,
                });
            }
            (_, Reply::NotSeen(_) | Reply::Seen(_))
            | (Purpose::Interpret | Purpose::LookUp | Purpose::Query(_), _) => return,
            (Purpose::Describe(observation, detail), Reply::Sentence { text, .. }) => {
                self.described = Some((observation.clone(), detail));
                let entry = self.caption(observation, detail, text, began, now);
                // A prompt needs a caption to refine, and is served again now that there is one.
                if !is_prompt {
                    self.answer(Kind::Caption(entry.caption.clone()));
                } else if !self.tour.is_at_an_exhibit(now) {
                    self.say(Kind::Caption(entry.caption.clone()));
                }
                entry
            }
            (Purpose::Reword(before, detail), Reply::Sentence { text, .. }) => {
                let stale = self.is_stale(&before, now);
                let mut entry = self.caption(before.observation, detail, text, began, now);
                (entry.caption.stale, entry.moved_at) = (stale, before.moved_at);
                self.answer(Kind::Caption(entry.caption.clone()));
                entry
            }
            (Purpose::Refine(entry, prompt, detail), Reply::Sentence { text, unsure }) => {
                let refined = Refined {
                    id: self.next_id(),
                    refines: entry.caption.id,
                    prompt: prompt.to_string(),
                    text,
                    detail,
                    unsure,
                    stale: self.is_stale(&entry, now),
                    timing: entry.observation.timing(began, now),
                };
                self.answer(Kind::Refined(refined.clone()));
                HistoryEntry { refinement: Some((prompt, refined)), ..*entry }
            }
        };
        // The answer is the last word on an unchanged view, whatever level narration had reached.
        let level = self.level(now);
        self.described = self.described.take().map(|(observation, _)| (observation, level));
        self.last_active = Some(now);
        self.history.push(HistoryEntry { at: now, was_asked_for: true, ..entry });
    }

    pub(super) fn is_stale(&self, entry: &HistoryEntry<S>, now: Instant) -> bool {
        entry.is_stale(self.camera.view().map(AsRef::as_ref), self.span, now)
    }
}
