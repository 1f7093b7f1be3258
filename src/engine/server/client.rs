//! One HTTP request to a model server, which can be given up at any moment.
//!
//! Each has a connection of its own, and to close that is how a server learns that nobody waits for the answer. It
//! goes through no proxy and follows no redirection, so a frame reaches only the host that was named.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use axum::body::Body;
use futures_util::StreamExt;
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HOST};
use hyper::{Request, Uri};
use hyper_util::rt::TokioIo;
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

use crate::nn::Yield;
use crate::sys::{text, tls};

/// How soon a cancelled request is dropped.
const POLL: Duration = Duration::from_millis(20);
const MAX_REPLY_BYTES: usize = 4 << 20;
const MOST_QUOTED_CHARS: usize = 200;

/// Why a server has given no answer. Each is a label in the metrics.
#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum ServerFault {
    Late,
    /// It is loading, or overloaded.
    Busy,
    /// It does not take the token, or the request.
    Refused,
    /// It cannot be reached, or has broken off.
    Gone,
}

pub struct Client {
    pub url: String,
    pub token: String,
}

/// It is given each line of the reply, and breaks when it has enough.
pub type TakeLine<'a> = &'a mut dyn FnMut(&str) -> Result<ControlFlow<()>>;

impl fmt::Display for ServerFault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Late => "the server did not answer within server.seconds",
            Self::Busy => "the server is loading or overloaded",
            Self::Refused => "the server refused the request",
            Self::Gone => "the server cannot be reached, or broke off",
        })
    }
}

impl ServerFault {
    pub fn of(error: &anyhow::Error) -> Self {
        error.downcast_ref().copied().unwrap_or(Self::Gone)
    }
}

impl Client {
    /// A POST of `body`, or a GET without one. It breaks if `take` did.
    pub fn send(
        &self,
        (path, body): (&str, Option<&Value>),
        deadline: Instant,
        take: TakeLine,
        yield_now: Yield,
    ) -> Result<ControlFlow<()>> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let result = runtime.block_on(async {
            let mut exchange = std::pin::pin!(self.exchange(path, body, take));
            loop {
                yield_now()?;
                ensure!(Instant::now() < deadline, ServerFault::Late);
                if let Ok(result) = tokio::time::timeout(POLL, &mut exchange).await {
                    return result;
                }
            }
        });
        // A name may still be being looked up.
        runtime.shutdown_background();
        result
    }

    async fn exchange(
        &self,
        path: &str,
        body: Option<&Value>,
        take: TakeLine<'_>,
    ) -> Result<ControlFlow<()>> {
        let uri: Uri = format!("{}{path}", self.url).parse()?;
        let (authority, has_tls) =
            (uri.authority().context("no host")?, uri.scheme_str() == Some("https"));
        let mut request =
            if body.is_some() { Request::post(uri.path()) } else { Request::get(uri.path()) };
        request = request.header(HOST, authority.as_str()).header(CONTENT_TYPE, "application/json");
        if !self.token.is_empty() {
            request = request.header(AUTHORIZATION, format!("Bearer {}", self.token));
        }
        let request = request.body(Body::from(body.map(Value::to_string).unwrap_or_default()))?;
        let host = authority.host().trim_matches(['[', ']']).to_owned();
        let port = authority.port_u16().unwrap_or(if has_tls { 443 } else { 80 });
        let socket = TcpStream::connect((host.as_str(), port)).await.context(ServerFault::Gone)?;
        socket.set_nodelay(true)?;
        if !has_tls {
            return self.converse(socket, request, take).await;
        }
        let connector = TlsConnector::from(Arc::new(tls::client(None)?));
        self.converse(connector.connect(host.try_into()?, socket).await?, request, take).await
    }

    async fn converse(
        &self,
        socket: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        request: Request<Body>,
        take: TakeLine<'_>,
    ) -> Result<ControlFlow<()>> {
        let (mut sender, connection) =
            hyper::client::conn::http1::handshake(TokioIo::new(socket)).await?;
        tokio::spawn(connection);
        let (head, body) =
            sender.send_request(request).await.context(ServerFault::Gone)?.into_parts();
        if !head.status.is_success() {
            let said =
                axum::body::to_bytes(Body::new(body), MAX_REPLY_BYTES).await.unwrap_or_default();
            let is_busy = [429, 502, 503, 504].contains(&head.status.as_u16());
            let fault = if is_busy { ServerFault::Busy } else { ServerFault::Refused };
            return Err(anyhow!(
                "{}: {}",
                head.status,
                self.quoted(&String::from_utf8_lossy(&said))
            )
            .context(fault));
        }
        let (mut chunks, mut unread, mut total) =
            (Body::new(body).into_data_stream(), Vec::new(), 0);
        while let Some(chunk) = chunks.next().await.transpose().context(ServerFault::Gone)? {
            total += chunk.len();
            ensure!(
                total <= MAX_REPLY_BYTES,
                "the server's reply has over {MAX_REPLY_BYTES} bytes"
            );
            unread.extend(chunk);
            while let Some(end) = unread.iter().position(|&byte| byte == b'\n') {
                if take(String::from_utf8_lossy(unread.drain(..=end).as_slice()).trim())?.is_break()
                {
                    return Ok(ControlFlow::Break(()));
                }
            }
        }
        take(String::from_utf8_lossy(&unread).trim())
    }

    /// A server's own words, fit for the log. Some repeat the token that they refuse.
    pub fn quoted(&self, said: &str) -> String {
        let said =
            if self.token.is_empty() { said.into() } else { said.replace(&self.token, "***") };
        text::printable(&String::from_iter(said.trim().chars().take(MOST_QUOTED_CHARS)))
    }
}
