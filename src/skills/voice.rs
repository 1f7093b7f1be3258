//! Changing the voice, and speaking another program's text.

use serde::Serialize;

use super::{NoJob, Skill, Step, Turn};
use crate::api::answer::Reason;
use crate::api::event::{ErrorCode, Kind, State};
use crate::api::intent::Intent;
use crate::api::message::Message;
use crate::api::statement::Statement;
use crate::voice::VoiceChange;

pub struct Voice;

#[derive(Serialize, strum::EnumIter)]
#[serde(rename_all = "kebab-case")]
pub enum Says {
    VoiceChanged { change: VoiceChange },
    VoiceAtLimit { change: VoiceChange },
    FixedSpeed,
    StillAnnouncing,
}

impl Skill for Voice {
    type Job = NoJob;
    type Says = Says;

    fn serve(&mut self, intent: &Intent, turn: &mut Turn) -> Step<NoJob> {
        if intent.is("say") {
            let text = intent.words.join(" ");
            return match turn.situation.speech.announce(&text, &turn.situation.language) {
                true => Statement::new(Kind::Said, Message::verbatim(text)).into(),
                false => Statement::error(ErrorCode::Busy, Says::StillAnnouncing).into(),
            };
        }
        let Ok(change) = intent.name.parse::<VoiceChange>() else { return Step::Pass };
        // `speech.command` has no known way to set its rate.
        if change.is_of_rate() && !turn.config.speech.command.is_empty() {
            return Statement::cannot_tell_with(Reason::Unsupported, Says::FixedSpeed).into();
        }
        let says = if turn.speech.voice.step(change) {
            Says::VoiceChanged { change }
        } else {
            Says::VoiceAtLimit { change }
        };
        Statement::status_with(State::VoiceChanged, says).into()
    }
}
