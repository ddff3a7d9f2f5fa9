//! From bytes or words to a [`Module`].

use spirv::{ExecutionModel, MAGIC_NUMBER, Op};

use crate::decode::Decoder;
use crate::grammar::Family;
use crate::id::Target;
use crate::nesting::{self, TypeSizes};
use crate::read_function::FunctionReader;
use crate::{ByteOrder, EntryPoint, Inst, Module, limits};

/// Why some bytes are no usable SPIR-V.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReadError {
    /// The first word is wrong.
    #[error("not SPIR-V: it does not start with the magic number")]
    NotSpirv,
    /// The module stops too early.
    #[error("the SPIR-V is cut short: it ends {0}")]
    CutShort(&'static str),
    /// The version is unknown.
    #[error("SPIR-V {0}.{1} is not supported; versions 1.0 to 1.6 are")]
    Version(u8, u8),
    /// The module has too much of something.
    #[error("the SPIR-V has more than {most} {what}, which is shadersan's limit")]
    PastLimit {
        /// What is counted.
        what: &'static str,
        /// The limit.
        most: usize,
    },
    /// An instruction breaks the structure of the module.
    #[error("invalid SPIR-V: the instruction at word {word} {problem}")]
    Invalid {
        /// The instruction's offset.
        word: u32,
        /// What is wrong with it.
        problem: &'static str,
    },
}

impl ReadError {
    pub(crate) fn at(inst: Inst<'_>, problem: &'static str) -> Self {
        Self::Invalid { word: inst.at.0, problem }
    }
}

impl Module {
    /// Reads a module as it is stored in a file, in either byte order.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ReadError> {
        limits::BYTES.check(bytes.len())?;
        let (words, rest) = bytes.as_chunks();
        let module = Self::from_words(words.iter().map(|&word| u32::from_le_bytes(word)).collect());
        match module {
            Ok(_) if !rest.is_empty() => Err(ReadError::CutShort("inside a word")),
            module => module,
        }
    }

    /// Reads a module from its words, whether or not their bytes are swapped.
    pub fn from_words(mut words: Vec<u32>) -> Result<Self, ReadError> {
        limits::BYTES.check(size_of_val(words.as_slice()))?;
        let byte_order = match words.first() {
            Some(&MAGIC_NUMBER) => ByteOrder::Little,
            Some(first) if first.swap_bytes() == MAGIC_NUMBER => ByteOrder::Big,
            _ => return Err(ReadError::NotSpirv),
        };
        if byte_order == ByteOrder::Big {
            words.iter_mut().for_each(|word| *word = word.swap_bytes());
        }
        let &[_, version, _, bound, _, ..] = words.as_slice() else {
            return Err(ReadError::CutShort("inside the header"));
        };
        let [_, major, minor, _] = version.to_be_bytes();
        if major != 1 || minor > 6 {
            return Err(ReadError::Version(major, minor));
        }
        limits::IDS.check(bound as usize)?;
        let mut module = Reader::new(words.len()).read(Decoder::new(&words, bound))?;
        (module.words, module.byte_order) = (words, byte_order);
        module.check_references()?;
        module.index_decorations()?;
        Ok(module)
    }

    fn check_references(&self) -> Result<(), ReadError> {
        let mut callees = self.functions.iter().flat_map(|function| &function.callees);
        if self.memory_model.is_none() {
            Err(ReadError::CutShort("before the memory model"))
        } else if callees.any(|&id| self.definition(id).is_none()) {
            Err(ReadError::CutShort("before a function that is called"))
        } else if self.entry_points.iter().any(|entry| self.function(entry.function).is_none()) {
            Err(ReadError::CutShort("before the function of an entry point"))
        } else {
            nesting::check_calls(self)
        }
    }
}

/// The one pass that indexes a module.
struct Reader<'w> {
    module: Module,
    names: Vec<Inst<'w>>,
    types: TypeSizes,
    functions: FunctionReader,
}

impl<'w> Reader<'w> {
    /// Each list starts with the room that is usual for a module of this many words, since growing costs as much as
    /// reading.
    fn new(words: usize) -> Self {
        let (few, many) = ((words / 16).min(48), (words / 16).min(512));
        let mut module = Module::default();
        for list in [&mut module.structures, &mut module.variables, &mut module.specializable] {
            list.reserve(few);
        }
        module.decorations.instructions.reserve(many);
        let (types, functions) = (TypeSizes::with_capacity(few), FunctionReader::with_capacity(many));
        Self { module, names: Vec::with_capacity(many), types, functions }
    }

    fn read(mut self, mut decoder: Decoder<'w>) -> Result<Module, ReadError> {
        while let Some(inst) = decoder.next()? {
            if inst.is(Op::Function) {
                self.module.functions.push(self.functions.read(inst, &mut decoder)?);
            } else {
                self.global(inst)?;
            }
        }
        let Self { mut module, names, .. } = self;
        module.globals_end = module.functions.first().map_or(decoder.at, |function| function.span.start).0;
        module.definitions = decoder.definitions;
        let target = |name: Inst<'_>| Target::new(name.id(1), name.is(Op::MemberName).then(|| name.word(2)));
        module.names = names.into_iter().map(|name| (target(name), name.at)).collect();
        Ok(module)
    }

    #[inline]
    fn global(&mut self, inst: Inst<'w>) -> Result<(), ReadError> {
        let (module, Some(shape)) = (&mut self.module, inst.shape) else { return Ok(()) };
        let is_in_place = module.functions.is_empty();
        match shape.op {
            Op::Capability | Op::Extension | Op::ExtInstImport | Op::EntryPoint => return self.declaration(inst),
            Op::MemoryModel => module.memory_model = Some(inst.at),
            Op::ExecutionMode | Op::ExecutionModeId => module.execution_modes.push(inst.at),
            Op::Name | Op::MemberName => self.names.push(inst),
            Op::Variable | Op::UntypedVariableKHR if is_in_place => module.variables.push(inst.at),
            Op::SpecConstantTrue | Op::SpecConstantFalse | Op::SpecConstant | Op::SpecConstantOp if is_in_place => {
                module.specializable.push(inst.at);
            }
            Op::Label | Op::FunctionEnd | Op::FunctionParameter => {
                return Err(ReadError::at(inst, "stands outside a function"));
            }
            _ if shape.family == Family::Annotation => module.decorations.instructions.push(inst.at),
            op if shape.family == Family::Type => {
                if op == Op::TypeStruct && is_in_place {
                    module.structures.push(inst.at);
                }
                return self.types.add(inst, op);
            }
            _ => {}
        }
        Ok(())
    }

    /// A capability, an extension, an import or an entry point.
    fn declaration(&mut self, inst: Inst<'_>) -> Result<(), ReadError> {
        let module = &mut self.module;
        match inst.op() {
            Some(Op::Capability) => module.capabilities.push(inst.word(1)),
            Some(Op::Extension) => module.extensions.push(inst.string(1)),
            Some(Op::ExtInstImport) => module.imports.push((inst.id(1), inst.string(2))),
            _ => module.entry_points.push(EntryPoint {
                at: inst.at,
                model: ExecutionModel::from_u32(inst.word(1)),
                function: inst.id(2),
                name: inst.string(3),
                interface: inst.ids_from(inst.string_end(3)).to_vec(),
            }),
        }
        limits::ENTRY_POINTS.check(module.entry_points.len())?;
        limits::DECLARATIONS.check(module.capabilities.len() + module.extensions.len() + module.imports.len())
    }
}
