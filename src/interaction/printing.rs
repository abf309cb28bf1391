//! Prints a table of rules.

use std::fmt;

use super::actor::{Actor, Reach};
use super::rule::Interaction;
use super::table::Interactions;

const HEADINGS: [&str; 6] = ["from", "to", "fires", "reach", "conditions", "does"];

/// One line per rule, in columns.
impl<A: Actor<Kind: fmt::Debug>, C> fmt::Display for Interactions<A, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows = vec![HEADINGS.map(String::from)];
        rows.extend(self.rules.iter().map(cells));
        let mut widths = [0; HEADINGS.len()];
        for row in &rows {
            for (width, cell) in widths.iter_mut().zip(row) {
                *width = cell.chars().count().max(*width);
            }
        }
        for row in &rows {
            let padded: Vec<_> =
                row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
            writeln!(f, "{}", padded.join("  ").trim_end())?;
        }
        Ok(())
    }
}

fn cells<A: Actor<Kind: fmt::Debug>, C>(rule: &Interaction<A, C>) -> [String; HEADINGS.len()] {
    let fires = match &rule.verb {
        Some(verb) => format!("on {verb:?}"),
        None => "by itself".to_owned(),
    };
    let mut reach = match rule.contact.reach {
        Reach::Touch => "touching".to_owned(),
        Reach::Within(reach) => format!("within {reach}"),
        Reach::Any => "any range".to_owned(),
    };
    if rule.contact.is_swept {
        reach += ", swept";
    }
    let conditions = rule.conditions.len().to_string();
    [
        format!("{:?}", rule.from),
        format!("{:?}", rule.to),
        fires,
        reach,
        conditions,
        rule.name.to_string(),
    ]
}
