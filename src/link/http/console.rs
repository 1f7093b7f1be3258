//! The console's own files, and the one request by which it keeps up to date.

use axum::extract::State;
use axum::http::header::ACCEPT_LANGUAGE;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::Response;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use super::response::{Refusal, json, parameter, typed};
use super::server::Shared;
use crate::api::event::Event;
use crate::language::Languages;
use crate::link::alerts::OpenAlert;
use crate::link::status::Status;

const SCRIPT: &str = "text/javascript; charset=utf-8";
pub const WORDS: &str = "/words.json";
/// Each one's path, type and text. They show nothing that the camera sees, and so need no token.
pub const FILES: &[(&str, &str, &str)] = &[
    ("/console.css", "text/css; charset=utf-8", include_str!("console/console.css")),
    ("/console.js", SCRIPT, include_str!("console/console.js")),
    ("/words.js", SCRIPT, include_str!("console/words.js")),
    ("/page.js", SCRIPT, include_str!("console/page.js")),
    ("/alerts.js", SCRIPT, include_str!("console/alerts.js")),
    ("/answer.js", SCRIPT, include_str!("console/answer.js")),
    ("/found.js", SCRIPT, include_str!("console/found.js")),
    ("/exhibits.js", SCRIPT, include_str!("console/exhibits.js")),
    ("/editor.js", SCRIPT, include_str!("console/editor.js")),
    ("/label.js", SCRIPT, include_str!("console/label.js")),
    ("/venue.js", SCRIPT, include_str!("console/venue.js")),
    ("/report.js", SCRIPT, include_str!("console/report.js")),
    ("/history.js", SCRIPT, include_str!("console/history.js")),
];

/// The status, the caption and the alerts are no older than the last of the events.
#[derive(Serialize, JsonSchema)]
pub struct Updates<'a> {
    status: Status,
    /// The last caption, refinement or exhibit.
    caption: Option<Event>,
    alerts: Vec<OpenAlert>,
    events: Vec<RecentEvent<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct RecentEvent<'a> {
    /// Numbers start again with each `status.run`.
    number: u64,
    age_ms: u64,
    event: &'a Event,
}

pub async fn page() -> Response {
    typed(StatusCode::OK, "text/html; charset=utf-8", include_str!("console/index.html"))
}

/// The console's texts in the first of the browser's languages that has them.
pub async fn words(State(server): Shared, headers: HeaderMap) -> Response {
    let accepted =
        headers.get(ACCEPT_LANGUAGE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let codes = accepted
        .split(',')
        .map(|tag| tag.trim().split(['-', ';']).next().unwrap_or_default().to_lowercase());
    let config = server.bus.state().config.clone();
    let languages = Languages::load(&config).unwrap_or_default();
    let texts =
        |code: String| Some((serde_json::from_str(&languages.console_texts(&code)?).ok()?, code));
    let found = codes.take_while(|code| code != "en").find_map(texts);
    let (words, language): (Map<String, Value>, _) = found.unwrap_or((Map::new(), "en".into()));
    json(&serde_json::json!({"language": language, "words": words}))
}

/// It answers at once. A browser has six connections for all its tabs, so a stream in each would leave none for Stop.
pub async fn updates(State(server): Shared, uri: Uri) -> Result<Response, Refusal> {
    let recent = server.bus.events_after(parameter(&uri, "after")?.unwrap_or_default());
    let events = recent.iter().map(|recent| RecentEvent {
        number: recent.number,
        age_ms: recent.at.elapsed().as_millis() as u64,
        event: &recent.event,
    });
    let caption = server.bus.state().narrator.caption.clone();
    let (status, alerts) = (server.bus.status(), server.bus.open_alerts());
    Ok(json(&Updates { status, caption, alerts, events: events.collect() }))
}
