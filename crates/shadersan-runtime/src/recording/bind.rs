//! What is bound at each bind point.

use std::sync::Arc;

use ash::prelude::VkResult;
use ash::vk;

use super::Recording;
use super::shaders::Shaders;
use crate::checker::Checker;
use crate::tables::{DescriptorSet, SetLayout};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum BindPoint {
    Graphics,
    Compute,
    RayTracing,
}

impl BindPoint {
    pub(super) const ALL: [Self; 3] = [Self::Graphics, Self::Compute, Self::RayTracing];
    pub(super) const COUNT: usize = Self::ALL.len();

    pub(crate) fn of(point: vk::PipelineBindPoint) -> Option<Self> {
        match point {
            vk::PipelineBindPoint::GRAPHICS => Some(Self::Graphics),
            vk::PipelineBindPoint::COMPUTE => Some(Self::Compute),
            vk::PipelineBindPoint::RAY_TRACING_KHR => Some(Self::RayTracing),
            _ => None,
        }
    }

    /// The bind point whose shaders a command launches, going by its name. Graphs have bind points of their own.
    pub(crate) fn of_command(name: &str) -> Option<Self> {
        let verbs = [("Draw", Self::Graphics), ("Dispatch", Self::Compute), ("TraceRays", Self::RayTracing)];
        let rest = name.strip_prefix("vkCmd").filter(|rest| !rest.contains("Graph"))?;
        verbs.into_iter().find(|(verb, _)| rest.starts_with(verb)).map(|(_, point)| point)
    }

    /// The bind points that some stages belong to.
    pub(crate) fn of_stages(stages: vk::ShaderStageFlags) -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(move |point| stages.intersects(point.stages()))
    }

    pub(super) fn stages(self) -> vk::ShaderStageFlags {
        use vk::ShaderStageFlags as Flags;
        match self {
            Self::Graphics => Flags::ALL_GRAPHICS | Flags::TASK_EXT | Flags::MESH_EXT | Flags::CLUSTER_CULLING_HUAWEI,
            Self::Compute => Flags::COMPUTE,
            Self::RayTracing => {
                let hits = Flags::INTERSECTION_KHR | Flags::ANY_HIT_KHR | Flags::CLOSEST_HIT_KHR;
                hits | Flags::RAYGEN_KHR | Flags::MISS_KHR | Flags::CALLABLE_KHR
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Bound {
    pub shaders: Shaders,
    /// For each set number, a place in `Recording::sets`.
    pub sets: Vec<Option<u32>>,
    /// For each set number, the address of its table, or 0, and the signature of its layout.
    pub tables: Vec<u64>,
    signatures: Vec<u64>,
}

impl Bound {
    /// Whether a set with a table of this shape is bound.
    #[inline]
    pub(super) fn has(&self, number: u32, layout: &SetLayout) -> bool {
        self.signatures.get(number as usize) == Some(&layout.signature) && self.tables[number as usize] != 0
    }

    #[cold]
    fn grow(&mut self, count: usize) {
        self.sets.resize(count, None);
        self.tables.resize(count, 0);
        self.signatures.resize(count, 0);
    }
}

pub(super) struct BoundSet {
    pub set: Arc<DescriptorSet>,
    /// Where its offsets start in `Recording::dynamic_offsets`.
    pub first_offset: u32,
    /// Whether it holds push descriptors.
    is_pushed: bool,
}

impl Recording {
    /// # Safety
    /// The sets are arguments of the running command.
    #[inline(always)]
    pub(crate) unsafe fn bind_sets(
        &mut self,
        checker: &Checker,
        point: BindPoint,
        first: u32,
        sets: &[vk::DescriptorSet],
        mut offsets: &[u32],
    ) -> VkResult<()> {
        for (number, &handle) in (first..).zip(sets) {
            match self.plain_sets.get(&handle) {
                Some(&(at, table)) => self.place_table(point, number, Some(at), table),
                // SAFETY: the caller's promise.
                None => unsafe { self.bind_new_set(checker, point, (number, handle), &mut offsets) }?,
            }
        }
        Ok(())
    }

    /// Takes the set's own from the start of `offsets`.
    ///
    /// # Safety
    /// The set is an argument of the running command.
    #[inline(never)]
    unsafe fn bind_new_set(
        &mut self,
        checker: &Checker,
        point: BindPoint,
        (number, handle): (u32, vk::DescriptorSet),
        offsets: &mut &[u32],
    ) -> VkResult<()> {
        // SAFETY: the caller's promise.
        let Some(mut set) = unsafe { checker.sets.lend(handle) }.map(|set| Arc::clone(&set)) else { return Ok(()) };
        if set.layout.dynamic_offsets == 0 {
            self.plain_sets.insert(handle, (self.sets.len() as u32, (set.address(), set.layout.signature)));
        }
        let first_offset = self.dynamic_offsets.len() as u32;
        if let Some(own @ [_, ..]) = offsets.split_off(..set.layout.dynamic_offsets as usize) {
            self.dynamic_offsets.extend(own);
            set = set.clipped(&checker.memory, own)?.unwrap_or(set);
        }
        self.place(point, number, BoundSet { set, first_offset, is_pushed: false });
        Ok(())
    }

    /// Binds a set that starts as what was pushed before, and is then changed by `update`.
    pub(crate) fn push_set(
        &mut self,
        checker: &Checker,
        point: BindPoint,
        (number, layout): (u32, &Arc<SetLayout>),
        update: impl FnOnce(&DescriptorSet),
    ) -> VkResult<()> {
        let before =
            self.bound[point as usize].sets.get(number as usize).copied().flatten().map(|at| &self.sets[at as usize]);
        let set = match before.filter(|before| before.is_pushed && before.set.layout.signature == layout.signature) {
            Some(before) => before.set.duplicate(&checker.memory),
            None => DescriptorSet::new(&checker.memory, Arc::clone(layout), 0),
        }?;
        update(&set);
        self.place(point, number, BoundSet { set, first_offset: 0, is_pushed: true });
        Ok(())
    }

    fn place(&mut self, point: BindPoint, number: u32, set: BoundSet) {
        let table = (set.set.address(), set.set.layout.signature);
        self.place_table(point, number, Some(self.sets.len() as u32), table);
        self.sets.push(set);
    }

    /// `table` is an address and the signature of its layout.
    #[inline(always)]
    pub(super) fn place_table(&mut self, point: BindPoint, number: u32, set: Option<u32>, table: (u64, u64)) {
        let (bound, number) = (&mut self.bound[point as usize], number as usize);
        if bound.sets.len() <= number {
            bound.grow(number + 1);
        }
        (bound.sets[number], (bound.tables[number], bound.signatures[number])) = (set, table);
        self.log.end_run();
    }

    #[inline(always)]
    pub(crate) fn push_constants(&mut self, stages: vk::ShaderStageFlags, offset: u32, values: &[u8]) {
        self.push_constants.switch_to(false);
        self.push_constants.record(stages, offset as usize, values);
    }

    pub(crate) fn push_data(&mut self, offset: u32, values: &[u8]) {
        self.push_constants.switch_to(true);
        self.push_constants.record(vk::ShaderStageFlags::ALL, offset as usize, values);
    }
}
