//! Finding an answer when the question or the curator's sentence is not English.
//!
//! The topics and the cross-encoder read only English. Here the multilingual sentence model compares the two.

use std::sync::{Arc, LazyLock};

use anyhow::Result;

use super::catalogue::{Catalogue, Work};
use super::names::Name;
use super::question::Question;
use super::reference::Nearby;
use super::{Found, Lookup};
use crate::api::intent::{Intent, Original};
use crate::api::message::{Message, Versions};
use crate::language::understanding::Embedder;
use crate::language::{Classifier, Features};
use crate::nn::Yield;
use crate::sys::text;

/// A sentence is the answer from these log-odds, against the others and there being none.
const ANSWERS_FROM: f32 = 1.5;
/// The most words that are tried as a title.
const LONGEST_TITLE: usize = 8;
const FEATURES: usize = 7;

static WEIGHTS: LazyLock<[f32; FEATURES]> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../weights/answers-across.json"))
        .expect("the built-in weights are sound")
});

pub struct Matcher<'a> {
    pub embedder: &'a Embedder,
    pub themes: &'a Classifier,
}

struct Sentence {
    text: String,
    /// `None` for the venue's main texts.
    language: Option<String>,
    is_of_the_place: bool,
}

/// The work that `words` name by a title in any language, and where they name it.
fn named<'a>(
    words: &[String],
    catalogue: &'a Catalogue,
    nearby: &Nearby<'a>,
) -> Option<Vec<&'a Work>> {
    let lengths = (1..=words.len().min(LONGEST_TITLE)).rev();
    let works = lengths.flat_map(|length| words.windows(length)).find_map(|run| {
        let said = Name::new(run);
        // A foreign word may sound like a short English title by chance.
        let least = if run.len() > 1 { 0.0 } else { 1.0 };
        let likeness = |title: &Name| title.likeness(&said).filter(|&likeness| likeness >= least);
        catalogue.likest(|work| {
            work.other_titles.iter().chain([&work.title]).filter_map(likeness).reduce(f32::max)
        })
    });
    works.map(|(works, _)| nearby.narrowed(works))
}

/// The work that `original` is about and whether it names that, or else an answer that needs no sentence.
pub fn resolve<'a>(
    intent: &Intent,
    original: &Original,
    catalogue: &'a Catalogue,
    nearby: &Nearby<'a>,
) -> Result<(Option<&'a Work>, bool), Lookup> {
    // "Where is the chair" is for the picture, though a chair be in the catalogue.
    let is_of_a_thing = |work: &Work| intent.subject.is_some() && work.title.words.len() == 1;
    let (work, is_named) = match named(&original.words, catalogue, nearby).as_deref() {
        Some(&[work]) if !is_of_a_thing(work) => (Some(work), true),
        Some([_, _, ..]) if intent.subject.is_none() => return Err(Lookup::Ambiguous),
        _ => (nearby.this.or(nearby.discussed), false),
    };
    let Some(work) = work else { return Ok((None, false)) };
    let (exhibit, mut fields) = (Arc::clone(&work.exhibit), Question::new(&intent.words).fields());
    fields.retain(|&field| {
        intent.is("knowledge")
            && exhibit.label.in_any_language().any(|label| label[field].is_some())
    });
    match original.intent.as_str() {
        "find" | "presence" if is_named => {
            Err(Lookup::Works(vec![(exhibit, nearby.side_of(work))]))
        }
        "describe" | "prompt" if is_named => Err(Lookup::Introduction(exhibit)),
        _ if !fields.is_empty() => Err(Lookup::Fields(exhibit, fields)),
        _ => Ok((Some(work), is_named)),
    }
}

impl Matcher<'_> {
    /// The sentence of `work` or of the place that answers `question`. One in its own language is preferred.
    pub fn look_up(
        &self,
        question: &Original,
        work: Option<&Work>,
        must_name_the_work: bool,
        catalogue: &Catalogue,
        yield_now: Yield,
    ) -> Result<Option<Found>> {
        let (own, others): (Vec<_>, Vec<_>) = sentences(work, catalogue)
            .into_iter()
            .partition(|one| one.language.as_deref().unwrap_or("en") == question.language);
        // The English ones have been weighed already for an English question, and better.
        let own = if question.language == "en" { Vec::new() } else { own };
        for sentences in [own, others] {
            let Some(Sentence { text, language, is_of_the_place }) =
                self.best(question, sentences, yield_now)?
            else {
                continue;
            };
            let said = Message::verbatim(&text);
            let versions = match language {
                Some(code) => {
                    Versions { by_language: [(code, said)].into(), ..Versions::default() }
                }
                None => Versions { base: Some(said), ..Versions::default() },
            };
            let work = work.filter(|_| !is_of_the_place).map(|work| &work.exhibit);
            let (message, named) =
                (Message::in_versions(versions), work.filter(|_| must_name_the_work).cloned());
            let about = work.map(|work| work.name.clone());
            return Ok(Some(Found { lookup: Lookup::InALanguage { text, message, named }, about }));
        }
        Ok(None)
    }

    fn best(
        &self,
        question: &Original,
        sentences: Vec<Sentence>,
        yield_now: Yield,
    ) -> Result<Option<Sentence>> {
        let asked = self.embedder.embed_text(&(question.words.join(" ") + "?"))?;
        let themes = |words: &[String], embedding: &[f32]| {
            self.themes.probabilities(&Features::of_translated(words, embedding))
        };
        let (of_question, mut odds) = (themes(&question.words, &asked.sentence), Vec::new());
        for Sentence { text, is_of_the_place, .. } in &sentences {
            yield_now()?;
            let own = self.embedder.embed_text(text)?;
            let shared: f32 = themes(&text::words(text), &own.sentence)
                .iter()
                .zip(&of_question)
                .map(|(a, b)| a * b)
                .sum();
            let mut likest =
                Vec::from_iter((0..asked.words.len()).map(|at| asked.likest_word(at, &own)));
            likest.sort_by(f32::total_cmp);
            let features: [f32; FEATURES] = [
                1.0,
                own.cosine(&asked),
                (shared * of_question.len() as f32).ln(),
                likest.last().copied().unwrap_or_default(),
                likest.first().copied().unwrap_or_default(),
                f32::from(u8::from(*is_of_the_place)),
                of_question.iter().copied().fold(0.0, f32::max),
            ];
            log::trace!(
                "passage: {}",
                serde_json::json!([question.words.join(" ") + "?", text, features])
            );
            odds.push(
                features
                    .iter()
                    .zip(*WEIGHTS)
                    .map(|(feature, weight)| feature * weight)
                    .sum::<f32>()
                    .exp(),
            );
        }
        let all: f32 = odds.iter().sum();
        let best = odds.into_iter().zip(sentences).max_by(|a, b| a.0.total_cmp(&b.0));
        Ok(best
            .filter(|(own, _)| (own / (1.0 + all - own)).ln() >= ANSWERS_FROM)
            .map(|(_, sentence)| sentence))
    }
}

/// All that `work` and the place have, in every language.
fn sentences(work: Option<&Work>, catalogue: &Catalogue) -> Vec<Sentence> {
    let mut all = Vec::new();
    let mut add = |language: Option<&String>, texts: Vec<&str>, is_of_the_place| {
        let sentence = |text: &str| Sentence {
            text: text.into(),
            language: language.cloned(),
            is_of_the_place,
        };
        all.extend(texts.into_iter().map(sentence));
    };
    if let Some(label) = work.map(|work| &work.exhibit.label) {
        add(None, label.sentences("en"), false);
        label
            .translations
            .iter()
            .for_each(|(code, label)| add(Some(code), label.sentences(code), false));
    }
    add(None, catalogue.facts.iter().map(String::as_str).collect(), true);
    for (code, facts) in &catalogue.other_facts {
        add(Some(code), facts.iter().map(String::as_str).collect(), true);
    }
    all
}
