//! A skill's message in another language. A caption is made anew from its claims, since its text is English.

use std::fmt;
use std::sync::Arc;

use anyhow::Result;
use fluent_bundle::FluentValue;
use serde::Serialize;
use serde_json::Value;

use super::Translation;
use super::lexicon::{Lexicon, Thing};
use crate::api::answer::{Answer, AnswerKind};
use crate::api::event::{Event, Kind};
use crate::api::intent::Subject;
use crate::api::message::Message;
use crate::api::statement::{self, Statement};
use crate::language::english::answer;
use crate::language::messages::{self, Messages};
use crate::sys::text;

/// The variables that hold an English noun phrase.
const THINGS: [&str; 3] = ["thing", "what", "place"];

/// The messages that only a translated pack has.
#[derive(Serialize, strum::EnumIter)]
#[serde(rename_all = "kebab-case")]
pub enum Says {
    ThingsSeen { things: Vec<Message> },
    SeveralThings { count: usize, thing: Subject },
    ColourIs { answer: String },
}

/// The lexicon has no words for these English ones.
#[derive(Debug)]
pub struct Untranslatable(String);

impl fmt::Display for Untranslatable {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "there is no word for {:?}", self.0)
    }
}

impl std::error::Error for Untranslatable {}

pub(super) fn messages(
    code: &str,
    source: &str,
    lexicon: &Arc<Lexicon>,
    numbers: Vec<String>,
) -> Result<Messages> {
    let mut messages = Messages::new(code, source.into())?;
    for (name, is_plural) in [("NOUN", false), ("PLURAL", true)] {
        let lexicon = Arc::clone(lexicon);
        messages.add_function(name, move |arguments| {
            let [FluentValue::String(english), FluentValue::String(form)] = arguments else {
                return None;
            };
            let thing = lexicon.thing(english)?;
            let inflected =
                lexicon.inflected(Thing { is_plural: is_plural || thing.is_plural, ..thing }, form);
            inflected.inspect_err(|error| log::error!("a language pack has a fault: {error}")).ok()
        })?;
    }
    let lexicon = Arc::clone(lexicon);
    messages.add_function("COLOUR", move |arguments| {
        let [FluentValue::String(english)] = arguments else { return None };
        lexicon.colour_in_form(english, "plain").ok().map(str::to_owned)
    })?;
    messages.add_function("SPELT", move |arguments| {
        let [FluentValue::Number(number)] = arguments else { return None };
        Some(
            numbers.get(number.value as usize).cloned().unwrap_or_else(|| number.value.to_string()),
        )
    })?;
    Ok(messages)
}

impl Translation {
    /// It fails with `Untranslatable`, or because the pack lacks a message.
    pub fn event(&self, Statement { kind, mut message }: Statement) -> Result<Event> {
        if let Kind::Answer(Answer { kind: AnswerKind::Open, short, .. }) = &kind
            && Message::all_of::<answer::Says>().iter().any(|one| one.id == message.id)
        {
            message = self.brief_answer(short)?;
        }
        self.messages.event(Statement { kind, message: self.translated(message)? })
    }

    /// As a part of a sentence.
    pub fn phrase(&self, message: Message) -> Result<String> {
        self.messages.format(&self.translated(message)?)
    }

    pub fn marked(&self, text: &str, stale: bool, unsure: bool) -> Result<String> {
        self.messages.marked(text, stale, unsure)
    }

    fn translated(&self, message: Message) -> Result<Message> {
        message.rewritten(&mut |mut message| {
            if let Some(claims) = message.claims_of_caption() {
                return Ok(self.caption(&claims));
            }
            let is_one = message.variables.get("count") == Some(&1.into());
            for (_, value) in
                message.variables.iter_mut().filter(|(name, _)| THINGS.contains(&name.as_str()))
            {
                let english = self.messages.text_of(value)?;
                let thing = self.lexicon.thing(&english).filter(|thing| thing.count.is_none());
                let thing = thing.ok_or(Untranslatable(english))?;
                *value =
                    Value::from(Thing { is_plural: thing.is_plural && !is_one, ..thing }.english());
            }
            Ok(message)
        })
    }

    /// Each thing that `claims` name, once, with its colour and its number if they give those. Actions are left out.
    fn caption(&self, claims: &[String]) -> Message {
        let mut things = Vec::<Thing>::new();
        for thing in claims.iter().filter_map(|claim| self.lexicon.thing(claim)) {
            match things.iter_mut().find(|known| known.name == thing.name) {
                // A colour and a number were verified apart, and may not hold together.
                Some(known) if known.colour.is_some() || known.count.is_some() => {}
                Some(known) => *known = thing,
                None => things.push(thing),
            }
        }
        let item = |thing: &Thing| {
            let (count, thing) = (thing.count, Subject(vec![thing.english()]));
            match count {
                Some(count @ 2..) => Says::SeveralThings { count, thing }.into(),
                _ => Message::from(messages::Says::AThing { thing }),
            }
        };
        match things.is_empty() {
            true => statement::Says::ViewUnclear.into(),
            false => Says::ThingsSeen { things: things.iter().map(item).collect() }.into(),
        }
    }

    /// The model's answer to an open question, if it is a colour, a thing, or yes or no.
    fn brief_answer(&self, short: &str) -> Result<Message> {
        let (answer, words) = (short.to_owned(), text::words(short));
        let colours = Vec::from_iter(words.iter().filter_map(|word| self.lexicon.colour(word)));
        let is_a_shade = words.iter().all(|word| {
            self.lexicon.colour(word).is_some()
                || ["light", "dark", "bright"].contains(&word.as_str())
        });
        Ok(match (short, &colours[..], self.lexicon.thing(short)) {
            ("yes" | "no", ..) => answer::Says::YesOrNo { answer }.into(),
            (_, &[colour], _) if is_a_shade => Says::ColourIs { answer: colour.into() }.into(),
            (_, _, Some(thing)) => answer::Says::LooksLike { answer: thing.english() }.into(),
            _ => return Err(Untranslatable(answer).into()),
        })
    }
}
