//! One descriptor set: what the host remembers of it, and its table on the device.

use std::mem::offset_of;
use std::ops::Range;
use std::sync::Arc;

use ash::prelude::VkResult;
use ash::vk;
use parking_lot::Mutex;
use shadersan_abi::{Binding, NO_ELEMENT, NO_RANGE};

use super::SetLayout;
use super::layout::BindingLayout;
use crate::memory::{Block, Flow, Memory};

/// The bytes that a buffer descriptor covers.
#[derive(Clone, Copy)]
pub(crate) struct BoundRange {
    pub buffer: vk::Buffer,
    pub offset: u64,
    pub range: u32,
    /// The bytes from `offset` to the buffer's end.
    pub room: u64,
}

impl BoundRange {
    pub(super) const NONE: Self = Self { buffer: vk::Buffer::null(), offset: 0, range: NO_RANGE, room: u64::MAX };

    /// The range that is left inside the buffer under a dynamic offset.
    fn range_at(self, offset: u32) -> u32 {
        self.room.saturating_sub(offset.into()).min(self.range.into()) as u32
    }
}

pub(crate) struct DescriptorSet {
    pub layout: Arc<SetLayout>,
    /// The count of the variable binding, if there is one.
    variable_count: u32,
    address: u64,
    contents: Mutex<Contents>,
}

struct Contents {
    ranges: Vec<BoundRange>,
    /// For each binding, an element that was written.
    fallbacks: Vec<u32>,
    table: Block,
}

/// Some elements of one binding, which is given by its position.
pub(super) type Run = (usize, Range<u32>);

impl DescriptorSet {
    pub(crate) fn new(memory: &Memory, layout: Arc<SetLayout>, variable_count: u32) -> VkResult<Self> {
        let mut ranges = Vec::new();
        for binding in &layout.bindings {
            let count = if binding.is_variable() { variable_count } else { binding.count };
            let range = if binding.is_inline() { count } else { NO_RANGE };
            ranges.resize(ranges.len() + binding.ranges(count) as usize, BoundRange { range, ..BoundRange::NONE });
        }
        let fallback = |binding: &BindingLayout| if binding.has_immutable_samplers { 0 } else { NO_ELEMENT };
        let fallbacks = layout.bindings.iter().map(fallback).collect();
        Self::with_contents(memory, layout, variable_count, ranges, fallbacks)
    }

    fn with_contents(
        memory: &Memory,
        layout: Arc<SetLayout>,
        variable_count: u32,
        ranges: Vec<BoundRange>,
        fallbacks: Vec<u32>,
    ) -> VkResult<Self> {
        // One word more, for a binding with no elements to point at.
        let table = memory.allocate(Flow::ToDevice, range_offset(&layout, ranges.len() + 1))?;
        let set = Self {
            layout,
            variable_count,
            address: table.address(),
            contents: Mutex::new(Contents { ranges, fallbacks, table }),
        };
        let mut contents = set.contents.lock();
        let Contents { ranges, fallbacks, table } = &mut *contents;
        for (position, (binding, &fallback)) in set.layout.bindings.iter().zip(&*fallbacks).enumerate() {
            let (first, count) = (binding.first_range as usize, set.count(binding));
            let entry = Binding {
                range: ranges.get(first).filter(|_| binding.ranges(count) > 0).map_or(NO_RANGE, |it| it.range),
                count: if binding.is_inline() { 1 } else { count },
                ranges: (range_offset(&set.layout, first) / size_of::<u32>()) as u32,
                fallback,
            };
            table.write(position * size_of::<Binding>(), &[entry]);
        }
        for (at, bound) in ranges.iter().enumerate() {
            table.write(range_offset(&set.layout, at), &[bound.range]);
        }
        drop(contents);
        Ok(set)
    }

    /// A copy that later updates of this set do not reach.
    pub(crate) fn duplicate(&self, memory: &Memory) -> VkResult<Self> {
        let (ranges, fallbacks) = {
            let contents = self.contents.lock();
            (contents.ranges.clone(), contents.fallbacks.clone())
        };
        Self::with_contents(memory, Arc::clone(&self.layout), self.variable_count, ranges, fallbacks)
    }

    /// If dynamic offsets take any range past the end of its buffer, a copy in which it stops there.
    pub(crate) fn clipped(&self, memory: &Memory, offsets: &[u32]) -> VkResult<Option<Self>> {
        let dynamic = || {
            let bindings = self.layout.bindings.iter().filter(|binding| binding.is_dynamic());
            bindings.flat_map(|binding| binding.first_range..binding.first_range + binding.count).zip(offsets)
        };
        let contents = self.contents.lock();
        let fits = |(at, &offset)| contents.ranges.get(at as usize).is_none_or(|it| it.range_at(offset) == it.range);
        if dynamic().all(fits) {
            return Ok(None);
        }
        let mut ranges = contents.ranges.clone();
        for (at, &offset) in dynamic() {
            ranges[at as usize].range = ranges[at as usize].range_at(offset);
        }
        Self::with_contents(memory, Arc::clone(&self.layout), self.variable_count, ranges, contents.fallbacks.clone())
            .map(Some)
    }

    /// The address of the table.
    pub(crate) fn address(&self) -> u64 {
        self.address
    }

    fn count(&self, binding: &BindingLayout) -> u32 {
        if binding.is_variable() { self.variable_count } else { binding.count }
    }

    /// The runs that `count` descriptors fill. What does not fit in one binding goes on in the next.
    pub(super) fn runs(&self, binding: u32, mut element: u32, mut count: u32) -> impl Iterator<Item = Run> {
        let bindings = self.layout.bindings.iter().enumerate().skip(self.layout.position(binding));
        let run = move |(position, binding): (usize, &BindingLayout)| {
            let start = element.min(self.count(binding));
            let taken = Some(count).filter(|&left| left > 0 && !binding.is_inline())?.min(self.count(binding) - start);
            (element, count) = (element - start, count - taken);
            Some((position, start..start + taken))
        };
        bindings.map_while(run).filter(|(_, elements)| !elements.is_empty())
    }

    /// Writes descriptors. `next` gives each one's range in turn, and is asked only in bindings that keep ranges.
    pub(super) fn write(&self, binding: u32, element: u32, count: u32, mut next: impl FnMut() -> BoundRange) {
        let Contents { ranges, fallbacks, table } = &mut *self.contents.lock();
        for (position, elements) in self.runs(binding, element, count) {
            let (binding, entry) = (&self.layout.bindings[position], position * size_of::<Binding>());
            fallbacks[position] = elements.start;
            table.write(entry + offset_of!(Binding, fallback), &[elements.start]);
            for element in elements.take_while(|_| binding.ranges(1) > 0) {
                let (at, bound) = ((binding.first_range + element) as usize, next());
                ranges[at] = bound;
                table.write(range_offset(&self.layout, at), &[bound.range]);
                if element == 0 {
                    table.write(entry + offset_of!(Binding, range), &[bound.range]);
                }
            }
        }
    }

    /// The ranges of some descriptors, as far as they keep any.
    pub(super) fn read(&self, binding: u32, element: u32, count: u32) -> Vec<BoundRange> {
        let contents = self.contents.lock();
        let runs =
            self.runs(binding, element, count).map(|(position, elements)| (&self.layout.bindings[position], elements));
        let runs = runs.filter(|(binding, _)| binding.ranges(1) > 0);
        runs.flat_map(|(binding, elements)| {
            elements.map(|element| contents.ranges[(binding.first_range + element) as usize])
        })
        .collect()
    }

    /// What one buffer descriptor covers under the dynamic offsets that the set was bound with.
    pub(crate) fn bound_range(&self, number: u32, element: u32, offsets: &[u32]) -> Option<BoundRange> {
        let binding = self.layout.bindings.get(self.layout.position(number))?;
        let mut bound = *self.read(number, element, 1).first().filter(|bound| bound.range != NO_RANGE)?;
        if binding.is_dynamic() {
            bound.offset += u64::from(*offsets.get(binding.first_offset.checked_add(element)? as usize)?);
        }
        Some(bound)
    }
}

fn range_offset(layout: &SetLayout, range: usize) -> usize {
    layout.bindings.len() * size_of::<Binding>() + range * size_of::<u32>()
}
