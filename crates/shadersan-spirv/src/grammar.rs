//! rspirv's grammar tables, indexed by opcode.

use std::num::NonZero;
use std::sync::LazyLock;

use rspirv::grammar::{INSTRUCTION_TABLE, LogicalOperand, OperandKind, OperandQuantifier};
use spirv::{MemoryAccess, Op};

/// What the grammar says about one opcode.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub op: Op,
    pub has_type: bool,
    /// The position of the id that it defines.
    pub result: Option<NonZero<u8>>,
    /// The fewest words that the instruction can have, its first included.
    pub min_words: u8,
    pub family: Family,
    pub operands: &'static [LogicalOperand],
}

/// The groups of opcodes that the reader tells apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Family {
    /// It only computes with numbers, or only branches.
    Plain,
    Type,
    Annotation,
    /// It bears on the shape of a function: its bounds, parameters, labels, merges, calls and lines.
    Structure,
    Other,
}

impl Family {
    fn of(op: Op) -> Self {
        let plain = [
            Op::VectorExtractDynamic..=Op::CompositeInsert,
            Op::ConvertFToU..=Op::QuantizeToF16,
            Op::SNegate..=Op::LogicalNot,
            Op::IEqual..=Op::MemoryBarrier,
            Op::Branch..=Op::Return,
        ];
        match op {
            Op::Function | Op::FunctionParameter | Op::FunctionEnd | Op::FunctionCall => Self::Structure,
            Op::Label | Op::SelectionMerge | Op::LoopMerge | Op::Line | Op::NoLine => Self::Structure,
            _ if plain.iter().any(|range| range.contains(&op)) => Self::Plain,
            _ if op.is_type() => Self::Type,
            _ if op.is_annotation() => Self::Annotation,
            _ => Self::Other,
        }
    }
}

static SHAPES: LazyLock<Vec<Option<Shape>>> = LazyLock::new(|| {
    let last = INSTRUCTION_TABLE.iter().map(|entry| entry.opcode as usize).max().unwrap_or(0);
    let mut shapes = vec![None; last + 1];
    for entry in INSTRUCTION_TABLE.iter() {
        let has = |kind| entry.operands.iter().any(|operand| operand.kind == kind);
        let has_type = has(OperandKind::IdResultType);
        let required = entry.operands.iter().filter(|operand| operand.quantifier == OperandQuantifier::One).count();
        shapes[entry.opcode as usize] = Some(Shape {
            op: entry.opcode,
            has_type,
            result: NonZero::new(1 + u8::from(has_type)).filter(|_| has(OperandKind::IdResult)),
            min_words: 1 + required as u8,
            family: Family::of(entry.opcode),
            operands: entry.operands,
        });
    }
    shapes
});

/// The table of shapes. A module keeps one, so that no look-up has to ask whether the table is built.
#[derive(Clone, Copy)]
pub(crate) struct Grammar(&'static [Option<Shape>]);

impl Default for Grammar {
    fn default() -> Self {
        Self(&SHAPES)
    }
}

impl Grammar {
    #[inline]
    pub(crate) fn shape(self, first_word: u32) -> Option<&'static Shape> {
        self.0.get((first_word & 0xffff) as usize)?.as_ref()
    }
}

/// How many words a literal string takes, its terminator included.
pub(crate) fn string_words(words: &[u32]) -> usize {
    words.iter().position(|word| word.to_le_bytes().contains(&0)).map_or(words.len(), |last| last + 1)
}

impl Shape {
    /// Calls `visit` with the position of each word that refers to an id, for an instruction of a function's body.
    /// The result and its type are left out. `case_words` is the size of the literals of an `OpSwitch`.
    pub(crate) fn id_operands(&self, words: &[u32], case_words: usize, mut visit: impl FnMut(usize)) {
        use OperandKind as Kind;
        let mut at = 1;
        for operand in self.operands {
            while at < words.len() {
                let rest = words.len() - at - 1;
                // Each operand is some literal words followed by some ids.
                let (literals, ids) = match operand.kind {
                    Kind::IdRef | Kind::IdScope | Kind::IdMemorySemantics => (0, 1),
                    Kind::PairIdRefIdRef => (0, 2),
                    Kind::PairLiteralIntegerIdRef => (case_words, 1),
                    Kind::ImageOperands | Kind::TensorAddressingOperands | Kind::TensorOperands => (1, rest),
                    Kind::LoopControl => (1 + rest, 0),
                    Kind::LiteralString => (string_words(&words[at..]), 0),
                    Kind::MemoryAccess => memory_operands(words[at]),
                    _ => (1, 0),
                };
                at += literals;
                (at..words.len().min(at + ids)).for_each(&mut visit);
                at += ids;
                if operand.quantifier != OperandQuantifier::ZeroOrMore {
                    break;
                }
            }
        }
    }
}

/// The literals (this mask included) and the ids that make up one set of memory operands.
pub(crate) fn memory_operands(mask: u32) -> (usize, usize) {
    let mask = MemoryAccess::from_bits_retain(mask);
    let plain = MemoryAccess::VOLATILE | MemoryAccess::NONTEMPORAL | MemoryAccess::NON_PRIVATE_POINTER;
    let ids = mask.difference(plain | MemoryAccess::ALIGNED).bits().count_ones();
    (1 + usize::from(mask.contains(MemoryAccess::ALIGNED)), ids as usize)
}
