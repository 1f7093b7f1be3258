//! What the skills that answer a question about the view have in common.

use serde::Serialize;

use super::{Step, Turn};
use crate::api::answer::{Answer, AnswerKind, Claim, Detection, Reason};
use crate::api::event::{ErrorCode, Kind};
use crate::api::intent::{Intent, Subject};
use crate::api::message::Message;
use crate::api::statement::Statement;
use crate::belief::{Belief, Lacking, Verdict};

/// What came of a question.
#[derive(Clone, Debug, PartialEq)]
pub enum Finding {
    Answer {
        short: String,
        message: Message,
        unsure: bool,
        things: Vec<Detection>,
        claims: Vec<Claim>,
    },
    /// This, which the question names, is not in view: "a dog", or "dogs".
    NotSeen(String),
    CannotTell(Statement),
}

#[derive(Serialize, strum::EnumIter)]
#[serde(rename_all = "kebab-case")]
pub enum Says {
    NotSeen { what: String },
    PresenceUnknown { what: String },
    NoSubject,
    NoDetector,
}

/// Runs `job` on the present view, for the subject that `intent` names or refers back to.
pub fn about_a_subject<J>(
    intent: &Intent,
    turn: &mut Turn,
    job: impl FnOnce(Subject) -> J,
) -> Step<J> {
    match (&intent.subject, turn.with_topic(intent, true, turn.began)) {
        (Some(subject), _) => about_the_view(intent, turn, job(subject.clone())),
        (None, Some(resolved)) => Step::Instead(resolved),
        (None, None) => no_subject().into(),
    }
}

pub fn about_the_view<J>(intent: &Intent, turn: &mut Turn, job: J) -> Step<J> {
    turn.with_a_view(|turn| {
        let now = turn.now;
        turn.set_topic(intent.subject.clone(), intent.is_hazardous, now);
        Step::Run(job, turn.present_scene(now))
    })
}

pub fn no_subject() -> Statement {
    Statement::error(ErrorCode::BadCommand, Says::NoSubject)
}

impl Finding {
    pub fn answer(short: impl ToString, message: impl Into<Message>, unsure: bool) -> Self {
        Self::Answer {
            short: short.to_string(),
            message: message.into(),
            unsure,
            things: Vec::new(),
            claims: Vec::new(),
        }
    }

    /// An answer that rests on `claims`, and is sure only if they all are. `things` are their boxes.
    pub fn claiming(
        short: impl ToString,
        message: impl Into<Message>,
        claims: Vec<Claim>,
        things: Vec<Detection>,
    ) -> Self {
        let unsure = claims.iter().any(|claim| Belief::of(claim).verdict() < Verdict::Sure);
        Self::Answer { short: short.to_string(), message: message.into(), unsure, things, claims }
    }

    pub fn unsure(message: impl Into<Message>) -> Self {
        Self::CannotTell(Statement::cannot_tell_with(Reason::Unsure, message))
    }

    /// For a question whose subject is `what`. `None` if that is likely enough for the question to be answered.
    pub fn unless_present(what: &str, verdict: Verdict) -> Option<Self> {
        match verdict {
            Verdict::Denied => Some(Self::NotSeen(what.into())),
            Verdict::Unknown => Some(Self::unsure(Says::PresenceUnknown { what: what.into() })),
            Verdict::Likely | Verdict::Sure => None,
        }
    }

    /// As `Job::certainty`.
    pub fn certainty(&self) -> Verdict {
        match self {
            Self::Answer { unsure: true, .. } => Verdict::Likely,
            Self::Answer { .. } | Self::NotSeen(_) => Verdict::Sure,
            Self::CannotTell(_) => Verdict::Unknown,
        }
    }

    pub fn statement(self, kind: AnswerKind) -> Statement {
        match self {
            Self::Answer { short, message, unsure, things, claims } => Statement::new(
                Kind::Answer(Answer { kind, short, unsure, things, claims, ..Answer::default() }),
                message,
            ),
            Self::NotSeen(what) => {
                let kind = Kind::NotSeen {
                    prompt: what.clone(),
                    question: Some(String::new()),
                    stale: false,
                };
                Statement::new(kind, Says::NotSeen { what })
            }
            Self::CannotTell(statement) => statement,
        }
    }
}

impl From<Reason> for Finding {
    fn from(reason: Reason) -> Self {
        Self::CannotTell(Statement::cannot_tell(reason))
    }
}

impl From<Lacking> for Finding {
    fn from(lacking: Lacking) -> Self {
        Self::CannotTell(match lacking {
            Lacking::Detector => Statement::cannot_tell_with(Reason::Unsupported, Says::NoDetector),
            Lacking::Vlm => Statement::cannot_tell(Reason::Unsupported),
        })
    }
}
