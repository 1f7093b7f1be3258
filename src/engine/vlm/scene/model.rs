//! Presence checks and free questions, on a scene's key-value cache.

use std::ops::{ControlFlow, Range};

use anyhow::{Context, Result, ensure};

use super::{PrefixCache, VlmCaptioner, VlmScene};
use crate::engine::{Piece, Vlm, prompts};
use crate::nn::Yield;

const MOST_CHECKED: usize = 256;
/// This bounds a pass's buffers, and the time between two yields.
const CHECKS_IN_A_PASS: usize = 8;
/// A frame's tokens are a square grid, and these columns of it stand for each third of the frame.
const THIRDS: [Range<usize>; 3] = [0..3, 3..5, 5..8];

impl VlmScene {
    fn check(
        &self,
        prefix: &PrefixCache,
        subjects: &[String],
        yield_now: Yield,
    ) -> Result<Vec<f32>> {
        let (VlmCaptioner { chat, film, .. }, mut all) = (self.captioner.as_ref(), Vec::new());
        for subjects in subjects.chunks(CHECKS_IN_A_PASS) {
            yield_now()?;
            let (_, log_odds) = chat.answer(prefix, film, &[], subjects)?;
            all.extend(log_odds.context("the check gave no answer")?.to_vec1::<f32>()?);
        }
        ensure!(all.iter().all(|one| one.is_finite()), "the network's output is not a number");
        log::debug!("log-odds: {:.2?}", Vec::from_iter(subjects.iter().zip(&all)));
        Ok(all)
    }
}

impl Vlm for VlmScene {
    fn log_odds(&self, subjects: &[String], yield_now: Yield) -> Result<Vec<f32>> {
        let mut checked = self.checked.lock().clone();
        // Prompts are the user's own, so there is no end to them.
        if checked.len() > MOST_CHECKED {
            checked.clear();
        }
        let mut new = subjects.to_vec();
        new.retain(|subject| !checked.contains_key(subject));
        if !new.is_empty() {
            let log_odds = self.check(&*self.prefix(yield_now)?, &new, yield_now)?;
            checked.extend(new.into_iter().zip(log_odds));
            self.checked.lock().clone_from(&checked);
        }
        Ok(subjects.iter().map(|subject| checked[subject]).collect())
    }

    fn log_odds_by_side(
        &self,
        subjects: &[String],
        yield_now: Yield,
    ) -> Result<Option<Vec<[f32; 3]>>> {
        let (whole, mut by_side) = (self.prefix(yield_now)?, vec![[0.0; 3]; subjects.len()]);
        for (side, columns) in THIRDS.into_iter().enumerate() {
            let log_odds = self.check(&whole.showing(columns), subjects, yield_now)?;
            by_side.iter_mut().zip(log_odds).for_each(|(sides, found)| sides[side] = found);
        }
        Ok(Some(by_side))
    }

    fn reply(
        &self,
        request: &str,
        most_tokens: usize,
        take: &mut dyn FnMut(Piece) -> ControlFlow<()>,
        yield_now: Yield,
    ) -> Result<bool> {
        let VlmCaptioner { chat, film, no_film, .. } = self.captioner.as_ref();
        // The adapter has learnt to answer in a word or two, which would cut a transcript short.
        let film = if request == prompts::TRANSCRIBE { no_film } else { film };
        // Special tokens are all in angle brackets.
        let request = request.replace(['<', '>'], " ");
        chat.reply(&*self.prefix(yield_now)?, film, &request, most_tokens, take, yield_now)
    }
}
