//! Somebody is in distress, or asks for a person. The event is for whoever watches the links.
//!
//! docent cannot know that anybody does, so only a venue's own text may say that help is coming.

use serde::Serialize;

use super::{NoJob, Skill, Step, Turn};
use crate::api::event::{AlertReason, Kind};
use crate::api::intent::Intent;
use crate::api::statement::Statement;

pub struct Alert;

#[derive(Serialize, strum::EnumIter)]
#[serde(rename_all = "kebab-case")]
pub enum Says {
    NoOneToCall { reason: AlertReason },
}

impl Skill for Alert {
    type Job = NoJob;
    type Says = Says;

    fn serve(&mut self, intent: &Intent, turn: &mut Turn) -> Step<NoJob> {
        let Ok(reason) = intent.name.parse() else { return Step::Pass };
        let message = turn.help.clone().unwrap_or(Says::NoOneToCall { reason }.into());
        Statement::new(Kind::Alert { reason, question: String::new() }, message).into()
    }
}
