//! The language model as a beam search sees it. It remembers what it has read, so a caption that is
//! written again costs only the words from where it differs.

use std::collections::HashMap;

use anyhow::{Context, Result};

use super::guesses::Guesses;
use crate::api::detail::Detail;
use crate::engine::search::BeamDecoder;
use crate::nn::{Film, KvCache, Task, Token, Yield};

/// A guess is read if it is this likely to be right, shared among the beams, since only a step at which all of them
/// have been guessed needs no pass.
const GUESSED_FROM: f32 = 0.12;

/// A token is named by its place in the cache.
pub struct CaptionDecoder<'a> {
    cache: Box<dyn KvCache>,
    film: &'a Film,
    guesses: Option<&'a Guesses>,
    task: Task,
    trunk: usize,
    /// The token for each parent and word.
    children: HashMap<(usize, u32), usize>,
    /// The logits after each token that a beam has ended in or that was guessed, at 0.2 MB each.
    logits: HashMap<usize, Vec<f32>>,
}

/// One search.
struct Beams<'a, 'b, 'c> {
    decoder: &'b mut CaptionDecoder<'a>,
    /// The last token of each.
    ends: Vec<usize>,
    yield_now: Yield<'c>,
}

impl<'a> CaptionDecoder<'a> {
    /// `cache` holds a trunk of `trunk` tokens.
    pub fn new(cache: Box<dyn KvCache>, trunk: usize, film: &'a Film, detail: Detail) -> Self {
        let (children, logits) = Default::default();
        Self { cache, film, guesses: None, task: Task::Caption(detail), trunk, children, logits }
    }

    pub fn guessing(self, guesses: &'a Guesses) -> Self {
        Self { guesses: Some(guesses), ..self }
    }

    /// Every search of one decoder must start with the same words.
    pub fn beams(&mut self, yield_now: Yield) -> impl BeamDecoder {
        Beams { decoder: self, ends: Vec::new(), yield_now }
    }

    /// The token for `word` after `parent`. A new one is added to `unread`.
    fn child(&mut self, parent: usize, word: u32, unread: &mut Vec<Token>) -> usize {
        let next = self.trunk + self.children.len();
        *self.children.entry((parent, word)).or_insert_with(|| {
            unread.push(Token { word, parent, task: self.task });
            next
        })
    }

    /// Adds to `unread` the likely words after `parent`, which is `word` and has this `chance` of being wanted.
    fn guess(&mut self, (parent, word): (usize, u32), chance: f32, unread: &mut Vec<Token>) {
        for &(next, share) in self.guesses.map_or(&[][..], |guesses| guesses.after(word)) {
            if chance * share >= GUESSED_FROM {
                let child = self.child(parent, next, unread);
                self.guess((child, next), chance * share, unread);
            }
        }
    }
}

impl Beams<'_, '_, '_> {
    /// `words` are those of the ends.
    fn read(&mut self, mut unread: Vec<Token>, words: &[u32], logits: &mut Vec<f32>) -> Result<()> {
        (self.yield_now)()?;
        let decoder = &mut *self.decoder;
        let first = decoder.trunk + decoder.children.len() - unread.len();
        let mut new: Vec<usize> = self.ends.iter().copied().filter(|&end| end >= first).collect();
        if !new.is_empty() {
            let known = unread.len();
            for end in self.ends.iter().copied().zip(words.iter().copied()) {
                decoder.guess(end, 1.0 / words.len() as f32, &mut unread);
            }
            new.extend(first + known..first + unread.len());
            let rows: Vec<u32> = new.iter().map(|end| (end - first) as u32).collect();
            decoder.cache.read(&unread, decoder.film)?;
            decoder.cache.write_logits(&rows, logits)?;
            let each = logits.chunks_exact(logits.len() / rows.len()).map(<[f32]>::to_vec);
            decoder.logits.extend(new.into_iter().zip(each));
        }
        logits.clear();
        for end in &self.ends {
            logits.extend(decoder.logits.get(end).context("a search began with other words")?);
        }
        Ok(())
    }
}

impl BeamDecoder for Beams<'_, '_, '_> {
    fn start(&mut self, count: usize, words: &[u32], logits: &mut Vec<f32>) -> Result<()> {
        let (trunk, mut unread) = (self.decoder.trunk, Vec::new());
        let follow = |parent, &word| self.decoder.child(parent, word, &mut unread);
        self.ends = vec![words.iter().fold(trunk - 1, follow); count];
        self.read(unread, &words[words.len() - 1..], logits)
    }

    fn step(&mut self, parents: &[u32], words: &[u32], logits: &mut Vec<f32>) -> Result<()> {
        let mut unread = Vec::new();
        let follow = |(&parent, &word): (&u32, &u32)| {
            self.decoder.child(self.ends[parent as usize], word, &mut unread)
        };
        self.ends = parents.iter().zip(words).map(follow).collect();
        self.read(unread, words, logits)
    }
}
