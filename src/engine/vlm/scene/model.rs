//! Presence checks and free questions, on a scene's key-value cache.

use std::ops::{ControlFlow, Range};

use anyhow::{Context, Result, ensure};

use super::{Checked, VlmCaptioner, VlmScene};
use crate::engine::{Piece, Vlm, prompts};
use crate::nn::{Film, Yield};

const MOST_CHECKED: usize = 256;
/// A frame's tokens are a square grid, and these columns of it stand for each third of the frame.
const THIRDS: [Range<usize>; 3] = [0..3, 3..5, 5..8];

impl VlmScene {
    /// `known` remembers the log-odds that `film` gives.
    fn check(
        &self,
        subjects: &[String],
        film: &Film,
        known: &Checked,
        yield_now: Yield,
    ) -> Result<Vec<f32>> {
        let mut checked = known.lock().clone();
        // Prompts are the user's own, so there is no end to them.
        if checked.len() > MOST_CHECKED {
            checked.clear();
        }
        let mut new = subjects.to_vec();
        new.retain(|subject| !checked.contains_key(subject));
        if !new.is_empty() {
            let chat = &self.captioner.chat;
            let (_, odds) = chat.answer(&*self.prefix(yield_now)?, film, &[], &new)?;
            let odds = odds.context("the check gave no answer")?.to_vec1::<f32>()?;
            for (subject, odds) in new.into_iter().zip(odds) {
                ensure!(odds.is_finite(), "the network's output is not a number");
                log::debug!("log-odds of {subject}: {odds:.2}");
                checked.insert(subject, odds);
            }
            known.lock().clone_from(&checked);
        }
        Ok(subjects.iter().map(|subject| checked[subject]).collect())
    }
}

impl Vlm for VlmScene {
    fn log_odds(&self, subjects: &[String], yield_now: Yield) -> Result<Vec<f32>> {
        self.check(subjects, &self.captioner.film, &self.checked, yield_now)
    }

    fn unadapted_log_odds(&self, subjects: &[String], yield_now: Yield) -> Result<Vec<f32>> {
        self.check(subjects, &self.captioner.no_film, &self.checked_unadapted, yield_now)
    }

    fn log_odds_by_side(&self, subject: &str, yield_now: Yield) -> Result<Option<[f32; 3]>> {
        let VlmCaptioner { chat, film, .. } = self.captioner.as_ref();
        let (whole, mut by_side) = (self.prefix(yield_now)?, [0.0; 3]);
        for (odds, columns) in by_side.iter_mut().zip(THIRDS) {
            yield_now()?;
            let prefix = whole.showing(columns);
            let (_, found) = chat.answer(&prefix, film, &[], &[subject.into()])?;
            *odds = found.context("the check gave no answer")?.to_vec1::<f32>()?[0];
        }
        log::debug!("log-odds of {subject} by side: {by_side:.2?}");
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
