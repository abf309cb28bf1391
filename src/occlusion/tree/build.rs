//! Builds a tree from the top down. Each split makes the two parts' surfaces, weighted by their
//! numbers of items, as small as it can, since a segment meets a box about as often as it is large.

use super::{ITEM, Node, Tree, WIDTH};
use crate::occlusion::bounds::Bounds;

/// A split is sought between so many equal slices of each axis.
const BINS: usize = 16;
/// Deeper nodes are split in half, so that no input makes the tree deep or its building slow.
const MOST_WEIGHED_DEPTH: usize = 10;

#[derive(Clone, Copy)]
struct Item {
    bounds: Bounds,
    place: u32,
}

impl Item {
    fn centre(&self) -> [f32; 3] {
        [0, 1, 2].map(|axis| (self.bounds.low[axis] + self.bounds.high[axis]) / 2.0)
    }
}

/// Items that will share a child.
struct Group<'a> {
    items: &'a mut [Item],
    bounds: Bounds,
}

impl Tree {
    pub fn new(boxes: impl IntoIterator<Item = Bounds>) -> Self {
        let items = (0..).zip(boxes).map(|(place, bounds)| Item { bounds, place });
        let mut items: Vec<Item> = items.filter(|item| item.bounds != Bounds::EMPTY).collect();
        let mut tree = Self::default();
        if !items.is_empty() {
            tree.add_node(Group::new(&mut items), 0);
        }
        tree.nodes.shrink_to_fit();
        tree
    }

    fn add_node(&mut self, group: Group<'_>, depth: usize) -> u32 {
        let number = self.nodes.len();
        let Bounds { low, high } = Bounds::EMPTY;
        let sides = [low[0], low[1], low[2], high[0], high[1], high[2]].map(|side| [side; WIDTH]);
        self.nodes.push(Node { sides, children: [ITEM; WIDTH] });

        for (child, part) in group.into_parts(depth).into_iter().enumerate() {
            for axis in 0..3 {
                self.nodes[number].sides[axis][child] = part.bounds.low[axis];
                self.nodes[number].sides[axis + 3][child] = part.bounds.high[axis];
            }
            self.nodes[number].children[child] = match part.items {
                [only] => ITEM | only.place,
                _ => self.add_node(part, depth + 1),
            };
        }
        number as u32
    }
}

impl<'a> Group<'a> {
    fn new(items: &'a mut [Item]) -> Self {
        let bounds = items.iter().map(|item| item.bounds).fold(Bounds::EMPTY, Bounds::union);
        Self { items, bounds }
    }

    /// Splits it into the children of one node.
    fn into_parts(self, depth: usize) -> Vec<Self> {
        if self.items.len() <= WIDTH {
            return self.items.chunks_mut(1).map(Self::new).collect();
        }
        let mut parts = vec![self];
        while parts.len() < WIDTH {
            // A part that fits in one node gains nothing by being split.
            let large = (0..parts.len()).filter(|&at| parts[at].items.len() > WIDTH);
            let cost = |at: usize| weight(parts[at].bounds, parts[at].items.len());
            let Some(worst) = large.max_by(|&a, &b| cost(a).total_cmp(&cost(b))) else { break };
            let items = parts.swap_remove(worst).items;
            let first_len = split(items, depth);
            let (first, second) = items.split_at_mut(first_len);
            parts.extend([Self::new(first), Self::new(second)]);
        }
        parts
    }
}

fn weight(bounds: Bounds, items: usize) -> f32 {
    let [x, y, z] = bounds.sides();
    (x * y + y * z + z * x) * items as f32
}

/// Orders two or more items into two parts, and returns the length of the first.
fn split(items: &mut [Item], depth: usize) -> usize {
    let centres = Bounds::of_points(items.iter().map(Item::centre));
    let spread = centres.sides();
    let bin_of = |item: &Item, axis: usize| {
        let share = (item.centre()[axis] - centres.low[axis]) / spread[axis];
        ((share * BINS as f32) as usize).min(BINS - 1)
    };
    let axes = (0..3).filter(|&axis| spread[axis] > 0.0 && depth < MOST_WEIGHED_DEPTH);
    let choices = axes.map(|axis| (axis, best_bin(items, |item| bin_of(item, axis))));
    if let Some((axis, (bin, _))) = choices.min_by(|(_, (_, a)), (_, (_, b))| a.total_cmp(b)) {
        let mut first_len = 0;
        for at in 0..items.len() {
            if bin_of(&items[at], axis) < bin {
                items.swap(at, first_len);
                first_len += 1;
            }
        }
        return first_len;
    }

    let axis = (0..3).max_by(|&a, &b| spread[a].total_cmp(&spread[b])).expect("there are three");
    let half = items.len() / 2;
    items.select_nth_unstable_by(half, |a, b| a.centre()[axis].total_cmp(&b.centre()[axis]));
    half
}

/// The bin that is best to start the second part with, and the weight of both parts then. Neither
/// the first bin nor the last may be empty.
fn best_bin(items: &[Item], bin_of: impl Fn(&Item) -> usize) -> (usize, f32) {
    let mut bins = [(Bounds::EMPTY, 0); BINS];
    for item in items {
        let (bounds, count) = &mut bins[bin_of(item)];
        *bounds = bounds.union(item.bounds);
        *count += 1;
    }
    let weight_of = |part: &[(Bounds, usize)]| {
        let bounds = part.iter().map(|&(bounds, _)| bounds).fold(Bounds::EMPTY, Bounds::union);
        weight(bounds, part.iter().map(|&(_, count)| count).sum())
    };
    let used = (1..BINS).filter(|&bin| bins[bin].1 > 0);
    let choices = used.map(|bin| (bin, weight_of(&bins[..bin]) + weight_of(&bins[bin..])));
    choices.min_by(|(_, a), (_, b)| a.total_cmp(b)).expect("the last bin is not empty")
}
