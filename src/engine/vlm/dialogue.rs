//! What the language model is shown and asked, the same in training and in use.
//!
//! ```text
//! User: [pictures] ─┬─ Describe … Assistant ─┬─ : A cat …      FiLM for a level, from the colon on
//!                   │                        └─ : A gray …
//!                   └─ Is there a dog …? Assistant:            FiLM for the check
//! ```
//!
//! The trunk has no FiLM, so it is read once and serves every level, prompt and check.

use std::ops::Range;
use std::path::Path;

use anyhow::{Context as _, Result, anyhow};
use candle_core::{Device, Tensor};
use tokenizers::Tokenizer;

use crate::detail::Detail;
use crate::nn::{Context, Decoding, Film, Llama, LlamaConfig, Pause, Siglip, Task};
use crate::{phrase, text};

const START: &str = "<|im_start|>User:";
const BEFORE_PICTURE: &str = "<fake_token_around_image><global-img>";
const AFTER_PICTURE: &str = "<fake_token_around_image>";
/// Asking what is "happening" invites people into empty scenes.
const DESCRIBE: &str = "Describe the image in one short sentence.";
const HAND_OVER: &str = "<end_of_utterance>\nAssistant";

pub struct Dialogue {
    llama: Llama,
    tokenizer: Tokenizer,
    pub device: Device,
    /// The tokens before and after a caption.
    pub opening: u32,
    pub closing: u32,
    yes_and_no: Tensor,
}

/// The trunk, read.
pub struct Shown {
    context: Context,
    last_picture_token: usize,
}

/// Captions being written.
pub struct Writing<'a> {
    llama: &'a Llama,
    film: &'a Film,
    task: Task,
    context: Context,
    /// Each one's last token.
    tips: Vec<Option<usize>>,
}

impl Dialogue {
    pub fn new(llama: Llama, tokenizer: &Path, device: &Device) -> Result<Self> {
        let tokenizer = Tokenizer::from_file(tokenizer)
            .map_err(|error| anyhow!("cannot read {}: {error}", tokenizer.display()))?;
        let id =
            |piece| tokenizer.token_to_id(piece).with_context(|| format!("no token is {piece}"));
        Ok(Self {
            opening: id(":")?,
            closing: id(".")?,
            yes_and_no: Tensor::new(&[id("ĠYes")?, id("ĠNo")?], device)?,
            llama,
            tokenizer,
            device: device.clone(),
        })
    }

    pub fn shape(&self) -> &LlamaConfig {
        &self.llama.config
    }

    pub fn encode(&self, text: &str) -> Result<Vec<u32>> {
        Ok(self
            .tokenizer
            .encode_fast(text, false)
            .map_err(|error| anyhow!(error))?
            .get_ids()
            .into())
    }

    /// The text of each token: none for a special one, or for part of a character.
    pub fn pieces(&self) -> Vec<String> {
        let piece =
            |id| self.tokenizer.decode(&[id], true).ok().filter(|p| !p.contains('\u{fffd}'));
        (0..self.shape().tokens as u32).map(|id| piece(id).unwrap_or_default()).collect()
    }

    /// `frames` holds each one's image tokens in a row, oldest first.
    pub fn show(&self, frames: &Tensor, pause: Pause) -> Result<Shown> {
        let embed = |text: &str| -> Result<Tensor> { Ok(self.llama.embed(&self.encode(text)?)?) };
        let mut parts = vec![embed(START)?];
        for index in 0..frames.dim(0)? {
            let picture =
                frames.get(index)?.reshape((Siglip::TOKENS, ()))?.to_device(&self.device)?;
            parts.extend([embed(BEFORE_PICTURE)?, picture, embed(AFTER_PICTURE)?]);
        }
        let pictures = Tensor::cat(&parts, 0)?;
        let trunk = Tensor::cat(&[&pictures, &embed(&format!("{DESCRIBE}{HAND_OVER}"))?], 0)?;
        let parents: Vec<_> = (0..trunk.dim(0)?).map(|token| token.checked_sub(1)).collect();
        let mut context = Context::default();
        self.llama.read(&mut context, &trunk, &parents, None, pause)?;
        Ok(Shown { context, last_picture_token: pictures.dim(0)? - 1 })
    }

    pub fn writing<'a>(&'a self, shown: &Shown, film: &'a Film, detail: Detail) -> Writing<'a> {
        let (context, task) = (shown.context.clone(), Task::Caption(detail));
        Writing { llama: &self.llama, film, task, tips: vec![Some(context.len() - 1)], context }
    }

    /// In one pass: the logits for each token of `captions` and then for its `closing`, and
    /// the log-odds that each of `subjects` is in view. Each is `None` if nothing was asked.
    pub fn answer(
        &self,
        shown: &Shown,
        film: &Film,
        captions: &[(Detail, &[u32])],
        subjects: &[String],
    ) -> Result<(Option<Tensor>, Option<Tensor>)> {
        let mut context = shown.context.clone();
        let (mut tokens, mut parents, mut tasks) = (Vec::new(), Vec::new(), Vec::new());
        let mut branch = |from: usize, more: &[u32], task: Task| -> Range<u32> {
            let first = tokens.len();
            let own = context.len() + first..context.len() + first + more.len() - 1;
            parents.extend(std::iter::once(from).chain(own).map(Some));
            tokens.extend(more);
            tasks.resize(tokens.len(), task);
            first as u32..tokens.len() as u32
        };
        let (mut caption_rows, mut check_rows) = (Vec::new(), Vec::new());
        for &(detail, caption) in captions {
            let caption = [&[self.opening], caption].concat();
            caption_rows.extend(branch(context.len() - 1, &caption, Task::Caption(detail)));
        }
        for subject in subjects {
            let question = self.encode(&format!("{}{HAND_OVER}:", is_there(subject)))?;
            check_rows.push(branch(shown.last_picture_token, &question, Task::Check).end - 1);
        }
        let (tokens, film) = (self.llama.embed(&tokens)?, Some((film, tasks.as_slice())));
        let states = self.llama.read(&mut context, &tokens, &parents, film, &mut || Ok(()))?;
        let logits = |rows: Vec<u32>| {
            let pick = |rows| {
                self.llama.logits(&states.index_select(&Tensor::new(rows, &self.device)?, 0)?)
            };
            Some(rows).filter(|rows| !rows.is_empty()).map(pick).transpose()
        };
        let odds = |logits: Tensor| {
            let pair = logits.index_select(&self.yes_and_no, 1)?;
            (pair.narrow(1, 0, 1)? - pair.narrow(1, 1, 1)?)?.squeeze(1)
        };
        Ok((logits(caption_rows)?, logits(check_rows)?.map(odds).transpose()?))
    }
}

fn is_there(subject: &str) -> String {
    let words = text::words(subject);
    let head = phrase::noun_phrases(&words).first().map(|phrase| words[phrase.end - 1].as_str());
    let verb = if head.is_some_and(phrase::is_plural) { "Are" } else { "Is" };
    format!("{verb} there {subject} in the image?")
}

impl Decoding for Writing<'_> {
    fn step(&mut self, tokens: &Tensor) -> candle_core::Result<Tensor> {
        let (first, tasks) = (self.context.len(), vec![self.task; self.tips.len()]);
        let (tokens, film) =
            (self.llama.embed(&tokens.to_vec1()?)?, Some((self.film, tasks.as_slice())));
        let states =
            self.llama.read(&mut self.context, &tokens, &self.tips, film, &mut || Ok(()))?;
        self.tips = (first..self.context.len()).map(Some).collect();
        self.llama.logits(&states)
    }

    fn keep(&mut self, captions: &Tensor) -> candle_core::Result<()> {
        self.tips =
            captions.to_vec1::<u32>()?.into_iter().map(|at| self.tips[at as usize]).collect();
        Ok(())
    }
}
