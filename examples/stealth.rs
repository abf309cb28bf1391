//! A rule that reads the payload, and a source that adds party members at any range.

use purview::{
    Entity, EntityId, Interest, InterestChain, InterestManager, Player, PlayerId, PlayerRef,
    Source, rule_fn, source_fn,
};

#[derive(Default)]
struct Unit {
    is_sneaking: bool,
    party: Vec<EntityId>,
}

fn party<'a>(player: &PlayerRef<'a, Unit>) -> impl Iterator<Item = EntityId> + use<'a> {
    player.following().flat_map(|avatar| &avatar.data().party).copied()
}

fn main() -> purview::Result<()> {
    let has_party = |player: &PlayerRef<'_, Unit>| party(player).next().is_some();
    // The source makes far members candidates, and the rule lets them past `stealth` and `range`.
    let chain = InterestChain::standard()
        .with_source(
            Source::standard().and(source_fn(|player, offers| offers.extend(party(player)))),
        )
        .rule(
            rule_fn("party", |player, entity| {
                party(player).any(|id| id == entity.id()).then_some(Interest::Observed)
            })
            .for_players(has_party),
        )
        .rule(rule_fn::<Unit>("stealth", |player, entity| {
            (entity.data().is_sneaking && player.distance_to(entity) > 5.0)
                .then_some(Interest::Hidden)
        }));
    let (manager, mut resolver) =
        InterestManager::builder().view_distance(50.0).chain(chain).build()?;

    let (me, [avatar, friend, thief, stranger]) = (PlayerId(1), [1, 2, 3, 4].map(EntityId));
    let sneaking = || Unit { is_sneaking: true, ..Unit::default() };
    manager.update_entity(
        avatar,
        Entity::new([0.0, 0.0], Unit { party: vec![friend], ..Unit::default() }),
    )?;
    manager.update_entity(friend, Entity::new([900.0, 0.0], sneaking()))?;
    manager.update_entity(thief, Entity::new([20.0, 0.0], sneaking()))?;
    manager.update_entity(stranger, Entity::at([900.0, 1.0]))?;
    let viewer = manager.register_player(me, Player::following(avatar))?;

    for (thief_at, expected) in [(20.0, vec![avatar, friend]), (4.0, vec![avatar, thief, friend])] {
        manager.move_entity(thief, [thief_at, 0.0])?;
        resolver.tick();
        [friend, thief, stranger]
            .into_iter()
            .for_each(|entity| println!("{}", resolver.explain(me, entity)));
        assert_eq!(viewer.view().iter().map(|seen| seen.id()).collect::<Vec<_>>(), expected);
    }
    Ok(())
}
