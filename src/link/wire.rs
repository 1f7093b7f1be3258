//! A command as a line: plain words, or a JSON object.

use std::time::Instant;

use anyhow::{Result, bail, ensure};
use crossbeam_channel::Sender;
use serde_json::Value;

use crate::api::command::Command;
use crate::api::event::{ErrorCode, Event, Kind};
use crate::api::request::Request;
use crate::language::{parse_command, parse_prompt};

pub const MAX_BYTES: usize = 4096;

pub fn request(line: &[u8], began: Instant) -> Request {
    if line.len() > MAX_BYTES {
        return Request::new(Err(too_long()), began);
    }
    let line = String::from_utf8_lossy(line);
    let line = line.trim_start_matches('\u{feff}').trim();
    if !line.starts_with('{') {
        return words(line, began);
    }
    let object = match serde_json::from_str::<Value>(line) {
        Ok(object) => object,
        Err(error) => return Request::new(Err(format!("That is not valid JSON: {error}.")), began),
    };
    Request {
        id: object.get("request_id").cloned(),
        question: object["text"].as_str().unwrap_or_default().trim().into(),
        ..Request::new(command(&object).map_err(|why| why.to_string()), began)
    }
}

pub fn words(said: &str, began: Instant) -> Request {
    Request {
        question: said.trim().into(),
        ..Request::new(parse_command(said).map_err(|why| why.to_string()), began)
    }
}

pub fn too_long() -> String {
    format!("A command has at most {MAX_BYTES} bytes.")
}

/// For a link that must not wait. Returns the answer if the request cannot be taken.
pub fn offer(commands: &Sender<Request>, request: Request) -> Option<Event> {
    let request_id = commands.try_send(request).err()?.into_inner().id;
    let kind = Kind::error(ErrorCode::Busy, "I am still reading earlier commands.");
    Some(Event { request_id, ..kind.into() })
}

fn command(object: &Value) -> Result<Command> {
    match (&object["text"], &object["prompt"], &object["say"]) {
        (Value::String(text), Value::Null, _) => parse_command(text),
        (Value::Null, Value::String(prompt), _) => parse_prompt(prompt).map(Command::Prompt),
        (Value::Null, Value::Null, Value::String(text)) => {
            ensure!(text.contains(char::is_alphanumeric), "There is nothing to say.");
            Ok(Command::Say(text.clone()))
        }
        _ => bail!("Send one of \"text\", \"prompt\" and \"say\", as a string."),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_json_prompt_is_never_a_command_word() {
        let read = |line: &str| request(line.as_bytes(), Instant::now());
        assert_eq!(read(r#"{"text":"stop it"}"#).command, Ok(Command::Stop));
        let prompt = parse_prompt("stop it").unwrap();
        assert_eq!(read(r#"{"prompt":"stop it"}"#).command, Ok(Command::Prompt(prompt)));
    }

    #[test]
    fn a_refusal_keeps_the_request_id() {
        let refused = request(br#"{"text":5,"request_id":"a"}"#, Instant::now());
        assert!(refused.command.is_err());
        assert_eq!(refused.id, Some("a".into()));
        assert!(request(b"{more", Instant::now()).command.is_err());
    }

    #[test]
    fn fuzz_utterances() {
        let examples = include_str!("../language/examples.txt").lines().step_by(9);
        let json = [r#"{"text":"Don’t, please!","request_id":[1]}"#, r#"{"prompt":"two cafés"}"#];
        crate::testing::fuzz(&Vec::from_iter(examples.chain(json)), |bytes| {
            if let Ok(Command::Utterance(words)) = request(bytes, Instant::now()).command {
                crate::language::read_in_every_way(&words);
            }
        });
    }
}
