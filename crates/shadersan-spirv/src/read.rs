//! From bytes or words to a [`Module`].

use spirv::{ExecutionModel, MAGIC_NUMBER, Op};

use crate::definitions::Definitions;
use crate::module::HEADER_WORDS;
use crate::nesting::Nesting;
use crate::{Block, ByteOrder, EntryPoint, Function, Inst, Module, limits};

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
        let mut reader = Reader { bound, ..Reader::default() };
        reader.module.definitions = Definitions::new(words.len().min(bound as usize));
        reader.read(&words)?;
        let mut module = Self { words, byte_order, ..reader.module };
        module.index_decorations()?;
        if module.entry_points.iter().any(|entry| module.function(entry.function).is_none()) {
            return Err(ReadError::CutShort("before the function of an entry point"));
        }
        Ok(module)
    }
}

#[derive(Default)]
struct Reader {
    module: Module,
    bound: u32,
    /// The function that is being read.
    function: Option<Function>,
    nesting: Nesting,
}

impl Reader {
    fn read(&mut self, words: &[u32]) -> Result<(), ReadError> {
        let mut at = HEADER_WORDS;
        while let Some(first) = words.get(at as usize) {
            match (first >> 16) as usize {
                0 => return Err(ReadError::Invalid { word: at, problem: "has a length of zero" }),
                length if length > words.len() - at as usize => {
                    return Err(ReadError::CutShort("inside an instruction"));
                }
                _ => {}
            }
            let inst = Inst::new(words, at);
            self.instruction(inst)?;
            at = inst.end().0;
        }
        self.module.globals_end = self.module.functions.first().map_or(at, |function| function.span.start.0);
        if self.function.is_some() {
            Err(ReadError::CutShort("inside a function"))
        } else if self.module.memory_model.is_none() {
            Err(ReadError::CutShort("before the memory model"))
        } else if self.nesting.callees().any(|id| self.module.definitions.get(id).is_none()) {
            Err(ReadError::CutShort("before a function that is called"))
        } else {
            self.nesting.check_calls()
        }
    }

    fn instruction(&mut self, inst: Inst<'_>) -> Result<(), ReadError> {
        if inst.shape.is_some_and(|shape| inst.words.len() < shape.min_words.into()) {
            return Err(ReadError::at(inst, "lacks operands"));
        }
        match inst.result() {
            Some(id) if !(1..self.bound).contains(&id.0) => {
                return Err(ReadError::at(inst, "defines an id outside the module's bound"));
            }
            Some(id) if !self.module.definitions.insert(id, inst.at) => {
                return Err(ReadError::at(inst, "defines an id a second time"));
            }
            _ => {}
        }
        if self.function.is_some() { self.local(inst) } else { self.global(inst) }
    }

    fn global(&mut self, inst: Inst<'_>) -> Result<(), ReadError> {
        let module = &mut self.module;
        let Some(op) = inst.op() else { return Ok(()) };
        match op {
            Op::Capability => module.capabilities.push(inst.word(1)),
            Op::Extension => module.extensions.push(inst.string(1)),
            Op::ExtInstImport => module.imports.push((inst.id(1), inst.string(2))),
            Op::MemoryModel => module.memory_model = Some(inst.at),
            Op::EntryPoint => module.entry_points.push(EntryPoint {
                at: inst.at,
                model: ExecutionModel::from_u32(inst.word(1)),
                function: inst.id(2),
                name: inst.string(3),
                interface: inst.ids_from(inst.string_end(3)).to_vec(),
            }),
            Op::ExecutionMode | Op::ExecutionModeId => module.execution_modes.push(inst.at),
            Op::Name => _ = module.names.insert((inst.id(1), None), inst.at),
            Op::MemberName => _ = module.names.insert((inst.id(1), Some(inst.word(2))), inst.at),
            Op::Function => {
                let span = inst.at..inst.end();
                self.function = Some(Function { id: inst.id(2), span, parameters: Vec::new(), blocks: Vec::new() });
            }
            Op::Label | Op::FunctionEnd | Op::FunctionParameter => {
                return Err(ReadError::at(inst, "stands outside a function"));
            }
            op if op.is_annotation() => module.decorations.instructions.push(inst.at),
            op if op.is_type() => return self.nesting.add_type(inst, op),
            _ => return Ok(()),
        }
        limits::ENTRY_POINTS.check(module.entry_points.len())?;
        limits::DECLARATIONS.check(module.capabilities.len() + module.extensions.len() + module.imports.len())
    }

    fn local(&mut self, inst: Inst<'_>) -> Result<(), ReadError> {
        let Some(function) = &mut self.function else { return Ok(()) };
        let open = function.blocks.last_mut();
        match (inst.op(), open) {
            (Some(Op::Function), _) => return Err(ReadError::at(inst, "starts a function inside another")),
            (Some(op), _) if op.is_type() => return Err(ReadError::at(inst, "defines a type inside a function")),
            (Some(Op::Label | Op::FunctionEnd), Some(block)) if block.body.is_empty() => {
                return Err(ReadError::at(inst, "follows an empty block"));
            }
            (Some(Op::Label), _) if inst.words.len() != 2 => return Err(ReadError::at(inst, "has too many operands")),
            (Some(Op::Label), _) => {
                self.nesting.close(inst.id(1));
                let body = inst.end()..inst.end();
                function.blocks.push(Block { label: inst.id(1), body, merge: None, terminator: inst.at });
            }
            (Some(Op::FunctionEnd), _) => {
                function.span.end = inst.end();
                self.module.functions.extend(self.function.take());
            }
            (Some(Op::FunctionParameter), None) => function.parameters.push(inst.id(2)),
            (Some(Op::Line | Op::NoLine), _) | (_, None) => {}
            (op, Some(block)) => {
                match op {
                    Some(Op::SelectionMerge | Op::LoopMerge) => {
                        block.merge = Some(inst.at);
                        if self.module.definitions.get(inst.id(1)).is_none() {
                            self.nesting.open(inst.id(1))?;
                        }
                    }
                    Some(Op::FunctionCall) => self.nesting.add_call(function.id, inst.id(3)),
                    _ => {}
                }
                block.terminator = inst.at;
                block.body.end = inst.end();
            }
        }
        Ok(())
    }
}
