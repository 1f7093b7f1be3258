//! What docent does not do, and why.

use serde::Serialize;

use super::{NoJob, Skill, Step, Turn};
use crate::api::answer::Reason;
use crate::api::event::ErrorCode;
use crate::api::intent::Intent;
use crate::api::message::Message;
use crate::api::statement::Statement;
use crate::language::understanding::{UNKNOWN_THING, UNTRANSLATABLE};

pub struct Refuse;

#[derive(Serialize, strum::EnumIter)]
#[serde(rename_all = "kebab-case")]
pub enum Says {
    ForbiddenWords,
    LanguagesSpoken { languages: Vec<Message> },
    UnknownThing,
}

/// For a request whose answer would repeat words that `wording` forbids.
pub fn forbidden_words() -> Statement {
    Statement::error(ErrorCode::BadCommand, Says::ForbiddenWords)
}

impl Skill for Refuse {
    type Job = NoJob;
    type Says = Says;

    fn serve(&mut self, intent: &Intent, turn: &mut Turn) -> Step<NoJob> {
        match intent.name.as_str() {
            "identity" => Statement::cannot_tell(Reason::Identity).into(),
            "language" => {
                let languages = turn
                    .languages
                    .all()
                    .iter()
                    .map(|one| Message::language_name(one.code()))
                    .collect();
                Statement::cannot_tell_with(Reason::Language, Says::LanguagesSpoken { languages })
                    .into()
            }
            UNTRANSLATABLE => Statement::cannot_tell(Reason::Language).into(),
            UNKNOWN_THING => {
                Statement::cannot_tell_with(Reason::Language, Says::UnknownThing).into()
            }
            "knowledge" | "other" => Statement::cannot_tell(Reason::NotVisual).into(),
            _ => Step::Pass,
        }
    }
}
