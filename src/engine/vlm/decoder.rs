//! The language model as a beam search sees it. It remembers what it has read, so a caption that is
//! written again costs only the words from where it differs, and a word that was guessed costs nothing.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::guesses::{Guesses, Prediction, Recycled};
use crate::api::detail::Detail;
use crate::engine::search::BeamDecoder;
use crate::nn::{Film, KvCache, Task, Token, Yield};

/// A guess is read only if it is this likely to be wanted.
const GUESSED_FROM: f32 = 0.01;
/// Wrong guesses stay in the cache and take memory, so guessing stops once this many tokens follow the trunk.
const GUESSED_UP_TO: usize = 160;
/// Each beam is this much less likely to last than the one ahead of it.
const BEHIND: f32 = 0.7;

/// A token is named by its place in the cache.
pub struct CaptionDecoder<'a> {
    cache: Box<dyn KvCache>,
    film: &'a Film,
    guesses: &'a Guesses,
    task: Task,
    recycled: Recycled,
    trunk: usize,
    /// Those after the trunk, in order.
    tokens: Vec<Token>,
    /// The token for each parent and word.
    children: HashMap<(usize, u32), usize>,
    /// For after each token that a beam has ended in or may yet end in, at 0.2 MB each.
    predictions: HashMap<usize, Prediction>,
    /// The tokens that were guessed, and that no beam has reached.
    unreached: HashSet<usize>,
}

/// One search.
struct Beams<'a, 'b, 'c> {
    decoder: &'b mut CaptionDecoder<'a>,
    /// The last token of each, the likeliest first.
    ends: Vec<usize>,
    yield_now: Yield<'c>,
}

impl<'a> CaptionDecoder<'a> {
    /// `cache` holds a trunk of `trunk` tokens.
    pub fn new(
        cache: Box<dyn KvCache>,
        trunk: usize,
        film: &'a Film,
        detail: Detail,
        guesses: &'a Guesses,
    ) -> Self {
        let (recycled, tokens, children, predictions, unreached) = Default::default();
        let task = Task::Caption(detail);
        Self {
            cache,
            film,
            guesses,
            task,
            recycled,
            trunk,
            tokens,
            children,
            predictions,
            unreached,
        }
    }

    /// Every search of one decoder must start with the same words.
    pub fn beams(&mut self, yield_now: Yield) -> impl BeamDecoder {
        Beams { decoder: self, ends: Vec::new(), yield_now }
    }

    /// How many tokens the cache has, with any that are about to be read.
    fn len(&self) -> usize {
        self.trunk + self.tokens.len()
    }

    /// The token for `word` after `parent`, which is added if it is new.
    fn child(&mut self, parent: usize, word: u32) -> usize {
        let next = self.len();
        *self.children.entry((parent, word)).or_insert_with(|| {
            self.tokens.push(Token { word, parent, task: self.task });
            next
        })
    }

    /// `token` and those before it, as far back as the trunk.
    fn ancestry(&self, token: usize) -> impl Iterator<Item = (usize, Token)> {
        let at = |place: usize| Some((place, self.tokens[place.checked_sub(self.trunk)?]));
        std::iter::successors(at(token), move |(_, token)| at(token.parent))
    }

    /// Those of `token`'s parent, unless that is in the trunk, and of `token`.
    fn last_words(&self, token: usize) -> Vec<u32> {
        let mut last = Vec::from_iter(self.ancestry(token).take(2).map(|(_, one)| one.word));
        last.reverse();
        last
    }

    /// Reads the tokens from `first` on, and as many guesses as the pass has room for. `logits` is only working room.
    fn read(&mut self, first: usize, ends: &[usize], logits: &mut Vec<f32>) -> Result<()> {
        self.forget_wrong_guesses(ends);
        let first_guess = self.len();
        self.guess(ends, (first + self.guesses.rows).min(self.trunk + GUESSED_UP_TO));
        self.unreached.extend(first_guess..self.len());
        let is_wanted = |token: &usize| *token >= first_guess || ends.contains(token);
        let wanted = Vec::from_iter((first..self.len()).filter(is_wanted));
        log::trace!("a pass of {} tokens", self.len() - first);
        self.cache.read(&self.tokens[first - self.trunk..], self.film)?;
        let rows = Vec::from_iter(wanted.iter().map(|token| (token - first) as u32));
        self.cache.write_logits(&rows, logits)?;
        let rows = logits.par_chunks_exact(logits.len() / rows.len());
        let predictions: Vec<_> = rows.map(Prediction::new).collect();
        for (token, prediction) in wanted.into_iter().zip(predictions) {
            self.recycled.add(&self.last_words(token), &prediction);
            self.predictions.insert(token, prediction);
        }
        Ok(())
    }

    /// Adds the likeliest tokens after `ends`, and after those, until there are `most` in all.
    fn guess(&mut self, ends: &[usize], most: usize) {
        let mut offers = Vec::new();
        for (rank, &end) in (0..).zip(ends) {
            offers.extend(self.offers(end, BEHIND.powi(rank)));
        }
        while self.len() < most {
            offers.sort_by(|a, b| a.0.total_cmp(&b.0));
            let Some((chance, parent, word)) = offers.pop() else { return };
            let token = self.child(parent, word);
            offers.extend(self.offers(token, chance));
        }
    }

    /// Words for after `token`, which has this `chance` of being wanted. Each comes after its own chance and `token`.
    fn offers(&self, token: usize, chance: f32) -> Vec<(f32, usize, u32)> {
        let shares = match self.predictions.get(&token) {
            Some(prediction) => prediction.followers(),
            None => self.guesses.after(&self.last_words(token), &self.recycled),
        };
        let offers = shares.into_iter().map(|(word, share)| (chance * share, token, word));
        offers
            .filter(|&(chance, _, word)| chance >= GUESSED_FROM && word != self.guesses.closing)
            .collect()
    }

    /// Frees the predictions of the guesses that none of `ends` leads to.
    fn forget_wrong_guesses(&mut self, ends: &[usize]) {
        let is_wrong = |&guess: &usize| !self.ancestry(guess).any(|(at, _)| ends.contains(&at));
        for guess in Vec::from_iter(self.unreached.iter().copied().filter(is_wrong)) {
            let Token { parent, word, .. } = self.tokens[guess - self.trunk];
            self.children.remove(&(parent, word));
            self.predictions.remove(&guess);
            self.unreached.remove(&guess);
        }
    }
}

impl Beams<'_, '_, '_> {
    /// The tokens from `first` on have not been read.
    fn write_logits(&mut self, first: usize, logits: &mut Vec<f32>) -> Result<()> {
        let decoder = &mut *self.decoder;
        decoder.unreached.retain(|guess| !self.ends.contains(guess));
        if decoder.len() > first {
            decoder.read(first, &self.ends, logits)?;
        }
        logits.clear();
        for end in &self.ends {
            let prediction =
                decoder.predictions.get(end).context("a search began with other words")?;
            logits.extend(&prediction.logits);
        }
        Ok(())
    }
}

impl BeamDecoder for Beams<'_, '_, '_> {
    fn start(&mut self, count: usize, words: &[u32], logits: &mut Vec<f32>) -> Result<()> {
        (self.yield_now)()?;
        let (trunk, first) = (self.decoder.trunk, self.decoder.len());
        let follow = |parent, &word| self.decoder.child(parent, word);
        self.ends = vec![words.iter().fold(trunk - 1, follow); count];
        self.write_logits(first, logits)
    }

    fn step(&mut self, parents: &[u32], words: &[u32], logits: &mut Vec<f32>) -> Result<()> {
        (self.yield_now)()?;
        let first = self.decoder.len();
        let follow =
            |(&parent, &word): (&u32, &u32)| self.decoder.child(self.ends[parent as usize], word);
        self.ends = parents.iter().zip(words).map(follow).collect();
        self.write_logits(first, logits)
    }
}

#[cfg(test)]
mod tests {
    use candle_core::{Device, Tensor};
    use docent_kernel::Arithmetic;

    use super::*;
    use crate::nn::LlamaConfig;
    use crate::testing::{noise, relative_error, source};

    const SMALL: LlamaConfig =
        LlamaConfig { layers: 2, width: 128, hidden: 128, kv_heads: 1, tokens: 64 };

    #[test]
    fn a_right_guess_saves_a_pass_and_no_guess_changes_the_logits() -> Result<()> {
        let llama = SMALL.load(&source(Arithmetic::F32))?;
        let trunk = llama.begin(&noise(1, &[5, SMALL.width]), &mut || Ok(()))?;
        let film = Film::new(&SMALL, |_| Ok(noise(2, &[Task::COUNT, SMALL.width])))?;
        let guesses =
            Guesses::new("1\t2 0.6 9 0.3\n1 2\t3 0.9\n2\t8 0.9", |word| word.parse().ok(), 6, 0);
        let mut decoder = CaptionDecoder::new(trunk.fork(), 5, &film, Detail::Low, &guesses);
        // The second search wants a guess that was wrong in the first, and has been forgotten.
        for (words, expected) in
            [([2, 3, 4], [false, false, true]), ([9, 2, 8], [true, true, false])]
        {
            let mut beams =
                Beams { decoder: &mut decoder, ends: Vec::new(), yield_now: &mut || Ok(()) };
            let mut logits = Vec::new();
            beams.start(1, &[1], &mut logits)?;
            let mut passes = Vec::new();
            for word in words {
                let before = beams.decoder.len();
                beams.step(&[0], &[word], &mut logits)?;
                passes.push(beams.decoder.len() > before);
            }
            assert_eq!(passes, expected);

            let (mut plain, task) = (trunk.fork(), Task::Caption(Detail::Low));
            let tokens = [1].into_iter().chain(words).zip(4..);
            plain.read(
                &Vec::from_iter(tokens.map(|(word, parent)| Token { word, parent, task })),
                &film,
            )?;
            let found = Tensor::new(logits, &Device::Cpu)?;
            assert!(relative_error(&found, &plain.logits(&[3])?.get(0)?) < 1e-4);
        }
        Ok(())
    }

    #[test]
    fn what_the_model_expected_after_a_word_saves_a_pass_when_the_word_comes_again() -> Result<()> {
        let llama = SMALL.load(&source(Arithmetic::F32))?;
        let trunk = llama.begin(&noise(1, &[5, SMALL.width]), &mut || Ok(()))?;
        let film = Film::new(&SMALL, |_| Ok(noise(2, &[Task::COUNT, SMALL.width])))?;
        let no_trigrams = Guesses::new("", |_| None, 6, u32::MAX);
        let mut decoder = CaptionDecoder::new(trunk, 5, &film, Detail::Low, &no_trigrams);
        let mut beams =
            Beams { decoder: &mut decoder, ends: Vec::new(), yield_now: &mut || Ok(()) };
        let mut logits = Vec::new();
        beams.start(1, &[1], &mut logits)?;
        let (expected, _) = (0..).zip(&logits).max_by(|a, b| a.1.total_cmp(b.1)).unwrap();
        assert_ne!(expected, 1);
        beams.step(&[0], &[1], &mut logits)?;
        let before = beams.decoder.len();
        beams.step(&[0], &[expected], &mut logits)?;
        assert_eq!(beams.decoder.len(), before);
        Ok(())
    }
}
