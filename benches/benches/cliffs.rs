//! Inputs that could cost far more than their like, each beside that like and a target.

use purview_benches::cliffs::{CASES, Case};
use purview_benches::measure::Flags;
use serde_json::json;

fn run(case: &Case, flags: &Flags) {
    let Case { name, description, unit, target, measure } = *case;
    let (value, against) = measure();
    let ratio = value / against;
    let is_met = ratio <= target;
    let verdict = if is_met { "met" } else { "missed" };
    flags.print(
        json!({
            "case": name, "description": description, "value": value, "against": against,
            "unit": unit, "ratio": ratio, "target": target, "met": is_met,
        }),
        format!(
            "{name}: {ratio:.2}×, target {target}×, {verdict} \
             ({value:.4} against {against:.4} {unit}): {description}"
        ),
    );
}

fn main() {
    let names: Vec<_> = CASES.iter().map(|case| case.name).collect();
    let flags = Flags::read(&names);
    for name in &flags.names {
        let case = CASES.iter().find(|case| case.name == name).expect("the names were checked");
        run(case, &flags);
    }
}
