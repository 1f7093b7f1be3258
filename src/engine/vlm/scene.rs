//! Writing captions, and checking them and their prompts against the pictures.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};

use super::dialogue::{Dialogue, Shown};
use super::grammar::{ABOUT_THE_PICTURE, QUOTING, TokenGrammar};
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

pub struct VlmCaptioner {
    dialogue: Dialogue,
    film: Film,
    pieces: Vec<String>,
    stand_ins: Vec<(u32, u32)>,
    wording: Wording,
    lettering: bool,
}

struct VlmScene {
    captioner: Arc<VlmCaptioner>,
    shown: Shown,
    encoded: usize,
    /// The log-odds of each subject checked for the captions.
    checked: Mutex<HashMap<String, f32>>,
}

impl VlmCaptioner {
    pub fn new(dialogue: Dialogue, adapter: &Adapter, config: &Config) -> Result<Self> {
        let (tables, shape) = (adapter.builder(&dialogue.device), dialogue.shape());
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
        Ok(Self { dialogue, film, pieces, stand_ins, wording, lettering })
    }
}

impl Captioner for VlmCaptioner {
    fn scene(self: Arc<Self>, clip: Clip, pause: Pause) -> Result<Arc<dyn Scene>> {
        let (shown, encoded) = (self.dialogue.show(&clip.features, pause)?, clip.positions.len());
        Ok(Arc::new(VlmScene { captioner: self, shown, encoded, checked: Mutex::default() }))
    }
}

impl VlmScene {
    fn odds(&self, subjects: &[String]) -> Result<Vec<f32>> {
        if subjects.is_empty() {
            return Ok(Vec::new());
        }
        let VlmCaptioner { dialogue, film, .. } = self.captioner.as_ref();
        let (_, odds) = dialogue.answer(&self.shown, film, &[], subjects)?;
        let odds: Vec<f32> = odds.context("the check gave no answer")?.to_vec1()?;
        for (subject, odds) in subjects.iter().zip(&odds) {
            log::debug!("log-odds of {subject}: {odds:.2}");
        }
        Ok(odds)
    }

    fn invented(&self, mut things: Vec<Thing>) -> Result<Vec<Thing>> {
        let mut checked = self.checked.lock().unwrap_or_else(PoisonError::into_inner);
        let mut new: Vec<String> = things.iter().map(Thing::to_string).collect();
        new.retain(|subject| !checked.contains_key(subject));
        let odds = self.odds(&new)?;
        checked.extend(new.into_iter().zip(odds));
        things.retain(|thing| checked[&thing.to_string()] < STRUCK_BELOW);
        Ok(things)
    }

    fn write(&self, prompt: &[String], detail: Detail, wording: &Wording) -> Result<String> {
        let VlmCaptioner { dialogue, film, pieces, stand_ins, lettering, .. } =
            self.captioner.as_ref();
        let (opening, closing, lettering) = (dialogue.opening, dialogue.closing, *lettering);
        let grammar = TokenGrammar { pieces, opening, closing, stand_ins, wording, lettering };
        let prompt = text::capitalised(&prompt.join(" "));
        let start = dialogue.encode(format!(" {prompt}").trim_end())?;
        let search = Search { grammar: &grammar, beams: BEAMS, device: &dialogue.device };
        let found = search.run(dialogue.writing(&self.shown, film, detail), 1, &start)?;
        Ok(text::sentence(&[(prompt + &grammar.text(&found[0][start.len()..])).trim()]))
    }

    /// A caption without the things that the check says are not there.
    fn write_checked(&self, prompt: &[String], detail: Detail) -> Result<String> {
        let mut wording = self.captioner.wording.clone();
        for _ in 0..REWRITES {
            let caption = self.write(prompt, detail, &wording)?;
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
        self.write(prompt, detail, &wording)
    }

    fn refine(&self, prompt: &Prompt, detail: Detail) -> Result<Reply> {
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
        Ok(Reply::Sentence { text: self.write_checked(words, detail)?, unsure })
    }
}

impl Scene for VlmScene {
    fn encoded(&self) -> usize {
        self.encoded
    }

    fn ask(&self, question: &Question) -> Result<Reply> {
        match *question {
            Question::Caption(detail) => {
                Ok(Reply::Sentence { text: self.write_checked(&[], detail)?, unsure: false })
            }
            Question::Refine { ref prompt, detail, .. } => self.refine(prompt, detail),
        }
    }
}
