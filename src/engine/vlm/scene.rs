//! Writing captions, and checking them and their prompts against the pictures.

use std::collections::{HashMap, VecDeque};
use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use anyhow::{Context, Result, ensure};
use candle_core::Tensor;

use super::dialogue::{Dialogue, Shown};
use super::grammar::{ABOUT_THE_PICTURE, MAX_TOKENS, QUOTING, TokenGrammar};
use super::{Adapter, claims};
use crate::command::Prompt;
use crate::config::Config;
use crate::detail::Detail;
use crate::engine::search::{self, Search};
use crate::engine::{Captioner, Scene};
use crate::nn::{Clip, Film, Pause, Task};
use crate::phrase::{self, FEMALE, MALE, PEOPLE, PRONOUNS, Thing};
use crate::question::{Question, Reply};
use crate::text;
use crate::wording::Wording;

const BEAMS: usize = 3;
/// Log-odds from the check. A thing below the first is absent, and one below the second is doubtful.
const ABSENT_BELOW: f32 = -2.0;
const SURE_FROM: f32 = 1.5;
/// Leaving a thing out of a caption does less harm than denying it, so this bar is higher.
const STRUCK_BELOW: f32 = -1.0;
/// How often a caption that names an absent thing is written again without it.
const REWRITES: usize = 2;
/// Scenes whose reading is kept, at up to 21 MB each. Any other is read again if it is asked about.
const READINGS: usize = 2;
const MOST_CHECKED: usize = 256;

pub struct VlmCaptioner {
    dialogue: Dialogue,
    film: Film,
    pieces: Vec<String>,
    stand_ins: Vec<(u32, u32)>,
    wording: Wording,
    lettering: bool,
    length: RangeInclusive<usize>,
    /// Those last used, oldest first.
    readings: Mutex<VecDeque<Arc<Shown>>>,
}

struct VlmScene {
    captioner: Arc<VlmCaptioner>,
    frames: Tensor,
    shown: Mutex<Weak<Shown>>,
    /// The log-odds of each subject that has been checked.
    checked: Mutex<HashMap<String, f32>>,
    /// Each level's caption, once it has been written.
    captions: Mutex<[Option<String>; Detail::ALL.len()]>,
}

impl VlmCaptioner {
    pub fn new(dialogue: Dialogue, adapter: &Adapter, config: &Config) -> Result<Self> {
        let (tables, shape) = (adapter.builder(&dialogue.device), &dialogue.shape);
        let film = Film::new(shape, |name| tables.get((Task::COUNT, shape.width), name))?;
        let (pieces, lettering) = (dialogue.pieces(), config.vlm.lettering);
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
            dialogue,
            film,
            pieces,
            stand_ins,
            wording,
            lettering,
            length,
            readings: Mutex::default(),
        })
    }
}

impl Captioner for VlmCaptioner {
    fn scene(self: Arc<Self>, clip: Clip, pause: Pause) -> Result<Arc<dyn Scene>> {
        let (shown, checked, captions) = Default::default();
        let scene = VlmScene { captioner: self, frames: clip.features, shown, checked, captions };
        scene.shown(pause)?;
        Ok(Arc::new(scene))
    }
}

impl VlmScene {
    fn shown(&self, pause: Pause) -> Result<Arc<Shown>> {
        let make_room = || {
            let mut readings = lock(&self.captioner.readings);
            let excess = (readings.len() + 1).saturating_sub(READINGS);
            readings.drain(..excess);
        };
        let kept = lock(&self.shown).upgrade();
        let shown = match kept {
            Some(shown) => shown,
            None => {
                make_room();
                Arc::new(self.captioner.dialogue.show(&self.frames, pause)?)
            }
        };
        *lock(&self.shown) = Arc::downgrade(&shown);
        lock(&self.captioner.readings).retain(|other| !Arc::ptr_eq(other, &shown));
        make_room();
        lock(&self.captioner.readings).push_back(Arc::clone(&shown));
        Ok(shown)
    }

    fn odds(&self, subjects: &[String]) -> Result<Vec<f32>> {
        let mut checked = lock(&self.checked);
        // Prompts are the user's own, so there is no end to them.
        if checked.len() > MOST_CHECKED {
            checked.clear();
        }
        let mut new = subjects.to_vec();
        new.retain(|subject| !checked.contains_key(subject));
        if !new.is_empty() {
            let VlmCaptioner { dialogue, film, .. } = self.captioner.as_ref();
            let (_, odds) = dialogue.answer(&*self.shown(&mut || Ok(()))?, film, &[], &new)?;
            for (subject, odds) in
                new.into_iter().zip(odds.context("the check gave no answer")?.to_vec1::<f32>()?)
            {
                ensure!(odds.is_finite(), "the network's output is not a number");
                log::debug!("log-odds of {subject}: {odds:.2}");
                checked.insert(subject, odds);
            }
        }
        Ok(subjects.iter().map(|subject| checked[subject]).collect())
    }

    fn invented(&self, things: Vec<Thing>) -> Result<Vec<Thing>> {
        let odds = self.odds(&things.iter().map(Thing::to_string).collect::<Vec<_>>())?;
        Ok(things
            .into_iter()
            .zip(odds)
            .filter(|&(_, odds)| odds < STRUCK_BELOW)
            .map(|(thing, _)| thing)
            .collect())
    }

    fn write(
        &self,
        prompt: &[String],
        detail: Detail,
        wording: &Wording,
        pause: Pause,
    ) -> Result<String> {
        let VlmCaptioner { dialogue, film, pieces, stand_ins, lettering, .. } =
            self.captioner.as_ref();
        let (opening, closing, lettering) = (dialogue.opening, dialogue.closing, *lettering);
        let length = self.captioner.length.clone();
        let grammar =
            TokenGrammar { pieces, opening, closing, stand_ins, wording, lettering, length };
        let prompt = text::capitalised(&prompt.join(" "));
        let start = dialogue.encode(format!(" {prompt}").trim_end())?;
        let search = Search { grammar: &grammar, beams: BEAMS, device: &dialogue.device };
        let shown = self.shown(pause)?;
        let found = search.write(&mut dialogue.writing(&shown, film, detail, pause), 1, &start)?;
        Ok(text::sentence(&[(prompt + &grammar.text(&found[0][start.len()..])).trim()]))
    }

    /// A caption without the things that the check says are not there.
    fn write_checked(&self, prompt: &[String], detail: Detail, pause: Pause) -> Result<String> {
        let mut wording = self.captioner.wording.clone();
        for _ in 0..REWRITES {
            let caption = self.write(prompt, detail, &wording, pause)?;
            let invented =
                self.invented(claims::of_caption(&phrase::words(&caption), prompt.len()))?;
            if invented.is_empty() {
                return Ok(caption);
            }
            log::debug!("writing again without {invented:?}: {caption}");
            for thing in invented {
                if thing == Thing::person() {
                    wording.ban(&[MALE, FEMALE, PEOPLE, PRONOUNS].concat());
                }
                wording.ban(&[thing.head()]);
            }
        }
        self.write(prompt, detail, &wording, pause)
    }

    fn refine(&self, prompt: &Prompt, detail: Detail, pause: Pause) -> Result<Reply> {
        let words = prompt.words();
        let mut quoting = Wording::default();
        quoting.ban(QUOTING);
        if !self.captioner.lettering && !quoting.allows_all(words) {
            return Ok(Reply::Declined("I am set not to read lettering."));
        }
        let claims = claims::of_prompt(words);
        let odds = self.odds(&claims)?;
        if let Some(at) = odds.iter().position(|&odds| odds < ABSENT_BELOW) {
            return Ok(Reply::NotSeen(claims[at].clone()));
        }
        let unsure = odds.iter().any(|&odds| odds < SURE_FROM);
        Ok(Reply::Sentence { text: self.write_checked(words, detail, pause)?, unsure })
    }
}

impl Scene for VlmScene {
    fn encoded(&self) -> usize {
        self.frames.dims()[0]
    }

    fn ask(&self, question: &Question, pause: Pause) -> Result<Reply> {
        match *question {
            Question::Caption(detail) => {
                let known = &mut lock(&self.captions)[detail as usize];
                let text =
                    known.take().map_or_else(|| self.write_checked(&[], detail, pause), Ok)?;
                Ok(Reply::Sentence { text: known.insert(text).clone(), unsure: false })
            }
            Question::Refine { ref prompt, detail, .. } => self.refine(prompt, detail, pause),
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
