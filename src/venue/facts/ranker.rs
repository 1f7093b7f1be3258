//! Which of a curator's sentences, if any, answers a question.
//!
//! Networks alone take any sentence on a near subject for an answer: a date of purchase for a date of
//! making. So their scores are weighed together with the themes, the topics and the words that the two share,
//! by a softmax regression over the passages and "none of them", which `scripts/train/answers.py` fits.

use std::sync::LazyLock;

use anyhow::Result;

use super::cross_encoder::CrossEncoder;
use super::names::plain_word;
use super::question::Question;
use super::topics;
use crate::language::Pack;
use crate::language::english::inflection::singular;
use crate::language::understanding::SentenceModel;
use crate::nn::Yield;
use crate::sys::text;
use crate::venue::label::Field;

/// The cross-encoder reads this many passages, those that score highest without it.
const SHORTLIST: usize = 6;
/// Two words with a common start of this many letters are taken for forms of one.
const STEM_LETTERS: usize = 5;
/// The cross-encoder's logits beyond this say nothing more.
const SUREST_LOGIT: f32 = 6.0;
/// A passage is the answer from these log-odds, against the other passages and there being none.
const ANSWERS_FROM: f32 = 0.4;
const FEATURES: usize = 18;

static WEIGHTS: LazyLock<[f32; FEATURES]> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../weights/answers.json"))
        .expect("the built-in weights are sound")
});

pub struct Passage {
    pub text: String,
    pub source: Source,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Label,
    /// A field of the catalogue, made into a sentence.
    Field(Field),
    Venue,
}

pub struct Ranker<'a> {
    pub model: &'a SentenceModel,
    pub cross_encoder: &'a CrossEncoder,
}

/// What speaks for and against one passage.
#[derive(Debug)]
struct Evidence {
    /// The cross-encoder's log-odds that it answers.
    logit: f32,
    /// Of the two sentences' vectors, and by how much that exceeds any other passage's.
    cosine: f32,
    lead: f32,
    /// The share of the question's content words that it has, and how many of them no passage has.
    shared: f32,
    unknown: f32,
    /// The lowest cosine of any such word with the likest of the passage's words.
    weakest: f32,
    /// Whether it speaks of all the question's topics and those are narrow, or it lacks one.
    is_on_topic: bool,
    is_off_topic: bool,
    /// Whether it is on topic, and the question asks for nothing more.
    is_all_that_is_asked: bool,
    /// Whether the question wants a name, a place, a number or a reason.
    is_exact: bool,
    /// Whether it has one of that kind, if one is wanted.
    has_the_kind: Option<bool>,
    is_field: bool,
    /// Whether it is about a service that was not named.
    is_beside: bool,
    /// Whether it is about the venue, and the question speaks of neither that nor the visit.
    is_aside: bool,
    is_yes_or_no: bool,
    /// The logarithm of how much likelier the two are to share a theme than two texts at random.
    theme: f32,
}

impl Evidence {
    fn features(&self) -> [f32; FEATURES] {
        let flag = |is: bool| f32::from(u8::from(is));
        [
            1.0,
            self.logit.clamp(-SUREST_LOGIT, SUREST_LOGIT),
            self.cosine,
            self.lead,
            self.shared,
            self.unknown,
            self.weakest,
            flag(self.is_on_topic),
            flag(self.is_off_topic),
            flag(self.is_all_that_is_asked),
            flag(self.is_exact),
            flag(self.is_field),
            flag(self.is_beside),
            flag(self.is_yes_or_no),
            flag(self.has_the_kind == Some(true)),
            flag(self.has_the_kind == Some(false)),
            flag(self.is_aside),
            self.theme,
        ]
    }

    /// Against there being no answer.
    fn log_odds(&self) -> f32 {
        self.features().iter().zip(*WEIGHTS).map(|(feature, weight)| feature * weight).sum()
    }
}

impl Ranker<'_> {
    pub fn best<'p>(
        &self,
        question: &Question,
        passages: &'p [Passage],
        yield_now: Yield,
    ) -> Result<Option<&'p Passage>> {
        let mut ranked =
            Vec::from_iter(self.evidence(question, passages, yield_now)?.into_iter().zip(passages));
        ranked.sort_by(|a, b| b.0.log_odds().total_cmp(&a.0.log_odds()));
        ranked.truncate(SHORTLIST);
        for (evidence, passage) in &mut ranked {
            yield_now()?;
            evidence.logit = self.cross_encoder.logit(&question.text(), &passage.text)?;
            log::trace!(
                "passage: {}",
                serde_json::json!([question.text(), passage.text, evidence.features()])
            );
        }
        let all_odds: f32 = ranked.iter().map(|(evidence, _)| evidence.log_odds().exp()).sum();
        let best = ranked.into_iter().max_by(|a, b| a.0.log_odds().total_cmp(&b.0.log_odds()));
        let is_ahead = |own: f32| own - (1.0 + all_odds - own.exp()).ln() >= ANSWERS_FROM;
        Ok(best.filter(|(evidence, _)| is_ahead(evidence.log_odds())).map(|(_, passage)| passage))
    }

    /// One for each passage, with no logit yet.
    fn evidence(
        &self,
        question: &Question,
        passages: &[Passage],
        yield_now: Yield,
    ) -> Result<Vec<Evidence>> {
        let asked = self.model.embedder.embed_text(&question.text())?;
        let themes = self.model.themes(&question.words, &asked.sentence);
        let mut content = question.content();
        content.retain(|&at| !topics::is("knowledge", &question.words[at]));
        let words: Vec<Vec<String>> =
            passages.iter().map(|passage| text::words(&passage.text)).collect();
        let is_in = |at: usize, words: &[String]| {
            words.iter().any(|word| is_same_stem(word, &question.words[at]))
        };
        let unknown =
            content.iter().filter(|&&at| !words.iter().any(|words| is_in(at, words))).count();
        let mut all = Vec::new();
        for (Passage { text, source }, words) in passages.iter().zip(&words) {
            yield_now()?;
            let own = self.model.embedder.embed_text(text)?;
            let shared_theme: f32 = self
                .model
                .themes(words, &own.sentence)
                .iter()
                .zip(&themes)
                .map(|(a, b)| a * b)
                .sum();
            let is_off_topic =
                !matches!(source, Source::Field(_)) && !question.is_spoken_of_in(text);
            let is_on_topic = !is_off_topic && question.has_a_narrow_topic();
            all.push(Evidence {
                logit: 0.0,
                cosine: own.cosine(&asked),
                lead: 0.0,
                shared: content.iter().filter(|&&at| is_in(at, words)).count() as f32
                    / content.len().max(1) as f32,
                unknown: (unknown as f32).min(3.0),
                weakest: content
                    .iter()
                    .map(|&at| asked.likest_word(at, &own))
                    .reduce(f32::min)
                    .unwrap_or(0.5),
                is_on_topic,
                is_off_topic,
                has_the_kind: question.finds_its_kind_of_answer_in(text),
                is_aside: *source == Source::Venue
                    && !question.has("place")
                    && !question.asks_for_a_service(),
                is_all_that_is_asked: is_on_topic && question.is_plain(),
                is_exact: question.is_exact(),
                is_field: matches!(source, Source::Field(_)),
                is_beside: *source == Source::Venue && question.is_beside(text),
                is_yes_or_no: Pack::english().asks_yes_or_no(&question.words),
                theme: (shared_theme * themes.len() as f32).ln(),
            });
        }
        let cosines: Vec<f32> = all.iter().map(|evidence| evidence.cosine).collect();
        for (at, evidence) in all.iter_mut().enumerate() {
            let others = cosines.iter().enumerate().filter(|&(other, _)| other != at);
            evidence.lead = evidence.cosine - others.map(|(_, &cosine)| cosine).fold(0.0, f32::max);
        }
        Ok(all)
    }
}

fn is_same_stem(a: &str, b: &str) -> bool {
    let stem = |word: &str| {
        let word = singular(&plain_word(word)).into_owned();
        let bare = ["ing", "ed", "e"]
            .iter()
            .find_map(|ending| word.strip_suffix(ending).filter(|rest| rest.len() > 2));
        String::from_iter(bare.unwrap_or(&word).chars().take(STEM_LETTERS))
    };
    stem(a) == stem(b)
}
