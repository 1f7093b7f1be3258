//! The routes by which a curator lists, changes and tries a venue's exhibits.

pub mod bodies;
mod editing;
pub mod findings;
pub mod pictures;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{anyhow, bail, ensure};
use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use base64::Engine;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::oneshot;

use super::response::{Refusal, blocking, json};
use super::server::{Server, Shared, nothing_to_show};
use crate::venue::edit::{self, Change, Editor, NewPicture};
use crate::venue::{Field, Folder, Label};
use bodies::{InView, Save, StoredExhibit, Venue};
use editing::{Conflict, Edit};

const MAX_PHOTOGRAPH_BYTES: usize = 32 << 20;
const MAX_LABEL_BYTES: usize = 1 << 20;
/// Base64 takes four bytes for three.
const MAX_SAVE_BYTES: usize = MAX_PHOTOGRAPH_BYTES.div_ceil(3) * 4 + MAX_LABEL_BYTES;
/// For a photograph from a phone on a weak network.
const UPLOAD_WITHIN: Duration = Duration::from_secs(120);

pub async fn list(State(server): Shared) -> Result<Response, Refusal> {
    let venue = folder(&server)?;
    let folder = blocking(StatusCode::SERVICE_UNAVAILABLE, move || Folder::read(&venue)).await?;
    let exhibits = folder.exhibits.iter().map(|exhibit| StoredExhibit {
        exhibit: exhibit.name.clone(),
        title: exhibit.title(),
        pictures: exhibit.pictures.len(),
        files: exhibit.pictures.iter().map(|path| pictures::name_of(path)).collect(),
        label: exhibit.label.clone(),
        revision: exhibit.label.revision(),
    });
    let exhibits = exhibits.collect();
    Ok(json(&Venue { exhibits, faults: [folder.faults, folder.notes].concat() }))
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
    let found = found.iter().filter(|seen| seen.is_sure).map(|seen| InView {
        exhibit: seen.exhibit.name.clone(),
        title: seen.exhibit.title(),
        side: seen.side(),
        bounds: seen.bounds,
    });
    Ok(json(&Vec::from_iter(found)))
}

pub async fn add_photograph(
    State(server): Shared,
    Path(name): Path<String>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, Refusal> {
    let edit = Edit::begin(server, name, &headers).await?;
    let bytes = read(body, MAX_PHOTOGRAPH_BYTES).await?;
    edit.make(move |editor, name| {
        let pictures = vec![NewPicture::photograph(bytes.into())?];
        editor.add(name, Change { pictures, ..Change::default() })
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
    edit.make(move |editor, name| {
        let pictures = vec![NewPicture::jpeg("view", picture.to_jpeg()?)];
        editor.add(name, Change { pictures, ..Change::default() })
    })
    .await
}

/// The catalogue's fields, `solid` and the translations stay unless the body gives them.
pub async fn set_label(
    State(server): Shared,
    Path(name): Path<String>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, Refusal> {
    let edit = Edit::begin(server, name, &headers).await?;
    let bytes = read(body, MAX_LABEL_BYTES).await?;
    let (mut label, given): (Label, Value) = (parse(&bytes, "label")?, parse(&bytes, "label")?);
    edit.make(move |editor, name| {
        let old = edit::read_label(&editor.existing_path(name)?).unwrap_or_default();
        for field in Field::CATALOGUE.into_iter().filter(|field| given.get(field.key()).is_none()) {
            label[field].clone_from(&old[field]);
        }
        if given.get("solid").is_none() {
            label.solid = old.solid;
        }
        if given.get("translations").is_none() {
            label.translations = old.translations;
        }
        editor.save(name, Change { label: Some(label), ..Change::default() })
    })
    .await
}

pub async fn save(
    State(server): Shared,
    Path(name): Path<String>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, Refusal> {
    let edit = Edit::begin(server, name, &headers).await?;
    let Save { revision, mut label, photograph, view, remove } =
        parse(&read(body, MAX_SAVE_BYTES).await?, "exhibit")?;
    label.drop_empty_translations();
    let view = match view.then(|| edit.server.present_picture()) {
        Some(None) => return Ok(nothing_to_show(&edit.server.bus)),
        view => view.flatten(),
    };
    edit.make(move |editor, name| {
        check_revision(&editor.path_of(name)?, revision.as_deref(), &label)?;
        let mut pictures = Vec::new();
        if let Some(view) = view {
            pictures.push(NewPicture::jpeg("view", view.to_jpeg()?));
        }
        if let Some(text) = photograph {
            let bytes = base64::prelude::BASE64_STANDARD.decode(text);
            let bytes =
                bytes.map_err(|error| anyhow!("the photograph is not in base64: {error}"))?;
            ensure!(
                bytes.len() <= MAX_PHOTOGRAPH_BYTES,
                "the photograph is over the limit of 32 MB"
            );
            pictures.push(NewPicture::photograph(bytes)?);
        }
        ensure!(
            revision.is_some() || !pictures.is_empty(),
            "A new exhibit needs a photograph, or the present view."
        );
        editor.add(name, Change { label: Some(label), pictures, removed: remove, record: None })
    })
    .await
}

/// Fails if saving `new` would overwrite a change that was made after `revision`.
fn check_revision(
    exhibit: &std::path::Path,
    revision: Option<&str>,
    new: &Label,
) -> anyhow::Result<()> {
    match (revision, exhibit.exists()) {
        (None, false) => {}
        (None, true) => bail!(Conflict("An exhibit has that name already.")),
        (Some(_), false) => bail!(Conflict("This exhibit has been removed or renamed meanwhile.")),
        (Some(revision), true) => {
            let present = edit::read_label(exhibit)?;
            // A client that never got its answer may send the same save again.
            let is_safe = present.revision() == revision || present == *new;
            ensure!(is_safe, Conflict("This exhibit has been changed elsewhere meanwhile."));
        }
    }
    Ok(())
}

pub async fn remove(
    State(server): Shared,
    Path(name): Path<String>,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    Edit::begin(server, name, &headers).await?.make(Editor::remove).await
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

/// `what` is what the body should be.
fn parse<T: DeserializeOwned>(body: &[u8], what: &str) -> Result<T, Refusal> {
    serde_json::from_slice(body).map_err(|error| {
        Refusal::new(StatusCode::BAD_REQUEST, format!("That is no {what}: {error}."))
    })
}

fn interrupted() -> Refusal {
    Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "That was interrupted. Try again.")
}
