//! Whether the model server answers. It is shown a plain picture, and never the camera's.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};

use super::{Check, Finding};
use crate::api::config::Config;
use crate::capture::Picture;
use crate::engine::server::{Server, ServerFault};

const SIDE: u32 = 64;

pub fn check(config: &Config) -> Finding {
    let check = Check("server");
    let Some((server, url)) = Server::new(config).zip(config.server.url()) else {
        return check.skipped("server.url is not set, so no frame leaves this machine");
    };
    let began = Instant::now();
    let ask = || -> Result<_> {
        let grey = Picture::new(SIDE, SIDE, vec![128; (3 * SIDE * SIDE) as usize])?;
        let scene = server.scene(&Arc::new(grey))?;
        scene.vlm().context("it has no model")?.log_odds(&["a dog".into()], &mut || Ok(()))
    };
    let secrecy = if url.starts_with("https:") { "" } else { ", unencrypted" };
    let place = format!("frames go to {url}{secrecy}");
    match ask() {
        Ok(_) if server.gives_probabilities() => {
            check.ok(format!("{place}; {:?} answered in {:.1?}", server.model(), began.elapsed()))
        }
        Ok(_) => check.warning(
            &format!("{place}; it gives no probabilities, so none of its answers is sure"),
            "use a server that returns logprobs",
        ),
        Err(error) => {
            let fix = match ServerFault::of(&error) {
                ServerFault::Late => "raise server.seconds, or use a faster server",
                ServerFault::Busy => "wait until its model has loaded",
                ServerFault::Refused => {
                    "check server.token and server.model, and that the model takes pictures"
                }
                ServerFault::Gone => "start it, or correct server.url",
            };
            check.failed(&error.context(place), fix)
        }
    }
}
