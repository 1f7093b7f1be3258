//! What the language model is shown and asked, the same in training and in use.
//!
//! ```text
//! User: [pictures] ─┬─ Describe … Assistant ─┬─ : A cat …      FiLM for a level, from the colon on
//!                   │                        └─ : A gray …
//!                   ├─ Is there a dog …? Assistant:            FiLM for the check
//!                   └─ What colour …? Assistant: Red.          FiLM for answers
//! ```
//!
//! The trunk has no FiLM, so it is read once and serves every level, prompt and check.

use std::collections::HashMap;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use candle_core::{Device, Tensor};
use parking_lot::Mutex;
use rayon::prelude::*;
use tokenizers::Tokenizer;

use super::decoder::CaptionDecoder;
use super::guesses::{Guesses, TRIGRAMS};
use crate::api::detail::Detail;
use crate::engine::{Piece, prompts};
use crate::nn::{Film, KvCache, Llama, LlamaConfig, Siglip, Task, Token, Yield};
use docent_kernel::{Arithmetic, Isa, WeightSource, log_softmax};

const START: &str = "<|im_start|>User:";
const BEFORE_PICTURE: &str = "<fake_token_around_image><global-img>";
const AFTER_PICTURE: &str = "<fake_token_around_image>";
/// Asking what is "happening" invites people into empty scenes.
const DESCRIBE: &str = "Describe the image in one short sentence.";
const END_OF_TURN: &str = "<end_of_utterance>";
const HAND_OVER: &str = "<end_of_utterance>\nAssistant";

/// How many of the likeliest tokens are searched for other spellings of a word, and for its runner-up.
const CANDIDATES: usize = 8;
/// Its products have room for more, but each row's logits are sent to the host.
const CHEAP_ROWS_ON_A_GPU: usize = 12;

pub struct Chat {
    llama: Arc<dyn Llama>,
    pub shape: LlamaConfig,
    tokenizer: Tokenizer,
    pub device: Device,
    pub arithmetic: Arithmetic,
    /// The tokens before and after a caption.
    pub opening: u32,
    pub closing: u32,
    yes_and_no: [u32; 2],
    /// What comes before the first picture's tokens, once it has been read, with its length.
    start: Mutex<Option<(Box<dyn KvCache>, usize)>>,
}

/// The trunk, read.
pub struct PrefixCache {
    cache: Box<dyn KvCache>,
    len: usize,
    last_picture_token: usize,
    /// Where each picture's grid of tokens starts.
    grids: Vec<usize>,
}

/// Tokens that are about to be read, after `before` others.
struct Branches {
    before: usize,
    tokens: Vec<Token>,
}

impl Chat {
    pub fn new(shape: LlamaConfig, source: &WeightSource, tokenizer: Tokenizer) -> Result<Self> {
        let id =
            |piece| tokenizer.token_to_id(piece).with_context(|| format!("no token is {piece}"));
        Ok(Self {
            opening: id(":")?,
            closing: id(".")?,
            yes_and_no: [id("ĠYes")?, id("ĠNo")?],
            start: Mutex::default(),
            llama: shape.load(source)?,
            shape,
            tokenizer,
            device: source.device().clone(),
            arithmetic: source.arithmetic,
        })
    }

    pub fn encode(&self, text: &str) -> Result<Vec<u32>> {
        Ok(self
            .tokenizer
            .encode_fast(text, false)
            .map_err(|error| anyhow!(error))?
            .get_ids()
            .into())
    }

    pub fn guesses(&self) -> Guesses {
        // A smaller model's pass is over sooner, so fewer guesses pay for their time and memory.
        let share = (self.shape.width as f32 / LlamaConfig::SMOLVLM2_500M.width as f32).powi(2);
        let most =
            if self.device.is_cpu() { Isa::chosen().cheap_rows } else { CHEAP_ROWS_ON_A_GPU };
        let rows = (most as f32 * share) as usize;
        Guesses::new(TRIGRAMS, |token| self.tokenizer.token_to_id(token), rows, self.closing)
    }

    /// The text of each token: none for a special one, or for part of a character.
    pub fn pieces(&self) -> Vec<String> {
        let piece =
            |id| self.tokenizer.decode(&[id], true).ok().filter(|p| !p.contains('\u{fffd}'));
        (0..self.shape.tokens as u32)
            .into_par_iter()
            .map(|id| piece(id).unwrap_or_default())
            .collect()
    }

    /// `frames` holds each one's image tokens in a row, oldest first.
    pub fn prefill(&self, frames: &Tensor, yield_now: Yield) -> Result<PrefixCache> {
        let (mut cache, start) = self.start()?;
        let (between, after) =
            (self.embed(&format!("{AFTER_PICTURE}{BEFORE_PICTURE}"))?, self.embed(AFTER_PICTURE)?);
        let request = self.embed(&format!("{DESCRIBE}{HAND_OVER}"))?;
        let (mut parts, mut grids, mut len) = (Vec::new(), Vec::new(), start);
        let pictures =
            frames.reshape((frames.dim(0)?, Siglip::TOKENS, ()))?.to_device(&self.device)?;
        for index in 0..frames.dim(0)? {
            let next = if index + 1 < frames.dim(0)? { &between } else { &after };
            parts.extend([pictures.get(index)?, next.clone()]);
            grids.push(len);
            len += Siglip::TOKENS + next.dim(0)?;
        }
        let (last_picture_token, len) = (len - 1, len + request.dim(0)?);
        parts.push(request);
        cache.lengthen(&Tensor::cat(&parts, 0)?, yield_now)?;
        Ok(PrefixCache { cache, len, last_picture_token, grids })
    }

    /// A cache that has read what every scene starts with, and how many tokens that is.
    fn start(&self) -> Result<(Box<dyn KvCache>, usize)> {
        if let Some((cache, len)) = &*self.start.lock() {
            return Ok((cache.fork(), *len));
        }
        let start = self.embed(&format!("{START}{BEFORE_PICTURE}"))?;
        let (cache, len) = (Arc::clone(&self.llama).begin(&start, &mut || Ok(()))?, start.dim(0)?);
        *self.start.lock() = Some((cache.fork(), len));
        Ok((cache, len))
    }

    fn embed(&self, text: &str) -> Result<Tensor> {
        Ok(self.llama.embed(&self.encode(text)?)?)
    }

    /// Greedy decoding, as `Vlm::reply` describes.
    pub fn reply(
        &self,
        prefix: &PrefixCache,
        film: &Film,
        request: &str,
        most_tokens: usize,
        take: &mut dyn FnMut(Piece) -> ControlFlow<()>,
        yield_now: Yield,
    ) -> Result<bool> {
        let (mut cache, mut branches) = (prefix.cache.fork(), Branches::after(prefix));
        branches.add(prefix.last_picture_token, &self.turn(request)?, Task::Answer);
        let (end, mut text, mut scores) = (
            self.tokenizer.token_to_id(END_OF_TURN),
            self.tokenizer.decode_stream(true),
            Vec::new(),
        );
        // A character may take several tokens.
        let (mut probability, mut in_any_case) = (1.0, 1.0);
        for _ in 0..most_tokens {
            yield_now()?;
            cache.read(&branches.tokens, film)?;
            cache.write_logits(&[branches.tokens.len() as u32 - 1], &mut scores)?;
            log_softmax(&mut scores);
            ensure!(scores[0].is_finite(), "the network's output is not a number");
            let mut likeliest: Vec<(u32, f32)> = (0..).zip(scores.iter().copied()).collect();
            likeliest.select_nth_unstable_by(CANDIDATES, |a, b| b.1.total_cmp(&a.1));
            likeliest.truncate(CANDIDATES);
            likeliest.sort_by(|a, b| b.1.total_cmp(&a.1));
            let ((word, score), [own, runner_up]) = (likeliest[0], self.by_word(&likeliest));
            (probability, in_any_case) = (probability * score.exp(), in_any_case * own);
            if Some(word) == end {
                return Ok(true);
            }
            if let Some(text) = text.step(word).map_err(|error| anyhow!(error))? {
                if take(Piece { text: &text, probability, in_any_case, runner_up }).is_break() {
                    break;
                }
                (probability, in_any_case) = (1.0, 1.0);
            }
            branches =
                Branches { before: branches.before + branches.tokens.len(), tokens: Vec::new() };
            branches.add(branches.before - 1, &[word], Task::Answer);
        }
        Ok(false)
    }

    /// The tokens of a user's turn, up to the colon of the reply. A `request` with a special token is refused.
    fn turn(&self, request: &str) -> Result<Vec<u32>> {
        let mut special = self.tokenizer.get_added_vocabulary().get_vocab().keys();
        ensure!(!special.any(|token| request.contains(token)), "a request has a special token");
        self.encode(&format!("{request}{HAND_OVER}:"))
    }

    /// In one pass, the logits for each token of each request's reply.
    pub fn reply_logits(
        &self,
        prefix: &PrefixCache,
        film: &Film,
        replies: &[(&str, &[u32])],
    ) -> Result<Tensor> {
        let (mut branches, mut rows) = (Branches::after(prefix), Vec::new());
        for &(request, reply) in replies {
            let turn = self.turn(request)?;
            let all =
                branches.add(prefix.last_picture_token, &[&turn, reply].concat(), Task::Answer);
            rows.extend(&all[turn.len() - 1..all.len() - 1]);
        }
        let mut cache = prefix.cache.fork();
        cache.read(&branches.tokens, film)?;
        Ok(cache.logits(&rows)?)
    }

    /// The probability of the first token's word in any letter case, and the highest of any other word.
    /// Each of `tokens` has its log-probability.
    fn by_word(&self, tokens: &[(u32, f32)]) -> [f32; 2] {
        let word =
            |token| self.tokenizer.decode(&[token], false).unwrap_or_default().to_lowercase();
        let mut words = HashMap::<String, f32>::new();
        tokens
            .iter()
            .for_each(|&(token, score)| *words.entry(word(token)).or_default() += score.exp());
        let own = words.remove(&word(tokens[0].0)).unwrap_or_default();
        [own, words.into_values().fold(0.0, f32::max)]
    }

    /// In one pass: the logits for each token of `captions` and then for its `closing`, and
    /// the log-odds that each of `subjects` is in view. Each is `None` if nothing was asked.
    pub fn answer(
        &self,
        prefix: &PrefixCache,
        film: &Film,
        captions: &[(Detail, &[u32])],
        subjects: &[String],
    ) -> Result<(Option<Tensor>, Option<Tensor>)> {
        let (mut branches, mut caption_rows, mut check_rows) =
            (Branches::after(prefix), Vec::new(), Vec::new());
        for &(detail, caption) in captions {
            let caption = [&[self.opening], caption].concat();
            caption_rows.extend(branches.add(prefix.len - 1, &caption, Task::Caption(detail)));
        }
        for subject in subjects {
            let question = self.encode(&format!("{}{HAND_OVER}:", prompts::is_there(subject)))?;
            check_rows
                .extend(branches.add(prefix.last_picture_token, &question, Task::Check).pop());
        }
        let mut cache = prefix.cache.fork();
        cache.read(&branches.tokens, film)?;
        let logits = (!caption_rows.is_empty()).then(|| cache.logits(&caption_rows));
        let odds = (!check_rows.is_empty()).then(|| cache.odds(&check_rows, self.yes_and_no));
        Ok((logits.transpose()?, odds.transpose()?))
    }
}

impl PrefixCache {
    pub fn decoder<'a>(
        &self,
        film: &'a Film,
        detail: Detail,
        guesses: &'a Guesses,
    ) -> CaptionDecoder<'a> {
        CaptionDecoder::new(self.cache.fork(), self.len, film, detail, guesses)
    }

    /// The same, for tokens that are to see only these columns of the newest picture.
    pub fn showing(&self, columns: Range<usize>) -> Self {
        let (mut cache, newest) = (self.cache.fork(), self.grids.last());
        let hidden = self.grids.iter().flat_map(|start| {
            let columns = if Some(start) == newest { columns.clone() } else { 0..0 };
            let is_hidden = move |at: &usize| !columns.contains(&(at % Siglip::TOKENS.isqrt()));
            (0..Siglip::TOKENS).filter(is_hidden).map(move |at| start + at)
        });
        cache.hide(hidden.collect());
        Self { cache, grids: self.grids.clone(), ..*self }
    }
}

impl Branches {
    fn after(prefix: &PrefixCache) -> Self {
        Self { before: prefix.len, tokens: Vec::new() }
    }

    /// Returns the row of each word. Branches that start alike share their first rows.
    fn add(&mut self, mut parent: usize, words: &[u32], task: Task) -> Vec<u32> {
        let row = |&word| {
            let token = Token { word, parent, task };
            let row = self.tokens.iter().position(|other| *other == token).unwrap_or_else(|| {
                self.tokens.push(token);
                self.tokens.len() - 1
            });
            parent = self.before + row;
            row as u32
        };
        words.iter().map(row).collect()
    }
}
