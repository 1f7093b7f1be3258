//! What a scene can be asked in free words, by an engine with a language model.

use std::ops::ControlFlow;

use anyhow::Result;

use super::question::Reply;
use crate::api::command::Prompt;
use crate::api::detail::Detail;
use crate::nn::Yield;

/// Log-odds from the presence check. A thing below the first is absent, and one below the second is doubtful.
pub const ABSENT_BELOW: f32 = -2.0;
pub const SURE_FROM: f32 = 1.5;

/// People seldom ask about a thing that is not there, so a question's subject is denied only below these log-odds.
pub const DENIED_BELOW: f32 = -3.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Presence {
    Absent,
    Doubtful,
    Sure,
}

/// Gives the log-odds on which a prompt's claim, such as "a dog", is judged, from those of the check.
pub type Weigh<'a> = &'a mut dyn FnMut(&str, f32, Yield) -> Result<f32>;

pub trait Dialogue {
    /// The log-odds that each of `subjects`, such as "a dog", is in view.
    fn odds(&self, subjects: &[String], yield_now: Yield) -> Result<Vec<f32>>;

    /// The same for one subject, in the left, middle and right of the view.
    fn odds_by_side(&self, subject: &str, yield_now: Yield) -> Result<[f32; 3]>;

    /// From now on its captions do without these words, unless a prompt starts them.
    fn ban(&self, words: &[&str]);

    fn banned(&self) -> Vec<String>;

    fn checked_caption(&self, detail: Detail, yield_now: Yield) -> Result<String>;

    /// A caption that starts with `prompt`, unless what that claims is absent.
    fn refine(
        &self,
        prompt: &Prompt,
        detail: Detail,
        weigh: Weigh,
        yield_now: Yield,
    ) -> Result<Reply>;

    /// Gives `take` the text and the probability of each token of the reply, until it breaks.
    /// Returns whether the reply came to its own end.
    fn reply(
        &self,
        request: &str,
        most_tokens: usize,
        take: &mut dyn FnMut(&str, f32) -> ControlFlow<()>,
        yield_now: Yield,
    ) -> Result<bool>;

    fn presence(&self, subject: &str, yield_now: Yield) -> Result<Presence> {
        Ok(Presence::of(self.odds(&[subject.into()], yield_now)?[0]))
    }
}

impl Presence {
    pub fn of(odds: f32) -> Self {
        match odds {
            ..ABSENT_BELOW => Self::Absent,
            SURE_FROM.. => Self::Sure,
            _ => Self::Doubtful,
        }
    }
}
