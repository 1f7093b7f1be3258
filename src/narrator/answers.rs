//! What is said when asked. Commands are served in order, and each gets exactly one answer.

use std::time::Instant;

use super::{Narrator, Purpose, Told};
use crate::command::{Command, Prompt};
use crate::detail::{Detail, DetailMode};
use crate::event::{Caption, ErrorCode, Kind, Refined, State};
use crate::question::{Question, Reply};

impl<S: Clone> Narrator<S> {
    pub(super) fn serve_commands(&mut self, now: Instant) {
        while self.asking.is_none()
            && let Some(request) = self.waiting.front()
        {
            let answer = match request.command.clone() {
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
            (DetailMode::Auto, Some(told)) => told.caption.detail,
            _ => self.level(now),
        };
        match command {
            Command::Help => return Some(Kind::help()),
            Command::Listen => return Some(self.listen()),
            Command::Stop => return Some(Kind::status(State::Stopped)),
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
        let meant = meant.filter(|told| command == Command::Repeat || !told.is_too_old(now));
        match (command, meant) {
            (Command::Repeat, Some(told)) => return Some(self.repeated(told, began, now)),
            (Command::Prompt(prompt), Some(told)) => self.ask_to_refine(told, prompt, level),
            (Command::Detail(_), Some(told)) => match told.refinement.clone() {
                Some((prompt, _)) => self.ask_to_refine(told, prompt, self.level(now)),
                None => {
                    let (detail, scene) = (self.level(now), told.sight.scene.clone());
                    self.ask(
                        scene,
                        Question::Caption(detail),
                        Purpose::Reword(Box::new(told), detail),
                    );
                }
            },
            _ => self.describe_afresh(now),
        }
        None
    }

    fn describe_afresh(&mut self, now: Instant) {
        let current = self.current().map(|(sight, _)| sight.clone());
        match self.take_unread().or(current) {
            Some(sight) => {
                let detail = self.level(now);
                self.ask(
                    sight.scene.clone(),
                    Question::Caption(detail),
                    Purpose::Describe(sight, detail),
                );
            }
            None => self.look(now),
        }
    }

    fn ask_to_refine(&mut self, told: Told<S>, prompt: Prompt, detail: Detail) {
        let question =
            Question::Refine { caption: told.caption.text.clone(), prompt: prompt.clone(), detail };
        self.ask(
            told.sight.scene.clone(),
            question,
            Purpose::Refine(Box::new(told), prompt, detail),
        );
    }

    fn repeated(&self, told: Told<S>, began: Instant, now: Instant) -> Kind {
        let (stale, timing) = (self.is_stale(&told, now), told.sight.timing(began, now));
        match told.refinement {
            Some((_, refined)) => Kind::Refined(Refined { stale, timing, ..refined }),
            None => Kind::Caption(Caption { stale, timing, ..told.caption }),
        }
    }

    pub(super) fn answer_with(&mut self, purpose: Purpose<S>, reply: Reply, now: Instant) {
        let Some(request) = self.waiting.front() else { return };
        let (began, is_prompt) = (request.began, matches!(request.command, Ok(Command::Prompt(_))));
        let told = match (purpose, reply) {
            (Purpose::Narrate(..) | Purpose::Withdrawn, _) => return,
            (_, Reply::UnknownWord(word)) => return self.answer(Kind::unknown_word(&word)),
            (_, Reply::Declined(why)) => {
                return self.answer(Kind::error(ErrorCode::BadCommand, why));
            }
            (Purpose::Refine(told, prompt, _), Reply::NotSeen(subject)) => {
                return self.answer(Kind::not_seen(&prompt, &subject, self.is_stale(&told, now)));
            }
            (_, Reply::NotSeen(_)) => return,
            (Purpose::Describe(sight, detail), Reply::Sentence { text, .. }) => {
                self.described = Some((sight.clone(), detail));
                let told = self.caption(sight, detail, text, began, now);
                // A prompt needs a caption to refine, and is served again now that there is one.
                if is_prompt {
                    self.say(Kind::Caption(told.caption.clone()));
                } else {
                    self.answer(Kind::Caption(told.caption.clone()));
                }
                told
            }
            (Purpose::Reword(before, detail), Reply::Sentence { text, .. }) => {
                let stale = self.is_stale(&before, now);
                let mut told = self.caption(before.sight, detail, text, began, now);
                (told.caption.stale, told.moved_at) = (stale, before.moved_at);
                self.answer(Kind::Caption(told.caption.clone()));
                told
            }
            (Purpose::Refine(told, prompt, detail), Reply::Sentence { text, unsure }) => {
                let refined = Refined {
                    id: self.next_id(),
                    refines: told.caption.id,
                    prompt: prompt.to_string(),
                    text,
                    detail,
                    unsure,
                    stale: self.is_stale(&told, now),
                    timing: told.sight.timing(began, now),
                };
                self.answer(Kind::Refined(refined.clone()));
                Told { refinement: Some((prompt, refined)), ..*told }
            }
        };
        // The answer is the last word on an unchanged view, whatever level narration had reached.
        let level = self.level(now);
        self.described = self.described.take().map(|(sight, _)| (sight, level));
        self.last_active = Some(now);
        self.history.push(Told { at: now, was_asked_for: true, ..told });
    }

    pub(super) fn is_stale(&self, told: &Told<S>, now: Instant) -> bool {
        told.is_stale(self.camera.view(), self.span, now)
    }
}
