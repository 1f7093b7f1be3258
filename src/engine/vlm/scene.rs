//! A scene's key-value cache, and writing captions from it.

use std::collections::{HashMap, VecDeque};
use std::ops::RangeInclusive;
use std::sync::{Arc, Weak};

use anyhow::Result;
use candle_core::{DType, Tensor};
use parking_lot::Mutex;

use super::Adapter;
use super::chat::{Chat, PrefixCache};
use super::decoder::CaptionDecoder;
use super::grammar::{MAX_TOKENS, TokenGrammar};
use super::guesses::Guesses;
use crate::api::config::Config;
use crate::engine::search::{self, MARGIN, Search};
use crate::engine::{CaptionRequest, Captioner, Scene, Vlm, Writer};
use crate::language::wording::Wording;
use crate::nn::{Clip, Film, Task, Yield};
use crate::sys::text;

const BEAMS: usize = 3;
/// Scenes whose key-value cache is kept, at up to 21 MB each. That of any other is made again if it is asked about.
const KEPT_CACHES: usize = 2;

pub struct VlmCaptioner {
    chat: Chat,
    film: Film,
    /// Changes nothing, so that the model answers as it was published.
    no_film: Film,
    pieces: Vec<String>,
    stand_ins: Vec<(u32, u32)>,
    guesses: Guesses,
    beams: usize,
    lettering: bool,
    length: RangeInclusive<usize>,
    /// Those last used, oldest first.
    caches: Mutex<VecDeque<Arc<PrefixCache>>>,
}

/// No lock is held across a yield, since the job that runs then may ask the same scene.
struct VlmScene {
    captioner: Arc<VlmCaptioner>,
    frames: Tensor,
    prefix: Mutex<Weak<PrefixCache>>,
    /// The log-odds of each subject that has been checked.
    checked: Mutex<HashMap<String, f32>>,
}

mod model;
#[cfg(test)]
mod tests;

impl VlmCaptioner {
    pub fn new(chat: Chat, adapter: &Adapter, config: &Config) -> Result<Self> {
        let (tables, shape) = (adapter.builder(&chat.device), &chat.shape);
        let film = Film::new(shape, |name| tables.get((Task::COUNT, shape.width), name))?;
        let no_film = Film::new(shape, |_| {
            Tensor::zeros((Task::COUNT, shape.width), DType::F32, &chat.device)
        })?;
        let (pieces, lettering) = (chat.pieces(), config.vlm.lettering);
        let wording = Wording::new(&config.wording);
        let stand_ins = search::stand_ins(&pieces, |piece| {
            let word = piece.strip_prefix(' ')?;
            let other = wording.stand_in(&word.to_lowercase())?;
            let is_capital = word.starts_with(char::is_uppercase);
            Some(format!(" {}", if is_capital { text::capitalised(other) } else { other.into() }))
        });
        let guesses = chat.guesses();
        let length = config.vlm.tokens.map_or(1..=MAX_TOKENS, |tokens| tokens - 1..=tokens - 1);
        Ok(Self {
            chat,
            film,
            no_film,
            pieces,
            stand_ins,
            guesses,
            beams: config.vlm.beams.unwrap_or(BEAMS),
            lettering,
            length,
            caches: Mutex::default(),
        })
    }
}

impl Captioner for VlmCaptioner {
    fn scene(self: Arc<Self>, clip: Clip, yield_now: Yield) -> Result<Arc<dyn Scene>> {
        let (prefix, checked) = Default::default();
        let scene = VlmScene { captioner: self, frames: clip.features, prefix, checked };
        scene.prefix(yield_now)?;
        Ok(Arc::new(scene))
    }
}

impl VlmScene {
    fn prefix(&self, yield_now: Yield) -> Result<Arc<PrefixCache>> {
        let make_room = || {
            let mut caches = self.captioner.caches.lock();
            let excess = (caches.len() + 1).saturating_sub(KEPT_CACHES);
            caches.drain(..excess);
        };
        let kept = self.prefix.lock().upgrade();
        let prefix = match kept {
            Some(prefix) => prefix,
            None => {
                make_room();
                Arc::new(self.captioner.chat.prefill(&self.frames, yield_now)?)
            }
        };
        *self.prefix.lock() = Arc::downgrade(&prefix);
        self.captioner.caches.lock().retain(|other| !Arc::ptr_eq(other, &prefix));
        make_room();
        self.captioner.caches.lock().push_back(Arc::clone(&prefix));
        Ok(prefix)
    }

    fn write(
        &self,
        decoder: &mut CaptionDecoder,
        prompt: &[String],
        wording: &Wording,
        yield_now: Yield,
    ) -> Result<String> {
        let VlmCaptioner { chat, pieces, stand_ins, lettering, .. } = self.captioner.as_ref();
        let (opening, closing, lettering) = (chat.opening, chat.closing, *lettering);
        let length = self.captioner.length.clone();
        let grammar =
            TokenGrammar { pieces, opening, closing, stand_ins, wording, lettering, length };
        let prompt = text::capitalised(&prompt.join(" "));
        let start = chat.encode(format!(" {prompt}").trim_end())?;
        let search = Search {
            grammar: &grammar,
            beams: self.captioner.beams,
            margin: Some(MARGIN),
            device: &chat.device,
        };
        let found = search.write(&mut decoder.beams(yield_now), 1, &start)?;
        Ok(text::sentence(&[(prompt + &grammar.text(&found[0][start.len()..])).trim()]))
    }
}

impl Scene for VlmScene {
    fn encoded(&self) -> usize {
        self.frames.dims()[0]
    }

    fn vlm(&self) -> Option<&dyn Vlm> {
        Some(self)
    }

    fn writer<'a>(&'a self, request: CaptionRequest<'a>, yield_now: Yield) -> Result<Writer<'a>> {
        let VlmCaptioner { film, guesses, .. } = self.captioner.as_ref();
        let mut decoder = self.prefix(yield_now)?.decoder(film, request.detail, guesses);
        Ok(Box::new(move |wording, yield_now| {
            self.write(&mut decoder, request.opening, wording, yield_now)
        }))
    }
}
