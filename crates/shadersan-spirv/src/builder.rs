//! Edits to a module, applied when it is written.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spirv::{Capability, Decoration, Op, StorageClass};

use crate::instruction::encode_string;
use crate::module::HEADER_WORDS;
use crate::{Decorated, EntryPoint, Id, Inst, InstId, Module, ReadError, encode, limits};

/// The sections of a module, in the order that the specification demands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "the names are the specification's")]
pub enum Section {
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    EntryPoints,
    ExecutionModes,
    Debug,
    Processes,
    Annotations,
    Globals,
    Functions,
}

impl Section {
    /// The section that an instruction starts. An unknown one stays in the section that it is found in.
    fn of(inst: Inst<'_>) -> Option<Self> {
        Some(match inst.op()? {
            Op::Capability => Self::Capabilities,
            Op::Extension => Self::Extensions,
            Op::ExtInstImport => Self::Imports,
            Op::MemoryModel | Op::SamplerImageAddressingModeNV => Self::MemoryModel,
            Op::EntryPoint => Self::EntryPoints,
            Op::ExecutionMode | Op::ExecutionModeId => Self::ExecutionModes,
            Op::ModuleProcessed => Self::Processes,
            op if op.is_debug() && !inst.is_line() => Self::Debug,
            op if op.is_annotation() => Self::Annotations,
            _ => Self::Globals,
        })
    }
}

type Key = SmallVec<[u32; 6]>;

/// Collects additions to a module and replacements of its parts. With none, it writes the module bit for bit.
pub struct Builder<'m> {
    module: &'m Module,
    bound: u32,
    version: u32,
    added: [Vec<u32>; Section::Functions as usize + 1],
    /// By the start of what is replaced: its end, and the new words.
    replaced: BTreeMap<InstId, (InstId, Vec<u32>)>,
    /// Types and constants, by their opcode and operands.
    interned: FxHashMap<Key, Id>,
    /// The value of each constant that [`uint`](Self::uint) has given.
    uints: FxHashMap<Id, u32>,
    capabilities: Vec<Capability>,
    /// The new ids that are decorated `NonUniform`.
    non_uniform: FxHashSet<Id>,
}

impl<'m> Builder<'m> {
    /// Starts with no edits.
    pub fn new(module: &'m Module) -> Self {
        let mut interned = FxHashMap::default();
        for inst in module.globals() {
            if let Some(op) = inst.op().filter(|&op| is_interned(op))
                && let Some(position) = inst.result_position()
            {
                let operands = inst.words[1..position].iter().chain(inst.words_from(position + 1)).copied();
                interned.entry([op as u32].into_iter().chain(operands).collect()).or_insert(inst.id(position));
            }
        }
        let (added, replaced, uints, capabilities, non_uniform) = Default::default();
        Self {
            module,
            bound: module.bound(),
            version: module.words[1],
            added,
            replaced,
            interned,
            uints,
            capabilities,
            non_uniform,
        }
    }

    /// The module as it was.
    pub fn module(&self) -> &'m Module {
        self.module
    }

    /// An id that nothing uses yet.
    pub fn fresh_id(&mut self) -> Id {
        self.bound += 1;
        Id(self.bound - 1)
    }

    /// Adds an instruction to the end of a section.
    pub fn add(&mut self, section: Section, op: Op, operands: impl IntoIterator<Item = u32>) {
        encode(&mut self.added[section as usize], op, operands);
    }

    /// Puts any number of instructions in the place of one that stands outside all functions.
    pub fn replace(&mut self, inst: Inst<'_>, code: Vec<u32>) {
        self.replaced.insert(inst.at, (inst.end(), code));
    }

    /// Sets the whole code of a function: in its old place if the module has it, and otherwise after the others.
    pub fn set_function(&mut self, id: Id, code: Vec<u32>) {
        match self.module.function(id) {
            Some(function) => _ = self.replaced.insert(function.span.start, (function.span.end, code)),
            None => self.added[Section::Functions as usize].extend(code),
        }
    }

    /// Gives an entry point a new list of interface variables.
    pub fn set_interface(&mut self, entry: &EntryPoint, interface: &[Id]) {
        let inst = self.module.inst(entry.at);
        let head = inst.words[1..inst.string_end(3)].iter().copied();
        let mut code = Vec::new();
        encode(&mut code, Op::EntryPoint, head.chain(interface.iter().map(|id| id.0)));
        self.replace(inst, code);
    }

    /// Raises the module's version. Up to 1.3 a version only adds to the one before.
    pub fn require_version(&mut self, (major, minor): (u8, u8)) {
        self.version = self.version.max(u32::from_be_bytes([0, major, minor, 0]));
    }

    /// Declares a capability, unless it is declared.
    pub fn require_capability(&mut self, capability: Capability) {
        if !self.module.has_capability(capability) && !self.capabilities.contains(&capability) {
            self.capabilities.push(capability);
            self.add(Section::Capabilities, Op::Capability, [capability as u32]);
        }
    }

    /// Declares an extension, unless the module came with it.
    pub fn require_extension(&mut self, name: &str) {
        if !self.module.extensions.iter().any(|declared| declared == name) {
            self.add(Section::Extensions, Op::Extension, encode_string(name));
        }
    }

    /// Decorates an id, or one member of a structure type.
    pub fn decorate(&mut self, target: Id, member: Option<u32>, decoration: Decoration, operands: &[u32]) {
        let op = if member.is_some() { Op::MemberDecorate } else { Op::Decorate };
        let head = [target.0].into_iter().chain(member).chain([decoration as u32]);
        self.add(Section::Annotations, op, head.chain(operands.iter().copied()));
    }

    /// Decorates a value `NonUniform`, unless it is, and declares what that needs.
    pub fn mark_non_uniform(&mut self, value: Id) {
        let is_declared = self.module.has_capability(Capability::ShaderNonUniform)
            || self.capabilities.contains(&Capability::ShaderNonUniform);
        if !is_declared && self.module.version() < (1, 5) {
            self.require_extension("SPV_EXT_descriptor_indexing");
        }
        self.require_capability(Capability::ShaderNonUniform);
        if !self.module.is_decorated(value, Decoration::NonUniform) && self.non_uniform.insert(value) {
            self.decorate(value, None, Decoration::NonUniform, &[]);
        }
    }

    /// Repeats a decoration of the module on another target.
    pub fn redecorate(&mut self, target: Id, member: Option<u32>, decorated: Decorated<'_>) {
        if decorated.is(Decoration::NonUniform) {
            self.non_uniform.insert(target);
        }
        let operands = [target.0].into_iter().chain(member).chain(decorated.words().iter().copied());
        self.add(Section::Annotations, decorated.op(member.is_some()), operands);
    }

    /// A fresh id with all the decorations of `original`.
    pub fn fresh_like(&mut self, original: Id) -> Id {
        let id = self.fresh_id();
        for decorated in self.module.decorations(original, None) {
            self.redecorate(id, None, decorated);
        }
        id
    }

    /// Gives `target` the `OpName` of `original`, if that has one.
    pub fn copy_name(&mut self, original: Id, target: Id) {
        if let Some(name) = self.module.name(original) {
            let text = encode_string(&name);
            self.add(Section::Debug, Op::Name, [target.0].into_iter().chain(text));
        }
    }

    /// Adds a type, constant or variable of its own. `ty` is its result type, if the opcode takes one.
    pub fn define(&mut self, op: Op, ty: Option<Id>, operands: &[u32]) -> Id {
        let id = self.fresh_id();
        self.add(Section::Globals, op, ty.into_iter().chain([id]).map(|id| id.0).chain(operands.iter().copied()));
        id
    }

    /// Like [`define`](Self::define), but reuses an equal definition. The module's own structures and arrays are
    /// never reused, since their decorations tell them apart.
    pub fn intern(&mut self, op: Op, ty: Option<Id>, operands: &[u32]) -> Id {
        let key: Key = [op as u32].into_iter().chain(ty.map(|ty| ty.0)).chain(operands.iter().copied()).collect();
        if let Some(&id) = self.interned.get(&key) {
            return id;
        }
        let id = self.define(op, ty, operands);
        self.interned.insert(key, id);
        id
    }

    /// The void type.
    pub fn void_type(&mut self) -> Id {
        self.intern(Op::TypeVoid, None, &[])
    }

    /// The boolean type.
    pub fn bool_type(&mut self) -> Id {
        self.intern(Op::TypeBool, None, &[])
    }

    /// The unsigned integer type of a width.
    pub fn uint_type(&mut self, width: u32) -> Id {
        self.intern(Op::TypeInt, None, &[width, 0])
    }

    /// A vector type, or `component` itself for a count of 1.
    pub fn vector_type(&mut self, component: Id, count: u32) -> Id {
        if count == 1 { component } else { self.intern(Op::TypeVector, None, &[component.0, count]) }
    }

    /// A vector of 32-bit unsigned integers, or one of them.
    pub fn words_type(&mut self, count: u32) -> Id {
        let uint = self.uint_type(32);
        self.vector_type(uint, count)
    }

    /// A pointer type.
    pub fn pointer_type(&mut self, class: StorageClass, pointee: Id) -> Id {
        self.intern(Op::TypePointer, None, &[class as u32, pointee.0])
    }

    /// A function type.
    pub fn function_type(&mut self, result: Id, parameters: &[Id]) -> Id {
        let operands: Key = [result].iter().chain(parameters).map(|id| id.0).collect();
        self.intern(Op::TypeFunction, None, &operands)
    }

    /// A 32-bit unsigned constant.
    pub fn uint(&mut self, value: u32) -> Id {
        let ty = self.uint_type(32);
        let id = self.intern(Op::Constant, Some(ty), &[value]);
        self.uints.insert(id, value);
        id
    }

    /// The value of a constant from [`uint`](Self::uint).
    pub fn uint_value(&self, id: Id) -> Option<u32> {
        self.uints.get(&id).copied()
    }

    /// The `OpConstantNull` of a type.
    pub fn null(&mut self, ty: Id) -> Id {
        self.intern(Op::ConstantNull, Some(ty), &[])
    }

    /// Whether the ids that have been given out are within the limit.
    pub fn check_bound(&self) -> Result<(), ReadError> {
        limits::IDS.check(self.bound as usize)
    }

    /// Writes the edited module.
    pub fn finish(self) -> Vec<u32> {
        let module = self.module;
        // Each edit is the span that it takes out and the words that it puts there.
        let mut edits: Vec<(InstId, InstId, &[u32])> = Vec::new();
        let mut sections = self.added.iter().enumerate().peekable();
        let mut close_before = |section: usize, at: InstId| {
            while let Some((_, code)) = sections.next_if(|&(open, _)| open < section) {
                edits.push((at, at, code));
            }
        };
        for inst in module.globals() {
            close_before(Section::of(inst).map_or(0, |section| section as usize), inst.at);
        }
        let globals_end = InstId(module.globals_end);
        close_before(Section::Functions as usize, globals_end);
        close_before(usize::MAX, module.functions.last().map_or(globals_end, |function| function.span.end));
        edits.extend(self.replaced.iter().map(|(&start, (end, code))| (start, *end, code.as_slice())));
        edits.sort_by_key(|&(start, end, _)| (start, end));

        let growth: usize = edits.iter().map(|(.., code)| code.len()).sum();
        let mut words = Vec::with_capacity(module.words.len() + growth);
        words.extend_from_slice(&module.words[..HEADER_WORDS as usize]);
        (words[1], words[3]) = (self.version, self.bound);
        let mut copied = HEADER_WORDS as usize;
        for (start, end, code) in edits {
            words.extend_from_slice(&module.words[copied..start.0 as usize]);
            words.extend_from_slice(code);
            copied = end.0 as usize;
        }
        words.extend_from_slice(&module.words[copied..]);
        words
    }
}

fn is_interned(op: Op) -> bool {
    matches!(
        op,
        Op::TypeVoid
            | Op::TypeBool
            | Op::TypeInt
            | Op::TypeFloat
            | Op::TypeVector
            | Op::TypePointer
            | Op::TypeUntypedPointerKHR
            | Op::TypeFunction
            | Op::Constant
            | Op::ConstantNull
    )
}
