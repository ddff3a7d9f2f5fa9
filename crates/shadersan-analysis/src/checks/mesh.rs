//! `mesh-output`: counts and vertex indices must keep to what the shader declares.

use shadersan_spirv::spirv::{BuiltIn, Decoration, ExecutionMode, Op};
use shadersan_spirv::{Id, Inst};

use super::operands::{FIRST, exceeds};
use super::{Breach, Deriver, OperandTest};

impl Deriver<'_> {
    fn declared(&self, mode: ExecutionMode) -> Option<u32> {
        self.module.execution_mode(self.entry_point, mode)?.first().copied()
    }

    /// A count that is too large is replaced by the declared one.
    pub(super) fn mesh_counts(&self, inst: Inst<'_>) -> Vec<OperandTest> {
        let counts = [
            (1, Breach::MeshVertices, ExecutionMode::OutputVertices),
            (2, Breach::MeshPrimitives, ExecutionMode::OutputPrimitivesEXT),
        ];
        let test = |(position, breach, mode)| {
            let most = self.declared(mode)?;
            let test = OperandTest::new(breach, &[inst.id(position)], exceeds(FIRST, most));
            Some(OperandTest { limit: Some(most), replacements: vec![(position, most)], ..test })
        };
        counts.into_iter().filter_map(test).collect()
    }

    /// A primitive with a bad index gets vertex 0 for all.
    pub(super) fn mesh_indices(&self, inst: Inst<'_>, variable: Id) -> Option<OperandTest> {
        use BuiltIn::{PrimitiveLineIndicesEXT, PrimitivePointIndicesEXT, PrimitiveTriangleIndicesEXT};
        let built_in = BuiltIn::from_u32(self.module.decoration(variable, Decoration::BuiltIn)?)?;
        let are_indices =
            matches!(built_in, PrimitivePointIndicesEXT | PrimitiveLineIndicesEXT | PrimitiveTriangleIndicesEXT);
        let vertices = self.declared(ExecutionMode::OutputVertices).filter(|_| are_indices && inst.is(Op::Store))?;
        let test = OperandTest::new(Breach::MeshIndex, &[inst.id(2)], exceeds(FIRST, vertices.checked_sub(1)?));
        Some(OperandTest { limit: Some(vertices), replacements: vec![(2, 0)], ..test })
    }
}
