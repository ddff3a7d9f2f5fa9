//! Just enough of a SPIR-V writer for random modules.

use std::collections::HashMap;

use shadersan_spirv::spirv::{
    AddressingModel, Capability, Decoration, ExecutionMode, ExecutionModel, MAGIC_NUMBER, MemoryModel, Op, StorageClass,
};
use shadersan_spirv::{encode, encode_string};

/// A module with one function, which is its entry point.
#[derive(Default)]
pub(crate) struct Writer {
    last_id: u32,
    capabilities: Vec<Capability>,
    extensions: Vec<&'static str>,
    annotations: Vec<u32>,
    globals: Vec<u32>,
    body: Vec<u32>,
    variables: Vec<u32>,
    shared: HashMap<(Op, Vec<u32>), u32>,
}

impl Writer {
    pub(crate) fn need(&mut self, capabilities: &[Capability], extensions: &[&'static str]) {
        self.capabilities.extend(capabilities);
        self.extensions.extend(extensions);
    }

    fn id(&mut self) -> u32 {
        self.last_id += 1;
        self.last_id
    }

    /// A type that may be declared more than once, and so have its own decorations.
    pub(crate) fn aggregate(&mut self, op: Op, operands: &[u32]) -> u32 {
        let id = self.id();
        encode(&mut self.globals, op, [&[id], operands].concat());
        id
    }

    pub(crate) fn ty(&mut self, op: Op, operands: &[u32]) -> u32 {
        let key = (op, operands.to_vec());
        let id = self.shared.get(&key).copied().unwrap_or_else(|| self.aggregate(op, operands));
        self.shared.insert(key, id);
        id
    }

    /// A constant, or another value outside the function.
    pub(crate) fn global(&mut self, op: Op, ty: u32, operands: &[u32]) -> u32 {
        let id = self.id();
        encode(&mut self.globals, op, [&[ty, id], operands].concat());
        id
    }

    pub(crate) fn uint(&mut self, value: u32) -> u32 {
        let ty = self.ty(Op::TypeInt, &[32, 0]);
        self.global(Op::Constant, ty, &[value])
    }

    pub(crate) fn specializable(&mut self, default: u32) -> u32 {
        let ty = self.ty(Op::TypeInt, &[32, 0]);
        let id = self.global(Op::SpecConstant, ty, &[default]);
        self.decorate(id, None, Decoration::SpecId, &[id]);
        id
    }

    pub(crate) fn variable(&mut self, class: StorageClass, ty: u32, is_untyped: bool) -> u32 {
        let id = if is_untyped {
            let pointer = self.ty(Op::TypeUntypedPointerKHR, &[class as u32]);
            self.global(Op::UntypedVariableKHR, pointer, &[class as u32, ty])
        } else {
            let pointer = self.ty(Op::TypePointer, &[class as u32, ty]);
            self.global(Op::Variable, pointer, &[class as u32])
        };
        if matches!(class, StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::UniformConstant) {
            self.decorate(id, None, Decoration::DescriptorSet, &[0]);
            self.decorate(id, None, Decoration::Binding, &[id]);
        }
        self.variables.push(id);
        id
    }

    pub(crate) fn decorate(&mut self, target: u32, member: Option<u32>, decoration: Decoration, operands: &[u32]) {
        let op = if member.is_some() { Op::MemberDecorate } else { Op::Decorate };
        encode(&mut self.annotations, op, [&[target], member.as_slice(), &[decoration as u32], operands].concat());
    }

    pub(crate) fn value(&mut self, op: Op, ty: u32, operands: &[u32]) -> u32 {
        let id = self.id();
        self.statement(op, &[&[ty, id], operands].concat());
        id
    }

    pub(crate) fn statement(&mut self, op: Op, operands: &[u32]) {
        encode(&mut self.body, op, operands.iter().copied());
    }

    /// The module, in SPIR-V 1.`minor`.
    pub(crate) fn finish(mut self, minor: u32, stage: ExecutionModel) -> Vec<u32> {
        let void = self.ty(Op::TypeVoid, &[]);
        let (signature, function, label) = (self.ty(Op::TypeFunction, &[void]), self.id(), self.id());
        let mut words = vec![MAGIC_NUMBER, 1 << 16 | minor << 8, 0, self.id(), 0];
        let has = |capability| self.capabilities.contains(&capability);
        let is_physical = has(Capability::PhysicalStorageBufferAddresses);
        let addressing = if is_physical { AddressingModel::PhysicalStorageBuffer64 } else { AddressingModel::Logical };
        let memory = if has(Capability::VulkanMemoryModel) { MemoryModel::Vulkan } else { MemoryModel::GLSL450 };
        for &capability in self.capabilities.iter().chain(&[Capability::Shader]) {
            encode(&mut words, Op::Capability, [capability as u32]);
        }
        self.extensions.iter().for_each(|name| encode(&mut words, Op::Extension, encode_string(name)));
        encode(&mut words, Op::MemoryModel, [addressing as u32, memory as u32]);
        let interface = if minor >= 4 { self.variables } else { Vec::new() };
        encode(
            &mut words,
            Op::EntryPoint,
            [stage as u32, function].into_iter().chain(encode_string("main")).chain(interface),
        );
        match stage {
            ExecutionModel::Fragment => {
                encode(&mut words, Op::ExecutionMode, [function, ExecutionMode::OriginUpperLeft as u32]);
            }
            _ => encode(&mut words, Op::ExecutionMode, [function, ExecutionMode::LocalSize as u32, 1, 1, 1]),
        }
        words.extend(self.annotations.into_iter().chain(self.globals));
        encode(&mut words, Op::Function, [void, function, 0, signature]);
        encode(&mut words, Op::Label, [label]);
        words.extend(self.body);
        [Op::Return, Op::FunctionEnd].into_iter().for_each(|op| encode(&mut words, op, []));
        words
    }
}
