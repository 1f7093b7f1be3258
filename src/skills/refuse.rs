//! What docent does not do, and why.

use serde::Serialize;

use super::{NoJob, Skill, Step, Turn};
use crate::api::answer::Reason;
use crate::api::event::ErrorCode;
use crate::api::intent::Intent;
use crate::api::statement::Statement;

pub struct Refuse;

#[derive(Serialize, strum::EnumIter)]
#[serde(rename_all = "kebab-case")]
pub enum Says {
    ForbiddenWords,
}

/// For a request whose answer would repeat words that `wording` forbids.
pub fn forbidden_words() -> Statement {
    Statement::error(ErrorCode::BadCommand, Says::ForbiddenWords)
}

impl Skill for Refuse {
    type Job = NoJob;
    type Says = Says;

    fn serve(&mut self, intent: &Intent, _: &mut Turn) -> Step<NoJob> {
        match intent.name.as_str() {
            "identity" => Statement::cannot_tell(Reason::Identity).into(),
            "language" => Statement::cannot_tell(Reason::Language).into(),
            "knowledge" | "other" => Statement::cannot_tell(Reason::NotVisual).into(),
            _ => Step::Pass,
        }
    }
}
