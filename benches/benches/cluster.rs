//! What several servers cost, through a real broker. It needs `nats-server`.

use purview_benches::cluster::border::{Border, Costs};
use purview_benches::cluster::broker::Broker;
use purview_benches::cluster::stream;
use purview_benches::measure::{Flags, median};
use serde_json::json;

const USUAL: Border = Border { players: 10_000, step: 0.25, is_scattered: false, hand_overs: 0 };

const BORDERS: [(&str, Border); 6] = [
    ("border", USUAL),
    ("still", Border { step: 0.0, ..USUAL }),
    ("few-players", Border { players: 1000, ..USUAL }),
    ("fast", Border { step: 5.0, ..USUAL }),
    ("hand-overs", Border { hand_overs: 1000, ..USUAL }),
    ("scattered", Border { is_scattered: true, ..USUAL }),
];

fn main() {
    let names = Vec::from_iter(["moves"].into_iter().chain(BORDERS.map(|(name, _)| name)));
    let flags = Flags::read(&names);
    let broker = Broker::start();
    for name in &flags.names {
        match BORDERS.iter().find(|(own, _)| own == name) {
            Some((_, border)) => print_costs(&flags, name, &border.measure(&broker, name)),
            None => moves(&flags, &broker),
        }
    }
}

fn moves(flags: &Flags, broker: &Broker) {
    let run = |turn| {
        let subject = format!("moves-{turn}");
        (stream::between_nodes(broker, &subject), stream::by_hand(broker, &subject))
    };
    let runs = [0, 1, 2].map(run);
    let ours = median(runs.iter().map(|run| run.0.moves_a_second));
    let by_hand = median(runs.iter().map(|run| run.1.moves_a_second));
    let bytes = runs[0].0.bytes_a_move;
    flags.print(
        json!({"name": "moves", "moves_a_second": ours, "by_hand": by_hand, "bytes_a_move": bytes}),
        format!(
            "moves: {:.1} million a second, {:.2}× the {:.1} million by hand; {bytes:.2} bytes each",
            ours / 1e6,
            ours / by_hand,
            by_hand / 1e6
        ),
    );
}

fn print_costs(flags: &Flags, name: &str, costs: &Costs) {
    let Costs { alone, joined, ghosts, mirrored, bytes, entity_bytes } = *costs;
    flags.print(
        json!({
            "name": name, "alone_ms": alone, "joined_ms": joined, "ghosts": ghosts,
            "mirrored": mirrored, "bytes": bytes, "entity_bytes": entity_bytes,
        }),
        format!(
            "{name}: a tick takes {joined:.3} ms, {:.2}× the {alone:.3} alone; {ghosts} ghosts, \
             {mirrored} mirrored; {bytes} bytes a tick, {entity_bytes} of them entities",
            joined / alone
        ),
    );
}
