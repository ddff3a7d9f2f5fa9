//! The range of a storage buffer whose descriptor the host cannot see.
//!
//! ```glsl
//! layout(binding = 3) buffer Alias { uint words[]; };     // beside the shader's own variable
//! uint range = 4 * words.length();
//! ```
//!
//! The alias has the smallest elements that the module can access, so rounding down loses nothing.

use shadersan_spirv::spirv::{Capability, Decoration, Op, StorageClass};
use shadersan_spirv::{Builder, Id, Module, Type};

use super::Target;
use crate::emitter::Emitter;

/// The size of the smallest value that the module can keep in a storage buffer of a class.
fn unit(module: &Module, class: StorageClass) -> u32 {
    let has = |capability| module.has_capability(capability);
    if has(Capability::UniformAndStorageBuffer8BitAccess)
        || (has(Capability::StorageBuffer8BitAccess) && class == StorageClass::StorageBuffer)
    {
        1
    } else if has(Capability::StorageBuffer16BitAccess) || has(Capability::UniformAndStorageBuffer16BitAccess) {
        2
    } else {
        4
    }
}

/// A block that holds nothing but a run-time array of units.
fn block(builder: &mut Builder<'_>, class: StorageClass, is_read_only: bool) -> Id {
    let unit = unit(builder.module(), class);
    let element = builder.uint_type(8 * unit);
    let array = builder.define(Op::TypeRuntimeArray, None, &[element.0]);
    builder.decorate(array, None, Decoration::ArrayStride, &[unit]);
    let block = builder.define(Op::TypeStruct, None, &[array.0]);
    let kind = if class == StorageClass::Uniform { Decoration::BufferBlock } else { Decoration::Block };
    builder.decorate(block, None, kind, &[]);
    builder.decorate(block, Some(0), Decoration::Offset, &[0]);
    if is_read_only {
        builder.decorate(block, Some(0), Decoration::NonWritable, &[]);
    }
    block
}

/// Declares the alias of a variable. It is read-only only if that is, since a heap's mappings tell the two apart.
fn declare(builder: &mut Builder<'_>, variable: Id, class: StorageClass) -> (Id, Id) {
    let module = builder.module();
    let declared = module.data_type(variable).unwrap_or(variable);
    let own = module.innermost(declared);
    let is_constant = |member| module.decorations(own, Some(member)).any(|it| it.is(Decoration::NonWritable));
    let is_read_only = module.is_decorated(variable, Decoration::NonWritable)
        || matches!(module.ty(own), Type::Struct { members } if (0..members.len() as u32).all(is_constant));
    let block = block(builder, class, is_read_only);
    let ty = match module.ty(declared) {
        Type::Array { length, .. } => builder.define(Op::TypeArray, None, &[block.0, length.0]),
        Type::RuntimeArray { .. } => builder.define(Op::TypeRuntimeArray, None, &[block.0]),
        _ => block,
    };
    let pointer = builder.pointer_type(class, ty);
    let alias = builder.define(Op::Variable, Some(pointer), &[class as u32]);
    for decoration in [Decoration::DescriptorSet, Decoration::Binding] {
        builder.decorate(alias, None, decoration, module.decoration(variable, decoration).as_slice());
    }
    (alias, builder.pointer_type(class, block))
}

impl Emitter<'_, '_, '_> {
    /// The range of the buffer that an access's variable is bound to.
    pub(super) fn alias_range(&mut self, target: Target<'_>) -> Id {
        let (module, variable) = (self.module, target.root);
        let Type::Pointer { class, .. } = module.value_type(variable) else { return self.uint(0) };
        let (alias, pointer) = *self.interface.aliases.entry(variable).or_insert_with(|| {
            let (alias, pointer) = declare(self.code.builder, variable, class);
            self.interface.variables.extend((module.version() >= (1, 4)).then_some(alias));
            (alias, pointer)
        });
        let (uint, element) = (self.code.builder.uint_type(32), target.descriptor(module).first());
        // The member's number is a literal, which takes the place of an id here.
        let units = self.query_through(target, alias, Op::ArrayLength, uint, Some(Id(0)), |code| {
            element.map_or(alias, |element| code.value(Op::AccessChain, pointer, &[alias.0, element.id.0]))
        });
        let unit = self.uint(unit(module, class));
        self.word(Op::IMul, &[units, unit])
    }

    /// The range of the buffer that an `OpBufferPointerEXT` points to.
    pub(super) fn heap_range(&mut self, buffer: Id) -> Id {
        let (module, class) = (self.module, StorageClass::StorageBuffer);
        let Some(link) = module.definition(buffer) else { return self.uint(0) };
        let builder = &mut *self.code.builder;
        let block = *self.collected.heap_block.get_or_insert_with(|| block(builder, class, false));
        let buffer = match module.pointee(buffer) {
            Some(_) => {
                let untyped = builder.intern(Op::TypeUntypedPointerKHR, None, &[class as u32]);
                self.code.repeat(link, &[(1, untyped)])
            }
            None => buffer,
        };
        let (units, unit) =
            (self.word(Op::UntypedArrayLengthKHR, &[block, buffer, Id(0)]), self.uint(unit(module, class)));
        self.word(Op::IMul, &[units, unit])
    }
}
