//! The HTTP side, on a thread of its own.

use std::net::{SocketAddr, TcpListener};
use std::time::Duration;

use axum::extract::{self, Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use tokio::sync::oneshot;

use super::access::{self, Refusal};
use super::hook::{Answer, Question};
use super::playback::{Command, Playback};
use super::query::Query;
use super::{InspectorOptions, connections};
use crate::error::{Error, ErrorKind, Result};
use crate::sync::{Arc, Sender, spawn_thread};

macro_rules! script {
    ($name:literal) => {
        (
            concat!("/", $name),
            "text/javascript; charset=utf-8",
            include_str!(concat!("page/", $name)),
        )
    };
}

/// Each with its path and its content type.
const FILES: &[(&str, &str, &str)] = &[
    ("/", "text/html; charset=utf-8", include_str!("page/index.html")),
    ("/style.css", "text/css; charset=utf-8", include_str!("page/style.css")),
    script!("app.js"),
    script!("camera.js"),
    script!("charts.js"),
    script!("colours.js"),
    script!("dom.js"),
    script!("format.js"),
    script!("header.js"),
    script!("legend.js"),
    script!("link.js"),
    script!("map.js"),
    script!("panels.js"),
    script!("server.js"),
    script!("sight.js"),
];
const LONGEST_WAIT_FOR_A_TICK: Duration = Duration::from_secs(5);

pub(super) struct Server {
    pub address: SocketAddr,
    /// Dropping the sender ends the thread.
    running: Option<(oneshot::Sender<()>, std::thread::JoinHandle<()>)>,
}

struct Site {
    token: Option<String>,
    ask: Sender<Question>,
    playback: Arc<Playback>,
}

impl Server {
    pub fn start(
        options: &InspectorOptions,
        ask: Sender<Question>,
        playback: Arc<Playback>,
    ) -> Result<Self> {
        let routes = routes(Arc::new(Site { token: options.token.clone(), ask, playback }));
        Self::listen(options.address, routes).map_err(|cause| {
            Error::new(
                ErrorKind::System,
                format!("the inspector cannot listen on {}: {cause}", options.address),
            )
        })
    }

    fn listen(address: SocketAddr, routes: Router) -> std::io::Result<Self> {
        let listener = TcpListener::bind(address)?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        let (stop, stopped) = oneshot::channel();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = {
            let _context = runtime.enter();
            tokio::net::TcpListener::from_std(listener)?
        };
        let thread = spawn_thread("purview-inspector", move || {
            runtime.spawn(connections::serve(listener, routes));
            let _ = runtime.block_on(stopped);
        })?;
        Ok(Self { address, running: Some((stop, thread)) })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

fn routes(site: Arc<Site>) -> Router {
    let api = Router::new().route("/api/world", get(world)).route("/api/playback", post(playback));
    let all = FILES.iter().fold(api, |routes, &(path, kind, text)| {
        routes.route(path, get(([(header::CONTENT_TYPE, kind)], text)))
    });
    all.layer(middleware::from_fn_with_state(site.clone(), guard)).with_state(site)
}

async fn guard(
    State(site): State<Arc<Site>>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let is_file = FILES.iter().any(|file| file.0 == request.uri().path());
    access::check(request.headers(), site.token.as_deref(), !is_file)?;
    let headers = [
        (
            header::CONTENT_SECURITY_POLICY,
            "default-src 'self'; img-src data:; frame-ancestors 'none'",
        ),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    Ok((headers, next.run(request).await).into_response())
}

async fn world(
    State(site): State<Arc<Site>>,
    extract::Query(query): extract::Query<Query>,
) -> Result<Json<Answer>, Refusal> {
    let (reply, answer) = oneshot::channel();
    let no_tick = (StatusCode::SERVICE_UNAVAILABLE, "waiting for the resolver to tick");
    site.ask.try_send((query, reply)).map_err(|_| no_tick)?;
    let mut answer = tokio::time::timeout(LONGEST_WAIT_FOR_A_TICK, answer)
        .await
        .ok()
        .and_then(Result::ok)
        .ok_or(no_tick)?;
    answer.playback = site.playback.controls();
    Ok(Json(answer))
}

async fn playback(
    State(site): State<Arc<Site>>,
    Json(command): Json<Command>,
) -> Result<(), Refusal> {
    site.playback.obey(&command).map_err(|cause| (StatusCode::BAD_REQUEST, cause))
}
