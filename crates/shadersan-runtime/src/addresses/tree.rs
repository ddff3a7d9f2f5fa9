//! The tree that `shadersan_abi::address` describes, kept up to date in place.
//!
//! A change costs in proportion to the entries that its range covers, whatever the number of buffers. Shaders may be
//! running meanwhile. So each entry changes by one store, after what it points to is whole, and what it pointed to is
//! handed back, to be kept until they have finished.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use ash::prelude::VkResult;
use rustc_hash::FxHashMap;
use shadersan_abi::address::{Map, NODE_BITS, PAGE_BYTES, Span};

use super::{Segments, span};
use crate::memory::{Block, Flow, Memory};

const FANOUT: usize = 1 << NODE_BITS;
/// The shifts that a node may have. None is more than `NODE_BITS` above the last, and none takes bits of both halves.
const SHIFTS: [u32; 12] = [0, 2, 8, 14, 20, 26, 32, 34, 40, 46, 52, 58];

/// Where the tree lives. Tests use plain memory.
pub(super) trait Store {
    type Block;
    fn allocate(&self, words: &[u64]) -> VkResult<Self::Block>;
    fn address(block: &Self::Block) -> u64;
    fn set(block: &mut Self::Block, index: usize, word: u64);
}

impl Store for Memory {
    type Block = Block;

    fn allocate(&self, words: &[u64]) -> VkResult<Block> {
        let mut block = self.allocate(Flow::ToDevice, size_of_val(words))?;
        block.write(0, words);
        Ok(block)
    }

    fn address(block: &Block) -> u64 {
        block.address()
    }

    fn set(block: &mut Block, index: usize, word: u64) {
        block.publish(index * size_of::<u64>(), word);
    }
}

type Leaf<B> = Arc<(Span, B)>;

pub(super) enum Cell<B> {
    Leaf(Leaf<B>),
    Node(Box<Node<B>>),
}

pub(super) struct Node<B> {
    shift: u32,
    /// The first address of the first child.
    first: u64,
    block: B,
    children: Vec<Cell<B>>,
}

fn entry<S: Store>(cell: &Cell<S::Block>) -> u64 {
    match cell {
        Cell::Leaf(leaf) => S::address(&leaf.1),
        Cell::Node(node) => S::address(&node.block) | u64::from(node.shift + 1),
    }
}

/// The bits of an address that a node leaves to itself and its children.
fn low_bits(shift: u32) -> u64 {
    u64::MAX >> (u64::BITS - shift - NODE_BITS)
}

fn overlap(a: &RangeInclusive<u64>, b: &RangeInclusive<u64>) -> RangeInclusive<u64> {
    *a.start().max(b.start())..=*a.end().min(b.end())
}

/// One change to the tree.
struct Update<'a, S: Store> {
    store: &'a S,
    segments: &'a Segments,
    empty: &'a Leaf<S::Block>,
    leaves: FxHashMap<(u64, u64), Leaf<S::Block>>,
    retired: Vec<Cell<S::Block>>,
}

impl<S: Store> Update<'_, S> {
    fn leaf(&mut self, span: Span) -> VkResult<Cell<S::Block>> {
        if let Some(leaf) = self.leaves.get(&(span.start, span.end)) {
            return Ok(Cell::Leaf(Arc::clone(leaf)));
        }
        let leaf = Arc::new((span, self.store.allocate(&[span.start, span.end])?));
        self.leaves.insert((span.start, span.end), Arc::clone(&leaf));
        Ok(Cell::Leaf(leaf))
    }

    /// A node for the segments inside `cell`.
    fn node(&mut self, shift: u32, address: u64, cell: &RangeInclusive<u64>) -> VkResult<Node<S::Block>> {
        let block = self.store.allocate(&[S::address(&self.empty.1); FANOUT])?;
        let children = (0..FANOUT).map(|_| Cell::Leaf(Arc::clone(self.empty))).collect();
        let mut node = Node { shift, first: address & !low_bits(shift), block, children };
        self.children(&mut node, cell, cell)?;
        Ok(node)
    }

    fn children(
        &mut self,
        node: &mut Node<S::Block>,
        cell: &RangeInclusive<u64>,
        changed: &RangeInclusive<u64>,
    ) -> VkResult<()> {
        let touched = overlap(&overlap(cell, changed), &(node.first..=node.first | low_bits(node.shift)));
        if touched.is_empty() {
            return Ok(());
        }
        for index in (touched.start() - node.first) >> node.shift..=(touched.end() - node.first) >> node.shift {
            let start = node.first + (index << node.shift);
            let (child, own) = (&mut node.children[index as usize], start..=start + ((1 << node.shift) - 1));
            if let Some(new) = self.revise(child, &overlap(cell, &own), changed)? {
                S::set(&mut node.block, index as usize, entry::<S>(&new));
                self.retired.push(std::mem::replace(child, new));
            }
        }
        Ok(())
    }

    /// Brings a cell up to date, or gives one to take its place.
    fn revise(
        &mut self,
        old: &mut Cell<S::Block>,
        cell: &RangeInclusive<u64>,
        changed: &RangeInclusive<u64>,
    ) -> VkResult<Option<Cell<S::Block>>> {
        let mut inside = self.segments.overlapping(*cell.start()..cell.end().saturating_add(1));
        let (first, last) = (inside.next(), inside.next_back());
        let (Some((first, _)), Some((last, _))) = (first, last) else {
            let span = first.map(|(_, holders)| span(holders));
            return match (old, span) {
                (Cell::Leaf(leaf), _) if leaf.0 == span.unwrap_or_default() => Ok(None),
                (_, None) => Ok(Some(Cell::Leaf(Arc::clone(self.empty)))),
                (_, Some(span)) => self.leaf(span).map(Some),
            };
        };
        let used = overlap(cell, &(first.start..=last.end - 1));
        let covers = |shift, address: u64| (address ^ used.start()) | (address ^ used.end()) <= low_bits(shift);
        match old {
            // A node never narrows, so that a buffer that comes and goes far from the rest does not rebuild it.
            Cell::Node(node) if covers(node.shift, node.first) => self.children(node, cell, changed).map(|()| None),
            _ => {
                let shift = SHIFTS.into_iter().find(|&shift| covers(shift, *used.start())).unwrap_or(SHIFTS[11]);
                Ok(Some(Cell::Node(Box::new(self.node(shift, *used.start(), cell)?))))
            }
        }
    }
}

struct Roots<B> {
    root: Node<B>,
    empty: Leaf<B>,
}

impl<B> Roots<B> {
    fn new<S: Store<Block = B>>(store: &S, segments: &Segments) -> VkResult<Self> {
        let empty = Arc::new((Span::default(), store.allocate(&[0, 0])?));
        let mut update = Update { store, segments, empty: &empty, leaves: Default::default(), retired: Vec::new() };
        Ok(Self { root: update.node(SHIFTS[11], 0, &(0..=u64::MAX))?, empty })
    }

    fn update<S: Store<Block = B>>(
        &mut self,
        store: &S,
        segments: &Segments,
        changed: Range<u64>,
    ) -> (Vec<Cell<B>>, VkResult<()>) {
        let mut update =
            Update { store, segments, empty: &self.empty, leaves: Default::default(), retired: Vec::new() };
        let result = update.children(&mut self.root, &(0..=u64::MAX), &(changed.start..=changed.end - 1));
        (update.retired, result)
    }
}

/// The tree on a device, with the rest of its `Map`.
pub(super) struct Tree {
    roots: Roots<Block>,
    map: Block,
    /// The zeros and the scratch page.
    _pages: [Block; 2],
    /// A leaf that holds every address, and whether the root leads only there.
    everything: (Block, bool),
}

impl Tree {
    pub(super) fn new(memory: &Memory, segments: &Segments) -> VkResult<Self> {
        let roots = Roots::new(memory, segments)?;
        let page = || Store::allocate(memory, &[0; PAGE_BYTES as usize / size_of::<u64>()]);
        let pages = [page()?, page()?];
        let root = roots.root.block.address() | u64::from(roots.root.shift + 1);
        let map = [Map { root, zeros: pages[0].address(), scratch: pages[1].address() }];
        let everything = (Store::allocate(memory, &[1, u64::MAX])?, false);
        Ok(Self { roots, map: Store::allocate(memory, bytemuck::cast_slice(&map))?, _pages: pages, everything })
    }

    pub(super) fn address(&self) -> u64 {
        self.map.address()
    }

    /// Follows a change of the segments inside a range. Gives what running shaders may still read, even if it fails.
    pub(super) fn update(
        &mut self,
        memory: &Memory,
        segments: &Segments,
        changed: Range<u64>,
    ) -> (Vec<Cell<Block>>, VkResult<()>) {
        if self.everything.1 { (Vec::new(), Ok(())) } else { self.roots.update(memory, segments, changed) }
    }

    /// For when an update has failed: a tree that lacks a buffer would accuse correct shaders.
    pub(super) fn allow_all(&mut self) {
        (0..FANOUT).for_each(|index| Memory::set(&mut self.roots.root.block, index, self.everything.0.address()));
        self.everything.1 = true;
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::rc::Rc;

    use ash::vk::{self, Handle};
    use proptest::prelude::*;

    use super::*;
    use crate::addresses::{Placed, edit_segments};
    use crate::resource::{Resources, Traits};

    /// Blocks by their address over 64.
    #[derive(Default)]
    struct Plain(Rc<RefCell<Vec<Vec<u64>>>>);

    impl Store for Plain {
        type Block = (Plain, usize);

        fn allocate(&self, words: &[u64]) -> VkResult<Self::Block> {
            self.0.borrow_mut().push(words.to_vec());
            Ok((Self(Rc::clone(&self.0)), self.0.borrow().len() - 1))
        }

        fn address(block: &Self::Block) -> u64 {
            block.1 as u64 * 64
        }

        fn set(block: &mut Self::Block, index: usize, word: u64) {
            block.0.0.borrow_mut()[block.1][index] = word;
        }
    }

    /// The walk as the ABI describes it.
    fn find(store: &Plain, roots: &Roots<(Plain, usize)>, address: u64) -> Option<Span> {
        let (blocks, mut entry) =
            (store.0.borrow(), Plain::address(&roots.root.block) | u64::from(roots.root.shift + 1));
        while entry & 63 != 0 {
            entry = blocks[entry as usize / 64][(address >> ((entry & 63) - 1)) as usize & 63];
        }
        let leaf = &blocks[entry as usize / 64];
        Some(Span { start: leaf[0], end: leaf[1] }).filter(|span| (span.start..span.end).contains(&address))
    }

    fn ranges() -> impl Strategy<Value = Range<u64>> {
        let clusters = prop::sample::select(vec![1, 0xffff_ff00, 0x7f00_1234_0000, 0xffff_8000_0000_0000u64]);
        let number =
            |bits: u32| (0..bits, any::<u64>()).prop_map(|(bits, value): (u32, u64)| value & ((1 << bits) - 1));
        (clusters, number(24), number(36)).prop_map(|(base, offset, size)| base + offset..base + offset + size + 1)
    }

    proptest! {
        #[test]
        fn the_tree_agrees_with_the_buffers(steps in prop::collection::vec((ranges(), any::<Option<usize>>()), 1..30)) {
            let (store, resources, mut segments) = (Plain::default(), Resources::default(), Segments::new());
            let (mut roots, mut live) = (Roots::new(&store, &segments).unwrap(), Vec::<Placed>::new());
            let probes: Vec<_> = steps.iter().flat_map(|(it, _)| [it.start - 1, it.start, it.end - 1, it.end]).collect();
            for (number, (range, victim)) in (1..).zip(steps) {
                let buffer = resources.add(vk::Buffer::from_raw(number), Traits::default()).unwrap();
                let placed = Placed { buffer, range: range.clone(), binding: Default::default() };
                edit_segments(&mut segments, &range, |holders| holders.push(placed.clone()));
                roots.update(&store, &segments, range).1.unwrap();
                live.push(placed);
                if let Some(victim) = victim.filter(|victim| victim % 3 > 0) {
                    let gone = live.remove(victim / 3 % live.len());
                    edit_segments(&mut segments, &gone.range, |holders| holders.retain(|it| *it != gone));
                    roots.update(&store, &segments, gone.range).1.unwrap();
                }
                for &address in &probes {
                    let holders: Vec<_> = live.iter().filter(|it| it.range.contains(&address)).cloned().collect();
                    prop_assert_eq!(find(&store, &roots, address), Some(span(&holders)).filter(|_| !holders.is_empty()));
                }
            }
        }
    }
}
