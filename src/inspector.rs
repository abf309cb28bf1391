//! A live page that shows who sees what, served from the binary itself.

mod access;
mod colours;
mod cones;
mod connections;
mod detail;
mod ghosts;
mod history;
mod hook;
mod map;
mod names;
mod occluders;
mod playback;
mod query;
mod server;

use std::fmt;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use self::hook::InspectorHook;
use self::names::Names;
use self::playback::Playback;
use self::server::Server;
use crate::error::Result;
use crate::resolver::{Resolver, ResolverHandle};
use crate::sync::{Arc, bounded};

/// Where an [`Inspector`] listens, and what it calls things. The default is a free port on
/// 127.0.0.1.
#[derive(Clone)]
#[must_use]
pub struct InspectorOptions {
    address: SocketAddr,
    token: Option<String>,
    names: Arc<Names>,
    timeline: Arc<[String]>,
}

impl Default for InspectorOptions {
    fn default() -> Self {
        let address = (Ipv4Addr::LOCALHOST, 0).into();
        Self { address, token: None, names: Arc::default(), timeline: Arc::default() }
    }
}

impl InspectorOptions {
    /// Listens here. Any address but loopback needs a [token](Self::with_token).
    pub fn with_address(mut self, address: impl Into<SocketAddr>) -> Self {
        self.address = address.into();
        self
    }

    /// Answers only those who have this secret: at least 16 letters, digits, `-` or `_`. It travels
    /// over plain HTTP, so use a tunnel on a network that you do not trust.
    pub fn with_token(mut self, token: impl Into<String>) -> Self {
        self.token = Some(token.into());
        self
    }

    /// The page shows and finds these ids by name, for entities and players alike. Give each id a
    /// different one.
    #[doc(hidden)] // Only for `purview replay`, so it may change in any release.
    pub fn with_names(mut self, names: impl IntoIterator<Item = (u64, String)>) -> Self {
        self.names = Arc::new(Names::new(names));
        self
    }

    /// For a recording: the name of each of its ticks, in order. The page starts paused, and gets a
    /// timeline to seek on. It is then answered only by [`Inspector::wanted_position`].
    #[doc(hidden)] // Only for `purview replay`, so it may change in any release.
    pub fn with_timeline(mut self, tick_names: impl IntoIterator<Item = String>) -> Self {
        self.timeline = tick_names.into_iter().collect();
        self
    }
}

/// Serves a read-only page of the whole world, until it is dropped. Needs the feature `inspector`.
///
/// With no page open, it costs a tick one look at an empty queue. An open page is answered at the
/// end of a tick from a copy of its viewport, so a slow browser never delays one.
///
/// ```
/// use purview::{InspectorOptions, InterestManager};
///
/// let (_manager, mut resolver) = InterestManager::<()>::builder().build()?;
/// let inspector = resolver.inspect(InspectorOptions::default())?;
/// println!("open {}", inspector.url());
/// # Ok::<(), purview::Error>(())
/// ```
#[must_use = "dropping it stops the page"]
pub struct Inspector {
    server: Server,
    token: Option<String>,
    playback: Arc<Playback>,
}

impl<T: Send + Sync + 'static> Resolver<T> {
    /// Attaches an [`Inspector`], which stays attached if the resolver is given a thread. Needs the
    /// feature `inspector`.
    ///
    /// # Errors
    /// If the address cannot be bound, or it is not loopback and there is no token.
    pub fn inspect(&mut self, options: InspectorOptions) -> Result<Inspector> {
        access::validate(&options)?;
        let (ask, questions) = bounded(8);
        let playback = Arc::new(Playback::new(options.timeline.clone()));
        let server = Server::start(&options, ask, playback.clone())?;
        let mut hook = InspectorHook::new(questions, options.names, playback.clone());
        self.add_hook(Box::new(move |resolver, report| hook.run(resolver, report)));
        Ok(Inspector { server, token: options.token, playback })
    }
}

impl<T: Send + Sync + 'static> ResolverHandle<T> {
    /// See [`Resolver::inspect`]. Needs the feature `inspector`.
    ///
    /// # Errors
    /// As there, and as for [`call`](Self::call).
    pub fn inspect(&self, options: InspectorOptions) -> Result<Inspector> {
        self.call(|resolver| resolver.inspect(options))?
    }
}

impl Inspector {
    /// The address that it listens on.
    pub fn address(&self) -> SocketAddr {
        self.server.address
    }

    /// What to open in a browser. It includes any token.
    pub fn url(&self) -> String {
        let mut address = self.address();
        if address.ip().is_unspecified() {
            address.set_ip(if address.is_ipv4() {
                Ipv4Addr::LOCALHOST.into()
            } else {
                std::net::Ipv6Addr::LOCALHOST.into()
            });
        }
        format!(
            "http://{address}/{}",
            self.token.as_ref().map_or(String::new(), |token| format!("#token={token}"))
        )
    }

    /// For a resolver that you tick by hand: gives the page pause, step and speed controls.
    ///
    /// It answers the page, waits up to 20 ms, and returns whether to tick now. At normal speed
    /// that is once per `period`. Call it in a loop.
    pub fn is_tick_due<T: Send + Sync + 'static>(
        &self,
        resolver: &mut Resolver<T>,
        period: Duration,
    ) -> bool {
        resolver.run_hooks(None);
        self.playback.wait_for_turn(period)
    }

    /// As [`is_tick_due`](Self::is_tick_due), for a recording. A position is an index into the
    /// [timeline](InspectorOptions::with_timeline), and `shown` is that of the latest tick.
    ///
    /// It answers the page, waits up to 20 ms, and returns the position that the page wants. If
    /// that is another, go towards it by one tick, which may jump, and then call this again.
    #[doc(hidden)] // Only for `purview replay`, so it may change in any release.
    pub fn wanted_position<T: Send + Sync + 'static>(
        &self,
        resolver: &mut Resolver<T>,
        shown: usize,
        period: Duration,
    ) -> usize {
        self.playback.set_position(shown);
        resolver.run_hooks(None);
        self.playback.wait_for_wanted(period)
    }
}

impl fmt::Debug for InspectorOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("InspectorOptions")
            .field("address", &self.address)
            .field("has_token", &self.token.is_some())
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Inspector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inspector").field("address", &self.address()).finish_non_exhaustive()
    }
}
