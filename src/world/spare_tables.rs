//! The tables of earlier ticks, kept to be written again. Checked by loom.
//!
//! Each knows the rows in which it differs from the latest, so bringing one up to date costs only
//! what has changed since. It is kept for as long as any reader holds it. So no reader is ever the
//! last owner of a table, and has to pay for freeing it.

use super::table::EntityTable;
use crate::index::SlotSet;
use crate::reuse::{is_unshared, unpublished};
use crate::sync::Arc;

/// Readers who hold a view for a tick or two make a need for this many. More are freed.
const MOST_UNUSED: usize = 3;

pub(super) struct SpareTables<T> {
    /// The latest is last.
    spares: Vec<Spare<T>>,
}

struct Spare<T> {
    table: Arc<EntityTable<T>>,
    stale: StaleRows,
}

#[derive(Default)]
struct StaleRows {
    placements: SlotSet,
    /// The columns other than the placements.
    others: SlotSet,
}

impl<T> Default for SpareTables<T> {
    fn default() -> Self {
        Self { spares: Vec::new() }
    }
}

impl<T> SpareTables<T> {
    /// Replaces `latest` with an equal table that nobody else holds, and keeps the old one.
    pub fn exchange(&mut self, latest: &mut Arc<EntityTable<T>>) {
        self.release_payloads(latest);
        let is_usable = |spare: &mut Spare<T>| spare.is_unused() && spare.has_numbering_of(latest);
        let mut spare = match self.spares.iter_mut().rposition(is_usable) {
            Some(at) => self.spares.remove(at),
            None => Spare { table: Arc::new(latest.duplicate()), stale: StaleRows::default() },
        };
        // A reader may have let go since the payloads were released.
        spare.copy_other_columns(latest);
        unpublished(&mut spare.table).copy_placements(latest, &spare.stale.placements);
        spare.stale.placements.clear();

        std::mem::swap(latest, &mut spare.table);
        self.spares.push(spare);
    }

    /// Keeps a table that a renumbering has replaced, until its last reader lets go.
    pub fn retire(&mut self, table: Arc<EntityTable<T>>) {
        self.spares.push(Spare { table, stale: StaleRows::default() });
    }

    /// Call it with the rows that a tick has written.
    pub fn mark_stale(&mut self, placements: &SlotSet, others: &SlotSet) {
        for Spare { stale, .. } in &mut self.spares {
            stale.placements.insert_all(placements);
            stale.others.insert_all(others);
        }
    }

    /// Lets go of the payloads that only unused tables still hold, and of the tables that will not
    /// be needed again.
    pub fn release_payloads(&mut self, latest: &EntityTable<T>) {
        let mut unused = 0;
        for at in (0..self.spares.len()).rev() {
            let spare = &mut self.spares[at];
            if !spare.is_unused() {
                continue;
            }
            if unused < MOST_UNUSED && spare.has_numbering_of(latest) {
                spare.copy_other_columns(latest);
                unused += 1;
            } else {
                self.spares.remove(at);
            }
        }
    }
}

impl<T> Spare<T> {
    fn is_unused(&mut self) -> bool {
        is_unshared(&mut self.table)
    }

    fn has_numbering_of(&self, latest: &EntityTable<T>) -> bool {
        self.table.revisions.numbering == latest.revisions.numbering
    }

    fn copy_other_columns(&mut self, latest: &EntityTable<T>) {
        unpublished(&mut self.table).copy_other_columns(latest, &self.stale.others);
        self.stale.others.clear();
    }
}
