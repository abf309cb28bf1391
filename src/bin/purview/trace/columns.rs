//! Which column is which.

use std::str::FromStr;

use super::fields::Delimiter;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Tick,
    Id,
    X,
    Y,
    Z,
    Kind,
}

/// Each role's headings, without spaces or punctuation. Where a file has several, the earliest in
/// the list is used. The first four roles are required.
const HEADINGS: [(Role, &str); 6] = [
    (
        Role::Tick,
        "tick ticks frame frames frameid frameno framenumber frameindex step timestep time t timestamp ts seconds",
    ),
    (
        Role::Id,
        "id entityid entity objectid agentid agent trackid actorid unitid playerid personid pedid pedestrianid uid guid uuid name",
    ),
    (Role::X, "x posx xpos positionx xposition locationx xcoord xcoordinate"),
    (Role::Y, "y posy ypos positiony yposition locationy ycoord ycoordinate"),
    (Role::Z, "z posz zpos positionz zposition locationz zcoord zcoordinate"),
    (Role::Kind, "kind type entitytype class category"),
];
const REQUIRED: usize = 4;
const UNITS: [&str; 14] =
    ["mm", "cm", "m", "km", "ft", "px", "s", "sec", "secs", "ms", "us", "ns", "meters", "metres"];

struct Heading {
    role: Role,
    /// Lower is a better match.
    rank: usize,
    unit: Option<String>,
}

impl Heading {
    fn parse(text: &str) -> Option<Self> {
        let text = text.to_lowercase();
        let (name, bracketed) = text.split_once(['/', '(', '[']).unwrap_or((&text, ""));
        let words = |text: &str| {
            text.split(|c: char| !c.is_alphanumeric())
                .filter(|word| !word.is_empty())
                .map(String::from)
                .collect()
        };
        let (mut name, mut unit): (Vec<String>, Vec<String>) = (words(name), words(bracketed));
        if name.len() > 1 && UNITS.contains(&name[name.len() - 1].as_str()) {
            unit.extend(name.pop());
            name.pop_if(|word| word == "in");
        }
        let name = name.concat();
        let (role, rank) = HEADINGS.iter().find_map(|(role, names)| {
            Some((*role, names.split(' ').position(|known| known == name)?))
        })?;
        Some(Self {
            role,
            rank,
            unit: unit.pop().map(|unit| if unit.starts_with("met") { "m".into() } else { unit }),
        })
    }
}

#[derive(Clone, Debug)]
pub struct Columns {
    pub names: Vec<String>,
    indexes: [Option<usize>; HEADINGS.len()],
}

impl Columns {
    /// How many of these cells are known headings.
    pub fn count_headings(cells: &[String]) -> usize {
        cells.iter().filter_map(|cell| Heading::parse(cell)).count()
    }

    pub fn from_names(mut names: Vec<String>) -> Result<Self, String> {
        while names.pop_if(|name| name.is_empty()).is_some() {}
        let headings: Vec<_> = names
            .iter()
            .enumerate()
            .filter_map(|(index, name)| Some((index, Heading::parse(name)?)))
            .collect();
        let both = |a: usize, b: usize| {
            format!("column {} ({}) and column {} ({})", a + 1, names[a], b + 1, names[b])
        };
        let (mut indexes, mut length_unit) = ([None; HEADINGS.len()], None);
        for (number, (role, known)) in HEADINGS.into_iter().enumerate() {
            let known: Vec<_> = known.split(' ').collect();
            let mut matching: Vec<_> =
                headings.iter().filter(|(_, heading)| heading.role == role).collect();
            matching.sort_by_key(|(_, heading)| heading.rank);
            let (index, heading) = match matching[..] {
                [] if number < REQUIRED => {
                    let found = names.join(", ");
                    return Err(format!(
                        "no column is named {} (found: {found}); name them all with --columns",
                        known[0]
                    ));
                }
                [] => continue,
                [a, b, ..] if a.1.rank == b.1.rank => {
                    return Err(format!(
                        "{} could both be {}; choose with --columns",
                        both(a.0, b.0),
                        known[0]
                    ));
                }
                [best, ..] => best,
            };
            indexes[number] = Some(*index);
            if let (Role::X | Role::Y | Role::Z, Some(unit)) = (role, &heading.unit) {
                let (first, first_unit) = *length_unit.get_or_insert((*index, unit));
                if first_unit != unit {
                    return Err(format!(
                        "{} have different units; convert one",
                        both(first, *index)
                    ));
                }
            }
        }
        Ok(Self { names, indexes })
    }

    pub fn index(&self, role: Role) -> Option<usize> {
        self.indexes[role as usize]
    }

    /// Where a cell is, for a message.
    pub fn place(&self, line: usize, role: Role) -> String {
        let index = self.index(role).unwrap_or(0);
        format!("line {line}, column {} ({})", index + 1, self.names[index])
    }

    /// A cell too many or too few may have shifted the others.
    pub fn check_width(
        &self,
        line: usize,
        cells: &[String],
        delimiter: Delimiter,
    ) -> Result<(), String> {
        let (width, found) = (self.names.len(), cells.len());
        // Savers drop empty cells at the end of a row, but a number is never optional.
        let needed = [Role::Tick, Role::Id, Role::X, Role::Y, Role::Z]
            .iter()
            .filter_map(|&role| self.index(role))
            .max();
        if needed.is_some_and(|last| found <= last) {
            return Err(format!(
                "line {line}, column {} ({}): the row ends after {found} of {width} cells",
                found + 1,
                self.names[found]
            ));
        }
        let Some(extra) = (width..found).find(|&index| !cells[index].is_empty()) else {
            return Ok(());
        };
        let hint = match delimiter {
            Delimiter::Comma => "; a value with a comma in it needs quotes",
            Delimiter::Spaces => "; a value with a space in it needs quotes",
            _ => "",
        };
        Err(format!(
            "line {line}, column {}: {:?} is past the {width} named columns{hint}",
            extra + 1,
            cells[extra]
        ))
    }
}

impl FromStr for Columns {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let names = list
            .split(',')
            .map(|name| if name.trim().is_empty() { "_" } else { name.trim() }.to_owned());
        let columns = Self::from_names(names.collect())?;
        match columns.names.iter().find(|name| *name != "_" && Heading::parse(name).is_none()) {
            Some(name) => {
                Err(format!("{name:?} is not tick, id, x, y, z, kind, or _ for a column to skip"))
            }
            None => Ok(columns),
        }
    }
}
