//! The routes that show the history.

use std::path::PathBuf;

use anyhow::Context;
use axum::extract::{Path, State};
use axum::http::{StatusCode, Uri};
use axum::response::Response;

use super::response::{Refusal, blocking, json, parameter, typed};
use super::routes::{Server, Shared};
use crate::history;

const PAGE: usize = 20;

/// Newest first.
pub async fn list(State(server): Shared, uri: Uri) -> Result<Response, Refusal> {
    let (dir, before) = (folder(&server)?, parameter(&uri, "before")?.unwrap_or(u64::MAX));
    let page = blocking(StatusCode::SERVICE_UNAVAILABLE, move || {
        let summary = |entry: history::Entry| {
            let mut summary = entry.summary();
            // Where the files are is no client's business.
            let files = summary.as_object_mut().and_then(|fields| fields.remove("pictures"));
            summary["has_picture"] = files.is_some_and(|files| files[0].is_string()).into();
            summary
        };
        Ok(history::entries_before(&dir, before)?.take(PAGE).map(summary).collect())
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

fn folder(server: &Server) -> Result<PathBuf, Refusal> {
    let dir = server.bus.state().config.history.dir();
    dir.ok_or(Refusal::new(StatusCode::NOT_FOUND, "No history is kept. Set history.dir."))
}
