//! One descriptor set: what the host remembers of it, and its table on the device.

use std::mem::offset_of;
use std::ops::{Deref, Range};
use std::sync::{Arc, Weak};

use ash::prelude::VkResult;
use ash::vk;
use parking_lot::Mutex;
use shadersan_abi::{BINDING_WORDS, Binding, NO_ELEMENT, NO_RANGE, state};

use super::layout::BindingLayout;
use super::{Descriptor, SetLayout, Target};
use crate::memory::{Block, Flow, Memory};
use crate::resource::{Link, Resource, Watcher};

pub(crate) struct DescriptorSet {
    pub layout: Arc<SetLayout>,
    /// The count of the variable binding, if there is one.
    variable_count: u32,
    address: u64,
    contents: Mutex<Contents>,
    /// After `contents`, so that it outlives the links there.
    this: Weak<Self>,
}

struct Contents {
    /// The elements of all bindings in order, as far as any was written.
    descriptors: Vec<Descriptor>,
    /// For each binding, an element that is valid.
    fallbacks: Vec<u32>,
    table: Block,
}

/// Some elements of one binding, which is given by its position.
type Run = (usize, Range<u32>);

fn is_valid(word: u32) -> bool {
    word > state::STALE
}

impl Contents {
    fn set_word(&mut self, word: u32, value: u32) {
        self.table.write(word as usize * size_of::<u32>(), &[value]);
    }

    fn set_field(&mut self, position: usize, field: usize, value: u32) {
        self.table.write(position * size_of::<Binding>() + field, &[value]);
    }

    fn set_fallback(&mut self, position: usize, element: u32) {
        self.fallbacks[position] = element;
        self.set_field(position, offset_of!(Binding, fallback), element);
    }
}

impl DescriptorSet {
    pub(crate) fn new(memory: &Memory, layout: Arc<SetLayout>, variable_count: u32) -> VkResult<Arc<Self>> {
        let positions = 0..layout.bindings.len();
        let words = positions.clone().last().map_or(0, |last| {
            let binding = &layout.bindings[last];
            let count = binding.elements(if binding.is_variable() { variable_count } else { binding.count });
            first_word(&layout, last) as usize + 2 * count as usize + 1
        });
        let mut table = memory.allocate(Flow::ToDevice, words * size_of::<u32>())?;
        table.clear_first(words * size_of::<u32>());
        let (address, fallbacks) = (table.address(), vec![NO_ELEMENT; positions.len()]);
        let contents = Mutex::new(Contents { descriptors: Vec::new(), fallbacks, table });
        let set = Arc::new_cyclic(|this| Self { layout, variable_count, address, this: this.clone(), contents });
        let contents = &mut *set.contents.lock();
        for (position, binding) in set.layout.bindings.iter().enumerate() {
            let (count, ranges) = (binding.elements(set.count(binding)), first_word(&set.layout, position));
            let entry = Binding { range: NO_RANGE, count, ranges, fallback: NO_ELEMENT };
            contents.table.write(position * size_of::<Binding>(), &[entry]);
            // These need no write.
            if binding.is_inline() {
                set.put(
                    contents,
                    position,
                    0,
                    Target { range: set.count(binding), ..Target::new(binding.ty, None::<&_>) },
                );
            } else if binding.has_immutable_samplers && binding.ty == vk::DescriptorType::SAMPLER {
                (0..count)
                    .for_each(|element| set.put(contents, position, element, Target::new(binding.ty, None::<&_>)));
            }
        }
        Ok(Arc::clone(&set))
    }

    fn put(
        &self,
        contents: &mut Contents,
        position: usize,
        element: u32,
        target: Target<impl Deref<Target = Arc<Resource>>>,
    ) {
        let binding = &self.layout.bindings[position];
        let at = binding.first_element + element;
        if contents.descriptors.len() <= at as usize {
            contents.descriptors.resize_with(at as usize + 1, Descriptor::default);
        }
        let Target { resources, state, offset, range } = target;
        let descriptor = &mut contents.descriptors[at as usize];
        for (link, new) in descriptor.resources.iter_mut().zip(resources) {
            // Most writes keep the sampler.
            if !link.as_ref().zip(new.as_ref()).is_some_and(|(link, new)| Arc::ptr_eq(&link.resource, new)) {
                let is_watched = binding.is_watched() || self.layout.watches_all;
                let watcher = is_watched.then_some(Watcher(self.this.as_ptr(), at));
                *link = new.map(|new| Link::new(Arc::clone(&new), watcher));
            }
        }
        (descriptor.state, descriptor.offset, descriptor.range) = (state, offset, range);
        contents.set_word(first_word(&self.layout, position) + element, range);
        if element == 0 {
            contents.set_field(position, offset_of!(Binding, range), range);
        }
        self.publish_state(contents, position, element);
    }

    fn publish_state(&self, contents: &mut Contents, position: usize, element: u32) {
        let binding = &self.layout.bindings[position];
        let (count, own) =
            (binding.elements(self.count(binding)), &contents.descriptors[binding.first_element as usize..]);
        let word = own[element as usize].state();
        if is_valid(word) && contents.fallbacks[position] == NO_ELEMENT {
            contents.set_fallback(position, element);
        } else if !is_valid(word) && contents.fallbacks[position] == element {
            let mut others = (element..count.min(own.len() as u32)).chain(0..element);
            let other = others.find(|&other| is_valid(own[other as usize].state()));
            contents.set_fallback(position, other.unwrap_or(NO_ELEMENT));
        }
        contents.set_word(first_word(&self.layout, position) + count + element, word);
    }

    /// Tells shaders that the resource of a descriptor, given by its place among all, may have ended.
    pub(crate) fn review(&self, at: u32) {
        let position = self.layout.bindings.partition_point(|binding| binding.first_element <= at) - 1;
        self.publish_state(&mut self.contents.lock(), position, at - self.layout.bindings[position].first_element);
    }

    /// A copy that later updates of this set do not reach. `change` may alter each descriptor, given its place.
    fn copy(&self, memory: &Memory, change: impl Fn(u32, &Descriptor) -> Target) -> VkResult<Arc<Self>> {
        let copy = Self::new(memory, Arc::clone(&self.layout), self.variable_count)?;
        let (own, mut contents) = (self.contents.lock(), copy.contents.lock());
        for (position, binding) in self.layout.bindings.iter().enumerate() {
            let written = own.descriptors.iter().skip(binding.first_element as usize);
            for (element, descriptor) in (0..binding.elements(self.count(binding))).zip(written) {
                copy.put(&mut contents, position, element, change(binding.first_element + element, descriptor).lent());
            }
        }
        Ok(Arc::clone(&copy))
    }

    pub(crate) fn duplicate(&self, memory: &Memory) -> VkResult<Arc<Self>> {
        self.copy(memory, |_, descriptor| descriptor.target())
    }

    /// If dynamic offsets take any range past the end of its buffer, a copy in which it stops there.
    pub(crate) fn clipped(&self, memory: &Memory, offsets: &[u32]) -> VkResult<Option<Arc<Self>>> {
        let dynamic = || {
            let bindings = self.layout.bindings.iter().filter(|binding| binding.is_dynamic());
            bindings.flat_map(|binding| binding.first_element..binding.first_element + binding.count).zip(offsets)
        };
        let contents = self.contents.lock();
        let fits =
            |(at, &offset)| contents.descriptors.get(at as usize).is_none_or(|it| it.range_at(offset) == it.range);
        if dynamic().all(fits) {
            return Ok(None);
        }
        drop(contents);
        let clip = |at, descriptor: &Descriptor| match dynamic().find(|&(other, _)| other == at) {
            Some((_, &offset)) => Target { range: descriptor.range_at(offset), ..descriptor.target() },
            None => descriptor.target(),
        };
        self.copy(memory, clip).map(Some)
    }

    /// # Safety
    /// The set may be in the middle of being dropped, but has not got past its contents.
    pub(crate) unsafe fn share(set: *const Self) -> Option<Arc<Self>> {
        // SAFETY: the caller's promise.
        unsafe { (*set).this.upgrade() }
    }

    /// The address of the table.
    pub(crate) fn address(&self) -> u64 {
        self.address
    }

    fn count(&self, binding: &BindingLayout) -> u32 {
        if binding.is_variable() { self.variable_count } else { binding.count }
    }

    /// The runs that `count` descriptors fill. What does not fit in one binding goes on in the next.
    fn runs(&self, binding: u32, mut element: u32, mut count: u32) -> impl Iterator<Item = Run> {
        let bindings = self.layout.bindings.iter().enumerate().skip(self.layout.position(binding));
        let run = move |(position, binding): (usize, &BindingLayout)| {
            let start = element.min(self.count(binding));
            let taken = Some(count).filter(|&left| left > 0 && !binding.is_inline())?.min(self.count(binding) - start);
            (element, count) = (element - start, count - taken);
            Some((position, start..start + taken))
        };
        bindings.map_while(run).filter(|(_, elements)| !elements.is_empty())
    }

    /// Writes descriptors. `next` gives each in turn, and is told whether its sampler is the layout's.
    pub(super) fn write<R: Deref<Target = Arc<Resource>>>(
        &self,
        binding: u32,
        element: u32,
        count: u32,
        mut next: impl FnMut(bool) -> Target<R>,
    ) {
        let contents = &mut *self.contents.lock();
        for (position, elements) in self.runs(binding, element, count) {
            let has_immutable_samplers = self.layout.bindings[position].has_immutable_samplers;
            elements.for_each(|element| self.put(contents, position, element, next(has_immutable_samplers)));
        }
    }

    pub(super) fn read(&self, binding: u32, element: u32, count: u32) -> Vec<Target> {
        let contents = self.contents.lock();
        let places = self.runs(binding, element, count).flat_map(|(position, elements)| {
            elements.map(move |element| (self.layout.bindings[position].first_element + element) as usize)
        });
        places.map(|at| contents.descriptors.get(at).map(Descriptor::target).unwrap_or_default()).collect()
    }

    /// The state word of a binding's first descriptor.
    pub(crate) fn state(&self, number: u32) -> u32 {
        let binding = self.layout.bindings.get(self.layout.position(number));
        binding
            .and_then(|it| Some(self.contents.lock().descriptors.get(it.first_element as usize)?.state()))
            .unwrap_or(0)
    }

    /// One descriptor, under the dynamic offsets that the set was bound with.
    pub(crate) fn target(&self, number: u32, element: u32, offsets: &[u32]) -> Option<Target> {
        let binding = self.layout.bindings.get(self.layout.position(number))?;
        let mut target = self.read(number, element, 1).pop().filter(|_| element < self.count(binding))?;
        if binding.is_dynamic() {
            target.offset += u64::from(*offsets.get(binding.first_offset.checked_add(element)? as usize)?);
        }
        Some(target)
    }
}

/// The `Binding::ranges` of the binding at a position.
fn first_word(layout: &SetLayout, position: usize) -> u32 {
    layout.bindings.len() as u32 * BINDING_WORDS + 2 * layout.bindings[position].first_element + position as u32
}
