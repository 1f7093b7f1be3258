//! The table of routes, and those for commands, events and the state. `openapi.json` describes them.

use std::convert::Infallible;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post, put};
use crossbeam_channel::Sender;
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use tokio::sync::{Semaphore, mpsc};
use tokio::time::timeout;

use super::guard::guard;
use super::response::{JSON, event_with, refusal, typed};
use super::{MAX_STREAMS, PATIENCE, console, exhibits, history};
use crate::api::config::HttpConfig;
use crate::api::event::{self, ErrorCode, Event, Kind};
use crate::api::request::Request;
use crate::capture::Picture;
use crate::link::bus::EventBus;
use crate::link::thread::{SHUTDOWN_GRACE, StopSignal};
use crate::link::wire;

/// A quiet stream gets a comment this often, by which either side notices that the other has gone.
const KEEP_ALIVE: Duration = Duration::from_secs(5);

pub struct Server {
    pub bus: Arc<EventBus>,
    commands: Sender<Request>,
    stop: StopSignal,
    streams: Arc<Semaphore>,
    pub edits: Arc<Semaphore>,
    frame: JpegCache,
    full_frame: JpegCache,
}

/// The picture last asked for, so that many viewers cost no more than one.
type JpegCache = Mutex<(Weak<Picture>, Bytes)>;

pub type Shared = State<Arc<Server>>;

impl Server {
    /// The sharpest frame of the last second, at full size.
    pub fn present_picture(&self) -> Option<Arc<Picture>> {
        let state = self.bus.state();
        state.present_frame().and_then(|_| state.ring.as_ref()?.sharpest_full_size())
    }
}

pub fn router(
    config: HttpConfig,
    bus: Arc<EventBus>,
    commands: Sender<Request>,
    stop: StopSignal,
) -> Router {
    let streams = Arc::new(Semaphore::new(MAX_STREAMS));
    let add_file = |router: Router<_>, &(path, kind, text): &(_, &'static str, &'static str)| {
        router.route(path, get(move || async move { typed(StatusCode::OK, kind, text) }))
    };
    console::FILES
        .iter()
        .fold(Router::new(), add_file)
        .route("/v1/command", post(command))
        .route("/v1/reload", post(reload))
        .route("/v1/events", get(events))
        .route("/v1/caption", get(caption))
        .route("/v1/status", get(status))
        .route("/v1/frame.jpg", get(frame))
        .route("/v1/full-frame.jpg", get(full_frame))
        .route("/v1/updates", get(console::updates))
        .route("/v1/history", get(history::list))
        .route("/v1/history/{entry}/frame.png", get(history::picture))
        .route("/v1/in-view", get(exhibits::in_view))
        .route("/v1/exhibits", get(exhibits::list))
        .route("/v1/exhibits/{name}", put(exhibits::set_label).delete(exhibits::remove))
        .route("/v1/exhibits/{name}/photographs", post(exhibits::add_photograph))
        .route("/v1/exhibits/{name}/views", post(exhibits::add_view))
        .route("/healthz", get(health))
        .route("/metrics", get(metrics))
        .fallback(async || {
            refusal(StatusCode::NOT_FOUND, "There is no such route; see /openapi.json.")
        })
        .method_not_allowed_fallback(async || {
            refusal(
                StatusCode::METHOD_NOT_ALLOWED,
                "That route takes another method; see /openapi.json.",
            )
        })
        .layer(axum::middleware::from_fn_with_state(Arc::new(config), guard))
        .with_state(Arc::new(Server {
            bus,
            commands,
            stop,
            streams,
            edits: Arc::new(Semaphore::new(1)),
            frame: Mutex::default(),
            full_frame: Mutex::default(),
        }))
}

async fn command(State(server): Shared, headers: HeaderMap, body: Body) -> Response {
    let began = Instant::now();
    let bytes = match timeout(PATIENCE, axum::body::to_bytes(body, wire::MAX_BYTES)).await {
        Ok(Ok(bytes)) => bytes,
        Ok(Err(_)) => {
            return event_with(
                StatusCode::PAYLOAD_TOO_LARGE,
                Kind::error(ErrorCode::BadCommand, wire::too_long()),
            );
        }
        Err(_) => return refusal(StatusCode::REQUEST_TIMEOUT, "The request's body did not come."),
    };
    let (waiter, mut answers) = mpsc::channel(1);
    let request = Request { answer_to: Some(waiter), ..wire::request(&bytes, began) };
    let request_id = request.id.clone();
    let ended = async {
        server.stop.wait().await;
        tokio::time::sleep(SHUTDOWN_GRACE / 2).await;
    };
    let answer = match wire::offer(&server.commands, request) {
        Some(busy) => Some(busy),
        None if headers.get("prefer").is_some_and(|way| way == "respond-async") => {
            return StatusCode::ACCEPTED.into_response();
        }
        None => tokio::select! { answer = answers.recv() => answer, () = ended => None },
    };
    let Some(answer) = answer else {
        let kind = Kind::error(ErrorCode::Busy, "The server is ending.");
        return event_with(StatusCode::SERVICE_UNAVAILABLE, Event { request_id, ..kind.into() });
    };
    let status = match answer.kind {
        Kind::Error { code: ErrorCode::Busy, .. } => StatusCode::TOO_MANY_REQUESTS,
        Kind::Error { .. } => StatusCode::BAD_REQUEST,
        _ => StatusCode::OK,
    };
    event_with(status, answer)
}

async fn reload(State(server): Shared) -> Response {
    let mut events = server.bus.subscribe("http", server.stop.clone());
    if let Err(error) = signal_hook::low_level::raise(signal_hook::consts::SIGHUP) {
        return refusal(StatusCode::SERVICE_UNAVAILABLE, &error.to_string());
    }
    while let Some(event) = events.next().await {
        let status = match &event.kind {
            Kind::Status { state: event::State::Reloaded, .. } => StatusCode::OK,
            Kind::Error { text, .. } if text.starts_with(event::RELOAD_REFUSED) => {
                StatusCode::BAD_REQUEST
            }
            _ => continue,
        };
        return event_with(status, event.kind.clone());
    }
    refusal(
        StatusCode::SERVICE_UNAVAILABLE,
        "The server is ending, or starting again with its new settings.",
    )
}

async fn events(State(server): Shared) -> Response {
    let Ok(place) = Arc::clone(&server.streams).try_acquire_owned() else {
        return refusal(
            StatusCode::SERVICE_UNAVAILABLE,
            &format!("{MAX_STREAMS} event streams are open already."),
        );
    };
    let events = server.bus.subscribe("http", server.stop.clone());
    let messages = stream::unfold((events, place), |(mut events, place)| async move {
        let message = match timeout(KEEP_ALIVE, events.next()).await {
            Ok(event) => format!("id: {}\ndata: {}\n\n", events.number, event?.to_json()),
            Err(_quiet) => ":\n\n".into(),
        };
        Some((message, (events, place)))
    });
    let messages = stream::iter(["retry: 1000\n\n".to_owned()]).chain(messages);
    typed(StatusCode::OK, "text/event-stream", Body::from_stream(messages.map(Ok::<_, Infallible>)))
}

async fn caption(State(server): Shared) -> Response {
    let caption = server.bus.state().narrator.caption.clone();
    caption
        .map_or_else(|| nothing_to_show(&server.bus), |caption| event_with(StatusCode::OK, caption))
}

async fn status(State(server): Shared) -> Response {
    typed(StatusCode::OK, JSON, server.bus.status().to_json() + "\n")
}

async fn frame(State(server): Shared) -> Response {
    let picture = server.bus.state().present_frame().and_then(|frame| frame.picture.clone());
    jpeg(picture, &server.frame, &server.bus)
}

async fn full_frame(State(server): Shared) -> Response {
    jpeg(server.present_picture(), &server.full_frame, &server.bus)
}

fn jpeg(picture: Option<Arc<Picture>>, cache: &JpegCache, bus: &EventBus) -> Response {
    let Some(picture) = picture else { return nothing_to_show(bus) };
    let mut last = cache.lock();
    if !last.0.ptr_eq(&Arc::downgrade(&picture)) {
        match picture.to_jpeg() {
            Ok(jpeg) => *last = (Arc::downgrade(&picture), jpeg.into()),
            Err(error) => return refusal(StatusCode::SERVICE_UNAVAILABLE, &error.to_string()),
        }
    }
    typed(StatusCode::OK, "image/jpeg", last.1.clone())
}

pub fn nothing_to_show(bus: &EventBus) -> Response {
    match bus.status().state {
        event::State::Ready => refusal(StatusCode::SERVICE_UNAVAILABLE, "There is none yet."),
        state => event_with(StatusCode::SERVICE_UNAVAILABLE, Kind::status(state)),
    }
}

async fn health(State(server): Shared) -> Response {
    let status = server.bus.status();
    let code = if status.healthy { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
    let lost = status.parts().into_iter().filter(|&(_, state)| state == "lost");
    let lost: String = lost.map(|(part, _)| format!("The {part} is lost.\n")).collect();
    typed(code, "text/plain; charset=utf-8", status.problem.unwrap_or("ok".into()) + "\n" + &lost)
}

async fn metrics(State(server): Shared) -> Response {
    match server.bus.metrics.text(&server.bus.status()) {
        Ok(text) => typed(StatusCode::OK, "text/plain; version=0.0.4; charset=utf-8", text),
        Err(error) => refusal(StatusCode::SERVICE_UNAVAILABLE, &error.to_string()),
    }
}
