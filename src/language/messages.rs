//! A pack's `messages.ftl`: putting messages into words, with Fluent.

use anyhow::{Result, anyhow, ensure};
use fluent_bundle::concurrent::FluentBundle;
use fluent_bundle::{FluentArgs, FluentResource, FluentValue};
use serde::Serialize;
use serde_json::Value;

use crate::api::event::Event;
use crate::api::intent::Subject;
use crate::api::message::Message;
use crate::api::statement::{self, Statement};
use crate::sys::text;

/// What a function that has failed gives, since Fluent would hide the failure. Unicode reserves it for such use.
const FAILED: &str = "\u{fdd0}\u{fdef}";

pub struct Messages {
    code: String,
    bundle: FluentBundle<FluentResource>,
}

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
    /// A curator's text that there is no translation of.
    OnlyIn {
        language: String,
        text: String,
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
        Ok(Self { code: code.into(), bundle })
    }

    /// A message fails if `function` gives `None`.
    pub fn add_function(
        &mut self,
        name: &str,
        function: impl Fn(&[FluentValue]) -> Option<String> + Send + Sync + 'static,
    ) -> Result<()> {
        let wrapped = self.bundle.add_function(name, move |arguments, _| {
            function(arguments).unwrap_or_else(|| FAILED.into()).into()
        });
        Ok(wrapped?)
    }

    /// As a part of a sentence.
    pub fn format(&self, message: &Message) -> Result<String> {
        let Message { id, variables } = message;
        if let Some(inner) = message.as_written() {
            return self.text_of(inner);
        }
        if let Some((parts, end)) = message.as_joined() {
            let parts = parts.iter().map(|part| self.text_of(part)).collect::<Result<Vec<_>>>()?;
            return Ok(parts.join(" ") + end);
        }
        let pattern = self.bundle.get_message(id).and_then(|message| message.value());
        let pattern = pattern.ok_or_else(|| anyhow!("there is no message {id:?}"))?;
        let (mut arguments, mut errors) = (FluentArgs::new(), Vec::new());
        for (name, value) in variables {
            match value.as_u64() {
                Some(number) => arguments.set(name, number),
                None => arguments.set(name, self.text_of(value)?.replace(FAILED, "")),
            }
        }
        let text = self.bundle.format_pattern(pattern, Some(&arguments), &mut errors).into_owned();
        ensure!(errors.is_empty(), "the message {id:?}: {}", errors[0]);
        ensure!(!text.contains(FAILED), "the message {id:?} gives a function what it cannot take");
        Ok(text)
    }

    /// A variable's value: text, a subject's words, another message, or a list of messages.
    pub fn text_of(&self, value: &Value) -> Result<String> {
        match (value, Message::in_value(value)) {
            (_, Some(message)) if message.id.is_empty() => Ok(String::new()),
            (_, Some(message)) => self.format(&message),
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
            self.format(&match number == count {
                true => Says::List { items, last }.into(),
                false => Says::ListItem { items, last }.into(),
            })
        })
    }

    /// As a whole sentence. Words that are not docent's own stay exactly as they are.
    pub fn text(&self, message: &Message) -> Result<String> {
        let text = self.format(message)?;
        Ok(if message.is_verbatim() { text } else { text::capitalised(&text) })
    }

    pub fn event(&self, Statement { kind, message }: Statement) -> Result<Event> {
        let (text, (stale, unsure)) = (self.text(&message)?, kind.marks());
        let sentence = self.marked(&text, stale, unsure)?;
        Ok(Event { sentence, language: self.code.clone(), ..Event::new(kind, text) })
    }

    /// `text` on one line, after its marks of age and doubt.
    pub fn marked(&self, text: &str, stale: bool, unsure: bool) -> Result<String> {
        let mut text = text::one_line(text);
        if unsure {
            text = self.format(&statement::Says::Possibly { text }.into())?;
        }
        if stale { self.format(&statement::Says::Earlier { text }.into()) } else { Ok(text) }
    }
}
