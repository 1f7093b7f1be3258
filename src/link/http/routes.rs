//! The table of routes. The router and the OpenAPI document are both made from it.

use std::sync::{Arc, LazyLock};

use axum::Router;
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::get;
use crossbeam_channel::Sender;
use parking_lot::Mutex;
use serde_json::{Map, Value};
use tokio::sync::Semaphore;

use super::exhibits::bodies::{InView, LabelJson, Save, Venue};
use super::exhibits::{findings, pictures};
use super::guard::guard;
use super::response::{JSON, refusal, typed};
use super::route::Method::{Delete, Get, Post, Put};
use super::route::{Content, Place, Route};
use super::server::Server;
use super::{MAX_STREAMS, alerts, commands, console, exhibits, frames, history, openapi, state};
use crate::api::config::HttpConfig;
use crate::api::request::Request;
use crate::link::alerts::OpenAlert;
use crate::link::bus::EventBus;
use crate::link::status::Status;
use crate::link::thread::StopSignal;
use crate::link::wire::JsonCommand;
use crate::report::Report;

const NONE_TO_SHOW: &str = "There is none: a status or an error says why";
const SINCE: &str = "Only entries from this time on, in seconds since 1970";
const FOLDER: &str = "The name of the exhibit's folder";
const NO_VENUE: &str = "There is no venue";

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
    let router = console::FILES
        .iter()
        .fold(Router::new().route(console::WORDS, get(console::words)), add_file);
    table()
        .into_iter()
        .fold(router, |router, route| router.route(route.path, route.handler))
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
            thumbnails: Arc::default(),
            reports: Arc::default(),
            checks: Default::default(),
            frame: Mutex::default(),
            full_frame: Mutex::default(),
        }))
}

async fn document() -> Response {
    static DOCUMENT: LazyLock<String> =
        LazyLock::new(|| format!("{:#}\n", openapi::document(&table())));
    typed(StatusCode::OK, JSON, DOCUMENT.as_str())
}

fn table() -> Vec<Route> {
    let groups = [of_commands(), of_the_state(), of_frames(), of_the_history(), of_the_venue()];
    groups.into_iter().flatten().collect()
}

fn of_commands() -> Vec<Route> {
    vec![
        Route::new(Post, "/v1/command", commands::command)
            .named("command", "Send a command, and wait for its answer")
            .parameter::<String>(
                Place::Header,
                "Prefer",
                "With respond-async, the answer comes only among the events",
            )
            .takes(Content::json::<JsonCommand>())
            .takes(Content::of("text/plain"))
            .tells(200, "The event that answers it")
            .gives(202, "It was taken, with Prefer: respond-async", None)
            .tells(400, "It cannot be read, or cannot be obeyed")
            .tells(408, "The body did not come within 10 s")
            .tells(413, "It has over 4096 bytes")
            .tells(429, "There are too many commands")
            .tells(500, "The work for it failed, and the log says how")
            .tells(503, "The server is ending"),
        Route::new(Post, "/v1/reload", commands::reload)
            .named("reload", "Read the config and the venue again, as SIGHUP does")
            .tells(200, "The status reloaded")
            .tells(400, "Why the old settings stay in force")
            .tells(503, "The server is ending, or its own settings have changed"),
        Route::new(Get, "/v1/events", commands::events)
            .named("events", "Every event from now on")
            .gives(
                200,
                "Server-sent events. Each data line is an Event; a gap in the ids shows that some were lost",
                Content::of("text/event-stream"),
            )
            .tells(503, "Too many streams are open"),
        Route::new(Get, "/v1/alerts", alerts::list)
            .named("alerts", "The alerts that nobody has acknowledged")
            .gives(200, "The oldest comes first", Content::json::<Vec<OpenAlert>>()),
        Route::new(Delete, "/v1/alerts/{alert}", alerts::acknowledge)
            .named("acknowledge", "Acknowledge an alert")
            .parameter::<String>(Place::Path, "alert", "Its id")
            .gives(200, "The alerts that remain", Content::json::<Vec<OpenAlert>>())
            .tells(404, "No such alert is waiting"),
    ]
}

fn of_the_state() -> Vec<Route> {
    let text = || Content::of("text/plain");
    vec![
        Route::new(Get, "/v1/caption", state::caption)
            .named("caption", "The last caption, refinement or exhibit")
            .tells(200, "With stale as it is now")
            .tells(503, NONE_TO_SHOW),
        Route::new(Get, "/v1/status", state::status)
            .named("status", "The state of each part")
            .gives(200, "The status", Content::json::<Status>()),
        Route::new(Get, "/v1/updates", console::updates)
            .named("updates", "All that a client which polls needs, at once")
            .parameter::<u64>(Place::Query, "after", "The number of the client's last event")
            .gives(200, "The present, and the last events", Content::json::<console::Updates>())
            .tells(400, "after is not a whole number"),
        Route::new(Get, "/healthz", state::health)
            .named("health", "Whether frames are coming and jobs are being done")
            .gives(200, "ok, and then a line for each part that is lost", text())
            .gives(503, "What is wrong", text()),
        Route::new(Get, "/metrics", state::metrics).named("metrics", "Prometheus metrics").gives(
            200,
            "The text format",
            text(),
        ),
        Route::new(Get, "/openapi.json", document).named("openapi", "This description").gives(
            200,
            "OpenAPI 3.1",
            Content::json::<Map<String, Value>>(),
        ),
        Route::new(Get, "/", console::page).named("console", "The console").gives(
            200,
            "Its page",
            Content::of("text/html"),
        ),
    ]
}

fn of_frames() -> Vec<Route> {
    let routes = [
        Route::new(Get, "/v1/frame.jpg", frames::newest)
            .named("frame", "The newest frame, at the engine's size"),
        Route::new(Get, "/v1/full-frame.jpg", frames::full_size)
            .named("fullFrame", "The sharpest frame of the last second, at full size"),
        Route::new(Get, "/v1/answers/{answer}/frame.jpg", frames::searched)
            .named("answerFrame", "The frame in which a recent answer found something")
            .parameter::<u64>(Place::Path, "answer", "The event's id")
            .tells(404, "That answer found nothing, or its frame is no longer kept"),
    ];
    let with_outcomes = |route: Route| {
        route.gives(200, "The picture", Content::of("image/jpeg")).tells(503, NONE_TO_SHOW)
    };
    routes.map(with_outcomes).into()
}

fn of_the_history() -> Vec<Route> {
    let of_a_period = |route: Route| {
        route
            .parameter::<u64>(Place::Query, "since", SINCE)
            .tells(400, "A parameter is not a whole number")
            .tells(404, "No history is kept")
            .tells(503, "The history cannot be read")
    };
    vec![
        of_a_period(Route::new(Get, "/v1/history", history::list))
            .named("history", "Twenty recorded events")
            .parameter::<u64>(Place::Query, "before", "Only entries with lower numbers")
            .parameter::<u64>(Place::Query, "after", "The next entries with higher numbers")
            .parameter::<u64>(Place::Query, "reloads", "With 0, reloads are left out")
            .gives(200, "The newest comes first", Content::json::<Vec<history::HistoryEntry>>()),
        of_a_period(Route::new(Get, "/v1/report", history::report))
            .named("report", "The history, summed up as `docent report --json` does")
            .gives(200, "The report", Content::json::<Report>()),
        of_a_period(Route::new(Get, "/v1/report.html", history::report_page))
            .named("reportPage", "The same as one page with charts, to be saved")
            .gives(200, "The page", Content::of("text/html")),
        Route::new(Get, "/v1/history/{entry}/frame.png", history::picture)
            .named("historyFrame", "The frame that an entry came from")
            .parameter::<u64>(Place::Path, "entry", "The entry's number")
            .gives(200, "The picture", Content::of("image/png"))
            .tells(404, "No history is kept, or it has no such picture"),
    ]
}

fn of_the_venue() -> Vec<Route> {
    let edit = |route: Route| {
        route
            .parameter::<String>(Place::Path, "name", FOLDER)
            .tells(200, "The status reloaded, once the change is in force")
            .tells(400, "Why the change is refused")
            .tells(404, NO_VENUE)
            .tells(503, "The venue is busy, there is no view, or the change is not in force yet")
    };
    let upload = |route: Route, body: Content| {
        edit(route).takes(body).tells(408, "The body did not come").tells(413, "It is too large")
    };
    vec![
        Route::new(Get, "/v1/in-view", exhibits::in_view)
            .named("inView", "The exhibits that are recognised now, with nothing said aloud")
            .gives(200, "The most prominent comes first", Content::json::<Vec<InView>>())
            .tells(404, NO_VENUE)
            .tells(503, NONE_TO_SHOW),
        Route::new(Get, "/v1/exhibits", exhibits::list)
            .named("exhibits", "The venue's folder as it is on the disk")
            .gives(200, "Its exhibits, and what was left out", Content::json::<Venue>())
            .tells(404, NO_VENUE)
            .tells(503, "The folder cannot be read"),
        Route::new(Get, "/v1/thumbnails/{name}/{file}", pictures::thumbnail)
            .named("thumbnail", "One of an exhibit's pictures, small")
            .parameter::<String>(Place::Path, "name", FOLDER)
            .parameter::<String>(Place::Path, "file", "The name of the picture's file")
            .gives(200, "The picture", Content::of("image/jpeg"))
            .tells(404, "There is no venue, or no such picture that can be read"),
        Route::new(Get, "/v1/findings/{name}", findings::list)
            .named("findings", "What `docent exhibits check` finds of one exhibit")
            .parameter::<String>(Place::Path, "name", FOLDER)
            .gives(200, "What is amiss", Content::json::<Vec<findings::Finding>>())
            .tells(404, "There is no venue, or the one in force has no such exhibit")
            .tells(503, "The check has failed"),
        upload(Route::new(Put, "/v1/exhibits/{name}", exhibits::set_label), Content::json::<LabelJson>())
            .named(
                "setLabel",
                "Replace an exhibit's texts and facts. Its catalogue's fields, solid and translations stay unless they are given. Needs venue.editable",
            ),
        upload(Route::new(Post, "/v1/exhibits/{name}", exhibits::save), Content::json::<Save>())
            .named(
                "saveExhibit",
                "Store a whole label, and add and remove pictures, together, or nothing. Needs venue.editable",
            )
            .tells(409, "The exhibit has changed meanwhile"),
        edit(Route::new(Delete, "/v1/exhibits/{name}", exhibits::remove))
            .named("removeExhibit", "Move an exhibit to .removed. Needs venue.editable"),
        upload(
            Route::new(Post, "/v1/exhibits/{name}/photographs", exhibits::add_photograph),
            Content::of("image/*"),
        )
        .named(
            "addPhotograph",
            "Add a JPEG, PNG, TIFF or WebP of up to 32 MB, to a new exhibit if need be. Needs venue.editable",
        ),
        edit(Route::new(Post, "/v1/exhibits/{name}/views", exhibits::add_view))
            .named("addView", "Add the present view in the same way"),
    ]
}
