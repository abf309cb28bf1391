"""The bugs that `check-loom` plants, each with the model that must catch it."""

from planting import Bug, always, before, instead, never, skip

INTAKE = [
    Bug(
        "a drain takes writes of the open epoch",
        "a_tick_that_sees_a_write_sees_the_one_before",
        "ingest/change_map.rs",
        always("entry.status.epoch() == closed"),
    ),
    Bug(
        "a drain takes a spawn of the open epoch, and misses its hide",
        "an_entity_that_is_hidden_and_then_spawned_is_never_shown",
        "ingest/change_map.rs",
        {"entry.status.epoch() == closed": "(BUG && slot.is_none() || entry.status.epoch() == closed)"},
    ),
    Bug(
        "a writer overwrites an undrained value",
        "a_value_that_is_overwritten_before_its_drain_is_still_seen",
        "ingest/change_map.rs",
        skip("self.save(key, entry);"),
    ),
    Bug(
        "a removal deletes a value that was saved",
        "a_new_entity_is_seen_though_it_is_removed_before_its_drain",
        "ingest/change_map.rs",
        {"|| entry.status.has_saved();": "|| (!BUG && entry.status.has_saved());"},
    ),
    Bug(
        "a drain takes the log before the closed epoch's writers have finished",
        "a_tick_that_sees_a_write_sees_the_one_before",
        "ingest/change_map.rs",
        instead("self.entries.len()", "0"),
    ),
    Bug(
        "a write is not logged",
        "a_write_that_races_an_idle_tick_is_in_the_next",
        "ingest/change_map.rs",
        skip("self.log.add(key, open);"),
    ),
    Bug(
        "a write that finds the log full does not say so",
        "a_write_that_finds_the_log_full_is_found_by_a_scan",
        "ingest/change_log.rs",
        skip("log.is_full.store(true, Ordering::Relaxed);"),
    ),
    Bug(
        "renumbering wipes a write that is waiting",
        "renumbering_keeps_a_write_that_is_waiting",
        "ingest/change_map.rs",
        before("entry.status.set_slot(Some(new_slot(slot)));", "entry.status = Status::unchanged(Some(slot));"),
    ),
    Bug(
        "renumbering leaves a write with its old slot",
        "renumbering_keeps_a_write_that_is_waiting",
        "ingest/change_map.rs",
        before("entry.status.set_slot(Some(new_slot(slot)));", "if entry.status.has_changes() { return true; }"),
    ),
    Bug(
        "a move does not mark its epoch",
        "a_write_that_races_an_idle_tick_is_in_the_next",
        "ingest/epoch.rs",
        never("word & WRITTEN == 0"),
    ),
    Bug(
        "a move marks its epoch by overwriting the word, which can undo a close",
        "two_writers_and_a_tick_lose_nothing",
        "ingest/epoch.rs",
        instead(
            "word = atomic.fetch_or(WRITTEN, Ordering::Relaxed);", "atomic.swap(word | WRITTEN, Ordering::Relaxed);"
        ),
    ),
    Bug(
        "adding again erases the removal",
        "an_entity_that_is_removed_and_added_again_exits_and_enters",
        "ingest/status.rs",
        before("let most = changes.0.max(self.0 & CHANGES);", "self.0 &= !CHANGES;"),
    ),
    Bug(
        "a batch lets go of the structure lock after its first write",
        "a_tick_sees_all_of_a_batch_or_none",
        "ingest.rs",
        before(
            "for write in writes.drain(..) {",
            "transaction.make(writes.remove(0), &mut connect); drop(transaction);"
            "transaction = Transaction { ingest: self, registry: self.epochs.lock_structure(), outcome: &mut outcome };",
        ),
    ),
    Bug(
        "a registration is checked before the structure lock",
        "a_late_write_never_reaches_the_next_connection",
        "ingest.rs",
        skip("self.check_current(only_if)?;")
        | before("let mut outcome = Outcome::default();", "self.check_current(only_if)?;"),
    ),
    Bug(
        "a read gives up without taking the structure lock",
        "an_entity_that_one_batch_replaces_is_never_found_missing",
        "ingest.rs",
        before("let _guard = self.epochs.lock_structure();", "return None;"),
    ),
    Bug(
        "a modification does not check that it had the latest entity",
        "modify_entity_loses_no_update",
        "ingest.rs",
        always("expected.is_none_or(is_live_one)"),
    ),
]

WRITERS = [
    Bug(
        "a permit never ends",
        "a_writer_never_overwrites_the_batch_that_ended_it",
        "ingest.rs",
        skip("self.end_permits(writes);"),
    ),
    Bug(
        "a permit ends only at the write that ends its registration",
        "whoever_reads_a_write_of_the_ending_batch_sees_no_writer_land_after_it",
        "ingest.rs",
        before(
            "self.end_permits(writes);",
            "if let [Write::MoveEntity(id, to), ..] = writes[..] { self.try_move(id, to, None); }",
        ),
    ),
    Bug(
        "a writer asks its permit before it learns the epoch",
        "no_write_of_a_writer_is_in_a_later_tick_than_its_end",
        "ingest/change_map.rs",
        before("let open = self.epoch.begin_write();", "if !permit.is_none_or(Permit::holds) { return None; }")
        | never("!permit.is_none_or(Permit::holds_in_open_epoch)"),
    ),
]

PUBLISHING = [
    Bug(
        "deltas go out before the view",
        "a_view_is_published_before_its_delta",
        "frame/publisher.rs",
        instead(
            "self.replace_frame(frame, latest); send_deltas();", "send_deltas(); self.replace_frame(frame, latest);"
        ),
    ),
    Bug(
        "a delta that does not fit is dropped",
        "a_full_channel_loses_nothing",
        "view/connection.rs",
        instead("self.state = State::Behind(Box::new(previous()))", ""),
    ),
    Bug(
        "a dropped viewer discards its deltas and leaves the channel open",
        "a_clone_of_a_dropped_viewers_channel_gets_no_exit_without_its_enter",
        "view/connection.rs",
        instead(
            "self.connection.disconnect(); self.receiver.try_iter().for_each(drop);",
            "self.receiver.try_iter().for_each(drop);",
        ),
    ),
    Bug(
        "a delta that races the drop of its receiver stays in the channel",
        "a_receiver_that_is_dropped_during_a_send_keeps_no_payload_and_delays_no_tick",
        "view/connection.rs",
        instead("self.connection.disconnect(); self.state = State::Unread;", "self.state = State::Unread;"),
    ),
    Bug(
        "a table that a reader holds is not told what it misses",
        "a_table_that_was_held_catches_up_on_all_that_it_missed",
        "world/spare_tables.rs",
        before("stale.placements.insert_all(placements);", "stale.placements.clear();"),
    ),
    Bug(
        "a delta is counted only after it is sent",
        "a_delta_that_is_in_the_channel_is_among_the_changes",
        "view/connection.rs",
        before(
            "self.sent.store(sent + 1, Ordering::Relaxed);",
            "sender.try_send(delta)?; loom::thread::yield_now(); self.sent.store(sent + 1, Ordering::Relaxed);"
            "return Ok(());",
        ),
    ),
    Bug(
        "a buffer is reused while a view holds it",
        "a_held_view_never_changes_though_buffers_are_reused",
        "reuse.rs",
        always("Arc::get_mut(buffer).is_some()")
        | before("Arc::get_mut(buffer).expect(", "return unsafe { &mut *Arc::as_ptr(buffer).cast_mut() };"),
    ),
]

WAITS = [
    Bug(
        "a waiter does not look again after it begins to listen",
        "a_waiter_is_woken_and_finds_the_delta",
        "frame/publisher.rs",
        before("self.check(waiter).unwrap_or(Poll::Pending(notified))", "return Poll::Pending(notified);"),
    ),
    Bug(
        "a woken reader is never queued again",
        "a_waiter_that_waits_again_misses_no_tick",
        "frame/publisher.rs",
        {"self.is_queued.swap(false,": "self.is_queued.swap(BUG,"},
    ),
    Bug(
        "a tick wakes only one waiter",
        "one_tick_wakes_two_waiters",
        "frame/publisher.rs",
        {"waiter.wake(); }": "waiter.wake(); if BUG { break; } }"},
    ),
    Bug(
        "pruning drops a waiter without waking it",
        "a_waiter_that_is_pruned_still_gets_the_tick",
        "frame/publisher.rs",
        skip("pruned.wake();"),
    ),
    Bug(
        "a signal does not wake its threads when there are two",
        "the_end_wakes_both_waiters_on_one_viewer",
        "signal.rs",
        instead("state.blocked_threads > 0", "state.blocked_threads == 1"),
    ),
    Bug(
        "a wait that times out swallows a tick that has just come",
        "a_timeout_that_races_a_wake_loses_no_tick_and_repeats_none",
        "view/reader.rs",
        before("return Err(WaitError::TimedOut);", "self.publisher.poll(&self.waiter);"),
    ),
]

ENDS = [
    Bug(
        "a dispose publishes under the last tick's number",
        "a_dispose_against_a_tick_leaves_one_view_for_each_number",
        "frame/publisher.rs",
        skip("latest.tick += 1;"),
    ),
    Bug(
        "a tick publishes over a dispose",
        "a_dispose_against_a_tick_leaves_one_view_for_each_number",
        "frame/publisher.rs",
        never("tick <= latest.tick"),
    ),
    Bug(
        "a tick that a dispose overtook tells its listeners",
        "a_dispose_against_a_tick_leaves_one_view_for_each_number",
        "resolver.rs",
        skip("events.discard();"),
    ),
    Bug(
        "a write asks about a dispose before the structure lock",
        "a_dispose_against_a_tick_and_a_write_shows_no_part_and_leaves_nothing",
        "ingest.rs",
        {
            "let guard = self.epochs.lock_structure(); if self.is_disposed() {": (
                "let early = BUG.then(|| self.is_disposed()); let guard = self.epochs.lock_structure();"
                "if early.unwrap_or_else(|| self.is_disposed()) {"
            )
        },
    ),
    Bug(
        "a dispose ends the waits before it empties the views",
        "a_reader_that_is_told_of_a_dispose_finds_its_view_empty",
        "resolver/shared.rs",
        before("self.publisher.clear();", "self.publisher.end();"),
    ),
    Bug(
        "a player who joins as the resolver goes is left connected",
        "a_player_who_joins_as_the_resolver_is_dropped_is_disconnected",
        "manager.rs",
        never("shared.publisher.has_ended()"),
    ),
]

ACTOR_LIST = [
    Bug(
        "a push lets go of the lock before it sends",
        "no_accepted_edit_is_lost_to_a_close",
        "interaction/list.rs",
        {
            "let sent = match &*read(&self.0.sender) {": (
                "let guard = read(&self.0.sender); let sender = guard.clone(); let _guard = (!BUG).then_some(guard);"
                "let sent = match &sender {"
            )
        },
    ),
    Bug(
        "a step takes one request more than it applies",
        "each_accepted_edit_applies_once",
        "interaction/sweeper.rs",
        before("answers }", "let _ = self.queue.try_recv();"),
    ),
    Bug(
        "a step publishes its edits before it has moved",
        "a_snapshot_has_all_of_a_step_or_none",
        "interaction/sweeper.rs",
        before("answers }", "self.publish(StepLog::default());"),
    ),
    Bug(
        "a step writes to a chunk that a snapshot holds",
        "a_held_snapshot_is_never_written_to",
        "interaction/chunks.rs",
        never("Arc::get_mut(chunk).is_none()")
        | instead(
            'Arc::get_mut(chunk).expect("it has one owner now")', "unsafe { &mut *Arc::as_ptr(chunk).cast_mut() }"
        ),
    ),
    Bug(
        "a press does not use its target up before the next",
        "one_of_two_racing_presses_wins_and_both_are_answered",
        "interaction/sweeper.rs",
        skip("self.apply_meeting_edits(log);"),
    ),
    Bug(
        "a press is answered before its step is published",
        "a_press_is_answered_after_its_step_is_published",
        "interaction/sweeper.rs",
        instead("answers.push(answer);", "drop(answer);"),
    ),
    Bug(
        "a press looks for its answer before it listens",
        "a_press_is_answered_after_its_step_is_published",
        "interaction/press.rs",
        before(
            "let notified = self.cell.filled.notified();",
            "return self.outcome().ok_or_else(|| self.cell.filled.notified());",
        ),
    ),
]

BUGS = INTAKE + WRITERS + PUBLISHING + WAITS + ENDS + ACTOR_LIST
