//! When an occluder seals a shaft, in integers. Where the library looks for a plane between two
//! shapes, this solves the inequalities that a common point would meet.

use std::collections::{BTreeMap, BTreeSet};

pub type Exact = [i128; 3];

#[derive(Clone, Copy, Debug)]
pub struct End<N = i128> {
    pub centre: [N; 3],
    pub low: [N; 3],
    pub high: [N; 3],
}

impl End<f32> {
    pub fn new(at: [f32; 3], offset: [f32; 3], half_size: [f32; 3]) -> Self {
        let centre = [0, 1, 2].map(|axis| at[axis] + offset[axis]);
        let side = |sign: f32| [0, 1, 2].map(|axis| centre[axis] + sign * half_size[axis]);
        Self { centre, low: side(-1.0), high: side(1.0) }
    }

    pub fn in_halves(&self) -> End {
        let [centre, low, high] = [self.centre, self.low, self.high].map(|point| point.map(halves));
        End { centre, low, high }
    }
}

/// All the integers here count halves, so that a radius of 0.5 is one.
pub fn halves(value: f32) -> i128 {
    assert_eq!((2.0 * value).fract(), 0.0, "{value} is not a whole number of halves");
    (2.0 * value) as i128
}

#[derive(Clone, Copy, Debug)]
pub struct Shaft {
    pub eye: End,
    pub body: End,
}

/// `[a, b, c]` stands for `a·u + b·v + c <= 0`.
type Inequality = [i128; 3];

/// Whether some `u` and `v` from 0 to 1 meet them all, by Fourier and Motzkin's elimination.
fn can_hold(given: impl IntoIterator<Item = Inequality>) -> bool {
    let mut all = vec![[-1, 0, 0], [1, 0, -1], [0, -1, 0], [0, 1, -1]];
    all.extend(given);
    for unknown in 0..2 {
        let mut without: Vec<_> = all.iter().copied().filter(|row| row[unknown] == 0).collect();
        for upper in all.iter().filter(|row| row[unknown] > 0) {
            for lower in all.iter().filter(|row| row[unknown] < 0) {
                without
                    .push([0, 1, 2].map(|i| lower[i] * upper[unknown] - upper[i] * lower[unknown]));
            }
        }
        all = without;
    }
    all.iter().all(|row| row[2] <= 0)
}

impl Shaft {
    /// The shaft is every box that is some share `u` of the way from the eye's to the body's. This
    /// asks whether one of them touches the box from `low` to `high`, when that is moved by some share
    /// `v` of `step`.
    fn touches(&self, low: Exact, high: Exact, step: Exact) -> bool {
        let Self { eye, body } = self;
        can_hold((0..3).flat_map(|i| {
            [
                [body.low[i] - eye.low[i], -step[i], eye.low[i] - high[i]],
                [eye.high[i] - body.high[i], step[i], low[i] - eye.high[i]],
            ]
        }))
    }

    /// As it is seen from above, with x and this axis for the ground.
    pub fn on_ground(&self, second_axis: usize) -> Self {
        let flat = |End { centre, low, high }: End| {
            let [centre, low, high] =
                [centre, low, high].map(|point| [point[0], point[second_axis], 0]);
            End { centre, low, high }
        };
        Self { eye: flat(self.eye), body: flat(self.body) }
    }
}

impl End {
    pub fn touches(&self, low: Exact, high: Exact) -> bool {
        (0..3).all(|axis| self.low[axis] <= high[axis] && low[axis] <= self.high[axis])
    }
}

fn minus(a: Exact, b: Exact) -> Exact {
    [0, 1, 2].map(|axis| a[axis] - b[axis])
}

fn plus(a: Exact, b: Exact) -> Exact {
    [0, 1, 2].map(|axis| a[axis] + b[axis])
}

fn cross(a: Exact, b: Exact) -> Exact {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

fn volume(a: Exact, b: Exact, c: Exact, d: Exact) -> i128 {
    let normal = cross(minus(b, a), minus(c, a));
    (0..3).map(|axis| normal[axis] * (d[axis] - a[axis])).sum()
}

/// The sign that `value` has at (ε, ε², ε³). It must be linear in that shift.
fn shifted_sign(value: impl Fn(Exact) -> i128) -> i128 {
    let terms = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]].into_iter().map(value);
    terms.map(i128::signum).find(|&sign| sign != 0).unwrap_or(0)
}

/// A triangle, or a wall as its two ends.
pub type Piece = Vec<Exact>;

pub fn has_size(piece: &Piece) -> bool {
    match piece[..] {
        [a, b, c] => cross(minus(b, a), minus(c, a)) != [0; 3],
        _ => piece[0] != piece[1],
    }
}

fn piece_touches(piece: &Piece, low: Exact, high: Exact) -> bool {
    let start = piece[0];
    let [first, second] = [1, 2].map(|i| piece.get(i).map_or([0; 3], |&to| minus(to, start)));
    let sides = (0..3).flat_map(|i| {
        [[first[i], second[i], start[i] - high[i]], [-first[i], -second[i], low[i] - start[i]]]
    });
    can_hold(sides.chain([[1, 1, -1]]))
}

fn is_crossed(piece: &Piece, from: Exact, to: Exact) -> bool {
    let (a, b) = (piece[0], piece[1]);
    let up = |point| plus(point, [0, 0, 1]);
    let c = piece.get(2).copied().unwrap_or(up(a));
    let height = |end| shifted_sign(|shift| volume(a, b, c, plus(end, shift)));
    let side = |p, q| shifted_sign(|shift| volume(plus(from, shift), plus(to, shift), p, q));
    if height(from) * height(to) >= 0 {
        return false;
    }
    if piece.len() == 2 {
        return side(a, up(a)) != side(b, up(b));
    }
    side(a, b) == side(b, c) && side(b, c) == side(c, a)
}

/// By its ends, each edge of these pieces with those that it belongs to. A wall's edges are points.
pub fn edges_of(pieces: &[Piece]) -> BTreeMap<[Exact; 2], Vec<usize>> {
    let mut edges: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (number, piece) in pieces.iter().enumerate() {
        for (i, &from) in piece.iter().enumerate() {
            let to = if piece.len() == 3 { piece[(i + 1) % 3] } else { from };
            edges.entry([from.min(to), from.max(to)]).or_default().push(number);
        }
    }
    edges
}

/// Every piece must have a size. With `spares_body`, no sheet that touches the body box seals.
pub fn pieces_seal(pieces: &[Piece], shaft: &Shaft, spares_body: bool) -> bool {
    let Shaft { eye, body } = shaft;
    let crossed = |number: &usize| is_crossed(&pieces[*number], eye.centre, body.centre);
    let crossed: Vec<usize> = (0..pieces.len()).filter(crossed).collect();
    if crossed.is_empty() {
        return false;
    }
    let mut sheet_of = Vec::from_iter(0..pieces.len());
    let mut are_open = Vec::new();
    for ([from, to], owners) in edges_of(pieces) {
        if !shaft.touches(from, from, minus(to, from)) {
            continue;
        }
        if let [a, b] = owners[..] {
            let (kept, merged) = (sheet_of[a], sheet_of[b]);
            sheet_of.iter_mut().filter(|sheet| **sheet == merged).for_each(|sheet| *sheet = kept);
        } else {
            are_open.extend(owners);
        }
    }
    let spoils = |number: usize| {
        let piece = &pieces[number];
        are_open.contains(&number)
            || [eye.centre, body.centre]
                .into_iter()
                .any(|centre| piece_touches(piece, centre, centre))
            || spares_body && piece_touches(piece, body.low, body.high)
    };
    crossed.iter().any(|&start| {
        let is_in_sheet = |number: &usize| sheet_of[*number] == sheet_of[start];
        crossed.iter().copied().filter(is_in_sheet).count() % 2 == 1
            && !(0..pieces.len()).filter(is_in_sheet).any(spoils)
    })
}

/// The tiles go on without end, and those that are not listed as opaque are clear.
pub fn tiles_seal(
    origin: [i128; 2],
    size: i128,
    opaque: &BTreeSet<[i128; 2]>,
    is_cover: bool,
    shaft: &Shaft,
) -> bool {
    let corner = |[x, y]: [i128; 2]| [origin[0] + x * size, origin[1] + y * size, 0];
    let sides = |tile: [i128; 2]| (corner(tile), corner(tile.map(|i| i + 1)));
    let touches = |end: &End, tile| end.touches(sides(tile).0, sides(tile).1);
    let tile_of = |end: &End| [0, 1].map(|axis| (end.centre[axis] - origin[axis]).div_euclid(size));
    let (start, goal) = (tile_of(&shaft.eye), tile_of(&shaft.body));
    if is_cover && opaque.iter().any(|&tile| touches(&shaft.eye, tile)) {
        return false;
    }
    let mut reached = BTreeSet::from([start]);
    let mut waiting = vec![start];
    while let Some([x, y]) = waiting.pop() {
        if [x, y] == goal || is_cover && touches(&shaft.body, [x, y]) {
            return false;
        }
        for tile in [[x - 1, y], [x + 1, y], [x, y - 1], [x, y + 1]] {
            let is_clear = !opaque.contains(&tile) || tile == goal && !is_cover;
            let (low, high) = sides(tile);
            if is_clear && !reached.contains(&tile) && shaft.touches(low, high, [0; 3]) {
                reached.insert(tile);
                waiting.push(tile);
            }
        }
    }
    true
}
