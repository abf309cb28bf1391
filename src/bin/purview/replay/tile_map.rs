//! Reads a map in the format of the Moving AI benchmarks: a few headings, and then a letter a tile.

use crate::Failure;

/// Ground, swamp and water.
const CLEAR: &str = ".GSW";
/// Out of bounds, and trees.
const OPAQUE: &str = "@OT";

pub struct TileMap {
    pub width: usize,
    pub is_opaque: Vec<bool>,
}

pub fn is_one(text: &str) -> bool {
    text.split_whitespace().next() == Some("type")
}

pub fn parse(text: &str) -> Result<TileMap, Failure> {
    let lines = (1_usize..).zip(text.lines().map(str::trim));
    let mut lines = lines.filter(|(_, line)| !line.is_empty());
    let (mut width, mut height) = (None, None);
    for (number, line) in lines.by_ref().take_while(|&(_, line)| line != "map") {
        let count = |text: &str| {
            text.trim()
                .parse::<usize>()
                .map_err(|_| format!("line {number}: it must end with a whole number"))
        };
        match line.split_once(char::is_whitespace) {
            Some(("type", _)) => {}
            Some(("width", value)) => width = Some(count(value)?),
            Some(("height", value)) => height = Some(count(value)?),
            _ => return Err(format!("line {number}: it must be type, height, width or map").into()),
        }
    }
    let (Some(width), Some(height)) = (width, height) else {
        return Err("a tile map must give its height and its width, before the line \"map\"".into());
    };

    let mut is_opaque = Vec::new();
    let mut rows = 0;
    for (number, row) in lines {
        if let Some(letter) =
            row.chars().find(|&tile| !CLEAR.contains(tile) && !OPAQUE.contains(tile))
        {
            let known = format!("{CLEAR} are clear and {OPAQUE} are opaque");
            return Err(format!("line {number}: {letter:?} is not a tile; {known}").into());
        }
        if row.len() != width {
            return Err(
                format!("line {number} has {} tiles, but the width is {width}", row.len()).into()
            );
        }
        is_opaque.extend(row.chars().map(|tile| OPAQUE.contains(tile)));
        rows += 1;
    }
    if rows != height {
        return Err(format!("it has {rows} rows, but its height is {height}").into());
    }
    Ok(TileMap { width, is_opaque })
}
