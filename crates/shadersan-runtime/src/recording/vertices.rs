//! The vertex buffers that are bound, and how many vertices and instances they hold.

use ash::vk;

use super::Recording;
use crate::checker::Checker;
use crate::report::Finding;
use crate::vertex_input::Attribute;

#[derive(Clone, Copy, Default)]
struct Bound {
    buffer: vk::Buffer,
    offset: u64,
    /// `None` for a null buffer.
    bytes: Option<u64>,
    stride: u64,
}

/// The attribute that runs out first.
#[derive(Clone, Copy)]
struct Limit {
    count: u32,
    attribute: Attribute,
    bound: Bound,
}

#[derive(Default)]
pub(crate) struct Vertices {
    bindings: Vec<Bound>,
    /// The attributes of a program that has none of its own.
    dynamic: Vec<Attribute>,
    /// The limits of vertices and of instances, each pair with the number of the first command that it holds for.
    limits: Vec<(u32, [Option<Limit>; 2])>,
    /// The program that the last pair is for, unless something has been bound since.
    program: Option<u32>,
}

impl Vertices {
    fn binding(&mut self, binding: u32) -> &mut Bound {
        self.program = None;
        self.bindings.resize(self.bindings.len().max(binding as usize + 1), Bound::default());
        &mut self.bindings[binding as usize]
    }

    /// # Safety
    /// The buffer is an argument of the running command.
    pub(crate) unsafe fn bind(
        &mut self,
        checker: &Checker,
        binding: u32,
        buffer: vk::Buffer,
        offset: u64,
        size: Option<u64>,
    ) {
        // SAFETY: the caller's promise.
        let rest = unsafe { checker.resources.lend(buffer) }.map(|buffer| buffer.traits.size.saturating_sub(offset));
        let bound = self.binding(binding);
        *bound = Bound { buffer, offset, bytes: rest.map(|rest| rest.min(size.unwrap_or(vk::WHOLE_SIZE))), ..*bound };
    }

    pub(crate) fn set_stride(&mut self, binding: u32, stride: u64) {
        self.binding(binding).stride = stride;
    }

    pub(crate) fn set_attributes(&mut self, attributes: impl Iterator<Item = Attribute>) {
        self.dynamic.clear();
        self.dynamic.extend(attributes);
        self.program = None;
    }

    /// Says which attribute ran out in the command with this number.
    pub(super) fn explain(&self, checker: &Checker, command: u32, finding: &mut Finding) -> Option<()> {
        let (_, limits) = self.limits[..self.limits.partition_point(|&(first, _)| first <= command)].last()?;
        let Limit { attribute: Attribute { location, binding, .. }, bound, .. } =
            limits[usize::from(finding.fault.per_instance)]?;
        finding.buffer = checker.resources.get(bound.buffer).and_then(|buffer| buffer.name.lock().clone());
        let (start, end) = (bound.offset, bound.offset + bound.bytes?);
        finding.notes.push(format!("location {location} comes from vertex binding {binding}, bytes {start}..{end}"));
        Some(())
    }
}

impl Recording {
    /// The `Context::fetchable` of the last command, whose program is at `at`.
    pub(super) fn fetchable(&mut self, at: u32) -> [u32; 2] {
        let (program, vertices) = (&self.programs[at as usize].program, &mut self.vertices);
        if vertices.program.replace(at) != Some(at) {
            let attributes = program.attributes.as_deref().unwrap_or(&vertices.dynamic);
            let limit = |&attribute: &Attribute| {
                let bound = *vertices.bindings.get(attribute.binding as usize)?;
                let count = attribute.limit(bound.bytes?, attribute.stride.map_or(bound.stride, u64::from))?;
                Some(Limit { count, attribute, bound })
            };
            let limits = [false, true].map(|per_instance| {
                let read = attributes.iter().filter(|it| {
                    it.divisor.is_some() == per_instance && program.read_attributes.contains(&it.location)
                });
                read.filter_map(limit).min_by_key(|limit| limit.count)
            });
            vertices.limits.push((self.log.launches, limits));
        }
        vertices.limits.last().map_or([0; 2], |(_, limits)| limits.map(|limit| limit.map_or(0, |it| it.count + 1)))
    }
}
