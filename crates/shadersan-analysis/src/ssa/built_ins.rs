//! What the execution modes and the device say about built-in inputs.

use shadersan_spirv::Id;
use shadersan_spirv::spirv::{BuiltIn, Decoration, ExecutionMode};

use super::{Kind, Lowering, Node};
use crate::Stage;
use crate::range::{Binary, Range};

impl Lowering<'_, '_> {
    fn built_in(&self, id: Id) -> Option<BuiltIn> {
        BuiltIn::from_u32(self.module.decoration(id, Decoration::BuiltIn)?)
    }

    pub(super) fn is_workgroup_size(&self, constant: Id) -> bool {
        self.built_in(constant) == Some(BuiltIn::WorkgroupSize)
    }

    /// A constant that is decorated as the workgroup size overrides both execution modes.
    pub(super) fn find_workgroup_size(&mut self, constant: Option<Id>) {
        for axis in 0..3 {
            let mode = |mode| self.module.execution_mode(self.entry, mode)?.get(axis).copied();
            let size = match (constant, mode(ExecutionMode::LocalSizeId), mode(ExecutionMode::LocalSize)) {
                (Some(constant), ..) => self.lanes_of(0, constant).get(axis).copied().unwrap_or(Node::NONE),
                (_, Some(id), _) => self.scalar(0, Id(id)),
                (_, _, Some(size)) => self.graph.nodes.constant(size.into(), 32),
                _ => Node::NONE,
            };
            let size = self.valid(size, 32);
            let most = if self.stage == Stage::Compute { self.limits.workgroup_size[axis] } else { u32::MAX };
            self.workgroup_size[axis] = self.graph.nodes.limit(size, 1, most.into());
        }
    }

    /// Whether two loads of an input may differ. A ray can move an invocation to another subgroup.
    pub(super) fn may_change(&self, variable: Id) -> bool {
        self.module.is_decorated(variable, Decoration::Volatile)
            || match self.built_in(variable) {
                Some(BuiltIn::HelperInvocation) => true,
                None | Some(BuiltIn::LaunchIdKHR | BuiltIn::LaunchSizeKHR) => false,
                Some(_) => self.stage.traces_rays(),
            }
    }

    /// Bounds the scalars of a variable, which `whole` stands for, if it is a built-in.
    pub(super) fn limit_built_in(&mut self, variable: Id, whole: Node, ty: Id) -> Option<()> {
        let built_in = self.built_in(variable).filter(|_| self.module.int_width(ty) == Some(32))?;
        // Only a node that is new needs its limits.
        self.graph.nodes[whole].origin.is_none().then_some(())?;
        self.graph.nodes[whole].origin = Some(variable);
        for (axis, node) in self.read(whole, ty, &[]).into_iter().enumerate().take(3) {
            let (low, end) = self.bounds(built_in, axis)?;
            if let Some(end) = self.graph.nodes.value(end) {
                self.graph.nodes.limit(node, low.into(), end.checked_sub(1)?);
            } else if self.graph.nodes[node].rank == 0 {
                let is_below = self.graph.nodes.binary(Binary::Less { signed: false }, node, end);
                self.graph.axioms.push((is_below, Range::truth(true)));
            }
        }
        Some(())
    }

    /// The least value of a component, and a node that is above the greatest.
    fn bounds(&mut self, built_in: BuiltIn, axis: usize) -> Option<(u32, Node)> {
        let (limits, size) = (self.limits, self.workgroup_size);
        let has_workgroups = matches!(self.stage, Stage::Compute | Stage::Task | Stage::Mesh);
        let groups = Some(limits.workgroup_count[axis]).filter(|_| self.stage == Stage::Compute);
        let mode = |mode| self.module.execution_mode(self.entry, mode)?.first().copied();
        let (low, end) = match built_in {
            BuiltIn::LocalInvocationId => return Some((0, size[axis])),
            // No subgroup is empty, but any may be less than full.
            BuiltIn::LocalInvocationIndex | BuiltIn::SubgroupId if has_workgroups => {
                return Some((0, self.invocations()));
            }
            BuiltIn::NumSubgroups if has_workgroups => {
                let invocations = self.invocations();
                (1, self.graph.nodes.value(invocations)?.checked_add(1)?.try_into().ok()?)
            }
            BuiltIn::WorkgroupId => (0, groups?),
            BuiltIn::NumWorkgroups => (1, groups?.checked_add(1)?),
            BuiltIn::GlobalInvocationId => {
                (0, groups?.checked_mul(self.graph.nodes.ranges[size[axis].index()].view(false).high as u32)?)
            }
            BuiltIn::SubgroupSize => (limits.subgroup_size.0, limits.subgroup_size.1.checked_add(1)?),
            BuiltIn::SubgroupLocalInvocationId => (0, limits.subgroup_size.1),
            BuiltIn::ViewIndex => (0, limits.views.max(1)),
            BuiltIn::DeviceIndex => (0, 32),
            BuiltIn::SampleId => (0, 64),
            BuiltIn::InvocationId if self.stage == Stage::Geometry => (0, mode(ExecutionMode::Invocations)?),
            BuiltIn::InvocationId => (0, mode(ExecutionMode::OutputVertices)?),
            _ => return None,
        };
        Some((low, self.graph.nodes.pure(Kind::Constant(end.into()), 32)))
    }

    /// The size of a workgroup, which no device lets wrap.
    fn invocations(&mut self) -> Node {
        let [x, y, z] = self.workgroup_size;
        let plane = self.graph.nodes.binary(Binary::Multiply, x, y);
        self.graph.nodes.binary(Binary::Multiply, plane, z)
    }
}
