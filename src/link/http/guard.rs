//! Who is let in. A web page from elsewhere, or a local user who could not open the camera, must neither
//! see it nor give commands.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::Extension;
use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::Response;

use super::console::{FILES, WORDS};
use super::response::refusal;
use crate::api::config::HttpConfig;
use crate::link::host_name;
use crate::sys::files::sha256;

const HEADERS: &[(&str, &str)] = &[
    ("cache-control", "no-store"),
    (
        "content-security-policy",
        "default-src 'self'; img-src blob: data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    ("cross-origin-resource-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
];

/// What is known of the client at the other end of a connection.
#[derive(Clone)]
pub struct Peer {
    /// The address that it connected to.
    pub reached: SocketAddr,
    /// Why its user is refused, if it is. With a token, that decides instead.
    pub access: Result<(), String>,
}

pub async fn guard(
    State(config): State<Arc<HttpConfig>>,
    Extension(Peer { reached, access }): Extension<Peer>,
    request: Request,
    next: Next,
) -> Response {
    let (headers, path) = (request.headers(), request.uri().path());
    let mut response = if !is_ours(text(headers, "host"), reached.ip(), &config) {
        refusal(
            StatusCode::FORBIDDEN,
            "That Host is not this machine. If it is, add it to http.hosts.",
        )
    } else if is_from_elsewhere(headers) {
        refusal(StatusCode::FORBIDDEN, "Pages from another Origin are refused.")
    } else if let Some(why) = access.err().filter(|_| needs_token(path) && path != "/metrics") {
        // A user is checked once for each connection, so one who is then given the group needs another.
        let mut response = refusal(StatusCode::FORBIDDEN, &why);
        response.headers_mut().insert("connection", HeaderValue::from_static("close"));
        response
    } else if needs_token(path) && !has_token(headers, &config.token) {
        let mut response = refusal(
            StatusCode::UNAUTHORIZED,
            "Send http.token as \"Authorization: Bearer TOKEN\".",
        );
        response.headers_mut().insert("www-authenticate", HeaderValue::from_static("Bearer"));
        response
    } else {
        next.run(request).await
    };
    for &(name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// Whether the client has named this machine as one on it would, with no proxy between.
pub fn is_for_loopback(headers: &HeaderMap) -> bool {
    let is_loopback = |host: Authority| {
        let name = host.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost")
            || name.parse().is_ok_and(|address: IpAddr| address.is_loopback())
    };
    let is_forwarded =
        ["forwarded", "x-forwarded-for"].iter().any(|name| headers.contains_key(*name));
    text(headers, "host").parse().is_ok_and(is_loopback) && !is_forwarded
}

pub fn needs_token(path: &str) -> bool {
    !["/", "/healthz", "/openapi.json", WORDS].contains(&path)
        && FILES.iter().all(|&(file, ..)| file != path)
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

/// Any other name could be one that a stranger has pointed at this machine. The port may be a tunnel's.
fn is_ours(host: &str, reached: IpAddr, config: &HttpConfig) -> bool {
    let Ok(host) = host.parse::<Authority>() else { return false };
    let (name, own) = (host.host().trim_matches(['[', ']']), host_name());
    let is_address = |address: IpAddr| {
        address.is_loopback() || address.is_unspecified() || address == reached.to_canonical()
    };
    let mut names =
        ["localhost".into(), format!("{own}.local"), own].into_iter().chain(config.hosts.clone());
    name.parse().is_ok_and(is_address) || names.any(|known| known.eq_ignore_ascii_case(name))
}

fn is_from_elsewhere(headers: &HeaderMap) -> bool {
    let origin = text(headers, "origin").split_once("://").map(|(_, origin)| origin);
    headers.contains_key("origin")
        && !origin.is_some_and(|origin| origin.eq_ignore_ascii_case(text(headers, "host")))
}

fn has_token(headers: &HeaderMap, token: &str) -> bool {
    let given = text(headers, "authorization")
        .split_once(' ')
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    // By their hashes, so that the time taken tells nothing of the token.
    token.is_empty() || given.is_some_and(|(_, given)| sha256(given.trim()) == sha256(token))
}
