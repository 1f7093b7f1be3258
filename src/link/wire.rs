//! A command as a line: plain words, or a JSON object.

use std::time::{Duration, Instant};

use crossbeam_channel::Sender;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::api::event::{ErrorCode, Event};
use crate::api::intent::Intent;
use crate::api::request::{Command, Request};
use crate::api::statement::Statement;
use crate::language::{Language, Pack, PackFolder};

pub const MAX_BYTES: usize = 4096;
/// The daemon's loop never blocks, so room comes well within this.
const ALERT_WAITS: Duration = Duration::from_secs(1);

/// It has one of `text`, `prompt` and `say`.
#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "Command")]
#[schemars(extend("oneOf" = [{"required": ["text"]}, {"required": ["prompt"]}, {"required": ["say"]}]))]
pub struct JsonCommand {
    /// Anything that a listener could say.
    #[schemars(example = &"where is the door")]
    text: Option<String>,
    /// One to four words, which are never read as a command.
    #[schemars(example = &"stop sign")]
    prompt: Option<String>,
    /// It is spoken as it is, in its turn.
    say: Option<String>,
    /// The code of the language to answer in, if docent has it, whatever language `text` is in.
    #[expect(dead_code, reason = "it is no part of the command")]
    language: Option<String>,
    /// Any value, which the answer echoes.
    #[expect(dead_code, reason = "it is read first, so that a refusal echoes it too")]
    request_id: Option<Value>,
}

#[derive(Serialize, strum::EnumIter)]
#[serde(rename_all = "kebab-case")]
pub enum Says {
    TooManyBytes { most: usize },
    NotJson { cause: String },
    WrongKeys,
    NothingToSay,
    LinkBusy,
}

pub fn request(line: &[u8], began: Instant) -> Request {
    let unreadable = |why: Says| Request::new(Command::Unreadable(why.into()), began);
    if line.len() > MAX_BYTES {
        return unreadable(Says::TooManyBytes { most: MAX_BYTES });
    }
    let line = String::from_utf8_lossy(line);
    let line = line.trim_start_matches('\u{feff}').trim();
    if !line.starts_with('{') {
        return Request::new(Command::Words(line.into()), began);
    }
    match serde_json::from_str::<Value>(line) {
        Ok(object) => Request {
            id: object.get("request_id").cloned(),
            language: object.get("language").and_then(Value::as_str).map(str::to_lowercase),
            ..Request::new(command(object), began)
        },
        Err(error) => unreadable(Says::NotJson { cause: error.to_string() }),
    }
}

/// The answer to a command that was too long to be read at all.
pub fn too_long() -> Event {
    Pack::english()
        .event(Statement::error(ErrorCode::BadCommand, Says::TooManyBytes { most: MAX_BYTES }))
}

/// For a link that must not wait. Returns the answer if the request cannot be taken.
/// A fixed phrase that calls for a person waits for room.
pub fn offer(commands: &Sender<Request>, request: Request) -> Option<Event> {
    let mut refused = commands.try_send(request).err()?.into_inner();
    let languages = PackFolder::built_in_codes().filter_map(Language::built_in);
    if languages
        .filter_map(|one| one.understand_at_once(&refused.command)?.ok())
        .any(|intent| intent.is_alert())
    {
        refused = commands.send_timeout(refused, ALERT_WAITS).err()?.into_inner();
    }
    Some(Event {
        request_id: refused.id,
        ..Pack::english().event(Statement::error(ErrorCode::Busy, Says::LinkBusy))
    })
}

fn command(object: Value) -> Command {
    let keys = serde_json::from_value(object)
        .map(|JsonCommand { text, prompt, say, .. }| (text, prompt, say));
    match keys {
        Ok((Some(text), None, _)) => Command::Words(text),
        Ok((None, Some(prompt), _)) => Command::Prompt(prompt),
        Ok((None, None, Some(text))) if text.contains(char::is_alphanumeric) => {
            Command::Intent(Intent { words: vec![text], ..Intent::named("say") })
        }
        Ok((None, None, Some(_))) => Command::Unreadable(Says::NothingToSay.into()),
        _ => Command::Unreadable(Says::WrongKeys.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::understanding::tests::UNDERSTANDER;

    #[test]
    fn a_refusal_keeps_the_request_id() {
        let refused = request(br#"{"text":5,"request_id":"a"}"#, Instant::now());
        assert_eq!(
            (refused.command, refused.id),
            (Command::Unreadable(Says::WrongKeys.into()), Some("a".into()))
        );
        assert!(matches!(request(b"{more", Instant::now()).command, Command::Unreadable(_)));
    }

    #[test]
    fn a_full_queue_refuses_a_command_but_not_a_call_for_help() {
        let (commands, queue) = crossbeam_channel::bounded(0);
        let offered = |words: &str| offer(&commands, request(words.as_bytes(), Instant::now()));
        assert!(offered("more").is_some());
        let daemon = std::thread::spawn(move || queue.recv().unwrap().command);
        assert_eq!(offered("help me"), None);
        assert_eq!(daemon.join().unwrap(), Command::Words("help me".into()));
    }

    #[test]
    fn fuzz_utterances() {
        let seeds = [
            r#"{"text":"Don’t, please!","request_id":[1]}"#,
            r#"{"prompt":"two cafés"}"#,
            "where is the dog, no wait, the chair",
            "Hi. I have a tin here and what colour is it? And the lid?",
            "is there a man's hat or a red car on the left",
            "and how many? read that again more slowly",
        ];
        crate::testing::fuzz(&seeds, |bytes| {
            let command = request(bytes, Instant::now()).command;
            let first = UNDERSTANDER.understand(&command, None).unwrap();
            assert!(!UNDERSTANDER.understand(&command, first.last()).unwrap().is_empty());
            Pack::english().understand_without_model(&command);
        });
    }
}
