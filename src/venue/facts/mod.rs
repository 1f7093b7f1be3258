//! What a venue's catalogue has for a visitor's question: works, fields, or a curator's sentence.
//!
//! ```text
//! words ─▶ a search? ─▶ which work? ─▶ a field? ─▶ a sentence? ─▶ refused, or left to the picture
//!          search.rs    reference.rs   question.rs  ranker.rs
//! ```
//!
//! `across.rs` has a shorter way for a question or a sentence that is not English.

mod across;
mod catalogue;
mod cross_encoder;
mod names;
mod question;
mod ranker;
mod reference;
mod search;
#[cfg(test)]
mod tests;
mod topics;

use std::sync::Arc;

use anyhow::Result;

use super::folder::Exhibit;
use super::label::Field;
use crate::api::answer::Side;
use crate::api::config::Config;
use crate::api::intent::{Intent, Original};
use crate::api::message::Message;
use crate::language::understanding::{Embedder, SentenceModel};
use crate::language::{Languages, Pack};
use crate::models::catalogue::ModelName;
use crate::models::on_demand::{OnDemand, Patience};
use crate::nn::Yield;
use crate::sys::text;
use across::Matcher;
pub use catalogue::Catalogue;
use catalogue::{Work, has_noun};
use cross_encoder::CrossEncoder;
use names::Name;
use question::Question;
pub use question::{may_want_a_fact, topics_of};
use ranker::{Passage, Ranker, Source};
pub use reference::Surroundings;
use reference::{Nearby, Reference};
use topics::Topic;

/// What a venue has for a question.
#[derive(Clone, Debug, PartialEq)]
pub enum Lookup {
    /// A fact, or a sentence of a text.
    Fact(String),
    /// The same, of a work that the listener may not have meant, and that must be named with it.
    FactOf(Arc<Exhibit>, String),
    /// A sentence that may be in another language than the question. `named` is as for `FactOf`.
    InALanguage {
        text: String,
        message: Message,
        named: Option<Arc<Exhibit>>,
    },
    /// The work has each of these.
    Fields(Arc<Exhibit>, Vec<Field>),
    Introduction(Arc<Exhibit>),
    /// Those that were looked for, each with its side if it is in view.
    Works(Vec<(Arc<Exhibit>, Option<Side>)>),
    /// The question could mean any of several works.
    Ambiguous,
    /// Only the catalogue could answer it, and it does not.
    NoFact,
    /// A model that would choose among the sentences is missing.
    NoModel,
    /// The catalogue does not answer it, and the picture may.
    Elsewhere,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Found {
    pub lookup: Lookup,
    /// The name of the exhibit that the question was about, if it was about one.
    pub about: Option<String>,
}

/// A clone shares the models.
#[derive(Clone)]
pub struct FactFinder {
    model: OnDemand<SentenceModel>,
    cross_encoder: OnDemand<CrossEncoder>,
    multilingual: OnDemand<Arc<Embedder>>,
    pub languages: Languages,
    patience: Patience,
}

impl From<Lookup> for Found {
    fn from(lookup: Lookup) -> Self {
        let about = match &lookup {
            Lookup::FactOf(work, _) | Lookup::Fields(work, _) | Lookup::Introduction(work) => {
                Some(work)
            }
            Lookup::Works(works) if works.len() == 1 => Some(&works[0].0),
            _ => None,
        };
        Self { about: about.map(|work| work.name.clone()), lookup }
    }
}

/// Whether a maker's field is a phrase by itself, as "Attributed to Titian" is.
pub fn is_an_attribution(maker: &str) -> bool {
    topics::has("attribution", &text::words(maker))
}

/// Whether a room's field says that the work is in none, as "Not on view" does.
pub fn is_off_show(room: &str) -> bool {
    topics::has("not shown", &text::words(room))
}

impl FactFinder {
    pub fn new(config: &Config, patience: Patience) -> Self {
        Self {
            model: OnDemand::new(ModelName::MiniLm, config, |config| {
                SentenceModel::load(config, Pack::english())
            }),
            cross_encoder: OnDemand::new(ModelName::Electra, config, CrossEncoder::load),
            multilingual: OnDemand::new(ModelName::MultilingualMiniLm, config, |config| {
                Embedder::shared(config, ModelName::MultilingualMiniLm)
            }),
            languages: Languages::default(),
            patience,
        }
    }

    pub fn look_up(
        &self,
        intent: &Intent,
        catalogue: &Catalogue,
        surroundings: &Surroundings,
        yield_now: Yield,
    ) -> Result<Found> {
        let nearby = Nearby::new(catalogue, surroundings);
        let Some(original) = &intent.original else {
            let found = self.in_english(intent, catalogue, &nearby, yield_now)?;
            let work = found.about.as_ref().and_then(|name| catalogue.work(name));
            let has_others = work.is_some_and(|work| !work.exhibit.label.translations.is_empty())
                || !catalogue.other_facts.is_empty();
            if found.lookup != Lookup::NoFact || !has_others {
                return Ok(found);
            }
            let asked = Original {
                language: "en".into(),
                intent: intent.name.clone(),
                words: intent.words.clone(),
            };
            let across = self.across(
                &asked,
                work,
                work.is_some_and(|work| !nearby.is_this(work)),
                catalogue,
                yield_now,
            )?;
            return Ok(across.filter(|across| across.lookup != Lookup::NoModel).unwrap_or(found));
        };
        let (work, is_named) = match across::resolve(intent, original, catalogue, &nearby) {
            Ok(resolved) => resolved,
            Err(lookup) => return Ok(lookup.into()),
        };
        if original.intent == "describe" {
            return Ok(Lookup::Elsewhere.into());
        }
        // A label's sentence would seem to answer "where is the chair" of a painted chair.
        let work = work.filter(|_| is_named || intent.subject.is_none());
        let is_away = work.is_some_and(|work| !nearby.is_this(work));
        Ok(match self.across(original, work, is_away, catalogue, yield_now)? {
            Some(found) if found.lookup != Lookup::NoModel || intent.is("knowledge") => found,
            _ if intent.is("knowledge") => {
                Found { lookup: Lookup::NoFact, about: work.map(|work| work.exhibit.name.clone()) }
            }
            _ => Lookup::Elsewhere.into(),
        })
    }

    /// `None` if no sentence in any language answers `question`.
    fn across(
        &self,
        question: &Original,
        work: Option<&Work>,
        must_name_the_work: bool,
        catalogue: &Catalogue,
        yield_now: Yield,
    ) -> Result<Option<Found>> {
        let Some(themes) = self.languages.themes(&question.language) else { return Ok(None) };
        let Some(embedder) = self.multilingual.get(self.patience, yield_now)? else {
            return Ok(Some(Lookup::NoModel.into()));
        };
        Matcher { embedder, themes }.look_up(
            question,
            work,
            must_name_the_work,
            catalogue,
            yield_now,
        )
    }

    fn in_english(
        &self,
        intent: &Intent,
        catalogue: &Catalogue,
        nearby: &Nearby,
        yield_now: Yield,
    ) -> Result<Found> {
        // What was passed is for the memory to say, and not for the catalogue.
        let is_of_the_past = intent.is("recall") || intent.is("recap");
        if let Some(found) =
            search::search(&intent.words, catalogue, nearby).filter(|_| !is_of_the_past)
        {
            return Ok(found.into());
        }
        let reference = reference::resolve(&intent.words, catalogue, nearby);
        let question = Question::new(&reference.words);
        let work = match reference.works[..] {
            [] => None,
            [work] => Some(work),
            _ if question.is_visible() => return Ok(Lookup::Elsewhere.into()),
            _ => return Ok(Lookup::Ambiguous.into()),
        };
        // The picture can say nothing of a work that is not in it.
        let is_away = reference.is_explicit
            && work.is_some_and(|work| nearby.side_of(work).is_none() && !nearby.is_this(work));
        if let Some(lookup) =
            work.and_then(|work| from_the_fields(&question, &reference, work, catalogue, nearby))
        {
            return Ok(lookup.into());
        }
        if !is_away && (question.is_visible() || (is_of_the_past && !reference.is_explicit)) {
            return Ok(Lookup::Elsewhere.into());
        }
        let passages = passages(&question, intent, work, &reference, catalogue);
        let lookup = match (self.choose(&question, &passages, yield_now)?, work) {
            (Ok(Passage { source: Source::Venue, text }), _) => {
                return Ok(Lookup::Fact(text.clone()).into());
            }
            (Ok(Passage { source: Source::Field(field), .. }), Some(work)) => {
                Lookup::Fields(work.exhibit.clone(), vec![*field])
            }
            (Ok(passage), Some(work)) if reference.is_guess => {
                Lookup::FactOf(work.exhibit.clone(), passage.text.clone())
            }
            (Ok(passage), _) => Lookup::Fact(passage.text.clone()),
            (Err(refusal), _) => match definition(&question, catalogue) {
                Some(definition) => definition,
                None if !is_away && question.is_left_to(intent, nearby.this.is_some()) => {
                    Lookup::Elsewhere
                }
                None => refusal,
            },
        };
        let is_about_the_visit = question.asks_for_a_service() || question.has("search");
        let about = work
            .filter(|_| reference.is_explicit || lookup != Lookup::NoFact || !is_about_the_visit);
        Ok(Found { lookup, about: about.map(|work| work.exhibit.name.clone()) })
    }

    /// One of `passages`, or why none is chosen.
    fn choose<'a>(
        &self,
        question: &Question,
        passages: &'a [Passage],
        yield_now: Yield,
    ) -> Result<Result<&'a Passage, Lookup>> {
        // A plain question needs no model if at most one passage is on its topics.
        let mut on_topic =
            passages.iter().filter(|passage| question.is_spoken_of_in(&passage.text));
        match (on_topic.next(), on_topic.next()) {
            _ if passages.is_empty() => return Ok(Err(Lookup::NoFact)),
            (only, None) if question.is_plain() => return Ok(only.ok_or(Lookup::NoFact)),
            _ => {}
        }
        let model = self.model.get(self.patience, yield_now)?;
        let Some((model, cross_encoder)) =
            model.zip(self.cross_encoder.get(self.patience, yield_now)?)
        else {
            return Ok(Err(Lookup::NoModel));
        };
        Ok(Ranker { model, cross_encoder }
            .best(question, passages, yield_now)?
            .ok_or(Lookup::NoFact))
    }
}

/// The answer to a question that asks for nothing but what the catalogue's fields hold.
fn from_the_fields(
    question: &Question,
    reference: &Reference,
    work: &Work,
    catalogue: &Catalogue,
    nearby: &Nearby,
) -> Option<Lookup> {
    let (exhibit, label) = (Arc::clone(&work.exhibit), &work.exhibit.label);
    if reference.is_explicit && question.asks_only_where() {
        return Some(Lookup::Works(vec![(exhibit, nearby.side_of(work))]));
    }
    if reference.is_explicit && question.asks_for_an_introduction() {
        return Some(Lookup::Introduction(exhibit));
    }
    let mut fields = question.fields();
    // "Is it a Rembrandt" and "is it by Rembrandt" are answered with its maker.
    if fields.is_empty() && question.is_a_guess() {
        let said = Name::new(&Vec::from_iter(
            question.content().into_iter().map(|at| question.words[at].clone()),
        ));
        let is_a_maker = catalogue
            .likest(|work| work.likeness_of_maker(&said))
            .is_some_and(|(_, likeness)| likeness == 1.0);
        let is_by = question.words[2] == "by"
            && !said.words.is_empty()
            && !question.words.contains(&"the".into());
        fields.extend((is_a_maker || is_by).then_some(Field::Maker));
    }
    fields.retain(|&field| label[field].is_some());
    (!fields.is_empty()).then_some(Lookup::Fields(exhibit, fields))
}

/// All that could answer `question`, of `work` and of the place.
fn passages(
    question: &Question,
    intent: &Intent,
    work: Option<&Work>,
    reference: &Reference,
    catalogue: &Catalogue,
) -> Vec<Passage> {
    let passage = |source| move |text: &str| Passage { text: text.to_owned(), source };
    let mut passages =
        Vec::from_iter(work.into_iter().flat_map(Work::sentences).map(passage(Source::Label)));
    // In "who painted the ceiling", a field would answer for the wrong thing.
    let names_another =
        question.content().iter().any(|&at| at > 0 && question.words[at - 1] == "the");
    let is_of_the_work = !names_another && (question.has("exhibit") || !question.has_a_topic());
    for field in Field::CATALOGUE.into_iter().filter(|_| is_of_the_work) {
        let (form, asked) =
            (Topic::named(&format!("the {}", field.key())), question.fields_asked());
        if let Some((form, value)) =
            form.zip(work.and_then(|work| work.exhibit.label[field].as_ref()))
        {
            let text = form.phrases().concat().replace("{}", value);
            let is_on_topic = asked.contains(&field) && question.is_spoken_of_in(&text);
            passages.extend(
                (is_on_topic || !question.has_a_topic())
                    .then_some(Passage { text, source: Source::Field(field) }),
            );
        }
    }
    if !question.is_only_about_an_exhibit()
        && (!reference.is_explicit || question.asks_for_a_service())
    {
        passages.extend(catalogue.facts.iter().map(String::as_str).map(passage(Source::Venue)));
    }
    // Any sentence with a place in it would seem to answer "where is the chair".
    let is_of_a_thing = ["find", "count", "presence", "prompt"].contains(&intent.name.as_str())
        && !reference.is_explicit;
    if let Some(subject) =
        intent.subject.as_ref().filter(|_| is_of_a_thing && question.may_be_of_the_view())
    {
        passages.retain(|passage| has_noun(&text::words(&passage.text), subject.noun()));
    }
    passages
}

/// The sentence in which any work's label explains the term that `question` asks after.
fn definition(question: &Question, catalogue: &Catalogue) -> Option<Lookup> {
    let term = question.term().filter(|term| !names::is_a_common_thing(term))?;
    catalogue.works.iter().filter(|work| work.exhibit.label.has_words()).find_map(|work| {
        let explains = |sentence: &&str| {
            let words = text::words(sentence);
            let at = words.windows(term.len()).position(|run| run == term);
            let beside = topics::places_of("defining", &words);
            at.is_some_and(|at| {
                beside.iter().any(|place| place.end == at || place.start == at + term.len())
            })
        };
        let sentence = work.sentences().into_iter().find(explains)?;
        Some(Lookup::FactOf(work.exhibit.clone(), sentence.to_owned()))
    })
}
