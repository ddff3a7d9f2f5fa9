//! A view of one instruction.

use spirv::Op;

use crate::grammar::{self, Grammar, Shape};
use crate::{ByteOrder, Id, InstId, limits};

/// One instruction of a module.
///
/// Words are numbered as in the specification: word 0 holds the opcode. A word that is missing reads as 0, which is
/// never an id.
#[derive(Clone, Copy)]
pub struct Inst<'m> {
    pub(crate) at: InstId,
    pub(crate) words: &'m [u32],
    pub(crate) shape: Option<&'static Shape>,
}

impl<'m> Inst<'m> {
    /// The instruction at an offset where the reader found one.
    #[inline]
    pub(crate) fn new(grammar: Grammar, module: &'m [u32], at: u32) -> Self {
        let first = module[at as usize];
        Self { at: InstId(at), words: &module[at as usize..][..(first >> 16) as usize], shape: grammar.shape(first) }
    }

    /// Where the instruction is.
    #[inline]
    pub fn at(self) -> InstId {
        self.at
    }

    /// Where the next instruction is.
    #[inline]
    pub fn end(self) -> InstId {
        InstId(self.at.0 + self.words.len() as u32)
    }

    /// The opcode, unless it is newer than the grammar.
    #[inline]
    pub fn op(self) -> Option<Op> {
        self.shape.map(|shape| shape.op)
    }

    /// Whether the opcode is `op`.
    #[inline]
    pub fn is(self, op: Op) -> bool {
        self.words[0] & 0xffff == op as u32
    }

    /// All words, the first included.
    #[inline]
    pub fn words(self) -> &'m [u32] {
        self.words
    }

    /// The words from position `start` on.
    #[inline]
    pub fn words_from(self, start: usize) -> &'m [u32] {
        self.words.get(start..).unwrap_or_default()
    }

    /// The word at a position.
    #[inline]
    pub fn word(self, position: usize) -> u32 {
        self.words.get(position).copied().unwrap_or(0)
    }

    /// The word at a position, as an id.
    #[inline]
    pub fn id(self, position: usize) -> Id {
        Id(self.word(position))
    }

    /// The words from position `start` on, as ids.
    #[inline]
    pub fn ids_from(self, start: usize) -> &'m [Id] {
        bytemuck::cast_slice(self.words_from(start))
    }

    /// The type of the result.
    #[inline]
    pub fn result_type(self) -> Option<Id> {
        self.shape?.has_type.then(|| self.id(1))
    }

    /// The position of the result id.
    #[inline]
    pub fn result_position(self) -> Option<usize> {
        Some(self.shape?.result?.get().into())
    }

    /// The id that the instruction defines.
    #[inline]
    pub fn result(self) -> Option<Id> {
        self.result_position().map(|position| self.id(position))
    }

    /// The bytes of the string that starts at a position. They need not be UTF-8.
    pub fn bytes(self, start: usize) -> impl Iterator<Item = u8> + 'm {
        self.words_from(start).iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0)
    }

    /// The string that starts at a position.
    pub fn string(self, start: usize) -> String {
        self.text(start, usize::MAX)
    }

    /// The start of that string, as far as it is of use as a name.
    pub(crate) fn name(self, start: usize) -> String {
        self.text(start, limits::TEXT_BYTES)
    }

    fn text(self, start: usize, most_bytes: usize) -> String {
        let words = self.words_from(start);
        let mut bytes = ByteOrder::Little.bytes(&words[..words.len().min(most_bytes.div_ceil(4))]);
        bytes.truncate(bytes.iter().position(|&byte| byte == 0).unwrap_or(most_bytes));
        String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
    }

    /// The position after the string that starts at `start`.
    pub fn string_end(self, start: usize) -> usize {
        start + grammar::string_words(self.words_from(start))
    }

    /// The memory operands that start at a position, and whatever follows them.
    pub fn split_memory_operands(self, start: usize) -> (&'m [u32], &'m [u32]) {
        let words = self.words_from(start);
        let (literals, ids) = grammar::memory_operands(self.word(start));
        words.split_at(words.len().min(literals + ids))
    }

    /// Whether it declares a variable, typed or not.
    #[inline]
    pub fn is_variable(self) -> bool {
        self.is(Op::Variable) || self.is(Op::UntypedVariableKHR)
    }

    /// Whether this is `OpLine` or `OpNoLine`, which may stand almost anywhere.
    #[inline]
    pub fn is_line(self) -> bool {
        self.is(Op::Line) || self.is(Op::NoLine)
    }
}

/// Appends an instruction to `code`.
pub fn encode(code: &mut Vec<u32>, op: Op, operands: impl IntoIterator<Item = u32>) {
    let start = code.len();
    code.push(op as u32);
    code.extend(operands);
    code[start] |= ((code.len() - start) as u32) << 16;
}

/// The words of a literal string.
pub fn encode_string(text: &str) -> impl Iterator<Item = u32> + '_ {
    let byte = |at| text.as_bytes().get(at).copied().unwrap_or(0);
    (0..=text.len() / 4).map(move |word| u32::from_le_bytes([0, 1, 2, 3].map(|at| byte(4 * word + at))))
}
