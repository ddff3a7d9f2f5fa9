//! The types that a module puts in memory: through variables, physical pointers and untyped pointers.

use rustc_hash::FxHashSet;
use shadersan_analysis::Chain;
use shadersan_spirv::spirv::{Decoration, Op, StorageClass};
use shadersan_spirv::{Id, Inst, Type};

use super::fault::Fault;
use crate::context::Context;

/// A type in a storage class, with the first instruction that puts it there.
pub(super) struct Root<'m> {
    pub inst: Inst<'m>,
    pub ty: Id,
    pub class: StorageClass,
    pub need: Need,
}

#[derive(Clone, Copy)]
pub(super) enum Need {
    Layout,
    NoLayout,
    /// It is wrong to be there at all.
    Nothing(Fault),
}

impl Root<'_> {
    /// What paths start with.
    pub(super) fn name(&self, context: &Context<'_>) -> String {
        let is_variable = self.inst.is_variable();
        let variable = is_variable.then(|| context.name(self.inst.id(2), None)).flatten();
        let id = self.inst.result().filter(|_| is_variable).map(|id| id.to_string());
        variable.or_else(|| context.name(self.ty, None)).or(id).unwrap_or_else(|| context.type_name(self.ty))
    }
}

/// Whether everything in a storage class has an explicit layout.
fn is_explicit(class: StorageClass) -> bool {
    use StorageClass::*;
    matches!(class, Uniform | StorageBuffer | PushConstant | PhysicalStorageBuffer | ShaderRecordBufferKHR)
}

struct Finder<'c> {
    context: &'c Context<'c>,
    seen: FxHashSet<(Id, StorageClass, bool)>,
    roots: Vec<Root<'c>>,
}

pub(super) fn find<'c>(context: &'c Context<'c>) -> Vec<Root<'c>> {
    let module = context.module;
    let has_raw_pointers = module.globals().any(|inst| {
        inst.is(Op::TypeUntypedPointerKHR)
            || inst.is(Op::TypePointer) && inst.word(2) == StorageClass::PhysicalStorageBuffer as u32
    });
    let mut finder = Finder { context, seen: FxHashSet::default(), roots: Vec::new() };
    for inst in module.instructions() {
        if inst.is_variable() {
            finder.variable(inst);
        } else if has_raw_pointers || inst.is(Op::PtrAccessChain) {
            finder.pointer(inst);
        }
    }
    finder.roots
}

impl<'c> Finder<'c> {
    fn add(&mut self, inst: Inst<'c>, ty: Id, class: StorageClass, need: Need) {
        if self.seen.insert((ty, class, matches!(need, Need::Nothing(_)))) {
            self.roots.push(Root { inst, ty, class, need });
        }
    }

    fn has_stride(&self, ty: Id) -> bool {
        self.context.has(ty, None, Decoration::ArrayStride) || self.context.has(ty, None, Decoration::ArrayStrideIdEXT)
    }

    /// What one descriptor of an array of them holds.
    fn one_descriptor(&mut self, inst: Inst<'c>, mut ty: Id, class: StorageClass) -> Id {
        while let Some(element) = self.context.module.element(ty) {
            if self.has_stride(ty) {
                self.add(inst, ty, class, Need::Nothing(Fault::StrideOfDescriptors));
            }
            ty = element;
        }
        ty
    }

    fn variable(&mut self, inst: Inst<'c>) -> Option<()> {
        let (context, class) = (self.context, StorageClass::from_u32(inst.word(3))?);
        let mut ty = context.module.data_type(inst.id(2))?;
        if context.module.descriptor_arrays(inst.id(2)) > 0 {
            ty = self.one_descriptor(inst, ty, class);
        }
        let is_untyped = inst.is(Op::UntypedVariableKHR);
        let need = match class {
            StorageClass::Workgroup if is_untyped || context.is_block(ty) => Need::Layout,
            StorageClass::UniformConstant if is_untyped => return None,
            StorageClass::Workgroup | StorageClass::UniformConstant => Need::NoLayout,
            // Older versions cannot copy between a type with a layout and one without, and so allow either.
            StorageClass::Function | StorageClass::Private if context.module.version() > (1, 4) => Need::NoLayout,
            _ => is_explicit(class).then_some(Need::Layout)?,
        };
        let is_block = context.is_block(ty) && matches!(context.module.ty(ty), Type::Struct { .. });
        if matches!(need, Need::Layout) && !is_block {
            self.add(inst, ty, class, Need::Nothing(Fault::NotBlock(class)));
        }
        self.add(inst, ty, class, need);
        Some(())
    }

    fn pointer(&mut self, inst: Inst<'c>) -> Option<()> {
        let (context, module, chain) = (self.context, self.context.module, Chain::of(inst));
        if let Some(chain) = chain.filter(|chain| chain.moves)
            && let Some(base) = module.type_of(inst.id(chain.base)).filter(|&base| !self.has_stride(base))
            && let Type::Pointer { class, .. } = module.ty(base)
            && is_explicit(class)
        {
            self.add(inst, base, class, Need::Nothing(Fault::PointerWithoutStride));
        }
        if let Some(Type::Pointer { class, pointee: Some(pointee) }) = inst.result_type().map(|ty| module.ty(ty))
            && (class == StorageClass::PhysicalStorageBuffer || inst.is(Op::BufferPointerEXT))
            // What a typed chain leads to is checked as a part of its base, where its offset is known.
            && chain.is_none_or(|chain| chain.base_type.is_some())
        {
            self.add(inst, pointee, class, Need::Layout);
        }
        // An untyped pointer gets its type from each use.
        let (pointer, ty) = match inst.op()? {
            Op::Load => (inst.id(3), inst.id(1)),
            Op::Store => (inst.id(1), module.type_of(inst.id(2))?),
            Op::UntypedArrayLengthKHR => (inst.id(4), inst.id(3)),
            _ => (inst.id(2), chain?.base_type?),
        };
        let Type::Pointer { class, pointee } = module.value_type(pointer) else { return None };
        let has_layout = is_explicit(class) || matches!(class, StorageClass::Workgroup | StorageClass::UniformConstant);
        if has_layout && pointee.is_none() {
            let ty = if context.is_block(module.innermost(ty)) { self.one_descriptor(inst, ty, class) } else { ty };
            self.add(inst, ty, class, Need::Layout);
        }
        Some(())
    }
}
