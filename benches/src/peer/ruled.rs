//! The `rules` workload's rules, written out for just that workload.

use super::indexes::Index;
use super::key;
use crate::rules::{HYSTERESIS, LONG_RANGE, Rules, SNEAK_RANGE, ZONE_RADIUS};
use crate::workload::{CAP, Point, distance};

pub struct Ruled {
    rules: Rules,
    long_range: Vec<u32>,
    children: Vec<Vec<u32>>,
    found: Vec<Found>,
}

#[derive(Clone, Copy)]
struct Found {
    /// 0 is followed, 1 shown and 2 unpinned.
    tier: u8,
    distance: f32,
    zone_bonus: f32,
    boost: f32,
    root: u32,
    index: u32,
}

impl Found {
    /// Children have higher indexes than all roots, so the index also orders by depth.
    fn order(&self, distance: f32) -> (u32, i32, u32, u32) {
        let priority = if self.tier < 2 {
            10.0
        } else {
            (10.0 - distance * 0.1 + self.zone_bonus + self.boost).clamp(0.0, 10.0)
        };
        let bits = distance.to_bits() as i32;
        (!priority.to_bits(), bits ^ (bits >> 31 & i32::MAX), self.root, self.index)
    }
}

impl Ruled {
    pub fn new(rules: Rules) -> Self {
        let (mut children, mut long_range) = (vec![Vec::new(); rules.attributes.len()], Vec::new());
        for (attributes, index) in rules.attributes.iter().zip(0..) {
            match attributes.parent {
                Some(parent) => children[parent as usize].push(index),
                None if attributes.is_long_range => long_range.push(index),
                None => {}
            }
        }
        Self { rules, long_range, children, found: Vec::new() }
    }

    pub fn rank(
        &mut self,
        player: usize,
        index: &impl Index,
        positions: &[Point],
        view: f32,
        was_seen: impl Fn(u32) -> bool,
        keys: &mut Vec<u64>,
    ) {
        let Self { rules, long_range, children, found } = self;
        let (profile, centre) = (&rules.profiles[player], positions[player]);
        let effective =
            |index, distance: f32| if was_seen(index) { distance - HYSTERESIS } else { distance };
        let passes = |index: u32, distance: f32| {
            let attributes = &rules.attributes[index as usize];
            let is_for_us = attributes.only_for.is_none_or(|group| group == profile.group);
            index != profile.hidden
                && is_for_us
                && !(attributes.payload.is_sneaking && distance > SNEAK_RANGE)
        };
        found.clear();
        let mut admit = |root: u32, distance: f32, tier: u8, range: f32| {
            let is_pinned = root == player as u32 || root == profile.shown;
            if tier < 2
                || !is_pinned && effective(root, distance) <= range && passes(root, distance)
            {
                let is_inside = |zone: &&usize| {
                    self::distance(rules.zones[**zone], positions[root as usize]) <= ZONE_RADIUS
                };
                let zone_bonus = 0.5 * profile.zones.iter().filter(is_inside).count() as f32;
                let own = Found {
                    tier,
                    distance,
                    zone_bonus,
                    boost: rules.attributes[root as usize].boost,
                    root,
                    index: root,
                };
                found.push(own);
                found.extend(
                    children[root as usize]
                        .iter()
                        .filter(|&&child| passes(child, distance))
                        .map(|&index| Found { index, tier: 2, ..own }),
                );
            }
        };
        let measure = |index: u32| distance(positions[index as usize], centre);
        admit(player as u32, 0.0, 0, view);
        admit(profile.shown, measure(profile.shown), 1, view);
        long_range
            .iter()
            .map(|&root| (root, measure(root)))
            .filter(|far| far.1 <= LONG_RANGE + 2.0 * HYSTERESIS)
            .for_each(|far| admit(far.0, far.1, 2, LONG_RANGE));
        index.search(positions, centre, (view + HYSTERESIS) * 1.000_01, |root, square| {
            if !rules.attributes[root as usize].is_long_range {
                admit(root, square.sqrt(), 2, view);
            }
        });

        if found.len() > CAP {
            found.select_nth_unstable_by_key(CAP, |found| {
                (found.tier, found.order(effective(found.index, found.distance)))
            });
            found.truncate(CAP);
        }
        found.sort_by_cached_key(|found| found.order(found.distance));
        keys.extend(found.iter().map(|found| key(found.distance, found.index)));
    }
}
