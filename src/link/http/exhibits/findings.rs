//! What `docent exhibits check` finds of one exhibit, in a curator's words.

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::Response;
use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::oneshot;

use super::pictures::name_of;
use super::{folder, interrupted};
use crate::link::http::response::{Refusal, json};
use crate::link::http::server::Shared;
use crate::venue::check;

#[derive(Serialize, JsonSchema)]
pub struct Finding {
    /// Whether it can keep an exhibit from being named.
    fault: bool,
    /// The picture that it is about, if it is about one.
    file: Option<String>,
    text: String,
}

pub async fn list(State(server): Shared, Path(name): Path<String>) -> Result<Response, Refusal> {
    folder(&server)?;
    let ((reply, replied), _turn) = (oneshot::channel(), server.checks.lock().await);
    server.bus.state().curator.check = Some((name, reply));
    let found = replied.await.map_err(|_| interrupted())?;
    let found = found.map_err(|why| Refusal::new(StatusCode::SERVICE_UNAVAILABLE, why))?;
    let found = found
        .ok_or(Refusal::new(StatusCode::NOT_FOUND, "docent has not taken this exhibit up yet."))?;
    Ok(json(&Vec::from_iter(found.into_iter().map(Finding::from))))
}

impl From<check::Finding> for Finding {
    fn from(finding: check::Finding) -> Self {
        let note = |text| Self { fault: false, file: None, text };
        let fault = |picture: std::path::PathBuf, text: &str| {
            let file = name_of(&picture);
            Self { fault: true, text: format!("The picture {file} {text}"), file: Some(file) }
        };
        match finding {
            check::Finding::NoPicture => {
                note("It has no picture, so it can be asked about but not recognised.".into())
            }
            check::Finding::Unusable(picture) => fault(picture, "is damaged or blank. Replace it."),
            check::Finding::TooPlain(picture) => {
                fault(picture, "is too plain to recognise. Replace it with a sharper, closer one.")
            }
            check::Finding::TakenFor(picture, other) => fault(
                picture,
                &format!(
                    "looks like a picture of {}, so neither may be named. Remove whichever is wrong.",
                    other.title()
                ),
            ),
            check::Finding::NoText(keys) => {
                let names = keys.into_iter().map(|key| match key {
                    "low" => "short text",
                    "medium" => "usual text",
                    "high" => "long text",
                    other => other,
                });
                note(format!("Still to write: {}.", Vec::from_iter(names).join(", ")))
            }
        }
    }
}
