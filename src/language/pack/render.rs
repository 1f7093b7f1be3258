//! Putting messages into words, with Fluent.

use anyhow::{Result, anyhow, ensure};
use fluent_bundle::concurrent::FluentBundle;
use fluent_bundle::{FluentArgs, FluentResource, FluentValue};
use serde::Serialize;
use serde_json::{Map, Value};

use super::Pack;
use crate::api::event::Event;
use crate::api::intent::Subject;
use crate::api::message::Message;
use crate::api::statement::{self, Statement};
use crate::language::english::inflection::{plural, singular};
use crate::language::english::phrase;
use crate::sys::text;

pub(super) struct Messages(FluentBundle<FluentResource>);

/// Parts of other messages.
#[derive(Serialize, strum::EnumIter)]
#[serde(rename_all = "kebab-case")]
pub enum Says {
    /// "A dog", or "keys".
    AThing {
        thing: Subject,
    },
    /// "A chair", or "four chairs".
    SomeThings {
        count: usize,
        thing: Subject,
    },
    List {
        items: String,
        last: String,
    },
    ListItem {
        items: String,
        last: String,
    },
}

impl Messages {
    pub fn new(code: &str, source: String) -> Result<Self> {
        let resource = FluentResource::try_new(source).map_err(|(resource, errors)| {
            let line = resource.source().bytes().take(errors[0].pos.start).filter(|&b| b == b'\n');
            anyhow!("line {}: {}", line.count() + 1, errors[0])
        })?;
        let mut bundle = FluentBundle::new_concurrent(vec![code.parse()?]);
        // The marks that isolate a variable's direction would reach programs and voices.
        bundle.set_use_isolating(false);
        bundle.add_resource(resource).map_err(|errors| anyhow!("{}", errors[0]))?;
        let mut add = |name, function: fn(usize, Vec<String>) -> String| {
            bundle.add_function(name, move |arguments, _| {
                let (mut count, mut words) = (0, Vec::new());
                for argument in arguments {
                    match argument {
                        FluentValue::Number(number) => count = number.value as usize,
                        FluentValue::String(phrase) => words = text::words(phrase),
                        _ => return FluentValue::Error,
                    }
                }
                function(count, words).into()
            })
        };
        add("INDEFINITE", |_, words| phrase::with_article(&words))?;
        add("PLURAL", |_, words| inflected(words, false))?;
        add("COUNTED", |count, words| {
            format!("{} {}", phrase::spelt(count), inflected(words, count == 1))
        })?;
        add("SPELT", |count, _| phrase::spelt(count))?;
        add("NEGATED", |_, words| words.join(" ").replacen("something ", "anything ", 1))?;
        Ok(Self(bundle))
    }

    fn format(&self, id: &str, variables: &Map<String, Value>) -> Result<String> {
        match (
            id,
            variables.get("text").and_then(Value::as_str),
            variables.get("parts").and_then(Value::as_array),
        ) {
            ("verbatim", Some(text), _) => return Ok(text.into()),
            ("joined", _, Some(parts)) => {
                let parts =
                    parts.iter().map(|part| self.text_of(part)).collect::<Result<Vec<_>>>()?;
                return Ok(parts.join(" ") + variables["end"].as_str().unwrap_or_default());
            }
            _ => {}
        }
        let pattern = self.0.get_message(id).and_then(|message| message.value());
        let pattern = pattern.ok_or_else(|| anyhow!("there is no message {id:?}"))?;
        let (mut arguments, mut errors) = (FluentArgs::new(), Vec::new());
        for (name, value) in variables {
            match value.as_u64() {
                Some(number) => arguments.set(name, number),
                None => arguments.set(name, self.text_of(value)?),
            }
        }
        let text = self.0.format_pattern(pattern, Some(&arguments), &mut errors).into_owned();
        ensure!(errors.is_empty(), "the message {id:?}: {}", errors[0]);
        Ok(text)
    }

    /// A variable's value: text, a subject's words, another message, or a list of messages.
    fn text_of(&self, value: &Value) -> Result<String> {
        match (value, value["id"].as_str().zip(value["variables"].as_object())) {
            (_, Some(("", _))) => Ok(String::new()),
            (_, Some((id, variables))) => self.format(id, variables),
            (Value::Array(items), _) => {
                let texts =
                    items.iter().map(|item| self.text_of(item)).collect::<Result<Vec<_>>>()?;
                if items.iter().all(Value::is_string) {
                    Ok(texts.join(" "))
                } else {
                    self.list(texts)
                }
            }
            _ => Ok(value.as_str().map_or_else(|| value.to_string(), str::to_owned)),
        }
    }

    fn list(&self, texts: Vec<String>) -> Result<String> {
        let (count, mut texts) = (texts.len(), texts.into_iter());
        let first = texts.next().unwrap_or_default();
        texts.zip(2..).try_fold(first, |items, (last, number)| {
            let Message { id, variables } = match number == count {
                true => Says::List { items, last }.into(),
                false => Says::ListItem { items, last }.into(),
            };
            self.format(&id, &variables)
        })
    }
}

fn inflected(mut words: Vec<String>, is_one: bool) -> String {
    if let Some(noun) = words.last_mut() {
        *noun = if is_one { singular(noun).into() } else { plural(noun) };
    }
    words.join(" ")
}

impl Pack {
    /// Fails if the pack lacks `message`, or uses a variable that it does not have.
    pub fn check(&self, message: &Message) -> Result<()> {
        self.messages.format(&message.id, &message.variables).map(drop)
    }

    /// As a part of a sentence.
    pub fn phrase(&self, message: impl Into<Message>) -> String {
        let Message { id, variables } = message.into();
        self.messages.format(&id, &variables).unwrap_or_else(|error| {
            log::error!("the language pack {} has a fault: {error:#}", self.code);
            id.replace('-', " ")
        })
    }

    /// As a whole sentence. Words that are not docent's own stay exactly as they are.
    pub fn text(&self, message: impl Into<Message>) -> String {
        let message = message.into();
        let is_verbatim = message.id == Message::verbatim("").id;
        let text = self.phrase(message);
        if is_verbatim { text } else { text::capitalised(&text) }
    }

    pub fn event(&self, Statement { kind, message }: Statement) -> Event {
        let (text, (stale, unsure)) = (self.text(message), kind.marks());
        let sentence = self.marked(&text, stale, unsure);
        Event { kind, text, sentence, request_id: None, file: None }
    }

    /// `text` on one line, after its marks of age and doubt.
    pub fn marked(&self, text: &str, stale: bool, unsure: bool) -> String {
        let mut text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        if unsure {
            text = self.phrase(statement::Says::Possibly { text });
        }
        if stale { self.phrase(statement::Says::Earlier { text }) } else { text }
    }

    /// The sentence of an event that has been read back from JSON.
    pub fn sentence_of(&self, event: &Value) -> String {
        let text = event["text"].as_str().unwrap_or_default();
        self.marked(text, event["stale"] == true, event["unsure"] == true)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use serde_json::json;

    use super::*;
    use crate::api::detail::Detail;
    use crate::api::event::{Kind, Refined, Timing};

    #[test]
    fn things_are_inflected_and_listed() {
        let some = |count, name| {
            Message::from(Says::SomeThings { count, thing: Subject(text::words(name)) })
        };
        let listed =
            |things: Vec<Message>| Pack::english().messages.text_of(&json!(things)).unwrap();
        assert_eq!(
            listed(vec![some(1, "orange"), some(12, "red bus")]),
            "an orange and 12 red buses"
        );
        assert_eq!(
            listed(vec![some(2, "person"), some(1, "keys"), some(1, "tv")]),
            "two people, keys and a tv"
        );
    }

    #[test]
    fn a_listeners_words_are_never_read_as_a_message() {
        let text = "{ $text } { status } iPhone\nlabel";
        assert_eq!(Pack::english().text(Message::verbatim(text)), text);
    }

    #[test]
    fn an_event_keeps_its_wire_format_and_its_marks_are_only_in_its_sentence() {
        let frame_time = humantime::parse_rfc3339("2026-12-25T10:00:00.12Z").unwrap();
        let timing = Timing { frame_time, stamp: None, latency: Duration::from_millis(180) };
        let (prompt, detail) = ("a road".into(), Detail::Medium);
        let refined = Refined {
            id: 8,
            refines: 7,
            prompt,
            detail,
            claims: Vec::new(),
            unsure: true,
            stale: true,
            timing,
        };
        let event = Pack::english()
            .event(Statement::new(Kind::Refined(refined), Message::verbatim("A road runs.")));
        assert_eq!(event.sentence, "Earlier: Possibly: A road runs.");
        assert_eq!(
            json!(Event { request_id: Some(3.into()), ..event }),
            json!({
                "type": "refined", "id": 8, "refines": 7, "prompt": "a road", "text": "A road runs.", "detail": "medium",
                "unsure": true, "stale": true, "frame_time": "2026-12-25T10:00:00.120Z", "latency_ms": 180, "request_id": 3,
            })
        );
    }
}
