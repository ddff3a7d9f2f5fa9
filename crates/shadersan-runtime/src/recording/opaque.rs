//! Tables for descriptors that lie in descriptor buffers and heaps. They hold only what a shader cannot find out.

use std::mem::offset_of;

use ash::prelude::VkResult;
use shadersan_abi::{BINDING_WORDS, Binding, NO_RANGE};
use shadersan_instrument::Kind;

use super::arena::Place;
use super::{BindPoint, Recording};
use crate::checker::Checker;
use crate::heap::HeapBinding;
use crate::report::{Finding, Found};
use crate::tables::SetLayout;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Heap {
    Resources,
    Samplers,
}

#[derive(Default)]
pub(crate) struct OpaqueState {
    /// The addresses of the bound descriptor buffers.
    pub buffers: Vec<u64>,
    /// The address and size of each heap.
    pub heaps: [Option<(u64, u64)>; 2],
    lookups: Vec<Lookup>,
}

/// Uniform descriptors whose ranges are filled in at each submission.
struct Lookup {
    table: Place,
    /// The words at which the table has their `Binding` and their ranges.
    words: (u32, u32),
    descriptors: Descriptors,
}

#[derive(Clone, Copy)]
struct Descriptors {
    is_heap: bool,
    address: u64,
    /// They lie end to end if there is none.
    stride: Option<u32>,
    count: u32,
}

/// A binding's position, its entry, and the descriptors to look up for it.
type Row = (usize, Binding, Option<Descriptors>);

impl Recording {
    fn opaque_table(&mut self, checker: &Checker, rows: &[Row]) -> VkResult<u64> {
        let mut words =
            vec![0; rows.iter().map(|(position, ..)| position + 1).max().unwrap_or(0) * BINDING_WORDS as usize];
        let mut lookups = Vec::new();
        for &(position, entry, descriptors) in rows {
            let (first, ranges) = (position * BINDING_WORDS as usize, words.len() as u32);
            words[first..][..BINDING_WORDS as usize]
                .copy_from_slice(bytemuck::cast_slice(&[Binding { ranges, ..entry }]));
            words.resize(words.len() + descriptors.map_or(1, |it| it.count.max(1) as usize), entry.range);
            lookups.extend(descriptors.map(|descriptors| ((first as u32, ranges), descriptors)));
        }
        let (table, address) = self.arena.place(&checker.memory, &[bytemuck::cast_slice(&words)])?;
        self.opaque.lookups.extend(lookups.into_iter().map(|(words, descriptors)| Lookup {
            table,
            words,
            descriptors,
        }));
        Ok(address)
    }

    pub(crate) fn bind_opaque_set(
        &mut self,
        checker: &Checker,
        point: BindPoint,
        (number, layout): (u32, &SetLayout),
        buffer: u32,
        offset: u64,
    ) -> VkResult<()> {
        let start = self.opaque.buffers.get(buffer as usize).map_or(0, |address| address.wrapping_add(offset));
        let rows = layout.uniforms.iter().map(|it| match it.offset {
            None => (it.position, Binding { range: it.count, count: 1, ..Binding::default() }, None),
            Some(offset) => {
                let descriptors =
                    Descriptors { is_heap: false, address: start.wrapping_add(offset), stride: None, count: it.count };
                (it.position, Binding { range: NO_RANGE, count: it.count, ..Binding::default() }, Some(descriptors))
            }
        });
        let address = self.opaque_table(checker, &rows.collect::<Vec<_>>())?;
        self.place_table(point, number, None, (address, layout.signature));
        Ok(())
    }

    /// The table of one shader that maps its bindings onto heaps, under the push data of a bind point.
    pub(super) fn heap_table(
        &mut self,
        checker: &Checker,
        point: BindPoint,
        bindings: &[HeapBinding],
    ) -> VkResult<u64> {
        let push_data = self.push_constants.first(point, checker.abilities.push_bytes.max(256) as usize);
        let row = |(position, binding): (usize, &HeapBinding)| {
            let (address, size) = self.opaque.heaps[binding.heap as usize].unwrap_or((0, u64::MAX));
            let offset = binding.offset(&push_data);
            let fitting = size.saturating_sub(offset).checked_div(binding.stride.into()).unwrap_or(u64::MAX);
            let count = binding.uniforms.unwrap_or(fitting.min(u32::MAX.into()) as u32);
            let descriptors =
                Descriptors { is_heap: true, address: address + offset, stride: Some(binding.stride), count };
            (position, Binding { range: NO_RANGE, count, ..Binding::default() }, binding.uniforms.map(|_| descriptors))
        };
        let rows: Vec<_> = bindings.iter().enumerate().map(row).collect();
        self.opaque_table(checker, &rows)
    }

    /// Comes before each submission.
    pub(super) fn look_up_uniforms(&mut self, checker: &Checker, found: &mut Found) {
        let mut obstacle = None;
        for &Lookup { table, words: (entry, ranges), descriptors } in &self.opaque.lookups {
            let Descriptors { is_heap, address, stride, count } = descriptors;
            let stride = stride.map_or(checker.opaque.descriptor_bytes(is_heap) as u64, u64::from);
            for element in 0..count {
                let range = checker.opaque.range(checker, is_heap, address.wrapping_add(u64::from(element) * stride));
                let range = range.inspect_err(|&cause| obstacle = Some(cause)).unwrap_or(NO_RANGE);
                self.arena.rewrite(table, (ranges + element) as usize * size_of::<u32>(), range);
                if element == 0 {
                    self.arena.rewrite(table, entry as usize * size_of::<u32>() + offset_of!(Binding, range), range);
                }
            }
        }
        found.record(obstacle.map(|cause| {
            let notice = Finding::notice(format!("the ranges of some uniform buffers are not checked: {cause}"));
            Finding { kind: Some(Kind::BufferBounds.into()), ..notice }.into()
        }));
    }
}
