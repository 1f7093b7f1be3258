//! Sends one command to a running daemon.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use ureq::Agent;

use crate::api::config::HttpConfig;

const CONNECT_WITHIN: Duration = Duration::from_secs(5);
/// Longer than the wait for a stream's first frame.
const ANSWER_WITHIN: Duration = Duration::from_secs(120);

/// Returns the event that answers it.
pub fn tell(config: &HttpConfig, words: &str) -> Result<Value> {
    let address =
        match config.listen.address().context("http.listen is off, so there is nobody to tell")? {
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
    let mut request =
        agent.post(format!("http://{address}/v1/command")).content_type("application/json");
    if !config.token.is_empty() {
        request = request.header("authorization", format!("Bearer {}", config.token));
    }
    let mut response = request.send(json!({ "text": words }).to_string()).with_context(|| {
        format!("no docent answers at {address} (is `docent run` running, and with this config?)")
    })?;
    ensure!(response.status() != 401, "the docent at {address} has another http.token");
    let event = serde_json::from_str::<Value>(&response.body_mut().read_to_string()?).ok();
    event
        .filter(|event| event["text"].is_string())
        .with_context(|| format!("what answers at {address} is not docent"))
}
