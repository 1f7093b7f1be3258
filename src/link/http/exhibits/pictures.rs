//! The route that shows an exhibit's picture, small.

use anyhow::Context;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::Response;

use super::folder;
use crate::capture::{self, Address, Sampling};
use crate::link::http::response::{Refusal, blocking, typed};
use crate::link::http::server::Shared;
use crate::venue::edit;

/// The short side of a thumbnail.
const SIDE: u32 = 192;

pub async fn thumbnail(
    State(server): Shared,
    Path((name, file)): Path<(String, String)>,
) -> Result<Response, Refusal> {
    let (venue, config) = (folder(&server)?, server.bus.state().config.capture.clone());
    let turn = server.thumbnails.clone().lock_owned().await;
    let jpeg = blocking(StatusCode::NOT_FOUND, move || {
        let (address, _turn) = (Address::File(edit::picture_path(&venue, &name, &file)?), turn);
        let mut source = capture::open(&address, &config, Sampling { side: Some(SIDE), fps: 1.0 })?;
        source.next_picture()?.context("it has no frames")?.to_jpeg()
    });
    Ok(typed(StatusCode::OK, "image/jpeg", jpeg.await?))
}

pub fn name_of(picture: &std::path::Path) -> String {
    picture.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
