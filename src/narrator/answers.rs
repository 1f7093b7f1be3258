//! The one way out for an answer: the last check for false comfort, the voice, and one event for each command.

use super::commands::Pending;
use super::language::Spoken;
use super::{Narrator, Output};
use crate::api::event::{Event, Kind};
use crate::api::request::{Command, Request};
use crate::api::statement::Statement;
use crate::history::Record;
use crate::skills::{Reply, safety};

impl Narrator {
    /// Answers a request that is not among those waiting.
    pub(super) fn answer_at_once(
        &mut self,
        request: Request,
        spoken: &Spoken,
        mut statement: Statement,
    ) {
        statement.kind.set_question(words_of(&request));
        let event = self.situation.languages.answer(&spoken.answered_in, statement);
        self.situation.speech.tell(&event, true);
        self.send(request, event, None);
    }

    /// Answers the present step of the command whose turn it is, and the command itself if that was its last.
    pub(super) fn answer_step(&mut self, Reply { statement, mut record }: Reply) {
        let Some(at) = self.waiting.iter().position(|pending| pending.is_owed) else { return };
        let (pending, situation) = (&mut self.waiting[at], &mut self.situation);
        let intent =
            pending.steps.as_mut().and_then(|steps| steps.pop_front()?.ok()).unwrap_or_default();
        let mut screened = safety::screened(statement.clone(), &intent, &situation.pack);
        screened.kind.set_question(words_of(&pending.request));
        // `repeat` must say what was said, and not what the skill proposed.
        if let Some(last) =
            situation.last_answer.as_mut().filter(|last| last.statement == statement)
        {
            last.statement = screened.clone();
        }
        let event = situation.languages.answer(&pending.spoken.answered_in, screened.clone());
        match std::mem::replace(&mut pending.has_spoken, true) {
            true => situation.speech.tell_after(&event),
            false => situation.speech.tell(&event, true),
        }
        record.iter_mut().for_each(|record| record.intent = Some(intent.clone()));
        pending.answers.push(Reply { statement: screened, record });
        pending.first_skill = 0;
        if pending.steps.as_ref().is_some_and(|steps| steps.is_empty())
            && let Some(Pending { request, spoken, answers, .. }) = self.waiting.remove(at)
        {
            self.conclude(request, &spoken, answers);
        }
    }

    /// Several answers make one event. It is the most telling one's, with the others' sentences after its text.
    fn conclude(&mut self, request: Request, spoken: &Spoken, mut answers: Vec<Reply>) {
        answers.sort_by_key(|answer| match answer.statement.kind {
            Kind::Status { .. } | Kind::Help | Kind::Said => 2,
            Kind::NotSeen { .. } | Kind::CannotTell { .. } | Kind::Error { .. } => 1,
            _ => 0,
        });
        let worded = |statement| self.situation.languages.answer(&spoken.answered_in, statement);
        let mut answers = answers.into_iter();
        let Some(Reply { statement, record }) = answers.next() else { return };
        let (mut event, mut said) = (worded(statement), Vec::new());
        for other in answers.map(|answer| worded(answer.statement).sentence) {
            if other != event.sentence && !said.contains(&other) {
                said.push(other);
            }
        }
        for other in said {
            event.text = format!("{} {other}", event.text);
            event.sentence = format!("{} {other}", event.sentence);
        }
        self.send(request, event, record);
    }

    fn send(&mut self, request: Request, event: Event, record: Option<Record>) {
        let event = Event { request_id: request.id, ..event };
        self.outputs.push(Output::Event(event.clone(), record.map(Box::new)));
        self.outputs.extend(request.answer_to.map(|waiter| Output::Answer(waiter, event)));
    }
}

fn words_of(request: &Request) -> &str {
    match &request.command {
        Command::Words(words) | Command::Prompt(words) => words.trim(),
        Command::Intent(_) | Command::Unreadable(_) => "",
    }
}
