//! Writing captions, and checking them and their prompts against the pictures.

use std::collections::{HashMap, VecDeque};
use std::ops::RangeInclusive;
use std::sync::{Arc, Weak};

use anyhow::Result;
use candle_core::{DType, Tensor};
use parking_lot::Mutex;

use super::chat::{Chat, PrefixCache};
use super::decoder::CaptionDecoder;
use super::grammar::{ABOUT_THE_PICTURE, MAX_TOKENS, QUOTING, TokenGrammar};
use super::{Adapter, claims};
use crate::api::config::Config;
use crate::api::detail::Detail;
use crate::engine::dialogue::Dialogue;
use crate::engine::question::{Question, Reply};
use crate::engine::search::{self, Search};
use crate::engine::{Captioner, Scene};
use crate::language::phrase::{self, Thing};
use crate::language::wording::Wording;
use crate::nn::{Clip, Film, Task, Yield};
use crate::sys::text;

const BEAMS: usize = 3;
/// Log-odds from the check. Leaving a thing out of a caption does less harm than denying it, so this
/// is above the limit of `Presence::Absent`.
const STRUCK_BELOW: f32 = -1.0;
/// How often a caption that names an absent thing is written again without it.
const REWRITES: usize = 2;
/// Scenes whose key-value cache is kept, at up to 21 MB each. That of any other is made again if it is asked about.
const KEPT_CACHES: usize = 2;

pub struct VlmCaptioner {
    chat: Chat,
    film: Film,
    /// Changes nothing, so that the model answers as it was published.
    no_film: Film,
    pieces: Vec<String>,
    stand_ins: Vec<(u32, u32)>,
    wording: Wording,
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
    /// Each level's caption, once it has been written.
    captions: Mutex<[Option<String>; Detail::ALL.len()]>,
    /// Words that its captions must do without, unless a prompt starts them.
    banned: Mutex<Vec<String>>,
}

mod dialogue;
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
        let mut wording = Wording::new(&config.wording);
        wording.ban(ABOUT_THE_PICTURE);
        wording.ban(if lettering { &[] } else { QUOTING });
        let stand_ins = search::stand_ins(&pieces, |piece| {
            let word = piece.strip_prefix(' ')?;
            let other = wording.stand_in(&word.to_lowercase())?;
            let is_capital = word.starts_with(char::is_uppercase);
            Some(format!(" {}", if is_capital { text::capitalised(other) } else { other.into() }))
        });
        let length = config.vlm.tokens.map_or(1..=MAX_TOKENS, |tokens| tokens - 1..=tokens - 1);
        Ok(Self {
            chat,
            film,
            no_film,
            pieces,
            stand_ins,
            wording,
            lettering,
            length,
            caches: Mutex::default(),
        })
    }
}

impl Captioner for VlmCaptioner {
    fn scene(self: Arc<Self>, clip: Clip, yield_now: Yield) -> Result<Arc<dyn Scene>> {
        let (prefix, checked, captions, banned) = Default::default();
        let scene =
            VlmScene { captioner: self, frames: clip.features, prefix, checked, captions, banned };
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

    fn invented(&self, things: Vec<Thing>, yield_now: Yield) -> Result<Vec<Thing>> {
        let odds =
            self.odds(&things.iter().map(Thing::to_string).collect::<Vec<_>>(), yield_now)?;
        Ok(things
            .into_iter()
            .zip(odds)
            .filter(|&(_, odds)| odds < STRUCK_BELOW)
            .map(|(thing, _)| thing)
            .collect())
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
        let search =
            Search { grammar: &grammar, beams: BEAMS, stops_early: true, device: &chat.device };
        let found = search.write(&mut decoder.beams(yield_now), 1, &start)?;
        Ok(text::sentence(&[(prompt + &grammar.text(&found[0][start.len()..])).trim()]))
    }

    /// A caption without the things that the check says are not there.
    fn write_checked(&self, prompt: &[String], detail: Detail, yield_now: Yield) -> Result<String> {
        let mut wording = self.captioner.wording.clone();
        if prompt.is_empty() {
            self.banned.lock().iter().for_each(|word| wording.ban(&[word.as_str()]));
        }
        let VlmCaptioner { chat, film, .. } = self.captioner.as_ref();
        let decoder = &mut chat.decoder(&*self.prefix(yield_now)?, film, detail);
        for _ in 0..REWRITES {
            let caption = self.write(decoder, prompt, &wording, yield_now)?;
            let invented = self
                .invented(claims::of_caption(&phrase::words(&caption), prompt.len()), yield_now)?;
            if invented.is_empty() {
                return Ok(caption);
            }
            log::debug!("writing again without {invented:?}: {caption}");
            for thing in invented {
                if thing == Thing::person() {
                    wording.ban(&phrase::words_for_people());
                }
                wording.ban(&[thing.head()]);
            }
        }
        self.write(decoder, prompt, &wording, yield_now)
    }
}

impl Scene for VlmScene {
    fn encoded(&self) -> usize {
        self.frames.dims()[0]
    }

    fn dialogue(&self) -> Option<&dyn Dialogue> {
        Some(self)
    }

    fn ask(&self, question: &Question, yield_now: Yield) -> Result<Reply> {
        match *question {
            Question::Caption(detail) => Ok(Reply::Sentence {
                text: self.checked_caption(detail, yield_now)?,
                unsure: false,
            }),
            Question::Refine { ref prompt, detail, .. } => {
                self.refine(prompt, detail, &mut |_, odds, _| Ok(odds), yield_now)
            }
        }
    }
}
