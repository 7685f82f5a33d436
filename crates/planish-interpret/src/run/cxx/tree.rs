//! The red-black tree of `std::map` and `std::set`, after Cormen, Leiserson, Rivest and Stein.
//!
//! A tree has a header, which is red and is the root's parent. Its own parent is the root, and its children are the
//! first and the last node. It is also the position after the last.

use crate::Word;
use crate::run::call::{Function, NULL, Result, reply};
use crate::run::process::Process;

const COLOUR: i64 = 0;
const PARENT: i64 = 8;
const LEFT: i64 = 16;
const RIGHT: i64 = 24;

const RED: u32 = 0;
const BLACK: u32 = 1;

fn opposite(side: i64) -> i64 {
    LEFT + RIGHT - side
}

fn is_same(a: Word, b: Word) -> bool {
    a.bits() == b.bits()
}

pub(super) fn function(name: &str) -> Option<Function> {
    Some(match name {
        _ if name.starts_with("_ZSt18_Rb_tree_increment") => {
            |process, call| reply(process.neighbour(call.pointer(0)?, RIGHT)?)
        }
        _ if name.starts_with("_ZSt18_Rb_tree_decrement") => |process, call| {
            let node = call.pointer(0)?;
            reply(if process.is_header(node)? { process.field(node, RIGHT)? } else { process.neighbour(node, LEFT)? })
        },
        "_ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_" => |process, call| {
            let side = if call.unsigned(0)? != 0 { LEFT } else { RIGHT };
            reply(process.insert_node(call.pointer(1)?, call.pointer(2)?, side, call.pointer(3)?)?)
        },
        "_ZSt28_Rb_tree_rebalance_for_erasePSt18_Rb_tree_node_baseRS_" => {
            |process, call| process.erase_node(call.pointer(0)?, call.pointer(1)?).and(reply(call.pointer(0)?))
        }
        _ => return None,
    })
}

impl Process<'_> {
    fn is_red(&mut self, node: Word) -> Result<bool> {
        Ok(node.bits() != 0 && self.int_field(node, COLOUR)? == RED)
    }

    fn paint(&mut self, node: Word, colour: u32) -> Result<()> {
        self.set_int_field(node, COLOUR, colour)
    }

    /// Only the header and the root are their own grandparents, and the root is black.
    fn is_header(&mut self, node: Word) -> Result<bool> {
        let parent = self.field(node, PARENT)?;
        Ok(parent.bits() == 0 || self.is_red(node)? && is_same(self.field(parent, PARENT)?, node))
    }

    /// The last node on the way from `node` toward `side`.
    fn outermost(&mut self, mut node: Word, side: i64) -> Result<Word> {
        loop {
            match self.field(node, side)? {
                child if child.bits() == 0 => return Ok(node),
                child => node = child,
            }
        }
    }

    /// The next node in order toward `side`, or the header.
    fn neighbour(&mut self, mut node: Word, side: i64) -> Result<Word> {
        let child = self.field(node, side)?;
        if child.bits() != 0 {
            return self.outermost(child, opposite(side));
        }
        loop {
            let parent = self.field(node, PARENT)?;
            if self.is_header(parent)? || !is_same(self.field(parent, side)?, node) {
                return Ok(parent);
            }
            node = parent;
        }
    }

    /// The field of `parent` that points to `node`.
    fn link_to(&mut self, node: Word, parent: Word, header: Word) -> Result<i64> {
        if is_same(parent, header) {
            return Ok(PARENT);
        }
        Ok(if is_same(self.field(parent, LEFT)?, node) { LEFT } else { RIGHT })
    }

    fn attach(&mut self, parent: Word, link: i64, child: Word) -> Result<()> {
        self.set_field(parent, link, child)?;
        if child.bits() == 0 { Ok(()) } else { self.set_field(child, PARENT, parent) }
    }

    /// Hangs `new` where `old` hangs.
    fn transplant(&mut self, old: Word, new: Word, header: Word) -> Result<()> {
        let parent = self.field(old, PARENT)?;
        let link = self.link_to(old, parent, header)?;
        self.attach(parent, link, new)
    }

    /// Moves `node` down toward `side`.
    fn rotate(&mut self, node: Word, side: i64, header: Word) -> Result<()> {
        let risen = self.field(node, opposite(side))?;
        let inner = self.field(risen, side)?;
        self.transplant(node, risen, header)?;
        self.attach(node, opposite(side), inner)?;
        self.attach(risen, side, node)
    }

    fn insert_node(&mut self, mut node: Word, parent: Word, side: i64, header: Word) -> Result<()> {
        let is_first = is_same(parent, header);
        self.paint(node, RED)?;
        self.attach(parent, if is_first { PARENT } else { side }, node)?;
        for end in [LEFT, RIGHT] {
            self.set_field(node, end, NULL)?;
            if is_first || end == side && is_same(self.field(header, end)?, parent) {
                self.set_field(header, end, node)?;
            }
        }
        loop {
            let mut parent = self.field(node, PARENT)?;
            if is_same(parent, header) {
                return self.paint(node, BLACK);
            }
            if !self.is_red(parent)? {
                return Ok(());
            }
            let grandparent = self.field(parent, PARENT)?;
            let side = self.link_to(parent, grandparent, header)?;
            let uncle = self.field(grandparent, opposite(side))?;
            self.paint(grandparent, RED)?;
            if !self.is_red(uncle)? {
                if self.link_to(node, parent, header)? != side {
                    self.rotate(parent, side, header)?;
                    parent = node;
                }
                self.paint(parent, BLACK)?;
                return self.rotate(grandparent, opposite(side), header);
            }
            self.paint(parent, BLACK)?;
            self.paint(uncle, BLACK)?;
            node = grandparent;
        }
    }

    fn erase_node(&mut self, node: Word, header: Word) -> Result<()> {
        for end in [LEFT, RIGHT] {
            if is_same(self.field(header, end)?, node) {
                let next = self.neighbour(node, opposite(end))?;
                self.set_field(header, end, next)?;
            }
        }
        // A node with two children is replaced by its successor, which has at most one.
        let has_two_children = self.field(node, LEFT)?.bits() != 0 && self.field(node, RIGHT)?.bits() != 0;
        let removed = if has_two_children { self.neighbour(node, RIGHT)? } else { node };
        let child = match self.field(removed, LEFT)? {
            left if left.bits() == 0 => self.field(removed, RIGHT)?,
            left => left,
        };
        let (mut parent, was_red) = (self.field(removed, PARENT)?, self.is_red(removed)?);
        self.transplant(removed, child, header)?;
        if has_two_children {
            self.transplant(node, removed, header)?;
            for side in [LEFT, RIGHT] {
                let child = self.field(node, side)?;
                self.attach(removed, side, child)?;
            }
            let colour = self.int_field(node, COLOUR)?;
            self.paint(removed, colour)?;
            parent = if is_same(parent, node) { removed } else { parent };
        }
        if was_red { Ok(()) } else { self.restore_black_height(child, parent, header) }
    }

    /// Mends a tree in which the paths through `node`, which may be null, have one black node too few.
    fn restore_black_height(&mut self, mut node: Word, mut parent: Word, header: Word) -> Result<()> {
        while !is_same(parent, header) && !self.is_red(node)? {
            let side = self.link_to(node, parent, header)?;
            let sibling = self.field(parent, opposite(side))?;
            let (near, far) = (self.field(sibling, side)?, self.field(sibling, opposite(side))?);
            if self.is_red(sibling)? {
                self.paint(sibling, BLACK)?;
                self.paint(parent, RED)?;
                self.rotate(parent, side, header)?;
            } else if self.is_red(far)? {
                let colour = self.int_field(parent, COLOUR)?;
                self.paint(sibling, colour)?;
                self.paint(parent, BLACK)?;
                self.paint(far, BLACK)?;
                return self.rotate(parent, side, header);
            } else if self.is_red(near)? {
                self.paint(near, BLACK)?;
                self.paint(sibling, RED)?;
                self.rotate(sibling, opposite(side), header)?;
            } else {
                self.paint(sibling, RED)?;
                (node, parent) = (parent, self.field(parent, PARENT)?);
            }
        }
        if node.bits() == 0 { Ok(()) } else { self.paint(node, BLACK) }
    }
}
