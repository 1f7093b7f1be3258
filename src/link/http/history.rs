//! The routes that show the history, and the report that sums it up.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use anyhow::Context;
use axum::extract::{Path, State};
use axum::http::{StatusCode, Uri};
use axum::response::Response;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use super::response::{Refusal, blocking, json, parameter, typed};
use super::server::{Server, Shared};
use crate::api::event::rfc3339;
use crate::history;
use crate::report::Report;

const PAGE: usize = 20;

/// An event's own fields, as the release that recorded it had them, with these beside them.
#[derive(Serialize, JsonSchema)]
#[schemars(extend("required" = ["entry", "run", "time", "has_picture", "type", "text"]))]
pub struct HistoryEntry {
    /// Its number, which counts on from one run to the next.
    entry: u64,
    run: String,
    #[serde(serialize_with = "rfc3339")]
    #[schemars(with = "String", extend("format" = "date-time"))]
    time: SystemTime,
    has_picture: bool,
    #[serde(flatten)]
    event: Map<String, Value>,
}

/// Newest first.
pub async fn list(State(server): Shared, uri: Uri) -> Result<Response, Refusal> {
    let (dir, before) = (folder(&server)?, parameter(&uri, "before")?.unwrap_or(u64::MAX));
    let (after, since, has_reloads) =
        (parameter(&uri, "after")?, since(&uri)?, parameter(&uri, "reloads")? != Some(0));
    let page = blocking(StatusCode::SERVICE_UNAVAILABLE, move || {
        let entries: Box<dyn Iterator<Item = history::Entry>> = match (after, since) {
            (Some(after), _) => Box::new(history::entries_after(&dir, after)?),
            (None, Some(since)) => Box::new(history::entries(&dir, since)?),
            (None, None) => Box::new(history::entries_before(&dir, before)?),
        };
        let summary = |entry: history::Entry| HistoryEntry {
            entry: entry.number,
            time: entry.time,
            has_picture: !entry.pictures().is_empty(),
            event: entry.event.as_object().cloned().unwrap_or_default(),
            run: entry.run,
        };
        let is_wanted = |entry: &history::Entry| has_reloads || entry.event["state"] != "reloaded";
        let mut page = Vec::from_iter(entries.filter(is_wanted).take(PAGE).map(summary));
        page.sort_by_key(|entry| std::cmp::Reverse(entry.entry));
        Ok(page)
    });
    Ok(json(&page.await?))
}

pub async fn picture(
    State(server): Shared,
    Path(entry): Path<String>,
) -> Result<Response, Refusal> {
    let dir = folder(&server)?;
    let png = blocking(StatusCode::NOT_FOUND, move || {
        let entry = entry.parse().ok().map(|number| history::numbered(&dir, number)).transpose()?;
        let path = entry.flatten().and_then(|entry| entry.pictures().pop());
        Ok(std::fs::read(path.context("The history has no such picture.")?)?)
    });
    Ok(typed(StatusCode::OK, "image/png", png.await?))
}

pub async fn report(State(server): Shared, uri: Uri) -> Result<Response, Refusal> {
    Ok(json(&make_report(&server, &uri).await?))
}

pub async fn report_page(State(server): Shared, uri: Uri) -> Result<Response, Refusal> {
    Ok(typed(
        StatusCode::OK,
        "text/html; charset=utf-8",
        make_report(&server, &uri).await?.to_html(),
    ))
}

async fn make_report(server: &Server, uri: &Uri) -> Result<Report, Refusal> {
    let (dir, since) = (folder(server)?, since(uri)?.unwrap_or(SystemTime::UNIX_EPOCH));
    let mut config = server.bus.state().config.clone();
    // A page must not wait for a download.
    config.models.download = false;
    let turn = server.reports.clone().lock_owned().await;
    blocking(StatusCode::SERVICE_UNAVAILABLE, move || {
        let _turn = turn;
        Report::of(&[dir], since, &config)
    })
    .await
}

fn since(uri: &Uri) -> Result<Option<SystemTime>, Refusal> {
    let time =
        |seconds: u64| SystemTime::UNIX_EPOCH + Duration::from_secs(seconds.min(u32::MAX.into()));
    Ok(parameter(uri, "since")?.map(time))
}

fn folder(server: &Server) -> Result<PathBuf, Refusal> {
    let dir = server.bus.state().config.history.dir();
    dir.ok_or(Refusal::new(StatusCode::NOT_FOUND, "No history is kept. Set history.dir."))
}
