//! Sends one request to a running daemon.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use ureq::Agent;
use ureq::http::{Method, Request};

use crate::api::config::HttpConfig;

const CONNECT_WITHIN: Duration = Duration::from_secs(5);
/// Longer than the wait for a stream's first frame.
const ANSWER_WITHIN: Duration = Duration::from_secs(120);

/// Returns the event that answers it.
pub fn tell(config: &HttpConfig, words: &str) -> Result<Value> {
    let body = json!({ "text": words }).to_string();
    let is_reload = crate::sys::text::words(words) == ["reload"];
    let path = if is_reload { "/v1/reload" } else { "/v1/command" };
    let (address, answer) = call(config, Method::POST, path, &body)?;
    event(address, &answer)
}

/// What its camera shows, as a full-size JPEG.
pub fn present_view(config: &HttpConfig) -> Result<Vec<u8>> {
    let (address, answer) = call(config, Method::GET, "/v1/full-frame.jpg", "")?;
    if image::guess_format(&answer).is_err() {
        let why = event(address, &answer)?;
        bail!("the docent at {address} has no view: {}", why["text"].as_str().unwrap_or_default());
    }
    Ok(answer)
}

fn event(address: SocketAddr, answer: &[u8]) -> Result<Value> {
    let event = serde_json::from_slice::<Value>(answer).ok();
    event
        .filter(|event| event["text"].is_string())
        .with_context(|| format!("what answers at {address} is not docent"))
}

/// Returns the daemon's address, and the body of its answer.
fn call(
    config: &HttpConfig,
    method: Method,
    path: &str,
    body: &str,
) -> Result<(SocketAddr, Vec<u8>)> {
    let address =
        match config.listen.address().context("http.listen is off, so no docent can be reached")? {
            SocketAddr::V4(any) if any.ip().is_unspecified() => {
                (Ipv4Addr::LOCALHOST, any.port()).into()
            }
            SocketAddr::V6(any) if any.ip().is_unspecified() => {
                (Ipv6Addr::LOCALHOST, any.port()).into()
            }
            address => address,
        };
    // A proxy would be shown the token.
    let agent = Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false);
    let agent: Agent = agent
        .timeout_connect(Some(CONNECT_WITHIN))
        .timeout_global(Some(ANSWER_WITHIN))
        .build()
        .into();
    let request = Request::builder().method(method).uri(format!("http://{address}{path}"));
    let mut request = request.header("content-type", "application/json");
    if !config.token.is_empty() {
        request = request.header("authorization", format!("Bearer {}", config.token));
    }
    let mut response = agent.run(request.body(body)?).with_context(|| {
        format!("no docent answers at {address} (is `docent run` running, and with this config?)")
    })?;
    ensure!(response.status() != 401, "the docent at {address} has another http.token");
    Ok((address, response.body_mut().read_to_vec()?))
}
