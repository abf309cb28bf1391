//! What the public types promise about threads.

use std::fmt::Debug;

use purview::*;

#[derive(Clone, Debug)]
struct Mote;

impl Actor for Mote {
    type Kind = ();

    fn kind(&self) {}

    fn position(&self) -> Position {
        Position::default()
    }
}

/// Neither `Clone` nor `Debug`.
struct Payload;

/// It fails by not compiling.
#[test]
fn handles_and_values_cross_threads_and_print() {
    fn shared<V: Send + Sync + Debug>() {}
    fn cloned<V: Clone + Send + Sync + Debug>() {}
    fn error<V: std::error::Error + Send + Sync + 'static>() {}
    fn sent(_: impl Send) {}

    shared::<(
        Resolver<Payload>,
        ResolverHandle<Payload>,
        Builder<Payload>,
        Batch<Payload>,
        World<Payload>,
        Subscription,
    )>();
    shared::<(
        Viewer<Payload>,
        Replicator<Payload>,
        Packet<'_, Payload>,
        Interactions<Mote>,
        Press,
        StepReport<Mote>,
    )>();
    cloned::<(
        InterestManager<Payload>,
        Writer<Payload>,
        Frame<Payload>,
        Nearby<'_, Payload>,
        Caller<Payload>,
        View<Payload>,
        Delta<Payload>,
        Seen<'_, Payload>,
        Entity<u8>,
    )>();
    cloned::<(
        InterestChain<Payload>,
        Rule<Payload>,
        Source<Payload>,
        ReplicationRate<Payload>,
        Player,
        Zone,
        Config,
    )>();
    cloned::<(
        ActorList<Mote>,
        Snapshot<Mote>,
        Event,
        Explanation,
        TickReport,
        Stats,
        Registration,
        VectorLevel,
        Replica,
        ReplicatorStats,
    )>();
    error::<Error>();
    error::<WaitError>();
    error::<Refused<Resolver<Payload>>>();
    let _ = |sweeper: Sweeper<Mote>, viewer: Viewer<Payload>, replicator: Replicator<Payload>| {
        sent((sweeper, viewer.changed(), replicator.changed()))
    };
}
