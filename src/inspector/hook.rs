//! The inspector's part of a tick: it keeps the history, and answers questions.

use std::collections::{BTreeMap, VecDeque};

use serde::Serialize;
use tokio::sync::oneshot;

use super::colours::Colours;
use super::detail::{EntityDetail, PlayerDetail};
use super::ghosts::Ghosts;
use super::history::{Change, History, Sample};
use super::map::Map;
use super::names::Names;
use super::occluders::Occluders;
use super::playback::{Controls, Playback, Progress};
use super::query::{Id, Query};
use crate::metrics::TickReport;
use crate::resolver::Resolver;
use crate::sync::{Arc, Receiver};

const ANSWERS_PER_TICK: usize = 2;

pub(super) type Question = (Query, oneshot::Sender<Answer>);

#[derive(Serialize)]
pub(super) struct Answer {
    tick: u64,
    entities: usize,
    players: usize,
    map: Map,
    occluders: Occluders,
    ghosts: Ghosts,
    /// The ids that the query's names stand for, whether or not they exist in this tick.
    player_id: Option<Id>,
    entity_id: Option<Id>,
    player: Option<PlayerDetail>,
    changes: VecDeque<Change>,
    entity: Option<EntityDetail>,
    history: VecDeque<Sample>,
    /// For those of this answer's ids that have one.
    names: BTreeMap<Id, String>,
    /// For each of this answer's kinds.
    colours: BTreeMap<String, Option<usize>>,
    timeline: Option<Progress>,
    pub playback: Option<Controls>,
}

impl Answer {
    fn ids(&self) -> impl Iterator<Item = Id> {
        let selected = self.player_id.into_iter().chain(self.entity_id);
        selected
            .chain(self.map.ids())
            .chain(self.player.iter().flat_map(PlayerDetail::ids))
            .chain(self.entity.iter().flat_map(EntityDetail::ids))
            .chain(self.changes.iter().map(|change| change.id))
    }

    fn kinds(&self) -> impl Iterator<Item = &str> {
        self.map.kinds().chain(self.player.iter().flat_map(PlayerDetail::kinds))
    }
}

pub(super) struct InspectorHook {
    questions: Receiver<Question>,
    names: Arc<Names>,
    playback: Arc<Playback>,
    history: History,
    colours: Colours,
    /// The resolver's tick less the timeline's position. It changes only with a jump.
    tick_offset: u64,
}

impl InspectorHook {
    pub fn new(questions: Receiver<Question>, names: Arc<Names>, playback: Arc<Playback>) -> Self {
        let (history, colours) = Default::default();
        Self { questions, names, playback, history, colours, tick_offset: 0 }
    }

    /// `report` is `None` between ticks. Returns false once the inspector has gone.
    pub fn run<T: Send + Sync + 'static>(
        &mut self,
        resolver: &Resolver<T>,
        report: Option<&TickReport>,
    ) -> bool {
        match (report, self.playback.has_timeline()) {
            (Some(report), false) => self.history.record(resolver, report),
            (Some(report), true) => {
                // A recording shows its first tick before any page is open.
                self.history.keep_going();
                self.history.record(resolver, report);
                // No question is answered until the resolver's owner says which position this tick
                // showed. Only this hook is left holding the playback once the inspector has gone.
                return Arc::strong_count(&self.playback) > 1;
            }
            (None, true) => self.note_jump(resolver.world().tick()),
            (None, false) => {}
        }
        for _ in 0..ANSWERS_PER_TICK {
            match self.questions.try_recv() {
                Ok((_, reply)) if reply.is_closed() => {}
                Ok((query, reply)) => _ = reply.send(self.answer(resolver, &query)),
                Err(error) => return error.is_empty(),
            }
        }
        true
    }

    fn note_jump(&mut self, tick: u64) {
        let position = self.playback.position();
        let offset = tick.wrapping_sub(position as u64);
        if offset != self.tick_offset {
            self.tick_offset = offset;
            self.history.forget(position == 0);
        }
    }

    fn answer<T: Send + Sync + 'static>(
        &mut self,
        resolver: &Resolver<T>,
        query: &Query,
    ) -> Answer {
        let world = resolver.world();
        let player = query.player(&self.names);
        let entity = query.entity(&self.names);
        let player_detail = player.and_then(|id| PlayerDetail::new(resolver, id, query));
        let entity_detail =
            entity.and_then(|id| EntityDetail::new(resolver, id, query, &self.names));
        let eye = player_detail.as_ref().and_then(|player| player.eye);
        let blocker = entity_detail.as_ref().and_then(EntityDetail::blocker);
        let map = Map::new(world, query);
        let drawn = map.entity_ids().chain(player_detail.iter().flat_map(PlayerDetail::ids));
        let ghosts = Ghosts::new(resolver, drawn, entity);
        let mut answer = Answer {
            tick: world.tick(),
            entities: world.entity_count(),
            players: world.player_count(),
            map,
            occluders: Occluders::new(world, query, eye, blocker),
            ghosts,
            player_id: player.map(|player| Id(player.0)),
            entity_id: entity.map(|entity| Id(entity.0)),
            player: player_detail,
            changes: player
                .map(|id| self.history.ask_for_changes(resolver, id))
                .unwrap_or_default(),
            entity: entity_detail,
            history: self.history.ask_for_samples(),
            names: BTreeMap::new(),
            colours: BTreeMap::new(),
            timeline: self.playback.progress(),
            playback: None,
        };
        self.label(&mut answer);
        answer
    }

    /// Adds the names of the answer's ticks and ids, and the colours of its kinds.
    fn label(&mut self, answer: &mut Answer) {
        for change in &mut answer.changes {
            let position = change.tick.wrapping_sub(self.tick_offset) as usize;
            change.tick_name = self.playback.tick_name(position).map(str::to_owned);
        }
        if !self.names.is_empty() {
            let named = |id: Id| Some((id, self.names.given(id.0)?.to_owned()));
            answer.names = answer.ids().filter_map(named).collect();
        }
        answer.colours = answer.kinds().map(|kind| (kind.to_owned(), None)).collect();
        // In order of name, so that the same world gets the same colours when it is started again.
        for (kind, colour) in &mut answer.colours {
            *colour = self.colours.of(kind);
        }
    }
}
