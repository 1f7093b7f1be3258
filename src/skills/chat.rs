//! Small talk, and saying what can be asked.

use serde::Serialize;

use super::{NoJob, Skill, Step, Turn};
use crate::api::event::{Kind, State};
use crate::api::intent::Intent;
use crate::api::statement::Statement;

pub struct Chat;

#[derive(Serialize, strum::EnumIter)]
#[serde(rename_all = "kebab-case")]
pub enum Says {
    Help,
    Greeting,
    Goodbye,
    Thanks,
    Here,
    Okay,
    NowSpeaking,
}

impl Skill for Chat {
    type Job = NoJob;
    type Says = Says;

    fn serve(&mut self, intent: &Intent, _: &mut Turn) -> Step<NoJob> {
        let says = match intent.name.as_str() {
            "help" => return Statement::new(Kind::Help, Says::Help).into(),
            "greeting" => Says::Greeting,
            "goodbye" => Says::Goodbye,
            "thanks" => Says::Thanks,
            "here" => Says::Here,
            // The narrator has changed the language.
            "switch" => Says::NowSpeaking,
            // "Don't stop" asks for nothing to change.
            "acknowledge" | "keep" => Says::Okay,
            _ => return Step::Pass,
        };
        Statement::status_with(State::Noted, says).into()
    }
}
