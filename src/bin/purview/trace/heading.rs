//! What a heading says of its column.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Tick,
    Id,
    X,
    Y,
    Z,
    Kind,
}

impl Role {
    pub const ALL: [Self; 6] = [Self::Tick, Self::Id, Self::X, Self::Y, Self::Z, Self::Kind];

    pub fn is_required(self) -> bool {
        !matches!(self, Self::Z | Self::Kind)
    }

    /// Its headings without spaces or punctuation, the likeliest first.
    fn headings(self) -> impl Iterator<Item = &'static str> {
        let list = match self {
            Self::Tick => {
                "tick ticks frame frames frameid frameno framenumber frameindex step timestep time t \
                 timestamp ts seconds datetime date"
            }
            Self::Id => {
                "id entityid entity objectid agentid agent trackid actorid unitid playerid personid \
                 pedid pedestrianid uid guid uuid name"
            }
            Self::X => "x posx xpos positionx xposition locationx xcoord xcoordinate",
            Self::Y => "y posy ypos positiony yposition locationy ycoord ycoordinate",
            Self::Z => "z posz zpos positionz zposition locationz zcoord zcoordinate",
            Self::Kind => "kind type entitytype class category",
        };
        list.split(' ')
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.headings().next().expect("each role has a heading"))
    }
}

/// The rank of a heading that only hints at its role, as `vehicle_id` and `agent_type` do.
pub const HINT: usize = usize::MAX;

const THINGS: [&str; 7] =
    ["player", "vehicle", "vehicleid", "track", "object", "actor", "particle"];
pub const UNITS: [&str; 14] =
    ["mm", "cm", "m", "km", "ft", "px", "s", "sec", "secs", "ms", "us", "ns", "meters", "metres"];

pub struct Heading {
    /// In lower case, without the unit.
    words: Vec<String>,
    pub unit: Option<String>,
}

impl Heading {
    pub fn parse(text: &str) -> Self {
        let (name, bracketed) = text.split_once(['/', '(', '[']).unwrap_or((text, ""));
        let mut words = words_of(name);
        let mut unit = words_of(bracketed).pop();
        if words.len() > 1
            && let Some(last) = words.pop_if(|word| UNITS.contains(&word.as_str()))
        {
            unit = Some(last);
            words.pop_if(|word| word == "in");
        }
        if unit.as_ref().is_some_and(|unit| unit.starts_with("met")) {
            unit = Some("m".into());
        }
        Self { words, unit }
    }

    /// What is left without case, spaces, punctuation and the unit.
    pub fn name(&self) -> String {
        self.words.concat()
    }

    /// Its role, and its rank among that role's headings. Lower is likelier.
    pub fn role(&self) -> Option<(Role, usize)> {
        let name = self.name();
        for role in Role::ALL {
            if let Some(rank) = role.headings().position(|known| known == name) {
                return Some((role, rank));
            }
        }
        match self.words.last()?.as_str() {
            "id" => Some((Role::Id, HINT)),
            "type" | "kind" | "class" | "category" => Some((Role::Kind, HINT)),
            _ if THINGS.contains(&name.as_str()) => Some((Role::Id, HINT)),
            _ => None,
        }
    }
}

/// Splits at punctuation, and where `camelCase` begins a word.
fn words_of(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for letter in text.chars() {
        if previous.is_lowercase() && letter.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphanumeric() { letter } else { ' ' });
        previous = letter;
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}
