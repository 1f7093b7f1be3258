//! Presence checks and free questions, on a scene's key-value cache.

use std::ops::{ControlFlow, Range};

use anyhow::{Context, Result, ensure};

use super::{QUOTING, VlmCaptioner, VlmScene, claims};
use crate::api::command::Prompt;
use crate::api::detail::Detail;
use crate::engine::dialogue::{Dialogue, Presence, Weigh};
use crate::engine::question::Reply;
use crate::language::wording::Wording;
use crate::nn::Yield;

const MOST_CHECKED: usize = 256;
/// A frame's tokens are a square grid, and these columns of it stand for each third of the frame.
const THIRDS: [Range<usize>; 3] = [0..3, 3..5, 5..8];

impl Dialogue for VlmScene {
    fn odds(&self, subjects: &[String], yield_now: Yield) -> Result<Vec<f32>> {
        let mut checked = self.checked.lock().clone();
        // Prompts are the user's own, so there is no end to them.
        if checked.len() > MOST_CHECKED {
            checked.clear();
        }
        let mut new = subjects.to_vec();
        new.retain(|subject| !checked.contains_key(subject));
        if !new.is_empty() {
            let VlmCaptioner { chat, film, .. } = self.captioner.as_ref();
            let (_, odds) = chat.answer(&*self.prefix(yield_now)?, film, &[], &new)?;
            let odds = odds.context("the check gave no answer")?.to_vec1::<f32>()?;
            for (subject, odds) in new.into_iter().zip(odds) {
                ensure!(odds.is_finite(), "the network's output is not a number");
                log::debug!("log-odds of {subject}: {odds:.2}");
                checked.insert(subject, odds);
            }
            self.checked.lock().clone_from(&checked);
        }
        Ok(subjects.iter().map(|subject| checked[subject]).collect())
    }

    fn odds_by_side(&self, subject: &str, yield_now: Yield) -> Result<[f32; 3]> {
        let VlmCaptioner { chat, film, .. } = self.captioner.as_ref();
        let (whole, mut by_side) = (self.prefix(yield_now)?, [0.0; 3]);
        for (odds, columns) in by_side.iter_mut().zip(THIRDS) {
            yield_now()?;
            let prefix = whole.showing(columns);
            let (_, found) = chat.answer(&prefix, film, &[], &[subject.into()])?;
            *odds = found.context("the check gave no answer")?.to_vec1::<f32>()?[0];
        }
        log::debug!("log-odds of {subject} by side: {by_side:.2?}");
        Ok(by_side)
    }

    fn ban(&self, words: &[&str]) {
        self.banned.lock().extend(words.iter().map(|&word| word.to_owned()));
        *self.captions.lock() = Default::default();
    }

    fn banned(&self) -> Vec<String> {
        self.banned.lock().clone()
    }

    fn checked_caption(&self, detail: Detail, yield_now: Yield) -> Result<String> {
        let known = self.captions.lock()[detail as usize].clone();
        let text = known.map_or_else(|| self.write_checked(&[], detail, yield_now), Ok)?;
        self.captions.lock()[detail as usize] = Some(text.clone());
        Ok(text)
    }

    fn refine(
        &self,
        prompt: &Prompt,
        detail: Detail,
        weigh: Weigh,
        yield_now: Yield,
    ) -> Result<Reply> {
        let words = prompt.words();
        let mut quoting = Wording::default();
        quoting.ban(QUOTING);
        if !self.captioner.lettering && !quoting.allows_all(words) {
            return Ok(Reply::Declined("I don't quote lettering in a caption. Ask me to read it."));
        }
        let (claims, mut unsure) = (claims::of_prompt(words), false);
        for (odds, claim) in self.odds(&claims, yield_now)?.into_iter().zip(claims) {
            if Presence::of(weigh(&claim, odds, yield_now)?) == Presence::Absent {
                return Ok(Reply::NotSeen(claim));
            }
            unsure |= Presence::of(odds) != Presence::Sure;
        }
        Ok(Reply::Sentence { text: self.write_checked(words, detail, yield_now)?, unsure })
    }

    fn reply(
        &self,
        request: &str,
        most_tokens: usize,
        take: &mut dyn FnMut(&str, f32) -> ControlFlow<()>,
        yield_now: Yield,
    ) -> Result<bool> {
        let VlmCaptioner { chat, no_film, .. } = self.captioner.as_ref();
        // Special tokens are all in angle brackets.
        let request = request.replace(['<', '>'], " ");
        chat.reply(&*self.prefix(yield_now)?, no_film, &request, most_tokens, take, yield_now)
    }
}
