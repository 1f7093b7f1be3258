//! Where the reader's model cannot be had, the language model reads the whole frame. That is never sure.

use std::ops::ControlFlow;

use anyhow::Result;

use super::wording::{self, Says};
use crate::api::answer::{AnswerKind, Reason};
use crate::api::message::Message;
use crate::api::statement::Statement;
use crate::belief::{Verdict, presence};
use crate::capture::Picture;
use crate::engine::{Piece, prompts};
use crate::nn::{Clip, Yield};
use crate::skills::World;

const MOST_TOKENS: usize = 60;
/// The reading ends before a word that starts with a less likely token.
const INVENTED_BELOW: f32 = 0.25;

/// Empty if it finds no text, or the engine has no language model.
pub fn transcript(picture: &Picture, world: &mut World, yield_now: Yield) -> Result<String> {
    let (engine, mut text) = (world.models.engine(), String::new());
    if !engine.has_vlm {
        return Ok(text);
    }
    let scene =
        engine.scene(Clip::evenly(engine.encoder.close_up(picture, yield_now)?)?, yield_now)?;
    let Some(model) = scene.vlm() else { return Ok(text) };
    if presence(prompts::ANY_TEXT, model, world, yield_now)?.verdict() > Verdict::Denied {
        let mut take = |piece: Piece| {
            if piece.probability < INVENTED_BELOW && piece.text.starts_with(char::is_whitespace) {
                return ControlFlow::Break(());
            }
            text += piece.text;
            ControlFlow::Continue(())
        };
        model.reply(prompts::TRANSCRIBE, MOST_TOKENS, &mut take, yield_now)?;
    }
    Ok(Vec::from_iter(text.split_whitespace()).join(" "))
}

pub fn statement(guess: String, is_explained: bool) -> Statement {
    let why = is_explained.then(|| Says::NoReader.into());
    if guess.is_empty() {
        let parts = [Statement::cannot_tell(Reason::NoText).message].into_iter().chain(why);
        return Statement::cannot_tell_with(Reason::NoText, Message::joined(parts, ""));
    }
    let end = if guess.ends_with(['.', '!', '?']) { "" } else { "." };
    let read =
        Says::TextRead { text: Message::joined([Message::verbatim(&guess)].into_iter(), end) };
    wording::answer(
        AnswerKind::Read,
        guess,
        [read.into()].into_iter().chain(why).collect(),
        &[],
        true,
    )
}
