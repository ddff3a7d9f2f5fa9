//! The variables that checks add to an entry point.

use rustc_hash::FxHashMap;
use shadersan_spirv::spirv::{BuiltIn, Decoration, Op, StorageClass};
use shadersan_spirv::{Builder, FunctionWriter, Id, Type};

/// An entry point's interface, as it grows.
pub(crate) struct Interface {
    pub variables: Vec<Id>,
    /// The built-ins that were asked for, each with its type and that of its components.
    built_ins: FxHashMap<BuiltIn, [Id; 3]>,
    /// For a storage buffer's variable, the one through which its range is measured, and the type of a pointer to its block.
    pub aliases: FxHashMap<Id, (Id, Id)>,
    /// The private variables that hold a fragment's x and y.
    pub pixel: Vec<Id>,
}

impl Interface {
    pub(crate) fn new(variables: Vec<Id>) -> Self {
        Self { variables, built_ins: FxHashMap::default(), aliases: FxHashMap::default(), pixel: Vec::new() }
    }

    /// Adds a private variable of some words, which start as 0.
    pub(crate) fn private(&mut self, builder: &mut Builder<'_>, words: u32) -> Id {
        let ty = builder.words_type(words);
        let (pointer, zero) = (builder.pointer_type(StorageClass::Private, ty), builder.null(ty));
        let variable = builder.define(Op::Variable, Some(pointer), &[StorageClass::Private as u32, zero.0]);
        self.variables.extend((builder.module().version() >= (1, 4)).then_some(variable));
        variable
    }

    /// Loads the first `count` components of a built-in input, as words. It is declared if the shader lacks it.
    pub(crate) fn load(&mut self, code: &mut FunctionWriter<'_, '_>, built_in: BuiltIn, count: u32) -> Vec<Id> {
        let module = code.module();
        let is_float = built_in == BuiltIn::FragCoord;
        let [variable, ty, component] = *self.built_ins.entry(built_in).or_insert_with(|| {
            let declared = self.variables.iter().find_map(|&variable| match module.value_type(variable) {
                Type::Pointer { class: StorageClass::Input, pointee: Some(ty) }
                    if module.decoration(variable, Decoration::BuiltIn) == Some(built_in as u32) =>
                {
                    Some([variable, ty, module.components(ty).0])
                }
                _ => None,
            });
            declared.unwrap_or_else(|| {
                let builder = &mut *code.builder;
                let component =
                    if is_float { builder.intern(Op::TypeFloat, None, &[32]) } else { builder.uint_type(32) };
                let ty = builder.vector_type(component, if is_float { 4 } else { count });
                let pointer = builder.pointer_type(StorageClass::Input, ty);
                let variable = builder.define(Op::Variable, Some(pointer), &[StorageClass::Input as u32]);
                builder.decorate(variable, None, Decoration::BuiltIn, &[built_in as u32]);
                self.variables.push(variable);
                [variable, ty, component]
            })
        });
        let value = code.value(Op::Load, ty, &[variable.0]);
        let word = |lane| {
            let scalar =
                if ty == component { value } else { code.value(Op::CompositeExtract, component, &[value.0, lane]) };
            code.word(if is_float { Op::ConvertFToU } else { Op::Bitcast }, &[scalar])
        };
        (0..count).map(word).collect()
    }
}
