//! Compact graphs over numbered nodes, for the algorithms to run on.

use planish_ir::{Block, BlockMap, Body};

pub(super) const NONE: u32 = u32::MAX;

/// A list for each number, all in one array.
#[derive(Clone, Debug)]
pub(super) struct Lists<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy> Lists<T> {
    /// Sorts items into `count` lists by their keys, keeping their order within each.
    pub fn group(count: usize, keyed: impl Iterator<Item = (u32, T)> + Clone) -> Self {
        let mut starts = vec![0; count + 2];
        for (key, _) in keyed.clone() {
            starts[key as usize + 2] += 1;
        }
        for at in 2..starts.len() {
            starts[at] += starts[at - 1];
        }
        let mut items = keyed.clone().next().map_or(Vec::new(), |(_, item)| vec![item; starts[count + 1] as usize]);
        for (key, item) in keyed {
            items[starts[key as usize + 1] as usize] = item;
            starts[key as usize + 1] += 1;
        }
        starts.pop();
        Self { starts, items }
    }

    /// The number of lists.
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn get(&self, key: u32) -> &[T] {
        &self.items[self.span(key as usize..key as usize + 1)]
    }

    /// Where a run of lists lies in [`Self::items`].
    pub fn span(&self, keys: std::ops::Range<usize>) -> std::ops::Range<usize> {
        self.starts[keys.start] as usize..self.starts[keys.end] as usize
    }

    pub fn items(&self) -> &[T] {
        &self.items
    }

    /// Every item with its key.
    pub fn pairs(&self) -> impl Iterator<Item = (u32, T)> + Clone + '_ {
        (0..self.len() as u32).flat_map(|key| self.get(key).iter().map(move |&item| (key, item)))
    }
}

/// A directed graph. A node's predecessors are in ascending order, once for each edge.
#[derive(Clone, Debug)]
pub(super) struct Graph {
    pub successors: Lists<u32>,
    pub predecessors: Lists<u32>,
}

impl Graph {
    pub fn new(node_count: usize, edges: &[(u32, u32)]) -> Self {
        let successors = Lists::group(node_count, edges.iter().copied());
        let predecessors = Lists::group(node_count, successors.pairs().map(|(from, to)| (to, from)));
        Self { successors, predecessors }
    }

    pub fn len(&self) -> usize {
        self.successors.len()
    }
}

/// A body's blocks, numbered in the order that they print. The entry is 0.
#[derive(Clone, Debug)]
pub(super) struct Numbering {
    pub blocks: Vec<Block>,
    pub numbers: BlockMap<u32>,
}

impl Numbering {
    pub fn new(body: &Body) -> Self {
        let (blocks, mut numbers) = (body.blocks().collect::<Vec<_>>(), BlockMap::filled(body, NONE));
        for (number, &block) in (0..).zip(&blocks) {
            numbers[block] = number;
        }
        Self { blocks, numbers }
    }

    /// The CFG in these numbers. Unlike the body's own lists of predecessors, it does not depend on past edits.
    pub fn graph(&self, body: &Body) -> Graph {
        let leaving = |(from, &block)| body.successors(block).map(move |to| (from, self.numbers[to]));
        Graph::new(self.blocks.len(), &(0..).zip(&self.blocks).flat_map(leaving).collect::<Vec<_>>())
    }
}

/// Searches depth first from `root` through the nodes not yet `seen`, and returns them in preorder.
pub(super) fn search<I: IntoIterator<Item = u32, IntoIter: DoubleEndedIterator>>(
    root: u32,
    seen: &mut [bool],
    mut neighbours: impl FnMut(u32) -> I,
) -> Vec<u32> {
    let (mut found, mut pending) = (Vec::new(), vec![root]);
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut seen[node as usize], true) {
            found.push(node);
            pending.extend(neighbours(node).into_iter().rev());
        }
    }
    found
}
