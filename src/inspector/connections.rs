//! Accepts connections, and bounds how many there are and how long each lasts. Each holds one of
//! the game server's files.

use std::collections::VecDeque;
use std::pin::pin;
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;
use tokio::time::timeout;

const MOST_CONNECTIONS: usize = 64;
/// For the head of each request, counted from the previous answer.
const LONGEST_IDLE: Duration = Duration::from_secs(5);
/// This also ends a client that never finishes a body, or never reads an answer.
const LONGEST_LIFE: Duration = Duration::from_secs(30);
/// At the end of its life, a connection has this long to finish the request that it is on.
const GRACE: Duration = Duration::from_secs(10);

pub(super) async fn serve(mut listener: TcpListener, routes: Router) {
    let mut open: VecDeque<JoinHandle<()>> = VecDeque::new();
    loop {
        // Axum's `accept` waits out errors, such as having no file to spare.
        let (socket, _) = Listener::accept(&mut listener).await;
        open.retain(|connection| !connection.is_finished());
        // The oldest makes way, so that idle connections cannot keep a page out.
        if open.len() == MOST_CONNECTIONS
            && let Some(oldest) = open.pop_front()
        {
            oldest.abort();
            let _ = oldest.await;
        }
        open.push_back(tokio::spawn(serve_one(socket, routes.clone())));
    }
}

async fn serve_one(socket: TcpStream, routes: Router) {
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(LONGEST_IDLE);
    let service = TowerToHyperService::new(routes);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(socket), service));
    if timeout(LONGEST_LIFE, connection.as_mut()).await.is_err() {
        connection.as_mut().graceful_shutdown();
        let _ = timeout(GRACE, connection).await;
    }
}
