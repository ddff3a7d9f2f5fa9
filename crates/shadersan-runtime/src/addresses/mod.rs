//! Which buffer holds each device address, for shaders and for reports.

mod tree;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use ash::prelude::VkResult;
use ash::vk;
use parking_lot::RwLock;
use rangemap::RangeMap;
use shadersan_abi::address::Span;
use smallvec::SmallVec;

use self::tree::Tree;
use crate::checker::Checker;
use crate::report::{self, Finding};
use crate::resource::Resource;

/// How many ended buffers are remembered. An address in an older one is reported as lying in no buffer.
const GRAVES: usize = 1 << 14;

/// A buffer with an address.
#[derive(Clone)]
pub(crate) struct Placed {
    pub buffer: Arc<Resource>,
    pub range: Range<u64>,
    /// Its memory, and its offset there.
    pub binding: (vk::DeviceMemory, u64),
}

impl PartialEq for Placed {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.buffer, &other.buffer)
    }
}

impl Eq for Placed {}

/// For each stretch of addresses, the buffers that hold it, oldest first.
type Segments = RangeMap<u64, SmallVec<[Placed; 1]>>;

#[derive(Default)]
pub(crate) struct Addresses {
    contents: RwLock<Contents>,
    /// The address of the device's map.
    map: OnceLock<u64>,
}

#[derive(Default)]
struct Contents {
    segments: Segments,
    graves: VecDeque<Placed>,
    /// It is made when a shader first needs it.
    tree: Option<Tree>,
}

/// What a pointer into a segment may reach.
fn span(holders: &[Placed]) -> Span {
    let (starts, ends) = (holders.iter().map(|it| it.range.start), holders.iter().map(|it| it.range.end));
    Span { start: starts.min().unwrap_or(0), end: ends.max().unwrap_or(0) }
}

/// Changes the holders of every address in a range.
fn edit_segments(segments: &mut Segments, range: &Range<u64>, mut edit: impl FnMut(&mut SmallVec<[Placed; 1]>)) {
    let clip = |it: &Range<u64>| it.start.max(range.start)..it.end.min(range.end);
    let held = segments.overlapping(range).map(|(piece, holders)| (clip(piece), holders.clone()));
    let pieces: SmallVec<[_; 2]> = held.chain(segments.gaps(range).map(|gap| (gap, SmallVec::new()))).collect();
    for (piece, mut holders) in pieces {
        edit(&mut holders);
        if holders.is_empty() { segments.remove(piece) } else { segments.insert(piece, holders) }
    }
}

impl Addresses {
    /// The `Context::addresses` of this device.
    pub(crate) fn map(&self, checker: &Checker) -> VkResult<u64> {
        if let Some(&map) = self.map.get() {
            return Ok(map);
        }
        let Contents { segments, tree, .. } = &mut *self.contents.write();
        let tree = match tree {
            Some(tree) => tree,
            None => tree.insert(Tree::new(&checker.memory, segments)?),
        };
        Ok(*self.map.get_or_init(|| tree.address()))
    }

    pub(crate) fn insert(
        &self,
        checker: &Checker,
        buffer: Arc<Resource>,
        address: u64,
        binding: (vk::DeviceMemory, u64),
    ) {
        let range = address..address.saturating_add(buffer.traits.size);
        if !range.is_empty() && buffer.address.set(address).is_ok() {
            let placed = Placed { buffer, range: range.clone(), binding };
            self.change(checker, range, |holders| holders.push(placed.clone()));
        }
    }

    /// Does nothing for a resource that has no address.
    pub(crate) fn remove(&self, checker: &Checker, buffer: &Arc<Resource>) {
        let Some(&address) = buffer.address.get() else { return };
        let mut gone = None;
        self.change(checker, address..address.saturating_add(buffer.traits.size), |holders| {
            gone = holders.iter().position(|it| Arc::ptr_eq(&it.buffer, buffer)).map(|at| holders.remove(at));
        });
        let graves = &mut self.contents.write().graves;
        graves.truncate(GRAVES - 1);
        gone.into_iter().for_each(|gone| graves.push_front(gone));
    }

    fn change(&self, checker: &Checker, range: Range<u64>, edit: impl FnMut(&mut SmallVec<[Placed; 1]>)) {
        let Contents { segments, tree, .. } = &mut *self.contents.write();
        edit_segments(segments, &range, edit);
        let Some(tree) = tree else { return };
        let (retired, result) = tree.update(&checker.memory, segments, range);
        checker.submissions.keep_while_running(retired);
        if let Err(error) = result {
            let message = format!("device addresses are no longer checked: their map cannot grow ({error})");
            report::note(Finding::notice(message));
            tree.allow_all();
        }
    }

    /// The live buffer that holds an address and reaches farthest.
    pub(crate) fn live(&self, address: u64) -> Option<Placed> {
        self.contents.read().segments.get(&address)?.iter().max_by_key(|it| it.range.end).cloned()
    }

    /// The latest ended buffer that held an address.
    pub(crate) fn ended(&self, address: u64) -> Option<Placed> {
        self.contents.read().graves.iter().find(|it| it.range.contains(&address)).cloned()
    }
}
