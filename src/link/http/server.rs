//! What every route is given.

use std::sync::{Arc, Weak};

use axum::body::Bytes;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use crossbeam_channel::Sender;
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use super::response::{event_with, refusal};
use crate::api::event;
use crate::api::request::Request;
use crate::api::statement::Statement;
use crate::capture::Picture;
use crate::language::Pack;
use crate::link::bus::EventBus;
use crate::link::thread::StopSignal;

pub struct Server {
    pub bus: Arc<EventBus>,
    pub commands: Sender<Request>,
    pub stop: StopSignal,
    pub streams: Arc<Semaphore>,
    pub edits: Arc<Semaphore>,
    /// One of each is made at a time, which bounds the memory and the time that they take.
    pub thumbnails: Arc<tokio::sync::Mutex<()>>,
    pub reports: Arc<tokio::sync::Mutex<()>>,
    pub checks: tokio::sync::Mutex<()>,
    pub frame: JpegCache,
    pub full_frame: JpegCache,
}

/// The picture last asked for, so that many viewers cost no more than one.
pub type JpegCache = Mutex<(Weak<Picture>, Bytes)>;

pub type Shared = State<Arc<Server>>;

impl Server {
    /// The sharpest frame of the last second, at full size.
    pub fn present_picture(&self) -> Option<Arc<Picture>> {
        let state = self.bus.state();
        state.present_frame().and_then(|_| state.ring.as_ref()?.sharpest_full_size())
    }
}

pub fn nothing_to_show(bus: &EventBus) -> Response {
    match bus.status().state {
        event::State::Ready => refusal(StatusCode::SERVICE_UNAVAILABLE, "There is none yet."),
        state => event_with(
            StatusCode::SERVICE_UNAVAILABLE,
            Pack::english().event(Statement::status(state)),
        ),
    }
}
