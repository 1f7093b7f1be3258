//! The console's own files, and the one request by which it keeps up to date.

use axum::extract::State;
use axum::http::Uri;
use axum::response::Response;
use serde_json::json;

use super::response::{JSON, Refusal, json, parameter};
use super::routes::Shared;
use crate::api::event::Event;

const SCRIPT: &str = "text/javascript; charset=utf-8";
/// Each one's path, type and text. They show nothing that the camera sees, and so need no token.
pub const FILES: &[(&str, &str, &str)] = &[
    ("/", "text/html; charset=utf-8", include_str!("console/index.html")),
    ("/console.css", "text/css; charset=utf-8", include_str!("console/console.css")),
    ("/console.js", SCRIPT, include_str!("console/console.js")),
    ("/page.js", SCRIPT, include_str!("console/page.js")),
    ("/answer.js", SCRIPT, include_str!("console/answer.js")),
    ("/exhibits.js", SCRIPT, include_str!("console/exhibits.js")),
    ("/history.js", SCRIPT, include_str!("console/history.js")),
    ("/openapi.json", JSON, include_str!("openapi.json")),
];

/// It answers at once. A browser has six connections for all its tabs, so a stream in each would leave none for Stop.
pub async fn updates(State(server): Shared, uri: Uri) -> Result<Response, Refusal> {
    let recent = server.bus.events_after(parameter(&uri, "after")?.unwrap_or_default());
    let events = recent.iter().map(|recent| {
        let age = recent.at.elapsed().as_millis() as u64;
        json!({"number": recent.number, "age_ms": age, "event": *recent.event})
    });
    let caption = server.bus.state().narrator.caption.clone().map(Event::from);
    Ok(json(
        &json!({"status": server.bus.status(), "caption": caption, "events": Vec::from_iter(events)}),
    ))
}
