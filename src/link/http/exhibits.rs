//! The routes by which a curator lists, changes and tries a venue's exhibits.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use serde_json::json;
use tokio::sync::{OwnedSemaphorePermit, oneshot};

use super::guard::is_for_loopback;
use super::response::{Refusal, blocking, event_with, json};
use super::routes::{Server, Shared, nothing_to_show};
use crate::api::event::Kind;
use crate::venue::edit::{self, NewPicture};
use crate::venue::{Folder, Label};

const MAX_PHOTOGRAPH_BYTES: usize = 32 << 20;
const MAX_LABEL_BYTES: usize = 1 << 20;
/// For a photograph from a phone on a weak network.
const UPLOAD_WITHIN: Duration = Duration::from_secs(120);

/// The right to change one exhibit. There is one at a time, which bounds the memory that uploads take.
struct Edit {
    server: Arc<Server>,
    venue: PathBuf,
    name: String,
    _turn: OwnedSemaphorePermit,
}

pub async fn list(State(server): Shared) -> Result<Response, Refusal> {
    let venue = folder(&server)?;
    let folder = blocking(StatusCode::SERVICE_UNAVAILABLE, move || Folder::read(&venue)).await?;
    let exhibits = folder.exhibits.iter().map(|exhibit| {
        let (title, pictures) = (exhibit.title(), exhibit.pictures.len());
        json!({"exhibit": exhibit.name, "title": title, "pictures": pictures, "label": exhibit.label})
    });
    Ok(json(&json!({"exhibits": Vec::from_iter(exhibits), "faults": folder.faults})))
}

pub async fn in_view(State(server): Shared) -> Result<Response, Refusal> {
    folder(&server)?;
    if server.present_picture().is_none() {
        return Ok(nothing_to_show(&server.bus));
    }
    let (reply, replied) = oneshot::channel();
    server.bus.state().curator.recognise = Some(reply);
    let unavailable = |why| Refusal::new(StatusCode::SERVICE_UNAVAILABLE, why);
    let found = replied.await.map_err(|_| interrupted())?.map_err(unavailable)?;
    let found = found.iter().map(|seen| {
        let (name, title) = (&seen.exhibit.name, seen.exhibit.title());
        json!({"exhibit": name, "title": title, "side": seen.side(), "box": seen.bounds})
    });
    Ok(json(&found.collect()))
}

pub async fn add_photograph(
    State(server): Shared,
    Path(name): Path<String>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, Refusal> {
    let edit = Edit::begin(server, name, &headers).await?;
    let bytes = read(body, MAX_PHOTOGRAPH_BYTES).await?;
    edit.make(move |venue, name| {
        edit::add(venue, name, vec![NewPicture::photograph(bytes.into())?])
    })
    .await
}

pub async fn add_view(
    State(server): Shared,
    Path(name): Path<String>,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    let edit = Edit::begin(server, name, &headers).await?;
    let Some(picture) = edit.server.present_picture() else {
        return Ok(nothing_to_show(&edit.server.bus));
    };
    edit.make(move |venue, name| {
        edit::add(venue, name, vec![NewPicture::jpeg("view", picture.to_jpeg()?)])
    })
    .await
}

pub async fn set_label(
    State(server): Shared,
    Path(name): Path<String>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, Refusal> {
    let edit = Edit::begin(server, name, &headers).await?;
    let label: Label =
        serde_json::from_slice(&read(body, MAX_LABEL_BYTES).await?).map_err(|error| {
            Refusal::new(StatusCode::BAD_REQUEST, format!("That is no label: {error}."))
        })?;
    edit.make(move |venue, name| {
        edit::existing_path(venue, name)?;
        edit::write_label(venue, name, |_| label)
    })
    .await
}

pub async fn remove(
    State(server): Shared,
    Path(name): Path<String>,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    Edit::begin(server, name, &headers).await?.make(edit::remove).await
}

impl Edit {
    async fn begin(
        server: Arc<Server>,
        name: String,
        headers: &HeaderMap,
    ) -> Result<Self, Refusal> {
        let venue = folder(&server)?;
        let (is_editable, has_token) = {
            let config = &server.bus.state().config;
            (config.venue.editable, !config.http.token.is_empty())
        };
        if !is_editable {
            return Err(Refusal::new(
                StatusCode::FORBIDDEN,
                "Editing is off. Set venue.editable = true.",
            ));
        }
        // Without a token it listens on loopback alone, but a proxy may bring the network there.
        if !has_token && !is_for_loopback(headers) {
            return Err(Refusal::new(
                StatusCode::FORBIDDEN,
                "Editing from another machine needs http.token.",
            ));
        }
        let _turn = Arc::clone(&server.edits).acquire_owned().await.map_err(|_| interrupted())?;
        Ok(Self { server, venue, name, _turn })
    }

    /// Answers once the change is in force. It is put in force even if the client has gone.
    async fn make<T>(
        self,
        change: impl FnOnce(&std::path::Path, &str) -> anyhow::Result<T> + Send + 'static,
    ) -> Result<Response, Refusal> {
        let (reply, replied) = oneshot::channel();
        let _edit = blocking(StatusCode::BAD_REQUEST, move || {
            edit::check_stays_within(&self.venue, &self.name)?;
            change(&self.venue, &self.name)?;
            self.server.bus.state().curator.reindex = Some(reply);
            Ok(self)
        })
        .await?;
        Ok(match replied.await.map_err(|_| interrupted())? {
            refused @ Kind::Error { .. } => event_with(StatusCode::SERVICE_UNAVAILABLE, refused),
            reloaded => event_with(StatusCode::OK, reloaded),
        })
    }
}

fn folder(server: &Server) -> Result<PathBuf, Refusal> {
    let dir = server.bus.state().config.venue.dir();
    dir.ok_or(Refusal::new(StatusCode::NOT_FOUND, "There is no venue. Set venue.dir."))
}

async fn read(body: Body, most: usize) -> Result<Bytes, Refusal> {
    let too_large = Refusal::new(
        StatusCode::PAYLOAD_TOO_LARGE,
        format!("That is over the limit of {} MB.", most >> 20),
    );
    if body.size_hint().lower() > most as u64 {
        return Err(too_large);
    }
    let read = tokio::time::timeout(UPLOAD_WITHIN, axum::body::to_bytes(body, most)).await;
    read.map_err(|_| Refusal::new(StatusCode::REQUEST_TIMEOUT, "The request's body did not come."))?
        .map_err(|_| too_large)
}

fn interrupted() -> Refusal {
    Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "That was interrupted. Try again.")
}
