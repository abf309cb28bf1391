//! Which columns could have which role, going by their headings and by `--columns`.

use std::str::FromStr;

use super::heading::{Heading, Role, UNITS};
use super::records::{Delimiter, Record};

/// Stands for no column in `--columns`.
const NONE: &str = "_";

/// What `--columns` says.
#[derive(Clone, Debug)]
pub enum Given {
    /// Every column's role in order, in place of any header.
    Listed(Columns),
    /// The headings of some roles. The header gives the others.
    Mapped(Vec<(Role, String)>),
}

impl FromStr for Given {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let items = text.split(',').map(str::trim);
        if text.contains('=') { parse_mapping(items) } else { parse_list(items) }
    }
}

fn parse_list<'a>(items: impl Iterator<Item = &'a str>) -> Result<Given, String> {
    let mut names = Vec::new();
    for item in items {
        let name = if item.is_empty() { NONE } else { item };
        if name != NONE && Heading::parse(name).role().is_none() {
            return Err(format!(
                "{name:?} is not tick, id, x, y, z, kind, or _ for a column to skip"
            ));
        }
        names.push(name.to_owned());
    }
    let missing = missing_roles(&candidates(&names, &[])?);
    if !missing.is_empty() {
        return Err(format!("the list has no {}", either(&missing)));
    }
    Ok(Given::Listed(Columns { is_listed: true, ..Columns::new(names, &[])? }))
}

fn parse_mapping<'a>(items: impl Iterator<Item = &'a str>) -> Result<Given, String> {
    let mut mapping: Vec<(Role, String)> = Vec::new();
    for item in items {
        let Some((name, heading)) = item.split_once('=').filter(|(_, heading)| !heading.is_empty())
        else {
            return Err(format!(
                "{item:?} is not of the form id=HEADING, as each must be if one is"
            ));
        };
        let Some((role, _)) = Heading::parse(name).role() else {
            return Err(format!("{name:?} is not tick, id, x, y, z or kind"));
        };
        if mapping.iter().any(|&(earlier, _)| earlier == role) {
            return Err(format!("{role} is given twice"));
        }
        mapping.push((role, heading.trim().to_owned()));
    }
    Ok(Given::Mapped(mapping))
}

/// A column whose heading fits a role.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub column: usize,
    /// Lower is likelier.
    pub rank: usize,
}

/// By role, each with the likeliest first.
type Candidates = [Vec<Candidate>; Role::ALL.len()];

#[derive(Clone, Debug)]
pub struct Columns {
    names: Vec<String>,
    candidates: Candidates,
    is_listed: bool,
}

impl Columns {
    /// How many of these cells are known headings, or mapped ones.
    pub fn count_headings(cells: &[String], mapping: &[(Role, String)]) -> usize {
        let is_mapped = |cell| mapping.iter().any(|(_, heading)| is_alike(cell, heading));
        cells.iter().filter(|cell| Heading::parse(cell).role().is_some() || is_mapped(cell)).count()
    }

    pub fn new(mut names: Vec<String>, mapping: &[(Role, String)]) -> Result<Self, String> {
        while names.pop_if(|name| name.is_empty()).is_some() {}
        let candidates = candidates(&names, mapping)?;
        let missing = missing_roles(&candidates);
        if !missing.is_empty() {
            let mapped = mapping.iter().filter(|(role, _)| !missing.contains(role));
            let example: Vec<_> = mapped
                .map(|(role, heading)| format!("{role}={heading}"))
                .chain(missing.iter().map(|role| format!("{role}=HEADING")))
                .collect();
            return Err(format!(
                "no column is named {}; the headings are {names:?}; map them, as in --columns {}",
                either(&missing),
                example.join(",")
            ));
        }
        let columns = Self { names, candidates, is_listed: false };
        columns.check_ties()?;
        columns.check_units(!mapping.is_empty())?;
        Ok(columns)
    }

    /// What the rows hold cannot settle which of two is the time, or a coordinate.
    fn check_ties(&self) -> Result<(), String> {
        for role in [Role::Tick, Role::X, Role::Y, Role::Z] {
            if let [first, second, ..] = self.candidates(role)
                && first.rank == second.rank
            {
                return Err(self.ask_which(role, first.column, second.column));
            }
        }
        Ok(())
    }

    /// Mapped headings may be any text, such as `pos[0]`, so only well-known units count in them.
    fn check_units(&self, is_mapped: bool) -> Result<(), String> {
        let axes = [Role::X, Role::Y, Role::Z].into_iter().filter_map(|role| self.find(role));
        let units =
            axes.filter_map(|column| Some((column, Heading::parse(&self.names[column]).unit?)));
        let mut units = units.filter(|(_, unit)| !is_mapped || UNITS.contains(&unit.as_str()));
        let Some((first, first_unit)) = units.next() else { return Ok(()) };
        match units.find(|(_, unit)| *unit != first_unit) {
            Some((other, _)) => Err(format!(
                "{} and {} have different units; convert one",
                self.describe(first),
                self.describe(other)
            )),
            None => Ok(()),
        }
    }

    pub fn width(&self) -> usize {
        self.names.len()
    }

    pub fn name(&self, column: usize) -> &str {
        &self.names[column]
    }

    pub fn candidates(&self, role: Role) -> &[Candidate] {
        &self.candidates[role as usize]
    }

    /// The likeliest column.
    pub fn find(&self, role: Role) -> Option<usize> {
        self.candidates(role).first().map(|candidate| candidate.column)
    }

    /// The column that has the date, for rows whose time is only a time of day.
    pub fn date(&self) -> Option<usize> {
        self.names.iter().position(|name| is_alike(name, "date"))
    }

    pub fn required(&self, role: Role) -> usize {
        self.find(role).expect("`new` refuses a header that lacks a required role")
    }

    pub fn describe(&self, column: usize) -> String {
        format!("column {} ({})", column + 1, self.names[column])
    }

    /// Where a cell is, for a message.
    pub fn place(&self, line: usize, column: usize) -> String {
        format!("line {line}, {}", self.describe(column))
    }

    pub fn ask_which(&self, role: Role, first: usize, second: usize) -> String {
        let both = format!("{} and {}", self.describe(first), self.describe(second));
        if is_alike(self.name(first), self.name(second)) {
            return format!(
                "{both} could both be {role}; list them all, as in --columns tick,id,x,_,y"
            );
        }
        format!("{both} could both be {role}; choose, as in --columns {role}={}", self.name(first))
    }

    /// A cell too many or too few may have shifted the others.
    pub fn check_width(&self, row: &Record, delimiter: Delimiter) -> Result<(), String> {
        let (width, found) = (self.width(), row.len());
        // Savers drop the empty cells at the end of a row. Between spaces, any cell may be the one
        // that is empty.
        let is_needed =
            |role: &Role| role.is_required() || *role == Role::Z && delimiter == Delimiter::Spaces;
        let mut needed = Role::ALL.into_iter().filter(is_needed).filter_map(|role| self.find(role));
        if needed.any(|column| column >= found) {
            let place = self.place(row.line, found);
            return Err(format!("{place}: the row ends after {found} of {width} cells"));
        }
        let Some(extra) = (width..found).find(|&column| !row.text(column).is_empty()) else {
            return Ok(());
        };
        let advice = if self.is_listed {
            let skipped = ",_".repeat(found - width);
            format!(
                "; add _ for each column to skip, as in --columns {}{skipped}",
                self.names.join(",")
            )
        } else if delimiter == Delimiter::Comma {
            "; a value with a comma in it needs quotes".into()
        } else if delimiter == Delimiter::Spaces {
            "; a value with a space in it needs quotes".into()
        } else {
            String::new()
        };
        Err(format!(
            "line {}, column {}: {:?} is past the {width} named columns{advice}",
            row.line,
            extra + 1,
            row.text(extra)
        ))
    }
}

/// A mapped role has only its own column, and a mapped column only its own role.
fn candidates(names: &[String], mapping: &[(Role, String)]) -> Result<Candidates, String> {
    let mut candidates = Candidates::default();
    let mut mapped_columns = Vec::new();
    for (role, heading) in mapping.iter().filter(|(_, heading)| heading != NONE) {
        let columns = columns_headed(names, heading);
        if columns.is_empty() {
            return Err(format!("no column is headed {heading:?}; the headings are {names:?}"));
        }
        candidates[*role as usize]
            .extend(columns.iter().map(|&column| Candidate { column, rank: 0 }));
        mapped_columns.extend(columns);
    }
    for (column, name) in names.iter().enumerate() {
        if let Some((role, rank)) = Heading::parse(name).role()
            && !mapped_columns.contains(&column)
            && !mapping.iter().any(|&(mapped, _)| mapped == role)
        {
            candidates[role as usize].push(Candidate { column, rank });
        }
    }
    for of_role in &mut candidates {
        of_role.sort_by_key(|candidate| candidate.rank);
    }
    Ok(candidates)
}

/// Those with exactly this heading, or else those with one like it.
fn columns_headed(names: &[String], heading: &str) -> Vec<usize> {
    let is_exact = names.iter().any(|name| name == heading);
    let fits = |name: &str| if is_exact { name == heading } else { is_alike(name, heading) };
    (0..names.len()).filter(|&column| fits(&names[column])).collect()
}

fn is_alike(a: &str, b: &str) -> bool {
    let name = Heading::parse(a).name();
    a == b || !name.is_empty() && name == Heading::parse(b).name()
}

fn missing_roles(candidates: &Candidates) -> Vec<Role> {
    let is_missing = |role: &Role| role.is_required() && candidates[*role as usize].is_empty();
    Role::ALL.into_iter().filter(is_missing).collect()
}

fn either(roles: &[Role]) -> String {
    roles.iter().map(Role::to_string).collect::<Vec<_>>().join(" or ")
}
