//! Loads, stores, and what descriptors say about their sizes.
//!
//! Two loads are one node only where memory cannot change: push constants, uniform blocks, inputs and descriptors. Another
//! binding may write to the bytes of a `readonly` storage buffer, so its loads are one only with no write or barrier
//! between them.

use shadersan_spirv::spirv::{Decoration, Dim, MemoryAccess, Op, StorageClass};
use shadersan_spirv::{Id, Inst, Type};

use super::lower::Lanes;
use super::variables::{BUFFERS, Pointer};
use super::{Kind, Lowering, Node, Query};
use crate::ImageType;

impl<'m> Lowering<'_, 'm> {
    pub(super) fn load(&mut self, instance: usize, source: Id, memory_operands: u32) -> Option<Lanes> {
        let pointer = self.pointer(instance, source)?;
        let variable = pointer.variable.id(2);
        if let Some((ty, cells)) = self.variables.promoted(&pointer) {
            let (indices, lanes) = (self.indices(&pointer), Lanes::from_slice(&self.cells[cells]));
            return Some(self.extract(ty, &lanes, &indices));
        }
        let ty = self.module.pointee(variable)?;
        let block = std::iter::successors(Some(ty), |&ty| self.shapes.part_type(ty, None)).last()?;
        let is_storage = match StorageClass::from_u32(pointer.variable.word(3))? {
            StorageClass::PushConstant
            | StorageClass::Input
            | StorageClass::UniformConstant
            | StorageClass::ShaderRecordBufferKHR => false,
            StorageClass::Uniform if !self.module.is_decorated(block, Decoration::BufferBlock) => false,
            StorageClass::Uniform | StorageClass::StorageBuffer if self.is_read_only(variable, block) => true,
            _ => return None,
        };
        let is_volatile = memory_operands & (MemoryAccess::VOLATILE | MemoryAccess::MAKE_POINTER_VISIBLE).bits() != 0
            || self.may_change(variable);
        let width = self.scalar_width(ty);
        let mut whole = match is_volatile {
            true => self.graph.nodes.unknown(width),
            false => self.graph.nodes.pure(Kind::Global(variable), width),
        };
        if is_storage {
            let contents = self.valid(self.cells[BUFFERS], 0);
            self.write_cells(BUFFERS..BUFFERS + 1, &[contents]);
            whole = self.part(contents, whole, ty);
        }
        self.limit_built_in(variable, whole, ty);
        let indices = self.indices(&pointer);
        Some(self.read(whole, ty, &indices))
    }

    /// Whether a storage buffer is declared as one that nobody writes to while the shader runs.
    fn is_read_only(&self, variable: Id, block: Id) -> bool {
        let Type::Struct { members: members @ [_, ..] } = self.module.ty(block) else { return false };
        let has = |member, decoration| {
            self.module.is_decorated(variable, decoration)
                || self.module.decorations(block, Some(member)).any(|found| found.is(decoration))
        };
        let shared = [Decoration::Coherent, Decoration::Volatile, Decoration::Aliased];
        (0..members.len() as u32).all(|member| {
            self.budget.spend(1).is_some()
                && has(member, Decoration::NonWritable)
                && !shared.into_iter().any(|decoration| has(member, decoration))
        })
    }

    /// Whether an instruction may write to a buffer, or make another invocation's write visible.
    pub(super) fn may_write_buffers(&self, inst: Inst<'_>) -> bool {
        use StorageClass::{Function, Output, Private, Workgroup};
        let is_buffer = |id| match self.module.value_type(id) {
            Type::Pointer { class, .. } => !matches!(class, Function | Private | Workgroup | Output),
            _ => false,
        };
        let Some(op) = inst.op() else { return true };
        match op {
            Op::Store => is_buffer(inst.id(1)),
            Op::FunctionCall => !self.calls.inlines(inst),
            Op::ExtInst => !self.module.is_non_semantic(inst) && inst.ids_from(5).iter().any(|&id| is_buffer(id)),
            Op::Line | Op::NoLine => false,
            _ if (Op::Phi..=Op::Unreachable).contains(&op) => false,
            _ => inst.result().is_none() || op > Op::BitCount,
        }
    }

    pub(super) fn store(&mut self, instance: usize, target: Id, value: impl FnOnce(&mut Self) -> Lanes) {
        let Some(pointer) = self.pointer(instance, target) else { return };
        let Some((ty, cells)) = self.variables.promoted(&pointer) else { return };
        let (indices, value, always) = (self.indices(&pointer), value(self), self.graph.nodes.constant(1, 1));
        let mut lanes = Lanes::from_slice(&self.cells[cells.clone()]);
        self.insert(ty, &mut lanes, &indices, &value, always);
        self.write_cells(cells, &lanes);
    }

    fn indices(&mut self, pointer: &Pointer<'_>) -> Lanes {
        pointer.indices.iter().map(|&(instance, index)| self.index(instance, index)).collect()
    }

    /// The node of an index, at least 32 bits wide.
    pub(crate) fn index(&mut self, instance: usize, id: Id) -> Node {
        let index = self.scalar(instance, id);
        self.graph.nodes.widened(index)
    }

    /// The descriptor that a pointer starts in, and its type.
    fn descriptor(&mut self, instance: usize, pointer: Id) -> Option<(Node, Id)> {
        let pointer = self.pointer(instance, pointer)?;
        let mut ty = self.module.pointee(pointer.variable.id(2))?;
        let mut node = self.graph.nodes.pure(Kind::Global(pointer.variable.id(2)), 0);
        let mut indices = self.indices(&pointer).into_iter();
        while let Some(element) = self.shapes.part_type(ty, None) {
            (node, ty) = (self.part(node, indices.next()?, element), element);
        }
        (node != Node::NONE).then_some((node, ty))
    }

    /// The length of the run-time array of the buffer that a pointer leads into.
    pub(crate) fn array_length(&mut self, instance: usize, pointer: Id, width: u32) -> Option<Node> {
        let (buffer, block) = self.descriptor(instance, pointer)?;
        let Type::Struct { members: &[.., array] } = self.module.ty(block) else { return None };
        let stride = self.module.decoration(array, Decoration::ArrayStride).unwrap_or(1).max(1);
        let length = self.graph.nodes.pure(Kind::Query(Query::Length, buffer), 32);
        // A range is at most `maxStorageBufferRange` bytes, which is a 32-bit number.
        self.graph.nodes.limit(length, 0, u32::MAX.div_ceil(stride).into());
        Some(self.graph.nodes.resize(length, width, false))
    }

    /// How many components of a cooperative matrix an invocation holds.
    pub(crate) fn matrix_share(&mut self, ty: Id) -> Node {
        let matrix = self.graph.nodes.pure(Kind::Global(ty), 0);
        let share = self.graph.nodes.pure(Kind::Query(Query::Length, matrix), 32);
        self.graph.nodes.limit(share, 0, i32::MAX as u64)
    }

    /// The image or tensor that a value is, or that it points to.
    pub(crate) fn handle(&mut self, instance: usize, id: Id) -> Node {
        match self.module.value_type(id) {
            Type::Pointer { .. } => self.load(instance, id, 0).and_then(|it| it.first().copied()).unwrap_or(Node::NONE),
            _ => self.scalar(instance, id),
        }
    }

    /// What a handle answers.
    pub(crate) fn query(&mut self, query: Query, handle: Node, width: u32) -> Node {
        let lacks_operand = matches!(query, Query::Shape(Node::NONE) | Query::Extent(Node::NONE, _));
        if handle == Node::NONE || lacks_operand {
            return Node::NONE;
        }
        let answer = self.graph.nodes.pure(Kind::Query(query, handle), width);
        match query {
            // A null descriptor answers 0.
            Query::Levels => self.graph.nodes.limit(answer, 0, 32),
            Query::Samples => self.graph.nodes.limit(answer, 0, 64),
            _ => answer,
        }
    }

    /// One dimension of an image. The extent of a level that does not exist is undefined.
    pub(crate) fn extent(&mut self, image: Node, ty: ImageType, level: Option<Node>, axis: u32) -> Node {
        let level = level.unwrap_or_else(|| self.graph.nodes.constant(0, 32));
        let extent = self.query(Query::Extent(level, axis as u8), image, 32);
        if self.graph.nodes.value(level) == Some(0) && ty.dim != Dim::DimBuffer {
            self.graph.nodes.limit(extent, 0, i32::MAX as u64);
        }
        extent
    }

    pub(super) fn lower_query(&mut self, instance: usize, op: Op, inst: Inst<'m>) -> Option<Lanes> {
        let (width, handle) = (self.module.int_width(inst.id(1))?, self.scalar(instance, inst.id(3)));
        let answer = match op {
            Op::ArrayLength => self.array_length(instance, inst.id(3), width)?,
            Op::CooperativeMatrixLengthKHR => self.matrix_share(inst.id(3)),
            Op::ImageQueryLevels => self.query(Query::Levels, handle, width),
            Op::ImageQuerySamples => self.query(Query::Samples, handle, width),
            Op::TensorQuerySizeARM => {
                let axis = self.index(instance, inst.id(4));
                self.query(Query::Shape(axis), handle, width)
            }
            _ => {
                let ty = ImageType::of(self.module, self.module.type_of(inst.id(3))?)?;
                let level = (op == Op::ImageQuerySizeLod).then(|| self.index(instance, inst.id(4)));
                let axes = 0..self.module.components(inst.id(1)).1.min(4);
                return Some(axes.map(|axis| self.extent(handle, ty, level, axis)).collect());
            }
        };
        Some(Lanes::from_elem(answer, 1))
    }
}
