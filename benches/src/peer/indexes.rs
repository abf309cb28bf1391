//! The peers' spatial indexes.

use std::num::NonZero;

use kiddo::{ImmutableKdTree, SquaredEuclidean};
use plaza_server_utils::relevance::{CellSpace, DenseGrid, GridQuantizer, SpatialGrid};

use crate::workload::{CAP, Point, square};

pub trait Index {
    /// For an index that is kept up to date and not rebuilt. `member` counts within the scene.
    fn moved(&mut self, _member: u32, _to: Point) {}
    fn refresh(&mut self, positions: &[Point]);
    /// Visits what is within `radius`, with its squared distance.
    fn search(&self, positions: &[Point], centre: Point, radius: f32, visit: impl FnMut(u32, f32));
}

/// Peers are told the ground plane, which Purview has to find.
pub struct Setup {
    pub members: Vec<u32>,
    pub axes: &'static [usize],
}

impl Setup {
    #[inline]
    fn project<const K: usize>(&self, point: Point) -> [f32; K] {
        std::array::from_fn(|axis| point[self.axes[axis]])
    }
}

#[inline]
fn offer(index: u32, at: Point, centre: Point, radius: f32, visit: &mut impl FnMut(u32, f32)) {
    let square = square(at, centre);
    if square <= radius * radius {
        visit(index, square);
    }
}

pub struct Scan(pub Setup);

impl Index for Scan {
    fn refresh(&mut self, _: &[Point]) {}

    fn search(
        &self,
        positions: &[Point],
        centre: Point,
        radius: f32,
        mut visit: impl FnMut(u32, f32),
    ) {
        self.0
            .members
            .iter()
            .for_each(|&index| offer(index, positions[index as usize], centre, radius, &mut visit));
    }
}

pub struct Kiddo<const K: usize> {
    setup: Setup,
    is_nearest: bool,
    points: Vec<(u32, [f32; K])>,
    tree: Option<ImmutableKdTree<f32, K>>,
}

impl<const K: usize> Kiddo<K> {
    pub fn new(setup: Setup, is_nearest: bool) -> Self {
        Self { setup, is_nearest, points: Vec::new(), tree: None }
    }
}

impl<const K: usize> Index for Kiddo<K> {
    fn refresh(&mut self, positions: &[Point]) {
        self.points.clear();
        self.points.extend(
            self.setup
                .members
                .iter()
                .map(|&index| (index, self.setup.project(positions[index as usize]))),
        );
        self.tree =
            Some(ImmutableKdTree::new_from_entries(&self.points).expect("the points are finite"));
    }

    fn search(&self, _: &[Point], centre: Point, radius: f32, mut visit: impl FnMut(u32, f32)) {
        let centre = self.setup.project(centre);
        let query = self.tree.as_ref().expect("it was refreshed").query(&centre);
        if self.is_nearest {
            // Two more than the cap, because its ties are broken by id.
            let nearest = query.nearest_n::<SquaredEuclidean<f32>>(NonZero::new(CAP + 2).unwrap());
            nearest
                .within(radius * radius)
                .unsorted()
                .execute()
                .into_iter()
                .for_each(|found| visit(found.item, found.distance));
        } else {
            query
                .within::<SquaredEuclidean<f32>>(radius * radius)
                .unsorted()
                .visit(|found| visit(found.item, found.distance));
        }
    }
}

pub struct FlatSpatial {
    setup: Setup,
    grid: flat_spatial::Grid<u32, [f32; 2]>,
    handles: Vec<flat_spatial::grid::GridHandle>,
}

impl FlatSpatial {
    pub fn new(setup: Setup, cell: f32) -> Self {
        Self { setup, grid: flat_spatial::Grid::new(cell.ceil() as i32), handles: Vec::new() }
    }
}

impl Index for FlatSpatial {
    fn moved(&mut self, member: u32, to: Point) {
        if let Some(&handle) = self.handles.get(member as usize) {
            self.grid.set_position(handle, self.setup.project(to));
        }
    }

    fn refresh(&mut self, positions: &[Point]) {
        let missing = &self.setup.members[self.handles.len()..];
        self.handles.extend(
            missing.iter().map(|&index| {
                self.grid.insert(self.setup.project(positions[index as usize]), index)
            }),
        );
        self.grid.maintain();
    }

    fn search(
        &self,
        positions: &[Point],
        centre: Point,
        radius: f32,
        mut visit: impl FnMut(u32, f32),
    ) {
        let [x, y] = self.setup.project(centre);
        self.grid.query_visitor(
            [x - radius, y - radius],
            [x + radius, y + radius],
            |(handle, at)| {
                let flat = (at[0] - x) * (at[0] - x) + (at[1] - y) * (at[1] - y);
                if flat <= radius * radius {
                    let index = *self.grid.get(handle).expect("it is live").1;
                    if self.setup.axes.len() == 2 {
                        visit(index, flat)
                    } else {
                        offer(index, positions[index as usize], centre, radius, &mut visit)
                    }
                }
            },
        );
    }
}

/// Each entry carries its position, which is faster than looking that up.
pub struct Plaza(Setup, PlazaGrid);

enum PlazaGrid {
    Dense(DenseGrid<(u32, Point)>),
    Sparse(SpatialGrid<(u32, Point)>),
}

impl Plaza {
    pub fn new(setup: Setup, cell: f32, bounds: Option<(f32, f32)>) -> Self {
        let quantizer = |low| GridQuantizer::new((low, low), cell);
        let grid = match bounds {
            Some((low, side)) => {
                PlazaGrid::Dense(DenseGrid::new(CellSpace::new(quantizer(low), side)))
            }
            None => PlazaGrid::Sparse(SpatialGrid::new(quantizer(-1.01e6))),
        };
        Self(setup, grid)
    }
}

impl Index for Plaza {
    fn refresh(&mut self, positions: &[Point]) {
        let entries = self.0.members.iter().map(|&index| {
            ((index, positions[index as usize]), self.0.project(positions[index as usize]))
        });
        match &mut self.1 {
            PlazaGrid::Dense(grid) => {
                grid.clear();
                entries.for_each(|(entry, [x, y])| grid.insert(entry, x, y));
            }
            PlazaGrid::Sparse(grid) => {
                grid.clear();
                entries.for_each(|(entry, [x, y])| grid.insert(entry, x, y));
            }
        }
    }

    fn search(&self, _: &[Point], centre: Point, radius: f32, mut visit: impl FnMut(u32, f32)) {
        let [x, y] = self.0.project(centre);
        let mut offer_all = |cell: &[(u32, Point)]| {
            cell.iter().for_each(|&(index, at)| offer(index, at, centre, radius, &mut visit))
        };
        // Its own radius query rounds up to whole cells on every side, so ask only for those needed.
        let cells = |quantizer: &GridQuantizer| {
            let (low, high) =
                (quantizer.cell(x - radius, y - radius), quantizer.cell(x + radius, y + radius));
            (low.1..=high.1).flat_map(move |row| (low.0..=high.0).map(move |column| (column, row)))
        };
        match &self.1 {
            PlazaGrid::Dense(grid) => {
                let inside = cells(grid.quantizer())
                    .filter(|&(column, row)| column.max(row) < grid.space().side());
                inside.for_each(|(column, row)| {
                    offer_all(grid.members(grid.space().index_at(column, row)))
                });
            }
            PlazaGrid::Sparse(grid) => {
                cells(grid.quantizer()).for_each(|(column, row)| {
                    offer_all(
                        grid.members(plaza_server_utils::relevance::morton::encode_2d(column, row)),
                    )
                });
            }
        }
    }
}

pub struct HashGrid {
    setup: Setup,
    per_unit: f32,
    cells: foldhash::HashMap<[i32; 3], Vec<(u32, Point)>>,
}

impl HashGrid {
    pub fn new(setup: Setup, cell: f32) -> Self {
        let per_unit = 1.0 / cell;
        Self { setup, per_unit, cells: Default::default() }
    }

    #[inline]
    fn cell(&self, point: Point, offset: f32) -> [i32; 3] {
        [0, 1, 2].map(|n| {
            self.setup
                .axes
                .get(n)
                .map_or(0, |&axis| ((point[axis] + offset) * self.per_unit) as i32)
        })
    }
}

impl Index for HashGrid {
    fn refresh(&mut self, positions: &[Point]) {
        self.cells.values_mut().for_each(Vec::clear);
        for &index in &self.setup.members {
            let at = positions[index as usize];
            self.cells.entry(self.cell(at, 0.0)).or_default().push((index, at));
        }
    }

    fn search(&self, _: &[Point], centre: Point, radius: f32, mut visit: impl FnMut(u32, f32)) {
        let (low, high) = (self.cell(centre, -radius), self.cell(centre, radius));
        for z in low[2]..=high[2] {
            for y in low[1]..=high[1] {
                for cell in (low[0]..=high[0]).filter_map(|x| self.cells.get(&[x, y, z])) {
                    cell.iter()
                        .for_each(|&(index, at)| offer(index, at, centre, radius, &mut visit));
                }
            }
        }
    }
}
