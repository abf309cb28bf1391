//! The manager's calls about zones.

use std::cmp::Reverse;

use super::InterestManager;
use crate::error::Result;
use crate::geometry::Position;
use crate::id::PlayerId;
use crate::model::{Write, Zone};

/// Zones.
impl<T: Send + Sync + 'static> InterestManager<T> {
    /// Adds a zone, or replaces one and keeps its subscribers.
    ///
    /// # Errors
    /// If the id is empty or the shape is invalid.
    pub fn register_zone(&self, id: &str, zone: Zone) -> Result<()> {
        self.write(Write::RegisterZone(id.into(), Box::new(zone))).map(drop)
    }

    /// Removes a zone and its subscriptions. Returns whether it was there.
    pub fn unregister_zone(&self, id: &str) -> Result<bool> {
        self.write(Write::UnregisterZone(id.into()))
    }

    /// The zone with this id.
    pub fn zone(&self, id: &str) -> Option<Zone> {
        self.shared.ingest.zones.read(id, |zone, ()| zone.clone())
    }

    /// Every zone, highest priority first, and then by id.
    pub fn zones(&self) -> Vec<(String, Zone)> {
        self.zones_where(|_| true)
    }

    /// In the order of [`zones`](Self::zones). `is_wanted` runs under a shard's read lock.
    fn zones_where(&self, is_wanted: impl Fn(&Zone) -> bool) -> Vec<(String, Zone)> {
        let mut zones = Vec::new();
        self.shared.ingest.zones.for_each(|id, zone| {
            if is_wanted(zone) {
                zones.push((id.to_string(), zone.clone()));
            }
        });
        zones.sort_unstable_by(|a, b| {
            (Reverse(a.1.priority()), &a.0).cmp(&(Reverse(b.1.priority()), &b.0))
        });
        zones
    }

    /// Whether the zone exists and contains `position`.
    pub fn is_in_zone(&self, id: &str, position: impl Into<Position>) -> bool {
        self.zone(id).is_some_and(|zone| zone.contains(position))
    }

    /// The ids of the zones that contain `position`, in the order of [`zones`](Self::zones). It
    /// looks at every zone, under read locks, and asks predicates under none.
    pub fn zones_at(&self, position: impl Into<Position>) -> Vec<String> {
        let position = position.into();
        // A predicate is the user's code, so it is asked only once no lock is held.
        self.zones_where(|zone| zone.is_custom() || zone.contains(position))
            .into_iter()
            .filter(|(_, zone)| zone.contains(position))
            .map(|(id, _)| id)
            .collect()
    }

    /// Raises the priority, for this player, of the entities in a zone. If the zone is revealing,
    /// the player also sees them at any range.
    ///
    /// # Errors
    /// If the player or the zone is not registered.
    pub fn subscribe_to_zone(&self, player: PlayerId, zone: &str) -> Result<()> {
        self.write(Write::Subscribe(player, zone.into())).map(drop)
    }

    /// Undoes [`subscribe_to_zone`](Self::subscribe_to_zone). Returns whether there was anything to
    /// undo.
    pub fn unsubscribe_from_zone(&self, player: PlayerId, zone: &str) -> Result<bool> {
        self.write(Write::Unsubscribe(player, zone.into()))
    }
}
