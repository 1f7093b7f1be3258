//! The large signs that a walk passes. One is told once it has been read the same in two frames.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::api::answer::{Claim, Reason, Side};
use crate::api::config::EngineKind;
use crate::api::detail::Detail;
use crate::api::event::{Caption, Kind};
use crate::api::intent::Intent;
use crate::api::statement::Statement;
use crate::capture::{Thumbnail, Timestamp};
use crate::engine::reader::Extent;
use crate::nn::Yield;
use crate::page::{Legibility, Line, Page, legibility};
use crate::skills::describe::timing;
use crate::skills::{Chore, Failure, Job, Reply, Skill, Step, Turn, World};
use crate::sys::text;

/// Each look is paid for with a rest of this many times its length, so that all take at most a tenth of the time.
const REST: u32 = 9;
/// The second look at a new sign may be taken before the first is paid for, but no further in advance than this.
const MOST_OWED: Duration = Duration::from_secs(6);
/// A sign has at least this many letters, and at most this many words.
const LEAST_LETTERS: usize = 3;
const MOST_WORDS: usize = 6;

#[derive(Default)]
pub struct Signs {
    rests_until: Option<Instant>,
    /// The new signs of the last look, and its view.
    unconfirmed: Vec<String>,
    last_frame: Option<Arc<Thumbnail>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SignSearch {
    /// The sign that is told. It is settled once the look has ended.
    told: String,
}

pub struct Searched {
    signs: Vec<Line>,
    taken: Timestamp,
    took: Duration,
}

#[derive(Serialize, strum::EnumIter)]
#[serde(rename_all = "kebab-case")]
pub enum Says {
    SignSeenOnSide { text: String, side: Side },
}

impl Skill for Signs {
    type Job = SignSearch;
    type Says = Says;

    fn serve(&mut self, _: &Intent, _: &mut Turn) -> Step<SignSearch> {
        Step::Pass
    }

    fn chore(&mut self, turn: &mut Turn) -> Chore<SignSearch> {
        let (now, narration) = (turn.now, &turn.config.narration);
        let is_wanted = narration.signs
            && turn.config.engine == EngineKind::Vlm
            && !turn.is_stopped
            && !turn.has_ended;
        let credit = if self.unconfirmed.is_empty() { Duration::ZERO } else { MOST_OWED };
        let is_due = self.rests_until.is_none_or(|until| now + credit >= until)
            && !turn.is_answering
            && !turn.is_at_work;
        let Some(view) =
            turn.camera.view().filter(|_| is_wanted && is_due && turn.camera.is_travelling(now))
        else {
            return Chore::None;
        };
        // A slow camera repeats its frames, and the same frame confirms nothing.
        if view.is_blurred()
            || self.last_frame.as_ref().is_some_and(|last| !view.has_moved_from(last))
        {
            return Chore::None;
        }
        self.last_frame = Some(view.clone());
        if self.unconfirmed.is_empty() {
            Chore::Start(SignSearch::default(), None)
        } else {
            Chore::StartFirst(SignSearch::default())
        }
    }

    fn finish_chore(
        &mut self,
        _: SignSearch,
        result: Result<Option<Searched>, Failure>,
        turn: &mut Turn,
    ) {
        let (Ok(Some(searched)), now) = (result, turn.now) else { return };
        self.rests_until = Some(
            self.rests_until.map_or(now, |until| until.max(now - searched.took) + searched.took)
                + REST * searched.took,
        );
        let mut new: Vec<String> = searched.signs.iter().map(Line::text).collect();
        new.retain(|text| {
            turn.wording.allows_all(&text::words(text)) && !turn.beliefs.has_read(text, now)
        });
        let before = std::mem::replace(&mut self.unconfirmed, new);
        let Some(told) = self.unconfirmed.extract_if(.., |text| before.contains(text)).next()
        else {
            return;
        };
        turn.beliefs.read(&told, now);
        if turn.speech.is_silent() && !turn.is_answering && !turn.exhibits.is_at_one(now) {
            turn.began = searched.taken.instant;
            let job = SignSearch { told };
            let mut statement = job.tell(Some(searched));
            turn.stamp(&mut statement);
            turn.say(Reply { statement, record: Some(job.record(&turn.inputs)) });
        }
    }

    fn interrupt(&mut self) {
        self.unconfirmed.clear();
    }
}

impl Job for SignSearch {
    /// `None` if there was no frame, or the reader's model has not been fetched.
    type Result = Option<Searched>;
    const KIND: &'static str = "sign";

    fn run(&self, world: &mut World, yield_now: Yield) -> Result<Option<Searched>> {
        let models = world.models;
        let reader = if models.has_reader() { models.reader(yield_now)? } else { None };
        let (Some(reader), Some((picture, taken)), began) =
            (reader, world.present(), Instant::now())
        else {
            return Ok(None);
        };
        let mut signs =
            Page::of(&reader.read(&picture, Extent::Signs, yield_now)?, picture.size()).lines;
        signs.retain(|line| {
            let letters = line.text().chars().filter(|c| c.is_alphabetic()).count();
            letters >= LEAST_LETTERS
                && line.words.len() <= MOST_WORDS
                && line.words.iter().all(|word| legibility(word) == Legibility::Sure)
        });
        log::debug!("looked for signs for {:.0?}", began.elapsed());
        Ok(Some(Searched { signs, taken, took: began.elapsed() }))
    }

    fn tell(&self, searched: Option<Searched>) -> Statement {
        let found = searched.and_then(|searched| {
            Some((
                searched.signs.into_iter().find(|line| line.text() == self.told)?,
                searched.taken,
            ))
        });
        let Some((line, taken)) = found else { return Statement::cannot_tell(Reason::NoText) };
        let (text, side) = (line.text(), Side::at((line.bounds[0] + line.bounds[2]) / 2.0));
        let confidence = line.words.iter().map(|word| word.probability).product();
        let (claims, timing) =
            (vec![Claim { name: "sign".into(), confidence, side: Some(side) }], timing(taken));
        let caption = Caption {
            id: 0,
            detail: Detail::Low,
            engine: EngineKind::Vlm,
            source: Default::default(),
            frames: 1,
            encoded: 1,
            claims,
            unsure: false,
            stale: false,
            timing,
        };
        Statement::new(Kind::Caption(caption), Says::SignSeenOnSide { text, side })
    }
}
