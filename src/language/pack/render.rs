//! Putting messages into English words.

use anyhow::Result;
use fluent_bundle::FluentValue;

use super::Pack;
use crate::api::event::Event;
use crate::api::message::Message;
use crate::api::statement::Statement;
use crate::language::english::inflection::{plural, singular};
use crate::language::english::phrase;
use crate::language::messages::Messages;
use crate::sys::text;

pub(super) fn messages(code: &str, source: String) -> Result<Messages> {
    let mut messages = Messages::new(code, source)?;
    let mut add = |name, function: fn(usize, Vec<String>) -> String| {
        messages.add_function(name, move |arguments| {
            let (mut count, mut words) = (0, Vec::new());
            for argument in arguments {
                match argument {
                    FluentValue::Number(number) => count = number.value as usize,
                    FluentValue::String(phrase) => words = text::words(phrase),
                    _ => return None,
                }
            }
            Some(function(count, words))
        })
    };
    add("INDEFINITE", |_, words| phrase::with_article(&words))?;
    add("PLURAL", |_, words| inflected(words, false))?;
    add("COUNTED", |count, words| {
        format!("{} {}", phrase::spelt(count), inflected(words, count == 1))
    })?;
    add("SPELT", |count, _| phrase::spelt(count))?;
    add("NEGATED", |_, words| words.join(" ").replacen("something ", "anything ", 1))?;
    Ok(messages)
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
        self.messages.format(message).map(drop)
    }

    /// As a part of a sentence.
    pub fn phrase(&self, message: impl Into<Message>) -> String {
        let message = message.into();
        self.messages.format(&message).unwrap_or_else(|error| self.in_place_of(&message, &error))
    }

    /// As a whole sentence.
    pub fn text(&self, message: impl Into<Message>) -> String {
        let message = message.into();
        self.messages.text(&message).unwrap_or_else(|error| self.in_place_of(&message, &error))
    }

    pub fn event(&self, statement: Statement) -> Event {
        let Statement { kind, message } = statement.clone();
        let faulty = |error| Event::new(kind, self.in_place_of(&message, &error));
        self.messages.event(statement).unwrap_or_else(faulty)
    }

    /// `text` on one line, after its marks of age and doubt.
    pub fn marked(&self, text: &str, stale: bool, unsure: bool) -> String {
        self.messages.marked(text, stale, unsure).unwrap_or_else(|_| text.into())
    }

    fn in_place_of(&self, message: &Message, error: &anyhow::Error) -> String {
        log::error!("the language pack {} has a fault: {error:#}", self.code);
        message.id.replace('-', " ")
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use serde_json::json;

    use super::*;
    use crate::api::detail::Detail;
    use crate::api::event::{Kind, Refined, Timing};
    use crate::api::intent::Subject;
    use crate::language::Says;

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
            source: Default::default(),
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
                "language": "en", "source": "local",
            })
        );
    }
}
